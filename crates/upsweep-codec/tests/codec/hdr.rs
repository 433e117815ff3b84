//! Linear light in half floats, through PQ and back, against the standards' formulas.

use upsweep::f16;
use upsweep::wgpu::{TextureFormat, TextureUsages};
use upsweep_codec::{
    Decode, Encode, Format, Gpu, Layout, Matrix, Preset, Primaries, Range, Rate, Stream, Transfer,
};
use upsweep_gpu::plan::Scratch;

use crate::harness::{GPUS, decode};
use crate::pictures::hash;
use crate::plans::submit;
use crate::textures::{SIZE, texture};

const HALVES: TextureFormat = TextureFormat::Rgba16Float;
const PIXELS: usize = (SIZE.width * SIZE.height) as usize;

/// From BT.709 to BT.2020: the matrix of ITU-R BT.2087, with two more digits.
const WIDENING: [[f64; 3]; 3] = [
    [0.627_404, 0.329_283, 0.043_313],
    [0.069_097, 0.919_540, 0.011_362],
    [0.016_391, 0.088_013, 0.895_595],
];

fn pq(nits: f64) -> f64 {
    let power = (nits / 1e4).clamp(0.0, 1.0).powf(0.159_301_757_812_5);
    ((0.835_937_5 + 18.851_562_5 * power) / (1.0 + 18.6875 * power)).powf(78.843_75)
}

fn stream(layout: Layout, depth: u32, primaries: Primaries) -> Stream {
    let mut format = Format::new(SIZE.width, SIZE.height, layout).with_depth(depth);
    (format.colour.transfer, format.colour.primaries) = (Transfer::PQ, primaries);
    (format.colour.matrix, format.colour.range) = (Matrix::BT2020, Range::Full);
    Stream::new(format, Preset::Fast).unwrap()
}

/// The coded frame, and the texels that it decodes to.
fn round_trip(
    gpu: &Gpu,
    stream: &Stream,
    white: f32,
    texels: &[f16],
    rate: Rate,
) -> (Vec<u8>, Vec<f16>) {
    let usage = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
    let [source, target] =
        [(); 2].map(|()| texture(gpu, HALVES, usage, bytemuck::cast_slice(texels)));
    let [coded, words, lost] = [stream.max_coded_len(), 4, 4 * stream.packet_count()]
        .map(|len| gpu.upload(&vec![0_u8; len]).unwrap());
    let (row_len, pitch) =
        (4 * SIZE.width as usize, upsweep_gpu::texture::pitch(8 * SIZE.width as usize));
    let rows = Scratch::new(gpu, "rows", pitch * SIZE.height as usize / 4).unwrap();
    submit(gpu, |encoder| {
        let encode = Encode::builder(stream).texture(HALVES).linear_light(white, Primaries::BT709);
        let decode = Decode::builder(stream).linear_light(white, Primaries::BT709).texture(HALVES);
        encode.build(gpu)?.record_texture(encoder, &source, rate, 0, &coded, &words)?;
        decode.build(gpu)?.record_texture(encoder, &coded, &target, &lost)?;
        Ok(upsweep_gpu::texture::read(gpu, encoder, &target, &rows)?)
    })
    .unwrap();
    let mut coded = gpu.download::<u8>(&coded).unwrap();
    coded.truncate(4 * gpu.download::<u32>(&words).unwrap()[0] as usize);
    let rows = gpu.download::<f16>(rows.buffer()).unwrap();
    (coded, rows.chunks(pitch / 2).flat_map(|row| &row[..row_len]).copied().collect())
}

/// Every channel by itself from 2^-14 to 2^5, and alpha from 0 to 1.
fn scattered_light() -> Vec<f16> {
    let value = |at: usize| match at % 4 {
        3 => f16::from_f64((at % 101) as f64 / 100.0),
        _ => f16::from_bits(1024 + (hash(at) % (19 * 1024)) as u16),
    };
    (0..4 * PIXELS).map(value).collect()
}

