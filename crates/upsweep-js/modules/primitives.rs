//! The plans that take none of the caller's WGSL.

use upsweep_js::{Plan, plans};
use wasm_bindgen::prelude::*;

/// Builds the plan of this name.
#[wasm_bindgen]
pub fn build(device: &str, name: &str, options: &str) -> Result<Plan, JsError> {
    Ok(Plan::new(device, name, options, plans::primitive)?)
}

/// Checks the answers that the plan `selfTest` wrote.
#[wasm_bindgen(js_name = checkSelfTest)]
pub fn check_self_test(answers: &[u32]) -> Result<(), JsError> {
    Ok(upsweep_gpu::plan::SelfTest::check(answers)?)
}
