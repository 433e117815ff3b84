//! lampshade's side of the plot: the same inputs as `upsweep bench`, timed the same way.
//!
//! The arguments are sizes, as powers of two. A size that lampshade refuses prints no line.

use std::cell::RefCell;
use std::error::Error;
use std::time::{Duration, Instant};

use lampshade::{Compactor, KeyValueSorter, Reducer, Scanner, Sorter, U32Reduction};
use upsweep_gpu::wgpu::{CommandEncoder, DeviceDescriptor, Features};
use upsweep_gpu::{Gpu, timing};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const REPEATS: u32 = 21;
const WARM_UP: Duration = Duration::from_secs(1);
/// Cleared between rounds, which keeps the card at its full clock.
const BALLAST_WORDS: usize = 1 << 25;

fn hash(index: u32) -> u32 {
    let z = (u64::from(index) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    ((z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
}

fn median(
    gpu: &Gpu,
    ballast: &dyn Fn() -> Result<()>,
    work: impl FnMut(&mut CommandEncoder) -> std::result::Result<(), lampshade::Error>,
) -> Result<Duration> {
    let (work, start) = (RefCell::new(work), Instant::now());
    loop {
        ballast()?;
        let once = |encoder: &mut CommandEncoder| Result::Ok(work.borrow_mut()(encoder)?);
        let mut times = timing::time(gpu, REPEATS, |_| (), once)?;
        if start.elapsed() > WARM_UP {
            times.sort();
            return Ok(times[times.len() / 2]);
        }
    }
}

fn run_cases(gpu: &Gpu, ballast: &dyn Fn() -> Result<()>, n: u32) -> Result<()> {
    let (device, queue, info) = (gpu.device(), gpu.queue(), gpu.info());
    let report = |case: &str, time: Result<Duration>| match time {
        Ok(time) => {
            let ms = time.as_secs_f64() * 1e3;
            println!(r#"{{"who":"lampshade","case":"{case}","n":{n},"ms":{ms:.5}}}"#);
        }
        Err(refusal) => eprintln!("{case} of {n}: {refusal}"),
    };
    let words: Vec<_> = (0..n).map(hash).collect();
    let (input, output, count) = (gpu.upload(&words)?, gpu.upload(&words)?, gpu.upload(&[0_u32])?);

    let mut reducer = Reducer::new(device, queue);
    let sum =
        |encoder: &mut _| reducer.record_reduce(encoder, &input, &count, n, U32Reduction::Sum);
    report("reduce-u32", median(gpu, ballast, sum));
    let mut scanner = Scanner::new_for_adapter(device, queue, info);
    report(
        "scan-u32",
        median(gpu, ballast, |encoder| scanner.record_scan(encoder, &input, &output, n)),
    );

    // It takes a mask, which is made here, untimed.
    let odd = gpu.upload(&words.iter().map(|word| word & 1).collect::<Vec<_>>())?;
    let context = lampshade::Context {
        adapter_info: info.clone(),
        device: device.clone(),
        queue: queue.clone(),
    };
    let mut compactor = Compactor::from_context(&context);
    let select =
        |encoder: &mut _| compactor.record_compact(encoder, &input, &odd, &output, &count, n);
    report("select-u32", median(gpu, ballast, select));

    let mut sorter = Sorter::new_for_adapter(device, queue, info);
    report(
        "sort-u32",
        median(gpu, ballast, |encoder| sorter.record_sort(encoder, &input, &output, n)),
    );
    let pairs: Vec<_> = (0..n).map(|index| [hash(index), index]).collect();
    let (input, output) = (gpu.upload(&pairs)?, gpu.upload(&pairs)?);
    let mut sorter = KeyValueSorter::new_for_adapter(device, queue, info);
    report(
        "sort-pairs-u32",
        median(gpu, ballast, |encoder| sorter.record_sort(encoder, &input, &output, n)),
    );
    Ok(())
}

fn main() -> Result<()> {
    let adapter = Gpu::adapters().into_iter().next().ok_or("no GPU")?;
    let wanted =
        Features::SUBGROUP | Features::TIMESTAMP_QUERY | Features::TIMESTAMP_QUERY_INSIDE_ENCODERS;
    let (device, queue) = pollster::block_on(adapter.request_device(&DeviceDescriptor {
        required_features: adapter.features() & wanted,
        required_limits: adapter.limits(),
        ..Default::default()
    }))?;
    let gpu = Gpu::from_wgpu(&device, &queue);
    let idle = gpu.upload(&vec![0_u32; BALLAST_WORDS])?;
    let ballast = || {
        upsweep_gpu::submission::submit_whole(&gpu, |encoder| {
            (0..200).for_each(|_| encoder.clear_buffer(&idle, 0, None));
            Ok(())
        })
    };
    std::env::args()
        .skip(1)
        .try_for_each(|log2| run_cases(&gpu, &ballast, 1 << log2.parse::<u32>()?))
}
