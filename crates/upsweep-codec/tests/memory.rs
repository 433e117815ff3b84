//! Every operation of the three libraries, with too little memory. An allocation that does not expect to fail aborts
//! this program. It is a program of its own because it replaces the allocator.

use std::alloc::{GlobalAlloc, Layout as Request, System};
use std::io::Cursor;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use upsweep::{
    Bins, CompressOptions, Device, Error, Method, NumberType, Op, Predicate, Prefix, Result,
    SortOptions,
};
use upsweep_codec::{Decoder, Encoder, Preset, Rate, Stream};
use upsweep_image::{
    Extent, Filter, FindOptions, Format, Frame, Layout, MaskedPicture, MatchMethod, Matcher, Model,
    Picture, RegisterOptions, Registrar, Resizer, Size, Template,
};

/// Smaller allocations always succeed, as they do in the headroom that the library leaves.
const LARGE: usize = 3 << 19;
/// That headroom is larger than anything here. Discounting it lets small inputs meet the cap.
const HEADROOM: usize = 33 << 20;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static CAP: AtomicUsize = AtomicUsize::new(usize::MAX);
/// The use that the last refused allocation would have made.
static REFUSED: AtomicUsize = AtomicUsize::new(0);

struct Capped;

// SAFETY: the system's allocator does the work, and a null pointer is how an allocator may refuse.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, request: Request) -> *mut u8 {
        let size = request.size().checked_sub(HEADROOM).unwrap_or(request.size());
        let needed = IN_USE.load(SeqCst) + size;
        if size >= LARGE && needed > CAP.load(SeqCst) {
            REFUSED.store(needed, SeqCst);
            return std::ptr::null_mut();
        }
        IN_USE.fetch_add(request.size(), SeqCst);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(request) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, request: Request) {
        IN_USE.fetch_sub(request.size(), SeqCst);
        // SAFETY: it came from `alloc` above.
        unsafe { System.dealloc(memory, request) }
    }
}

#[global_allocator]
static ALLOCATOR: Capped = Capped;

/// Starts with no memory to spare, and raises the cap past each refused allocation in turn until `work` succeeds.
/// Returns the number of refusals.
fn starve<R>(name: &str, mut work: impl FnMut() -> Result<R>) -> usize {
    eprintln!("{name}");
    let mut cap = IN_USE.load(SeqCst);
    for refusals in 0.. {
        CAP.store(cap, SeqCst);
        let outcome = work().map(drop);
        CAP.store(usize::MAX, SeqCst);
        match outcome {
            Ok(()) => return refusals,
            Err(error @ Error::OutOfMemory { .. }) => drop(error),
            Err(error) => assert!(error.to_string().contains("memory"), "{name}: {error}"),
        }
        cap = REFUSED.load(SeqCst).max(cap) + LARGE / 2;
    }
    unreachable!()
}

macro_rules! starve_each {
    ($($work:expr;)*) => { 0 $(+ starve(stringify!($work), || $work))* };
}

