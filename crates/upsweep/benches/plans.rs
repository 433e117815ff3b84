//! What plans cost the host: building them, and recording a sort. Each is timed with the adapter's best features, and
//! with WebGPU's defaults.
//!
//! A first build is cold only if the driver's own cache is off, by `__GL_SHADER_DISK_CACHE=0` for NVIDIA's or
//! `MESA_SHADER_CACHE_DISABLE=true` for Mesa's.

use std::error::Error;
use std::time::{Duration, Instant};

use upsweep::wgpu::{self, Features};
use upsweep::{Gpu, Len, Select, Slice, Sort};

type Outcome<T> = Result<T, Box<dyn Error>>;

const CAPACITY: usize = 1 << 20;
const RECORDINGS: usize = 1001;

fn open(adapter: &wgpu::Adapter, has_defaults: bool) -> Outcome<Gpu> {
    let (features, required_limits) =
        if has_defaults { Default::default() } else { Gpu::requirements(adapter) };
    let required_features = features | (adapter.features() & Features::PIPELINE_CACHE);
    let descriptor =
        wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
    Ok(Gpu::from_wgpu(&device, &queue))
}

/// Builds a `Select` and a `Sort` side by side. It gives the time, and what a pipeline cache then holds.
fn build(mut gpu: Gpu, data: Option<&[u8]>) -> Outcome<(Duration, Option<Vec<u8>>)> {
    let cache = gpu.device().features().contains(Features::PIPELINE_CACHE).then(|| {
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data, fallback: false };
        // SAFETY: any data came from `get_data` below, on the same adapter.
        unsafe { gpu.device().create_pipeline_cache(&descriptor) }
    });
    if let Some(cache) = &cache {
        gpu = gpu.with_pipeline_cache(cache);
    }
    let start = Instant::now();
    let select = gpu.in_background(|gpu| Select::<u32>::builder().capacity(CAPACITY).build(gpu));
    let _plans = (sort_of_pairs(&gpu)?, pollster::block_on(select)?);
    Ok((start.elapsed(), cache.and_then(|cache| cache.get_data())))
}

fn sort_of_pairs(gpu: &Gpu) -> upsweep::Result<Sort<f32, u32>> {
    Sort::<f32>::builder().values::<u32>().capacity(CAPACITY).build(gpu)
}

/// The median times to record a sort, and for wgpu to finish its encoder.
fn record<'a>(gpu: &Gpu, len_of: impl Fn(usize) -> Len<'a>) -> Outcome<[Duration; 2]> {
    let (keys, values) = (gpu.upload(&vec![0_f32; CAPACITY])?, gpu.upload(&vec![0_u32; CAPACITY])?);
    let (sort, mut recording, mut finishing) = (sort_of_pairs(gpu)?, Vec::new(), Vec::new());
    for turn in 0..RECORDINGS {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let start = Instant::now();
        sort.record(&mut encoder, &keys, &values, len_of(turn))?;
        recording.push(start.elapsed());
        let start = Instant::now();
        let _commands = encoder.finish();
        finishing.push(start.elapsed());
    }
    Ok([recording, finishing].map(|mut times| *times.select_nth_unstable(RECORDINGS / 2).1))
}

fn main() -> Outcome<()> {
    let adapter = Gpu::adapters().into_iter().next().ok_or("there is no adapter")?;
    println!("{}", adapter.get_info().name);
    for has_defaults in [false, true] {
        println!(
            "\nWith {} features and limits:",
            if has_defaults { "default" } else { "its best" }
        );
        let (first, data) = build(open(&adapter, has_defaults)?, None)?;
        println!("building a Select and a Sort: {first:.1?}");
        if let Some(data) = data {
            let (again, _) = build(open(&adapter, has_defaults)?, Some(&data))?;
            println!("the same from a pipeline cache: {again:.1?}");
        }
        let gpu = open(&adapter, has_defaults)?;
        let count = gpu.upload(&[CAPACITY as u32])?;
        for (name, [recording, finishing]) in [
            ("again", record(&gpu, |_| Len::All)?),
            ("with the length on the GPU", record(&gpu, |_| Len::OnGpu(Slice::new(&count)))?),
            ("with a new length", record(&gpu, |turn| Len::Exactly(CAPACITY - turn))?),
        ] {
            println!("recording a sort {name}: {recording:.1?}, and {finishing:.1?} to finish");
        }
    }
    Ok(())
}
