//! The scan over words, which the typed plan and other primitives are made of.

use upsweep_gpu::chain::Chain;
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::Tuning;

use crate::primitives::fold::kernels::NESTED;
use crate::runtime::chunks::to_word;
use crate::types::element::Kind;
use crate::{Gpu, Op, Result, runtime::plan};

/// An associative operator on words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operator {
    /// Defines `combine(earlier, later)`.
    wgsl: &'static str,
    identity: u32,
    kind: Kind,
    op: Op,
}

impl Operator {
    pub fn new(kind: Kind, op: Op) -> Self {
        let identity = match kind {
            Kind::Unsigned => to_word(op.identity::<u32>()),
            Kind::Signed => to_word(op.identity::<i32>()),
            Kind::Float => to_word(op.identity::<f32>()),
        };
        let wgsl =
            if op == Op::Sum { include_str!("sum.wgsl") } else { include_str!("extreme.wgsl") };
        Self { wgsl, identity, kind, op }
    }

    /// Another operator on unsigned words.
    pub fn custom(wgsl: &'static str, identity: u32) -> Self {
        Self { wgsl, identity, kind: Kind::Unsigned, op: Op::Sum }
    }
}

/// A scan as a step of other work.
#[derive(Debug)]
pub struct ScanKernels {
    /// What every result starts from: the identity, or the total of earlier chunks.
    pub initial: u32,
    tile: usize,
    chain: Chain,
    scan: Kernel,
    rescan: Kernel,
    /// For a scan in place: the total before each tile.
    prefixes: Scratch,
}

impl ScanKernels {
    /// From sizes to where each starts.
    pub fn offsets(gpu: &Gpu, capacity: usize) -> Result<Self> {
        Self::new(gpu, Operator::new(Kind::Unsigned, Op::Sum), true, capacity)
    }

    pub(crate) fn new(
        gpu: &Gpu,
        operator: Operator,
        exclusive: bool,
        capacity: usize,
    ) -> Result<Self> {
        let shape = Tuning::of(gpu).single_pass(|row| row.scan, capacity);
        let tiles = plan::tile_count(capacity, shape.tile());
        let compile = |name, in_place| {
            plan::program(gpu, name, shape, operator.kind)
                .constant("IDENTITY", operator.identity)
                .flag("EXACT", (operator.kind, operator.op) != (Kind::Float, Op::Sum))
                .flag("MAXIMUM", operator.op == Op::Max)
                .flag("EXCLUSIVE", exclusive)
                .flag("IN_PLACE", in_place)
                .buffers(&["grand_total", "prefixes"])
                .quads("input")
                .quads("output")
                .with_tile_of(if in_place { "output" } else { "input" })
                .params(&["initial", "prefixes_only"])
                .with_look_back()
                .with_fixed_rounding()
                .include(NESTED)
                .include(operator.wgsl)
                .include(include_str!("scan.wgsl"))
                .compile()
        };
        Ok(Self {
            initial: operator.identity,
            tile: shape.tile(),
            chain: Chain::new(gpu, tiles)?,
            scan: compile("scan", false)?,
            rescan: compile("scan in place", true)?,
            prefixes: Scratch::new(gpu, "tile prefixes", tiles)?,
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
        let tiles = plan::tile_count(length.bound, self.tile);
        let scan = self.chain.call(steps, &self.scan, tiles, length);
        scan.bind("input", input).bind("grand_total", total).set("initial", self.initial);
        if !input.is_same(&output) {
            scan.bind("output", output);
            return;
        }
        // A look-back may have to read any earlier tile, so none is overwritten until all are done.
        let prefixes = self.prefixes.span();
        scan.bind("prefixes", prefixes).set("prefixes_only", 1);
        self.chain
            .call(steps, &self.rescan, tiles, length)
            .bind("output", output)
            .bind("prefixes", prefixes);
    }

    /// The device memory that it holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.chain.bytes() + self.prefixes.bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::chunks::Chunk;

    /// A word is the map x ↦ a·x + b on 16 bits, and maps compose in order.
    const COMPOSE: &str = "
        fn combine(f: u32, g: u32) -> u32 {
            let a = (f >> 16u) * (g >> 16u);
            return (a << 16u) | (((f & 0xffffu) * (g >> 16u) + g) & 0xffffu);
        }";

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
            let kernels =
                ScanKernels::new(&gpu, Operator::custom(COMPOSE, 1 << 16), false, maps.len())?;
            let (source, target) = (Chunk::new(&gpu, maps.len())?, Chunk::new(&gpu, maps.len())?);
            let input = pollster::block_on(source.put(&maps))?;
            let mut steps = Steps::default();
            kernels.add(&mut steps, input, target.span(), None, Length::exactly(maps.len()));
            steps.submit(&gpu)?;
            assert!(pollster::block_on(target.get_vec::<u32>(maps.len()))? == expected);
        }
        Ok(())
    }
}
