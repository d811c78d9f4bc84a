//! Vertical positions, and the way of each edge. An edge moves sideways only in the gap between two
//! layers, so it never runs through a node.

use std::collections::BTreeMap;

use super::layers::{Course, Layers};
use super::{Edge, Layout, Node, Point};

const MARGIN: f64 = 24.0;
/// Room for the weight of an arc.
const RIGHT_MARGIN: f64 = 60.0;
const MIN_LAYER_GAP: f64 = 34.0;
const MAX_LAYER_GAP: f64 = 90.0;
/// A gap grows by this much of the way that an edge goes sideways in it.
const SLOPE: f64 = 0.08;
const LANE_GAP: f64 = 12.0;
const PORT_GAP: f64 = 18.0;
/// No edge ends on a node's rounded corner.
const CORNER: f64 = 14.0;

/// The vertical extent of a layer.
#[derive(Clone, Copy)]
struct Band {
    top: f64,
    bottom: f64,
}

pub fn finish(nodes: &[Node], edges: &[Edge], layers: &Layers, centres: &[f64]) -> Layout {
    let centres: Vec<f64> = centres.iter().map(|centre| centre + MARGIN).collect();
    let rank = |vertex: usize| layers.vertices[vertex].rank;
    let bands = bands(nodes, layers, &centres);
    let corner = |(index, node): (usize, &Node)| {
        let Band { top, bottom } = bands[rank(index)];
        Point { x: centres[index] - node.width / 2.0, y: (top + bottom - node.height) / 2.0 }
    };
    let corners: Vec<Point> = nodes.iter().enumerate().map(corner).collect();
    let right = layers.vertices.iter().zip(&centres).map(|(vertex, x)| x + vertex.width / 2.0).fold(0.0, f64::max);
    let lanes = lanes(edges, layers);
    let mut passages = Vec::new();
    for (index, edge) in edges.iter().enumerate() {
        let mut points = Vec::new();
        let mut pass = |x, first: usize, last: usize| {
            points.extend([Point { x, y: bands[first].top }, Point { x, y: bands[last].bottom }]);
        };
        match &layers.courses[index] {
            Course::Through(dummies) => {
                dummies.clone().for_each(|dummy| pass(centres[dummy], rank(dummy), rank(dummy)))
            }
            Course::Beside { .. } => {
                let x = (right + MARGIN + LANE_GAP * lanes[index] as f64).round();
                pass(x, rank(edge.upper) + 1, rank(edge.lower) - 1);
            }
        }
        passages.push(points);
    }
    let heading = |point: Option<&Point>, end: usize| point.map_or(centres[end], |point| point.x);
    let ends = || edges.iter().zip(&passages);
    let exits = ports(nodes, &centres, ends().map(|(edge, points)| (edge.upper, heading(points.first(), edge.lower))));
    let entries = ports(nodes, &centres, ends().map(|(edge, points)| (edge.lower, heading(points.last(), edge.upper))));
    let mut routes = Vec::new();
    for (index, (&Edge { upper, lower, is_reversed }, passage)) in ends().enumerate() {
        let exit = [corners[upper].y + nodes[upper].height, bands[rank(upper)].bottom];
        let entry = [bands[rank(lower)].top, corners[lower].y];
        let (exit, entry) = (exit.map(|y| Point { x: exits[index], y }), entry.map(|y| Point { x: entries[index], y }));
        let mut route = simplified(&[&exit[..], passage, &entry].concat());
        if is_reversed {
            route.reverse();
        }
        routes.push(route);
    }
    let right = routes.iter().flatten().map(|point| point.x).fold(right, f64::max);
    let bottom = bands.last().map_or(0.0, |band| band.bottom);
    Layout { corners, routes, width: right + RIGHT_MARGIN, height: bottom + MARGIN }
}

fn bands(nodes: &[Node], layers: &Layers, centres: &[f64]) -> Vec<Band> {
    let (mut bands, mut top) = (Vec::new(), MARGIN);
    for row in &layers.rows {
        let height = row.iter().filter_map(|&vertex| nodes.get(vertex)).map(|node| node.height).fold(0.0, f64::max);
        let mut sideways = 0.0;
        for &upper in row {
            for &lower in &layers.vertices[upper].below {
                sideways = f64::max(sideways, (centres[lower] - centres[upper]).abs());
            }
        }
        bands.push(Band { top, bottom: top + height });
        top += height + (MIN_LAYER_GAP + SLOPE * sideways).min(MAX_LAYER_GAP).round();
    }
    bands
}

/// The lane of each edge that runs beside the drawing. A lane is used again below where it ends.
fn lanes(edges: &[Edge], layers: &Layers) -> Vec<usize> {
    let mut bundles: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, (edge, course)) in edges.iter().zip(&layers.courses).enumerate() {
        if let &Course::Beside { hub } = course {
            bundles.entry((hub, hub == edge.upper, edge.is_reversed)).or_default().push(index);
        }
    }
    let rank = |node: usize| layers.vertices[node].rank;
    let mut bundles: Vec<Vec<usize>> = bundles.into_values().collect();
    let top = |bundle: &[usize]| bundle.iter().map(|&edge| rank(edges[edge].upper)).min();
    bundles.sort_by_cached_key(|bundle| top(bundle));
    let (mut lanes, mut bottoms) = (vec![0; edges.len()], Vec::new());
    for bundle in bundles {
        let top = top(&bundle);
        let lane = bottoms.iter().position(|&bottom| bottom <= top).unwrap_or(bottoms.len());
        if lane == bottoms.len() {
            bottoms.push(None);
        }
        bottoms[lane] = bundle.iter().map(|&edge| rank(edges[edge].lower)).max();
        for edge in bundle {
            lanes[edge] = lane;
        }
    }
    lanes
}

/// Spreads the edges along one side of their nodes. Each is given as its node, and the x that it heads for.
fn ports(nodes: &[Node], centres: &[f64], ends: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    let mut ends: Vec<(usize, (usize, f64))> = ends.enumerate().collect();
    ends.sort_by(|(_, left), (_, right)| left.0.cmp(&right.0).then(left.1.total_cmp(&right.1)));
    let mut ports = vec![0.0; ends.len()];
    for side in ends.chunk_by(|(_, left), (_, right)| left.0 == right.0) {
        let (_, (node, _)) = side[0];
        let gaps = (side.len() - 1) as f64;
        let gap = PORT_GAP.min((nodes[node].width - 2.0 * CORNER).max(0.0) / gaps.max(1.0));
        for (position, &(edge, _)) in side.iter().enumerate() {
            ports[edge] = (centres[node] + gap * (position as f64 - gaps / 2.0)).round();
        }
    }
    ports
}

/// Without the points in the middle of a straight stretch.
fn simplified(points: &[Point]) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::new();
    for &point in points {
        if matches!(kept[..], [.., first, second] if first.x == point.x && second.x == point.x) {
            kept.pop();
        }
        if kept.last() != Some(&point) {
            kept.push(point);
        }
    }
    kept
}
