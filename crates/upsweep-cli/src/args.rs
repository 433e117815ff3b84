//! The command line.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand, ValueEnum};
use upsweep_image::{Format, Layout};

use crate::array::Dtype;
use crate::bench::BenchArgs;
use crate::commands::correlation::{CorrelateArgs, RegisterArgs};
use crate::commands::decode::DecodeArgs;
use crate::commands::devices::DeviceName;
use crate::commands::encode::EncodeArgs;
use crate::commands::frames::{FrameArgs, ResizeArgs};
use crate::commands::matching::MatchArgs;

/// Parallel primitives on any GPU or CPU.
///
/// An array is a .npy file (taken flat, in C order), a picture's samples, or raw bytes with --dtype.
/// `-` is standard input or output. Array results are .npy; without -o, a summary is printed.
#[derive(Parser)]
#[command(name = "upsweep", version)]
pub struct Args {
    /// auto, cpu, gpu, or part of a name from `upsweep devices`
    #[arg(long, global = true, default_value = "auto", value_name = "auto|cpu|gpu|NAME")]
    pub device: DeviceName,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run every capability once, checked and timed
    Demo {
        /// The picture to work on, in place of a generated one
        picture: Option<PathBuf>,
    },
    /// List the CPU and the GPUs
    Devices,
    /// Time the benchmark cases, and check their results
    Bench(BenchArgs),
    /// Print the sum, the minimum or maximum, or its index
    Reduce(ReduceArgs),
    /// Running sum, minimum or maximum
    Scan(ScanArgs),
    /// Count the elements in each bin
    Histogram(HistogramArgs),
    /// Keep the elements where a mask is not zero
    Select(SelectArgs),
    /// Sort, stably, with NaNs last
    Sort(SortArgs),
    /// List the different elements, in order, and count them
    Unique(UniqueArgs),
    /// Encode runs of equal elements as values and lengths
    Rle(RleArgs),
    /// Compress any file, losslessly
    Compress(CompressArgs),
    /// Restore a compressed file
    Decompress(Streams),
    /// Encode a picture or a clip with the intra codec
    Encode(EncodeArgs),
    /// Decode to a picture or a clip
    Decode(DecodeArgs),
    /// Check a compressed or encoded file, and say what it holds
    Info(InfoArgs),
    /// Cross-correlate two pictures, summed over their channels
    Correlate(CorrelateArgs),
    /// Find a template in a picture
    Match(MatchArgs),
    /// Find how far pictures have moved from a reference
    Register(RegisterArgs),
    /// Resize a picture, a Y4M clip or raw YUV
    Resize(ResizeArgs),
    /// Spread the levels of a picture, or of each frame of a clip, from black to white
    Equalize(FrameArgs),
}

#[derive(clap::Args)]
pub struct Input {
    /// A .npy file, a picture, raw bytes, or `-`
    #[arg(value_name = "IN")]
    pub path: PathBuf,
    /// Read IN as raw little-endian elements of this type
    #[arg(long)]
    pub dtype: Option<Dtype>,
}

