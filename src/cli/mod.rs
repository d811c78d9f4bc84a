//! The commands, and their exit codes.

mod arguments;
mod batch;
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
use self::output::{protect_inputs, unwritable};
use self::progress::{catch_signals, with_progress};
use crate::batch::{Input, Machine, Task};
use crate::check::contest::{self, Examination};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::Model;
use crate::options::Options;
use crate::read;
use crate::report::{ModelReport, Report, Status};
use crate::write::{self, Target};

/// Runs the `gwcheck` command on the process's arguments.
pub fn run_command_line() -> ExitCode {
    let status = match Arguments::parse().command {
        Command::Check(arguments) => batch::run(&Order {
            paths: &arguments.paths,
            task: Task::Check,
            options: &arguments.options(),
            writing: &arguments.writing,
            journal: arguments.journal.as_deref(),
            portion: arguments.shard,
            cluster: &arguments.cluster,
        }),
        Command::Explore { file, reading, writing, limits, cluster } => {
            let options = &reading.apply(limits.options(None));
            batch::run(&Order {
                paths: &[file],
                task: Task::Explore,
                options,
                writing: &writing,
                journal: None,
                portion: None,
                cluster: &cluster,
            })
        }
        Command::Merge { reports, writing } => batch::merge(&reports, &writing),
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
        Command::Mcc { dir, examination, no_reduce, limits } => {
            run_contest(&dir, examination, &Options { reduce: !no_reduce, ..limits.options(None) })
        }
    };
    let status = status.unwrap_or_else(|error| {
        let path = error.location.as_ref().map_or("gwcheck".into(), |location| location.file.clone());
        let _ = write!(std::io::stderr(), "{}", Report::new(vec![ModelReport::failed(&path, *error)]));
        Status::Error
    });
    status.exit_code().into()
}

fn input(path: &Path) -> Input {
    if path == "-" { Input::standard_input() } else { Input::path(path) }
}

fn write_text(text: &str, file: Option<&Path>) -> Fallible<Status> {
    output::write_to(file, |out| out.write_all(text.as_bytes())).map_err(|error| unwritable(file, &error))?;
    Ok(Status::Ok)
}

fn convert(file: &Path, target: Target, output: Option<&Path>, options: &Options) -> Fallible<Status> {
    protect_inputs(&[file], output)?;
    let (text, caveat) = Machine::new(options)?.install(|| -> Fallible<_> {
        let model = load(file, options)?;
        Ok((write::convert(&model, target)?, write::caveat(&model, target)))
    })?;
    if let Some(caveat) = caveat {
        let _ = writeln!(std::io::stderr(), "warning[{}]: {}", caveat.code, caveat.message);
    }
    write_text(&text, output)
}

/// The one model of a file.
fn load(path: &Path, options: &Options) -> Fallible<Model> {
    let mut models = Vec::new();
    if !path.is_dir() {
        for entry in input(path).entries() {
            models.extend(crate::batch::load(&entry, options)?.models);
        }
    }
    match <[Model; 1]>::try_from(models) {
        Ok([model]) => Ok(model),
        Err(_) => Diagnostic::error(
            "usage",
            format!("this command needs a file with exactly one model, which {} is not", path.display()),
        )
        .fail(),
    }
}

fn run_contest(folder: &Path, examination: Examination, options: &Options) -> Fallible<Status> {
    let machine = Machine::new(options)?;
    let share = machine.whole(options);
    let (lines, is_complete) = with_progress(|supervision| {
        catch_signals(supervision);
        machine.install(|| -> Fallible<_> {
            let model = load(&folder.join("model.pnml"), options)?;
            let read_tasks =
                |file| read::contest::tasks(&read::open(&folder.join(file))?, &model, examination.is_linear());
            let tasks = examination.file().map(read_tasks).transpose()?;
            Ok(share.spend(&model, supervision, |budget| match &tasks {
                Some(tasks) => contest::solve(&model, tasks, options.reduce, share.tuning, budget),
                None => contest::examine(&model, examination, options.reduce, share.tuning, budget),
            }))
        })
    })?;
    output::write_to(None, |out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))
        .map_err(|error| unwritable(None, &error))?;
    Ok(if is_complete { Status::Ok } else { Status::Unknown })
}
