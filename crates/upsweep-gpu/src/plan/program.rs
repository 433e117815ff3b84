//! From a kernel's module and its constants to a compiled kernel.

use std::any::Any;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use upsweep_wesl::{Linked, Linker, Module};

use super::interface::{Constants, Interface};
use super::{Player, Shape, Subgroups};
use crate::Result;
use crate::shaders::block::{entry, thread, tile_state, warp};
use crate::shaders::util::{dispatch, input_words, output_words};

/// Which of the run-time checks that WebGPU requires a kernel keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Checks {
    /// None of them.
    None,
    /// Indices are checked, but loops do not count their turns. That counter keeps drivers from unrolling a loop, and
    /// so keeps arrays out of registers, which costs up to four times on NVIDIA.
    Bounds,
    /// All of them.
    #[default]
    All,
}

/// All that decides a kernel's code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The path of the module that has `fn main`.
    pub kernel: &'static str,
    /// The threads in a workgroup.
    pub workgroup: u32,
    /// Which checks it keeps.
    pub checks: Checks,
    modules: Vec<&'static Module>,
    sources: Vec<(&'static str, String)>,
    constants: BTreeMap<&'static str, String>,
    keeps_loops: bool,
}

impl Variant {
    /// What profiles and errors call it: its module's path within the crate.
    pub fn name(&self) -> &'static str {
        self.kernel.split_once("::").map_or(self.kernel, |(_, name)| name)
    }

    /// Its WGSL.
    pub fn link(&self) -> std::result::Result<Linked, upsweep_wesl::Error> {
        let mut linker = Linker::default();
        self.sources.iter().for_each(|(path, text)| linker.add_source(path, text));
        for module in self.modules.iter().chain([&&entry::MODULE]) {
            linker.add_module(module, !self.keeps_loops);
        }
        self.constants.iter().for_each(|(name, value)| linker.set_constant(name, value));
        linker.link(entry::MODULE.path, self.kernel)
    }

    /// Each name in `constants::`, with its value.
    pub fn constants(&self) -> impl Iterator<Item = (&str, &str)> {
        self.constants.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// The modules that were written at run time, each with its text.
    pub fn sources(&self) -> &[(&'static str, String)] {
        &self.sources
    }
}

/// A variant that a player has compiled.
#[derive(Debug)]
pub struct Compiled {
    /// See [`Variant::name`].
    pub name: &'static str,
    /// The numbers of the storage buffers that it uses.
    pub storage_bindings: Vec<u32>,
    /// Whatever the player needs to dispatch it.
    pub pipeline: Box<dyn Any + Send + Sync>,
}

/// A compiled kernel that can only be dispatched with its own `Args`. Each kernel's module has an alias of it.
#[derive(Debug)]
pub struct Kernel<I>(pub(super) Arc<Compiled>, PhantomData<I>);

/// The constants of one or more kernels, being gathered.
#[derive(Clone)]
#[must_use]
pub struct Program<'a> {
    gpu: &'a dyn Player,
    variant: Variant,
}

impl<'a> Program<'a> {
    /// Starts with the constants of the shape and of the device. It keeps all run-time checks.
    pub fn new(gpu: &'a dyn Player, shape: Shape) -> Self {
        let (Shape { workgroup, items, window, .. }, tuning) = (shape, gpu.tuning());
        let program = Self { gpu, variant: Variant { workgroup, ..Variant::default() } };
        #[cfg(feature = "testing")]
        let program = match gpu.subgroups() {
            Subgroups::Emulated(emulation) => program.with(emulation.constants()),
            _ => program,
        };
        let subgroups = gpu.subgroups() != Subgroups::Unused;
        let subgroup_barrier =
            gpu.subgroups() == Subgroups::Native && gpu.profile().has_subgroup_barrier;
        program
            .with(thread::Constants { workgroup, items })
            .with(entry::Constants {
                subgroups,
                checks_uniformity: gpu.profile().checks_uniformity,
                callers_kernel: false,
                grid_width: gpu.profile().grid_width(),
            })
            .with(warp::Constants { subgroup_barrier })
            .with(tile_state::Constants { window, polls: tuning.polls, withhold: tuning.withhold })
            .with(dispatch::Constants { immediates: gpu.profile().has_immediates })
            .with(input_words::Constants { input_as_vectors: tuning.may_alias })
            .with(output_words::Constants { output_as_vectors: tuning.may_alias, in_place: false })
    }

    /// [`Program::new`] with only [`Checks::Bounds`].
    ///
    /// # Safety
    ///
    /// Unless the program is later made [`Program::fully_checked`], every loop of each kernel that is compiled from it
    /// must end, whatever its buffers hold and whatever its shape is, given that no entry of the shape is 0.
    pub unsafe fn trusted(gpu: &'a dyn Player, shape: Shape) -> Self {
        let stands_still = [shape.workgroup, shape.items, shape.window].contains(&0);
        Self::new(gpu, shape).checking(if stands_still { Checks::All } else { Checks::Bounds })
    }

    /// Leaves out all run-time checks.
    ///
    /// # Safety
    ///
    /// Every loop must end and every index must be in range, in every dispatch of the kernel.
    pub unsafe fn without_bounds_checks(self) -> Self {
        self.checking(Checks::None)
    }

    /// Keeps all run-time checks, as a kernel that reads untrusted data must. Only loops that are marked `// unroll`
    /// are then unrolled.
    pub fn fully_checked(self) -> Self {
        self.checking(Checks::All)
    }

    fn checking(mut self, checks: Checks) -> Self {
        self.variant.checks = checks;
        self
    }

    /// Sets the constants of one module, in place of any earlier values.
    pub fn with(mut self, constants: impl Constants) -> Self {
        self.variant.constants.extend(constants.values());
        self
    }

    /// Adds a module that was written at run time.
    pub fn with_source(mut self, path: &'static str, text: String) -> Self {
        self.variant.sources.push((path, text));
        self
    }

    /// Leaves marked loops as they are where FXC would compile the kernel, which then takes under half as long. No loop
    /// in it may index a vector or a struct's array to write to it, since FXC refuses that.
    pub fn rolled_for_fxc(mut self) -> Self {
        self.variant.keeps_loops = self.gpu.tuning().for_fxc;
        self
    }

    /// Compiles the kernel that the result's type names, or finds it already compiled.
    pub fn compile<I: Interface>(&self) -> Result<Kernel<I>> {
        let variant = self.variant_of(I::module().path, &[I::module()]);
        Ok(Kernel(self.gpu.compile(variant)?, PhantomData))
    }

    /// The variant whose `fn main` is in the module `kernel`, and which can import from `modules`.
    pub fn variant_of(&self, kernel: &'static str, modules: &[&'static Module]) -> Variant {
        Variant { kernel, modules: modules.to_vec(), ..self.variant.clone() }
    }
}
