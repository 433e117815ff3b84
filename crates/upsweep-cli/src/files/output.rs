use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::place::Place;
use super::{arrays_out, is_regular};
use crate::array::Array;
use crate::{interrupt, progress};

/// A command's output files. Each is written beside its place, and all are moved in once all are
/// whole, so a failure leaves existing files as they were.
#[derive(Default)]
pub struct Outputs {
    grows_in_place: bool,
    outlives_interrupt: bool,
    seeks: bool,
    /// The file whose permissions the outputs take.
    model: Option<fs::Metadata>,
    taken: Vec<Place>,
    finished: Vec<(NamedTempFile, PathBuf)>,
}

impl Outputs {
    /// For a file that is of use however much of it is written. A new one is written under its own name,
    /// so that it outlives a command that is killed. Ctrl-C still removes it, unless `input` is a pipe, which
    /// cannot be read again.
    pub fn growing_from(input: &Path) -> Self {
        Self { grows_in_place: true, outlives_interrupt: !is_regular(input), ..Self::default() }
    }

    /// For another form of `input`, which must be no easier to read than it is.
    pub fn with_permissions_of(input: &Path) -> Self {
        Self { model: fs::metadata(input).ok().filter(|_| is_regular(input)), ..Self::default() }
    }

    /// Says whether the next output goes back to its start. One that is a stream then passes through a temporary file.
    pub fn seeking(&mut self, seeks: bool) -> &mut Self {
        self.seeks = seeks;
        self
    }

    /// Whether `path` would hold the only copy of what comes down a pipe, and replace nothing. Part of
    /// such a file is worth committing.
    pub fn is_recording(&self, path: &Path) -> bool {
        self.outlives_interrupt
            && matches!(Place::of(path), Ok(Place::File(file)) if !file.exists())
    }

    /// Writes `array` to `path`, or without one prints a summary of it after `label`.
    pub fn array(&mut self, path: Option<&Path>, label: &str, array: &Array) -> Result<()> {
        match path {
            Some(path) => {
                let kind = arrays_out::Kind::of(path)?;
                self.seeking(kind == arrays_out::Kind::Tiff)
                    .write(path, |file| kind.write(array, file))
            }
            None if self.uses_standard_output() => Ok(()),
            None => Ok(writeln!(io::stdout(), "{label}{}", array.data.summary())?),
        }
    }

    pub fn uses_standard_output(&self) -> bool {
        self.taken.contains(&Place::StandardOutput)
    }

    pub fn write(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut File) -> Result<()>,
    ) -> Result<()> {
        let _progress = progress::spinner("writing");
        self.write_quietly(path, write)
    }

    /// For a `write` that shows its own progress.
    pub fn write_quietly<R>(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut File) -> Result<R>,
    ) -> Result<R> {
        let name = || path.display().to_string();
        match Place::of(path).with_context(name)? {
            Place::StandardOutput => {
                let stream = self.take(Place::StandardOutput).and_then(|()| Ok(standard_output()?));
                stream.and_then(|it| self.stream(it, write)).context("standard output")
            }
            Place::Stream => {
                // A file that the shell opened with `>>` keeps what it has.
                let stream = File::options().write(true).append(path.is_file()).open(path);
                stream.map_err(Into::into).and_then(|it| self.stream(it, write)).with_context(name)
            }
            Place::File(place) => self.stage(place, write).with_context(name),
        }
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

    fn stream<R>(&self, mut stream: File, write: impl FnOnce(&mut File) -> Result<R>) -> Result<R> {
        if !self.seeks {
            return write(&mut stream);
        }
        let mut whole = tempfile::tempfile()?;
        let result = write(&mut whole)?;
        whole.rewind()?;
        io::copy(&mut whole, &mut stream)?;
        Ok(result)
    }

    fn take(&mut self, place: Place) -> Result<()> {
        ensure!(!self.taken.contains(&place), "named for two outputs");
        self.taken.push(place);
        Ok(())
    }

    fn stage<R>(
        &mut self,
        place: PathBuf,
        write: impl FnOnce(&mut File) -> Result<R>,
    ) -> Result<R> {
        self.take(Place::File(place.clone()))?;
        let existing = fs::metadata(&place).ok();
        let is_read_only = existing.as_ref().is_some_and(|about| about.permissions().readonly());
        ensure!(!is_read_only, "the file is read-only");
        let folder = place.parent().context("not a file's name")?;
        let (name, mut builder) = (place.file_name().unwrap_or_default(), tempfile::Builder::new());
        let in_place = self.grows_in_place && existing.is_none();
        if in_place {
            builder.prefix(name).rand_bytes(0);
        } else {
            builder.prefix(".upsweep-");
        }
        let mut unfinished = interrupt::unfinished();
        let model = self.model.as_ref().or(existing.as_ref());
        let mut staged = builder.make_in(folder, |path| create_like(path, model))?;
        if !(in_place && self.outlives_interrupt) {
            unfinished.push(staged.path().to_owned());
        }
        drop(unfinished);
        let result = write(staged.as_file_mut())?;
        if existing.is_some() {
            // A full disk may show only now, and must before the old file goes.
            staged.as_file().sync_data()?;
        }
        self.finished.push((staged, place));
        Ok(result)
    }
}

/// Unlike [`io::Stdout`], it does not search what is written for line breaks.
fn standard_output() -> io::Result<File> {
    #[cfg(unix)]
    let own = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    own.map(File::from)
}

/// A new file with the permissions of `model`, or without one those that the umask leaves.
#[cfg(unix)]
fn create_like(path: &Path, model: Option<&fs::Metadata>) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    let Some(model) = model else { return File::create_new(path) };
    // Nobody else may open it before it has its group and its mode.
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    // Where we may not give it the model's group, ours gets no more than others do.
    let mode = match fchown(&file, None, Some(model.gid())) {
        Ok(()) => model.mode() & 0o777,
        Err(_) => model.mode() & (0o707 | (model.mode() & 0o7) << 3),
    };
    // A file system that has no modes, such as FAT, refuses this.
    let _ = file.set_permissions(fs::Permissions::from_mode(mode));
    Ok(file)
}

/// Elsewhere a file takes its permissions from its folder.
#[cfg(not(unix))]
fn create_like(path: &Path, _: Option<&fs::Metadata>) -> io::Result<File> {
    File::create_new(path)
}
