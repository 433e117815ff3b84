//! Every capability once on a picture, checked against a plain loop.

use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use upsweep::{Bins, Device, HistogramOptions, Method, Predicate};
use upsweep_codec::{Decoder, Encoder, Format, Frame, Preset, Rate, Stream, Tune};
use upsweep_image::{
    Extent, Filter, FindOptions, MatchMethod, Matcher, Picture as View, Registrar, Resizer, Shift,
    Size, Surface, Template, correlate, equalize,
};

use super::devices::DeviceName;
use crate::array::{Array, typed};
use crate::files;
use crate::files::frame_pages::LAYOUTS;
use crate::files::pages::{self, Otherwise, PagesFlag, Wanted};

pub fn run(device: &DeviceName, path: Option<&Path>, flag: PagesFlag) -> Result<()> {
    let picture = match path {
        Some(path) => Picture::from_array(pages::read(
            path,
            Otherwise::Text { hint: "" },
            flag.or(Wanted::First),
        )?)
        .with_context(|| files::input_name(path))?,
        None => Picture::generated(),
    };
    let device = device.best_gpu()?.map_or_else(Device::cpu, Device::from);
    let Picture { width, height, channels, ref samples } = picture;
    writeln!(
        io::stdout(),
        "{width}×{height}×{channels} picture on {device}; times include transfers\n"
    )?;

    let colours = channels - usize::from(channels % 2 == 0);
    let brightness = |pixel: &[u8]| {
        pixel[..colours].iter().map(|&sample| u32::from(sample)).sum::<u32>() / colours as u32
    };
    let grey: Vec<u32> = samples.chunks(channels).map(brightness).collect();

    let sum = grey.iter().map(|&level| u64::from(level)).sum();
    let mean = sum / grey.len() as u64;
    show("reduce", || device.wide_sum(&grey), sum, |_| format!("mean brightness {mean}"))?;

    let top = grey.iter().max();
    let brightest = grey.iter().position(|level| Some(level) == top);
    let place = |index: usize| format!("x {}, y {}", index % width, index / width);
    show(
        "argmax",
        || device.argmax(&grey),
        brightest,
        |index| format!("brightest at {}", place(index.unwrap_or(0))),
    )?;

    let running = grey.iter().scan(0_u32, |sum, &level| {
        *sum = sum.wrapping_add(level);
        Some(*sum)
    });
    show(
        "scan",
        || device.inclusive_scan(&grey),
        running.collect(),
        |sums| format!("{} running sums", sums.len()),
    )?;

    let mut counts = vec![0; 256 * channels];
    for (index, &sample) in samples.iter().enumerate() {
        counts[index % channels * 256 + usize::from(sample)] += 1;
    }
    let options = HistogramOptions::new(Bins::per_value()).channels(channels);
    let histogram = || Ok(device.histogram(samples, options.clone())?.counts().to_vec());
    let used = |counts: &Vec<u64>| {
        format!(
            "{} of {} bins used",
            counts.iter().filter(|&&count| count > 0).count(),
            counts.len()
        )
    };
    show("histogram", histogram, counts, used)?;

    let bright: Vec<_> = grey.iter().copied().filter(|&level| level > mean as u32).collect();
    let select = || device.select_if(&grey, Predicate::greater(mean as u32));
    show("select", select, bright, |kept| format!("{} pixels above the mean", kept.len()))?;

    let mut order: Vec<_> = (0..grey.len()).collect();
    order.sort_by_key(|&index| grey[index]);
    let sorted: Vec<_> = order.iter().map(|&index| grey[index]).collect();
    let sort = || {
        let mut levels = grey.clone();
        device.sort(&mut levels).map(|()| levels)
    };
    show("sort", sort, sorted, |levels| format!("median brightness {}", levels[levels.len() / 2]))?;
    show(
        "argsort",
        || device.argsort(&grey),
        order,
        |order| format!("darkest at {}", place(order[0])),
    )?;

    let runs: (Vec<_>, Vec<_>) =
        grey.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).unzip();
    let encode = || device.rle_encode(&grey).map(|runs| (runs.values, runs.lengths));
    show("rle encode", encode, runs.clone(), |(values, _)| format!("{} runs", values.len()))?;
    show(
        "rle decode",
        || device.rle_decode(&runs.0, &runs.1),
        grey.clone(),
        |levels| format!("{} pixels back", levels.len()),
    )?;

    let file = Device::cpu().compress(samples, Method::Ans)?;
    let bits = |file: &Vec<u8>| {
        format!("{:.2} bits a sample", 8.0 * file.len() as f64 / samples.len() as f64)
    };
    show("compress", || device.compress(samples, Method::Ans), file.clone(), bits)?;
    show(
        "decompress",
        || device.decompress(&file),
        samples.clone(),
        |back| format!("{} samples back", back.len()),
    )?;
    show_codec(&device, &picture)?;
    show_images(&device, &picture)
}

