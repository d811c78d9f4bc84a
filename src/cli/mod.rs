//! The commands, and their exit codes.

mod arguments;
mod batch;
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
use self::progress::{catch_signals, with_progress};
use crate::batch::files::{Input, load_models};
use crate::batch::{Share, Task, thread_pool};
use crate::budget::Watchdog;
use crate::check::contest::{self, Examination};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::gate::Projects;
use crate::model::Model;
use crate::options::Options;
use crate::read;
use crate::report::{ModelReport, Report, Status};
use crate::write::{self, Target};

const CANNOT_COMPUTE: &str = "CANNOT_COMPUTE";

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
        Command::Explore { reading, limits, .. } if let Some(threads) = worker => {
            batch::serve(threads, Task::Explore, &reading.apply(limits.options(None)))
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
        Command::Explore { file, reading, writing, limits, cluster } => batch::run(&Order {
            paths: &[file],
            task: Task::Explore,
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

fn run_contest(folder: &Path, examination: Examination, options: &Options) -> Fallible<Status> {
    let share = Share::whole(options);
    let pool = thread_pool(share.threads)?;
    let watchdog = Watchdog::start(|overdraft| {
        if overdraft.is_some() {
            let _ = writeln!(std::io::stdout(), "{CANNOT_COMPUTE}");
            signal_hook::low_level::exit(Status::Unknown.exit_code().into());
        }
    });
    let (lines, is_complete) = with_progress(|supervision| {
        catch_signals(supervision);
        let budget = &share.budget(supervision);
        let examine = || -> Fallible<_> {
            let model = load(&folder.join("model.pnml"), options)?;
            let model = model.without_data();
            model.diagnostics.iter().for_each(warn);
            let read_tasks = |file| read::contest::tasks(&read::open(&folder.join(file))?, &model, examination.logic());
            let tasks = examination.file().map(read_tasks).transpose()?;
            let _reserved = share.reserve(&model, budget);
            Ok(match &tasks {
                Some(tasks) => contest::solve(&model, tasks, options, share.tuning(), budget),
                None => contest::examine(&model, examination, options, share.tuning(), budget),
            })
        };
        let outcome = watchdog.watch(budget, || pool.install(|| budget.required(examine)));
        outcome.unwrap_or_else(|_| Ok((vec![CANNOT_COMPUTE.into()], false)))
    })?;
    output::write_to(None, |out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))?;
    Ok(if is_complete { Status::Ok } else { Status::Unknown })
}
