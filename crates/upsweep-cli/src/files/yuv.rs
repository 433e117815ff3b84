//! The flags that say what a file of YUV cannot: how raw frames are laid out, and what their samples mean.

use anyhow::{Context, Result};
use clap::ValueEnum;
use upsweep_image::{Format, Layout, Matrix, Primaries, Range, Transfer};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum RawLayout {
    /// Planes of Y, Cb and Cr in 4:2:0
    I420,
    /// A plane of Y, then Cb and Cr side by side
    Nv12,
    /// The same with 10 bits at the top of every 16
    P010,
    /// Planes in 4:2:2
    I422,
    /// Planes in 4:4:4
    I444,
}

impl RawLayout {
    /// `format` in this layout. P010's relatives P012 and P016 differ only in their depth.
    pub fn applied_to(self, format: Format) -> Format {
        match self {
            Self::I420 => format.with_layout(Layout::Yuv420),
            Self::Nv12 => format.with_layout(Layout::Nv12),
            Self::P010 => format.with_layout(Layout::Nv12).with_depth(format.depth.max(10)),
            Self::I422 => format.with_layout(Layout::Yuv422),
            Self::I444 => format.with_layout(Layout::Yuv444),
        }
    }

    /// How many unused bits lie below each sample.
    pub fn padding(self, format: Format) -> u32 {
        if self == Self::P010 { 16 - format.depth } else { 0 }
    }
}

#[derive(clap::Args)]
pub struct RawFlags {
    /// How raw YUV is stored
    #[arg(long, requires = "raw", default_value = "i420")]
    layout: RawLayout,
    /// The bits of a sample of raw YUV; above 8, it takes two little-endian bytes [default: 8, or 10 for p010]
    #[arg(
        long,
        value_name = "BITS",
        requires = "raw",
        default_value_t = 8,
        hide_default_value = true
    )]
    depth: u32,
}

impl RawFlags {
    pub fn of_size(&self, (width, height): (u32, u32)) -> (RawLayout, Format) {
        let format = Format::new(width, height, Layout::Yuv420).with_depth(self.depth);
        (self.layout, self.layout.applied_to(format))
    }
}

#[derive(clap::Args, Clone, Copy, Default)]
pub struct ColourFlags {
    /// How YUV relates to RGB [default: as tagged, or else bt709 above 576 rows and bt601 up to there]
    #[arg(long)]
    matrix: Option<MatrixName>,
    /// Which samples of YUV are black and white [default: as tagged, or else limited]
    #[arg(long)]
    range: Option<RangeName>,
    /// bt709, bt601, bt2020, srgb, linear, pq, hlg or an H.273 code. It is a tag, and changes no sample
    #[arg(long, value_name = "T", value_parser = |name: &str| code(name, TRANSFERS))]
    transfer: Option<u8>,
    /// bt709, bt601, bt2020, p3 or an H.273 code. It is a tag, and changes no sample
    #[arg(long, value_name = "P", value_parser = |name: &str| code(name, PRIMARIES))]
    primaries: Option<u8>,
}

#[derive(Clone, Copy, ValueEnum)]
enum MatrixName {
    #[value(aliases = ["smpte170m", "bt470bg"])]
    Bt601,
    Bt709,
    #[value(alias = "bt2020nc")]
    Bt2020,
}

#[derive(Clone, Copy, ValueEnum)]
enum RangeName {
    #[value(alias = "tv")]
    Limited,
    #[value(alias = "pc")]
    Full,
}

/// The codes of ITU-T H.273, each with our name and then ffmpeg's.
type Codes = &'static [(u8, &'static [&'static str])];
const TRANSFERS: Codes = &[
    (1, &["bt709"]),
    (6, &["bt601", "smpte170m"]),
    (14, &["bt2020", "bt2020-10"]),
    (13, &["srgb", "iec61966-2-1"]),
    (8, &["linear"]),
    (16, &["pq", "smpte2084"]),
    (18, &["hlg", "arib-std-b67"]),
];
const PRIMARIES: Codes = &[
    (1, &["bt709", "srgb"]),
    (5, &["bt470bg"]),
    (6, &["bt601", "smpte170m"]),
    (9, &["bt2020"]),
    (12, &["p3", "smpte432"]),
];

fn code(name: &str, codes: Codes) -> Result<u8> {
    let known = codes.iter().find(|(_, names)| names.contains(&name)).map(|known| known.0);
    known.or(name.parse().ok()).with_context(|| {
        let names: Vec<_> = codes.iter().map(|(_, names)| names[0]).collect();
        format!("neither an H.273 code nor one of {}", names.join(", "))
    })
}

impl ColourFlags {
    /// [`ColourFlags::applied_to`], where YUV that still has no matrix gets the one that players take.
    pub fn tagged(self, format: Format) -> Format {
        self.applied_to(format).with_matrix_as_played()
    }

    /// `format` with the tags that the flags give.
    pub fn applied_to(self, mut format: Format) -> Format {
        let colour = &mut format.colour;
        colour.matrix = match self.matrix {
            Some(MatrixName::Bt601) => Matrix::BT601,
            Some(MatrixName::Bt709) => Matrix::BT709,
            Some(MatrixName::Bt2020) => Matrix::BT2020,
            None => colour.matrix,
        };
        colour.range = match self.range {
            Some(RangeName::Limited) => Range::Limited,
            Some(RangeName::Full) => Range::Full,
            None => colour.range,
        };
        colour.transfer = self.transfer.map_or(colour.transfer, Transfer);
        colour.primaries = self.primaries.map_or(colour.primaries, Primaries);
        format
    }
}
