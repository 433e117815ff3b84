//! Joins WGSL files into one module, with generated declarations in front.
//!
//! Rust declares a kernel's constants, buffers and parameters once, by name, and the WGSL for them
//! is generated, so the two sides cannot drift apart. A buffer `x` is an `array<u32>` whose slice
//! starts at element `params.x_at`. The files supply `fn main(group: u32)`, which every thread of
//! workgroups `0..params.groups` runs.

use std::fmt::Write;

use wgpu::Features;

use crate::kernel::{Checks, Kernel};
use crate::tuning::{Shape, Subgroups};
use crate::unroll::unrolled;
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
    /// The buffers that are bound a second time, as vectors.
    pub(crate) viewed: Vec<usize>,
    constants: Vec<(&'static str, u32)>,
    body: String,
    uses_f64: bool,
    unrolls: bool,
    pub(crate) checks: Checks,
}

impl<'a> Program<'a> {
    /// A program that knows `WORKGROUP`, `ITEMS`, their product `TILE`, the `ROWS` of four
    /// items, and `thread`. It keeps all of wgpu's run-time checks.
    pub fn new(gpu: &'a Gpu, name: &'static str, shape: Shape) -> Self {
        let (buffers, viewed, constants, body, uses_f64) = Default::default();
        let (params, unrolls, checks) = (vec!["groups"], true, Checks::All);
        let program = Self {
            gpu,
            name,
            shape,
            buffers,
            params,
            viewed,
            constants,
            body,
            uses_f64,
            unrolls,
            checks,
        };
        let program = match gpu.subgroups() {
            Subgroups::Unused => program.include(wgsl::ENTRY),
            Subgroups::Native => {
                program.include(wgsl::NUMBER_THREADS).include(wgsl::ENTRY_SUBGROUPS)
            }
            #[cfg(feature = "testing")]
            Subgroups::Emulated(emulation) => {
                emulation.add_to(program.include(wgsl::NUMBER_THREADS))
            }
        };
        program
            .constant("WORKGROUP", shape.workgroup)
            .constant("ITEMS", shape.items)
            .constant("ROWS", shape.items / 4)
            .constant("TILE", shape.workgroup * shape.items)
    }

    /// [`Program::new`] without the counter that wgpu puts in each loop, which keeps drivers from unrolling it.
    ///
    /// # Safety
    ///
    /// Unless the program is later made [`Program::fully_checked`], every loop that is added to it must end, whatever
    /// its buffers hold and whatever its shape is, given that no entry of the shape is 0.
    pub unsafe fn trusted(gpu: &'a Gpu, name: &'static str, shape: Shape) -> Self {
        let stands_still = [shape.workgroup, shape.items, shape.window].contains(&0);
        let checks = if stands_still { Checks::All } else { Checks::Bounds };
        Self { checks, ..Self::new(gpu, name, shape) }
    }

    /// Leaves out all of wgpu's run-time checks.
    ///
    /// # Safety
    ///
    /// Every loop must end and every index must be in range, in every dispatch of the kernel.
    pub unsafe fn without_bounds_checks(self) -> Self {
        Self { checks: Checks::None, ..self }
    }

    /// Declares `const name: u32`.
    pub fn constant(mut self, name: &'static str, value: u32) -> Self {
        self.constants.push((name, value));
        let _ = writeln!(self.body, "const {name} = {value}u;");
        self
    }

    /// Declares `const name: bool`.
    pub fn flag(mut self, name: &str, value: bool) -> Self {
        let _ = writeln!(self.body, "const {name} = {value};");
        self
    }

    /// Declares `const name`, a float.
    pub fn real(mut self, name: &str, value: f32) -> Self {
        let _ = writeln!(self.body, "const {name} = {value:e};");
        self
    }

    /// Declares a buffer of any WGSL type. One of more than a word, other than `vec2<u32>`, must be bound from its start.
    pub fn typed(mut self, name: &'static str, element: &'static str) -> Self {
        self.buffers.push((name, element));
        self
    }

