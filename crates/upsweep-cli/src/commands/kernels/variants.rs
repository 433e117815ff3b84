//! Plans whose kernels differ from those of `upsweep check` in their types, options or layouts.

use upsweep::shaders::arrays::{
    combine, convert, count_digits, find_in_rows, pick_digit, select_short, sequence, strided,
    transpose,
};
use upsweep::wgpu::{Features, TextureFormat};
use upsweep::*;
use upsweep_codec::{Decode, Encode, Format, Layout, Preset, Stream, Transfer};
use upsweep_gpu::plan::{Player, Program, Shape};
use upsweep_image::{Equalize, Filter, Match, Picture, Resize, Size, Template};

use crate::bench::copy_kernel;

/// Builds each plan for one element.
macro_rules! build {
    ($gpu:expr, $($builder:expr),* $(,)?) => {{ $($builder.capacity(1).build($gpu)?;)* }};
}

pub fn build(gpu: &Gpu) -> Result<()> {
    of_words::<u32>(gpu)?;
    of_words::<i32>(gpu)?;
    of_words::<f32>(gpu)?;
    of_other_types(gpu)?;
    of_snippets(gpu)?;
    of_frames(gpu)?;
    let template = Template::new(Picture::new(&[1_u8, 2], Size::new(2, 1, 1))?)?;
    Match::<f32>::builder(&template, Size::new(4, 4, 1)).expect_outliers().build(gpu)?;
    let arrays = Program::new(gpu, Shape::new(256, 1));
    let _: (find_in_rows::Kernel, sequence::Kernel, transpose::Kernel) =
        (arrays.compile()?, arrays.compile()?, arrays.compile()?);
    let _: (combine::Kernel, convert::Kernel, strided::Kernel) =
        (arrays.compile()?, arrays.compile()?, arrays.compile()?);
    let _: (select_short::Kernel, count_digits::Kernel, pick_digit::Kernel) =
        (arrays.compile()?, arrays.compile()?, arrays.compile()?);
    // No kernel of the library calls these block primitives, but a caller's may.
    gpu.compile(BlockShader::builder(include_str!("block.wesl")).variant(gpu)?)?;
    copy_kernel(gpu).map(drop)
}

fn of_words<T: Word + Sample>(gpu: &Gpu) -> Result<()> {
    for op in [Op::Sum, Op::Min, Op::Max] {
        build!(gpu, Reduce::<T>::builder().op(op), Scan::<T>::builder().op(op));
    }
    for bins in [10, 4000, 50_000] {
        build!(gpu, Histogram::<T>::builder().bins(Bins::spanning(bins)));
    }
    build!(
        gpu,
        Reduce::<T>::builder().wide_sum(),
        Reduce::<T>::builder().argmin(),
        Sort::<T>::builder().values::<u32>().descending(),
    );
    Ok(())
}

fn of_other_types(gpu: &Gpu) -> Result<()> {
    build!(
        gpu,
        Histogram::<u8>::builder().channels(3).rows(1, 4).cumulative(),
        Histogram::<i16>::builder(),
        Histogram::<f64>::builder().bins(Bins::even(9, 0.0, 1.0)),
        Compress::builder().options(Method::Rle16),
        Compress::builder().options(Method::Rle32),
        Compress::builder().options(CompressOptions::numbers(NumberType::U8)),
        Compress::builder().options(CompressOptions::numbers(NumberType::F64)),
        Decompress::builder().only(CompressOptions::numbers(NumberType::U8)),
        Decompress::builder().only(CompressOptions::numbers(NumberType::F64)),
        Reduce::<i64>::builder().wide_sum(),
        Reduce::<f64>::builder().argmax(),
        Scan::<u64>::builder(),
        ReduceByKey::<f64, f32>::builder(Op::Sum),
        ScanByKey::<u32, f32>::builder(Op::Sum).exclusive(),
        SelectRecords::<[u32; 3]>::builder(1),
        Sort::<f64>::builder().values::<u64>(),
        Sort::<u64>::builder(),
        SegmentedSort::<f64>::builder().values::<u32>(),
        TopK::<f64>::builder(1),
        SegmentedSort::<f16>::builder().values::<[u32; 3]>(),
        TopK::<f16>::builder(1),
        Reduce::<f16>::builder().op(Op::Max),
        Histogram::<f16>::builder().bins(Bins::spanning(10)),
        Scan::<f16>::builder(),
        Select::<bf16>::builder(),
        Gather::<f16>::builder(),
        Scatter::<f16>::builder(),
        Merge::<u64>::builder(),
        Gather::<u32>::builder().overflow(&gpu.upload(&[0_u32])?),
        Search::<f32>::builder(),
    );
    TopK::<f32>::builder(1000).capacity(1 << 23).build(gpu)?;
    TopK::<f64>::builder(500).capacity(1 << 24).build(gpu)?;
    TiledRleDecode::<u16>::builder(1).build(gpu)?;
    if gpu.device().features().contains(Features::SHADER_F64) {
        build!(gpu, Scan::<f64>::builder());
    }
    Ok(())
}

fn of_snippets(gpu: &Gpu) -> Result<()> {
    let widest =
        "alias Eight = array<u32, 8>; fn combine(a: Eight, b: Eight) -> Eight { return b; }";
    let bounds = "
        struct Bounds { low: vec2f, high: vec2f }
        fn transform(point: u32) -> Bounds { return Bounds(unpack2x16float(point), unpack2x16float(point)); }
        fn combine(a: Bounds, b: Bounds) -> Bounds { return Bounds(min(a.low, b.low), max(a.high, b.high)); }";
    let above = "fn keep(a: u32, at: u32, low: u32) -> bool { return a > low; }";
    build!(
        gpu,
        ScanWith::builder(Operator::<[u32; 8]>::from_wgsl(widest, [0; 8])),
        SegmentedReduce::builder(Operator::<u32, _>::from_wgsl(bounds, [0.0_f32; 4])),
        SelectWith::<u32>::builder(Condition::from_wgsl(above).arguments(&gpu.upload(&[1_u32])?)),
    );
    Ok(())
}

fn of_frames(gpu: &Gpu) -> Result<()> {
    use Layout::*;
    use TextureFormat::{Bgra8Unorm, Rgb10a2Unorm, Rgba16Uint};

    let layouts =
        [Grey, GreyAlpha, Rgb, Rgba, Yuv420, Yuv422, Yuv444, Yuva420, Yuva422, Yuva444, Nv12];
    for (layout, depth) in layouts.into_iter().zip([8, 10, 10, 8].into_iter().cycle()) {
        let format = Format::new(8, 8, layout).with_depth(depth);
        Resize::builder(format).pyramid(1).filter(Filter::Area).build(gpu)?;
        Equalize::builder(format).build(gpu)?;
        // Only the last step of decoding an inter stream is compiled for its layout.
        let refresh = if matches!(layout, Rgba | Yuv420) { 2 } else { 1 };
        let stream = Stream::new(format, Preset::Best)?.with_refresh(refresh)?;
        let texture = [Bgra8Unorm, Rgb10a2Unorm, Rgba16Uint][layout.components() % 3];
        Encode::builder(&stream).texture(texture).build(gpu)?;
        Decode::builder(&stream).texture(texture).build(gpu)?;
    }
    let mut hdr = Format::new(8, 8, Layout::Yuv420).with_depth(10);
    hdr.colour.transfer = Transfer::PQ;
    Encode::builder(&Stream::new(hdr, Preset::Fast)?)
        .texture(TextureFormat::Rgba16Float)
        .build(gpu)?;
    Ok(())
}
