//! Gives each node a layer, so that every edge points down and is short.

use super::Edge;

pub fn assign(nodes: usize, edges: &[Edge]) -> Vec<usize> {
    let (mut above, mut below) = (vec![Vec::new(); nodes], vec![Vec::new(); nodes]);
    for edge in edges {
        above[edge.lower].push(edge.upper);
        below[edge.upper].push(edge.lower);
    }
    let order = topological_order(&above, &below);
    let mut ranks = vec![0; nodes];
    for &node in &order {
        ranks[node] = above[node].iter().map(|&upper| ranks[upper] + 1).max().unwrap_or(0);
    }
    let components = tighten(edges, &mut ranks);
    for &node in order.iter().rev() {
        if below[node].len() > above[node].len() {
            ranks[node] = below[node].iter().map(|&lower| ranks[lower] - 1).min().unwrap_or(ranks[node]);
        }
    }
    for component in components {
        let top = component.iter().map(|&node| ranks[node]).min().unwrap_or(0);
        for node in component {
            ranks[node] -= top;
        }
    }
    ranks.into_iter().map(isize::unsigned_abs).collect()
}

fn topological_order(above: &[Vec<usize>], below: &[Vec<usize>]) -> Vec<usize> {
    let mut missing: Vec<usize> = above.iter().map(Vec::len).collect();
    let mut ready: Vec<usize> = (0..above.len()).filter(|&node| missing[node] == 0).collect();
    let mut order = Vec::new();
    while let Some(node) = ready.pop() {
        order.push(node);
        for &lower in &below[node] {
            missing[lower] -= 1;
            if missing[lower] == 0 {
                ready.push(lower);
            }
        }
    }
    order
}

/// Grows a tight tree over each connected component: the tree moves to its nearest neighbour, and
/// takes it in. That brings an input down to where it is used. Returns the components.
fn tighten(edges: &[Edge], ranks: &mut [isize]) -> Vec<Vec<usize>> {
    let mut is_taken = vec![false; ranks.len()];
    let mut components = Vec::new();
    for root in 0..ranks.len() {
        if std::mem::replace(&mut is_taken[root], true) {
            continue;
        }
        let mut tree = vec![root];
        loop {
            let leaving = edges.iter().filter(|edge| is_taken[edge.upper] != is_taken[edge.lower]);
            let Some(edge) = leaving.min_by_key(|edge| ranks[edge.lower] - ranks[edge.upper]) else { break };
            let slack = ranks[edge.lower] - ranks[edge.upper] - 1;
            let (neighbour, shift) = if is_taken[edge.upper] { (edge.lower, slack) } else { (edge.upper, -slack) };
            for &node in &tree {
                ranks[node] += shift;
            }
            is_taken[neighbour] = true;
            tree.push(neighbour);
        }
        components.push(tree);
    }
    components
}
