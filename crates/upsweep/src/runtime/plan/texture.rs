//! What the plans that read a texture share.

use upsweep_gpu::plan::{Length, Steps};

use super::Handle;
use crate::types::custom::Code;
use crate::wgpu::TextureView;
use crate::{Error, Recorder, Recording, Result, SortKey};

/// As in `texels.wesl`.
const VARIABLE: &str = "upsweep_texture";

/// The caller's `transform`, if the plan reads a texture and not slices of `T`.
pub(crate) fn code<T: SortKey>(wgsl: Option<&str>) -> Result<Code> {
    if wgsl.is_some() && T::WIDTH != 32 {
        let reason =
            format!("a texel's `transform` gives `f32`, `u32` or `i32`, not `{}`", T::NAME);
        return Err(Error::invalid("element", reason));
    }
    wgsl.map_or_else(|| Ok(Code::default()), Code::of_texels)
}

/// Checks that a plan is given the kind of input that it was built for.
pub(crate) fn check_input(reads_texture: bool, is_texture: bool) -> Result<()> {
    let reason = match (reads_texture, is_texture) {
        (true, false) => "the plan reads a texture, and no slice",
        (false, true) => "the plan reads slices: call `texture` before `build`",
        _ => return Ok(()),
    };
    Err(Error::invalid("input", reason))
}

/// Records the dispatches that `add` makes for a length that no mip level of the texture exceeds.
pub(crate) fn record<'a>(
    handle: &'a Handle,
    encoder: &mut dyn Recorder<impl Sized>,
    view: &TextureView,
    add: impl FnOnce(&mut Steps<'a>, Length<'a>),
) -> Result<()> {
    let recording = Recording::new(encoder);
    let arguments = recording.cloned_arguments().texture(VARIABLE, view);
    let texels = view.texture().width() as usize * view.texture().height() as usize;
    let length = Length::exactly(texels.min(super::MAX_LEN));
    super::record(handle, &mut recording.arguments(&arguments), &[], |steps| add(steps, length))
}
