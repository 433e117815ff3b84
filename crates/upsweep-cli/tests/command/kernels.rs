//! `upsweep kernels`. `scripts/backends/compilers.py` gives what it writes to the real compilers.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use upsweep_gpu::tuning::{PORTABLE, ROWS};

use crate::sandbox::Sandbox;

fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let inner = |path: PathBuf| match path.is_dir() {
        true => files_under(&path, extension),
        false => {
            Vec::from_iter(path.extension().is_some_and(|own| own == extension).then_some(path))
        }
    };
    paths.flat_map(inner).collect()
}

/// Lines that building a kernel leaves as they are.
fn is_kept(line: &&str) -> bool {
    let is_rewritten = ["BUFFER", "SOURCE", "WIDTH", "SIDE", "side", "// unroll"];
    !is_rewritten.iter().any(|word| line.contains(word))
}

/// Building a kernel checks that it fits its row's limits, so this also covers the whole tuning table.
#[test]
fn every_shader_file_is_in_a_kernel_that_is_written() {
    let folder = Sandbox::new();
    // With no driver to be found, as on a machine with no GPU.
    let output =
        folder.command("kernels all").env("VK_DRIVER_FILES", "none.json").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let kernels = files_under(&folder.path("all"), "wgsl");
    for kernel in &kernels {
        let has = |extension| fs::metadata(kernel.with_extension(extension)).unwrap().len() > 0;
        assert!(["spv", "hlsl", "metal"].into_iter().all(has), "{kernel:?}");
    }
    for row in ROWS.into_iter().filter(|row| *row != PORTABLE) {
        folder.run(&format!("kernels {0} --tuning {0}", row.name));
    }

    let written: Vec<_> = files_under(&folder.path("."), "wgsl")
        .iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    let lines: HashSet<_> = written.iter().flat_map(|text| text.lines()).collect();
    let crates = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap();
    let files: Vec<_> =
        crates.flat_map(|entry| files_under(&entry.unwrap().path().join("src"), "wgsl")).collect();
    assert!(
        files.len() > 150 && kernels.len() > 300,
        "{} files, {} kernels",
        files.len(),
        kernels.len()
    );
    for file in files.iter().filter(|path| !path.to_string_lossy().contains("emulated")) {
        let text = fs::read_to_string(file).unwrap();
        let missing = text.lines().filter(is_kept).find(|line| !lines.contains(line));
        assert_eq!(missing, None, "{file:?} is in no kernel: give it a case in `upsweep check`");
    }
}
