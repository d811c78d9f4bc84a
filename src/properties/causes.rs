//! Sorts the bad states of one kind into causes, and shows a run for each.

use std::collections::{BTreeMap, BTreeSet};

use super::further_causes::{MAX_CAUSES, MAY_BE_MORE, Search};
use crate::budget::Limit;
use crate::engines::{Explored, StateSpace};
use crate::explain::Inconclusive;
use crate::explain::stuck::MAX_LABELS;
use crate::model::Query;
use crate::net::Path;
use crate::net::packed::{Watch, Witness};
use crate::report::Evidence;
use crate::space::End;
use crate::words;

/// Bad states that the search keeps as it goes. Where there are more, a small space is searched again for all.
const SAMPLE: usize = 500;
/// States with the same symptoms to try, if no real values are found for the first.
const MAX_TRIES: usize = 4;

/// The evidence for a cause, and the states that have just its symptoms. It is about the first of them.
pub type Cause = (Evidence, Vec<Witness>);

pub fn watch(query: Query) -> Watch {
    Watch { query, keep: SAMPLE }
}

/// A state has a new cause if it has a symptom that no nearer state has. Empty if no bad state is known.
pub fn find<Symptom: Ord + Clone>(
    explored: &Explored,
    query: &Query,
    symptoms: impl Fn(&[u64]) -> BTreeSet<Symptom>,
    explain: impl Fn(&Path) -> Result<Evidence, Inconclusive>,
) -> Result<Vec<Cause>, Inconclusive> {
    let (space, witnesses) = (&explored.space, bad_states(explored, query));
    let (mut explained, mut causes, mut more) = (BTreeSet::new(), Vec::<Cause>::new(), 0);
    let (mut tries, mut by_symptoms) = (BTreeMap::new(), BTreeMap::new());
    let with_symptoms = |witness: Witness| (symptoms(&space.layout.unpack(&witness.state)), witness);
    let mut witnesses = Vec::from_iter(witnesses.into_iter().map(with_symptoms));
    // The nearest state may have more causes at once than one finding shows. Each then gets a state of its own.
    let is_crowded = witnesses.first().is_some_and(|(own, _)| own.len() > MAX_LABELS);
    if is_crowded {
        witnesses[1..].sort_by_key(|(own, _)| own.len());
    }
    for (own, witness) in witnesses {
        if let Some(&index) = by_symptoms.get(&own) {
            let (_, alike): &mut Cause = &mut causes[index];
            alike.push(witness);
        } else if own.is_subset(&explained) && !causes.is_empty() {
            continue;
        } else if causes.len() >= MAX_CAUSES || (!causes.is_empty() && explored.subject.budget().check_time().is_err())
        {
            more += 1;
            explained.extend(own);
        } else if *tries.entry(own.clone()).and_modify(|tries| *tries += 1).or_insert(1) <= MAX_TRIES {
            match explain(&space.path_to(&witness)?) {
                Err(Inconclusive::NoValues) => continue,
                evidence => causes.push((evidence?, vec![witness])),
            }
            if !is_crowded || causes.len() > 1 {
                explained.extend(own.clone());
            }
            by_symptoms.insert(own, causes.len() - 1);
        }
    }
    match causes.last_mut() {
        None if !tries.is_empty() => return Err(Inconclusive::NoValues),
        Some((last, _)) if more > 0 => last.notes.push(format!("not shown: {}", words::count(more, "more cause"))),
        _ => {}
    }
    Ok(causes)
}

/// Adds the causes that the enumeration has not come to.
pub fn with_further(explored: &Explored, query: &Query, found: Vec<Cause>, search: Search) -> Vec<Evidence> {
    let space = &explored.space;
    let shown = Vec::from_iter(found.iter().map(|(_, alike)| space.layout.unpack(&alike[0].state)));
    let mut causes = Vec::from_iter(found.into_iter().map(|(evidence, _)| evidence));
    let is_sample = space.sightings(query).count > SAMPLE as u64 && !explored.is_small();
    if is_sample || matches!(space.end, End::Enough | End::Limit(Limit::States)) {
        return search.complete(causes, &shown);
    }
    if let Some(last) = causes.last_mut().filter(|_| !space.is_complete()) {
        last.notes.push(MAY_BE_MORE.into());
    }
    causes
}

/// The nearest first.
fn bad_states(explored: &Explored, query: &Query) -> Vec<Witness> {
    let (space, sightings) = (&explored.space, explored.space.sightings(query));
    let all = || {
        let positions = space.matching(std::slice::from_ref(query)).ok()?;
        positions[0].iter_ones().map(|position| space.witness_at(position).ok()).collect()
    };
    let wants_all = sightings.count > SAMPLE as u64 && explored.is_small();
    wants_all.then(all).flatten().unwrap_or_else(|| sightings.witnesses.clone())
}
