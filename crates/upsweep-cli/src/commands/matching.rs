//! `upsweep match`: where a template is in a picture.

use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};
use upsweep_image::{
    FindOptions, Format, Frame, Layout, MatchMethod, Matcher, Picture, Place, Size, Template,
};

use super::devices::DeviceName;
use super::{decimals, refuse_terminal};
use crate::array::{Array, mapped};
use crate::files::frames_out::{Kind, write_drawing};
use crate::files::images::{Image, viewed};
use crate::files::limit::Limit;
use crate::files::output::Outputs;
use crate::files::pages::{Alpha, PagesFlag, Wanted};
use crate::files::{input_name, is_standard_stream};
use crate::progress;

const NOTHING_FOUND: u8 = 1;

#[derive(clap::Args)]
pub struct MatchArgs {
    /// A picture, or a .npy file of height × width, with any channels last
    image: PathBuf,
    /// What to look for. Its transparent pixels do not count
    template: PathBuf,
    /// How a place is scored, as in OpenCV. For the ssd methods, lower is better
    #[arg(long, value_name = "M", default_value = "zncc")]
    method: MethodName,
    /// Of the template's size. Only the pixels where it is not 0 count, whatever their alpha
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// The file for the score of every place where the template fits whole
    #[arg(long, value_name = "OUT")]
    scores: Option<PathBuf>,
    /// At most so many places, none overlapping a better one [default: 1, or with --threshold, all]
    #[arg(long, value_name = "K", value_parser = 1..)]
    top: Option<i64>,
    /// Only places that score this or better. With none, the exit status is 1
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    threshold: Option<f32>,
    /// Look for it at any size in this range, over its own, as in 0.5..2
    #[arg(long, value_name = "LOW..HIGH", value_parser = scales, conflicts_with = "scores")]
    scales: Option<RangeInclusive<f32>>,
    /// Print a JSON list with x, y, score and scale for each
    #[arg(long)]
    json: bool,
    /// Draw the places on the picture, into this file
    #[arg(long, value_name = "PICTURE")]
    draw: Option<PathBuf>,
    #[command(flatten)]
    pages: PagesFlag,
}

fn scales(text: &str) -> Result<RangeInclusive<f32>> {
    let (low, high) = text.split_once("..").context("it needs two numbers, as in 0.5..2")?;
    Ok(low.parse()?..=high.parse()?)
}

/// A place, with the template's scale and size there.
type Found = (Place, f32, Size);

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    Ssd,
    SsdNormed,
    Ccorr,
    CcorrNormed,
    Ccoeff,
    #[value(alias = "ccoeff-normed")]
    Zncc,
}

impl MatchArgs {
    fn method(&self) -> MatchMethod {
        match self.method {
            MethodName::Ssd => MatchMethod::Ssd,
            MethodName::SsdNormed => MatchMethod::SsdNormed,
            MethodName::Ccorr => MatchMethod::Ccorr,
            MethodName::CcorrNormed => MatchMethod::CcorrNormed,
            MethodName::Ccoeff => MatchMethod::Ccoeff,
            MethodName::Zncc => MatchMethod::Zncc,
        }
    }

    fn options(&self) -> FindOptions {
        let options = self.threshold.map_or(FindOptions::new(), |least| {
            FindOptions::new().top(usize::MAX).threshold(least)
        });
        self.top.map_or(options, |top| options.top(top as usize))
    }

    /// In the levels of `image`, where both are pictures of different depths.
    fn template(&self, image: &Image) -> Result<Template> {
        let mut own = Image::read(&self.template, Limit::Template, self.pages.single())?;
        let mask = self
            .mask
            .as_ref()
            .map(|path| Image::read_mask(path, own.size, Limit::Template, self.pages.single()))
            .transpose()?;
        // An array has no way to say that its last channel is alpha, but for having one more.
        let extra =
            own.size.channels.is_multiple_of(2) && own.size.channels == image.size.channels + 1;
        let gain = image.white.zip(own.white).map_or(1.0, |(white, own_white)| white / own_white);
        if extra {
            own.alpha = Alpha::Straight;
        }
        let own = if mask.is_some() { own.without_alpha() } else { own };
        let samples = mapped(&own.floats()?, |sample| sample * gain)?;
        let template = Picture::new(&samples, own.size).and_then(|picture| match &mask {
            Some(mask) => Template::masked(picture, mask),
            None if own.has_alpha() => Template::masked_by_alpha(picture),
            None => Template::new(picture),
        });
        template.with_context(|| input_name(self.mask.as_ref().unwrap_or(&self.template)))
    }
}

