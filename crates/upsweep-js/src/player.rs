//! A player that only takes notes, for JavaScript to carry out.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use upsweep_gpu::GpuError;
use upsweep_gpu::plan::tuning::Needs;
use upsweep_gpu::plan::{
    Buffer, Compiled, Dispatch, Grid, Player, Profile, Scratch, Tuning, Variant,
};

use crate::fields::Fields;

type Result<T> = std::result::Result<T, GpuError>;

/// naga refuses these, and a browser needs them. The block scan shuffles in a loop whose bound is the same for a whole
/// subgroup, though the compiler cannot prove that.
const SUBGROUP_DIRECTIVES: &str =
    "enable subgroups;\nrequires subgroup_id;\ndiagnostic(off, subgroup_uniformity);\n";

/// WebGPU names a vendor, where the tuning table has its PCI number.
const VENDORS: [(&str, u32); 5] =
    [("nvidia", 0x10de), ("amd", 0x1002), ("intel", 0x8086), ("apple", 0x106b), ("google", 0x1ae0)];

/// A place in one of JavaScript's two lists of buffers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BufferNumber {
    /// Among those of a recording's arguments.
    Caller(u64),
    /// Among the plan's own.
    Scratch(usize),
}

impl BufferNumber {
    fn of(buffer: &dyn Buffer) -> Self {
        *(buffer as &dyn Any).downcast_ref().expect("a plan is played by the player that built it")
    }

    /// The plan's own buffers count down from -1.
    fn describe(self) -> i64 {
        match self {
            Self::Caller(number) => number as i64,
            Self::Scratch(number) => -1 - number as i64,
        }
    }
}

impl Buffer for BufferNumber {
    fn is(&self, other: &dyn Buffer) -> bool {
        *self == Self::of(other)
    }
}

/// What JavaScript knows one of the plan's own buffers by.
pub(crate) fn number_of(scratch: &Scratch) -> i64 {
    BufferNumber::of(scratch.memory()).describe()
}

/// As `Dispatch` in `planner.ts`. A frame may need new ones, and tuples are quicker to write and to read than objects.
type Described<'a> =
    (usize, Vec<(u32, Option<i64>, u64, u64)>, &'a [u32], [u32; 2], Option<(i64, u64)>);

#[derive(Default)]
struct Notes {
    compiled: Vec<(Variant, Arc<Compiled>)>,
    kernels: Vec<Value>,
    buffers: Vec<Value>,
}

pub(crate) struct Browser {
    profile: Profile,
    tuning: Tuning,
    notes: Mutex<Notes>,
}

impl Browser {
    pub fn new(device: &Fields) -> upsweep::Result<Self> {
        let limit = |name| device.needed_count(name).map(|limit| limit as u32);
        let available =
            Needs { threads: limit("threads")?, workgroup_bytes: limit("workgroupBytes")? };
        let profile = Profile {
            max_bytes: u64::from(limit("maxBytes")? & !3),
            workgroup_words: available.workgroup_bytes / 4,
            max_groups_per_dimension: limit("maxGroups")?,
            has_subgroups: device.flag("subgroups")?,
            has_subgroup_barrier: false,
            has_immediates: false,
            has_f64: false,
            checks_uniformity: true,
        };
        let vendor = device.text("vendor")?;
        let vendor =
            VENDORS.iter().find(|(name, _)| Some(*name) == vendor).map_or(0, |(_, number)| *number);
        let tuning = Tuning { may_alias: false, ..Tuning::for_adapter(vendor, "", available) };
        Ok(Self { profile, tuning, notes: Mutex::default() })
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take_resources(&self) -> (Vec<Value>, Vec<Value>) {
        let Notes { kernels, buffers, .. } = std::mem::take(&mut *self.notes());
        (kernels, buffers)
    }

    pub fn describe<'a>(&self, dispatch: &'a Dispatch) -> upsweep::Result<Described<'a>> {
        let number = |buffer| BufferNumber::of(buffer).describe();
        let bindings = dispatch.bindings(self)?.into_iter();
        let bindings =
            bindings.map(|own| (own.number, own.buffer.map(number), own.offset, own.size));
        let (grid, indirect) = match dispatch.grid(self)? {
            Grid::Direct(grid) => (grid, None),
            Grid::Indirect(buffer, offset) => ([0, 0], Some((number(buffer), offset))),
        };
        let params = dispatch.params();
        let used = params.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        let kernel =
            dispatch.kernel.pipeline.downcast_ref().expect("it was compiled by this player");
        Ok((*kernel, bindings.collect(), &params[..used], grid, indirect))
    }

    fn note_buffer(
        &self,
        name: &str,
        bytes: u64,
        contents: &[u32],
        is_indirect: bool,
    ) -> Arc<dyn Buffer> {
        let buffers = &mut self.notes().buffers;
        buffers.push(json!({ "name": name, "bytes": bytes, "contents": contents, "isIndirect": is_indirect }));
        Arc::new(BufferNumber::Scratch(buffers.len() - 1))
    }
}

impl Player for Browser {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    fn compile(&self, variant: Variant) -> Result<Arc<Compiled>> {
        let mut notes = self.notes();
        if let Some((_, kernel)) = notes.compiled.iter().find(|(other, _)| *other == variant) {
            return Ok(kernel.clone());
        }
        let linked = variant.link().map_err(|error| GpuError::Failed(error.to_string()))?;
        let directives = if self.profile.has_subgroups { SUBGROUP_DIRECTIVES } else { "" };
        let variables = linked.variables.iter();
        let variables = variables.map(
            |own| json!({ "name": own.name, "binding": own.binding, "space": own.address_space }),
        );
        let (name, pipeline) = (variant.name(), Box::new(notes.kernels.len()));
        notes.kernels.push(json!({
            "name": name,
            "wgsl": directives.to_owned() + &linked.wgsl,
            "variables": Vec::from_iter(variables),
        }));
        let kernel =
            Arc::new(Compiled { name, storage_bindings: linked.storage_bindings, pipeline });
        notes.compiled.push((variant, kernel.clone()));
        Ok(kernel)
    }

    fn allocate(
        &self,
        name: &'static str,
        bytes: u64,
        contents: &[u32],
    ) -> Result<Arc<dyn Buffer>> {
        Ok(self.note_buffer(name, bytes, contents, false))
    }

    fn allocate_indirect(&self, name: &'static str, bytes: u64) -> Option<Arc<dyn Buffer>> {
        Some(self.note_buffer(name, bytes, &[], true))
    }
}
