//! Orders each layer so that few edges cross, by sweeps of the barycentre heuristic.

use super::layers::{Layers, Vertex, number};

const SWEEPS: usize = 16;

pub fn reduce_crossings(layers: &mut Layers) {
    let mut columns = layers.columns();
    let (mut best, mut fewest) = (layers.rows.clone(), crossings(layers, &columns));
    for sweep in 0..SWEEPS {
        if fewest == 0 {
            break;
        }
        let Layers { vertices, rows, .. } = layers;
        let (is_downward, swaps_ties) = (sweep % 2 == 0, sweep % 4 >= 2);
        for step in 0..rows.len() {
            let rank = if is_downward { step } else { rows.len() - 1 - step };
            let neighbours =
                |vertex: usize| if is_downward { &vertices[vertex].above } else { &vertices[vertex].below };
            let row = &mut rows[rank];
            // A vertex with no neighbour on that side keeps its column.
            let free: Vec<usize> = (0..row.len()).filter(|&column| !neighbours(row[column]).is_empty()).collect();
            let mut sorted: Vec<(f64, usize)> =
                free.iter().map(|&column| (barycentre(neighbours(row[column]), &columns), row[column])).collect();
            if swaps_ties {
                sorted.reverse();
            }
            sorted.sort_by(|left, right| left.0.total_cmp(&right.0));
            for (column, (_, vertex)) in free.into_iter().zip(sorted) {
                row[column] = vertex;
            }
            number(row, &mut columns);
        }
        let count = crossings(layers, &columns);
        if count < fewest {
            (best, fewest) = (layers.rows.clone(), count);
        }
    }
    layers.rows = best;
}

fn barycentre(neighbours: &[usize], columns: &[usize]) -> f64 {
    neighbours.iter().map(|&neighbour| columns[neighbour]).sum::<usize>() as f64 / neighbours.len() as f64
}

fn crossings(layers: &Layers, columns: &[usize]) -> usize {
    layers.rows.iter().map(|row| crossings_below(row, &layers.vertices, columns)).sum()
}

/// An edge crosses those that begin to its left and end to its right.
fn crossings_below(row: &[usize], vertices: &[Vertex], columns: &[usize]) -> usize {
    let (mut ends, mut count) = (Vec::new(), 0);
    for &vertex in row {
        let own = || vertices[vertex].below.iter().map(|&lower| columns[lower]);
        for end in own() {
            count += ends.len() - ends.partition_point(|&other| other <= end);
        }
        for end in own() {
            ends.insert(ends.partition_point(|&other| other <= end), end);
        }
    }
    count
}
