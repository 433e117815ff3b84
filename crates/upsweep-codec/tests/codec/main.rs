//! The codec through its public API, on every device, against a plain decoder.

mod clips;
mod damage;
#[path = "../../../upsweep-image/tests/image/devices.rs"]
mod devices;
#[cfg(feature = "gpu")]
#[path = "../../../upsweep/tests/primitives/endurance.rs"]
mod endurance;
#[cfg(feature = "gpu")]
mod faults;
mod harness;
#[cfg(feature = "gpu")]
mod hdr;
mod inter;
mod network;
mod pictures;
#[cfg(feature = "gpu")]
mod plans;
mod quality;
mod reference;
mod reference_screen;
mod round_trips;
#[expect(dead_code, reason = "the plain decoder takes only the probabilities")]
#[path = "../../src/screen_tables.rs"]
mod screen_tables;
mod screens;
#[path = "../../src/tables.rs"]
mod tables;
#[cfg(feature = "gpu")]
mod textures;
#[path = "../../src/visual_tables.rs"]
mod visual_tables;
