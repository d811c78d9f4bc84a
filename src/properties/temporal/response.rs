//! `A leads to B within D`.

use super::trail;
use crate::engines::temporal::decide_on_graph;
use crate::engines::{Explored, Problem, Tail, Trail};
use crate::explain::Inconclusive;
use crate::model::{Formula, Happening, Property, Query, Time, in_seconds};
use crate::net::RuleId;
use crate::options::Fairness;
use crate::report::Evidence;
use crate::search::Edge;
use crate::space::{Ending, Lasso};
use crate::words;

/// A run in which the effect comes too late, or never.
pub fn find_delay(
    explored: &Explored,
    cause: &Happening,
    effect: &Happening,
    limit: Time,
) -> Result<Option<Evidence>, Inconclusive> {
    let (subject, space, net) = (explored.subject, &explored.space, explored.subject.net());
    let timed = net.timed().ok_or(Inconclusive::Replay)?;
    let labels = space.matching(&[cause.state.clone(), effect.state.clone()])?;
    let is = |happening: &Happening, label: usize, edge: &Edge| {
        labels[label][edge.target as usize] || net.rules[RuleId::of(edge)].is_among(&happening.steps)
    };
    // A step that is the effect also answers the cause that it is itself, but not the state after it.
    let is_answered =
        |edge: &Edge| labels[1][edge.target as usize] || (is(effect, 1, edge) && !labels[0][edge.target as usize]);
    let starts = (0..space.starts()?).filter(|&node| labels[0][node] && !labels[1][node]);
    let begins = |edge: &Edge| is(cause, 0, edge) && !is_answered(edge);
    let Some((first, walk)) = space.zone_graph(timed)?.overdue(limit, starts, begins, |edge| is(effect, 1, edge))?
    else {
        return without_time(explored, cause.leads_to(effect));
    };
    let mut path = space.path_to_position(first.map_or(walk.start, |(source, _)| source))?;
    let since = first.map(|_| path.hops.len());
    path.hops.extend(space.hops_along(&Vec::from_iter(first.map(|(_, edge)| edge)))?);
    let from = path.hops.len();
    path.hops.extend(space.hops_along(&walk.edges)?);
    let rows = subject.observe(&path, &[effect.state.clone(), Query::Ending])?;
    if rows[from..].iter().any(|row| row[0])
        || path.hops[from..].iter().any(|hop| net.rules[hop.rule].is_among(&effect.steps))
    {
        return Err(Inconclusive::Replay);
    }
    let begun = subject.replay(&path.prefix(from))?.steps.len();
    let begins = if begun == 0 { "at the start".into() } else { format!("with step {begun}") };
    let (run, tail, note) = match walk.kind {
        Ending::Loop(offset) => {
            let run = subject.replay_cycle(&Lasso { path: path.clone(), loop_from: from + offset })?;
            (run, Tail::Loop(from + offset), format!("the wait begins {begins}, and each round of the loop takes time"))
        }
        _ if rows[path.hops.len()][1] => (subject.replay(&path)?, Tail::Rests, format!("the wait begins {begins}")),
        _ => {
            let schedule = timed.schedule_later_than(&path, since, limit).ok_or(Inconclusive::Replay)?;
            let waited = schedule.end - since.map_or(0, |hop| schedule.times[hop]);
            path.schedule = Some(schedule).filter(|_| waited > limit);
            let note =
                format!("the wait begins {begins}, and can still go on {} later", words::duration(in_seconds(waited)));
            (path.schedule.as_ref().map_or(Err(Inconclusive::Replay), |_| subject.replay(&path))?, Tail::Open, note)
        }
    };
    let evidence = Evidence { notes: vec![note], ..Evidence::default() };
    Ok(Some(trail::describe(subject, run, &Trail { path, tail, shows: Formula::TRUE }, evidence)))
}

/// A loop that takes no time misses the limit only if strong fairness does not end it.
fn without_time(explored: &Explored, formula: Formula) -> Result<Option<Evidence>, Inconclusive> {
    let problem = Problem { property: Property::Ltl(formula), fairness: Fairness::Strong, wants_trail: true };
    let Some(mut found) = decide_on_graph(&problem, &explored.space)?.trail else { return Ok(None) };
    let run = trail::confirm(explored.subject, &problem, &mut found)?;
    Ok(Some(trail::describe(explored.subject, run, &found, Evidence::default())))
}