fn primitives(device: &Device) -> usize {
    const LEN: usize = 1 << 19;
    let keys: Vec<u32> = (0..LEN as u32).map(|at| at.wrapping_mul(0x9e37_79b9)).collect();
    let (rising, places): (Vec<u32>, Vec<usize>) = (0..LEN).map(|at| (at as u32, at)).unzip();
    let (offsets, ones, mask) = ((0..=LEN).collect::<Vec<_>>(), vec![1; LEN], vec![true; LEN]);
    let (mut scratch, mut values, order) = (keys.clone(), keys.clone(), SortOptions::new());
    let bytes: Vec<u8> = keys.iter().flat_map(|key| (key & 0x0f0f_0f0f).to_le_bytes()).collect();
    let (file, runs) = (
        device.compress(&bytes, Method::Ans).unwrap(),
        device.tiled_rle_encode(&keys, 1024).unwrap(),
    );
    starve_each! {
        device.wide_sum(&keys);
        device.argmax(&keys);
        device.inclusive_scan(&keys);
        device.histogram(&keys, Bins::spanning(1 << 18));
        device.weighted_histogram(&keys, &keys, Bins::spanning(1 << 18));
        device.distinct(&keys);
        device.select(&keys, &mask);
        device.select_indices(&mask);
        device.partition(&keys, Predicate::not_equal(7));
        device.select_records(&keys, &offsets, &mask);
        device.sort_pairs(&mut scratch, &mut values);
        device.argsort(&keys);
        device.segmented_sort(&mut scratch, &offsets, order);
        device.top_k(&keys, LEN, order);
        device.unique(&keys);
        device.merge([&rising, &rising], order);
        device.lower_bound(&rising, &keys, order);
        device.gather(&keys, &places);
        device.scatter(&keys, &places, &mut scratch);
        device.segmented_reduce::<u32, u32>(&keys, &offsets, Op::Max);
        device.reduce_by_key::<u32, u32, u32>(&keys, &keys, Op::Max);
        device.scan_by_key::<u32, u32, u32>(&keys, &keys, Op::Max, Prefix::Inclusive);
        device.rle_encode(&keys);
        device.rle_decode(&keys, &ones);
        device.tiled_rle_encode(&keys, 1024);
        device.tiled_rle_decode(&runs, ..);
        device.compress(&bytes, Method::Ans);
        device.compress(&bytes, CompressOptions::numbers(NumberType::U32));
        device.compress_many(&[&bytes, &bytes], Method::Rle);
        device.compress_stream(&bytes[..], std::io::sink(), Method::Ans);
        device.decompress(&file);
        device.decompress_many(&[&file, &file]);
        device.decompress_range(Cursor::new(&file), 1..bytes.len() as u64);
        device.decompress_stream(&file[..], std::io::sink());
    }
}

fn pictures(device: &Device) -> usize {
    let noise = |len: usize| {
        (0..len as u32).map(|at| (at.wrapping_mul(at).wrapping_mul(0x9e37_79b9) >> 24) as u8)
    };
    let frame_of =
        |format: Format| Frame::new(format, noise(format.frame_len()).collect()).unwrap();
    let deep = frame_of(Format::new(700, 600, Layout::GreyAlpha).with_depth(16));
    let (stream, samples) = (Stream::new(deep.format(), Preset::Fast).unwrap(), deep.bytes());
    let coded = Encoder::new(device, &stream).encode(&deep, Rate::Lossless).unwrap();
    let view =
        |width, height| Picture::new(&samples[..width * height], Size::new(width, height, 1));
    let find = |template: Result<Picture<u8>>, top| {
        let mut matcher = Matcher::new(device, &Template::new(template?)?, MatchMethod::Zncc);
        matcher.find(view(800, 700)?, FindOptions::new().top(top))
    };
    let align = |picture: Picture<u8>| {
        let picture = MaskedPicture::from(picture);
        let mut registrar =
            Registrar::with_options(device, picture, RegisterOptions::new(Model::Rigid))?;
        let motion = registrar.motion_of(picture)?;
        registrar.undo(picture, motion)
    };
    let find_scaled = |template: Picture<u8>| {
        let matcher = Matcher::new(device, &Template::new(template)?, MatchMethod::Zncc);
        matcher.find_scaled(view(800, 700)?, 0.9..=1.1, FindOptions::new())
    };
    starve_each! {
        align(view(800, 700)?);
        find_scaled(view(20, 20)?);
        Encoder::new(device, &stream).encode(&deep, Rate::Lossless);
        Decoder::new(device, &stream).decode(&coded);
        deep.convert(deep.format().with_layout(Layout::Rgb));
        Resizer::new(device, Filter::Bilinear).resize(&deep, 720, 610);
        upsweep_image::equalize(device, &deep);
        upsweep_image::correlate(device, view(800, 700)?, view(20, 20)?, Extent::Full);
        find(view(2, 2), usize::MAX);
        find(view(700, 650), 1);
        Registrar::new(device, view(2100, 400)?)?.register(view(2100, 400)?);
    }
}

#[test]
fn every_operation_reports_that_memory_ran_out() {
    // With one thread, nothing else takes the memory between a check and the allocation that it is for.
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let devices = [Device::cpu()].into_iter();
    #[cfg(feature = "gpu")]
    let devices = devices.chain([upsweep::Gpu::new().unwrap().into()]);
    for device in devices {
        assert!(
            primitives(&device) >= 25 && pictures(&device) >= 9,
            "the caps must bite on {device}"
        );
    }
}
