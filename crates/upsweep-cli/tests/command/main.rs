//! Drives the real binary, on files that the tests write themselves.

mod arrays;
mod check;
mod codec;
mod compression;
mod failures;
mod help;
mod images;
mod kernels;
mod npy_forms;
mod pictures;
mod sandbox;
#[cfg(target_os = "linux")]
mod system;
