//! The crate through its public API, on every device, against plain loops in f64.

mod convert;
mod correlate;
mod devices;
#[cfg(feature = "gpu")]
#[path = "../../../upsweep/tests/primitives/endurance.rs"]
mod endurance;
mod equalize;
#[cfg(feature = "gpu")]
mod faults;
mod hard_matches;
mod matching;
mod pictures;
mod places;
#[cfg(feature = "gpu")]
mod plans;
mod refusals;
mod register;
mod resize;
