//! What the command adds to the picture decoders: the end of a JPEG, and the pages of a TIFF.
#![no_main]
#![expect(
    dead_code,
    unused_imports,
    reason = "the command has no library, so its modules come whole"
)]

#[path = "../crates/upsweep-cli/src/array.rs"]
mod array;
#[path = "../crates/upsweep-cli/src/files/mod.rs"]
mod files;
#[path = "../crates/upsweep-cli/src/interrupt.rs"]
mod interrupt;
#[path = "../crates/upsweep-cli/src/progress.rs"]
mod progress;

use std::io::Cursor;

use files::limit::Limit;
use files::pages::Pages;
use files::picture::jpeg_has_its_end;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert!(!jpeg_has_its_end(input) || input.contains(&0xd9));
    // The tightest limit keeps a run short.
    let Ok(mut pages) = Pages::open(Cursor::new(input), Limit::Template) else { return };
    let _ = pages.is_scientific();
    while let Ok(Some(page)) = pages.next() {
        assert_eq!(page.data.len(), page.shape.iter().product::<usize>());
    }
});
