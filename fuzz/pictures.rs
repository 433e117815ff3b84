//! What the command adds to the picture decoders: the end of a JPEG, the pages of a TIFF, and Netpbm's samples.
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
#[path = "../crates/upsweep-cli/src/messages.rs"]
mod messages;
#[path = "../crates/upsweep-cli/src/progress.rs"]
mod progress;

use std::io::Cursor;

use files::limit::Limit;
use files::pages::{Otherwise, Pages, Wanted};
use files::picture::{format_of_file, jpeg_has_its_end};
use image::ImageFormat;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert!(!jpeg_has_its_end(input) || input.contains(&0xd9));
    if !matches!(format_of_file(input), Some(ImageFormat::Tiff | ImageFormat::Pnm)) {
        return;
    }
    // The tightest limit keeps a run short.
    let (file, limit) = (Box::new(Cursor::new(input.to_vec())), Limit::Template);
    let Ok(mut pages) = Pages::new("-".as_ref(), file, Otherwise::Bytes, limit, Wanted::All) else {
        return;
    };
    while let Ok(Some(page)) = pages.next() {
        assert_eq!(page.array.data.len(), page.array.shape.iter().product::<usize>());
    }
});
