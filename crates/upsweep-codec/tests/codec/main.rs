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
mod network;
mod pictures;
#[cfg(feature = "gpu")]
mod plans;
mod quality;
mod reference;
mod round_trips;
#[path = "../../src/tables.rs"]
mod tables;
#[cfg(feature = "gpu")]
mod textures;
#[path = "../../src/visual_tables.rs"]
mod visual_tables;
