//! The command's own readers: `.npy`, Y4M and text. What they read must survive being written again.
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

use files::frame_pages::Keep;
use files::frames::{Frames, Settings};
use files::limit::Limit;
use files::pages::Wanted;
use files::{npy, text, y4m};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if input.starts_with(npy::MAGIC) {
        let read = |file: &[u8]| npy::read(Cursor::new(file), Limit::None);
        let (Ok(array), mut file) = (read(input), Vec::new()) else { return };
        npy::write(&array, &mut file).unwrap();
        let again = read(&file).unwrap();
        assert!(again.shape == array.shape && again.data.bytes() == array.data.bytes());
    } else if input.starts_with(y4m::MAGIC.as_bytes()) {
        let reader = Box::new(Cursor::new(input.to_vec()));
        let (colour, wanted, keep) = (Default::default(), Wanted::All, Keep::Samples);
        let settings = Settings { raw: None, size_flag: "--size", colour, wanted, keep };
        let Ok(mut frames) = Frames::open("-".as_ref(), reader, settings) else { return };
        while let Ok(Some(_)) = frames.next() {}
        let format = y4m::storable(frames.format);
        let (again, rate) = y4m::parse(&y4m::header(&format, frames.rate)).unwrap();
        assert_eq!((again.frame_len(), rate), (format.frame_len(), frames.rate));
    } else if let Ok(Some(array)) = text::read(input) {
        let mut file = Vec::new();
        text::write(&array, ',', &mut file).unwrap();
        let again = text::read(&file[..]).unwrap().unwrap();
        assert_eq!((again.shape, again.data.summary()), (array.shape, array.data.summary()));
    }
});
