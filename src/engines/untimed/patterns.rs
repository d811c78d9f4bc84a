//! `A before B` and `T at most N times` as questions about states, which reductions and stubborn sets preserve.

use crate::engines::derived::{add_arc, add_place};
use crate::model::{
    Arc, ArcKind, Formula, Happening, Model, Pairing, PlaceId, Property, Query, Steps, TransitionId, Written,
};
use crate::net::{Net, Path};

/// A pattern that is violated only if a variant of the untimed model reaches a bad state.
pub struct Monitor {
    pub model: Model,
    pub bad_state: Query,
    /// No run that violates it has these.
    pub excluded: Steps,
    violation: Violation,
}

enum Violation {
    Early(Happening),
    TooOften(Steps, u64),
}

impl Monitor {
    pub fn of(untimed: &Model, property: &Property) -> Option<Self> {
        match property {
            Property::AtMost(steps, most) => Self::counting(untimed.clone(), steps, *most),
            Property::Ltl(formula) => {
                let (earlier, later) = as_precedence(untimed, formula)?;
                Self::without(untimed.clone(), &earlier, later)
            }
            _ => None,
        }
    }

    /// An operation is counted when it ends. Without time, each that has started can.
    fn counting(mut model: Model, steps: &Steps, most: u64) -> Option<Self> {
        let count = add_place(&mut model);
        steps.transitions.iter().for_each(|&id| add_arc(&mut model, id, ArcKind::Output(Written::Control), count, 1));
        let bad_state = Query::holds_at_least(count, most.checked_add(1)?);
        let excluded = Steps { transitions: Vec::new(), are_ends: true };
        Some(Self { model, bad_state, excluded, violation: Violation::TooOften(steps.clone(), most) })
    }

    /// Until the earlier one has come, the model does what it would do if that could not come.
    fn without(mut model: Model, earlier: &Happening, later: &Happening) -> Option<Self> {
        let mut muted = earlier.steps.transitions.clone();
        let states =
            if let Query::Any(parts) = &earlier.state { &parts[..] } else { std::slice::from_ref(&earlier.state) };
        for place in model.places.indices().filter(|&place| states.contains(&Query::marked(place))) {
            let fills = |&id: &TransitionId| model.transitions[id].touch(place).is_some_and(|touch| touch.adds > 0);
            muted.extend(model.transitions.indices().filter(fills));
        }
        // Muting changes what is enabled, and where runs end.
        let mut is_unaffected = true;
        for state in [&earlier.state, &later.state] {
            state.for_each_atom(&mut |atom| is_unaffected &= matches!(atom, Query::AtLeast(..) | Query::Running(_)));
        }
        is_unaffected.then_some(())?;
        let begins = later.steps.transitions.iter().map(|&id| Query::Enabled(id));
        let comes = Query::disjunction(begins.chain([later.state.clone()]));
        let bad_state = Query::conjunction([!earlier.state.clone(), comes]);
        let never = add_place(&mut model);
        for &id in &muted {
            mute(&mut model, id, never, later.steps.transitions.contains(&id));
        }
        let excluded = Steps { transitions: earlier.steps.transitions.clone(), are_ends: true };
        Some(Self { model, bad_state, excluded, violation: Violation::Early(later.clone()) })
    }

    /// Whether a timed path that arrives in this state is worth replaying as a counterexample.
    pub fn is_violated(&self, net: &Net, path: &Path, counters: &[u64]) -> bool {
        let mut rules = path.hops.iter().map(|hop| &net.rules[hop.rule]);
        match &self.violation {
            Violation::TooOften(steps, most) => rules.filter(|rule| rule.is_among(steps)).count() as u64 > *most,
            Violation::Early(later) => {
                net.satisfies(counters, &later.state)
                    || rules.next_back().is_some_and(|rule| rule.is_among(&later.steps))
            }
        }
    }
}

/// Keeps a transition from firing, or an operation from having any effect when it ends.
fn mute(model: &mut Model, id: TransitionId, never: PlaceId, is_watched: bool) {
    let transition = &mut model.transitions[id];
    if transition.is_operation() {
        let unwritten = |arc: &Arc| match arc.kind {
            ArcKind::Write(_) => Arc { kind: ArcKind::Read, ..arc.clone() },
            _ => arc.clone(),
        };
        transition.set_arcs(transition.arcs().iter().filter(|arc| !arc.is_output()).map(unwritten).collect());
    } else if !is_watched {
        add_arc(model, id, ArcKind::Input, never, 1);
    }
}

/// The two sides, if the formula is that of a pattern `A before B`.
fn as_precedence<'m>(model: &'m Model, formula: &Formula) -> Option<(Happening, &'m Happening)> {
    let Formula::Until(_, not_yet, _) = formula.negated()? else { return None };
    let mut earlier = Happening { state: Query::FALSE, steps: Steps { transitions: Vec::new(), are_ends: true } };
    let comes = !Formula::clone(not_yet);
    for part in if let Formula::Any(parts) = comes { parts } else { vec![comes] } {
        match part {
            Formula::State(query) => earlier.state = query,
            Formula::Step(steps) if steps.are_ends => earlier.steps = steps,
            _ => return None,
        }
    }
    let later = model.requirements.iter().find_map(|requirement| match &requirement.pairing {
        Some(Pairing::Before { later }) if earlier.comes_before(later) == *formula => Some(later),
        _ => None,
    });
    Some((earlier, later?))
}
