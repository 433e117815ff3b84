//! A caller's WGSL: what passes the checks must still be valid once it is wrapped and renamed.
#![no_main]

use upsweep_gpu::naga;
use upsweep_gpu::snippet::{Signature, Snippet};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let Ok(mut snippet) = Snippet::parse(source) else { return };
    let words = snippet.parameter_words("combine", 0).unwrap_or(1).clamp(1, 16);
    let signatures = [
        Signature { name: "combine", parameters: &[words, words], needed: 2, result: Some(words) },
        Signature { name: "keep", parameters: &[1, 1, 2], needed: 1, result: None },
    ];
    if signatures.map(|signature| snippet.wrap(signature)).iter().any(Result::is_ok) {
        let wrapped = snippet.finish();
        if let Err(error) = naga::front::wgsl::parse_str(&wrapped) {
            panic!("{}", error.emit_to_string(&wrapped));
        }
    }
});
