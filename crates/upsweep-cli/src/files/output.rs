use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::{is_standard_stream, npy};
use crate::array::Array;
use crate::{interrupt, progress};

/// A command's output files. Each is written beside its place, and all are moved in once all are
/// whole, so a failure leaves existing files as they were.
#[derive(Default)]
pub struct Outputs {
    grows_in_place: bool,
    outlives_interrupt: bool,
    taken: Vec<PathBuf>,
    finished: Vec<(NamedTempFile, PathBuf)>,
}

impl Outputs {
    /// For a file that is of use however much of it is written. A new one is written under its own name,
    /// so that it outlives a command that is killed. A failure still removes it, and so does Ctrl-C unless
    /// `input` is a pipe, which cannot be read again.
    pub fn growing_from(input: &Path) -> Self {
        let outlives_interrupt = !super::is_regular(input);
        Self { grows_in_place: true, outlives_interrupt, ..Self::default() }
    }

    /// Writes `array` to `path`, or without one prints a summary of it after `label`.
    pub fn array(&mut self, path: Option<&Path>, label: &str, array: &Array) -> Result<()> {
        match path {
            Some(path) => self.write(path, |file| npy::write(array, file)),
            None if self.uses_standard_output() => Ok(()),
            None => Ok(writeln!(io::stdout(), "{label}{}", array.data.summary())?),
        }
    }

    pub fn uses_standard_output(&self) -> bool {
        self.taken.iter().any(|path| is_standard_stream(path))
    }

    pub fn write(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<()> {
        let _progress = progress::spinner("writing");
        self.write_quietly(path, write)
    }

    /// For a `write` that shows its own progress.
    pub fn write_quietly<R>(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<R>,
    ) -> Result<R> {
        if is_standard_stream(path) {
            let mut stream = io::stdout();
            let written = self.take(path).and_then(|()| write(&mut stream));
            return written
                .and_then(|result| Ok(stream.flush().map(|()| result)?))
                .context("standard output");
        }
        self.stage(path, write).with_context(|| path.display().to_string())
    }

    pub fn commit(self) -> Result<()> {
        let mut unfinished = interrupt::unfinished();
        unfinished.clear();
        for (file, place) in self.finished {
            file.persist(&place)
                .map_err(|failure| failure.error)
                .with_context(|| place.display().to_string())?;
        }
        Ok(())
    }

    fn take(&mut self, place: &Path) -> Result<()> {
        ensure!(!self.taken.iter().any(|taken| taken == place), "named for two outputs");
        self.taken.push(place.to_owned());
        Ok(())
    }

    fn stage<R>(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<R>,
    ) -> Result<R> {
        let existing = fs::metadata(path).ok();
        // A pipe or a device cannot be replaced, and a folder should give its own error.
        if existing.as_ref().is_some_and(|about| !about.is_file()) {
            return write(&mut File::create(path)?);
        }
        let place = resolve(path)?;
        self.take(&place)?;
        let folder = place.parent().context("not a file's name")?;
        let (name, mut builder) = (place.file_name().unwrap_or_default(), tempfile::Builder::new());
        let in_place = self.grows_in_place && existing.is_none() && !place.is_symlink();
        if in_place {
            builder.prefix(name).rand_bytes(0);
        } else {
            builder.prefix(".upsweep-");
        }
        let mut unfinished = interrupt::unfinished();
        // Made as any file is, so that the umask sets its permissions.
        let mut staged = builder.make_in(folder, |path| File::create_new(path))?;
        if !(in_place && self.outlives_interrupt) {
            unfinished.push(staged.path().to_owned());
        }
        drop(unfinished);
        if let Some(about) = &existing {
            ensure!(!about.permissions().readonly(), "the file is read-only");
            staged.as_file().set_permissions(about.permissions())?;
        }
        let result = write(staged.as_file_mut())?;
        if existing.is_some() {
            // A full disk may show only now, and must before the old file goes.
            staged.as_file().sync_data()?;
        }
        self.finished.push((staged, place));
        Ok(result)
    }
}

/// The real place of `path`, which need not exist: a link is written through, not replaced.
fn resolve(path: &Path) -> Result<PathBuf> {
    if let Ok(place) = path.canonicalize() {
        return Ok(place);
    }
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).context("not a file's name")?;
    Ok(folder.canonicalize().context("cannot open its folder")?.join(name))
}
