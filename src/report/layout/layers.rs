//! The layered graph, in which every edge joins two neighbouring layers.
//!
//! A longer edge gets a dummy vertex in each layer that it passes. Where that would take too many,
//! it is left out here, and runs in a lane beside the drawing.

use std::ops::Range;

use super::{Edge, Node};

pub const MAX_DUMMIES: usize = 5000;
/// A smaller graph gets fewer, so that many small tangles cost little more than a large one.
const BASE_DUMMIES: usize = 300;
const DUMMIES_PER_EDGE: usize = 3;
/// An edge is long if it passes more layers than this.
const MAX_SHORT_PASSAGE: usize = 8;
/// A node with more long edges is clearer with one lane for them all.
const MAX_LONG_EDGES: usize = 10;

pub struct Layers {
    /// The nodes, then the dummies.
    pub vertices: Vec<Vertex>,
    /// The vertices of each layer, from left to right.
    pub rows: Vec<Vec<usize>>,
    /// By edge.
    pub courses: Vec<Course>,
}

pub struct Vertex {
    pub rank: usize,
    pub width: f64,
    pub is_dummy: bool,
    pub above: Vec<usize>,
    pub below: Vec<usize>,
}

pub enum Course {
    /// Through these dummies, from the top.
    Through(Range<usize>),
    /// In a lane, which it shares with the edges that have the same hub and direction.
    Beside { hub: usize },
}

impl Layers {
    pub fn new(nodes: &[Node], edges: &[Edge], ranks: &[usize]) -> Self {
        let vertex = |rank, width, is_dummy| Vertex { rank, width, is_dummy, above: Vec::new(), below: Vec::new() };
        let mut vertices: Vec<_> =
            nodes.iter().zip(ranks).map(|(node, &rank)| vertex(rank, node.width, false)).collect();
        let mut courses = Vec::new();
        for (edge, hub) in edges.iter().zip(hubs(edges, ranks)) {
            if let Some(hub) = hub {
                courses.push(Course::Beside { hub });
                continue;
            }
            let first = vertices.len();
            vertices.extend((ranks[edge.upper] + 1..ranks[edge.lower]).map(|rank| vertex(rank, 0.0, true)));
            let dummies = first..vertices.len();
            let mut upper = edge.upper;
            for lower in dummies.clone().chain([edge.lower]) {
                vertices[upper].below.push(lower);
                vertices[lower].above.push(upper);
                upper = lower;
            }
            courses.push(Course::Through(dummies));
        }
        Self { rows: depth_first_rows(&vertices), vertices, courses }
    }

    /// For each vertex, its index in its row.
    pub fn columns(&self) -> Vec<usize> {
        let mut columns = vec![0; self.vertices.len()];
        for row in &self.rows {
            number(row, &mut columns);
        }
        columns
    }
}

pub fn number(row: &[usize], columns: &mut [usize]) {
    for (column, &vertex) in row.iter().enumerate() {
        columns[vertex] = column;
    }
}

/// For each edge that is to run in a lane, the end that has more long edges.
fn hubs(edges: &[Edge], ranks: &[usize]) -> Vec<Option<usize>> {
    let passage = |edge: &Edge| ranks[edge.lower] - ranks[edge.upper] - 1;
    let mut long_edges = vec![0; ranks.len()];
    for edge in edges.iter().filter(|edge| passage(edge) > MAX_SHORT_PASSAGE) {
        long_edges[edge.upper] += 1;
        long_edges[edge.lower] += 1;
    }
    let mut shortest_first: Vec<_> = edges.iter().enumerate().filter(|(_, edge)| passage(edge) > 0).collect();
    shortest_first.sort_by_key(|(_, edge)| passage(edge));
    let allowed = MAX_DUMMIES.min(BASE_DUMMIES + DUMMIES_PER_EDGE * edges.len());
    let (mut hubs, mut dummies) = (vec![None; edges.len()], 0);
    for (index, edge) in shortest_first {
        let hub = if long_edges[edge.lower] > long_edges[edge.upper] { edge.lower } else { edge.upper };
        if long_edges[hub] > MAX_LONG_EDGES || dummies + passage(edge) > allowed {
            hubs[index] = Some(hub);
        } else {
            dummies += passage(edge);
        }
    }
    hubs
}

/// In this order a tree has no crossings, and branches are in the order of the file.
fn depth_first_rows(vertices: &[Vertex]) -> Vec<Vec<usize>> {
    let mut rows = vec![Vec::new(); vertices.iter().map(|vertex| vertex.rank + 1).max().unwrap_or(0)];
    let mut pending: Vec<usize> = (0..vertices.len()).filter(|&vertex| vertices[vertex].above.is_empty()).collect();
    pending.sort_by_key(|&vertex| vertices[vertex].rank);
    pending.reverse();
    let mut is_placed = vec![false; vertices.len()];
    while let Some(vertex) = pending.pop() {
        if !std::mem::replace(&mut is_placed[vertex], true) {
            rows[vertices[vertex].rank].push(vertex);
            pending.extend(vertices[vertex].below.iter().rev());
        }
    }
    rows
}
