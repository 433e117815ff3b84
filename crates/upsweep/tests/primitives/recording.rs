//! Records a plan many times into one encoder, on slices that lie between guards.

use upsweep::wgpu::{Buffer, CommandEncoder};
use upsweep::{Gpu, Len, Slice};

use crate::harness::on_gpu::gpus;
use crate::harness::{Path, paths_for_variants};
use crate::inputs::{Number, Pattern};

pub const CAPACITY: usize = 30_000;
/// The length of the slices, which is above the capacity.
pub const SLICE_LEN: usize = CAPACITY + 10;

/// A slice some way into a buffer, between guards that nothing may change.
pub struct Placed<T> {
    buffer: Buffer,
    start: usize,
    len: usize,
    before: Vec<T>,
}

impl<T: Number> Placed<T> {
    pub fn new(gpu: &Gpu, start: usize, data: &[T]) -> Self {
        let mut before =
            Pattern::AnyBits.make::<T>((start + data.len() + 5).next_multiple_of(4), 99);
        before[start..start + data.len()].copy_from_slice(data);
        Self { buffer: gpu.upload(&before).unwrap(), start, len: data.len(), before }
    }

    pub fn blank(gpu: &Gpu, start: usize, len: usize) -> Self {
        Self::new(gpu, start, &Pattern::AnyBits.make(len, 98))
    }

    pub fn slice(&self) -> Slice<'_, T> {
        Slice::new(&self.buffer).range(self.start..self.start + self.len)
    }

    /// The same as elements of another type of that size.
    pub fn cast<U>(&self) -> Slice<'_, U> {
        Slice::new(&self.buffer).range(self.start..self.start + self.len)
    }

    /// The same as records of `N` elements. It must start at a whole one.
    pub fn records<const N: usize>(&self) -> Slice<'_, [T; N]> {
        Slice::new(&self.buffer).range(self.start / N..(self.start + self.len) / N)
    }

    /// Checks that the slice begins with `expected`, and that all else is as it was.
    #[track_caller]
    pub fn expect(&self, path: &Path, expected: &[T]) {
        let mut whole = self.before.clone();
        whole[self.start..self.start + expected.len()].copy_from_slice(expected);
        let found = path.gpu.as_ref().unwrap().download::<T>(&self.buffer).unwrap();
        path.assert_same(&found, &whole, (self.start, expected.len()));
    }
}

/// One recording among many in an encoder.
pub struct Turn<'a> {
    pub path: &'a Path,
    pub gpu: &'a Gpu,
    pub encoder: &'a mut CommandEncoder,
    /// Where slices start in their buffers.
    pub start: usize,
    pub len: Len<'a>,
    /// The elements that `len` stands for.
    pub n: usize,
}

pub type Check = Box<dyn FnOnce(&Path)>;

/// Records one plan many times into one encoder, submits it, and then runs each recording's check.
pub fn record_many<P>(
    build: impl Fn(&Gpu) -> upsweep::Result<P>,
    record: impl Fn(&P, Turn) -> Check,
) {
    record_on(gpus().map(|(path, _)| path), build, record);
}

/// [`record_many`] on the paths for variants.
pub fn record_many_once<P>(
    build: impl Fn(&Gpu) -> upsweep::Result<P>,
    record: impl Fn(&P, Turn) -> Check,
) {
    record_on(paths_for_variants::<u32>(), build, record);
}

pub fn record_on<P>(
    paths: impl IntoIterator<Item = &'static Path>,
    build: impl Fn(&Gpu) -> upsweep::Result<P>,
    record: impl Fn(&P, Turn) -> Check,
) {
    for (path, gpu) in paths.into_iter().filter_map(|path| Some((path, path.gpu.as_ref()?))) {
        let plan = build(gpu).unwrap();
        let words = gpu.upload(&[0, 12_345, u32::MAX, 200]).unwrap();
        let on_gpu = |index| Len::OnGpu(Slice::new(&words).at(index));
        let turns = [
            (0, Len::Exactly(CAPACITY), CAPACITY),
            (1, on_gpu(1), 12_345),
            (3, Len::Exactly(0), 0),
            (7, on_gpu(2), CAPACITY),
            (64, on_gpu(0), 0),
            (67, Len::Exactly(3), 3),
            (2, on_gpu(3), 200),
        ];
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let checks = turns.map(|(start, len, n)| {
            record(&plan, Turn { path, gpu, encoder: &mut encoder, start, len, n })
        });
        gpu.queue().submit([encoder.finish()]);
        checks.into_iter().for_each(|check| check(path));
    }
}

impl Turn<'_> {
    pub fn input<T: Number>(&self, pattern: Pattern) -> (Placed<T>, Vec<T>) {
        let data = pattern.make::<T>(SLICE_LEN, self.start as u64);
        (Placed::new(self.gpu, self.start, &data), data[..self.n].to_vec())
    }

    /// It starts elsewhere in its buffer than an input does.
    pub fn output<T: Number>(&self, len: usize) -> Placed<T> {
        Placed::blank(self.gpu, self.start + 2, len)
    }
}

pub fn submit(gpu: &Gpu, record: impl FnOnce(&mut CommandEncoder) -> upsweep::Result<()>) {
    upsweep_gpu::submission::submit_whole(gpu, record).unwrap();
}
