//! The WGSL of run lengths, in parts that the plans and the container are made of.

use upsweep_gpu::program::Program;
use upsweep_gpu::tuning::Shape;
use upsweep_gpu::wgsl;

/// A workgroup that fills in runs takes 1,024 of them at a time.
pub(crate) const FILLING: Shape = Shape::new(256, 4);

/// Adds `find_tails()` and `store_runs()`, to a program that has a tile and the workgroup scan.
pub(crate) fn with_tails(program: Program) -> Program {
    program.include(wgsl::COMPACT).include(include_str!("tails.wgsl"))
}

/// Adds `fill_from_runs()`, to a program of the shape [`FILLING`].
pub(crate) fn with_fill(program: Program) -> Program {
    program
        .constant("BISECTIONS", FILLING.tile().ilog2())
        .constant("QUAD", 4)
        .with_workgroup_scan()
        .include(include_str!("fill.wgsl"))
}

/// Adds `output`, as elements of any width at any byte, for `fill_from_runs()` to write.
pub(crate) fn with_packed_output(program: Program) -> Program {
    program.with_bytes_out().include(include_str!("put_packed.wgsl"))
}
