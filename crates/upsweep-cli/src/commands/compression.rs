//! Any file, as bytes, through the compressor.

use std::io::Write;

use anyhow::Result;
use upsweep::{CompressOptions, Device, Method};

use super::devices::DeviceName;
use super::{refuse_terminal, write_from};
use crate::args::{CompressArgs, MethodName, Streams};
use crate::files;
use crate::files::frames::Reader;
use crate::files::output::Outputs;

pub fn compress(device: &DeviceName, args: &CompressArgs) -> Result<()> {
    refuse_terminal(&args.streams.output)?;
    files::names::check(&args.streams.output, "upz", &[files::names::ARCHIVES], ".upz")?;
    let options = CompressOptions::new(args.method.into());
    let options = if args.no_checksums { options.without_checksums() } else { options };
    stream(device, &args.streams, "compressing", |device, reader, writer| {
        device.compress_stream(reader, writer, options)
    })
}

pub fn decompress(device: &DeviceName, streams: &Streams) -> Result<()> {
    stream(device, streams, "decompressing", |device, reader, writer| {
        device.decompress_stream(reader, writer)
    })
}

fn stream(
    device: &DeviceName,
    Streams { input, output }: &Streams,
    doing: &str,
    work: impl FnOnce(&Device, Reader, &mut (dyn Write + Send)) -> upsweep::Result<u64>,
) -> Result<()> {
    let (reader, device) = (files::open(input, doing)?, device.open()?);
    let outputs = Outputs::with_permissions_of(input);
    write_from(input, output, outputs, |writer| Ok(work(&device, reader, writer)?)).map(drop)
}

impl From<MethodName> for Method {
    fn from(name: MethodName) -> Self {
        match name {
            MethodName::Ans => Self::Ans,
            MethodName::Rle => Self::Rle,
            MethodName::Rle16 => Self::Rle16,
            MethodName::Rle32 => Self::Rle32,
        }
    }
}
