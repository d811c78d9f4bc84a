//! Conditions without gaps: whatever the values are, if such a transition has its tokens, then it or a rival is enabled.

use std::collections::BTreeSet;

use super::branch::{Branch, branches};
use super::evaluate::known_scope;
use super::program::{Holder, Program, Site};
use super::variable::{Symbol, Token};
use crate::budget::checkpoint;
use crate::model::{ByPlace, Item, PlaceId, TokenType, Touch, Transition, TransitionId, Written};
use crate::xpath::{Sketch, Value};

/// Something that a place may hold.
#[derive(Clone, PartialEq)]
enum Content {
    Known(Value),
    Range(i64, i64),
    Unknown(TokenType),
}

/// For each place, the transitions that need it, and the writing arcs that lead to it.
struct Neighbours {
    needers: ByPlace<Vec<TransitionId>>,
    writers: ByPlace<Vec<(TransitionId, usize)>>,
}

impl Program<'_> {
    pub fn without_gaps(&self) -> Vec<TransitionId> {
        let model = self.model;
        let mut neighbours = Neighbours { needers: model.by_place(Vec::new()), writers: model.by_place(Vec::new()) };
        for (id, transition) in model.transitions.iter_enumerated() {
            needs(transition).for_each(|touch| neighbours.needers[touch.place].push(id));
            transition.writes().enumerate().for_each(|(index, (place, _))| neighbours.writers[place].push((id, index)));
        }
        let has_conditions = |&id: &TransitionId| !model.transitions[id].conditions.is_empty();
        model.transitions.indices().filter(has_conditions).filter(|&id| self.has_no_gap(id, &neighbours)).collect()
    }

    fn has_no_gap(&self, id: TransitionId, neighbours: &Neighbours) -> bool {
        let transition = &self.model.transitions[id];
        let mut rivals = BTreeSet::from_iter(needs(transition).flat_map(|it| &neighbours.needers[it.place]).copied());
        rivals.retain(|&rival| self.is_ready_with(&self.model.transitions[rival], transition));
        let contents = |touch: &Touch| Some((touch.place, self.contents(touch.place, neighbours)?));
        let known = Vec::from_iter(needs(transition).filter(|it| self.dataflow.sees(it.place)).filter_map(contents));
        let position = |source: &Holder| known.iter().position(|(place, _)| Holder::Place(*place) == *source);
        rivals.retain(|&rival| {
            self.transitions[rival].tests.iter().flat_map(|site| &site.sources).all(|it| position(it).is_some())
        });
        let gaps = branches(self, &[], Symbol { group: 0, index: 0 }, &transition.span, |branch| {
            let any = |(place, contents): &(PlaceId, Vec<Content>)| any_token(branch, *place, contents);
            let Some(tokens) = known.iter().map(any).collect::<Option<Vec<_>>>() else { return Ok(None) };
            'rivals: for &rival in &rivals {
                for site in &self.transitions[rival].tests {
                    let bound = site.sources.iter().filter_map(position).map(|index| tokens[index].clone());
                    if !branch.holds(site, &Vec::from_iter(bound))? {
                        continue 'rivals;
                    }
                }
                return Ok(None);
            }
            Ok(Some(()))
        });
        rivals.contains(&id) && gaps.is_ok_and(|gaps| gaps.is_empty())
    }

    /// Whether `rival` waits for nothing but its conditions, whenever `transition` has its tokens and room.
    fn is_ready_with(&self, rival: &Transition, transition: &Transition) -> bool {
        let is_met = |touch: &Touch| {
            let other = transition.touch(touch.place).copied().unwrap_or_default();
            let needs_same_room =
                (touch.adds, touch.takes, rival.is_operation()) == (other.adds, other.takes, transition.is_operation());
            let has_room = touch.adds == 0 || self.model.places[touch.place].capacity.is_none() || needs_same_room;
            touch.needs <= other.needs && touch.below.is_none() && has_room
        };
        rival.timing.trigger.is_none() && rival.touches().iter().all(is_met)
    }

    /// `None` if it may hold a computed value.
    fn contents(&self, place: PlaceId, neighbours: &Neighbours) -> Option<Vec<Content>> {
        let (model, mut contents) = (self.model, Vec::new());
        let (mut pending, mut reached) = (vec![place], BTreeSet::new());
        while let Some(id) = pending.pop() {
            checkpoint();
            if !reached.insert(id) {
                continue;
            }
            let place = &model.places[id];
            for value in place.tokens.runs().map(|(value, _)| value).chain(&place.choices).chain(&place.values) {
                match &place.range {
                    _ if *value != Value::Unknown => contents.push(Content::Known(value.clone())),
                    Some(range) => contents.push(Content::Range(*range.start(), *range.end())),
                    None => contents.extend(place.choices.is_empty().then_some(Content::Unknown(place.token_type))),
                }
            }
            for &(writer, index) in &neighbours.writers[id] {
                let transition = &model.transitions[writer];
                let can_fail = model.continues_after_failure && transition.is_operation();
                match (transition.writes().nth(index)?.1, &self.transitions[writer].writes[index]) {
                    (Written::Control, _) => {
                        contents.extend([true, !can_fail].map(|truth| Content::Known(Value::control(truth))));
                    }
                    (Written::Result(result), _) => {
                        contents.extend(self.results(writer, *result)?);
                        contents.extend(can_fail.then(|| Content::Known(Value::fault())));
                    }
                    (_, site) => match site.as_ref().map(|site| (&site.sketch, &site.sources[..]))? {
                        (Sketch::Nodes(_, path), &[Holder::Place(from)]) if path.is_empty() => pending.push(from),
                        (_, []) => contents.push(Content::Known(constant(site.as_ref()?)?)),
                        _ => return None,
                    },
                }
            }
        }
        contents.dedup();
        Some(contents)
    }

    fn results(&self, id: TransitionId, index: usize) -> Option<Vec<Content>> {
        let Some(items) = &self.model.transitions[id].results[index].stated else {
            return Some(vec![Content::Unknown(self.model.result_type(id, index))]);
        };
        let content = |(item, site): (&Item, &Option<Site>)| match item {
            Item::Range(range) => Some(Content::Range(*range.start(), *range.end())),
            Item::Payload(value) => Some(Content::Known(value.clone())),
            Item::Expression(_) => Some(Content::Known(constant(site.as_ref()?)?)),
        };
        items.iter().zip(&self.transitions[id].stated[index]).map(content).collect()
    }
}

fn constant(site: &Site) -> Option<Value> {
    site.expression.value(&known_scope(site, &[]).filter(|_| site.sources.is_empty())?).ok()
}

fn needs(transition: &Transition) -> impl Iterator<Item = &Touch> {
    transition.touches().iter().filter(|touch| touch.needs > 0)
}

/// `None` if the place never holds one.
fn any_token(branch: &mut Branch, place: PlaceId, contents: &[Content]) -> Option<Token> {
    Some(match branch.pick(contents)? {
        Content::Known(value) => Token::Known(value.clone()),
        Content::Range(least, most) => branch.within(Holder::Place(place), *least, *most),
        Content::Unknown(declared) => branch.unknown(Holder::Place(place), *declared),
    })
}
