//! The values that a condition looks at.

use crate::interpreter::Binding;
use crate::model::{PlaceId, Transition};
use crate::xpath::{Expression, Field, Sketch, Value, show_path};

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

/// The same, but of a long value only the parts that the condition steps to, each with its path, such as `/amount`.
pub fn tested_parts<'a>(
    transition: &'a Transition,
    condition: &'a Expression,
    binding: &'a Binding,
) -> Vec<(&'a str, PlaceId, String, Value)> {
    const LONGEST: usize = 60;
    let mut parts = Vec::new();
    for (name, place, value) in tested_values(transition, condition, binding) {
        let sketch = Sketch::of(condition, &[name]);
        let single = |(_, path): (usize, &[Field])| match &value.parts(path)[..] {
            [part] if !path.is_empty() => Some((name, place, show_path(path), part.clone())),
            _ => None,
        };
        let own = sketch.reads().into_iter().map(single).collect::<Option<Vec<_>>>();
        let own = own.filter(|own| !own.is_empty() && value.to_string().len() > LONGEST);
        for part in own.unwrap_or_else(|| vec![(name, place, String::new(), value.clone())]) {
            parts.extend((!parts.contains(&part)).then_some(part));
        }
    }
    parts
}
