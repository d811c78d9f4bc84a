//! The `diff` command.

use std::path::Path;

use super::arguments::{DiffArguments, DiffFormat};
use super::batch::read_report;
use super::output;
use super::progress::{catch_signals, with_progress};
use crate::batch::files::Input;
use crate::batch::{self, Job, Task, Venue};
use crate::budget::Supervision;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::gate::baseline::is_fault_of_the_run;
use crate::gate::diff::diff;
use crate::report::text::write_diff;
use crate::report::{Report, Status, write_json};

pub fn run(DiffArguments { old, new, format, output: file, asking }: &DiffArguments) -> Fallible<Status> {
    let (file, options, projects) = (file.as_deref(), &asking.options(), &asking.projects());
    output::protect_inputs(&[old, new], file)?;
    output::protect_models(file)?;
    output::probe(file)?;
    let side = |path: &Path, supervision: &Supervision| -> Fallible<Report> {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            return read_report(path);
        }
        if path != "-" {
            path.metadata().map_err(|error| Diagnostic::unreadable(path.display(), error))?;
        }
        let job = Job { venue: Venue::Workers, projects, ..Job::new(Task::Check, options, supervision) };
        let report = batch::run(&[Input::argument(path)], job);
        // Half a report would make it seem that models were added or removed.
        let fault = report.models.iter().flat_map(|model| &model.diagnostics).find(|it| is_fault_of_the_run(it));
        fault.cloned().map_or(Ok(report), Diagnostic::fail)
    };
    let diff = with_progress(|supervision| -> Fallible<_> {
        catch_signals(supervision);
        Ok(diff(side(old, supervision)?, side(new, supervision)?, old.is_dir() || new.is_dir()))
    })?;
    output::write_to(file, |out| match format {
        DiffFormat::Json => write_json(&diff, out),
        DiffFormat::Text => write!(out, "{}", std::fmt::from_fn(|text| write_diff(&diff, output::palette(file), text))),
    })?;
    Ok(diff.status)
}
