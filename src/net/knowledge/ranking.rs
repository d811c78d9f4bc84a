//! Termination by lexicographic ranking functions. A linear form that no step of a loop raises is a *rank*.
//! A step that lowers it, while it is above some bound, can then be taken only so often. The ranks to try
//! are the forms that are tested, such as `limit - count`.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashMap;

use super::store::Transfer;
use super::ways::{Valued, Way};
use crate::budget::{Budget, Limit, checkpoint};
use crate::linear::{Rational, Relation, Sum};
use crate::net::Hop;
use crate::search::{Components, Edge, Graph};
use crate::symbolic::{Aspect, Atom, Subject, Variable, symbols, theory};

const MAX_RANKS: usize = 24;

/// An arc between two nodes of any graph whose nodes are states. Without a hop, the state stays as it is.
pub struct Passage {
    pub from: usize,
    pub to: usize,
    pub before: Vec<u64>,
    pub hop: Option<Hop>,
}

/// A passage with what is known about it.
struct Studied {
    from: usize,
    to: usize,
    index: usize,
    given: Vec<Atom>,
    ways: Vec<Way>,
}

impl Valued<'_> {
    /// For each passage, whether it is proved that no run takes it for ever, as long as it keeps to these.
    pub fn transient(self, passages: impl Iterator<Item = Passage>, budget: &Budget) -> Result<Vec<bool>, Limit> {
        let (mut all, lease) = (Vec::new(), budget.empty_lease());
        for (index, Passage { from, to, before, hop }) in passages.enumerate() {
            budget.check()?;
            let (given, ways) = (self.atoms(&before), hop.map(|hop| self.ways(&before, &hop)).unwrap_or_default());
            lease.grow((256 + 96 * given.len() + 64 * ways.len()) as u64)?;
            all.push(Studied { from, to, index, given, ways });
        }
        let (mut is_transient, mut pending) = (vec![true; all.len()], vec![Vec::from_iter(&all)]);
        while let Some(arcs) = pending.pop() {
            for cycle in cycles(&arcs, budget)? {
                match ranks(&cycle).into_iter().find_map(|(node, rank)| without_descents(&cycle, node, rank)) {
                    Some(rest) => pending.push(rest),
                    None => cycle.iter().for_each(|arc| is_transient[arc.index] = false),
                }
            }
        }
        Ok(is_transient)
    }
}

/// The arcs inside each strongly connected component that has any.
fn cycles<'s>(arcs: &[&'s Studied], budget: &Budget) -> Result<Vec<Vec<&'s Studied>>, Limit> {
    let nodes = Vec::from_iter(arcs.iter().flat_map(|arc| [arc.from, arc.to]).collect::<BTreeSet<_>>());
    let number = |node: usize| nodes.partition_point(|&other| other < node);
    let edge = |arc: &&Studied| (number(arc.from), Edge { target: number(arc.to) as u32, rule: 0 });
    let mut edges = Vec::from_iter(arcs.iter().map(edge));
    edges.sort_by_key(|edge| edge.0);
    let components = Components::of(&Graph::from_edges(nodes.len(), edges.into_iter(), budget)?, budget)?;
    let component = |node: usize| components.of_node(number(node));
    let mut inner = arcs.to_vec();
    inner.retain(|arc| component(arc.from) == component(arc.to));
    inner.sort_by_key(|arc| component(arc.from));
    Ok(inner.chunk_by(|a, b| component(a.from) == component(b.from)).map(<[_]>::to_vec).collect())
}

