//! Lays a directed graph out in layers, from top to bottom, by Sugiyama's method.
//!
//! Nothing recurses, and nothing repeats until it settles. No phase takes more than nodes × edges or
//! edges² steps, and the number of dummy vertices has a fixed limit.

mod acyclic;
mod layers;
mod order;
mod position;
mod rank;
mod route;
#[cfg(test)]
mod tests;

use self::layers::Layers;

pub struct Node {
    pub width: f64,
    pub height: f64,
    /// Cycles are cut just before such a node, so that it is drawn at their top.
    pub is_start: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub struct Layout {
    /// The top left corner of each node.
    pub corners: Vec<Point>,
    /// For each edge, points from its source to its target. It is to pass each of them vertically.
    pub routes: Vec<Vec<Point>>,
    pub width: f64,
    pub height: f64,
}

/// An edge, turned so that it points down.
#[derive(Clone, Copy)]
struct Edge {
    upper: usize,
    lower: usize,
    is_reversed: bool,
}

/// An edge is a source and a target, which must differ.
pub fn lay_out(nodes: &[Node], edges: &[(usize, usize)]) -> Layout {
    let edges = acyclic::orient(nodes, edges);
    let ranks = rank::assign(nodes.len(), &edges);
    let mut layers = Layers::new(nodes, &edges, &ranks);
    order::reduce_crossings(&mut layers);
    let centres = position::centres(&layers);
    route::finish(nodes, &edges, &layers, &centres)
}
