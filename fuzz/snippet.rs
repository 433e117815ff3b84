//! A caller's WGSL: what passes the checks must still be valid once it is wrapped and linked.
#![no_main]

use upsweep_gpu::naga;
use upsweep_gpu::snippet::{Signature, Snippet};
use upsweep_wesl::Linker;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let Ok(mut snippet) = Snippet::parse(source) else { return };
    let words = snippet.parameter_words("combine", 0).unwrap_or(1).clamp(1, 16);
    let signatures = [
        Signature { name: "combine", parameters: &[words, words], needed: 2, result: Some(words) },
        Signature { name: "keep", parameters: &[1, 1, 2], needed: 1, result: None },
    ];
    let wrapped = signatures
        .into_iter()
        .filter_map(|own| Some(own.name).filter(|_| snippet.wrap(own).is_ok()));
    let calls = String::from_iter(wrapped.map(|name| match name {
        "combine" => {
            format!("_ = wrappers::combine_words(array<u32, {words}>(), array<u32, {words}>());")
        }
        _ => "_ = wrappers::keep_words(array(0u), array(0u), array(0u, 0u));".to_owned(),
    }));
    let (modules, root) =
        (snippet.finish(), format!("@compute @workgroup_size(1) fn entry() {{ {calls} }}"));
    let mut linker = Linker::default();
    linker.add_source("root", &root);
    modules.iter().for_each(|(path, text)| linker.add_source(path, text));
    let wgsl = linker.link("root", "root").unwrap().wgsl;
    if let Err(error) = naga::front::wgsl::parse_str(&wgsl) {
        panic!("{}", error.emit_to_string(&wgsl));
    }
});
