//! Frames in buffers and textures, for the project's other crates. None of it is stable.

mod storage;
mod texture;

pub use self::storage::{Storage, writer_groups};
pub use self::texture::Texels;
