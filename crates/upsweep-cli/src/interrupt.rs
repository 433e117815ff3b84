//! Removes unfinished files when a signal ends the command.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The files to remove. While this is held, a signal waits.
pub fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
pub fn watch() -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    std::thread::Builder::new().spawn(move || {
        // Past the limit on a file's size, the write itself fails and says so.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let files = unfinished();
            files.iter().for_each(|file| drop(std::fs::remove_file(file)));
            // Dying of the signal stops a shell's loop too, which an exit status would not.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}
