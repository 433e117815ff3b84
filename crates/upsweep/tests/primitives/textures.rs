//! Histograms and reductions of textures, clamped bins, and percentiles.

use upsweep::wgpu::util::{DeviceExt, TextureDataOrder};
use upsweep::wgpu::{self, TextureFormat, TextureUsages, TextureView};
use upsweep::*;

use crate::harness::on_gpu::gpus;
use crate::harness::paths_for_variants;
use crate::inputs::{Number, Pattern, hash};
use crate::recording::{Placed, submit};

/// A view of each mip level of a texture, whose levels follow one another in `bytes`.
fn views<const LEVELS: usize>(
    gpu: &Gpu,
    [width, height]: [u32; 2],
    format: TextureFormat,
    bytes: &[u8],
) -> [TextureView; LEVELS] {
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: LEVELS as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        #[cfg(feature = "wgpu-31")]
        texture_binding_view_dimension: None,
    };
    let texture = gpu.device().create_texture_with_data(
        gpu.queue(),
        &descriptor,
        TextureDataOrder::default(),
        bytes,
    );
    std::array::from_fn(|level| {
        texture.create_view(&wgpu::TextureViewDescriptor {
            base_mip_level: level as u32,
            ..Default::default()
        })
    })
}

/// The value below which so many percent of the samples lie, were they spread evenly over their bins.
fn percentile(counts: &[u32], edges: &[f64], percent: f64) -> f64 {
    let mut left = percent / 100.0 * counts.iter().map(|&count| f64::from(count)).sum::<f64>();
    let mut value = edges[0];
    for (&count, edges) in counts.iter().zip(edges.windows(2)).filter(|(count, _)| **count > 0) {
        if left >= 0.0 {
            value = edges[0] + (edges[1] - edges[0]) * (left / f64::from(count)).min(1.0);
        }
        left -= f64::from(count);
    }
    value
}

#[test]
fn each_mip_level_of_a_half_float_texture_is_counted_and_reduced() {
    const SIZES: [[usize; 2]; 2] = [[301, 203], [150, 101]];
    const PERCENTS: [f32; 4] = [0.0, 37.3, 95.1, 100.0];
    // Quarters from −8 to 24, whose sums are exact.
    let channel = |at| f16::from_f32((hash(1, at) % 129) as f32 / 4.0 - 8.0);
    let channels = Vec::from_iter((0..4 * (301 * 203 + 150 * 101)).map(channel));
    let wgsl = "
        @group(1) @binding(0) var<uniform> bias: f32;
        fn transform(texel: vec4f, place: vec2u) -> f32 { return texel.g + texel.a + bias * f32(place.y % 2u); }";
    for (path, gpu) in gpus() {
        let bins = Bins::even(600, -10.0, 27.5).clamped();
        let histogram = Histogram::<f32>::builder()
            .bins(bins)
            .texture(wgsl)
            .percentiles(&PERCENTS)
            .build(gpu)
            .unwrap();
        let reduce = || Reduce::<f32>::builder().texture(wgsl);
        let (sum, lowest) =
            (reduce().wide_sum().build(gpu).unwrap(), reduce().op(Op::Min).build(gpu).unwrap());
        let place = reduce().argmax().build(gpu).unwrap();
        let levels = views::<2>(
            gpu,
            [301, 203],
            TextureFormat::Rgba16Float,
            bytemuck::cast_slice(&channels),
        );
        let mut texels = channels.as_chunks::<4>().0.iter();
        for (view, [width, height]) in levels.iter().zip(SIZES) {
            let sample = |(texel, at): (&[f16; 4], usize)| {
                texel[1].to_f32() + texel[3].to_f32() + (at / width % 2) as f32 / 2.0
            };
            let samples = Vec::from_iter(texels.by_ref().take(width * height).zip(0..).map(sample));
            let (counts, index) =
                (Placed::<u32>::blank(gpu, 3, 600), Placed::<u32>::blank(gpu, 1, 1));
            let (total, least) = (Placed::<f64>::blank(gpu, 1, 1), Placed::<f32>::blank(gpu, 2, 1));
            let (found, bias) = (
                gpu.upload(&PERCENTS).unwrap(),
                Arguments::new().bytes("bias", &0.5_f32.to_ne_bytes()),
            );
            submit(gpu, |encoder| {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                let recording = &mut Recording::new(&mut pass).arguments(&bias);
                histogram.record_texture_with_percentiles(
                    recording,
                    view,
                    counts.slice(),
                    &found,
                )?;
                sum.record_texture(recording, view, total.slice())?;
                lowest.record_texture(recording, view, least.slice())?;
                place.record_texture(recording, view, index.slice())
            });

            let mut expected = [0; 600];
            samples
                .iter()
                .for_each(|sample| expected[(((sample + 10.0) * 16.0) as usize).min(599)] += 1);
            assert!(expected[0] > 200 && expected[599] > 200, "samples are clamped at both ends");
            counts.expect(path, &expected);
            let edges = Vec::from_iter((0..=600).map(|edge| f64::from(edge) / 16.0 - 10.0));
            for (found, percent) in gpu.download::<f32>(&found).unwrap().into_iter().zip(PERCENTS) {
                let expected = percentile(&expected, &edges, percent.into());
                assert!(
                    (f64::from(found) - expected).abs() < 1e-4,
                    "{percent}: {found}, not {expected}"
                );
            }
            total.expect(path, &[samples.iter().map(|&sample| f64::from(sample)).sum()]);
            least.expect(path, &[samples.iter().copied().fold(f32::MAX, f32::min)]);
            let highest = samples.iter().copied().fold(f32::MIN, f32::max);
            index.expect(path, &[samples.iter().position(|&own| own == highest).unwrap() as u32]);
        }
    }
}

