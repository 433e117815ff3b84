//! The kernels as text: that they translate for other back ends, and the subgroups they run with.

use upsweep::*;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::steps::Steps;
use upsweep_gpu::tuning::Tuning;

use crate::harness::on_gpu::gpus;
use crate::harness::subgroup_size_under_test;

fn build_every_variant(gpu: &Gpu) -> Result<()> {
    fn typed<T: Word + upsweep::Sample>(gpu: &Gpu) -> Result<()> {
        for op in [Op::Sum, Op::Min, Op::Max] {
            Reduce::<T>::builder().op(op).capacity(1).build(gpu)?;
            Scan::<T>::builder().op(op).capacity(1).build(gpu)?;
        }
        Reduce::<T>::builder().wide_sum().capacity(1).build(gpu)?;
        Reduce::<T>::builder().argmin().capacity(1).build(gpu)?;
        Sort::<T>::builder().bits(0..8).capacity(1).build(gpu)?;
        Sort::<T>::builder().values::<u32>().descending().capacity(1).build(gpu)?;
        for bins in [10, 4000, 50_000] {
            Histogram::<T>::builder().bins(Bins::spanning(bins)).capacity(1).build(gpu)?;
        }
        Ok(())
    }
    typed::<u32>(gpu)?;
    typed::<i32>(gpu)?;
    typed::<f32>(gpu)?;
    Histogram::<u8>::builder().channels(3).rows(1, 4).cumulative().capacity(1).build(gpu)?;
    Histogram::<f64>::builder().bins(Bins::even(9, 0.0, 1.0)).capacity(1).build(gpu)?;
    Histogram::<i16>::builder().capacity(1).build(gpu)?;
    Select::<u32>::builder().capacity(1).build(gpu)?;
    RleEncode::<u32>::builder().capacity(1).build(gpu)?;
    RleDecode::<u32>::builder().capacity(1).build(gpu)?;
    for method in crate::compress::METHODS {
        Compress::builder().options(method).capacity(1).build(gpu)?;
    }
    Decompress::builder().capacity(1).build(gpu)?;
    TiledRleEncode::<u8>::builder(1).capacity(1).build(gpu)?;
    TiledRleEncode::<u32>::builder(1).capacity(1).build(gpu)?;
    TiledRleDecode::<u16>::builder(1).build(gpu)?;
    TiledRleDecode::<u32>::builder(1).build(gpu)?;
    Reduce::<i64>::builder().wide_sum().capacity(1).build(gpu)?;
    Reduce::<f64>::builder().argmax().capacity(1).build(gpu)?;
    Scan::<u64>::builder().capacity(1).build(gpu)?;
    Sort::<f64>::builder().values::<u64>().capacity(1).build(gpu)?;
    SegmentedReduce::builder(crate::fold::maps()).capacity(1).build(gpu)?;
    ScanWith::builder(Operator::<[u32; 8]>::from_wgsl(
        "fn combine(a: array<u32, 8>, b: array<u32, 8>) -> array<u32, 8> { return b; }",
        [0; 8],
    ))
    .capacity(1)
    .build(gpu)?;
    ReduceByKey::<f64, f32>::builder(Op::Sum).capacity(1).build(gpu)?;
    let above =
        Condition::from_wgsl("fn keep(a: u32, at: u32, low: u32) -> bool { return a > low; }");
    SelectWith::<u32>::builder(above.arguments(&gpu.upload(&[1_u32])?)).capacity(1).build(gpu)?;
    SelectRecords::<[u32; 3]>::builder(1).capacity(1).build(gpu)?;
    SegmentedSort::<f64>::builder().values::<u32>().capacity(1).build(gpu)?;
    TopK::<f64>::builder(1).capacity(1).build(gpu)?;
    Unique::<u32>::builder().capacity(1).build(gpu)?;
    Merge::<u64>::builder().capacity(1).build(gpu)?;
    Search::<f32>::builder().capacity(1).build(gpu)?;
    Gather::<u32>::builder().capacity(1).build(gpu)?;
    Scatter::<u32>::builder().capacity(1).build(gpu)?;
    IndirectArgs::new(gpu).map(drop)
}

#[test]
fn every_kernel_fits_its_device_and_translates_to_msl_and_hlsl() {
    crate::translation::check_kernels(build_every_variant, 100);
}

/// Without this, the subgroup paths could all be taking their fallback unseen.
#[test]
fn subgroups_are_full_and_of_the_size_under_test() {
    let (_, gpu) = gpus().next().unwrap();
    let probe = Program::new(gpu, "probe", Tuning::of(gpu).utility).buffers(&["found"]);
    let probe = probe.include("fn main(group: u32) { found[0] = lanes; }").compile().unwrap();
    let found = Scratch::new(gpu, "lanes", 1).unwrap();
    let mut steps = Steps::default();
    steps.call(&probe, 1).bind("found", found.span());
    steps.submit(gpu).unwrap();
    let lanes = gpu.download::<u32>(found.buffer()).unwrap()[0];
    assert!(
        lanes >= 4 && subgroup_size_under_test().is_none_or(|size| size == lanes),
        "{lanes} lanes"
    );
}
