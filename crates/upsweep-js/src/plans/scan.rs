//! Reductions and scans: of numbers, over segments, and by the caller's operator.

use upsweep::planning::{
    Bounds, ByWidth, Code, GenericScan, Goal, Heads, ReduceKernels, ScanArguments, ScanKernels,
    Segments, Source, WordOperator, check_disjoint,
};
use upsweep::{Error, Op, Prefix, Result};
use upsweep_gpu::plan::{Player, Steps};

use super::{AnyPlan, Capacity, Input, Planned};
use crate::fields::{Fields, missing};
use crate::numbers::{Type, item_words, whole_words};

fn op(options: &Fields) -> Result<Op> {
    Ok(options
        .choice("op", &[("sum", Op::Sum), ("min", Op::Min), ("max", Op::Max)])?
        .unwrap_or_default())
}

fn prefix(options: &Fields) -> Result<Prefix> {
    Ok(if options.flag("exclusive")? { Prefix::Exclusive } else { Prefix::Inclusive })
}

/// Rust's own error asks for features of wgpu's.
fn check_can_add(number: Type, is_sum: bool) -> Result<()> {
    if is_sum && number.name == "f64" {
        return Err(Error::invalid(
            "type",
            "WebGPU cannot add f64: use f32, whose `wideSum` is an f64",
        ));
    }
    Ok(())
}

struct Reduce {
    kernels: ReduceKernels,
    input: Input,
    result_bytes: usize,
}

pub(super) fn reduce(gpu: &dyn Player, options: &Fields, code: &Code) -> Result<Planned> {
    let goals = [
        ("sum", Goal::Value(Op::Sum)),
        ("min", Goal::Value(Op::Min)),
        ("max", Goal::Value(Op::Max)),
        ("wideSum", Goal::WideSum),
        ("argmin", Goal::IndexOf(Op::Min)),
        ("argmax", Goal::IndexOf(Op::Max)),
    ];
    let (number, goal) =
        (Type::named(options, "type")?, options.choice("op", &goals)?.unwrap_or(goals[0].1));
    check_can_add(number, matches!(goal, Goal::Value(Op::Sum) | Goal::WideSum))?;
    let words = if number.half.is_some() { 1 } else { number.words("type")? };
    let input = Input::new(gpu, options, number.bytes, code)?;
    let kernels = match input {
        Input::Slice(_, capacity) if words == 2 => {
            ReduceKernels::new(gpu, number.kind, words, goal, capacity.0)?
        }
        _ => ReduceKernels::of_words(gpu, number.kind, number.half, goal, code)?,
    };
    let result_bytes = match goal {
        Goal::Value(_) => number.bytes,
        Goal::WideSum => 8 * words,
        Goal::IndexOf(_) => 4,
    };
    Ok(Box::new(Reduce { kernels, input, result_bytes }))
}

impl AnyPlan for Reduce {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let ((length, [input]), output) =
            (self.input.resolve(given)?, given.sized("output", self.result_bytes, 1)?);
        check_disjoint(&[output], &[input], length)?;
        self.kernels.add(steps, input, output, length);
        Ok(())
    }
}

struct Scan {
    kernels: ByWidth<ScanKernels>,
    bytes: usize,
    capacity: Capacity,
}

pub(super) fn scan(gpu: &dyn Player, options: &Fields) -> Result<Planned> {
    let (number, op, prefix) = (Type::named(options, "type")?, op(options)?, prefix(options)?);
    let capacity = Capacity::new(gpu, options, number.bytes)?;
    let kernels = match number.words("type")? {
        1 => ByWidth::Word(ScanKernels::new(gpu, number.kind, op, prefix, capacity.0)?),
        _ => ByWidth::wide(
            gpu,
            built_in(gpu, options)?,
            Heads::NoneOrInPlace,
            Some(prefix),
            capacity.0,
        )?,
    };
    Ok(Box::new(Scan { kernels, bytes: number.bytes, capacity }))
}

