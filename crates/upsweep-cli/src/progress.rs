use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Says on a terminal what is being done and for how long, until it is dropped.
pub fn spinner(doing: impl Into<String>) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{spinner} {msg} {elapsed}").expect("a valid template");
    let spinner = ProgressBar::new_spinner().with_style(style).with_message(doing.into());
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner.with_finish(ProgressFinish::AndClear)
}
