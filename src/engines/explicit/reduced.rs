//! Decides claims from the states of a view: all of them, or those that stubborn sets lead to.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use crate::budget::Limit;
use crate::engines::claim::Claim;
use crate::engines::view::View;
use crate::model::Query;
use crate::net::RuleId;
use crate::net::packed::{Aim, StubbornSets, Watch};
use crate::search::Tuning;
use crate::space::{End, Explorer, Glance, Plan, Purpose, Space};

/// A pruned state costs far more than a plain one, so threads pay off sooner.
const PRUNED_STATES_ON_ONE_THREAD: u64 = 2000;

/// Returns whether more time could help.
pub fn enumerate(view: &View, explorer: Explorer, purpose: Purpose) -> bool {
    let claims: Vec<_> = view.open().collect();
    search(view, &claims, explorer, purpose).is_err_and(|limit| limit == Limit::Time)
}

/// Returns whether more time could help.
pub fn with_stubborn_sets(view: &View, explorer: Explorer, purpose: Purpose) -> bool {
    let (net, mut groups) = (view.net(), Vec::new());
    let (mut general, mut aim) = (Vec::new(), Aim::Endings);
    for (index, claim) in view.open() {
        match claim {
            Claim::Never(query) => groups.push((vec![(index, claim)], Aim::Towards(net.relaxed(query)))),
            Claim::OneSafe(counters) => {
                aim = Aim::Peaks(counters.clone());
                general.push((index, claim));
            }
            Claim::Bounded => {}
            _ => general.push((index, claim)),
        }
    }
    groups.extend((!general.is_empty()).then_some((general, aim)));
    let tuning = Tuning { small: explorer.tuning.small.min(PRUNED_STATES_ON_ONE_THREAD), ..explorer.tuning };
    let mut needs_time = false;
    for (mut claims, aim) in groups {
        let mut stubborn_sets = StubbornSets::new(net, aim);
        while !claims.is_empty() {
            match search(view, &claims, Explorer { stubborn_sets: Some(&stubborn_sets), tuning, ..explorer }, purpose) {
                Ok(neglected) if neglected.is_empty() => break,
                Ok(neglected) => stubborn_sets.in_full.extend(neglected),
                Err(limit) => {
                    needs_time |= limit == Limit::Time;
                    break;
                }
            }
            claims.retain(|&(index, _)| view.board.is_open(index));
        }
    }
    needs_time
}

/// Returns the states to expand in full before the claims that are left can be decided.
fn search(
    view: &View,
    claims: &[(usize, &Claim)],
    explorer: Explorer,
    purpose: Purpose,
) -> Result<Vec<Vec<u64>>, Limit> {
    explorer.budget.check()?;
    let method = if explorer.stubborn_sets.is_some() { "stubborn sets" } else { "enumeration" };
    let watch = |(_, claim): &(usize, &Claim)| Watch { query: claim.bad_state().unwrap_or(Query::FALSE), keep: 1 };
    let is_enough = |Glance { observations, .. }: &Glance| {
        view.note_fired(observations.fired.iter_ones(), method);
        claims
            .iter()
            .zip(&observations.sightings)
            .all(|(&(index, _), seen)| seen.count > 0 || !view.board.is_open(index))
    };
    let watches: Vec<_> = claims.iter().map(watch).collect();
    let space =
        explorer.enumerate(&Plan { starts: &explorer.net.starts, watches: &watches, purpose, is_enough: &is_enough });
    view.board.states.fetch_max(space.states, Relaxed);
    view.board.edges.fetch_max(space.observations.edges, Relaxed);
    view.note_fired(space.observations.fired.iter_ones(), method);
    let mut is_refuted = Vec::new();
    for (&(index, claim), sightings) in claims.iter().zip(&space.observations.sightings) {
        is_refuted.push(sightings.count > 0);
        match (sightings.witnesses.first(), &space.pump, claim) {
            (Some(witness), ..) => view.refute(index, &space.path_to(witness)?, method),
            (_, Some(pump), Claim::Bounded | Claim::Terminates) => view.refute_by_loop(index, pump, method),
            _ => {}
        }
    }
    match space.end {
        End::Limit(limit) => return Err(limit),
        _ if !space.is_complete() => return Ok(Vec::new()),
        _ => {}
    }
    let whole = Whole { view, space: &space, method };
    let mut neglected = Vec::new();
    for (&(index, claim), _) in
        claims.iter().zip(is_refuted).filter(|&(&(index, _), is_refuted)| !is_refuted && view.board.is_open(index))
    {
        let needs_every_rule = matches!(claim, Claim::OneSafe(_) | Claim::Fires(_) | Claim::Live | Claim::Reversible);
        if needs_every_rule && explorer.stubborn_sets.is_some() && neglected.is_empty() {
            neglected = whole.neglected()?;
        }
        if !needs_every_rule || neglected.is_empty() {
            whole.decide(index, claim)?;
        }
    }
    Ok(neglected)
}