#[derive(clap::Args)]
pub struct Output {
    /// The .npy file to write, or `-`
    #[arg(id = "output", short = 'o', long = "output", value_name = "OUT")]
    pub path: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ReduceArgs {
    #[command(flatten)]
    pub input: Input,
    /// A sum is wide, and never wraps
    #[arg(long, default_value = "sum")]
    pub op: ReduceOp,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ReduceOp {
    Sum,
    Min,
    Max,
    Argmin,
    Argmax,
}

#[derive(clap::Args)]
pub struct ScanArgs {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub output: Output,
    /// Leave each element out of its own result
    #[arg(long)]
    pub exclusive: bool,
    /// Integers keep their type and wrap; a sum of bool is int64
    #[arg(long, default_value = "sum")]
    pub op: ScanOp,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ScanOp {
    Sum,
    Min,
    Max,
}

#[derive(clap::Args)]
pub struct HistogramArgs {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub output: Output,
    /// The number of even bins [default: 10; for 8-bit input with no --range, one per value]
    #[arg(long, value_name = "N")]
    pub bins: Option<usize>,
    /// The outer edges [default: the lowest and highest finite elements]
    #[arg(long, num_args = 2, value_names = ["LO", "HI"], allow_hyphen_values = true, action = clap::ArgAction::Set)]
    pub range: Option<Vec<f64>>,
    /// Give cumulative counts
    #[arg(long)]
    pub cdf: bool,
    /// Count a picture's channels, or an array's last axis of 1 to 4, apart
    #[arg(long)]
    pub per_channel: bool,
    /// Draw the histogram into this file
    #[arg(long, value_name = "PNG")]
    pub plot: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct SelectArgs {
    #[command(flatten)]
    pub input: Input,
    /// An array with as many elements as IN. If it is raw, it has a byte for each
    #[arg(long)]
    pub mask: PathBuf,
    #[command(flatten)]
    pub output: Output,
    /// Give the flat indices of the kept elements
    #[arg(long)]
    pub indices: bool,
}

#[derive(clap::Args)]
pub struct SortArgs {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub output: Output,
    /// Largest first; equal elements still stay in input order
    #[arg(long)]
    pub descending: bool,
    /// Give the flat indices that sort IN
    #[arg(long)]
    pub indices: bool,
    /// Give only the first K of that order, without sorting the rest
    #[arg(long, value_name = "K")]
    pub top: Option<usize>,
}

#[derive(clap::Args)]
pub struct UniqueArgs {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub output: Output,
    /// The .npy file for how often each occurs
    #[arg(long, value_name = "OUT")]
    pub counts: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct RleArgs {
    #[command(flatten)]
    pub input: Input,
    /// The .npy file for the element of each run
    #[arg(long, value_name = "OUT")]
    pub values: Option<PathBuf>,
    /// The .npy file for the length of each run
    #[arg(long, value_name = "OUT")]
    pub lengths: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Streams {
    /// A file, or `-`
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// The file to write, or `-`
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
}

#[derive(clap::Args)]
pub struct CompressArgs {
    #[command(flatten)]
    pub streams: Streams,
    /// How blocks are coded; one that would not shrink is stored
    #[arg(long, default_value = "ans")]
    pub method: MethodName,
    /// Leave out the blocks' checksums, so that damage may go unnoticed
    #[arg(long)]
    pub no_checksums: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum MethodName {
    /// Order-0 rANS over bytes
    Ans,
    /// Runs of equal bytes
    Rle,
    /// Runs of equal 16-bit elements
    Rle16,
    /// Runs of equal 32-bit elements
    Rle32,
}

#[derive(clap::Args)]
pub struct InfoArgs {
    /// A .upz or .ups file, or `-`
    pub file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub struct RawFrames {
    /// How raw YUV is stored
    #[arg(long, requires = "raw", default_value = "i420")]
    layout: RawLayout,
    /// The bits of a sample of raw YUV; above 8, it takes two little-endian bytes
    #[arg(long, value_name = "BITS", requires = "raw", default_value_t = 8)]
    depth: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum RawLayout {
    /// Planes of Y, Cb and Cr in 4:2:0
    I420,
    /// A plane of Y, then Cb and Cr side by side
    Nv12,
    /// Planes in 4:2:2
    I422,
    /// Planes in 4:4:4
    I444,
}

impl RawFrames {
    pub fn format(&self, (width, height): (u32, u32)) -> Format {
        let layout = match self.layout {
            RawLayout::I420 => Layout::Yuv420,
            RawLayout::Nv12 => Layout::Nv12,
            RawLayout::I422 => Layout::Yuv422,
            RawLayout::I444 => Layout::Yuv444,
        };
        Format::new(width, height, layout).with_depth(self.depth)
    }
}

pub fn sides(text: &str) -> Result<(u32, u32)> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    sides.context("not a size such as 1920x1080")
}