impl AnyPlan for Scan {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let (length, [input]) = self.capacity.resolve(given, [given.span("input", self.bytes)?])?;
        let (output, total) = (
            given.sized("output", self.bytes, length.bound)?,
            given.optional_sized("total", self.bytes, 1)?,
        );
        let apart = (!input.is_same(&output)).then_some(input);
        check_disjoint(&[output, total.unwrap_or_default()], apart.as_slice(), length)?;
        match &self.kernels {
            ByWidth::Word(kernels) => kernels.add(steps, input, output, total, length),
            ByWidth::Wide(kernels) => {
                let total = total.unwrap_or_default();
                kernels.add(
                    steps,
                    ScanArguments {
                        input,
                        output,
                        total,
                        ..ScanArguments::of(Bounds::Whole(length))
                    },
                );
            }
        }
        Ok(())
    }
}

pub(super) fn built_in(gpu: &dyn Player, options: &Fields) -> Result<WordOperator> {
    let (number, op) = (Type::named(options, "type")?, op(options)?);
    check_can_add(number, op == Op::Sum)?;
    WordOperator::built_in(gpu, number.kind, number.words("type")?, op)
}

/// JavaScript gives the identity as its bytes.
pub(super) fn of_snippet(options: &Fields, wgsl: &str) -> Result<WordOperator> {
    let words = item_words(options, "type")?.ok_or_else(|| missing("type"))?;
    let identity =
        options.numbers::<u8>("identity", "a typed array")?.ok_or_else(|| missing("identity"))?;
    whole_words("identity", identity.len())?;
    WordOperator::of_snippet(&Source::new(wgsl), words, bytemuck::pod_collect_to_vec(&identity))
}

/// One of the four plans that the generic scan's kernel serves.
struct Generic {
    kernels: GenericScan,
    is_segmented: bool,
    capacity: Capacity,
}

pub(super) fn generic(
    gpu: &dyn Player,
    name: &str,
    options: &Fields,
    operator: WordOperator,
) -> Result<Planned> {
    let (is_segmented, scans) = match name {
        "reduceWith" => (false, false),
        "scanWith" => (false, true),
        "segmentedReduce" => (true, false),
        "segmentedScan" => (true, true),
        _ => return Err(Error::invalid("plan", format!("none is called `{name}`"))),
    };
    let widest = operator.constants.input_words.max(operator.constants.value_words) as usize;
    let (capacity, prefix) =
        (Capacity::new(gpu, options, 4 * widest)?, scans.then(|| prefix(options)).transpose()?);
    let heads = if is_segmented { Heads::Offsets } else { Heads::None };
    Ok(Box::new(Generic {
        kernels: GenericScan::new(gpu, operator, heads, prefix, capacity.0)?,
        is_segmented,
        capacity,
    }))
}

impl AnyPlan for Generic {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let constants = &self.kernels.operator.constants;
        let input = given.span("input", 4 * constants.input_words as usize)?;
        let (bounds, input, offsets, length) = if self.is_segmented {
            let segments = Segments::checked(given.span("offsets", 4)?, given.length("segments")?)?;
            (
                Bounds::Offsets(segments),
                input.take(self.capacity.0),
                segments.offsets,
                segments.count,
            )
        } else {
            let (length, [input]) = self.capacity.resolve(given, [input])?;
            (Bounds::Whole(length), input, Default::default(), length)
        };
        let results = |len| given.sized("output", 4 * constants.value_words as usize, len);
        let mut arguments = ScanArguments { input, ..ScanArguments::of(bounds) };
        match (self.kernels.scans, self.is_segmented) {
            (true, _) => arguments.output = results(input.len())?,
            (false, true) => arguments.output = results(length.bound)?,
            (false, false) => arguments.total = results(1)?,
        }
        check_disjoint(&[arguments.output, arguments.total], &[input, offsets], length)?;
        self.kernels.add(steps, arguments);
        Ok(())
    }
}