#[test]
fn light_becomes_the_signals_of_st_2084_on_every_gpu() {
    let mut texels = scattered_light();
    let special = [f64::NAN, f64::INFINITY, -1.0, 7.0, 0.0, -0.0, 6e-8, -3.0, 900.0, 1.0, 1.0, 1.0];
    texels[..special.len()].copy_from_slice(&special.map(f16::from_f64));
    for (primaries, depth) in
        [(Primaries::BT709, 12), (Primaries::BT2020, 10), (Primaries::BT2020, 12)]
    {
        let stream = stream(Layout::Rgba, depth, primaries);
        let first = round_trip(&GPUS[0], &stream, 203.0, &texels, Rate::Lossless);
        for gpu in &GPUS[1..] {
            assert!(round_trip(gpu, &stream, 203.0, &texels, Rate::Lossless) == first);
        }
        let (frame, top) = (decode(&stream, &first.0), f64::from((1 << depth) - 1));
        for (pixel, texel) in texels.chunks(4).enumerate() {
            let finite =
                |at: usize| if texel[at].is_nan() { 0.0 } else { texel[at].to_f64().min(65504.0) };
            for channel in 0..4 {
                let expected = match WIDENING.get(channel) {
                    None => finite(3).clamp(0.0, 1.0),
                    _ if primaries == Primaries::BT709 => pq(203.0 * finite(channel)),
                    Some(row) => pq(203.0 * (0..3).map(|at| row[at] * finite(at)).sum::<f64>()),
                };
                let found = f64::from(frame.sample(4 * pixel + channel));
                assert!(
                    (found - top * expected).abs() < 1.3,
                    "{texel:?}: {found} in channel {channel}"
                );
            }
        }
    }
}

#[test]
fn light_comes_back_within_a_step_of_pq() {
    let texels = scattered_light();
    let stream = stream(Layout::Rgba, 12, Primaries::BT709);
    let (_, back) = round_trip(&GPUS[0], &stream, 80.0, &texels, Rate::Lossless);
    for (at, (given, found)) in texels.iter().zip(back).enumerate() {
        let signal =
            |value: f16| if at % 4 == 3 { value.to_f64() } else { pq(80.0 * value.to_f64()) };
        let steps = 4095.0 * (signal(*given) - signal(found)).abs();
        assert!(steps < if at % 4 == 3 { 2.1 } else { 1.2 }, "{given} came back as {found}");
    }
}

/// scRGB gives a colour outside BT.709 a negative channel.
#[test]
fn a_wide_and_bright_colour_survives_lossy_hdr10() {
    let colour = [-0.9, 12.0, 0.6, 1.0].map(f16::from_f64);
    let stream = stream(Layout::Yuv420, 10, Primaries::BT2020).with_tune(Default::default());
    let (_, back) = round_trip(&GPUS[0], &stream, 80.0, &colour.repeat(PIXELS), Rate::default());
    for (found, given) in back.iter().zip(colour.iter().cycle()) {
        assert!((found.to_f64() - given.to_f64()).abs() < 0.2, "{given} came back as {found}");
    }
}

#[test]
fn light_that_cannot_be_coded_is_refused_by_its_cause() {
    let refusal = |stream: Stream, white| {
        let builder =
            Encode::builder(&stream).texture(HALVES).linear_light(white, Primaries::BT709);
        builder.build(&GPUS[0]).unwrap_err().to_string()
    };
    let sdr = Stream::new(Format::new(9, 9, Layout::Rgb).with_depth(10), Preset::Fast).unwrap();
    assert!(refusal(sdr, 80.0).contains("the transfer PQ"));
    assert!(refusal(stream(Layout::Rgb, 8, Primaries::BT709), 80.0).contains("and 8 bits"));
    assert!(refusal(stream(Layout::Rgb, 10, Primaries(5)), 80.0).contains("code 5 is none of"));
    assert!(refusal(stream(Layout::Rgb, 10, Primaries::P3), f32::NAN).contains("1 to 10,000"));
}
