//! Runs many models on one pool of threads, within one memory budget.

mod children;
mod input;
mod job;
mod load;
mod machine;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use rayon::prelude::*;

pub use input::Input;
pub use job::{Share, Task};
pub use load::load;
pub use machine::Machine;

use self::input::Entry;
use self::job::Job;
use crate::diagnostic::Diagnostic;
use crate::options::Options;
use crate::report::{ModelReport, Report};
use crate::search::{Supervision, Tuning};

/// What a model may use while it runs beside others.
const TRIAL_TIME: Duration = Duration::from_secs(1);

pub fn run(inputs: &[Input], task: Task, options: &Options, supervision: &Supervision) -> Report {
    let machine = match Machine::new(options) {
        Ok(machine) => machine,
        Err(error) => return Report::new(vec![ModelReport::failed("", *error)]),
    };
    let entries: Vec<Entry> = inputs.iter().flat_map(Input::entries).collect();
    let job = Job { task, options, supervision };
    let mut results = machine.install(|| schedule(&entries, job, &machine));
    // A folder with nothing to check is more likely a mistake than a success.
    let mut models = Vec::new();
    let mut start = 0;
    for group in entries.chunk_by(|a, b| a.folder.is_some() && a.folder == b.folder) {
        let before = models.len();
        results[start..start + group.len()].iter_mut().for_each(|reports| models.append(reports));
        start += group.len();
        if let Some(folder) = group[0].folder.as_ref().filter(|_| models.len() == before) {
            let error = Diagnostic::error("no-model", format!("there is no workflow or net in {folder}"));
            models.push(ModelReport::failed(folder, error.help("models are `.gwdl`, `.pnml` and `.xml` files")));
        }
    }
    Report::new(models)
}

/// Every model first gets one thread and a small budget, side by side with others. Those that need
/// more then run one at a time, with the whole machine.
fn schedule(entries: &[Entry], job: Job, machine: &Machine) -> Vec<Vec<ModelReport>> {
    let whole = machine.whole(job.options);
    if entries.len() == 1 || machine.threads == 1 {
        return entries.iter().map(|entry| isolated(entry, job, &whole).0).collect();
    }
    let tuning = Tuning::new(false);
    let trial = Share {
        tuning,
        timeout: Some(whole.timeout.map_or(TRIAL_TIME, |timeout| timeout.min(TRIAL_TIME))),
        max_states: Some(whole.max_states.map_or(tuning.small, |most| most.min(tuning.small))),
        max_bytes: whole.max_bytes / machine.threads as u64,
        overhead: whole.overhead / machine.threads as u64,
    };
    let tried: Vec<_> = entries
        .par_iter()
        .with_max_len(8)
        .map(|entry| Some(isolated(entry, job, &trial)).filter(|(_, ran_out)| !ran_out))
        .collect();
    tried
        .into_iter()
        .zip(entries)
        .map(|(tried, entry)| tried.unwrap_or_else(|| isolated(entry, job, &whole)).0)
        .collect()
}

/// The reports, and whether a larger share might change them. A panic costs only this model.
fn isolated(entry: &Entry, job: Job, share: &Share) -> (Vec<ModelReport>, bool) {
    catch_unwind(AssertUnwindSafe(|| job.run(entry, share))).unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        let error = Diagnostic::error("internal", format!("gwcheck failed on this model: {cause}"))
            .help("this is a bug in gwcheck; please report it with this model");
        (vec![ModelReport::failed(&entry.name, error)], false)
    })
}
