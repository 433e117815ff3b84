use std::io::{self, Write};

use anyhow::{Result, bail};
use upsweep::{Bins, Counts, HistogramOptions};

use super::devices::DeviceName;
use super::work_on;
use crate::args::HistogramArgs;
use crate::array::{Array, Dtype, typed};
use crate::files::output::Outputs;
use crate::files::plot::{self, short};

/// As in NumPy.
const DEFAULT_BINS: usize = 10;
const SUMMARY_ROWS: usize = 16;
const BAR_WIDTH: u128 = 40;

pub fn run(device: &DeviceName, args: &HistogramArgs) -> Result<()> {
    let (counts, elements) = work_on(device, &args.input, "counting", |device, array| {
        let channels = if args.per_channel { channels_of(&array.shape)? } else { 1 };
        let options = HistogramOptions::new(bins(args, array.data.dtype())).channels(channels);
        Ok((
            typed!(&array.data, elements => device.histogram(elements, options)?),
            array.data.len(),
        ))
    })?;
    let counted: u64 = counts.counts().iter().sum();
    let counts = if args.cdf { counts.cumulative() } else { counts };

    let mut outputs = Outputs::default();
    if let Some(path) = &args.plot {
        let title = args.input.path.file_name().unwrap_or_default().to_string_lossy();
        let measure = if args.cdf { "cumulative count" } else { "count" };
        plot::histogram(&counts, &title, measure, path, &mut outputs)?;
    }
    if let Some(path) = &args.output.path {
        let channels = args.per_channel.then(|| counts.channels().len());
        let shape = channels.into_iter().chain([counts.bins()]).collect();
        outputs.array(Some(path), "", &Array { data: counts.counts().to_vec().into(), shape })?;
    } else if !outputs.uses_standard_output() {
        let dropped = elements as u64 - counted;
        writeln!(
            io::stdout(),
            "{} bins, {counted} elements counted, {dropped} dropped",
            counts.bins()
        )?;
        print_rows(&counts, args.cdf)?;
    }
    outputs.commit()
}

fn channels_of(shape: &[usize]) -> Result<usize> {
    match *shape {
        [_, .., channels @ 1..=4] => Ok(channels),
        // A list, or a grey picture saved without a channel axis.
        [] | [_] | [_, _] => Ok(1),
        _ => bail!("--per-channel needs a last axis of 1 to 4, but the shape is {shape:?}"),
    }
}

fn bins(args: &HistogramArgs, dtype: Dtype) -> Bins {
    match (args.bins, args.range.as_deref(), dtype) {
        (None, None, Dtype::Bool) => Bins::even(2, 0.0, 2.0),
        (None, None, Dtype::U8 | Dtype::I8) => Bins::per_value(),
        (count, Some(&[low, high]), _) => Bins::even(count.unwrap_or(DEFAULT_BINS), low, high),
        (count, ..) => Bins::spanning(count.unwrap_or(DEFAULT_BINS)),
    }
}

/// Prints a row for each bin, or for each group of them if there are many.
fn print_rows(counts: &Counts, cumulative: bool) -> io::Result<()> {
    let (bins, edges) = (counts.bins(), counts.edges());
    let merged = bins.div_ceil(SUMMARY_ROWS);
    let rows: Vec<_> = (0..bins)
        .step_by(merged)
        .map(|first| {
            let end = (first + merged).min(bins);
            let group = if cumulative { end - 1..end } else { first..end };
            let cells: Vec<u64> =
                counts.channels().map(|channel| channel[group.clone()].iter().sum()).collect();
            let closing = if end == bins { ']' } else { ')' };
            (format!("[{}, {}{closing}", short(edges[first]), short(edges[end])), cells)
        })
        .collect();

    let total = |cells: &[u64]| u128::from(cells.iter().sum::<u64>());
    let tallest = rows.iter().map(|(_, cells)| total(cells)).max().unwrap_or(0).max(1);
    let label_width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let cell_width = tallest.to_string().len() + 2;
    for (label, cells) in &rows {
        let numbers: String = cells.iter().map(|cell| format!("{cell:cell_width$}")).collect();
        let bar = "█".repeat((total(cells) * BAR_WIDTH).div_ceil(tallest) as usize);
        writeln!(io::stdout(), "{}", format!("{label:label_width$}{numbers}  {bar}").trim_end())?;
    }
    Ok(())
}
