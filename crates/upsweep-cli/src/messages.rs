//! Errors and warnings, each as one line on standard error.

use std::io::{self, Write};
use std::path::Path;

use crate::files;

/// Tells of something about `input` that did not stop the command.
pub fn warn(input: &Path, message: &str) {
    report(&format!("warning: {}: {message}", files::input_name(input)));
}

/// An error and its causes. Some libraries repeat a cause in their own message, and it is given once.
pub fn with_causes(error: &anyhow::Error) -> String {
    let all = error.chain().map(ToString::to_string);
    all.reduce(|text, cause| if text.ends_with(&cause) { text } else { format!("{text}: {cause}") })
        .unwrap_or_default()
}

/// Prints `message` on one line, whatever line breaks a library or a file's name put in it.
pub fn report(message: &str) {
    let parts: Vec<_> =
        message.split(char::is_control).map(str::trim).filter(|part| !part.is_empty()).collect();
    let _ = writeln!(io::stderr(), "upsweep: {}", parts.join(" "));
}

/// Prints the library's warnings, such as that a GPU has failed, and not those of wgpu.
pub fn show_warnings() {
    struct Warnings;

    impl log::Log for Warnings {
        fn enabled(&self, about: &log::Metadata) -> bool {
            about.target() == "upsweep"
        }

        fn log(&self, record: &log::Record) {
            if self.enabled(record.metadata()) {
                report(&format!("warning: {}", record.args()));
            }
        }

        fn flush(&self) {}
    }

    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}
