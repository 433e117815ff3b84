//! The commands that map straight onto a primitive.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use upsweep::runtime::memory::collect;
use upsweep::{Device, Element, Op, ScanOptions, SortOptions};

use super::devices::DeviceName;
use super::{TEXT, work_on};
use crate::args::{
    Output, ReduceArgs, ReduceOp, RleArgs, ScanArgs, ScanOp, SelectArgs, SortArgs, UniqueArgs,
};
use crate::array::{Array, Data, mapped, typed};
use crate::files;
use crate::files::output::Outputs;
use crate::files::pages::{self, Otherwise, Wanted};

pub fn reduce(device: &DeviceName, args: &ReduceArgs) -> Result<()> {
    fn answer<T: Element>(device: &Device, elements: &[T], op: ReduceOp) -> Result<String> {
        // `Debug` gives a float an exponent where it needs one.
        let answer = match op {
            ReduceOp::Sum => Some(format!("{:?}", device.wide_sum(elements)?)),
            ReduceOp::Min => device.min(elements)?.map(|element| format!("{element:?}")),
            ReduceOp::Max => device.max(elements)?.map(|element| format!("{element:?}")),
            ReduceOp::Argmin => device.argmin(elements)?.map(|index| index.to_string()),
            ReduceOp::Argmax => device.argmax(elements)?.map(|index| index.to_string()),
        };
        answer.context("the array is empty, so it has no minimum or maximum")
    }
    let answer = work_on(
        device,
        &args.input,
        "reducing",
        |device, array| typed!(&array.data, elements => answer(device, elements, args.op)),
    )?;
    Ok(writeln!(io::stdout(), "{answer}")?)
}

pub fn scan(device: &DeviceName, args: &ScanArgs) -> Result<()> {
    let options = ScanOptions::new().op(match args.op {
        ScanOp::Sum => Op::Sum,
        ScanOp::Min => Op::Min,
        ScanOp::Max => Op::Max,
    });
    let options = if args.exclusive { options.exclusive() } else { options };
    let scanned = work_on(device, &args.input, "scanning", |device, Array { mut data, .. }| {
        data = match (data, args.op) {
            // As in NumPy.
            (Data::Bool(flags), ScanOp::Sum) => Data::I64(mapped(&flags, i64::from)?),
            // A sum of `f16` would stop growing at 2,048 ones.
            (Data::F16(floats), ScanOp::Sum) => Data::F32(floats),
            (other, _) => other,
        };
        typed!(&mut data, elements => device.scan_in_place(elements, options).map(drop))?;
        let dtype = data.dtype();
        Ok(data.like(dtype))
    })?;
    save(&args.output, scanned)
}

pub fn select(device: &DeviceName, args: &SelectArgs) -> Result<()> {
    let paths = [&args.input.path, &args.mask];
    ensure!(
        !paths.iter().all(|path| files::is_standard_stream(path)),
        "standard input cannot be both IN and the mask"
    );
    let otherwise = if args.input.dtype.is_some() { Otherwise::Bytes } else { TEXT };
    let wanted = if args.input.pages.is_all() { Wanted::All } else { args.input.pages.single() };
    let mask = pages::read(&args.mask, otherwise, wanted)?.data.nonzero()?;
    let kept = work_on(device, &args.input, "selecting", |device, Array { data, .. }| {
        let (len, mask_len, mask_name) = (data.len(), mask.len(), files::input_name(&args.mask));
        ensure!(
            len == mask_len,
            "lengths differ: it has {len} elements, but the mask {mask_name} has {mask_len}"
        );
        if args.indices {
            return Ok(Data::from_indices(device.select_indices(&mask)?));
        }
        Ok(typed!(&data, elements => Data::from(device.select(elements, &mask)?))
            .like(data.dtype()))
    })?;
    save(&args.output, kept)
}

pub fn sort(device: &DeviceName, args: &SortArgs) -> Result<()> {
    let options =
        if args.descending { SortOptions::new().descending() } else { SortOptions::new() };
    let sorted =
        work_on(device, &args.input, "sorting", |device, Array { mut data, mut shape }| {
            let row_len = if args.per_row { shape.pop().unwrap_or(1) } else { data.len() };
            shape.retain(|_| args.per_row);
            shape.push(row_len.min(args.top.unwrap_or(row_len)));
            let (dtype, row_len) = (data.dtype(), row_len.max(1));
            let found = typed!(&mut data, keys => {
                sort_rows(device, std::mem::take(keys), row_len, args, options)?
            });
            Ok(Array { data: found.like(dtype), shape })
        })?;
    save(&args.output, sorted)
}

fn sort_rows<T: Element>(
    device: &Device,
    mut keys: Vec<T>,
    row_len: usize,
    args: &SortArgs,
    options: SortOptions,
) -> Result<Data>
where
    Data: From<Vec<T>>,
{
    if let Some(top) = args.top {
        let (first, indices) = device.top_k_rows(&keys, row_len, top, options)?;
        return Ok(if args.indices { Data::from_indices(indices) } else { first.into() });
    }
    let (is_one_row, offsets) =
        (keys.len() <= row_len, collect((0..keys.len() + 1).step_by(row_len))?);
    match (args.indices, is_one_row) {
        (true, true) => return Ok(Data::from_indices(device.argsort_with(&keys, options)?)),
        (true, false) => {
            let mut indices = device.segmented_argsort(&keys, &offsets, options)?;
            indices.iter_mut().for_each(|index| *index %= row_len);
            return Ok(Data::from_indices(indices));
        }
        (false, true) => device.sort_with(&mut keys, options)?,
        (false, false) => device.segmented_sort(&mut keys, &offsets, options)?,
    }
    Ok(keys.into())
}

pub fn rle(device: &DeviceName, args: &RleArgs) -> Result<()> {
    let (values, lengths) =
        work_on(device, &args.input, "encoding", |device, Array { data, .. }| {
            Ok(typed!(&data, elements => {
                let runs = device.rle_encode(elements)?;
                (Data::from(runs.values).like(data.dtype()), Data::from_indices(runs.lengths))
            }))
        })?;
    save_both([(&args.values, "values: ", values), (&args.lengths, "lengths: ", lengths)])
}

pub fn unique(device: &DeviceName, args: &UniqueArgs) -> Result<()> {
    let (values, counts) =
        work_on(device, &args.input, "sorting", |device, Array { data, .. }| {
            Ok(typed!(&data, elements => {
                let found = device.unique(elements)?;
                (Data::from(found.values).like(data.dtype()), Data::from_indices(found.lengths))
            }))
        })?;
    if args.output.path.is_some() && args.counts.is_none() {
        return save(&args.output, values);
    }
    save_both([(&args.output.path, "values: ", values), (&args.counts, "counts: ", counts)])
}

fn save_both(mut results: [(&Option<PathBuf>, &str, Data); 2]) -> Result<()> {
    // Files first, then a stream, which cannot be taken back, and summaries only if there is none.
    results.sort_by_key(|(path, ..)| {
        path.as_deref().map_or(2, |path| files::is_standard_stream(path).into())
    });
    let mut outputs = Outputs::default();
    for (path, label, data) in results {
        outputs.array(path.as_deref(), label, &data.into())?;
    }
    outputs.commit()
}

fn save(output: &Output, array: impl Into<Array>) -> Result<()> {
    let mut outputs = Outputs::default();
    outputs.array(output.path.as_deref(), "", &array.into())?;
    outputs.commit()
}