    /// Declares buffers of words.
    pub fn buffers(mut self, names: &[&'static str]) -> Self {
        self.buffers.extend(names.iter().map(|&name| (name, "u32")));
        self
    }

    /// Declares a buffer of `vec4<u32>`, to be bound from its start.
    pub fn vectors(self, name: &'static str) -> Self {
        self.typed(name, "vec4<u32>")
    }

    /// Declares a buffer of atomic words.
    pub fn atomics(self, name: &'static str) -> Self {
        self.typed(name, "atomic<u32>")
    }

    /// Declares `u32` fields of `params`, set anew for each dispatch.
    pub fn params(mut self, names: &[&'static str]) -> Self {
        self.params.extend(names);
        self
    }

    /// Adds a file of WGSL.
    pub fn include(mut self, file: &str) -> Self {
        self.body.push_str(file);
        self
    }

    /// Declares a buffer of words, with functions that move four of them at a time.
    pub fn quads(self, name: &'static str) -> Self {
        self.quads_while_they_fit(&[name])
    }

    /// [`Program::quads`] for each, of which the first have vectors while bindings last. No buffer may follow.
    pub fn quads_while_they_fit(mut self, names: &[&'static str]) -> Self {
        let first = self.buffers.len();
        self = self.buffers(names);
        for (slot, name) in (first..).zip(names) {
            let vectors =
                self.gpu.tuning.may_alias && self.storage_bindings() < crate::steps::MAX_BUFFERS;
            self.viewed.extend(vectors.then_some(slot));
            self = self.include_for(name, if vectors { wgsl::QUADS } else { wgsl::QUADS_BY_WORD });
        }
        self
    }

    /// Adds `load_tile()` and `items`, for a buffer declared by [`Program::quads`].
    pub fn with_tile_of(self, buffer: &str) -> Self {
        self.include_for(buffer, wgsl::WORDS_IN).with_tile()
    }

    /// Adds `load_tile()` and `items`, for another source such as [`Program::with_bytes_in`].
    pub fn with_tile(self) -> Self {
        self.include(wgsl::TILE)
    }

    /// Declares `input`, to be bound as bytes and read as elements of `width` bytes.
    pub fn with_bytes_in(self, width: usize) -> Self {
        self.buffers(&["input"]).constant("WIDTH", width as u32).include(wgsl::BYTES_IN)
    }

    /// Declares `output`, to be bound as bytes and written by `put_bytes()`.
    pub fn with_bytes_out(self) -> Self {
        self.atomics("output").include(wgsl::BYTES_OUT)
    }

    /// Adds `team_votes()`, a ballot among 32 threads whatever the size of a subgroup.
    pub fn with_team_votes(self) -> Self {
        let votes = match self.gpu.subgroups() {
            Subgroups::Unused => wgsl::VOTES_NO_SUBGROUPS,
            _ => wgsl::VOTES_SUBGROUPS,
        };
        self.include(wgsl::VOTES_IN_MEMORY).include(votes)
    }

    /// Adds `as_rounded()`, across which no compiler can regroup floats.
    pub fn with_fixed_rounding(self) -> Self {
        self.params(&["zero"]).include(wgsl::ROUNDED)
    }

    /// Keeps all of wgpu's run-time checks, as a kernel that reads untrusted data must. Only loops
    /// marked `// unroll` are then unrolled.
    pub fn fully_checked(mut self) -> Self {
        self.checks = Checks::All;
        self
    }

    /// Leaves its loops as they are where FXC would compile it, which then takes under half as long.
    /// No loop in it may index a vector or a struct's array to write to it, since FXC refuses that.
    pub fn rolled_for_fxc(self) -> Self {
        Self { unrolls: !self.gpu.tuning.for_fxc, ..self }
    }

    /// Says whether its files use `f64`.
    pub fn with_f64(self, uses_f64: bool) -> Self {
        Self { uses_f64, ..self }
    }

    /// WGSL cannot pass a buffer to a function, so a file is written for one called `BUFFER`.
    fn include_for(self, buffer: &str, file: &str) -> Self {
        self.include(&file.replace("BUFFER", buffer))
    }

    /// Adds `given_length()`, which [`crate::steps::Call::length`] feeds.
    pub fn with_length(self) -> Self {
        self.buffers(&["length_word"])
            .params(&["length_bound", "length_on_gpu"])
            .include(wgsl::LENGTH)
    }

    /// Adds `given_length()` and `second_length()`, which [`crate::steps::Call::two_lengths`] feeds.
    pub fn with_two_lengths(self) -> Self {
        self.with_length()
            .buffers(&["second_word"])
            .params(&["second_bound", "second_on_gpu", "second_beside"])
            .include(wgsl::SECOND_LENGTH)
    }

    /// Adds `scan_workgroup()`, over the `Value`, `identity()` and `combine()` of another file.
    pub fn with_workgroup_scan(self) -> Self {
        self.include(wgsl::PICK).with_scan_by(wgsl::SHUFFLE_UP)
    }

    /// `shuffle_up` is the file that defines that function by subgroup operations.
    fn with_scan_by(self, shuffle_up: &str) -> Self {
        let program = self.include(wgsl::SCAN_IN_MEMORY);
        match program.gpu.subgroups() {
            Subgroups::Unused => program.include(wgsl::SCAN_NO_SUBGROUPS),
            Subgroups::Native => program.include(wgsl::SCAN_SUBGROUPS).include(shuffle_up),
            #[cfg(feature = "testing")]
            Subgroups::Emulated(_) => {
                program.include(wgsl::SCAN_SUBGROUPS).include(crate::emulation::SHUFFLE_UP)
            }
        }
    }

    /// Adds `sync_lanes()`, the cheapest barrier among a run of neighbouring threads.
    pub fn with_lane_barrier(self) -> Self {
        let narrow =
            self.gpu.subgroups() == Subgroups::Native && self.gpu.has(Features::SUBGROUP_BARRIER);
        self.include(if narrow { wgsl::SYNC_SUBGROUP } else { wgsl::SYNC_WORKGROUP })
    }

    /// Adds the `state` buffer of [`crate::chain::Chain`] and flagged words.
    pub fn with_chain(self) -> Self {
        let (window, tuning) = (self.shape.window, &self.gpu.tuning);
        self.atomics("state")
            .constant("HEADER", crate::chain::HEADER_WORDS as u32)
            .constant("WINDOW", window)
            .constant("POLLS", tuning.polls)
            .flag("WITHHOLD", tuning.withhold)
            .include(wgsl::CHAIN)
    }

    /// Adds `claim_tile()` and `look_back()`, with the chain and the workgroup scan that they need.
    pub fn with_look_back(self) -> Self {
        self.with_tile_state(crate::chain::TILE_WORDS)
            .with_workgroup_scan()
            .include(wgsl::LOOK_BACK)
    }

    fn with_tile_state(self, tile_words: usize) -> Self {
        self.with_chain()
            .constant("TILE_STATE", tile_words as u32)
            .constant("LENGTH_IN_STATE", crate::chain::LENGTH_IN_STATE)
            .params(&["known_length"])
    }

    /// [`Program::with_look_back`] where `Value` is a struct, and a tile has so many words of state.
    /// WGSL neither selects nor shuffles a struct, so it needs `pick()`, and `shuffle_up()` from that file.
    pub fn with_look_back_of_structs(self, tile_words: usize, shuffle_up: &str) -> Self {
        self.with_tile_state(tile_words).with_scan_by(shuffle_up).include(wgsl::LOOK_BACK)
    }

    /// Compiles the program, or finds it already compiled.
    pub fn compile(self) -> Result<Kernel> {
        Kernel::cached(&self)
    }

    pub(crate) fn storage_bindings(&self) -> usize {
        self.buffers.len() + self.viewed.len()
    }

    pub(crate) fn source(&self, immediates: bool) -> String {
        // naga 31 needs this directive, and naga 30 refuses it.
        let asks_for_f64 = cfg!(feature = "wgpu-31") && self.uses_f64;
        let mut text = String::from(if asks_for_f64 { "enable wgpu_f64;\n" } else { "" });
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
        let words = self.buffers.iter().map(|&(name, element)| (name.to_owned(), element));
        let views = self
            .viewed
            .iter()
            .map(|&slot| (format!("{}_as_vectors", self.buffers[slot].0), "vec4<u32>"));
        for (slot, (name, element)) in words.chain(views).enumerate() {
            let place = format!("@group(0) @binding({slot})");
            let _ = writeln!(text, "{place} var<storage, read_write> {name}: array<{element}>;");
        }
        let _ = if immediates {
            writeln!(text, "var<immediate> params: Params;")
        } else {
            writeln!(
                text,
                "@group(0) @binding({}) var<uniform> params: Params;",
                self.storage_bindings()
            )
        };
        if self.unrolls { text + &unrolled(&self.body, &self.constants) } else { text + &self.body }
    }
}
