//! Keeps a command from writing over what it reads.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ArgMatches;
use same_file::Handle;

use crate::files::is_standard_stream;

/// The arguments that name a file to write. All other paths are read.
const OUTPUTS: [&str; 7] = ["output", "values", "lengths", "counts", "plot", "scores", "draw"];

/// Checks that no output is an input, under any name or through a redirection.
pub fn refuse(matches: &ArgMatches) -> Result<()> {
    let Some((_, arguments)) = matches.subcommand() else { return Ok(()) };
    let paths = |written: bool| {
        let ids = arguments.ids().filter(move |id| OUTPUTS.contains(&id.as_str()) == written);
        ids.filter_map(|id| arguments.try_get_many::<PathBuf>(id.as_str()).ok()?).flatten()
    };
    for path in paths(true) {
        let Some(output) = regular_file(path, Handle::stdout) else { continue };
        let mut inputs = paths(false).filter_map(|input| regular_file(input, Handle::stdin));
        let name = if is_standard_stream(path) { Path::new("standard output") } else { path };
        ensure!(
            inputs.all(|input| input != output),
            "{}: the output is also an input: write to another file",
            name.display()
        );
    }
    Ok(())
}

fn regular_file(path: &Path, standard: fn() -> io::Result<Handle>) -> Option<Handle> {
    if is_standard_stream(path) {
        return standard().ok().filter(|own| own.as_file().metadata().is_ok_and(|it| it.is_file()));
    }
    // Opening a named pipe would wait for its other end.
    path.is_file().then(|| Handle::from_path(path).ok())?
}
