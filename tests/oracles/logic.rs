//! Random formulas, and what they mean, straight from the textbook: fixed points for CTL, and for LTL
//! a product with every guess about the future.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::fair_loops::{Link, fair_loop};
use super::naive::Naive;
use gwcheck::internals::modules::options::Fairness;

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
        let tableau = Tableau { atoms, parts: self.temporal_parts() };
        let guesses = 1usize << tableau.parts.len();
        let (number, node) = (|node: Node| node.0 * guesses + node.1, |number| (number / guesses, number % guesses));
        let starts = (0..naive.starts * guesses).map(node);
        let mut pending: Vec<Node> = starts.filter(|&node| !tableau.holds(self, node)).collect();
        let (mut known, mut links) = (BTreeSet::from_iter(pending.clone()), Vec::new());
        while let Some(from) = pending.pop() {
            for &arrow in &naive.arrows[from.0] {
                for to in (0..guesses).map(|guess| (arrow.target, guess)).filter(|&to| tableau.foretells(to) == from.1)
                {
                    links.push(Link { from: number(from), to: number(to), state: from.0, arrow });
                    if known.insert(to) {
                        pending.push(to);
                    }
                }
            }
        }
        let keeps_promises = |links: &[Link]| {
            tableau.parts.iter().all(|part| links.iter().any(|link| tableau.keeps_promise(part, node(link.from))))
        };
        fair_loop(naive, fairness, &links, &keeps_promises).is_none()
    }
}

/// A state, and for each temporal part a guess about the next moment.
type Node = (usize, usize);

struct Tableau<'t> {
    atoms: &'t [Vec<bool>],
    parts: Vec<&'t Tree>,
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

    /// Whether the part is not just putting off what it waits for.
    fn keeps_promise(&self, part: &Tree, node: Node) -> bool {
        let Tree::Temporal(_, operator, inner) = part else { return true };
        *operator == 'X' || self.holds(part, node) == self.holds(&inner[inner.len() - 1], node)
    }
}
