//! Reverses edges until no cycle is left.

use super::{Edge, Node};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Due,
    Open,
    Closed,
}

/// Edges into a start are added last. Otherwise the search would run through a lock from one of
/// its users to the next, and put parallel branches below each other.
pub fn orient(nodes: &[Node], edges: &[(usize, usize)]) -> Vec<Edge> {
    let (late, early): (Vec<usize>, Vec<usize>) = (0..edges.len()).partition(|&edge| nodes[edges[edge].1].is_start);
    let mut is_reversed = back_edges(nodes, edges, &early);
    let turned = |edge: usize, is_reversed: bool| {
        let (source, target) = edges[edge];
        let (upper, lower) = if is_reversed { (target, source) } else { (source, target) };
        Edge { upper, lower, is_reversed }
    };
    let mut below = vec![Vec::new(); nodes.len()];
    for edge in early.into_iter().chain(late) {
        let (source, target) = edges[edge];
        if nodes[target].is_start {
            is_reversed[edge] = reaches(&below, target, source);
        }
        let Edge { upper, lower, .. } = turned(edge, is_reversed[edge]);
        below[upper].push(lower);
    }
    (0..edges.len()).map(|edge| turned(edge, is_reversed[edge])).collect()
}

/// For each edge, whether it closes a cycle in a depth-first search of the `searched` ones.
fn back_edges(nodes: &[Node], edges: &[(usize, usize)], searched: &[usize]) -> Vec<bool> {
    let mut outgoing = vec![Vec::new(); nodes.len()];
    let mut is_target = vec![false; nodes.len()];
    for &edge in searched {
        outgoing[edges[edge].0].push(edge);
    }
    for &(_, target) in edges {
        is_target[target] = true;
    }
    // A parameter that is read all along is a poor place to enter a loop from.
    let mut roots: Vec<usize> = (0..nodes.len()).collect();
    roots.sort_by_key(|&node| {
        (!nodes[node].is_start, is_target[node], nodes[node].is_start && outgoing[node].len() > 1)
    });
    let mut visits = vec![Visit::Due; nodes.len()];
    let mut is_back = vec![false; edges.len()];
    for root in roots {
        if visits[root] != Visit::Due {
            continue;
        }
        visits[root] = Visit::Open;
        let mut stack = vec![(root, outgoing[root].iter())];
        while let Some((node, rest)) = stack.last_mut() {
            let Some(&edge) = rest.next() else {
                visits[*node] = Visit::Closed;
                stack.pop();
                continue;
            };
            let target = edges[edge].1;
            is_back[edge] = visits[target] == Visit::Open;
            if visits[target] == Visit::Due {
                visits[target] = Visit::Open;
                stack.push((target, outgoing[target].iter()));
            }
        }
    }
    is_back
}

fn reaches(below: &[Vec<usize>], from: usize, to: usize) -> bool {
    let mut is_seen = vec![false; below.len()];
    let mut pending = vec![from];
    while let Some(node) = pending.pop() {
        for &next in &below[node] {
            if next == to {
                return true;
            }
            if !std::mem::replace(&mut is_seen[next], true) {
                pending.push(next);
            }
        }
    }
    false
}
