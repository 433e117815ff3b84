use upsweep_gpu::chain::Chain;
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Length, Steps};
use upsweep_gpu::tuning::Tuning;
use upsweep_gpu::wgsl;

use super::Predicate;
use super::predicate::Test;
use super::sifter::{Outputs, Sifter};
use crate::runtime::chunks::words_of;
use crate::runtime::plan::types::plan_types;
use crate::{Element, Gpu, GpuError, Item, Len, Result, Slice, runtime::plan, wgpu};

/// Which elements a [`Select`] keeps.
#[derive(Clone, Copy, Debug)]
pub struct Keep<'a, K> {
    name: &'static str,
    tested: Slice<'a, K>,
    test: Test,
}

impl<'a, K: Element> Keep<'a, K> {
    /// Those whose entry in `mask` is not zero. A mask of `u8` is packed four to a word.
    pub fn mask(mask: impl Into<Slice<'a, K>>) -> Self {
        Self { name: "mask", ..Self::when(mask, Predicate::not_equal(K::zeroed())) }
    }

    /// Those whose entry in `tested` passes `predicate`. `tested` may be the input itself, which is
    /// then read only once.
    pub fn when(tested: impl Into<Slice<'a, K>>, predicate: Predicate<K>) -> Self {
        Self { name: "tested", tested: tested.into(), test: Test::new(predicate, true) }
    }

    fn span(&self) -> std::result::Result<Span<'a>, GpuError> {
        Span::new(self.name, self.tested)
    }

    /// The first `len` entries, which it must have.
    pub(crate) fn for_len(&self, len: usize) -> Result<(Span<'a>, Test)> {
        Ok((plan::sized(self.name, self.tested, len)?, self.test))
    }
}

plan_types! {
    /// A plan that packs chosen elements of type `T`, or their indices, together in order, in one pass.
    ///
    /// The count stays on the GPU, for [`Len::OnGpu`] or [`IndirectArgs`](crate::IndirectArgs).
    ///
    /// ```
    /// use upsweep::{Gpu, Keep, Len, Select};
    ///
    /// let gpu = Gpu::new()?;
    /// let select = Select::<u32>::builder().capacity(4).build(&gpu)?;
    /// let (ids, mask) = (gpu.upload(&[10_u32, 11, 12, 13])?, gpu.upload(&[0_u8, 1, 0, 1])?);
    /// let (kept, count) = (gpu.upload(&[0_u32; 4])?, gpu.upload(&[0_u32])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// select.record(&mut encoder, &ids, Keep::<u8>::mask(&mask), &kept, &count, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<u32>(&kept)?, [11, 13, 0, 0]);
    /// assert_eq!(gpu.download::<u32>(&count)?, [2]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    Select<T>(SelectKernels), SelectBuilder(())
}

impl<T: Item> SelectBuilder<T> {
    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Select<T>> {
        self.finish(gpu, |capacity| SelectKernels::new(gpu, words_of::<T>(), capacity))
    }
}

impl<T: Item> Select<T> {
    /// Starts a plan.
    pub fn builder() -> SelectBuilder<T> {
        SelectBuilder::with(())
    }

