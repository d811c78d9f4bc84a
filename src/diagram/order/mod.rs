//! Orders of the variables. A diagram is small where the variables of each event lie close together, and no one
//! heuristic finds that on every net, so several are offered.

mod annealing;
mod hypergraph;
mod invariants;
mod sifting;

use std::collections::{BTreeMap, BinaryHeap};

use fastrand::Rng;

use self::annealing::Annealing;
use self::hypergraph::{Hypergraph, positions};
use super::events::{Chains, Event};
use crate::budget::checkpoint;

/// Those with higher numbers are annealed, each from another beginning.
pub const QUICK_ORDERS: usize = 5;

const FORCE_ROUNDS: usize = 40;
/// In an event with very many variables, each is tied only to so many of the next.
const MAX_TIES: usize = 32;

pub struct Order {
    /// From the root down.
    pub variables: Vec<usize>,
    /// Of the work that it makes, to compare it with others.
    pub estimate: f64,
}

/// There is one for every number. It comes both ways round, the more promising first.
pub fn order(events: &[Event], start: &[u64], number: usize) -> [Order; 2] {
    let variables = start.len();
    let (graph, mut random) = (Hypergraph::new(events, variables), Rng::with_seed(number as u64));
    let given = Vec::from_iter(0..variables);
    let mut order = match number {
        0 | 6 => graph.sifted(clustered(&graph, || 1.0)),
        1 => given,
        2 => graph.sifted(grown_from(&graph, 0)),
        3 | 5 => graph.sifted(clustered(&graph.neighbourhoods(), || 1.0)),
        4 => clustered(&graph, || 1.0),
        10 => graph.sifted(given),
        11 => graph.sifted(forced(&graph)),
        _ if number.is_multiple_of(3) => graph.sifted(clustered(&graph, || 1.0 + random.f64())),
        _ if number % 3 == 1 => graph.sifted(grown_from(&graph, random.usize(..variables))),
        _ => graph.sifted(clustered(&graph.neighbourhoods(), || 1.0 + random.f64())),
    };
    let mut work = 1.0;
    if let Some(mut annealing) = Annealing::new(events, start, &graph, &order) {
        if number >= QUICK_ORDERS {
            annealing.anneal(&mut random);
        }
        (order, work) = (annealing.order().to_vec(), annealing.whole_work());
    }
    let mut both_ways = [order.clone(), order.into_iter().rev().collect()].map(|variables: Vec<usize>| {
        let spans = 1.0 + Chains::new(events, variables.clone()).spans() as f64;
        Order { variables, estimate: work * spans.powi(2) }
    });
    both_ways.sort_by(|a, b| a.estimate.total_cmp(&b.estimate));
    both_ways
}

/// FORCE (Aloul, Markov and Sakallah, 2003): each variable moves to the mean of the centres of its events.
fn forced(graph: &Hypergraph) -> Vec<usize> {
    let mean = |numbers: &[usize], of: &dyn Fn(usize) -> f64| {
        numbers.iter().map(|&number| of(number)).sum::<f64>() / numbers.len().max(1) as f64
    };
    let mut order = Vec::from_iter(0..graph.edges_of.len());
    let mut best = (usize::MAX, Vec::new());
    for _ in 0..FORCE_ROUNDS {
        checkpoint();
        let positions = positions(&order);
        best = best.min((graph.spans(&order), order.clone()));
        let centres = Vec::from_iter(graph.edges.iter().map(|edge| mean(edge, &|it| positions[it] as f64)));
        let pulls = Vec::from_iter(graph.edges_of.iter().map(|edges| mean(edges, &|it| centres[it])));
        order.sort_by(|&a, &b| pulls[a].total_cmp(&pulls[b]));
    }
    best.1
}