/// A search that came to its end.
struct Whole<'w, 's> {
    view: &'w View<'w>,
    space: &'w Space<'s>,
    method: &'static str,
}

impl Whole<'_, '_> {
    /// No bad_state of the claim was seen.
    fn decide(&self, index: usize, claim: &Claim) -> Result<(), Limit> {
        let Self { view, space, method } = *self;
        match claim {
            Claim::Never(_) | Claim::NoEnding(_) | Claim::OneSafe(_) | Claim::Bounded => view.prove(index, method),
            Claim::Fires(_) => view.note_only(space.observations.fired.iter_ones(), method),
            Claim::AlwaysEnding(_) if space.prefers_closures() => {
                match space.first_cut_off_from(space.matching_endings(&Query::Ending)?)? {
                    Some(spot) => view.refute_by_doom(index, &space.path_to_spot(&spot)?, method),
                    None => view.prove(index, method),
                }
            }
            Claim::AlwaysEnding(_) => self.refute_by_cycle(index, self.final_loops()?.first().map(|found| found.0))?,
            Claim::Terminates => {
                let (graph, components) = space.graph()?;
                let is_cyclic = components.cyclic(graph, |_| true);
                self.refute_by_cycle(index, (0..graph.len()).find(|&node| is_cyclic[components.of_node(node)]))?;
            }
            Claim::Live => self.decide_live(index)?,
            Claim::Temporal(_) | Claim::InTime(..) => {}
            Claim::Reversible => {
                // StubbornSets may leave out the way back, so only a success counts.
                let (graph, components) = space.graph()?;
                if (0..graph.len()).all(|node| components.are_joined(0, node)) {
                    view.prove(index, method);
                }
            }
        }
        Ok(())
    }

    fn refute_by_cycle(&self, index: usize, node: Option<usize>) -> Result<(), Limit> {
        match node {
            Some(node) => self.view.refute_by_loop(index, &self.space.lasso_through(node)?, self.method),
            None => self.view.prove(index, self.method),
        }
        Ok(())
    }

    fn decide_live(&self, index: usize) -> Result<(), Limit> {
        let Self { view, space, method } = *self;
        let rules = || 0..view.net().rules.len();
        if space.prefers_closures() && view.covers_all(rules()) && space.find_lost_transitions()?.is_none() {
            view.prove(index, method);
            return Ok(());
        }
        let loops = self.final_loops()?;
        let mut doubtful = loops.iter().filter(|(_, rules)| !view.covers_all(rules.iter().copied())).peekable();
        if doubtful.peek().is_none() {
            view.prove(index, method);
        }
        let mut losses = doubtful.map(|(node, rules)| (*node, view.lost(rules.iter().copied())));
        if let Some((node, lost)) = losses.find(|(_, lost)| !lost.is_empty()) {
            view.refute_by_loss(index, &space.path_to_spot(&node.into())?, lost, method);
        }
        Ok(())
    }

    /// The components that cannot be left and are no endings: the nearest node of each, and its rules.
    fn final_loops(&self) -> Result<Vec<(usize, Vec<RuleId>)>, Limit> {
        let (graph, components) = self.space.graph()?;
        let is_bottom = components.bottoms(graph);
        let mut loops = BTreeMap::<usize, (usize, hashbrown::HashSet<RuleId>)>::new();
        for node in
            (0..graph.len()).filter(|&node| is_bottom[components.of_node(node)] && !graph.edges(node).is_empty())
        {
            let (_, rules) = loops.entry(components.of_node(node)).or_insert_with(|| (node, Default::default()));
            rules.extend(graph.edges(node).iter().map(|edge| edge.rule as usize));
        }
        let mut loops: Vec<_> = loops.into_values().map(|(node, rules)| (node, Vec::from_iter(rules))).collect();
        loops.sort_unstable_by_key(|found| found.0);
        Ok(loops)
    }

    /// A state of each final loop in which an enabled rule is put off for ever. Such a rule stays
    /// enabled, so one state shows it.
    fn neglected(&self) -> Result<Vec<Vec<u64>>, Limit> {
        let (net, mut states) = (self.view.net(), Vec::new());
        for (node, rules) in self.final_loops()? {
            self.space.explorer.budget.check()?;
            let state = self.space.layout.unpack(&self.space.witness_at(node)?.state);
            if (0..net.rules.len()).any(|rule| !net.hops(rule, &state).is_empty() && !rules.contains(&rule)) {
                states.push(state);
            }
        }
        Ok(states)
    }
}
