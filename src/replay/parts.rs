//! The part of a large net that matters to a finding.

use std::collections::VecDeque;

use crate::report::{Film, Frame, Link, Picture};

/// A net with no more nodes is shown whole.
const SMALL_NET: usize = 30;
/// So many nodes can be read on one screen.
const PART_NODES: usize = 18;
const MAX_SEEDS: usize = 12;

/// Gives each film the nodes at fault, and those nearest to them.
pub fn choose(picture: &mut Picture) {
    if picture.nodes.len() <= SMALL_NET && Picture::excess(0, picture.links.len()).is_none() {
        return;
    }
    let mut neighbours = vec![Vec::new(); picture.nodes.len()];
    for &Link { from, to, .. } in &picture.links {
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    for film in picture.films.iter_mut().flatten() {
        let (mut part, mut pending) = (Vec::new(), VecDeque::from_iter(seeds(film).take(MAX_SEEDS)));
        while let Some(node) = pending.pop_front().filter(|_| part.len() < PART_NODES) {
            if !part.contains(&node) {
                part.push(node);
                pending.extend(neighbours[node].iter().take(PART_NODES));
            }
        }
        part.sort_unstable();
        film.part = part;
    }
}

/// Where nothing is at fault, the last steps are what the run is shown for.
fn seeds(film: &Film) -> impl Iterator<Item = usize> {
    let at_fault = film.stuck.iter().map(|&(node, _)| node).chain(film.culprits.iter().copied());
    let steps = if film.stuck.is_empty() && film.culprits.is_empty() { MAX_SEEDS / 2 } else { 0 };
    at_fault.chain(film.frames.iter().rev().filter_map(|frame| frame.actor).take(steps))
}

/// For a net that is too large to draw: the parts of as many findings as fit, and nothing else.
pub fn crop(whole: Picture, reason: String) -> Picture {
    let mut is_kept = vec![false; whole.nodes.len()];
    let (mut films, mut unplayed) = (whole.films, whole.unplayed);
    for (index, film) in films.iter_mut().enumerate().filter(|(_, film)| film.is_some()) {
        let mut with_it = is_kept.clone();
        film.iter().flat_map(|film| &film.part).for_each(|&node| with_it[node] = true);
        let links = whole.links.iter().filter(|link| with_it[link.from] && with_it[link.to]).count();
        let has_part = film.as_ref().is_some_and(|film| !film.part.is_empty());
        if has_part && Picture::excess(with_it.iter().filter(|&&is_kept| is_kept).count(), links).is_none() {
            is_kept = with_it;
        } else {
            *film = None;
            unplayed.push((index, "its part of the net is not drawn".into()));
        }
    }
    let kept = Vec::from_iter((0..is_kept.len()).filter(|&node| is_kept[node]));
    if kept.is_empty() {
        return Picture::omitted(reason);
    }
    let number = |node: usize| kept.binary_search(&node).ok();
    let frame = |Frame { actor, changes }| Frame {
        actor: actor.and_then(number),
        changes: changes.into_iter().filter_map(|(node, count, values)| Some((number(node)?, count, values))).collect(),
    };
    let film = |film: Film| Film {
        frames: film.frames.into_iter().map(frame).collect(),
        stuck: film.stuck.into_iter().filter_map(|(node, why)| Some((number(node)?, why))).collect(),
        culprits: film.culprits.into_iter().filter_map(number).collect(),
        part: film.part.into_iter().filter_map(number).collect(),
        ..film
    };
    let (mut nodes, mut links) = (Vec::from_iter(kept.iter().map(|&node| whole.nodes[node].clone())), Vec::new());
    for link in whole.links {
        match (number(link.from), number(link.to)) {
            (Some(from), Some(to)) => links.push(Link { from, to, ..link }),
            (Some(end), None) | (None, Some(end)) => nodes[end].is_cut = true,
            (None, None) => {}
        }
    }
    Picture {
        nodes,
        places: kept.partition_point(|&node| node < whole.places),
        links,
        start: frame(whole.start),
        films: films.into_iter().map(|it| it.map(film)).collect(),
        unplayed,
        omission: None,
        cropped: Some(reason),
    }
}
