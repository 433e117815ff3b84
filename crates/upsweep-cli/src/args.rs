//! The command line.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand, ValueEnum};

use crate::array::Dtype;
use crate::bench::BenchArgs;
use crate::commands::correlation::CorrelateArgs;
use crate::commands::decode::DecodeArgs;
use crate::commands::devices::DeviceName;
use crate::commands::encode::EncodeArgs;
use crate::commands::frames::{FrameArgs, ResizeArgs};
use crate::commands::kernels::KernelsArgs;
use crate::commands::matching::MatchArgs;
use crate::commands::register::RegisterArgs;
use crate::files::pages::PagesFlag;

/// Parallel primitives on any GPU or CPU.
///
/// An array is a .npy file (taken flat, in C order), a picture's samples, numbers as text, or raw bytes with --dtype.
/// `-` is standard input or output. Array results are .npy, or .csv, .tsv, .txt, .tif or .raw by name; without -o, a summary is printed.
#[derive(Parser)]
#[command(name = "upsweep", version)]
#[command(after_help = examples(&["demo", "sort depths.npy -o sorted.npy", "help encode"]))]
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
    #[command(after_help = examples(&["demo", "--device gpu demo photo.jpg"]))]
    Demo {
        /// The picture to work on, in place of a generated one
        picture: Option<PathBuf>,
        #[command(flatten)]
        pages: PagesFlag,
    },
    /// List the CPU and the GPUs
    #[command(after_help = examples(&["devices"]))]
    Devices,
    /// Run known answers through every family of kernels, and print a report for a bug tracker
    #[command(after_help = examples(&["check", "--device cpu check --json"]))]
    Check {
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
    },
    /// Write every kernel as WGSL, SPIR-V, HLSL and MSL; needs no GPU
    #[command(after_help = examples(&["kernels shaders"]))]
    Kernels(KernelsArgs),
    /// Time the benchmark cases, and check their results
    #[command(after_help = examples(&["bench sort-u32 scan-u32 --size 20", "--device cpu bench --json"]))]
    Bench(BenchArgs),
    /// Print the sum, the minimum or maximum, or its index
    #[command(after_help = examples(&["reduce depths.npy --op argmax", "reduce samples.raw --dtype u16"]))]
    Reduce(ReduceArgs),
    /// Running sum, minimum or maximum
    #[command(after_help = examples(&["scan sizes.npy --exclusive -o offsets.npy"]))]
    Scan(ScanArgs),
    /// Count the elements in each bin
    #[command(after_help = examples(&["histogram photo.jpg --per-channel --plot levels.png", "histogram depths.npy --bins 64 --range 0 1 -o counts.npy"]))]
    Histogram(HistogramArgs),
    /// Keep the elements where a mask is not zero
    #[command(after_help = examples(&["select depths.npy --mask visible.npy -o kept.npy"]))]
    Select(SelectArgs),
    /// Sort, stably, with NaNs last
    #[command(after_help = examples(&["sort depths.npy --indices -o order.npy", "sort depths.npy --descending --top 10"]))]
    Sort(SortArgs),
    /// List the different elements, in order, and count them
    #[command(after_help = examples(&["unique sizes.npy -o values.npy --counts counts.npy"]))]
    Unique(UniqueArgs),
    /// Encode runs of equal elements as values and lengths
    #[command(after_help = examples(&["rle visible.npy --values values.npy --lengths lengths.npy"]))]
    Rle(RleArgs),
    /// Compress an array of numbers, or any file, losslessly
    #[command(after_help = examples(&["compress samples.raw -o samples.upz", "compress samples.raw --dtype u16 --row 100 -o rows.upz", "compress samples.raw --method rle16 -o runs.upz"]))]
    Compress(CompressArgs),
    /// Restore a compressed file
    #[command(after_help = examples(&["decompress samples.upz -o restored.raw"]))]
    Decompress(Streams),
    /// Encode a picture or a clip with the codec
    #[command(after_help = examples(&["encode photo.jpg --quality 85 -o photo.ups", "encode clip.y4m --bpp 1.5 --preset best -o clip.ups"]))]
    Encode(EncodeArgs),
    /// Decode to a picture or a clip
    #[command(after_help = examples(&["decode photo.ups -o decoded.png", "decode clip.ups -o decoded.y4m"]))]
    Decode(DecodeArgs),
    /// Check a compressed or encoded file, and say what it holds
    #[command(after_help = examples(&["info clip.ups --json"]))]
    Info(InfoArgs),
    /// Cross-correlate two pictures, summed over their channels
    #[command(after_help = examples(&["correlate photo.jpg icon.png --offsets 20 30 -o surface.npy"]))]
    Correlate(CorrelateArgs),
    /// Find a template in a picture
    #[command(after_help = examples(&["match photo.jpg icon.png --top 5 --threshold 0.9 --json", "match photo.jpg icon.png --draw found.png"]))]
    Match(MatchArgs),
    /// Find how pictures have moved from a reference, and move them back
    #[command(after_help = examples(&["register photo.jpg moved.png --json", "register photo.jpg moved.png --model rigid -o steady.png"]))]
    Register(RegisterArgs),
    /// Resize a picture, a Y4M clip or raw YUV
    #[command(after_help = examples(&["resize photo.jpg --size 640x360 -o small.png", "resize clip.y4m --size 320x180 --filter area -o small.y4m"]))]
    Resize(ResizeArgs),
    /// Spread the levels of a picture, or of each frame of a clip, from black to white
    #[command(after_help = examples(&["equalize photo.jpg -o spread.png"]))]
    Equalize(FrameArgs),
    /// Print the script that completes commands and flags in a shell
    #[command(after_help = examples(&["completions bash > ~/.local/share/bash-completion/completions/upsweep", "completions fish > ~/.config/fish/completions/upsweep.fish"]))]
    Completions {
        /// The shell to print it for
        shell: clap_complete::Shell,
    },
}