    /// Records the copying of the kept elements of `input` to the start of `output`, and of their
    /// number to `count`. `output` needs room for all to be kept; the rest of it stays as it was.
    ///
    /// With [`Len::All`] a mask is as long as the input, apart from the padding of its last word.
    pub fn record<'a, K: Element>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        keep: Keep<'a, K>,
        output: impl Into<Slice<'a, T>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (input, mut tested) = (Span::new("input", input)?, keep.span()?);
        if tested.len() == input.len().next_multiple_of((4 / size_of::<K>()).max(1)) {
            tested = tested.take(input.len());
        }
        let (length, [input, tested]) = plan::resolve(len, self.capacity, [input, tested])?;
        let outputs =
            [plan::sized("output", output, length.bound)?, plan::sized("count", count, 1)?];
        plan::check_disjoint(&outputs, &[input, tested], length)?;
        let mut steps = Steps::default();
        self.kernels.add(&mut steps, Some(input), (tested, keep.test), outputs, length);
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// Like [`Select::record`], but writes the indices of the kept elements.
    pub fn record_indices<'a, K: Element>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        keep: Keep<'a, K>,
        indices: impl Into<Slice<'a, u32>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [tested]) = plan::resolve(len, self.capacity, [keep.span()?])?;
        let outputs =
            [plan::sized("indices", indices, length.bound)?, plan::sized("count", count, 1)?];
        plan::check_disjoint(&outputs, &[tested], length)?;
        let mut steps = Steps::default();
        self.kernels.add(&mut steps, None, (tested, keep.test), outputs, length);
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// Like [`Select::record`], and copies the other elements to the start of `rest`.
    pub fn record_partition<'a, K: Element>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        keep: Keep<'a, K>,
        (output, rest): (impl Into<Slice<'a, T>>, impl Into<Slice<'a, T>>),
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let (test, count, mut steps) =
            (keep.for_len(length.bound)?, plan::sized("count", count, 1)?, Steps::default());
        let outputs = Outputs::Both(
            plan::sized("output", output, length.bound)?,
            plan::sized("rest", rest, length.bound)?,
        );
        plan::check_disjoint(&outputs.spans(count), &[input, test.0], length)?;
        self.kernels.sifter.add(&mut steps, Some(input), Some(test), (outputs, count), length);
        Ok(steps.record(&self.gpu, encoder)?)
    }
}

/// Adds `tested`, and what [`set_test`] feeds.
pub(super) fn with_test(program: Program) -> Program {
    let program = program
        .buffers(&["tested"])
        .params(&["kind", "mask", "low", "span", "inverted", "packing"]);
    program.include(plan::ORDER).include(include_str!("tested.wgsl"))
}

pub(super) fn set_test<'a, 'c>(call: &'c mut Call<'a>, test: Test) -> &'c mut Call<'a> {
    call.set_all([
        ("kind", test.kind as u32),
        ("inverted", test.inverted.into()),
        ("packing", test.packing),
    ])
    .set_all([
        ("mask", test.mask as u32),
        ("low", test.low as u32),
        ("span", test.span as u32),
    ])
}

#[derive(Debug)]
pub(super) struct SelectKernels {
    tile: usize,
    chain: Chain,
    select: Kernel,
    words: usize,
    /// For all but words that are tested by words.
    sifter: Sifter,
}

impl SelectKernels {
    fn scratch_bytes(&self) -> u64 {
        self.chain.bytes() + self.sifter.scratch_bytes()
    }

    pub fn new(gpu: &Gpu, words: usize, capacity: usize) -> Result<Self> {
        let shape = Tuning::of(gpu).single_pass(|row| row.select, capacity);
        let select = with_test(plan::trusted(gpu, "select", shape))
            .constant("BANDS", shape.items.div_ceil(8))
            .buffers(&["output", "count"])
            .quads("input")
            .with_tile_of("input")
            .params(&["indices", "apart"])
            .with_look_back()
            .include(include_str!("counts.wgsl"))
            .include(wgsl::COMPACT)
            .include(include_str!("select.wgsl"))
            .compile()?;
        let chain = Chain::new(gpu, plan::tile_count(capacity, shape.tile()))?;
        Ok(Self {
            tile: shape.tile(),
            chain,
            select,
            words,
            sifter: Sifter::new(gpu, words, None, capacity)?,
        })
    }

    /// Without an `input`, writes indices.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Option<Span<'a>>,
        (tested, test): (Span<'a>, Test),
        [output, count]: [Span<'a>; 2],
        length: Length<'a>,
    ) {
        if test.is_wide || input.is_some() && self.words > 1 {
            let outputs =
                if input.is_some() { Outputs::Kept(output) } else { Outputs::Indices(output) };
            self.sifter.add(steps, input, Some((tested, test)), (outputs, count), length);
            return;
        }
        let tiles = plan::tile_count(length.bound, self.tile);
        // Whole words are tested as they are loaded, unless other words are what is kept.
        let apart = test.packing > 0 || input.is_some_and(|input| !input.is_same(&tested));
        set_test(self.chain.call(steps, &self.select, tiles, length), test)
            .bind("tested", apart.then_some(tested))
            .bind("input", if apart { input } else { Some(tested) })
            .bind("output", output)
            .bind("count", count)
            .set("indices", input.is_none().into())
            .set("apart", apart.into());
    }
}
