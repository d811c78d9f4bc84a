//! The `replay` command.

use std::path::{Path, PathBuf};

use super::arguments::ReplayArguments;
use super::load;
use super::output::{self, unwritable};
use crate::batch::thread_pool;
use crate::check::cases;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::Model;
use crate::options::Options;
use crate::read::{self, controller};
use crate::replay::{self, Playback, Script};
use crate::report::Status;

pub fn run(arguments: &ReplayArguments) -> Fallible<Status> {
    let options = arguments.reading.apply(Options::default());
    let playback = thread_pool(1)?.install(|| -> Fallible<_> {
        let model = load(&arguments.file, &options)?;
        let script = script(arguments, &model)?;
        if script.cases > Some(1) && arguments.export.is_some() {
            return Diagnostic::error("usage", "events go to one instance, and this trace has several cases").fail();
        }
        Ok(replay::play(&*cases::at_once(&model, script.cases)?, &script))
    })?;
    output::write_to(None, |out| write!(out, "{playback}"))?;
    if playback.outcome.is_err() {
        return Ok(Status::Violated);
    }
    if let Some(folder) = &arguments.export {
        export(&playback, folder).map_err(|error| unwritable(Some(folder), &error))?;
    }
    Ok(Status::Ok)
}

fn script(arguments: &ReplayArguments, model: &Model) -> Fallible<Script> {
    let mut events = Vec::new();
    for path in &arguments.trace {
        for file in if path.is_dir() { xml_files(path)? } else { vec![path.clone()] } {
            let source = read::open_argument(&file)?;
            if arguments.trace.len() == 1 && source.text.trim_start().starts_with('{') {
                return replay::from_report(&source, &arguments.file, arguments.check.as_deref());
            }
            events.extend(controller::events(&source)?);
        }
    }
    replay::from_events(&events, model)
}

/// Sorted so that `2.xml` comes before `10.xml`.
fn xml_files(folder: &Path) -> Fallible<Vec<PathBuf>> {
    let listing = folder.read_dir().map_err(|error| Diagnostic::unreadable(folder.display(), error))?;
    let mut files: Vec<_> = listing.flatten().map(|entry| entry.path()).collect();
    files.retain(|path| path.extension().is_some_and(|found| found.eq_ignore_ascii_case("xml")));
    let first_number = |path: &PathBuf| {
        path.file_name()?.to_str()?.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u64>().ok())
    };
    files.sort_by_key(|path| (first_number(path), path.clone()));
    Ok(files)
}

fn export(playback: &Playback, folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    if folder.read_dir()?.next().is_some() {
        return Err(std::io::Error::other("the folder is not empty, and its files would mix with the trace"));
    }
    let documents = replay::export(playback);
    let digits = documents.len().to_string().len().max(3);
    for (number, document) in (1..).zip(documents) {
        std::fs::write(folder.join(format!("{number:0digits$}.xml")), document)?;
    }
    Ok(())
}
