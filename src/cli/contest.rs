//! `mcc`: one examination, by the protocol of the Model Checking Contest.

use std::io::Write;
use std::sync::OnceLock;
use std::time::Duration;

use super::arguments::ContestArguments;
use super::load;
use super::output::{warn, write_to};
use super::progress::{catch_signals, with_progress};
use crate::batch::{Share, thread_pool};
use crate::budget::Watchdog;
use crate::check::contest::{self, CANNOT_COMPUTE};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::explain::stopped;
use crate::options::Options;
use crate::read;
use crate::report::{Evidence, Status};

const DO_NOT_COMPETE: &str = "DO_NOT_COMPETE";
/// The contest kills a tool at its time limit, so the work ends this long before, or a quarter of the time if that is less.
const TIME_TO_LEAVE: Duration = Duration::from_secs(1);

pub fn run(arguments: &ContestArguments) -> Fallible<Status> {
    let ContestArguments { dir, examination, no_reduce, confinement, limits } = arguments;
    let examination =
        examination.ok_or_else(|| Diagnostic::error("usage", "name an examination, or set BK_EXAMINATION"))?;
    let timeout = confinement.map(|time| time - TIME_TO_LEAVE.min(time / 4));
    let options = &Options { reduce: !no_reduce, ..limits.options(timeout) };
    let share = Share::whole(options);
    let pool = thread_pool(share.threads)?;
    let watchdog = Watchdog::start(|overdraft| {
        if overdraft.is_some() {
            let _ = writeln!(std::io::stdout(), "{CANNOT_COMPUTE}");
            signal_hook::low_level::exit(Status::Unknown.exit_code().into());
        }
    });
    let failure = OnceLock::new();
    let say = |line: &str| {
        if let Err(error) = write_to(None, |out| writeln!(out, "{line}")) {
            failure.get_or_init(|| error);
        }
    };
    let outcome = with_progress(|supervision| {
        catch_signals(supervision);
        let budget = &share.budget(supervision);
        let examine = || -> Fallible<Option<Evidence>> {
            let model = load(&dir.join("model.pnml"), options)?;
            let model = model.without_data();
            model.diagnostics.iter().for_each(warn);
            let read_tasks = |file| read::contest::tasks(&read::open(&dir.join(file))?, &model, examination.logic());
            let tasks = examination.file().map(read_tasks).transpose()?;
            let _reserved = share.reserve(&model, budget);
            Ok(match &tasks {
                Some(tasks) => contest::solve(&model, tasks, options, share.tuning(), budget, &say),
                None => contest::examine(&model, examination, options, share.tuning(), budget, &say),
            })
        };
        watchdog.watch(budget, || pool.install(|| budget.required(examine))).unwrap_or_else(|limit| {
            say(CANNOT_COMPUTE);
            Ok(Some(stopped::reason(budget, limit)))
        })
    });
    let shortfall = outcome.inspect_err(|_| say(DO_NOT_COMPETE))?.map(stopped::incomplete).inspect(warn);
    failure.into_inner().map_or(Ok(if shortfall.is_none() { Status::Ok } else { Status::Unknown }), Err)
}
