//! The `upsweep` command.

mod args;
mod array;
mod bench;
mod commands;
mod files;
mod interrupt;
mod messages;
mod overwrite;
mod progress;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::args::{Args, Command};

const FAILURE: u8 = 2;

fn main() -> ExitCode {
    // Without a desktop, Mesa's device selection layer does nothing but print errors.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    let matches = match Args::command().try_get_matches() {
        Ok(matches) => matches,
        Err(usage)
            if usage.use_stderr()
                && usage.kind() != ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            let text = usage.to_string();
            let cause = text.split("\n\n").take_while(|part| !part.starts_with("Usage:"));
            return fail(cause.collect::<Vec<_>>().join(" ").trim_start_matches("error: "));
        }
        Err(help) => help.exit(),
    };
    messages::show_warnings();
    match run(&matches) {
        Ok(status) => status,
        // The reader has all that it wanted, as with `| head`.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => fail(&messages::with_causes(&error)),
    }
}

fn run(matches: &ArgMatches) -> anyhow::Result<ExitCode> {
    let Args { device, command } = Args::from_arg_matches(matches)?;
    overwrite::refuse(matches)?;
    #[cfg(unix)]
    interrupt::watch()?;
    let outcome = match command {
        Command::Demo { picture, pages } => commands::demo::run(&device, picture.as_deref(), pages),
        Command::Devices => commands::devices::list(),
        Command::Check { json } => commands::check::run(&device, json),
        Command::Kernels(args) => commands::kernels::run(&args),
        Command::Bench(args) => bench::run(&device, &args),
        Command::Reduce(args) => commands::arrays::reduce(&device, &args),
        Command::Scan(args) => commands::arrays::scan(&device, &args),
        Command::Histogram(args) => commands::histogram::run(&device, &args),
        Command::Select(args) => commands::arrays::select(&device, &args),
        Command::Sort(args) => commands::arrays::sort(&device, &args),
        Command::Unique(args) => commands::arrays::unique(&device, &args),
        Command::Rle(args) => commands::arrays::rle(&device, &args),
        Command::Compress(args) => commands::compression::compress(&device, &args),
        Command::Decompress(args) => {
            commands::compression::decompress(&device, &args).map_err(commands::with_advice)
        }
        Command::Encode(args) => commands::encode::run(&device, &args),
        Command::Decode(args) => {
            commands::decode::run(&device, &args).map_err(commands::with_advice)
        }
        Command::Info(args) => commands::info::run(&args),
        Command::Correlate(args) => commands::correlation::correlate(&device, &args),
        Command::Match(args) => return commands::matching::run(&device, &args),
        Command::Register(args) => commands::register::run(&device, &args),
        Command::Resize(args) => commands::frames::resize(&device, &args),
        Command::Equalize(args) => commands::frames::equalize(&device, &args),
        Command::Completions { shell } => print_completions(shell),
    };
    outcome.map(|()| ExitCode::SUCCESS)
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // Into memory first: the library panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "upsweep", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

fn fail(message: &str) -> ExitCode {
    messages::report(message);
    ExitCode::from(FAILURE)
}
