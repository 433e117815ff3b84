//! Any file through the compressor, as numbers if it is known to hold them and otherwise as bytes.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use upsweep::{CompressOptions, Method, NumberType};

use super::devices::DeviceName;
use super::{refuse_terminal, write_from};
use crate::args::{CompressArgs, MethodName, Streams};
use crate::array::Dtype;
use crate::files::npy;
use crate::files::output::Outputs;
use crate::{files, messages};

/// Below this length, the container's own bytes say more about the ratio than the content does.
const WORTH_ADVICE: u64 = 4096;

pub fn compress(device: &DeviceName, args: &CompressArgs) -> Result<()> {
    let Streams { input, output } = &args.streams;
    refuse_terminal(output)?;
    files::names::check(output, "upz", &[files::names::ARCHIVES], ".upz")?;
    ensure!(
        allows_numbers(args) || !asks_for_numbers(args),
        "--dtype, --row, --channels and --method numbers need --format 2, and no other method"
    );
    // `Take` counts what is read.
    let (mut reader, device) = (files::open(input, "compressing")?.take(u64::MAX), device.open()?);
    let (mut start, mut numbers) = (Vec::new(), None);
    // A pipe may be slow to start, so the output is opened first, and any fault with it is told at once.
    let written = write_from(input, output, Outputs::with_permissions_of(input), |writer| {
        (&mut reader).take(npy::MAX_START).read_to_end(&mut start).context("cannot read it")?;
        numbers = numbers_of(args, &start);
        let options = numbers.unwrap_or(args.method.map_or(Method::Ans, Method::from).into());
        let options = if args.no_checksums { options.without_checksums() } else { options };
        let content = start.as_slice().chain(&mut reader);
        Ok(device.compress_stream(content, writer, options.version(args.format))?)
    })?;
    let read = u64::MAX - reader.limit();
    if numbers.is_none()
        && args.method.is_none()
        && args.format > 1
        && read >= WORTH_ADVICE
        && 2 * written > read
    {
        let advice = "if it holds numbers, give --dtype; if not, zstd will serve better, since it finds repeated strings";
        messages::warn(
            input,
            &format!("the result is {}% of its size: {advice}", 100 * written / read),
        );
    }
    Ok(())
}

fn allows_numbers(args: &CompressArgs) -> bool {
    args.format > 1 && matches!(args.method, None | Some(MethodName::Numbers))
}

fn asks_for_numbers(args: &CompressArgs) -> bool {
    let has_layout = args.dtype.is_some() || args.row.or(args.channels).is_some();
    has_layout || matches!(args.method, Some(MethodName::Numbers))
}

/// What the flags and the start of the file say of its numbers, unless it is to be taken as bytes.
fn numbers_of(args: &CompressArgs, start: &[u8]) -> Option<CompressOptions> {
    let given = args.dtype.map(NumberType::from);
    let of_flags =
        asks_for_numbers(args).then(|| CompressOptions::numbers(given.unwrap_or_default()));
    let options =
        npy::compress_options(start, given).or(of_flags).filter(|_| allows_numbers(args))?;
    let options = args.row.map_or(options, |row| options.row(row as usize));
    Some(args.channels.map_or(options, |channels| options.channels(channels as usize)))
}

pub fn decompress(device: &DeviceName, Streams { input, output }: &Streams) -> Result<()> {
    let (reader, device) = (files::open(input, "decompressing")?, device.open()?);
    let outputs = Outputs::with_permissions_of(input);
    write_from(input, output, outputs, |writer| Ok(device.decompress_stream(reader, writer)?))
        .map(drop)
}

impl From<Dtype> for NumberType {
    fn from(dtype: Dtype) -> Self {
        match dtype {
            Dtype::Bool | Dtype::U8 => Self::U8,
            Dtype::U16 => Self::U16,
            Dtype::U32 => Self::U32,
            Dtype::U64 => Self::U64,
            Dtype::I8 => Self::I8,
            Dtype::I16 => Self::I16,
            Dtype::I32 => Self::I32,
            Dtype::I64 => Self::I64,
            Dtype::Bf16 => Self::Bf16,
            Dtype::F16 => Self::F16,
            Dtype::F32 => Self::F32,
            Dtype::F64 => Self::F64,
        }
    }
}

impl From<MethodName> for Method {
    fn from(name: MethodName) -> Self {
        match name {
            MethodName::Ans => Self::Ans,
            MethodName::Rle => Self::Rle,
            MethodName::Rle16 => Self::Rle16,
            MethodName::Rle32 => Self::Rle32,
            MethodName::Numbers => Self::Numbers,
        }
    }
}
