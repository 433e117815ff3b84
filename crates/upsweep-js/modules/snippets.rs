//! The plans that take the caller's WGSL. naga checks that, and is larger than all the rest.

use upsweep_js::Plan;
use wasm_bindgen::prelude::*;

/// Builds the plan of this name.
#[wasm_bindgen]
pub fn build(device: &str, name: &str, options: &str) -> Result<Plan, JsError> {
    Ok(Plan::with_snippet(device, name, options)?)
}
