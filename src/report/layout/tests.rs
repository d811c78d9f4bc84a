use fastrand::Rng;

use super::layers::MAX_DUMMIES;
use super::{Layout, Node, Point, lay_out};

fn plain(count: usize) -> Vec<Node> {
    (0..count).map(|index| Node { width: 80.0, height: 28.0, is_start: index == 0 }).collect()
}

/// Edges mostly join nodes whose numbers differ by at most `reach`, so a small one makes a deep graph.
fn random_graph(random: &mut Rng, nodes: usize, edges: usize, reach: usize) -> (Vec<Node>, Vec<(usize, usize)>) {
    let mut node = |_| Node {
        width: f64::from(random.u32(20..300)),
        height: f64::from(28 + 14 * random.u32(0..5)),
        is_start: random.u8(..) < 30,
    };
    let all = (0..nodes).map(&mut node).collect();
    let mut edge = |_| {
        let (source, reach) = (random.usize(..nodes), if random.u8(..) < 50 { nodes } else { reach });
        (source, (source + random.usize(1..=reach.min(nodes - 1))) % nodes)
    };
    (all, (0..edges).map(&mut edge).collect())
}

/// Two opposite corners.
type Area = (Point, Point);

fn overlap(one: Area, other: Area) -> bool {
    let along = |axis: fn(Point) -> f64| {
        let span = |(a, b): Area| (axis(a).min(axis(b)), axis(a).max(axis(b)));
        span(one).0 < span(other).1 && span(other).0 < span(one).1
    };
    along(|point| point.x) && along(|point| point.y)
}

fn assert_is_sound(nodes: &[Node], edges: &[(usize, usize)]) -> Layout {
    let layout = lay_out(nodes, edges);
    let area =
        |(node, &corner): (&Node, &Point)| (corner, Point { x: corner.x + node.width, y: corner.y + node.height });
    let areas: Vec<Area> = nodes.iter().zip(&layout.corners).map(area).collect();
    let is_inside = |point: &Point| (0.0..=layout.width).contains(&point.x) && (0.0..=layout.height).contains(&point.y);
    assert_eq!((areas.len(), layout.routes.len()), (nodes.len(), edges.len()));
    for (index, &area) in areas.iter().enumerate() {
        assert!(is_inside(&area.0) && is_inside(&area.1));
        assert!(!areas[..index].iter().any(|&other| overlap(area, other)), "node {index} overlaps another");
    }
    let touches = |point: Point, (first, last): Area| {
        (first.x..=last.x).contains(&point.x) && [first.y, last.y].contains(&point.y)
    };
    for (&(source, target), route) in edges.iter().zip(&layout.routes) {
        assert!(touches(route[0], areas[source]) && touches(route[route.len() - 1], areas[target]));
        assert!(route.iter().all(is_inside));
        for pair in route.windows(2) {
            assert!(!areas.iter().any(|&area| overlap((pair[0], pair[1]), area)), "an edge runs through a node");
        }
    }
    layout
}

fn points(layout: &Layout) -> usize {
    layout.routes.iter().map(Vec::len).sum()
}

#[test]
fn nodes_never_overlap_and_edges_join_their_ends_without_touching_other_nodes() {
    let mut random = Rng::with_seed(1);
    for _ in 0..1000 {
        let count = random.usize(2..60);
        let (edges, reach) = (random.usize(..3 * count), random.usize(1..count));
        let (nodes, edges) = random_graph(&mut random, count, edges, reach);
        assert_is_sound(&nodes, &edges);
    }
}

#[test]
fn the_largest_tangles_take_a_bounded_number_of_points() {
    let mut random = Rng::with_seed(2);
    for reach in [1, 4, 1000] {
        let (nodes, edges) = random_graph(&mut random, 1000, 2500, reach);
        assert!(points(&assert_is_sound(&nodes, &edges)) <= 2 * MAX_DUMMIES + 6 * edges.len());
    }
}

#[test]
fn the_long_edges_of_a_hub_share_one_lane() {
    let chain = (0..998).map(|node| (node, node + 1));
    let edges: Vec<_> = chain.chain((1..999).map(|node| (999, node))).collect();
    let layout = assert_is_sound(&plain(1000), &edges);
    assert!(layout.width < 400.0 && points(&layout) <= 4 * edges.len());
}

#[test]
fn a_cycle_begins_at_its_start() {
    let mut nodes = plain(4);
    nodes.swap(0, 2);
    let corners = lay_out(&nodes, &[(0, 1), (1, 2), (2, 3), (3, 0)]).corners;
    assert!([2, 3, 0, 1].map(|node| corners[node].y).is_sorted());
}

#[test]
fn branches_that_share_a_lock_are_side_by_side() {
    let mut nodes = plain(6);
    nodes[5].is_start = true;
    let corners = lay_out(&nodes, &[(0, 1), (1, 2), (0, 3), (3, 4), (5, 1), (2, 5), (5, 3), (4, 5)]).corners;
    assert_eq!((corners[1].y, corners[2].y), (corners[3].y, corners[4].y));
}

#[test]
fn an_input_is_just_above_its_use_and_a_sequence_is_straight() {
    let corners = lay_out(&plain(6), &[(0, 1), (1, 2), (2, 3), (3, 4), (5, 4)]).corners;
    assert_eq!(corners[5].y, corners[3].y);
    assert!(corners[..4].iter().all(|corner| corner.x == corners[0].x));
}

#[test]
fn a_sequence_with_an_output_at_each_step_does_not_drift() {
    let edges: Vec<_> = (0..20).flat_map(|node| [(node, node + 1), (node, node + 21)]).collect();
    let corners = lay_out(&plain(41), &edges).corners;
    assert!(corners[..20].iter().all(|corner| corner.x == corners[0].x));
}

#[test]
fn a_crossing_that_can_be_avoided_is() {
    let corners = lay_out(&plain(6), &[(0, 3), (0, 4), (1, 5), (2, 3)]).corners;
    assert_eq!(corners[0].x < corners[2].x, corners[4].x < corners[3].x);
    assert_eq!(corners[1].x < corners[2].x, corners[5].x < corners[3].x);
}
