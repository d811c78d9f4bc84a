//! Warnings about arcs, and about their absence.

use std::mem::discriminant;

use hashbrown::HashSet;

use super::Warnings;
use crate::model::{ByPlace, CapacityRule, Model, TokenKind, Transition, Written};

pub fn lint(model: &Model, warnings: &mut Warnings) {
    for (place, _) in model.places.iter().zip(model.roles()).filter(|(_, role)| !role.connected) {
        warnings.add("isolated-place", &place.span, || {
            (format!("no arc touches the place `{}`", place.name()), "connect it to a transition, or remove it".into())
        });
    }
    let mut can_gain = model.by_place(false);
    for touch in model.transitions.iter().flat_map(Transition::touches) {
        can_gain[touch.place] |= touch.adds > touch.takes;
    }
    for transition in &model.transitions {
        if transition.arcs().is_empty() {
            warnings.add("isolated-transition", &transition.span, || {
                let message = format!("`{}` has no arcs, so it can fire for ever", transition.name());
                (message, "give it an input, or remove it".into())
            });
        }
        if model.token_kind == TokenKind::Coloured {
            duplicate_arcs(model, transition, warnings);
        }
        if model.capacity_rule == CapacityRule::BeforeTaking {
            loops_on_full_places(model, transition, &can_gain, warnings);
        }
    }
}

fn duplicate_arcs(model: &Model, transition: &Transition, warnings: &mut Warnings) {
    let mut seen = HashSet::new();
    for arc in transition.arcs().iter().filter(|arc| !arc.is_output()) {
        if !seen.insert((arc.place, discriminant(&arc.kind))) {
            warnings.add("duplicate-arc", &arc.span, || {
                let message = format!("`{}` has this arc from `{}` twice", transition.id, model.places[arc.place].id);
                (message, "both bind the same token, not two tokens; remove one, or use two places".into())
            });
        }
    }
    let mut seen = HashSet::new();
    for (arc, written) in transition.writing_arcs().filter(|(arc, _)| arc.is_output()) {
        let value = match written {
            Written::Control => "",
            Written::Result(index) => &transition.results[*index].name,
            Written::Expression(expression) => &expression.text,
        };
        if !seen.insert((arc.place, value)) {
            warnings.add("duplicate-arc", &arc.span, || {
                let message = format!("`{}` has this arc to `{}` twice", transition.id, model.places[arc.place].id);
                (message, "each adds a token; remove one unless two are meant".into())
            });
        }
    }
}

fn loops_on_full_places(model: &Model, transition: &Transition, can_gain: &ByPlace<bool>, warnings: &mut Warnings) {
    for arc in transition.arcs().iter().filter(|arc| arc.is_output()) {
        let place = &model.places[arc.place];
        let (Some(capacity), Some(touch)) = (place.capacity, transition.touch(arc.place)) else { continue };
        if touch.takes > 0 && (place.tokens.len() + touch.adds > capacity || can_gain[arc.place]) {
            warnings.add("full-loop", &arc.span, || {
                let message = format!(
                    "`{}` cannot fire while `{}` is full, because room is tested before its input is removed",
                    transition.id, place.id
                );
                let help = "use a `writePlace` or `readPlace` instead of the input and output, or raise the capacity";
                (message, help.into())
            });
        }
    }
}
