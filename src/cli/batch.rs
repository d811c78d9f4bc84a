//! The commands that write a report: `check`, `explore` and `merge`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::arguments::Cluster;
use super::formats::Writing;
use super::input;
use super::output::unwritable;
use super::progress::{catch_signals, with_display, with_progress};
#[cfg(feature = "cluster")]
use crate::batch::cluster::run as run_cluster;
use crate::batch::execution::worker;
use crate::batch::files::Input;
use crate::batch::{self, Job, Journal, Portion, Task, Venue};
use crate::diagnostic::Fallible;
use crate::options::Options;
use crate::report::{ModelReport, Report, Status, read_json};
use crate::{read, words};

pub struct Order<'a> {
    pub paths: &'a [PathBuf],
    pub task: Task,
    pub options: &'a Options,
    pub writing: &'a Writing,
    pub journal: Option<&'a Path>,
    pub portion: Option<Portion>,
    pub cluster: &'a Cluster,
    /// Its threads, if this process only serves another that has the same order.
    pub worker: Option<usize>,
}

pub fn run(order: &Order) -> Fallible<Status> {
    let Order { paths, task, options, writing, portion, .. } = *order;
    if let Some(threads) = order.worker {
        let served = with_display(
            |updates| updates.iter().for_each(worker::forward),
            |supervision| {
                catch_signals(supervision);
                worker::serve(threads, Job::new(task, options, supervision))
            },
        );
        return served.map(|()| Status::Ok);
    }
    let journal = order.journal.map(Journal::open).transpose()?;
    let protected: Vec<&Path> =
        paths.iter().map(PathBuf::as_path).chain(options.settings.as_deref()).chain(order.journal).collect();
    let destinations = writing.destinations(&protected)?;
    let inputs: Vec<Input> = paths.iter().map(|path| input(path)).collect();
    let pictures = (destinations.want_pictures() || portion.is_some()).then_some(Status::Ok);
    if let Some((hosts, rank)) = order.cluster.hosts.as_deref().zip(order.cluster.rank) {
        let patience = Duration::from_secs(order.cluster.peer_timeout.into());
        let shared = with_progress(|supervision| {
            run_cluster(hosts, rank, patience, &inputs, Job { pictures, ..Job::new(task, options, supervision) })
        });
        return match shared {
            _ if rank > 0 => shared.map(|(_, status)| status),
            Ok((report, _)) => destinations.publish(report),
            Err(error) => {
                destinations.publish(Report::new(vec![ModelReport::failed(&paths[0].display().to_string(), *error)]))
            }
        };
    }
    let report = with_progress(|supervision| {
        catch_signals(supervision);
        let job = Job::new(task, options, supervision);
        batch::run(&inputs, Job { venue: Venue::Workers, journal: journal.as_ref(), portion, pictures, ..job })
    });
    let status = destinations.publish(report)?;
    let Some(journal) = journal else { return Ok(status) };
    if let recalled @ 1.. = journal.recalled.load(Relaxed) {
        let _ = writeln!(std::io::stderr(), "{} came from the journal", words::count(recalled, "result"));
    }
    journal.failure.get().map_or(Ok(status), |error| unwritable(order.journal, error).fail())
}

#[cfg(not(feature = "cluster"))]
fn run_cluster(_: &Path, _: usize, _: Duration, _: &[Input], _: Job) -> Fallible<(Report, Status)> {
    let error = crate::diagnostic::Diagnostic::error("usage", "this build of gwcheck cannot search across processes");
    error.help("install it with `--features cluster`").fail()
}

pub fn merge(files: &[PathBuf], writing: &Writing) -> Fallible<Status> {
    let destinations = writing.destinations(&Vec::from_iter(files.iter().map(PathBuf::as_path)))?;
    let (mut reports, mut errors) = (Vec::new(), Vec::new());
    for path in files {
        let name = path.display().to_string();
        match read::open_argument(path).and_then(|source| read_json(&source, "bad-report")) {
            Ok(report) => reports.push((name, report)),
            Err(error) => errors.push(ModelReport::failed(&name, *error)),
        }
    }
    let mut report = batch::merge(reports);
    report.models.extend(errors);
    destinations.publish(report)
}