#[test]
fn a_depth_buffer_is_reduced_and_read_by_a_condition() {
    let (path, gpu) = gpus().next().unwrap();
    let depths = Vec::from_iter((0..40 * 30).map(|at| hash(2, at) as u16));
    let [view] = views(gpu, [40, 30], TextureFormat::Depth16Unorm, bytemuck::cast_slice(&depths));
    let wgsl = "fn transform(texel: vec4f) -> u32 { return u32(round(texel.x * 65535.0)); }";
    let farthest = Reduce::<u32>::builder().op(Op::Max).texture(wgsl).build(gpu).unwrap();
    let wgsl = "
        @group(1) @binding(0) var depths: texture_depth_2d;
        @group(1) @binding(1) var<storage, read> nearest: f32;
        fn keep(at: u32) -> bool { return textureLoad(depths, vec2(at % 40u, at / 40u), 0) > nearest; }";
    let cull = SelectWith::<u32>::builder(Condition::from_wgsl(wgsl))
        .capacity(depths.len())
        .build(gpu)
        .unwrap();

    let limits = gpu.upload(&[[0.0_f32; 64], [0.5; 64]]).unwrap();
    let second = wgpu::BufferBinding { buffer: &limits, offset: 256, size: None };
    let arguments = Arguments::new().texture("depths", &view).binding("nearest", second);
    let places = gpu.upload(&Vec::from_iter(0..depths.len() as u32)).unwrap();
    let [maximum, kept, count] = [1, depths.len(), 1].map(|len| Placed::<u32>::blank(gpu, 1, len));
    submit(gpu, |encoder| {
        farthest.record_texture(encoder, &view, maximum.slice())?;
        cull.record(
            &mut Recording::new(encoder).arguments(&arguments),
            &places,
            kept.slice(),
            count.slice(),
            Len::All,
        )
    });
    maximum.expect(path, &[depths.iter().copied().max().unwrap().into()]);
    kept.expect(
        path,
        &Vec::from_iter((0..depths.len() as u32).filter(|&at| depths[at as usize] >= 1 << 15)),
    );
}

