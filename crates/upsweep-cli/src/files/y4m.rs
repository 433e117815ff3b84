//! The header of a Y4M clip. The `y4m` crate knows neither 16 bits nor deep grey, and takes a frame that is
//! cut short for the end.

use anyhow::{Context, Result, bail};
use upsweep_codec::{Format, Interlacing, Layout, Range, Ratio, Siting};

pub const MAGIC: &str = "YUV4MPEG2";
pub const FRAME: &str = "FRAME";

/// What follows `C`, before any depth. Of two that mean the same, the first is written.
const SAMPLINGS: [(&str, Layout, Siting); 8] = [
    ("420jpeg", Layout::Yuv420, Siting::Centre),
    ("420mpeg2", Layout::Yuv420, Siting::Left),
    ("420paldv", Layout::Yuv420, Siting::TopLeft),
    ("420", Layout::Yuv420, Siting::Unspecified),
    ("422", Layout::Yuv422, Siting::Unspecified),
    ("444alpha", Layout::Yuva444, Siting::Unspecified),
    ("444", Layout::Yuv444, Siting::Unspecified),
    ("mono", Layout::Grey, Siting::Unspecified),
];
const INTERLACINGS: [(&str, Interlacing); 3] = [
    ("p", Interlacing::Progressive),
    ("t", Interlacing::TopFirst),
    ("b", Interlacing::BottomFirst),
];
const RANGES: [(&str, Range); 2] = [("LIMITED", Range::Limited), ("FULL", Range::Full)];

/// The format and the frame rate that a clip's first line gives.
pub fn parse(line: &str) -> Result<(Format, Ratio)> {
    let tag = |name: &str| {
        line.split_ascii_whitespace().skip(1).filter_map(|word| word.strip_prefix(name)).last()
    };
    let side = |name| {
        let text = tag(name).with_context(|| format!("it has no {name}"))?;
        text.parse().with_context(|| format!("{name}{text} is not a size"))
    };
    let ratio = |name| {
        let text = tag(name).unwrap_or("0:0");
        let parts = text
            .split_once(':')
            .and_then(|(top, bottom)| top.parse().ok().zip(bottom.parse().ok()));
        parts
            .map(|(top, bottom)| Ratio(top, bottom))
            .with_context(|| format!("{name}{text} is not a ratio"))
    };

    let sampling = tag("C").or(tag("XYSCSS=")).unwrap_or("420jpeg").to_lowercase();
    let known =
        SAMPLINGS.iter().find_map(|&(name, layout, siting)| match sampling.strip_prefix(name)? {
            // ffmpeg takes a bare `420` as centred, and says nothing of the siting at other depths.
            "" if name == "420" => Some((layout, Siting::Centre, 8)),
            "" => Some((layout, siting, 8)),
            depth => Some((layout, siting, depth.strip_prefix('p').unwrap_or(depth).parse().ok()?)),
        });
    let Some((layout, siting, depth)) = known else { bail!("C{sampling} is not supported") };
    let mut format = Format::new(side("W")?, side("H")?, layout).with_depth(depth);
    format.colour.siting = siting;
    format.aspect = ratio("A")?;
    let named = |(name, _): &&(&str, _)| *name == tag("I").unwrap_or("p");
    format.interlacing =
        INTERLACINGS.iter().find(named).map_or(Interlacing::Unknown, |known| known.1);
    format.colour.range = RANGES
        .iter()
        .find(|known| Some(known.0) == tag("XCOLORRANGE="))
        .map_or(Range::Unspecified, |known| known.1);
    Ok((format, ratio("F")?))
}

/// The nearest format that a clip can hold.
pub fn storable(mut format: Format) -> Format {
    // These are the depths that ffmpeg reads.
    format.depth = match (format.depth, format.layout.components()) {
        (13 | 14, 1 | 2) => 16,
        (depth @ 11.., _) => depth.next_multiple_of(2),
        (depth, _) => depth,
    };
    format.with_layout(match format.layout {
        Layout::GreyAlpha => Layout::Grey,
        Layout::Nv12 | Layout::Yuva420 => Layout::Yuv420,
        Layout::Yuva422 => Layout::Yuv422,
        Layout::Rgba | Layout::Yuva444 if format.depth == 8 => Layout::Yuva444,
        Layout::Rgb | Layout::Rgba | Layout::Yuva444 => Layout::Yuv444,
        other => other,
    })
}

/// The first line of a clip of a [`storable`] format.
pub fn header(format: &Format, Ratio(frames, seconds): Ratio) -> String {
    let Format {
        width, height, layout, depth, colour, aspect: Ratio(wide, high), interlacing, ..
    } = *format;
    let siting = match (layout, depth, colour.siting) {
        // At 8 bits a header cannot leave the siting open, so it gives the one that we assume.
        (Layout::Yuv420, 8, Siting::Unspecified) => Siting::Left,
        (Layout::Yuv420, 8, siting) => siting,
        _ => Siting::Unspecified,
    };
    let sampling = SAMPLINGS
        .iter()
        .find(|known| (known.1, known.2) == (layout, siting))
        .map_or("", |known| known.0);
    let depth = match (depth, layout) {
        (8, _) => String::new(),
        (_, Layout::Grey) => depth.to_string(),
        _ => format!("p{depth}"),
    };
    let fields =
        INTERLACINGS.iter().find(|known| known.1 == interlacing).map_or("?", |known| known.0);
    let range = RANGES
        .iter()
        .find(|known| known.1 == colour.range)
        .map(|known| format!(" XCOLORRANGE={}", known.0));
    format!(
        "{MAGIC} W{width} H{height} F{frames}:{seconds} I{fields} A{wide}:{high} C{sampling}{depth}{}\n",
        range.unwrap_or_default()
    )
}
