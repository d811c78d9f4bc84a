//! The commands that write a report: `check`, `explore` and `merge`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::arguments::Cluster;
use super::formats::Writing;
use super::output::unwritable;
use super::progress::{catch_signals, with_display, with_progress};
#[cfg(feature = "cluster")]
use crate::batch::cluster::run as run_cluster;
use crate::batch::execution::worker;
use crate::batch::files::Input;
use crate::batch::{self, Job, Journal, Pictures, Portion, Task, Venue};
use crate::diagnostic::Fallible;
use crate::gate::{Projects, baseline};
use crate::options::Options;
use crate::report::{ModelReport, Report, Status, read_json};
use crate::{read, words};

pub struct Order<'a> {
    pub paths: &'a [PathBuf],
    pub task: Task,
    pub options: &'a Options,
    pub projects: &'a Projects,
    pub writing: &'a Writing,
    pub baseline: Option<&'a Path>,
    pub journal: Option<&'a Path>,
    pub portion: Option<Portion>,
    pub cluster: &'a Cluster,
}

/// For a process that only serves another with the same command line.
pub fn serve(threads: usize, task: Task, options: &Options) -> Fallible<Status> {
    let served = with_display(
        |updates| updates.iter().for_each(worker::forward),
        |supervision| {
            catch_signals(supervision);
            worker::serve(threads, Job::new(task, options, supervision))
        },
    );
    served.map(|()| Status::Ok)
}

pub fn run(order: &Order) -> Fallible<Status> {
    let Order { paths, task, options, projects, writing, portion, .. } = *order;
    let known = order.baseline.map(read_baseline).transpose()?;
    let journal = order.journal.map(Journal::open).transpose()?;
    let others = [options.settings.as_deref(), order.journal, order.baseline].into_iter().flatten();
    let destinations = writing.destinations(&Vec::from_iter(paths.iter().map(PathBuf::as_path).chain(others)))?;
    let inputs: Vec<Input> = paths.iter().map(|path| Input::argument(path)).collect();
    let pictures = if destinations.want_pictures() || portion.is_some() { Pictures::All } else { Pictures::None };
    if let Some((hosts, rank)) = order.cluster.hosts.as_deref().zip(order.cluster.rank) {
        let patience = Duration::from_secs(order.cluster.peer_timeout.into());
        let shared = with_progress(|supervision| {
            let job = Job { pictures, projects, ..Job::new(task, options, supervision) };
            run_cluster(hosts, rank, patience, &inputs, job, known.as_ref())
        });
        return match shared {
            _ if rank > 0 => shared.map(|(_, status)| status),
            Ok((report, _)) => destinations.publish(report),
            Err(error) => {
                destinations.publish(Report::new(vec![ModelReport::failed(&paths[0].display().to_string(), *error)]))
            }
        };
    }
    let mut report = with_progress(|supervision| {
        catch_signals(supervision);
        let job = Job { venue: Venue::Workers, projects, ..Job::new(task, options, supervision) };
        batch::run(&inputs, Job { journal: journal.as_ref(), portion, pictures, ..job })
    });
    baseline::apply(known.as_ref(), &mut report);
    let status = destinations.publish(report)?;
    let Some(journal) = journal else { return Ok(status) };
    if let recalled @ 1.. = journal.recalled.load(Relaxed) {
        let _ = writeln!(std::io::stderr(), "{} came from the journal", words::count(recalled, "result"));
    }
    journal.failure.get().map_or(Ok(status), |error| unwritable(order.journal, error).fail())
}

pub fn read_report(path: &Path) -> Fallible<Report> {
    read_json(&read::open_argument(path)?, "bad-report")
}

fn read_baseline(path: &Path) -> Fallible<Report> {
    let help = format!("make a baseline with `gwcheck check PATH --format json --output {}`", path.display());
    read_report(path).map_err(|error| error.help(help).into())
}

#[cfg(not(feature = "cluster"))]
fn run_cluster(_: &Path, _: usize, _: Duration, _: &[Input], _: Job, _: Option<&Report>) -> Fallible<(Report, Status)> {
    let error = crate::diagnostic::Diagnostic::error("usage", "this build of gwcheck cannot search across processes");
    error.help("install it with `--features cluster`").fail()
}

pub fn merge(files: &[PathBuf], baseline: Option<&Path>, writing: &Writing) -> Fallible<Status> {
    let known = baseline.map(read_baseline).transpose()?;
    let destinations = writing.destinations(&Vec::from_iter(files.iter().map(PathBuf::as_path).chain(baseline)))?;
    let (mut reports, mut errors) = (Vec::new(), Vec::new());
    for path in files {
        let name = path.display().to_string();
        match read_report(path) {
            Ok(report) => reports.push((name, report)),
            Err(error) => errors.push(ModelReport::failed(&name, *error)),
        }
    }
    let mut report = batch::merge(reports);
    baseline::apply(known.as_ref(), &mut report);
    report.models.extend(errors);
    destinations.publish(report)
}
