//! The kernels that only plans use, each against a plain loop.

use upsweep_gpu::submission::submit;
use upsweep_gpu::texture;

use super::slices::{LEN, content, running, tally, values_and_lengths, words};
use super::{Case, gpu_of};
use crate::wgpu::{TextureFormat, TextureUsages};
use crate::{
    Bins, Compress, Decompress, Expand, Histogram, Indirect, IndirectArgs, Len, Op, Reduce, Report,
    Scan, Search, Slice, Sort, SortBy, Unique, max_compressed_len,
};

#[inline]
pub(super) fn cases() -> [Case; 8] {
    [
        ("expansion, a sort by its own keys, and their ranges", |device| {
            let (gpu, sizes) = (&gpu_of(device)?, Vec::from_iter((0..LEN as u32).map(|at| at % 3)));
            let expand = Expand::builder().capacity(LEN).build(gpu)?;
            let by_rank = "fn key(output: vec2u) -> u32 { return output.y; }";
            let sort = SortBy::<[u32; 2], u32>::builder(by_rank).capacity(LEN).build(gpu)?;
            let search = Search::<u32>::builder().capacity(LEN).build(gpu)?;
            let (outputs, sizes_on_gpu) =
                (gpu.upload(&vec![[0_u32; 2]; LEN])?, gpu.upload(&sizes)?);
            let [keys, order, starts] =
                [gpu.upload(&sizes)?, gpu.upload(&sizes)?, gpu.upload(&[0_u32; 3])?];
            let [listed, kept] = [gpu.upload(&[0_u32])?, gpu.upload(&[0_u32])?];
            submit(gpu, |encoder| {
                expand.record(encoder, &sizes_on_gpu, &outputs, &listed, Len::All)?;
                sort.record_with_keys(
                    encoder,
                    &outputs,
                    (&keys, &order),
                    &kept,
                    Len::OnGpu(Slice::new(&listed)),
                )?;
                search.record_starts(encoder, &keys, &starts, Len::OnGpu(Slice::new(&kept)))
            })?;
            let with_rank = |rank| sizes.iter().filter(|&&size| size > rank).count() as u32;
            Ok(gpu.download::<u32>(&starts)? == [0, with_rank(0), with_rank(0) + with_rank(1)])
        }),
        ("histogram, median and maximum of a texture", |device| {
            let gpu = &gpu_of(device)?;
            let wgsl = "fn transform(texel: vec4f, place: vec2u) -> f32 { return texel.x + f32(place.x); }";
            let bins = Bins::even(4, 0.0, 256.0).clamped();
            let histogram = Histogram::<f32>::builder()
                .bins(bins)
                .texture(wgsl)
                .percentiles(&[50.0])
                .build(gpu)?;
            let highest = Reduce::<f32>::builder().op(Op::Max).texture(wgsl).build(gpu)?;
            // A new texture is all zeros.
            let zeros = texture::create(
                gpu,
                [320, 99],
                TextureFormat::Rgba16Float,
                TextureUsages::TEXTURE_BINDING,
            )?;
            let view = zeros.create_view(&Default::default());
            let [counts, median, maximum] =
                [gpu.upload(&[0_u32; 4])?, gpu.upload(&[0_u32])?, gpu.upload(&[0_u32])?];
            submit(gpu, |encoder| {
                histogram.record_texture_with_percentiles(encoder, &view, &counts, &median)?;
                highest.record_texture(encoder, &view, &maximum)
            })?;
            Ok(gpu.download::<u32>(&counts)? == [64, 64, 64, 128].map(|columns| 99 * columns)
                && (gpu.download::<f32>(&median)?[0] - 160.0).abs() < 0.01
                && gpu.download::<f32>(&maximum)? == [319.0])
        }),
        ("sort of packed 16-bit keys", |device| {
            let gpu = &gpu_of(device)?;
            // A sort by one digit ends with a copy, and then one by both digits does not.
            let builder = Sort::<u16>::builder().capacity(LEN);
            let (coarse, fine) = (builder.clone().bits(8..16).build(gpu)?, builder.build(gpu)?);
            let mut expected = Vec::from_iter(words(LEN).into_iter().map(|word| word as u16));
            let buffer = gpu.upload(&expected)?;
            let keys = Slice::new(&buffer).range(..LEN);
            submit(gpu, |encoder| {
                coarse.record(encoder, keys, Len::All)?;
                fine.record(encoder, keys, Len::All)
            })?;
            expected.sort();
            Ok(gpu.download(keys)? == expected)
        }),
        ("scan in place, with a length on the GPU", |device| {
            let gpu = &gpu_of(device)?;
            let plan = Scan::<u32>::builder().capacity(2 * LEN).build(gpu)?;
            let (data, len) = (gpu.upload(&words(2 * LEN))?, gpu.upload(&[LEN as u32])?);
            submit(gpu, |encoder| {
                plan.record(encoder, &data, &data, Len::OnGpu(Slice::new(&len)))
            })?;
            let expected =
                [&running(&words(LEN), 0, u32::wrapping_add), &words(2 * LEN)[LEN..]].concat();
            Ok(gpu.download::<u32>(&data)? == expected)
        }),
        ("histogram over a range found on the GPU", |device| {
            let gpu = &gpu_of(device)?;
            let plan =
                Histogram::<u32>::builder().bins(Bins::spanning(16)).capacity(LEN).build(gpu)?;
            let input: Vec<_> = words(LEN).into_iter().map(|word| word % 1025).collect();
            let (samples, counts) = (gpu.upload(&input)?, gpu.upload(&[0_u32; 16])?);
            submit(gpu, |encoder| plan.record(encoder, &samples, &counts, Len::All))?;
            let expected = tally(16, input.iter().map(|&sample| sample.min(1023) as usize / 64));
            Ok(gpu.download::<u32>(&counts)?.into_iter().map(u64::from).eq(expected))
        }),
        ("unique", |device| {
            let gpu = &gpu_of(device)?;
            let plan = Unique::<u32>::builder().capacity(LEN).build(gpu)?;
            let input: Vec<_> = (0..LEN as u32).map(u32::isqrt).collect();
            let [keys, values, lengths] =
                [gpu.upload(&input)?, gpu.upload(&input)?, gpu.upload(&input)?];
            let count = gpu.upload(&[0_u32])?;
            submit(gpu, |encoder| {
                plan.record(encoder, &keys, &values, &lengths, &count, Len::All)
            })?;
            let runs = gpu.download::<u32>(&count)?[0] as usize;
            let first = |buffer| gpu.download::<u32>(Slice::new(buffer).range(..runs));
            let lengths = first(&lengths)?.into_iter().map(|length| length as usize).collect();
            Ok((first(&values)?, lengths) == values_and_lengths(&input))
        }),
        ("indirect arguments", |device| {
            let gpu = &gpu_of(device)?;
            let plan = IndirectArgs::builder().capacity(130).build(gpu)?;
            let (count, args) = (gpu.upload(&[1000_u32])?, gpu.upload(&[0_u32; 3])?);
            let dispatch = Indirect::Dispatch { per_workgroup: 64 };
            submit(gpu, |encoder| plan.record(encoder, &count, dispatch, &args))?;
            Ok(gpu.download::<u32>(&args)? == [3, 1, 1])
        }),
        ("compression with no read-back", |device| {
            let (gpu, content) = (&gpu_of(device)?, content());
            let compress = Compress::builder().capacity(content.len()).build(gpu)?;
            let decompress = Decompress::builder().capacity(content.len()).build(gpu)?;
            let (input, output) = (gpu.upload(&content)?, gpu.upload(&vec![0_u8; content.len()])?);
            let file = gpu.upload(&vec![0_u8; max_compressed_len(content.len())])?;
            let (words, report) = (gpu.upload(&[0_u32])?, gpu.upload(&[Report::default()])?);
            submit(gpu, |encoder| {
                compress.record(encoder, &input, &file, &words, Len::Exactly(content.len()))?;
                decompress.record(encoder, &file, &output, &report, Len::OnGpu(Slice::new(&words)))
            })?;
            let len = gpu.download::<Report>(&report)?[0].result()?;
            Ok(gpu.download::<u8>(Slice::new(&output).range(..len))? == content)
        }),
    ]
}
