//! A kernel as naga's IR, where it is measured and where a fault of naga's is worked around.

use naga::{AddressSpace, Barrier, Block, Module, Statement};

use crate::{GpuError, Result};

pub(crate) fn parse(source: &str) -> Result<Module> {
    naga::front::wgsl::parse_str(source)
        .map_err(|error| GpuError::failed(error.emit_to_string(source)))
}

/// The workgroup memory that a kernel declares, as WebGPU counts it.
pub(crate) fn workgroup_bytes(module: &Module) -> u32 {
    let globals = module.global_variables.iter().map(|(_, global)| global);
    let shared = globals.filter(|global| global.space == AddressSpace::WorkGroup);
    shared
        .map(|global| module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16))
        .sum()
}

/// The size of a kernel's `Params`.
pub(crate) fn param_bytes(module: &Module) -> u32 {
    let mut globals = module.global_variables.iter().map(|(_, global)| global);
    let params = globals.find(|global| match global.space {
        AddressSpace::Uniform => global.binding.as_ref().is_some_and(|place| place.group == 0),
        space => space == AddressSpace::Immediate,
    });
    params.map_or(0, |params| module.types[params.ty].inner.size(module.to_ctx()))
}

/// Makes each `subgroupBarrier()` order workgroup memory. This is for SPIR-V alone.
///
/// naga writes it with no storage class that Vulkan knows, which orders nothing and which Vulkan forbids
/// (VUID-StandaloneSpirv-MemorySemantics-10870). With both flags, it writes a barrier over the subgroup for workgroup
/// memory. WGSL cannot say that, and in MSL the same flags would stop the whole workgroup.
pub(crate) fn order_subgroup_barriers(module: &mut Module) {
    for (_, function) in module.functions.iter_mut() {
        order_barriers_in(&mut function.body);
    }
}

fn order_barriers_in(block: &mut Block) {
    for statement in block.iter_mut() {
        match statement {
            Statement::ControlBarrier(flags) if flags.contains(Barrier::SUB_GROUP) => {
                flags.insert(Barrier::WORK_GROUP);
            }
            Statement::Block(inner) => order_barriers_in(inner),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                order_barriers_in(first);
                order_barriers_in(second);
            }
            Statement::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| order_barriers_in(&mut case.body));
            }
            _ => {}
        }
    }
}
