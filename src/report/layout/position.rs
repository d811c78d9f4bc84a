//! Horizontal positions, after Brandes and Köpf: vertices are lined up with a median neighbour into
//! vertical blocks, once towards each corner, and the four results are balanced.

use hashbrown::HashSet;

use super::layers::{Layers, Vertex, number};

const NODE_GAP: f64 = 28.0;
const EDGE_GAP: f64 = 14.0;

#[derive(Clone, Copy, PartialEq)]
enum Vertical {
    Top,
    Bottom,
}

#[derive(Clone, Copy, PartialEq)]
enum Horizontal {
    Left,
    Right,
}

/// The middle of each vertex. The drawing's left edge is at zero.
pub fn centres(layers: &Layers) -> Vec<f64> {
    let mut conflicts = conflicts(layers);
    conflicts.extend(spurs(&layers.vertices));
    let mut candidates = Vec::new();
    for vertical in [Vertical::Top, Vertical::Bottom] {
        for horizontal in [Horizontal::Left, Horizontal::Right] {
            let centres = towards_corner(layers, &conflicts, vertical, horizontal);
            candidates.push((horizontal, extent(&layers.vertices, &centres), centres));
        }
    }
    let narrowest = candidates.iter().map(|(_, (left, right), _)| right - left).fold(f64::INFINITY, f64::min);
    // Each candidate keeps the gaps, and so does their median.
    let balanced = |vertex: usize| {
        let mut four: [f64; 4] = std::array::from_fn(|index| match &candidates[index] {
            (Horizontal::Left, (left, _), centres) => centres[vertex] - left,
            (Horizontal::Right, (_, right), centres) => centres[vertex] - right + narrowest,
        });
        four.sort_by(f64::total_cmp);
        four[1].midpoint(four[2])
    };
    let centres: Vec<f64> = (0..layers.vertices.len()).map(balanced).collect();
    let (left, _) = extent(&layers.vertices, &centres);
    centres.into_iter().map(|centre| (centre - left).round()).collect()
}

fn extent(vertices: &[Vertex], centres: &[f64]) -> (f64, f64) {
    let (mut left, mut right) = (f64::INFINITY, f64::NEG_INFINITY);
    for (vertex, centre) in vertices.iter().zip(centres) {
        left = left.min(centre - vertex.width / 2.0);
        right = right.max(centre + vertex.width / 2.0);
    }
    (left, right)
}

/// The edges, upper end first, that cross one between two dummies. They give way, so that long edges stay straight.
fn conflicts(layers: &Layers) -> HashSet<(usize, usize)> {
    let (vertices, columns) = (&layers.vertices, layers.columns());
    let inner_end = |&lower: &usize| {
        let upper = *vertices[lower].above.first()?;
        (vertices[lower].is_dummy && vertices[upper].is_dummy).then_some(columns[upper])
    };
    let mut conflicts = HashSet::new();
    for row in &layers.rows {
        let mut least = 0;
        for stretch in row.split_inclusive(|lower| inner_end(lower).is_some()) {
            let most = stretch.last().and_then(inner_end).unwrap_or(usize::MAX);
            for &lower in stretch.iter().filter(|lower| inner_end(lower).is_none()) {
                let crossing = vertices[lower].above.iter().filter(|&&upper| !(least..=most).contains(&columns[upper]));
                conflicts.extend(crossing.map(|&upper| (upper, lower)));
            }
            least = most;
        }
    }
    conflicts
}

/// The edges, upper end first, to a dead end beside a way that goes on. They give way too, or a
/// sequence with an input or output at each step would drift sideways.
fn spurs(vertices: &[Vertex]) -> Vec<(usize, usize)> {
    let is_source = |&vertex: &usize| vertices[vertex].above.is_empty();
    let is_sink = |&vertex: &usize| vertices[vertex].below.is_empty();
    let mut spurs = Vec::new();
    for (vertex, Vertex { above, below, .. }) in vertices.iter().enumerate() {
        if !above.iter().all(is_source) {
            spurs.extend(above.iter().copied().filter(is_source).map(|source| (source, vertex)));
        }
        if !below.iter().all(is_sink) {
            spurs.extend(below.iter().copied().filter(is_sink).map(|sink| (vertex, sink)));
        }
    }
    spurs
}

