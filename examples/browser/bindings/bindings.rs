//! `wasm-bindgen --target web --remove-name-section MODULE --out-dir FOLDER`, at the version that the lock file gives the module.

fn main() -> anyhow::Result<()> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        anyhow::bail!("usage: bindings MODULE FOLDER");
    };
    let mut bindings = wasm_bindgen_cli_support::Bindgen::new();
    bindings
        .input_path(module)
        .web(true)?
        .typescript(true)
        .remove_name_section(true)
        .omit_default_module_path(false)
        .generate(folder)
}