/// Takes next the variable whose events are the most complete.
fn grown_from(graph: &Hypergraph, first: usize) -> Vec<usize> {
    let variables = graph.edges_of.len();
    let (mut order, mut candidates) = (Vec::new(), vec![first]);
    let (mut gains, mut is_placed) = (vec![0.0; variables], vec![false; variables]);
    while order.len() < variables {
        checkpoint();
        if candidates.is_empty() {
            candidates.extend(is_placed.iter().position(|&is_placed| !is_placed));
        }
        let score = |index: &usize| gains[candidates[*index]] / graph.edges_of[candidates[*index]].len().max(1) as f64;
        let best = (0..candidates.len()).max_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or(0);
        let variable = candidates.remove(best);
        is_placed[variable] = true;
        order.push(variable);
        for edge in graph.edges_of[variable].iter().map(|&edge| &graph.edges[edge]) {
            for &other in edge.iter().filter(|&&other| !is_placed[other]) {
                candidates.extend((gains[other] == 0.0).then_some(other));
                gains[other] += 1.0 / (edge.len() - 1) as f64;
            }
        }
    }
    order
}

/// Joins the two rows of variables that are most strongly tied, end to end, until no tie is left.
fn clustered(graph: &Hypergraph, mut noise: impl FnMut() -> f64) -> Vec<usize> {
    let variables = graph.edges_of.len();
    let mut ties = vec![BTreeMap::<usize, f64>::new(); variables];
    for edge in &graph.edges {
        checkpoint();
        let tie = noise() / (edge.len() * (edge.len() - 1)) as f64;
        for (index, &a) in edge.iter().enumerate() {
            for &b in edge[index + 1..].iter().take(MAX_TIES) {
                *ties[a].entry(b).or_default() += tie;
                *ties[b].entry(a).or_default() += tie;
            }
        }
    }
    let mut degrees = Vec::from_iter(ties.iter().map(|ties| ties.values().sum::<f64>()));
    // Positive floats have the order of their bits.
    let offer = |a: usize, b: usize, tie: f64, degrees: &[f64]| {
        ((tie / (degrees[a] * degrees[b])).to_bits(), a.min(b), a.max(b))
    };
    let pairs = (0..variables).flat_map(|a| ties[a].range(a..).map(move |(&b, &tie)| (a, b, tie)));
    let mut offers = BinaryHeap::from_iter(pairs.map(|(a, b, tie)| offer(a, b, tie, &degrees)));
    let (mut rows, mut row_of) = (Vec::from_iter((0..variables).map(|it| vec![it])), Vec::from_iter(0..variables));
    while let Some(best @ (_, a, b)) = offers.pop() {
        checkpoint();
        if ties[a].get(&b).is_none_or(|&tie| offer(a, b, tie, &degrees) != best) {
            continue;
        }
        for (own, other, towards_joint) in [(a, b, 1), (b, a, -1)] {
            if towards_joint * lean(graph, &rows[own], |variable| row_of[variable] == other) < 0 {
                rows[own].reverse();
            }
        }
        for variable in std::mem::take(&mut rows[b]) {
            row_of[variable] = a;
            rows[a].push(variable);
        }
        degrees[a] += degrees[b];
        for (other, tie) in std::mem::take(&mut ties[b]) {
            ties[other].remove(&b);
            if other != a {
                *ties[a].entry(other).or_default() += tie;
                *ties[other].entry(a).or_default() += tie;
            }
        }
        offers.extend(ties[a].iter().map(|(&other, &tie)| offer(a, other, tie, &degrees)));
    }
    rows.concat()
}

/// Positive if the row's ties to those variables are nearer to its end than to its beginning.
fn lean(graph: &Hypergraph, row: &[usize], is_other: impl Fn(usize) -> bool) -> isize {
    let is_tie = |edge: &&usize| graph.edges[**edge].iter().any(|&variable| is_other(variable));
    let ties = row.iter().map(|&variable| graph.edges_of[variable].iter().filter(is_tie).count() as isize);
    ties.zip(0..).map(|(ties, index)| ties * (2 * index + 1 - row.len() as isize)).sum()
}
