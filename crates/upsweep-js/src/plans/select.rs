//! Selection, and the indirect arguments that are made of its count.

use std::ops::Bound::{Excluded, Included, Unbounded};
use std::str::FromStr;

use upsweep::planning::{
    Code, Indirect, IndirectKernel, Partition, SelectArguments, SelectKernels, Source, Test,
};
use upsweep::{Predicate, Result, SortKey};
use upsweep_gpu::plan::{Length, Player, Span, Steps};

use super::{AnyPlan, Capacity, Planned};
use crate::fields::{Fields, missing};
use crate::numbers::{Type, item_words, with_type};

/// The test of a `predicate`, or without one that of a mask.
fn test<T: SortKey + FromStr>(predicate: Option<&Fields>) -> Result<Test> {
    let Some(fields) = predicate else {
        return Ok(Test::new(Predicate::not_equal(T::zeroed()), true));
    };
    let number = |name| fields.number::<T>(name, &format!("a number that {} can hold", T::NAME));
    let bound = |open, closed| -> Result<_> {
        Ok(match number(open)? {
            Some(value) => Excluded(value),
            None => number(closed)?.map_or(Unbounded, Included),
        })
    };
    let predicate = match number("equal")? {
        Some(value) => Predicate::equal(value),
        None => {
            Predicate::within((bound("greater", "greaterOrEqual")?, bound("less", "lessOrEqual")?))
        }
    };
    Ok(Test::new(if fields.flag("not")? { !predicate } else { predicate }, true))
}

/// The outputs that both plans take, for an input of elements of so many bytes.
fn outputs<'a>(
    given: &'a Fields,
    input: Option<Span<'a>>,
    bytes: usize,
    length: Length<'a>,
) -> Result<SelectArguments<'a>> {
    let (writes_indices, count) = (given.has("indices"), given.sized("count", 4, 1)?);
    let (output, rest) = match writes_indices {
        true => (given.sized("indices", 4, length.bound)?, None),
        false => (
            given.sized("output", bytes, length.bound)?,
            given.optional_sized("rest", bytes, length.bound)?,
        ),
    };
    Ok(SelectArguments { input, output, rest, count, length, writes_indices, ..Default::default() })
}

struct Select {
    kernels: SelectKernels,
    bytes: usize,
    /// What is tested unless a recording says otherwise. Elements that are given as a size have no type.
    tested: Option<Type>,
    capacity: Capacity,
}

pub(super) fn select(gpu: &dyn Player, options: &Fields) -> Result<Planned> {
    let words = item_words(options, "type")?.ok_or_else(|| missing("type"))?;
    let (tested, capacity) =
        (Type::named(options, "type").ok(), Capacity::new(gpu, options, 4 * words)?);
    Ok(Box::new(Select {
        kernels: SelectKernels::new(gpu, words, capacity.0)?,
        bytes: 4 * words,
        tested,
        capacity,
    }))
}

impl AnyPlan for Select {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let keep = given.object("keep")?.ok_or_else(|| missing("keep"))?;
        let (name, predicate) = match keep.has("mask") {
            true => ("mask", None),
            false => {
                ("tested", Some(keep.object("predicate")?.ok_or_else(|| missing("predicate"))?))
            }
        };
        let number =
            Type::optional(keep, "type")?.or(self.tested).ok_or_else(|| missing("type"))?;
        let mut tested = keep.span(name, number.bytes)?;
        let (length, input) = if given.has("indices") {
            (self.capacity.resolve(given, [tested])?.0, None)
        } else {
            let input = given.span("input", self.bytes)?;
            // A buffer has whole words, so a narrow mask may have a few entries more.
            if tested.len() == input.len().next_multiple_of((4 / number.bytes).max(1)) {
                tested = tested.take(input.len());
            }
            let (length, [input, _]) = self.capacity.resolve(given, [input, tested])?;
            (length, Some(input))
        };
        let tested = tested.take(length.bound);
        let test = Some((tested, with_type!(number, T => test::<T>(predicate))?));
        let arguments = SelectArguments { test, ..outputs(given, input, self.bytes, length)? };
        arguments.check_disjoint(Some(tested))?;
        self.kernels.add(steps, arguments);
        Ok(())
    }
}

struct SelectWith {
    kernels: Partition,
    bytes: usize,
    capacity: Capacity,
}

pub(super) fn select_with(gpu: &dyn Player, options: &Fields, wgsl: &str) -> Result<Planned> {
    let words = item_words(options, "type")?.ok_or_else(|| missing("type"))?;
    let capacity = Capacity::new(gpu, options, 4 * words)?;
    let code = Code::new(&Source::new(wgsl), ("keep", words, None), None)?;
    Ok(Box::new(SelectWith {
        kernels: Partition::new(gpu, words, code, capacity.0)?,
        bytes: 4 * words,
        capacity,
    }))
}

impl AnyPlan for SelectWith {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let (length, [input]) = self.capacity.resolve(given, [given.span("input", self.bytes)?])?;
        let arguments = outputs(given, Some(input), self.bytes, length)?;
        arguments.check_disjoint(None)?;
        self.kernels.add(steps, arguments);
        Ok(())
    }
}

struct IndirectArgs(IndirectKernel, usize);

pub(super) fn indirect_args(gpu: &dyn Player, options: &Fields) -> Result<Planned> {
    Ok(Box::new(IndirectArgs(
        IndirectKernel::new(gpu)?,
        options.count("capacity")?.unwrap_or(usize::MAX),
    )))
}

impl AnyPlan for IndirectArgs {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        type Call = fn(&Fields) -> Result<Indirect>;
        fn size(given: &Fields, name: &'static str) -> Result<u32> {
            given.needed_count(name).map(|size| size as u32)
        }
        let calls: [(&str, Call); 5] = [
            ("dispatch", |given| {
                Ok(Indirect::Dispatch { per_workgroup: size(given, "perWorkgroup")? })
            }),
            ("draw", |_| Ok(Indirect::Draw)),
            ("drawInstances", |given| {
                Ok(Indirect::DrawInstances { vertices: size(given, "vertices")? })
            }),
            ("drawIndexed", |_| Ok(Indirect::DrawIndexed)),
            ("drawIndexedInstances", |given| {
                Ok(Indirect::DrawIndexedInstances { indices: size(given, "indices")? })
            }),
        ];
        let call = given.choice("indirect", &calls)?.ok_or_else(|| missing("indirect"))?;
        self.0.add(steps, call(given)?, [given.span("count", 4)?, given.span("args", 4)?], self.1)
    }
}
