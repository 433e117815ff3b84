//! Drives the real binary, on files that the tests write themselves.

mod arrays;
mod check;
mod codec;
mod compression;
mod failures;
mod formats;
mod help;
mod images;
mod kernels;
mod npy_forms;
#[cfg(target_os = "linux")]
mod outputs;
mod pages;
mod pictures;
mod sandbox;
#[cfg(target_os = "linux")]
mod system;
mod tiff_files;
mod tiffs;
