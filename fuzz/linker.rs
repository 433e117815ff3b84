//! A caller's kernel: whatever its text is, linking ends with WGSL or with an error that names a line of a module.
#![no_main]

use upsweep_gpu::shaders::block::{look_back, sort};
use upsweep_wesl::Linker;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let mut linker = Linker::default();
    linker.add_source("kernel", source);
    linker.add_source("root", "import kernel::main; @compute fn entry() { main(0u); }");
    [&look_back::MODULE, &sort::MODULE]
        .into_iter()
        .for_each(|module| linker.add_module(module, true));
    [("WORKGROUP", "64u"), ("ITEMS", "2u")]
        .into_iter()
        .for_each(|(name, value)| linker.set_constant(name, value));
    match linker.link("root", "kernel") {
        Ok(linked) => assert!(linked.wgsl.contains("main")),
        Err(error) => {
            assert!(error.module != "kernel" || error.line as usize <= source.split('\n').count())
        }
    }
});