/// Mirrors the layers so that the corner is the top left one.
fn towards_corner(
    layers: &Layers,
    conflicts: &HashSet<(usize, usize)>,
    vertical: Vertical,
    horizontal: Horizontal,
) -> Vec<f64> {
    let mut rows = layers.rows.clone();
    if vertical == Vertical::Bottom {
        rows.reverse();
    }
    if horizontal == Horizontal::Right {
        rows.iter_mut().for_each(|row| row.reverse());
    }
    let roots = align(&layers.vertices, &rows, conflicts, vertical);
    let centres = compact(&layers.vertices, &rows, &roots);
    let sign = if horizontal == Horizontal::Right { -1.0 } else { 1.0 };
    roots.into_iter().map(|root| sign * centres[root]).collect()
}

/// For each vertex, the first of its block. No two blocks cross.
fn align(
    vertices: &[Vertex],
    rows: &[Vec<usize>],
    conflicts: &HashSet<(usize, usize)>,
    vertical: Vertical,
) -> Vec<usize> {
    let mut roots: Vec<usize> = (0..vertices.len()).collect();
    let mut columns = vec![0; vertices.len()];
    for row in rows {
        number(row, &mut columns);
        let mut first_free = 0;
        for &vertex in row {
            let mut neighbours = match vertical {
                Vertical::Top => vertices[vertex].above.clone(),
                Vertical::Bottom => vertices[vertex].below.clone(),
            };
            neighbours.retain(|&neighbour| {
                !conflicts.contains(&if vertical == Vertical::Top { (neighbour, vertex) } else { (vertex, neighbour) })
            });
            if neighbours.is_empty() {
                continue;
            }
            neighbours.sort_by_key(|&neighbour| columns[neighbour]);
            for &median in &neighbours[(neighbours.len() - 1) / 2..=neighbours.len() / 2] {
                if columns[median] >= first_free {
                    roots[vertex] = roots[median];
                    first_free = columns[median] + 1;
                    break;
                }
            }
        }
    }
    roots
}

/// By root: every block as far left as it can be, and then up against its neighbours on the right.
fn compact(vertices: &[Vertex], rows: &[Vec<usize>], roots: &[usize]) -> Vec<f64> {
    let room = |vertex: &Vertex| (vertex.width + if vertex.is_dummy { EDGE_GAP } else { NODE_GAP }) / 2.0;
    let mut on_the_right = vec![Vec::new(); vertices.len()];
    let mut missing = vec![0; vertices.len()];
    for pair in rows.iter().flat_map(|row| row.windows(2)) {
        on_the_right[roots[pair[0]]].push((roots[pair[1]], room(&vertices[pair[0]]) + room(&vertices[pair[1]])));
        missing[roots[pair[1]]] += 1;
    }
    let mut ready: Vec<usize> = (0..vertices.len()).filter(|&block| missing[block] == 0).collect();
    let (mut centres, mut order) = (vec![0.0; vertices.len()], Vec::new());
    while let Some(block) = ready.pop() {
        order.push(block);
        for &(next, distance) in &on_the_right[block] {
            centres[next] = f64::max(centres[next], centres[block] + distance);
            missing[next] -= 1;
            if missing[next] == 0 {
                ready.push(next);
            }
        }
    }
    for block in order.into_iter().rev() {
        let limits = on_the_right[block].iter().map(|&(next, distance)| centres[next] - distance);
        centres[block] = limits.reduce(f64::min).unwrap_or(centres[block]);
    }
    centres
}