pub fn run(device: &DeviceName, args: &MatchArgs) -> Result<ExitCode> {
    for path in args.scores.iter().chain(&args.draw) {
        refuse_terminal(path)?;
        ensure!(
            !(args.json && is_standard_stream(path)),
            "--json takes standard output: name a file"
        );
    }
    let (stacks, name) = (args.pages.is_all(), || input_name(&args.image));
    ensure!(!(stacks && args.draw.is_some()), "--draw takes one page: choose it with --pages N");
    let kind = args
        .draw
        .as_deref()
        .map(|path| Kind::of_drawing(path, ".png or another picture's"))
        .transpose()?;
    let pages = Image::pages(&args.image, Limit::Picture, args.pages.or(Wanted::First))
        .with_context(name)?;
    let (device, progress) = (device.open()?, progress::spinner("matching"));
    let (mut prepared, mut found, mut surfaces, mut drawing) = (None, Vec::new(), None, None);
    let matched = Image::for_each(pages, |page, image| {
        let image = image.without_alpha();
        let (matcher, size) = match &mut prepared {
            Some(prepared) => prepared,
            empty => {
                let template = args.template(&image)?;
                empty.insert((Matcher::new(&device, &template, args.method()), template.size()))
            }
        };
        let outcome = viewed!(image, picture => {
            let scores = args.scores.as_ref().map(|_| matcher.scores(picture)).transpose()?;
            let places: Vec<Found> = match args.scales.clone() {
                Some(scales) => {
                    let found = matcher.find_scaled(picture, scales, args.options())?;
                    found.into_iter().map(|found| (found.place, found.scale, found.size)).collect()
                }
                None => matcher.find(picture, args.options())?.into_iter().map(|place| (place, 1.0, *size)).collect(),
            };
            Ok((places, scores))
        });
        let (places, scores) =
            outcome.with_context(|| format!("looking for {}", input_name(&args.template)))?;
        drawing = kind.map(|_| draw(&image, &places)).transpose()?;
        found.extend(places.into_iter().map(|place| (stacks.then(|| page.unwrap_or(0)), place)));
        scores.map_or(Ok(()), |scores| Array::collect(&mut surfaces, scores.into(), stacks))
    });
    matched.with_context(name)?;
    drop(progress);

    let mut outputs = Outputs::default();
    if let Some(surfaces) = surfaces {
        outputs.array(args.scores.as_deref(), "", &surfaces)?;
    }
    if let (Some(path), Some(kind), Some(drawing)) = (&args.draw, kind, drawing) {
        write_drawing(&drawing, kind, path, &mut outputs)?;
    }
    let is_silent = outputs.uses_standard_output();
    outputs.commit()?;
    if !is_silent {
        print(&found, args)?;
    }
    Ok(if found.is_empty() { NOTHING_FOUND.into() } else { ExitCode::SUCCESS })
}

/// Each place comes with its page, if all were searched.
fn print(places: &[(Option<usize>, Found)], args: &MatchArgs) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout());
    if args.json {
        let position =
            |at: f32| if at.fract() == 0.0 { json!(at as u32) } else { json!(decimals(at)) };
        let entry = |&(page, (Place { column, row, x, y, score }, scale, _)): &(
            Option<usize>,
            _,
        )| {
            // By its shortest text: as an f64 it would gain digits.
            let mut entry = json!({"x": position(x), "y": position(y), "score": score.to_string().parse::<f64>().ok(), "column": column, "row": row, "scale": decimals(scale)});
            page.inspect(|&page| entry["page"] = page.into());
            entry
        };
        writeln!(out, "{}", places.iter().map(entry).collect::<Value>())?;
    } else if places.is_empty() {
        writeln!(out, "no place reaches the threshold")?;
    } else {
        writeln!(out, "{:>9}{:>9}  score", "x", "y")?;
        for (page, (Place { x, y, score, .. }, scale, _)) in places {
            let page = page.map_or(String::new(), |page| format!("  page {page}"));
            let scale =
                args.scales.as_ref().map_or(String::new(), |_| format!("  scale {scale:.3}"));
            writeln!(out, "{x:>9.2}{y:>9.2}  {score}{scale}{page}")?;
        }
    }
    out.flush()
}

/// Samples of more than 8 bits are stretched from the lowest to the highest.
fn draw(image: &Image, places: &[Found]) -> Result<Frame> {
    const LINE: usize = 2;
    let Size { width, height, channels, .. } = image.size;
    let samples = image.floats()?;
    let ends = || {
        samples
            .iter()
            .fold((f32::MAX, f32::MIN), |(low, high), &sample| (low.min(sample), high.max(sample)))
    };
    let (low, high) = if image.white == Some(255.0) { (0.0, 255.0) } else { ends() };
    let level = |sample: f32| (255.0 * (sample - low) / (high - low)).round() as u8;
    let mut frame = Frame::zeroed(Format::new(width as u32, height as u32, Layout::Rgb))?;
    let pixels = frame.bytes_mut().as_chunks_mut().0;
    for (pixel, own) in pixels.iter_mut().zip(samples.chunks(channels)) {
        *pixel = [0, 1, 2].map(|channel| level(own[if channels < 3 { 0 } else { channel }]));
    }
    for ((place, _, template), y) in
        places.iter().flat_map(|found| (0..found.2.height).map(move |y| (found, y)))
    {
        let is_edge = |at: usize, side: usize| at < LINE || at + LINE >= side;
        for x in (0..template.width)
            .filter(|&x| is_edge(x, template.width) || is_edge(y, template.height))
        {
            pixels[(place.row as usize + y) * width + place.column as usize + x] = [255, 0, 255];
        }
    }
    Ok(frame)
}
