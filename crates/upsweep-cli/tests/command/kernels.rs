//! `upsweep kernels`. `scripts/backends/compilers.py` gives what it writes to the real compilers.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use upsweep_gpu::plan::tuning::{PORTABLE, ROWS};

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

/// Each function of a module, by the name that the linker gives it.
fn functions_of(file: &Path) -> Vec<String> {
    let path = file.with_extension("").to_string_lossy().replace('\\', "/");
    let module = path.rsplit_once("/shaders/").unwrap().1.replace('/', "_");
    let text = fs::read_to_string(file).unwrap();
    let names = text.lines().filter_map(|line| line.strip_prefix("fn ")?.split('(').next());
    names.filter(|&name| name != "entry").map(|name| format!("{module}__{name}")).collect()
}

/// Building a kernel checks that it fits its row's limits, so this also covers the whole tuning table.
#[test]
fn every_shader_function_is_in_a_kernel_that_is_written() {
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
    let lines = written.iter().flat_map(|text| text.lines());
    let linked: HashSet<_> =
        lines.filter_map(|line| line.strip_prefix("fn ")?.split('(').next()).collect();
    let modules = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), "wesl");
    let is_for_users = |path: &&PathBuf| {
        let has = |name: &str| path.iter().any(|part| part == name);
        has("shaders") && !has("testing")
    };
    let functions =
        Vec::from_iter(modules.iter().filter(is_for_users).flat_map(|file| functions_of(file)));
    assert!(
        functions.len() > 500 && kernels.len() > 300,
        "{} functions, {} kernels",
        functions.len(),
        kernels.len()
    );
    let missing = Vec::from_iter(functions.iter().filter(|name| !linked.contains(name.as_str())));
    assert!(
        missing.is_empty(),
        "in no kernel, so they need a case in `upsweep check`: {missing:#?}"
    );
}
