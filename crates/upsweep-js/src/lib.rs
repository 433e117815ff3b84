//! The planner of the npm package. It runs the same planning code as the Rust plans, and hands its data to JavaScript,
//! which plays that to a page's own `GPUDevice`.
//!
//! Both directions are JSON. Building a plan gives the kernels to compile and the buffers to allocate, and recording it
//! gives the dispatches. `js/src/planner.ts` has their types.

mod fields;
mod numbers;
pub mod plans;
mod player;

use serde_json::{Map, Value, json};
use upsweep::Result;
use upsweep_gpu::plan::Steps;
use upsweep_gpu::snippet::Snippet;
use wasm_bindgen::prelude::*;

pub use self::fields::Fields;
use self::plans::Planned;
use self::player::Browser;

/// Builds the plan of a name from its options.
pub type Builder = fn(&dyn upsweep_gpu::plan::Player, &str, &Fields) -> Result<Planned>;

/// A plan that has been built.
#[wasm_bindgen]
pub struct Plan {
    browser: Browser,
    planned: Planned,
    /// The fewest bytes of each variable in the caller's WGSL, by its name.
    variable_sizes: Map<String, Value>,
}

impl Plan {
    /// `device` describes the `GPUDevice`.
    pub fn new(device: &str, name: &str, options: &str, builder: Builder) -> Result<Self> {
        let (browser, options) = (Browser::new(&Fields::parse(device)?)?, Fields::parse(options)?);
        let planned = builder(&browser, name, &options)?;
        options.check_all_used()?;
        Ok(Self { browser, planned, variable_sizes: Map::new() })
    }

    /// The same for a plan that takes the caller's WGSL.
    pub fn with_snippet(device: &str, name: &str, options: &str) -> Result<Self> {
        let plan = Self::new(device, name, options, plans::with_snippet)?;
        let options = Fields::parse(options)?;
        let snippet =
            Snippet::parse(options.text("wgsl")?.or(options.text("texture")?).unwrap_or_default())?;
        let sizes = snippet.variable_sizes().map(|(name, bytes)| (name.to_owned(), bytes.into()));
        Ok(Self { variable_sizes: sizes.collect(), ..plan })
    }
}

#[wasm_bindgen]
impl Plan {
    /// The kernels to compile and the buffers to allocate. They are given only once.
    pub fn resources(&self) -> String {
        let (kernels, buffers) = self.browser.take_resources();
        let rows = self.planned.rows().map(|(rows, pitch)| json!([player::number_of(rows), pitch]));
        json!({ "kernels": kernels, "buffers": buffers, "variableSizes": self.variable_sizes, "rows": rows }).to_string()
    }

    /// Checks the arguments of a recording, and gives its dispatches.
    pub fn record(&self, arguments: &str) -> std::result::Result<String, JsError> {
        let (arguments, mut steps) = (Fields::parse(arguments)?, Steps::default());
        self.planned.add(&mut steps, &arguments)?;
        arguments.check_all_used()?;
        let dispatches = steps.dispatches.iter().map(|dispatch| self.browser.describe(dispatch));
        Ok(serde_json::to_string(&dispatches.collect::<Result<Vec<_>>>()?)?)
    }
}