/// On a corner of the picture, checked against what is known of the answers.
fn show_images(device: &Device, picture: &Picture) -> Result<()> {
    let (width, height, channels) =
        (picture.width.min(1920) * 3 / 4, picture.height.min(1080) * 3 / 4, picture.channels);
    if width.min(height) < 32 {
        return Ok(writeln!(io::stdout(), "{:<11}left out: the picture is too small", "match")?);
    }
    let cut = |[x, y]: [usize; 2], size: Size| {
        let rows = picture.samples.chunks(picture.width * channels).skip(y).take(size.height);
        rows.flat_map(|row| &row[x * channels..][..size.width * channels])
            .copied()
            .collect::<Vec<_>>()
    };
    let (size, small, place) = (
        Size::new(width, height, channels),
        Size::new(width / 16, height / 16, channels),
        [width / 8, height / 9],
    );
    let (samples, moved, patch) = (cut([0; 2], size), cut(place, size), cut(place, small));
    let (base, moved, patch) =
        (View::new(&samples, size)?, View::new(&moved, size)?, View::new(&patch, small)?);
    let energy: f64 = patch.samples().iter().map(|&sample| f64::from(sample).powi(2)).sum();

    let is_energy = |sums: &Surface| {
        let largest = sums.values.iter().copied().fold(0.0, f32::max);
        (f64::from(sums.values[place[1] * width + place[0]]) - energy).abs()
            <= 1e-5 * f64::from(largest)
    };
    show_if(
        "correlate",
        || correlate(device, base, patch, Extent::Forward),
        is_energy,
        |sums| format!("{} offsets", sums.values.len()),
    )?;
    let find = || {
        Ok(Matcher::new(device, &Template::new(patch)?, MatchMethod::SsdNormed)
            .find(base, FindOptions::new())?[0])
    };
    show_if(
        "match",
        find,
        |best| best.score < 1e-4,
        |best| format!("a patch is at x {}, y {}", best.column, best.row),
    )?;
    let on_cpu = Registrar::new(&Device::cpu(), base)?.register(moved)?;
    let agrees = |shift: &Shift| {
        on_cpu.score < 0.5 || (shift.dx - on_cpu.dx).hypot(shift.dy - on_cpu.dy) < 0.05
    };
    let describe = |shift: &Shift| {
        format!("a view from there has moved by x {:.2}, y {:.2}", shift.dx, shift.dy)
    };
    show_if("register", || Registrar::new(device, base)?.register(moved), agrees, describe)?;

    let frame = Frame::new(
        Format::new(width as u32, height as u32, LAYOUTS[channels - 1]),
        samples.clone(),
    )?;
    let resize = |device: &Device| Resizer::new(device, Filter::Lanczos).resize(&frame, 320, 180);
    let on_cpu = resize(&Device::cpu())?;
    let agrees = |own: &Frame| {
        own.bytes().iter().zip(on_cpu.bytes()).all(|(own, other)| own.abs_diff(*other) <= 1)
    };
    show_if("resize", || resize(device), agrees, |_| format!("{width}×{height} to 320×180"))?;
    let describe =
        |own: &Frame| format!("highest level {}", own.bytes().iter().max().unwrap_or(&0));
    show("equalize", || equalize(device, &frame), equalize(&Device::cpu(), &frame)?, describe)
}

