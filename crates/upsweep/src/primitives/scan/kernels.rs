//! The scan over words, which the typed plan and other primitives are made of.

use upsweep_gpu::plan::{Length, Player, Program, Scratch, Span, Steps, TileState};
use upsweep_gpu::shaders::util::output_words;

use crate::primitives::generic_scan::word_operator::WordOperator;
use crate::runtime::kernels::{operator, program, tile_count};
use crate::shaders::elements::operators::{self, SATURATING_SUM};
use crate::shaders::scan::words;
use crate::types::element::Kind;
use crate::{Op, Prefix, Result};

/// A scan as a step of other work.
#[derive(Debug)]
pub struct ScanKernels {
    /// What every result starts from: the identity, or the total of earlier chunks.
    pub initial: u32,
    tile: usize,
    tile_state: TileState,
    scan: words::Kernel,
    /// The second dispatch of a scan in place, and what the first leaves for it.
    in_place: words::Kernel,
    tile_prefixes: Scratch,
}

impl ScanKernels {
    /// A sum of unsigned words.
    pub fn sum(gpu: &dyn Player, prefix: Prefix, capacity: usize) -> Result<Self> {
        Self::new(gpu, Kind::Unsigned, Op::Sum, prefix, capacity)
    }

    /// An inclusive sum that stops at `u32::MAX`, so that its results never decrease.
    pub(crate) fn saturating_sum(gpu: &dyn Player, capacity: usize) -> Result<Self> {
        let operator =
            operators::Constants { op: SATURATING_SUM, value_kind: Kind::Unsigned as u32 };
        Self::with_operator(
            gpu,
            &|program| program.with(operator.clone()),
            0,
            Prefix::Inclusive,
            capacity,
        )
    }

    pub fn new(
        gpu: &dyn Player,
        kind: Kind,
        op: Op,
        prefix: Prefix,
        capacity: usize,
    ) -> Result<Self> {
        let identity = WordOperator::identity(kind, 1, op)[0];
        Self::with_operator(
            gpu,
            &|program| program.with(operator(kind, op)),
            identity,
            prefix,
            capacity,
        )
    }

    fn with_operator(
        gpu: &dyn Player,
        add_operator: &dyn Fn(Program) -> Program,
        identity: u32,
        prefix: Prefix,
        capacity: usize,
    ) -> Result<Self> {
        let shape = gpu.tuning().single_pass(|row| row.scan, capacity);
        let tiles = tile_count(capacity, shape.tile());
        let program = add_operator(program(gpu, shape))
            .with(words::Constants { identity, exclusive: prefix == Prefix::Exclusive });
        let in_place =
            output_words::Constants { output_as_vectors: gpu.tuning().may_alias, in_place: true };
        Ok(Self {
            initial: identity,
            tile: shape.tile(),
            tile_state: TileState::new(gpu, tiles)?,
            scan: program.compile()?,
            in_place: program.with(in_place).compile()?,
            tile_prefixes: Scratch::new(gpu, "tile prefixes", tiles)?,
        })
    }

    /// `output` is either apart from `input` or the same slice.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        output: Span<'a>,
        total: Option<Span<'a>>,
        length: Length<'a>,
    ) {
        let (known_length, tiles) = self.tile_state.start(steps, length, self.tile);
        let args = words::Args {
            input,
            output,
            total: total.unwrap_or_default(),
            tile_prefixes: self.tile_prefixes.span(),
            tile_state: self.tile_state.span(),
            known_length,
            initial: self.initial,
            ..Default::default()
        };
        if input.is_same(&output) {
            steps.dispatch(
                &self.scan,
                tiles,
                words::Args { output: Span::default(), prefixes_only: 1, ..args },
            );
            steps.dispatch(&self.in_place, tiles, args);
        } else {
            steps.dispatch(&self.scan, tiles, args);
        }
    }

    /// The device memory that it holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.tile_state.bytes() + self.tile_prefixes.bytes()
    }
}

#[cfg(all(test, feature = "gpu"))]
mod tests {
    use upsweep_gpu::plan::Tuning;

    use super::*;
    use crate::Gpu;
    use crate::runtime::chunks::{Buffer, Host};

    /// It stands in for `operators.wesl`. A word is the map x ↦ a·x + b on 16 bits, and maps compose in order.
    const COMPOSE: &str = "
        const SUM = 0u; const OP = SUM; const VALUE_KIND = 0u;
        fn apply(f: u32, g: u32) -> u32 {
            let a = (f >> 16u) * (g >> 16u);
            return (a << 16u) | (((f & 0xffffu) * (g >> 16u) + g) & 0xffffu);
        }";

    fn composing(program: Program) -> Program {
        program.with_source(operators::MODULE.path, COMPOSE.to_owned())
    }

    #[test]
    fn an_operator_that_does_not_commute_is_applied_in_order() -> Result<()> {
        // Odd slopes never wipe out what came before.
        let maps: Vec<_> =
            (0..300_000_u32).map(|i| i.wrapping_mul(2_654_435_761) | 1 << 16).collect();
        let composed = maps.iter().scan((1_u16, 0_u16), |(a, b), &map| {
            let (slope, offset) = ((map >> 16) as u16, map as u16);
            (*a, *b) = (a.wrapping_mul(slope), b.wrapping_mul(slope).wrapping_add(offset));
            Some(u32::from(*a) << 16 | u32::from(*b))
        });
        let expected: Vec<_> = composed.collect();

        let gpu = Gpu::new()?;
        for withhold in [false, true] {
            let gpu = Tuning { withhold, polls: 2, ..Tuning::of(&gpu).clone() }.apply(&gpu);
            let kernels = ScanKernels::with_operator(
                &gpu,
                &composing,
                1 << 16,
                Prefix::Inclusive,
                maps.len(),
            )?;
            let (source, target) = (Buffer::new(&gpu, maps.len())?, Buffer::new(&gpu, maps.len())?);
            let input = pollster::block_on(source.put(Host::words(&maps)))?;
            let mut steps = Steps::default();
            kernels.add(&mut steps, input, target.span(), None, Length::exactly(maps.len()));
            steps.submit(&gpu)?;
            assert!(pollster::block_on(target.get_vec::<u32>(maps.len()))? == expected);
        }
        Ok(())
    }
}