#[test]
fn each_channel_has_its_percentiles_and_no_samples_give_the_lowest_edge() {
    let (_, gpu) = gpus().next().unwrap();
    let builder = Histogram::<u8>::builder().channels(2).cumulative().percentiles(&[25.0, 100.0]);
    let plan = builder.capacity(8).build(gpu).unwrap();
    let samples = gpu.upload(&[9_u8, 200, 9, 100, 30, 100, 40, 100]).unwrap();
    let (counts, values) =
        (gpu.upload(&[0_u32; 512]).unwrap(), gpu.upload(&[-1.0_f32; 4]).unwrap());
    for (len, expected) in [(8, [9.5, 41.0, 100.333, 201.0]), (0, [0.0; 4])] {
        submit(gpu, |encoder| {
            plan.record_with_percentiles(encoder, &samples, &counts, &values, Len::Exactly(len))
        });
        let found = gpu.download::<f32>(&values).unwrap();
        assert!(
            found.iter().zip(expected).all(|(found, own)| (found - own).abs() < 1e-3),
            "{found:?}"
        );
    }
}

#[test]
fn clamped_bins_drop_only_nan_on_every_device() {
    fn test<T: Number>() {
        for pattern in [Pattern::Moderate, Pattern::Awkward] {
            let samples = pattern.make::<T>(5_000, 1);
            for bins in [1, 2, 64] {
                let mut expected = vec![0; bins];
                for sample in samples.iter().filter(|sample| !sample.is_not_a_number()) {
                    expected[(((sample.real() + 16.0) / 128.0 * bins as f64) as usize)
                        .min(bins - 1)] += 1;
                }
                for path in paths_for_variants::<T>() {
                    let found = path
                        .device
                        .histogram(&samples, Bins::even(bins, -16.0, 112.0).clamped())
                        .unwrap();
                    path.assert_same(found.counts(), &expected, (pattern, bins));
                }
            }
        }
    }
    test::<f32>();
    test::<i32>();
    test::<f64>();
}

#[test]
fn what_a_texture_plan_cannot_do_is_refused() {
    let (_, gpu) = gpus().next().unwrap();
    let wgsl = "fn transform(texel: vec4f) -> f32 { return texel.x; }";
    let builder = || Histogram::<f32>::builder().bins(Bins::even(4, 0.0, 1.0)).texture(wgsl);
    let (plan, counts) = (builder().build(gpu).unwrap(), gpu.upload(&[0_u32; 4]).unwrap());
    let [integers] = views(gpu, [1, 1], TextureFormat::R32Uint, &[0; 4]);
    let encoder = &mut gpu.device().create_command_encoder(&Default::default());
    let of_slices = Reduce::<f32>::builder().capacity(1).build(gpu).unwrap();
    for (error, cause) in [
        (builder().channels(3).build(gpu).err(), "one channel"),
        (builder().bins(Bins::spanning(4)).build(gpu).err(), "a given range"),
        (builder().bins(Bins::spanning(4).clamped()).build(gpu).err(), "can be clamped"),
        (builder().percentiles(&[101.0]).build(gpu).err(), "101 is not from 0 to 100"),
        (
            builder().texture("fn transform(a: vec4u) -> u32 { return a.x; }").build(gpu).err(),
            "as a `vec4f`",
        ),
        (Reduce::<u64>::builder().texture(wgsl).build(gpu).err(), "not `u64`"),
        (plan.record(encoder, &counts, &counts, Len::All).err(), "reads a texture"),
        (of_slices.record_texture(encoder, &integers, &counts).err(), "call `texture`"),
        (
            plan.record_texture_with_percentiles(encoder, &integers, &counts, &counts).err(),
            "call `percentiles`",
        ),
        (plan.record_texture(encoder, &integers, &counts).err(), "R32Uint"),
    ] {
        assert!(error.as_ref().is_some_and(|error| error.to_string().contains(cause)), "{error:?}");
    }
}
