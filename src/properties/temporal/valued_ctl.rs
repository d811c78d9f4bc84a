//! CTL with symbolic values. A node of the graph stands for many values, which may differ in what they can do.

use super::timed_ctl;
use crate::engines::Explored;
use crate::explain::{Inconclusive, stuck};
use crate::model::{Formula, Runs};
use crate::report::Evidence;
use crate::space::valued::Region;

/// The same statement in LTL, for one that says of all runs what each does. Ranking functions then apply to it.
pub fn as_linear(formula: &Formula) -> Option<Formula> {
    let is_plain = |part: &Formula| part.query().is_some();
    let each = |parts: &[Formula]| parts.iter().map(as_linear).collect::<Option<Vec<_>>>();
    Some(match formula {
        Formula::State(_) => formula.clone(),
        Formula::All(parts) => Formula::conjunction(each(parts)?),
        Formula::Any(parts) if parts.iter().filter(|part| !is_plain(part)).count() <= 1 => {
            Formula::disjunction(each(parts)?)
        }
        Formula::Until(Runs::Every, holding, goal) if is_plain(holding) && is_plain(goal) => {
            Formula::until(Runs::This, (**holding).clone(), (**goal).clone())
        }
        _ => Formula::always(Runs::This, as_linear(&!formula.negated()?.awaited()?.clone())?),
    })
}

/// Whether [`refute`] can decide it.
pub fn is_supported(explored: &Explored, formula: &Formula) -> bool {
    let is_reachability = formula.awaited().and_then(Formula::query).is_some();
    explored.subject.net().timed().is_none() || is_reachability || timed_ctl::as_possibility(formula).is_some()
}

/// Values, and a run with them, for which the formula is false.
pub fn refute(explored: &Explored, formula: &Formula) -> Result<Option<Evidence>, Inconclusive> {
    if let Some((from, goal)) = timed_ctl::as_possibility(formula) {
        return timed_ctl::find_cut_off(explored, from, goal);
    }
    let (subject, space) = (explored.subject, &explored.space);
    let graph = space.valued_graph()?.ok_or(Inconclusive::Incomplete)?;
    let spot = match formula.awaited().and_then(Formula::query) {
        Some(goal) => graph.first_start_cut_off(Region::of_nodes(&space.matching(std::slice::from_ref(goal))?[0]))?,
        None => graph.refute(formula)?,
    };
    let Some(spot) = spot else { return Ok(None) };
    let run = subject.replay(&space.path_to_spot(&spot)?)?;
    let notes = vec![stuck::tokens_note(subject.model, &run.end)];
    Ok(Some(run.into_evidence(Evidence { notes, ..Evidence::default() })))
}
