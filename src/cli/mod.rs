//! The commands, and their exit codes.

mod arguments;
mod batch;
mod contest;
mod diff;
mod formats;
mod output;
mod progress;
mod replay;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::arguments::{Arguments, Command};
use self::batch::Order;
use self::output::{protect_inputs, warn};
use crate::batch::files::{Input, load_models};
use crate::batch::{Task, thread_pool};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::gate::Projects;
use crate::model::Model;
use crate::options::Options;
use crate::report::{ModelReport, Report, Status};
use crate::write::{self, Target};

/// Runs the `gwcheck` command on the process's arguments.
pub fn run_command_line() -> ExitCode {
    let Arguments { worker, command } = Arguments::parse();
    let status = match command {
        Command::Check(arguments) if let Some(threads) = worker => {
            batch::serve(threads, Task::Check, &arguments.asking.options())
        }
        Command::Diff(arguments) if let Some(threads) = worker => {
            batch::serve(threads, Task::Check, &arguments.asking.options())
        }
        Command::Explore { symbolic, reading, limits, .. } if let Some(threads) = worker => {
            batch::serve(threads, exploring(symbolic), &reading.apply(limits.options(None)))
        }
        Command::Check(arguments) => batch::run(&Order {
            paths: &arguments.paths,
            task: Task::Check,
            options: &arguments.asking.options(),
            projects: &arguments.asking.projects(),
            writing: &arguments.writing,
            baseline: arguments.baseline.as_deref(),
            journal: arguments.journal.as_deref(),
            portion: arguments.shard,
            cluster: &arguments.cluster,
        }),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Explore { file, symbolic, reading, writing, limits, cluster } => batch::run(&Order {
            paths: &[file],
            task: exploring(symbolic),
            options: &reading.apply(limits.options(None)),
            projects: &Projects::default(),
            writing: &writing,
            baseline: None,
            journal: None,
            portion: None,
            cluster: &cluster,
        }),
        Command::Merge { reports, baseline, writing } => batch::merge(&reports, baseline.as_deref(), &writing),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "gwcheck", &mut script);
            write_text(&String::from_utf8_lossy(&script), None)
        }
        Command::Replay(arguments) => replay::run(&arguments),
        Command::Convert { file, to, output, reading } => {
            convert(&file, to, output.as_deref(), &reading.apply(Options::default()))
        }
        Command::Generate { family, size, output } => write_text(&family.generate(size as usize), output.as_deref()),
        Command::Mcc(arguments) => contest::run(&arguments),
    };
    let status = status.unwrap_or_else(|error| {
        let path = error.location.as_ref().map_or("gwcheck".into(), |location| location.file.clone());
        let _ = write!(std::io::stderr(), "{}", Report::new(vec![ModelReport::failed(&path, *error)]));
        Status::Error
    });
    status.exit_code().into()
}

fn exploring(is_symbolic: bool) -> Task {
    if is_symbolic { Task::Count } else { Task::Explore }
}

fn write_text(text: &str, file: Option<&Path>) -> Fallible<Status> {
    output::write_to(file, |out| out.write_all(text.as_bytes()))?;
    Ok(Status::Ok)
}

fn convert(file: &Path, target: Target, output: Option<&Path>, options: &Options) -> Fallible<Status> {
    protect_inputs(&[file], output)?;
    let (text, caveat) = thread_pool(1)?.install(|| -> Fallible<_> {
        let model = load(file, options)?;
        Ok((write::convert(&model, target)?, write::caveat(&model, target)))
    })?;
    if let Some(caveat) = &caveat {
        warn(caveat);
    }
    write_text(&text, output)
}

/// The one model of a file.
fn load(path: &Path, options: &Options) -> Fallible<Model> {
    let models = if path.is_dir() { Vec::new() } else { load_models(&Input::argument(path), options)? };
    let Ok([model]) = <[Model; 1]>::try_from(models) else {
        let message = format!("this command needs a file with exactly one model, which {} is not", path.display());
        return Diagnostic::error("usage", message).fail();
    };
    Ok(model)
}
