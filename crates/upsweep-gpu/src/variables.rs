//! The variables that a caller's WGSL may declare. They form a kernel's second bind group.

use naga::{
    AddressSpace, GlobalVariable, ImageClass, ImageDimension, Module, StorageAccess, TypeInner,
};

/// The bind group that a snippet declares its variables in.
pub(crate) const GROUP: u32 = 1;

/// Whether a plan can bind it: a uniform, read-only storage, or a 2D texture that `textureLoad` reads.
pub(crate) fn is_bindable(module: &Module, global: &GlobalVariable) -> bool {
    let is_in_group = global.binding.as_ref().is_some_and(|place| place.group == GROUP);
    is_in_group
        && match (global.space, &module.types[global.ty].inner) {
            (AddressSpace::Uniform | AddressSpace::Storage { access: StorageAccess::LOAD }, _) => {
                true
            }
            (_, TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class }) => {
                matches!(
                    class,
                    ImageClass::Sampled { multi: false, .. } | ImageClass::Depth { multi: false }
                )
            }
            _ => false,
        }
}

/// How many storage buffers a kernel declares, in all its bind groups.
pub(crate) fn storage_buffers(module: &Module) -> u32 {
    let spaces = module.global_variables.iter().map(|(_, global)| global.space);
    spaces.filter(|space| matches!(space, AddressSpace::Storage { .. })).count() as u32
}
