//! Random formulas, and what they mean, straight from the textbook: fixed points for CTL, and for LTL
//! a product with every guess about the future.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::naive::{Label, Naive};
use crate::options::Fairness;

pub enum Tree {
    Atom(usize),
    Not(Box<Tree>),
    And(Box<Tree>, Box<Tree>),
    /// The quantifier (`A`, `E` or none), the operator, and its one or two operands.
    Temporal(&'static str, char, Vec<Tree>),
}

impl Tree {
    pub fn random(random: &mut Rng, atoms: usize, is_linear: bool, depth: usize) -> Self {
        let (choice, quantifier) = (random.usize(..8), if is_linear { "" } else { ["A", "E"][random.usize(..2)] });
        if depth == 0 || choice == 0 {
            return Self::Atom(random.usize(..atoms));
        }
        let mut part = || Self::random(random, atoms, is_linear, depth - 1);
        match choice {
            1 => Self::Not(part().into()),
            2 => Self::And(part().into(), Self::Not(part().into()).into()),
            3 => Self::Temporal(quantifier, 'U', vec![part(), part()]),
            _ => {
                Self::Temporal(quantifier, ['X', 'F', 'G', if depth > 1 { 'G' } else { 'F' }][choice - 4], vec![part()])
            }
        }
    }

    pub fn text(&self, atoms: &[String]) -> String {
        match self {
            Self::Atom(atom) => format!("({})", atoms[*atom]),
            Self::Not(inner) => format!("!{}", inner.text(atoms)),
            Self::And(a, b) => format!("({} & {})", a.text(atoms), b.text(atoms)),
            Self::Temporal("", 'U', parts) => format!("({} U {})", parts[0].text(atoms), parts[1].text(atoms)),
            Self::Temporal(runs, 'U', parts) => format!("{runs}[{} U {}]", parts[0].text(atoms), parts[1].text(atoms)),
            Self::Temporal(runs, operator, parts) => format!("{runs}{operator} {}", parts[0].text(atoms)),
        }
    }

    /// By state. `atoms` is by atom, then by state.
    pub fn ctl(&self, naive: &Naive, atoms: &[Vec<bool>]) -> Vec<bool> {
        let (all, of) = (0..naive.states.len(), |tree: &Self| tree.ctl(naive, atoms));
        let Self::Temporal(runs, operator, parts) = self else {
            return match self {
                Self::Not(inner) => of(inner).into_iter().map(|truth| !truth).collect(),
                Self::And(a, b) => of(a).into_iter().zip(of(b)).map(|(a, b)| a && b).collect(),
                Self::Atom(atom) => atoms[*atom].clone(),
                Self::Temporal(..) => unreachable!(),
            };
        };
        let next = |set: &[bool], state: usize| {
            let mut targets = naive.edges[state].iter().map(|edge| set[edge.1]);
            if *runs == "A" { targets.all(|truth| truth) } else { targets.any(|truth| truth) }
        };
        let (first, last, ends) =
            (of(&parts[0]), of(&parts[parts.len() - 1]), |state: usize| naive.edges[state].is_empty());
        let mut set = vec![*operator == 'G'; all.len()];
        loop {
            let value = |state| match operator {
                'X' => next(&last, state),
                'G' => last[state] && (ends(state) || next(&set, state)),
                _ => last[state] || ((*operator == 'F' || first[state]) && !ends(state) && next(&set, state)),
            };
            let new: Vec<bool> = all.clone().map(value).collect();
            if std::mem::replace(&mut set, new) == set {
                return set;
            }
        }
    }

    fn temporal_parts(&self) -> Vec<&Self> {
        match self {
            Self::Atom(_) => Vec::new(),
            Self::Not(inner) => inner.temporal_parts(),
            Self::And(a, b) => [a.temporal_parts(), b.temporal_parts()].concat(),
            Self::Temporal(_, _, parts) => parts.iter().flat_map(Self::temporal_parts).chain([self]).collect(),
        }
    }