/// Forms that are bounded where a value in them is about to be succeeded, each with that node.
fn ranks(cycle: &[&Studied]) -> Vec<(usize, Sum<Variable>)> {
    let mut ranks = Vec::<(usize, Sum<Variable>)>::new();
    for arc in cycle {
        for (way, (old, _)) in arc.ways.iter().flat_map(|way| heirs(way).map(move |heir| (way, heir))) {
            let counter = Variable::Of(Arc::clone(old), Aspect::Number);
            let is_of_interest = |atom: &&Atom| {
                atom.unknowns().any(|variable| *variable == counter) && symbols(atom).all(|symbol| !way.is_new(symbol))
            };
            let bounds = arc.given.iter().rev().chain(way.atoms()).filter(is_of_interest);
            let signs = |atom: &Atom| match atom.relation() {
                Relation::Above | Relation::AtLeast => vec![Rational::ONE],
                Relation::Below | Relation::AtMost => vec![Rational::NEG_ONE],
                Relation::Equal | Relation::Unequal => vec![Rational::ONE, Rational::NEG_ONE],
            };
            for rank in bounds.flat_map(|atom| signs(atom).into_iter().map(|sign| atom.form().times(&sign))) {
                if ranks.len() < MAX_RANKS && ranks.iter().all(|known| known.1 != rank) {
                    ranks.push((arc.from, rank));
                }
            }
        }
    }
    ranks
}

fn heirs(way: &Way) -> impl Iterator<Item = &(Arc<Subject>, Arc<Subject>)> {
    way.transfers.iter().flat_map(|transfer| &transfer.heirs)
}

/// The arcs that are left, if `rank` at `node` is a rank and some arc descends.
fn without_descents<'s>(cycle: &[&'s Studied], node: usize, rank: Sum<Variable>) -> Option<Vec<&'s Studied>> {
    let mut leaving = HashMap::<usize, Vec<&Studied>>::new();
    cycle.iter().for_each(|arc| leaving.entry(arc.from).or_default().push(arc));
    let (mut ranks, mut pending, mut rest) = (HashMap::new(), vec![node], Vec::new());
    ranks.insert(node, rank);
    while let Some(node) = pending.pop() {
        let before = ranks[&node].clone();
        for &arc in &leaving[&node] {
            checkpoint();
            if !ranks.contains_key(&arc.to) {
                ranks.insert(arc.to, arc.ways.first().map_or(Some(before.clone()), |way| carried(&before, way))?);
                pending.push(arc.to);
            }
            let after = &ranks[&arc.to];
            let mut always_descends = !arc.ways.is_empty();
            for way in &arc.ways {
                always_descends &= descends(&arc.given, way, &before, after)?;
            }
            if arc.ways.is_empty() && before != *after {
                return None;
            }
            rest.extend((!always_descends).then_some(arc));
        }
    }
    (rest.len() < cycle.len()).then_some(rest)
}

/// The same form, on the values that there are after the step.
fn carried(rank: &Sum<Variable>, way: &Way) -> Option<Sum<Variable>> {
    let mut is_whole = true;
    let carried = rank.map(|variable| {
        let heir = heirs(way).find(|(old, _)| matches!(variable, Variable::Of(own, Aspect::Number) if own == old));
        let variable = heir.map_or(variable.clone(), |(_, new)| Variable::Of(Arc::clone(new), Aspect::Number));
        variable.renamed(&mut |symbol| {
            let own = |transfer: &&Arc<Transfer>| transfer.group == symbol.group as usize;
            let later = way.transfers.iter().find(own).map_or(Some(symbol), |transfer| transfer.later(symbol));
            is_whole &= later.is_some();
            later.unwrap_or(symbol)
        })
    });
    is_whole.then_some(carried)
}

/// `None` if the step may raise the rank.
fn descends(given: &[Atom], way: &Way, before: &Sum<Variable>, after: &Sum<Variable>) -> Option<bool> {
    let rise = after.map(|variable| variable.renamed(&mut |symbol| way.earlier(symbol))).minus(before);
    let never = |sum: &Sum<Variable>, relation, bound: Rational| match Atom::new(sum, relation, &Sum::constant(bound)) {
        Ok(atom) => theory::rules_out(given.iter().chain(way.atoms()), &[atom]),
        Err(truth) => !truth,
    };
    // Any least step and any bound will do, so these are far out.
    let far = Rational::from(u128::MAX);
    let falls =
        || never(&rise, Relation::Above, Rational::NEG_ONE / &far) && never(before, Relation::Below, -far.clone());
    never(&rise, Relation::Above, Rational::ZERO).then(falls)
}
