//! Known answers through the codec's kernels.

use upsweep::CheckReport;
use upsweep::check::{Case, check_more};
use upsweep_image::test_frame;

use crate::{Decoder, Device, Encoder, Format, Layout, Preset, Rate, Result, Stream, Tune};

/// Known answers for everything: [`upsweep_image::check`], which has the primitives' too, and the codec's.
///
/// ```
/// let report = upsweep_codec::check(&upsweep_codec::Device::cpu())?;
/// assert!(report.passed(), "{report}");
/// # Ok::<(), upsweep_codec::Error>(())
/// ```
#[inline]
pub fn check(device: &Device) -> Result<CheckReport> {
    let cases: [Case; 5] = [
        ("codec, fast", |device| codes(device, Layout::Yuv420, Preset::Fast, Rate::default())),
        ("codec, best", |device| codes(device, Layout::Rgb, Preset::Best, Rate::default())),
        ("codec, capped", |device| {
            codes(device, Layout::Yuv420, Preset::Fast, Rate::MaxBytes(6000))
        }),
        ("codec, lossless", |device| codes(device, Layout::Yuv420, Preset::Fast, Rate::Lossless)),
        ("codec, screens and motion", codes_a_clip),
    ];
    let report = check_more(upsweep_image::check(device)?, &cases);
    #[cfg(feature = "gpu")]
    let report = upsweep::check::check_more_on_gpu(
        report,
        &[("codec, from and to a texture", codes_textures)],
    );
    Ok(report)
}

fn stream(layout: Layout, preset: Preset) -> Result<Stream> {
    Ok(Stream::new(Format::new(192, 100, layout), preset)?.with_tune(Tune::Visual))
}

/// Every device gives the same bytes and pixels, so both must equal the CPU's, and be near the frame.
fn codes(device: &Device, layout: Layout, preset: Preset, rate: Rate) -> Result<bool> {
    let (stream, cpu) = (stream(layout, preset)?, Device::cpu());
    let frame = test_frame(stream.format())?;
    let encode = |device| Encoder::new(device, &stream).encode(&frame, rate);
    let coded = encode(&cpu)?;
    let decode = |device| Decoder::new(device, &stream).decode(&coded);
    let (found, decoded) = (encode(device)?, decode(device)?);
    let errors =
        decoded.frame.bytes().iter().zip(frame.bytes()).map(|(a, b)| usize::from(a.abs_diff(*b)));
    let allowed = if rate == Rate::Lossless { 0 } else { 20 * frame.bytes().len() };
    Ok(found == coded && decoded == decode(&cpu)? && errors.sum::<usize>() <= allowed)
}

/// A picture with lines of strokes on it scrolls, and has to be mended once.
fn codes_a_clip(device: &Device) -> Result<bool> {
    let stream = stream(Layout::Yuv420, Preset::Fast)?.with_refresh(30)?;
    let (mut frame, width) = (test_frame(stream.format())?, stream.format().width as usize);
    for (at, luma) in frame.bytes_mut()[..48 * width].iter_mut().enumerate() {
        *luma = if at / width % 12 < 8 && at % width * 5 % 13 < 4 { 30 } else { 230 };
    }
    let run = |device| -> Result<Vec<_>> {
        let (mut encoder, mut decoder) =
            (Encoder::new(device, &stream), Decoder::new(device, &stream));
        let (mut frame, mut results) = (frame.clone(), Vec::new());
        for number in 0..3 {
            let coded = encoder.encode(&frame, Rate::MaxBytes(4000))?;
            results.push((decoder.decode(&coded)?, coded));
            encoder.report_loss(number, &[1]);
            frame.bytes_mut().rotate_left(3 * width + number as usize);
        }
        Ok(results)
    };
    Ok(run(device)? == run(&Device::cpu())?)
}

/// The CPU's packets are decoded into a texture, and that is coded again.
#[cfg(feature = "gpu")]
fn codes_textures(device: &Device) -> Result<bool> {
    use upsweep_gpu::submission::submit;

    use crate::wgpu::{TextureFormat, TextureUsages};
    use crate::{Decode, Encode, Slice};

    let (gpu, cpu) = (&upsweep::check::gpu_of(device)?, Device::cpu());
    let (stream, texels) = (stream(Layout::Yuv420, Preset::Fast)?, TextureFormat::Rgba8Unorm);
    let decode = Decode::builder(&stream).texture(texels).build(gpu)?;
    let encode = Encode::builder(&stream).texture(texels).build(gpu)?;
    let (format, rate) = (stream.format(), Rate::Lossless);
    let frame = test_frame(format)?;
    let coded = Encoder::new(&cpu, &stream).encode(&frame, rate)?;
    let mut rgba = format.with_layout(Layout::Rgba);
    rgba.colour.range = crate::Range::Full;
    let expected =
        Encoder::new(&cpu, &stream).encode(&frame.convert(rgba)?.convert(format)?, rate)?;

    let usage = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
    let texture = upsweep_gpu::texture::create(gpu, [format.width, format.height], texels, usage)?;
    let blank = vec![0_u8; stream.max_coded_len()];
    let [packets, lost, output] = [gpu.upload(&coded)?, gpu.upload(&blank)?, gpu.upload(&blank)?];
    let words = gpu.upload(&[0_u32])?;
    submit(gpu, |encoder| {
        decode.record_texture(encoder, &packets, &texture, &lost)?;
        encode.record_texture(encoder, &texture, rate, 0, &output, &words)
    })?;
    let len = 4 * gpu.download::<u32>(&words)?[0] as usize;
    Ok(gpu.download::<u8>(Slice::new(&output).range(..len))? == expected)
}
