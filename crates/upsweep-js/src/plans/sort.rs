//! The sorts, and top K.

use upsweep::planning::{
    Code, Keys, SegmentedSortKernels, Segments, SortArguments, SortByKernels, SortKernels,
    TopKernels, check_disjoint, check_rows,
};
use upsweep::{Error, Result};
use upsweep_gpu::plan::{Player, Span, Steps};

use super::{AnyPlan, Capacity, Planned};
use crate::fields::{Fields, missing};
use crate::numbers::{item_words, keys, whole_words};

/// What a sort moves.
#[derive(Clone, Copy)]
struct Pairs {
    keys: Keys,
    /// It is 0 for keys alone.
    value_words: usize,
    capacity: Capacity,
}

impl Pairs {
    fn new(gpu: &dyn Player, options: &Fields, value_words: usize) -> Result<Self> {
        let keys = keys(options)?;
        Ok(Self {
            keys,
            value_words,
            capacity: Capacity::new(gpu, options, 4 * keys.words.max(value_words))?,
        })
    }
}

struct Sort(Pairs, SortKernels);

pub(super) fn sort(gpu: &dyn Player, options: &Fields) -> Result<Planned> {
    let pairs = Pairs::new(gpu, options, item_words(options, "value")?.unwrap_or(0))?;
    Ok(Box::new(Sort(
        pairs,
        SortKernels::new(gpu, pairs.keys, pairs.value_words, pairs.capacity.0)?,
    )))
}

impl AnyPlan for Sort {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let Self(Pairs { keys, value_words, capacity }, kernels) = self;
        let (key_bytes, value_bytes, makes_indices) =
            (keys.bytes(), 4 * value_words, given.has("indices"));
        if makes_indices && *value_words != 1 {
            return Err(Error::invalid("indices", "they need a plan with `value: \"u32\"`"));
        }
        let (keys, has_values) =
            (given.span("keys", key_bytes)?, *value_words > 0 && !makes_indices);
        let (length, [keys, values]) = if has_values {
            capacity.resolve(given, [keys, given.span("values", value_bytes)?])?
        } else {
            capacity
                .resolve(given, [keys])
                .map(|(length, [keys])| (length, [keys, Span::default()]))?
        };
        let sorted_keys = given.optional_sized("sortedKeys", key_bytes, length.bound)?;
        let sorted_values = match sorted_keys {
            _ if makes_indices => given.sized("indices", 4, length.bound)?,
            Some(_) if has_values => given.sized("sortedValues", value_bytes, length.bound)?,
            _ => values,
        };
        let (input, output) =
            (sorted_keys.map(|_| [keys, values]), [sorted_keys.unwrap_or(keys), sorted_values]);
        check_disjoint(&output, &input.unwrap_or_default(), length)?;
        kernels.add(steps, SortArguments { input, output, makes_indices, length });
        Ok(())
    }
}

struct SegmentedSort(Pairs, SegmentedSortKernels);

pub(super) fn segmented(gpu: &dyn Player, options: &Fields) -> Result<Planned> {
    let pairs = Pairs::new(gpu, options, item_words(options, "value")?.unwrap_or(0))?;
    let kernels = SegmentedSortKernels::new(gpu, pairs.keys, pairs.value_words, pairs.capacity.0)?;
    Ok(Box::new(SegmentedSort(pairs, kernels)))
}

impl AnyPlan for SegmentedSort {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let Self(Pairs { keys, value_words, capacity }, kernels) = self;
        let keys = given.span("keys", keys.bytes())?.take(capacity.0);
        let values = (*value_words > 0).then(|| given.sized("values", 4 * value_words, keys.len()));
        let pairs = [keys, values.transpose()?.unwrap_or_default()];
        let segments = Segments::checked(given.span("offsets", 4)?, given.length("segments")?)?;
        check_disjoint(&pairs, &[segments.offsets], segments.count)?;
        kernels.add(steps, pairs, segments);
        Ok(())
    }
}

struct TopK(Pairs, TopKernels);

pub(super) fn top_k(gpu: &dyn Player, options: &Fields) -> Result<Planned> {
    let (pairs, top, row_len) =
        (Pairs::new(gpu, options, 1)?, options.needed_count("top")?, options.count("rows")?);
    row_len.map_or(Ok(()), |row_len| check_rows(pairs.capacity.0, row_len))?;
    Ok(Box::new(TopK(pairs, TopKernels::new(gpu, pairs.keys, top, row_len, pairs.capacity.0)?)))
}

impl AnyPlan for TopK {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let Self(Pairs { keys, capacity, .. }, kernels) = self;
        let (length, [input]) = capacity.resolve(given, [given.span("keys", keys.bytes())?])?;
        kernels.row_len.map_or(Ok(()), |row_len| check_rows(length.bound, row_len))?;
        let top = kernels.output_len(length.bound);
        let outputs = [given.sized("output", keys.bytes(), top)?, given.sized("indices", 4, top)?];
        check_disjoint(&outputs, &[input], length)?;
        kernels.add(steps, input, outputs, length);
        Ok(())
    }
}

/// Its values are the records, which stay where they are.
struct SortBy(Pairs, SortByKernels);

pub(super) fn by_key(gpu: &dyn Player, options: &Fields, wgsl: &str) -> Result<Planned> {
    let words = item_words(options, "type")?.ok_or_else(|| missing("type"))?;
    let pairs = Pairs::new(gpu, options, words)?;
    let code = Code::of_records(wgsl, words, whole_words("key", pairs.keys.bytes())?)?;
    Ok(Box::new(SortBy(pairs, SortByKernels::new(gpu, words, pairs.keys, code, pairs.capacity.0)?)))
}

impl AnyPlan for SortBy {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let Self(Pairs { keys, value_words, capacity }, kernels) = self;
        let (length, [records]) =
            capacity.resolve(given, [given.span("records", 4 * value_words)?])?;
        let keys = given
            .optional_sized("keys", keys.bytes(), length.bound)?
            .unwrap_or(kernels.own_keys(length));
        let outputs = [keys, given.sized("indices", 4, length.bound)?, given.sized("count", 4, 1)?];
        check_disjoint(&outputs, &[records], length)?;
        kernels.add(steps, records, outputs, length);
        Ok(())
    }
}
