//! Joins WGSL files into one module, with generated declarations in front.
//!
//! Rust declares a kernel's constants, buffers and parameters once, by name, and the WGSL for them
//! is generated, so the two sides cannot drift apart. A buffer `x` is an `array<u32>` whose slice
//! starts at element `params.x_at`. The files supply `fn main(group: u32)`, which every thread of
//! workgroups `0..params.groups` runs.

use std::fmt::Write;

use wgpu::Features;

use crate::kernel::Kernel;
use crate::tuning::Shape;
use crate::{Gpu, Result, wgsl};

/// The source of one kernel, being put together.
#[must_use]
pub struct Program<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) name: &'static str,
    pub(crate) shape: Shape,
    /// Name and WGSL element type.
    pub(crate) buffers: Vec<(&'static str, &'static str)>,
    pub(crate) params: Vec<&'static str>,
    constants: String,
    files: Vec<&'a str>,
}

impl<'a> Program<'a> {
    /// A program that knows `WORKGROUP`, `ITEMS`, their product `TILE`, and `thread`.
    pub fn new(gpu: &'a Gpu, name: &'static str, shape: Shape) -> Self {
        let entry = if gpu.has(Features::SUBGROUP) { wgsl::ENTRY_SUBGROUPS } else { wgsl::ENTRY };
        let (buffers, constants) = Default::default();
        Self { gpu, name, shape, buffers, params: vec!["groups"], constants, files: vec![entry] }
            .constant("WORKGROUP", shape.workgroup)
            .constant("ITEMS", shape.items)
            .constant("TILE", shape.workgroup * shape.items)
    }

    /// Declares `const name: u32`.
    pub fn constant(mut self, name: &str, value: u32) -> Self {
        let _ = writeln!(self.constants, "const {name} = {value}u;");
        self
    }

    /// Declares `const name: bool`.
    pub fn flag(mut self, name: &str, value: bool) -> Self {
        let _ = writeln!(self.constants, "const {name} = {value};");
        self
    }

    /// Declares buffers of words.
    pub fn buffers(mut self, names: &[&'static str]) -> Self {
        self.buffers.extend(names.iter().map(|&name| (name, "u32")));
        self
    }

    /// Declares a buffer of atomic words.
    pub fn atomics(mut self, name: &'static str) -> Self {
        self.buffers.push((name, "atomic<u32>"));
        self
    }

    /// Declares `u32` fields of `params`, set anew for each dispatch.
    pub fn params(mut self, names: &[&'static str]) -> Self {
        self.params.extend(names);
        self
    }

    /// Adds a file of WGSL.
    pub fn include(mut self, file: &'a str) -> Self {
        self.files.push(file);
        self
    }

    /// Adds `given_length()`, which [`crate::steps::Call::length`] feeds.
    pub fn with_length(self) -> Self {
        self.buffers(&["length_word"])
            .params(&["length_bound", "length_on_gpu"])
            .include(wgsl::LENGTH)
    }

    /// Adds `scan_workgroup()`, over the `Value`, `identity()` and `combine()` of another file.
    pub fn with_workgroup_scan(self) -> Self {
        let subgroups = self.gpu.has(Features::SUBGROUP);
        self.include(wgsl::SCAN_IN_MEMORY).include(if subgroups {
            wgsl::SCAN_SUBGROUPS
        } else {
            wgsl::SCAN_NO_SUBGROUPS
        })
    }

    /// Adds `sync_lanes()`, the cheapest barrier among a run of neighbouring threads.
    pub fn with_lane_barrier(self) -> Self {
        let narrow =
            self.shape.subgroup_barrier && self.gpu.has(Features::SUBGROUP | Features::SUBGROUP_BARRIER);
        self.include(if narrow { wgsl::SYNC_SUBGROUP } else { wgsl::SYNC_WORKGROUP })
    }

    /// Adds the `state` buffer of [`crate::chain::Chain`], `claim_tile()` and flagged words.
    pub fn with_chain(self) -> Self {
        let (window, tuning) = (self.shape.window, &self.gpu.tuning);
        self.atomics("state")
            .constant("HEADER", crate::chain::HEADER_WORDS as u32)
            .constant("WINDOW", window)
            .constant("POLLS", tuning.polls)
            .flag("WITHHOLD", tuning.withhold)
            .include(wgsl::CHAIN)
    }

    /// Adds all that a single-pass scan is made of: tiles, the workgroup scan and `look_back()`.
    pub fn with_look_back(self) -> Self {
        self.with_chain().with_workgroup_scan().include(wgsl::TILE).include(wgsl::LOOK_BACK)
    }

    /// Compiles the program, or finds it already compiled.
    pub fn compile(self) -> Result<Kernel> {
        Kernel::cached(&self)
    }

    pub(crate) fn source(&self, immediates: bool) -> String {
        let mut text = self.constants.clone();
        text.push_str("struct Params {\n");
        for (name, _) in &self.buffers {
            let _ = writeln!(text, "    {name}_at: u32,");
        }
        for name in &self.params {
            let _ = writeln!(text, "    {name}: u32,");
        }
        text.push_str("}\n");
        // Inputs are `read_write` too: wgpu tracks use by whole buffer, and would otherwise refuse
        // an input and an output that are different slices of one buffer.
        for (slot, (name, element)) in self.buffers.iter().enumerate() {
            let place = format!("@group(0) @binding({slot})");
            let _ = writeln!(text, "{place} var<storage, read_write> {name}: array<{element}>;");
        }
        let _ = if immediates {
            writeln!(text, "var<immediate> params: Params;")
        } else {
            writeln!(text, "@group(0) @binding({}) var<uniform> params: Params;", self.buffers.len())
        };
        for file in &self.files {
            if self.shape.unroll {
                unroll_item_loops(file, self.shape.items, &mut text);
            } else {
                text.push_str(file);
            }
        }
        text
    }
}

/// Copies `file` to `text`, with each loop over a thread's items written out in full. WGSL has no
/// way to ask for that, and an array stays in registers only while every index is a constant.
fn unroll_item_loops(file: &str, items: u32, text: &mut String) {
    let mut lines = file.lines();
    while let Some(line) = lines.next() {
        let Some(indent) = line.strip_suffix("for (var i = 0u; i < ITEMS; i++) {") else {
            let _ = writeln!(text, "{line}");
            continue;
        };
        let closing = format!("{indent}}}");
        let body = lines.by_ref().take_while(|line| *line != closing).collect::<Vec<_>>().join("\n");
        for item in 0..items {
            let _ = writeln!(text, "{indent}{{ const i = {item}u;\n{body}\n{closing}");
        }
    }
}
