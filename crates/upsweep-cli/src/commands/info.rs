//! `upsweep info`: checks a file that upsweep wrote, and says what it holds.

use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::{Value, json};
use upsweep::{CompressedInfo, Method};
use upsweep_codec::{ClipReader, Ratio, Stream};

use crate::args::{InfoArgs, MethodName};
use crate::files::frames::sniff;
use crate::files::{self, input_name};

pub fn run(args: &InfoArgs) -> Result<()> {
    let describe = |(start, reader): (Vec<u8>, _)| {
        if Stream::starts(&start) { of_clip(&args.file, reader) } else { of_compressed(reader) }
    };
    let fields = sniff(files::open(&args.file, "checking")?)
        .and_then(describe)
        .with_context(|| input_name(&args.file))?;
    if args.json {
        return Ok(writeln!(io::stdout(), "{fields}")?);
    }
    for (name, value) in fields.as_object().into_iter().flatten() {
        writeln!(
            io::stdout(),
            "{:<20}{}",
            name.replace('_', " "),
            value.to_string().trim_matches('"')
        )?;
    }
    Ok(())
}

fn rounded(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}

fn of_compressed(reader: impl Read) -> Result<Value> {
    let info = CompressedInfo::read(reader)?;
    let named =
        MethodName::value_variants().iter().find(|&&name| Method::from(name) == info.method);
    let method = named.and_then(ValueEnum::to_possible_value).context("its method has no name")?;
    Ok(json!({
        "kind": "compressed",
        "version": info.version,
        "method": method.get_name(),
        "dtype": info.number_type.map(|number_type| format!("{number_type:?}").to_lowercase()),
        "checksums": info.checksums,
        "original_bytes": info.len,
        "compressed_bytes": info.compressed_len,
        "ratio": rounded(info.len as f64 / info.compressed_len as f64),
        "blocks": info.blocks,
        "stored_blocks": info.stored_blocks,
    }))
}

fn of_clip(path: &Path, reader: impl Read) -> Result<Value> {
    let mut clip = ClipReader::new(reader)?;
    let (stream, format) = (*clip.stream(), clip.stream().format());
    let (mut frames, mut bytes, mut largest, mut damaged) = (0_u64, 0, 0, 0);
    while let Some(frame) = clip.read()? {
        (frames, bytes, largest) =
            (frames + 1, bytes + frame.coded.len() as u64, largest.max(frame.coded.len()));
        damaged += stream.lost_packets(&frame.coded).len();
    }
    super::decode::trailing_zeros(&clip).inspect(|warning| crate::messages::warn(path, warning));
    let word = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
    let ratio = |Ratio(top, bottom)| format!("{top}:{bottom}");
    let pixels = f64::from(format.width) * f64::from(format.height) * frames.max(1) as f64;
    let mut fields = json!({
        "kind": "encoded",
        "version": stream.version(),
        "width": format.width,
        "height": format.height,
        "layout": word(&format.layout),
        "depth": format.depth,
        "range": word(&format.colour.range),
        "matrix": format.colour.matrix.0,
        "transfer": format.colour.transfer.0,
        "primaries": format.colour.primaries.0,
        "siting": word(&format.colour.siting),
        "interlacing": word(&format.interlacing),
        "aspect": ratio(format.aspect),
        "frame_rate": ratio(stream.frame_rate()),
        "preset": word(&stream.preset()),
        "tune": word(&stream.tune()),
        "refresh": stream.refresh(),
        "frames": frames,
        "complete": clip.is_complete(),
        "coded_bytes": bytes,
        "largest_frame_bytes": largest,
        "bits_per_pixel": rounded(8.0 * bytes as f64 / pixels),
        "packets_per_frame": stream.packet_count(),
        "damaged_packets": damaged,
    });
    for (name, value) in stream.mastering().into_iter().flat_map(super::mastering::describe) {
        fields[name] = value;
    }
    Ok(fields)
}