    /// Whether every fair run satisfies it.
    pub fn ltl(&self, naive: &Naive, atoms: &[Vec<bool>], fairness: Fairness) -> bool {
        let tableau = Tableau { naive, atoms, parts: self.temporal_parts(), fairness };
        let guesses = || 0..1usize << tableau.parts.len();
        let starts = (0..naive.starts).flat_map(|state| guesses().map(move |guess| (state, guess)));
        let mut pending: Vec<Node> = starts.filter(|&node| !tableau.holds(self, node)).collect();
        let (mut known, mut arcs) = (BTreeSet::from_iter(pending.clone()), Vec::new());
        while let Some(from) = pending.pop() {
            let rest = naive.edges[from.0].is_empty().then_some((Label::Tick, from.0));
            for (label, state) in naive.edges[from.0].iter().copied().chain(rest) {
                for to in guesses().map(|guess| (state, guess)).filter(|&to| tableau.foretells(to) == from.1) {
                    arcs.push((from, label, to));
                    pending.extend(known.insert(to).then_some(to));
                }
            }
        }
        !tableau.has_fair_loop(arcs)
    }
}

/// A state, and for each temporal part a guess about the next moment.
type Node = (usize, usize);
type Arc = (Node, Label, Node);

struct Tableau<'t> {
    naive: &'t Naive,
    atoms: &'t [Vec<bool>],
    parts: Vec<&'t Tree>,
    fairness: Fairness,
}

impl Tableau<'_> {
    fn holds(&self, tree: &Tree, node: Node) -> bool {
        let later = || node.1 >> self.parts.iter().position(|&part| std::ptr::eq(part, tree)).unwrap() & 1 == 1;
        match tree {
            Tree::Atom(atom) => self.atoms[*atom][node.0],
            Tree::Not(inner) => !self.holds(inner, node),
            Tree::And(a, b) => self.holds(a, node) && self.holds(b, node),
            Tree::Temporal(_, 'X', _) => later(),
            Tree::Temporal(_, 'F', parts) => self.holds(&parts[0], node) || later(),
            Tree::Temporal(_, 'G', parts) => self.holds(&parts[0], node) && later(),
            Tree::Temporal(_, _, parts) => self.holds(&parts[1], node) || (self.holds(&parts[0], node) && later()),
        }
    }

    /// The guess that is right just before this node.
    fn foretells(&self, node: Node) -> usize {
        let truth =
            |part: &Tree| self.holds(if let Tree::Temporal(_, 'X', inner) = part { &inner[0] } else { part }, node);
        self.parts.iter().rev().fold(0, |bits, part| bits << 1 | usize::from(truth(part)))
    }

    fn has_fair_loop(&self, mut arcs: Vec<Arc>) -> bool {
        let reach = |arcs: &[Arc], from: Node, is_forward: bool| {
            let (mut reached, mut size) = (BTreeSet::from([from]), 0);
            while std::mem::replace(&mut size, reached.len()) < reached.len() {
                for (a, b) in arcs.iter().map(|arc| if is_forward { (arc.0, arc.2) } else { (arc.2, arc.0) }) {
                    reached.extend(reached.contains(&a).then_some(b));
                }
            }
            reached
        };
        while let Some(&(node, ..)) = arcs.first() {
            let members = &reach(&arcs, node, true) & &reach(&arcs, node, false);
            let touching = arcs.extract_if(.., |arc| members.contains(&arc.0) || members.contains(&arc.2));
            let inside: Vec<Arc> =
                touching.filter(|arc| members.contains(&arc.0) && members.contains(&arc.2)).collect();
            let keeps_promise = |part: &&Tree| {
                let Tree::Temporal(_, operator, inner) = part else { return true };
                let is_kept = |&node: &Node| self.holds(part, node) == self.holds(&inner[inner.len() - 1], node);
                *operator == 'X' || members.iter().any(is_kept)
            };
            if inside.is_empty() || !self.parts.iter().all(keeps_promise) {
                continue;
            }
            let neglected = |node: &Node| -> BTreeSet<Label> {
                self.naive.edges[node.0]
                    .iter()
                    .map(|edge| edge.0)
                    .filter(|&label| inside.iter().all(|arc| arc.1 != label))
                    .collect()
            };
            let is_fair = match self.fairness {
                Fairness::None => true,
                Fairness::Weak => members.iter().map(neglected).reduce(|a, b| &a & &b).unwrap().is_empty(),
                _ => {
                    let kept: Vec<Arc> = inside.iter().copied().filter(|arc| neglected(&arc.0).is_empty()).collect();
                    kept.len() == inside.len() || self.has_fair_loop(kept)
                }
            };
            if is_fair {
                return true;
            }
        }
        false
    }
}