/// Checked against the CPU's bytes and pixels. A picture past the codec's size is left out.
fn show_codec(device: &Device, picture: &Picture) -> Result<()> {
    let layout = LAYOUTS[picture.channels - 1];
    let stream = match Stream::new(
        Format::new(picture.width as u32, picture.height as u32, layout),
        Preset::Fast,
    ) {
        Ok(stream) => stream.with_tune(Tune::Visual),
        Err(cause) => return Ok(writeln!(io::stdout(), "{:<11}left out: {cause}", "encode")?),
    };
    let frame = Frame::new(stream.format(), picture.samples.clone())?;
    let encode = |device| Encoder::new(device, &stream).encode(&frame, Rate::default());
    let (cpu, pixels) = (Device::cpu(), (picture.width * picture.height) as f64);
    let coded = encode(&cpu)?;
    show(
        "encode",
        || encode(device),
        coded.clone(),
        |coded| format!("{:.2} bits a pixel", 8.0 * coded.len() as f64 / pixels),
    )?;

    let decode = |device| Decoder::new(device, &stream).decode(&coded);
    show(
        "decode",
        || decode(device),
        decode(&cpu)?,
        |decoded| {
            let pairs = decoded.frame.bytes().iter().zip(frame.bytes());
            let error: f64 =
                pairs.map(|(&found, &given)| f64::from(found.abs_diff(given)).powi(2)).sum();
            format!(
                "PSNR {:.1} dB",
                10.0 * (255.0 * 255.0 * frame.bytes().len() as f64 / error).log10()
            )
        },
    )
}

fn show<R: PartialEq>(
    name: &str,
    work: impl Fn() -> upsweep::Result<R>,
    expected: R,
    describe: impl Fn(&R) -> String,
) -> Result<()> {
    show_if(name, work, |found| *found == expected, describe)
}

/// Prints one row. The first run compiles kernels, so the second is timed.
fn show_if<R>(
    name: &str,
    work: impl Fn() -> upsweep::Result<R>,
    is_right: impl Fn(&R) -> bool,
    describe: impl Fn(&R) -> String,
) -> Result<()> {
    work().context(name.to_owned())?;
    let start = Instant::now();
    let found = work().context(name.to_owned())?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    ensure!(is_right(&found), "{name}: the result is wrong");
    Ok(writeln!(io::stdout(), "{name:<11}{milliseconds:>9.2} ms  ok  {}", describe(&found))?)
}

/// Eight bits a sample, and at least one pixel.
struct Picture {
    width: usize,
    height: usize,
    channels: usize,
    samples: Vec<u8>,
}

impl Picture {
    /// Ripples over a gradient.
    fn generated() -> Self {
        let (width, height) = (1920, 1080);
        let pixel = |index: usize| {
            let (x, y) =
                ((index % width) as f32 / height as f32, (index / width) as f32 / height as f32);
            let ripple = ((x - 1.1).hypot(y - 0.4) * 40.0).cos() * 0.2;
            [x / 2.4, y * 0.7, 0.7 - x / 3.0].map(|level| ((level + ripple + 0.1) * 255.0) as u8)
        };
        Self { width, height, channels: 3, samples: (0..width * height).flat_map(pixel).collect() }
    }

    /// Deeper samples are scaled so that the highest is 255.
    fn from_array(Array { data, shape }: Array) -> Result<Self> {
        let (height, width, channels) = match shape[..] {
            [height @ (1..), width @ (1..)] => (height, width, 1),
            [height @ (1..), width @ (1..), channels @ 1..=4] => (height, width, channels),
            _ => anyhow::bail!("an array of shape {shape:?} is not a picture"),
        };
        let samples = match data {
            crate::array::Data::U8(samples) => samples,
            deeper => {
                #[allow(clippy::unnecessary_cast, reason = "only for one of the types")]
                let levels: Vec<f32> = typed!(&deeper, samples => samples.iter().map(|&sample| sample as f32).collect());
                let scale = 255.0 / levels.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
                levels.iter().map(|level| (level * scale) as u8).collect()
            }
        };
        Ok(Self { width, height, channels, samples })
    }
}
