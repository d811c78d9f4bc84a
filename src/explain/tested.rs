//! The values that a condition looks at.

use crate::interpreter::Binding;
use crate::model::{PlaceId, Transition};
use crate::xpath::{Expression, Value};

/// Each with its variable and its place.
pub fn tested_values<'a>(
    transition: &'a Transition,
    condition: &'a Expression,
    binding: &'a Binding,
) -> impl Iterator<Item = (&'a str, PlaceId, &'a Value)> {
    let tested = transition.variables.iter().filter(|variable| condition.uses.includes(&variable.name));
    tested.filter_map(|variable| {
        Some((variable.name.as_str(), variable.place, &binding.iter().find(|bound| bound.0 == variable.place)?.1))
    })
}
