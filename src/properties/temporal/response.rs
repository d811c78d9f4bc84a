//! `A leads to B within D`.

use super::trail;
use crate::engines::temporal::{Response, decide_on_graph};
use crate::engines::{Explored, Problem, Tail, Trail};
use crate::explain::{Inconclusive, Run, Subject};
use crate::interpreter::State;
use crate::model::{Formula, in_seconds};
use crate::net::{Cause, Path};
use crate::report::Evidence;
use crate::space::Lasso;
use crate::words;

/// A run in which the effect comes too late, or never.
pub fn find_delay(explored: &Explored, response: Response) -> Result<Option<Evidence>, Inconclusive> {
    let subject = explored.subject;
    let timed = subject.net().timed().ok_or(Inconclusive::Replay)?;
    let evidence = match response.find_delay(&explored.space, timed)? {
        None => return stopped_clock(explored, &response.without_time()),
        Some(delay) => match delay.loop_from.map(|first| explain_loop(subject, response, delay.path.clone(), first)) {
            // A loop that a counter ends may still go round too often.
            None | Some(Err(Inconclusive::NoValues)) => {
                explain(subject, response, &delay.past(response.limit, timed).ok_or(Inconclusive::Replay)?)?
            }
            Some(evidence) => evidence?,
        },
    };
    Ok(Some(evidence))
}

/// For a path that arrives while a wait is past its limit, or in an ending.
pub fn explain(subject: Subject, response: Response, path: &Path) -> Result<Evidence, Inconclusive> {
    let (run, hops_before) = replay_wait(subject, response, path)?;
    let begins = format!("the wait begins {}", beginning(subject, path, hops_before));
    if subject.interpreter.is_ending(&run.end) {
        return Ok(describe(subject, run, path.clone(), Tail::Rests, begins));
    }
    let schedule = path.schedule.as_ref().ok_or(Inconclusive::Replay)?;
    let waited = run.now - hops_before.checked_sub(1).map_or(0, |hop| schedule.times[hop]);
    if waited <= response.limit {
        return Err(Inconclusive::Replay);
    }
    let note = format!("{begins}, and can still go on {} later", words::duration(in_seconds(waited)));
    Ok(describe(subject, run, path.clone(), Tail::Open, note))
}

fn explain_loop(subject: Subject, response: Response, path: Path, loop_from: usize) -> Result<Evidence, Inconclusive> {
    let (_, hops_before) = replay_wait(subject, response, &path)?;
    if hops_before > loop_from {
        return Err(Inconclusive::Replay);
    }
    let run = subject.replay_cycle(&Lasso { path: path.clone(), loop_from })?;
    let begins = beginning(subject, &path, hops_before);
    let note = format!("the wait begins {begins}, and each round of the loop takes time");
    Ok(describe(subject, run, path, Tail::Loop(loop_from), note))
}

/// Confirms that a cause is unanswered at the end of the path, and says after how many hops the first such came.
fn replay_wait(subject: Subject, response: Response, path: &Path) -> Result<(Run, usize), Inconclusive> {
    let (mut hops_taken, mut since) = (0usize, None);
    let mut see = |state: &State| {
        let is = |query| subject.interpreter.satisfies(state, query);
        let (is_cause, is_effect) = (is(&response.cause.state), is(&response.effect.state));
        let last_rule = hops_taken.checked_sub(1).map(|hop| &subject.net().rules[path.hops[hop].rule]);
        if last_rule.is_some_and(|rule| response.ends_wait(rule, is_effect)) {
            since = None;
        }
        if last_rule.map_or(is_cause && !is_effect, |rule| response.begins_wait(rule, is_cause, is_effect)) {
            since.get_or_insert(hops_taken);
        }
        hops_taken += 1;
    };
    let (run, _) = subject.replay_in_two_parts(path, 0, &mut see)?;
    see(&run.end);
    Ok((run, since.ok_or(Inconclusive::Replay)?))
}

fn beginning(subject: Subject, path: &Path, hops_before: usize) -> String {
    let causes = path.hops[..hops_before].iter().map(|hop| subject.net().rules[hop.rule].cause);
    match causes.filter(|cause| !matches!(cause, Cause::LowerBoundExpiry(_))).count() {
        0 => "at the start".into(),
        steps => format!("with step {steps}"),
    }
}

fn describe(subject: Subject, run: Run, path: Path, tail: Tail, note: String) -> Evidence {
    let evidence = Evidence { notes: vec![note], ..Evidence::default() };
    trail::describe(subject, run, &Trail { path, tail, shows: Formula::TRUE }, evidence)
}

fn stopped_clock(explored: &Explored, problem: &Problem) -> Result<Option<Evidence>, Inconclusive> {
    let Some(mut found) = decide_on_graph(problem, &explored.space)?.trail else { return Ok(None) };
    let run = trail::confirm(explored.subject, problem, &mut found)?;
    Ok(Some(trail::describe(explored.subject, run, &found, Evidence::default())))
}
