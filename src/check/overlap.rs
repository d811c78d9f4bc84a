//! The states in which two cases are under way at once. A pattern does not tell cases apart, so
//! there the step of one can stand in for that of the other.

use hashbrown::HashSet;

use crate::model::{ByPlace, Happening, Model, Pairing, PlaceId, Query, Touch, TransitionId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Place(PlaceId),
    Transition(TransitionId),
}

/// Where tokens move. A place that a transition both takes from and fills, such as a counter, is no part of that.
struct Routes<'m> {
    model: &'m Model,
    takers: ByPlace<Vec<TransitionId>>,
    fillers: ByPlace<Vec<TransitionId>>,
}

fn takes(touch: &Touch) -> bool {
    touch.takes > touch.adds
}

fn fills(touch: &Touch) -> bool {
    touch.adds > touch.takes
}

/// `Query::FALSE` if cases cannot overlap.
pub fn states(model: &Model, pairing: &Pairing) -> Query {
    let routes = Routes::of(model);
    let queries: Vec<Query> = match pairing {
        Pairing::Before { later } => nodes(later).into_iter().map(|node| routes.repeats(node, None)).collect(),
        Pairing::LeadsTo { cause, effect } => {
            let effects = nodes(effect);
            let answers_itself =
                |node: Node| effects.contains(&node) || routes.fills_one_of(node, &effects) || effects.is_empty();
            let causes = nodes(cause).into_iter().filter(|&node| !answers_itself(node));
            causes.map(|node| routes.repeats(node, Some(&effects))).collect()
        }
    };
    Query::disjunction(queries)
}

/// The places and transitions that an operand names. The end of a run is no event of one case.
fn nodes(happening: &Happening) -> Vec<Node> {
    let mut nodes: Vec<Node> = happening.steps.transitions.iter().copied().map(Node::Transition).collect();
    let mut pending = vec![&happening.state];
    while let Some(query) = pending.pop() {
        match query {
            Query::AtLeast(terms, 1) if let [(counter, 1)] = terms[..] => {
                nodes.push(Node::Place(counter.assume_place()))
            }
            Query::Running(id) => nodes.push(Node::Transition(*id)),
            Query::All(parts) | Query::Any(parts) if !parts.contains(&Query::Ending) => pending.extend(parts),
            _ => {}
        }
    }
    nodes
}

impl<'m> Routes<'m> {
    fn of(model: &'m Model) -> Self {
        let (mut takers, mut fillers) = (model.by_place(Vec::new()), model.by_place(Vec::new()));
        for (id, transition) in model.transitions.iter_enumerated() {
            for touch in transition.touches() {
                if takes(touch) {
                    takers[touch.place].push(id);
                } else if fills(touch) {
                    fillers[touch.place].push(id);
                }
            }
        }
        Self { model, takers, fillers }
    }

    fn fills_one_of(&self, node: Node, places: &[Node]) -> bool {
        matches!(node, Node::Transition(_)) && self.after(node).iter().any(|next| places.contains(next))
    }

    fn after(&self, node: Node) -> Vec<Node> {
        self.neighbours(node, &self.takers, fills)
    }

    fn before(&self, node: Node) -> Vec<Node> {
        self.neighbours(node, &self.fillers, takes)
    }

    fn neighbours(&self, node: Node, by_place: &ByPlace<Vec<TransitionId>>, is_arc: fn(&Touch) -> bool) -> Vec<Node> {
        match node {
            Node::Place(place) => by_place[place].iter().copied().map(Node::Transition).collect(),
            Node::Transition(id) => {
                let touches = self.model.transitions[id].touches().iter().filter(|touch| is_arc(touch));
                touches.map(|touch| Node::Place(touch.place)).collect()
            }
        }
    }

    /// In the order found, from `starts` on and not beyond `ends`. A place that starts with tokens
    /// holds resources or cases to come, so the walk does not enter it.
    fn walk(&self, starts: &[Node], ends: &[Node], next: fn(&Self, Node) -> Vec<Node>) -> Vec<Node> {
        let (mut found, mut known) = (starts.to_vec(), starts.iter().copied().collect::<HashSet<_>>());
        let mut index = 0;
        while let Some(&node) = found.get(index) {
            index += 1;
            if ends.contains(&node) {
                continue;
            }
            for other in next(self, node) {
                let is_stock = matches!(other, Node::Place(place) if !self.model.places[place].tokens.is_empty());
                if !is_stock && known.insert(other) {
                    found.push(other);
                }
            }
        }
        found
    }

    /// The states in which `node` can happen for a second case, while the first is past it. With
    /// `effects`, the first must be on its way to one of those, or rest on it.
    fn repeats(&self, node: Node, effects: Option<&[Node]>) -> Query {
        let model = self.model;
        let mut past = self.walk(&[node], effects.unwrap_or_default(), Self::after);
        if let Some(effects) = effects {
            let leading: HashSet<Node> = self.walk(effects, &[node], Self::before).into_iter().collect();
            past.retain(|other| *other == node || leading.contains(other));
        }
        let (entries, twice) = match node {
            Node::Place(place) => (self.fillers[place].clone(), Query::holds_at_least(place, 2)),
            Node::Transition(id) => (vec![id], self.enabled_twice(id)),
        };
        // A token that comes round again, as in a retry, is still the same case.
        let inputs: HashSet<Node> = entries.iter().flat_map(|&id| self.before(Node::Transition(id))).collect();
        let is_there = |other: &Node| match *other {
            Node::Place(place) => Query::marked(place),
            Node::Transition(id) if model.transitions[id].is_operation() => Query::Running(id),
            Node::Transition(_) => Query::FALSE,
        };
        let first = Query::disjunction(past.iter().filter(|other| !inputs.contains(*other)).map(is_there));
        let second = Query::disjunction(entries.iter().map(|&id| self.enabled(id)));
        Query::disjunction([twice, Query::conjunction([first, second])])
    }

    fn enabled(&self, id: TransitionId) -> Query {
        if self.model.trigger(id).is_some() { Query::Ready(id) } else { Query::Enabled(id) }
    }

    fn enabled_twice(&self, id: TransitionId) -> Query {
        let taken = self.model.transitions[id].touches().iter().filter(|touch| takes(touch));
        let enough: Vec<_> = taken.map(|touch| Query::holds_at_least(touch.place, 2 * touch.takes)).collect();
        if enough.is_empty() { Query::FALSE } else { Query::conjunction(enough.into_iter().chain([self.enabled(id)])) }
    }
}
