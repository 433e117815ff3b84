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
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

    let watched = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ];
    let mut signals =
        signal_hook::iterator::Signals::new(watched.into_iter().filter(|&it| !is_ignored(it)))?;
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

/// `nohup` and a shell's `&` start a command with some signals ignored, and a handler would undo that.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only writes the current one there.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
