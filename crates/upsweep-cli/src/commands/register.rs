//! `upsweep register`: how pictures have moved from a reference, and the pictures moved back.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use image::ImageFormat;
use serde_json::json;
use upsweep::Device;
use upsweep_image::{MaskedPicture, Model, Motion, RegisterOptions, Registrar, Size};

use super::devices::DeviceName;
use super::{decimals, refuse_terminal};
use crate::array::{Array, Data, Dtype, mapped};
use crate::files::frames_out::Kind;
use crate::files::images::Image;
use crate::files::limit::Limit;
use crate::files::output::Outputs;
use crate::files::pages::{Page, PagesFlag, Wanted};
use crate::files::stack_out::StackWriter;
use crate::files::{input_name, is_standard_stream};
use crate::{messages, progress};

#[derive(clap::Args)]
pub struct RegisterArgs {
    /// A picture or a .npy file. Of several pages, the first, or the one that --pages names
    reference: PathBuf,
    /// Pictures of any size; each page of a TIFF counts [default: the pages of REFERENCE]
    moving: Vec<PathBuf>,
    /// The file for the pictures moved back, in their own type and at the reference's size
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// In each picture of its size, only the pixels where this is not 0 count. NaN never counts
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// The most pixels that a picture may have moved, across or down
    #[arg(long, value_name = "N")]
    max_shift: Option<f32>,
    /// Which motions to look for
    #[arg(long, default_value = "shift")]
    model: ModelName,
    /// What the pictures are registered to
    #[arg(long, default_value = "first")]
    against: Against,
    /// Print a JSON list with dy, dx, angle, scale and score for each
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pages: PagesFlag,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ModelName {
    /// A shift
    Shift,
    /// That, and any turn
    Rigid,
    /// Those, and a change of scale of up to 1.5 times
    Similarity,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Against {
    /// The reference
    First,
    /// Their mean, once a first pass has moved them back. It has less noise
    Mean,
}

/// A picture's file, its page if that has several, and its motion.
type Row = (String, Option<usize>, Motion);

/// Which pixels count, in pictures of these sides.
struct Mask([usize; 2], Vec<bool>);

/// Registers pages to one reference.
struct Aligner<'a> {
    registrar: Registrar,
    sides: [usize; 2],
    mask: Option<&'a Mask>,
}

fn masked<'a>(
    samples: &'a [f32],
    size: Size,
    mask: Option<&'a Mask>,
) -> upsweep::Result<MaskedPicture<'a, f32>> {
    let picture = MaskedPicture::new(samples, size)?;
    mask.filter(|mask| mask.0 == [size.width, size.height])
        .map_or(Ok(picture), |mask| picture.mask(&mask.1))
}

impl Aligner<'_> {
    fn motion_of(&mut self, image: Image) -> Result<Motion> {
        let image = image.without_alpha();
        Ok(self.registrar.motion_of(masked(&image.floats()?, image.size, self.mask)?)?)
    }

    /// The mask says which pixels to trust, and not which to keep, so it has no part in this.
    fn page_of(&self, image: &Image, dtype: Dtype, motion: Motion) -> Result<Page> {
        let aligned =
            self.registrar.undo(MaskedPicture::new(&image.floats()?, image.size)?, motion)?;
        let shape = vec![self.sides[1], self.sides[0], image.size.channels];
        let white = image.white.map(|white| white as u16);
        let data = Data::rounded(dtype, &aligned, image.white.unwrap_or(f32::INFINITY))?;
        Ok(Page { array: Array { data, shape }, white, alpha: image.alpha })
    }
}

