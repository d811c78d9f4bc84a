//! CTL in a model with clocks. A node of its graph stands for many clock values, which may differ
//! in what they can do. So the graph tells which runs there are, but not how they branch.

use crate::engines::Explored;
use crate::explain::{Inconclusive, Subject, premise, stuck};
use crate::model::{Formula, Query, Requirement, Runs};
use crate::report::Evidence;
use crate::space::Federation;
use crate::space::valued::Region;

/// Whether it only combines statements that some run exists.
pub fn is_about_paths(formula: &Formula) -> bool {
    match formula {
        Formula::Not(_) | Formula::All(_) | Formula::Any(_) => formula.parts().into_iter().all(is_about_paths),
        _ => is_one_path(formula) || is_one_path(&!formula.clone()),
    }
}

fn is_one_path(formula: &Formula) -> bool {
    let is_plain = |part: &Formula| part.query().is_some();
    match formula {
        Formula::State(_) => true,
        Formula::Any(parts) => parts.iter().all(is_one_path),
        Formula::All(parts) => {
            parts.iter().all(is_one_path) && parts.iter().filter(|part| !is_plain(part)).count() <= 1
        }
        Formula::Until(Runs::Some, holding, goal) => is_plain(holding) && is_one_path(goal),
        Formula::Not(inner) => {
            matches!(&**inner, Formula::Until(Runs::Every, holding, goal) if is_plain(holding) && is_plain(goal))
        }
        _ => false,
    }
}

/// The `p` and `q` of `AG (p -> EF q)`.
pub fn as_possibility(formula: &Formula) -> Option<(Query, Query)> {
    let (from, lost) = match formula.negated()?.awaited()? {
        Formula::All(parts) if let [from, lost] = &parts[..] => (from.query()?.clone(), lost),
        lost => (Query::TRUE, lost),
    };
    Some((from, lost.negated()?.awaited()?.query()?.clone()))
}

/// A run to a state that satisfies `from`, with clocks or symbolic values from which `goal` is out of reach.
pub fn find_cut_off(explored: &Explored, from: Query, goal: Query) -> Result<Option<Evidence>, Inconclusive> {
    let (subject, space) = (explored.subject, &explored.space);
    let labels = space.matching(&[from.clone(), goal])?;
    let spot = match space.valued_graph()? {
        Some(valued) => valued.first_cut_off(Region::of_nodes(&labels[1]), None, |node| labels[0][node])?,
        None => {
            let zones = space.zone_graph(subject.net().timed().ok_or(Inconclusive::Replay)?)?;
            let seeds = |node| if labels[1][node] { Federation::All } else { Federation::EMPTY };
            zones.first_cut_off(seeds, None, labels[0].iter_ones())?
        }
    };
    let Some(spot) = spot else { return Ok(None) };
    let run = subject.replay_to(&space.path_to_spot(&spot)?, &from)?;
    let lost = format!(
        "{} no run leads to the goal",
        run.moment().unwrap_or_else(|| format!("{}from the start,", premise(&run.inputs)))
    );
    let notes = vec![lost, stuck::tokens_note(subject.model, &run.end)];
    Ok(Some(run.into_evidence(Evidence { notes, ..Evidence::default() })))
}

pub fn refusal(subject: Subject, stated: Option<&Requirement>) -> Evidence {
    let mut evidence = if subject.net().valued().is_some()
        && !(subject.model.states_time() && stated.is_some_and(|it| it.counts_steps))
    {
        Evidence::new("in a model that has events or times as well as symbolic values, this nesting of CTL operators cannot be decided")
            .with_help("use LTL, or one of the forms `AG p`, `EF p`, `AF p`, `AG (p -> AF q)` and `AG (p -> EF q)`")
    } else if stated.is_some_and(|stated| stated.counts_steps) {
        Evidence::new("in a model that states times there is no next state, so `X` has no meaning")
            .with_help("use `U` or `F`, or the pattern `A leads to B within DURATION`")
    } else {
        Evidence::new("in a model that states times, this nesting of CTL operators cannot be decided")
            .with_help("use LTL, CTL that speaks of one run at a time, or the form `AG (p -> EF q)`")
    };
    if let Some(stated) = stated {
        evidence.label(&stated.span, "the requirement");
    }
    evidence
}