fn examples(commands: &[&str]) -> String {
    commands.iter().fold("Examples:".to_owned(), |text, command| text + "\n  upsweep " + command)
}

#[derive(clap::Args)]
pub struct Input {
    /// A .npy file, a picture, numbers as text or CSV, raw bytes, or `-`
    #[arg(value_name = "IN")]
    pub path: PathBuf,
    /// Read IN as raw little-endian elements of this type
    #[arg(long)]
    pub dtype: Option<Dtype>,
    #[command(flatten)]
    pub pages: PagesFlag,
}

#[derive(clap::Args)]
pub struct Output {
    /// The file to write: .npy, .csv, .tsv, .txt, .tif or .raw. `-` is .npy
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
    /// Draw the histogram into this file: .svg, or .png or another picture
    #[arg(long, value_name = "PICTURE")]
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
    /// Sort along the last axis, each row by itself; an index then counts within its row
    #[arg(long)]
    pub per_row: bool,
}

#[derive(clap::Args)]
pub struct UniqueArgs {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub output: Output,
    /// The file for how often each occurs
    #[arg(long, value_name = "OUT")]
    pub counts: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct RleArgs {
    #[command(flatten)]
    pub input: Input,
    /// The file for the element of each run
    #[arg(long, value_name = "OUT")]
    pub values: Option<PathBuf>,
    /// The file for the length of each run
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
    /// How blocks are coded; one that would not shrink is stored [default: numbers for a .npy file or with --dtype,
    /// else ans]
    #[arg(long)]
    pub method: Option<MethodName>,
    /// The type of the numbers, which are little-endian; a .npy file brings its own
    #[arg(long)]
    pub dtype: Option<Dtype>,
    /// The numbers of each channel in a row, so that they can be predicted from the row above
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub row: Option<u32>,
    /// The number of interleaved channels
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub channels: Option<u32>,
    /// The version of the format; 1 has no typed numbers
    #[arg(long, value_name = "VERSION", default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..=2))]
    pub format: u16,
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
    /// Typed numbers, with a model for each block
    Numbers,
}

#[derive(clap::Args)]
pub struct InfoArgs {
    /// A .upz or .ups file, or `-`
    pub file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

pub fn sides(text: &str) -> Result<(u32, u32)> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    sides.context("not a size such as 1920x1080")
}