impl RegisterArgs {
    fn aligner<'a>(
        &self,
        device: &Device,
        reference: MaskedPicture<f32>,
        mask: Option<&'a Mask>,
    ) -> Result<Aligner<'a>> {
        let options = RegisterOptions::new(match self.model {
            ModelName::Shift => Model::Shift,
            ModelName::Rigid => Model::Rigid,
            ModelName::Similarity => Model::Similarity,
        });
        let options = self.max_shift.map_or(options, |most| options.max_shift(most));
        let sides = [reference.size().width, reference.size().height];
        Ok(Aligner { registrar: Registrar::with_options(device, reference, options)?, sides, mask })
    }

    fn read_reference(&self) -> Result<Image> {
        let wanted = match self.pages.or(Wanted::First) {
            Wanted::First if !self.moving.is_empty() => Wanted::First,
            Wanted::One(page) if !self.moving.is_empty() => Wanted::OneOfSeveral(page),
            Wanted::One(page) => Wanted::One(page),
            _ => Wanted::One(0),
        };
        let read =
            || Image::unchecked(Image::pages(&self.reference, Limit::Picture, wanted)?.first()?);
        Ok(read().with_context(|| input_name(&self.reference))?.without_alpha())
    }

    fn moving_paths(&self) -> &[PathBuf] {
        if self.moving.is_empty() { std::slice::from_ref(&self.reference) } else { &self.moving }
    }

    /// Gives `each` every moving page with its type, and gathers the motions that it finds.
    fn for_each_page(
        &self,
        mut each: impl FnMut(Image, Dtype) -> Result<Motion>,
    ) -> Result<Vec<Row>> {
        let (progress, mut rows, is_alone) =
            (progress::spinner("registering"), Vec::new(), self.moving.is_empty());
        for path in self.moving_paths() {
            let mut through_file = || {
                let pages = Image::pages(path, Limit::Picture, Wanted::All)?;
                let wanted = match self.pages.or(Wanted::First) {
                    _ if is_alone => Wanted::All,
                    Wanted::First if pages.format == Some(ImageFormat::Tiff) => Wanted::All,
                    Wanted::One(page) => Wanted::OneOfSeveral(page),
                    wanted => wanted,
                };
                pages.wanting(wanted).for_each(|number, page| {
                    ensure!(
                        number.is_some() || !is_alone,
                        "it has one page, and no other picture was given"
                    );
                    let dtype = page.array.data.dtype();
                    rows.push((input_name(path), number, each(Image::unchecked(page)?, dtype)?));
                    progress.set_message(format!("registering: {} done", rows.len()));
                    Ok(())
                })
            };
            through_file().with_context(|| input_name(path))?;
        }
        Ok(rows)
    }

    /// The mean of the pages moved back. It is NaN where none has anything.
    fn mean(&self, aligner: &mut Aligner, size: Size) -> Result<Vec<f32>> {
        let is_piped = self.moving_paths().iter().any(|path| is_standard_stream(path));
        ensure!(
            !is_piped,
            "--against mean reads the pictures twice, so they cannot come from standard input"
        );
        let mut sums = upsweep::runtime::memory::allocate::<[f64; 2]>(size.samples())?;
        self.for_each_page(|image, _| {
            let image = image.without_alpha();
            let samples = image.floats()?;
            let picture = masked(&samples, image.size, aligner.mask)?;
            let motion = aligner.registrar.motion_of(picture)?;
            for (sum, value) in sums.iter_mut().zip(aligner.registrar.undo(picture, motion)?) {
                *sum =
                    if value.is_nan() { *sum } else { [sum[0] + f64::from(value), sum[1] + 1.0] };
            }
            Ok(motion)
        })?;
        mapped(&sums, |[sum, count]| (sum / count) as f32)
    }
}

pub fn run(device: &DeviceName, args: &RegisterArgs) -> Result<()> {
    let output = args.output.as_deref();
    output.map_or(Ok(()), refuse_terminal)?;
    ensure!(
        !(args.json && output.is_some_and(is_standard_stream)),
        "--json takes standard output: name a file"
    );
    let kind = output.map(Kind::of).transpose()?.map(|kind| kind.unwrap_or(Kind::Tiff));
    let (reference, device) = (args.read_reference()?, device.open()?);
    let mask = args
        .mask
        .as_ref()
        .map(|path| Image::read_mask(path, reference.size, Limit::Picture, args.pages.single()));
    let mask =
        mask.transpose()?.map(|counts| Mask([reference.size.width, reference.size.height], counts));
    let (size, mask) = (reference.size, mask.as_ref());
    let mut aligner = args.aligner(&device, masked(&reference.floats()?, size, mask)?, mask)?;
    if args.against == Against::Mean {
        aligner = args.aligner(
            &device,
            MaskedPicture::new(&args.mean(&mut aligner, size)?, size)?,
            mask,
        )?;
    }

    let (Some(path), Some(kind)) = (output, kind) else {
        return print(args, args.for_each_page(|image, _| aligner.motion_of(image))?);
    };
    let mut outputs = Outputs::default();
    let (rows, loss) = outputs.seeking(StackWriter::seeks(kind)).write_quietly(path, |file| {
        let mut writer = StackWriter::new(file, kind)?;
        let rows = args.for_each_page(|image, dtype| {
            let motion = aligner.motion_of(image.clone())?;
            writer.write(aligner.page_of(&image, dtype, motion)?).map(|()| motion)
        })?;
        Ok((rows, writer.finish()?))
    })?;
    let is_silent = outputs.uses_standard_output();
    outputs.commit()?;
    loss.inspect(|loss| messages::warn(path, loss));
    if is_silent { Ok(()) } else { print(args, rows) }
}

fn print(args: &RegisterArgs, rows: Vec<Row>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout());
    if args.json {
        let entry = |(file, page, Motion { dx, dy, angle, scale, score, .. }): Row| {
            let scale = (f64::from(scale) * 1e6).round() / 1e6;
            json!({"dy": decimals(dy), "dx": decimals(dx), "score": decimals(score), "angle": decimals(angle), "scale": scale, "file": file, "page": page})
        };
        writeln!(out, "{}", rows.into_iter().map(entry).collect::<serde_json::Value>())?;
        return Ok(out.flush()?);
    }
    let turns = args.model != ModelName::Shift;
    writeln!(
        out,
        "{:>10}{:>10}{}{:>7}",
        "dy",
        "dx",
        if turns { "     angle    scale" } else { "" },
        "score"
    )?;
    for (file, page, Motion { dx, dy, angle, scale, score, .. }) in rows {
        let page = page.map_or(String::new(), |page| format!(", page {page}"));
        let turn =
            if turns { format!("{:>10.3}{scale:>9.5}", decimals(angle)) } else { String::new() };
        let file = file.replace(char::is_control, " ");
        writeln!(
            out,
            "{:>10.3}{:>10.3}{turn}{score:>7.2}  {file}{page}",
            decimals(dy),
            decimals(dx)
        )?;
    }
    Ok(out.flush()?)
}
