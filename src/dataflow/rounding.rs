//! GWES keeps six significant digits of a computed number. This follows what it would have in place of
//! the values that a search meets, to find a condition that it would judge differently.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use hashbrown::HashMap;

use crate::diagnostic::Diagnostic;
use crate::model::{PlaceId, Transition, Written};
use crate::words;
use crate::xpath::{Expression, Scope, Type, Value};

const DIGITS: usize = 6;
/// Longer text is no number, and not worth keeping.
const MAX_NUMBER_BYTES: usize = 400;
/// Beyond this the older ones are forgotten; a search mostly goes on from the newest.
const MAX_TWINS: usize = 1 << 15;

#[derive(Default)]
pub struct Rounding {
    /// For a value on a place, the one that GWES has there instead.
    twins: Mutex<HashMap<(PlaceId, Value), Value>>,
    /// Most searches have none, and need not take the lock.
    has_twins: AtomicBool,
    warning: OnceLock<Diagnostic>,
}

impl Rounding {
    /// About the first difference that was found.
    pub fn warning(&self) -> Option<&Diagnostic> {
        self.warning.get()
    }

    /// Notes that an arc has put `value` on a place that conditions can see.
    pub fn note_write(&self, transition: &Transition, scope: &Scope, place: PlaceId, written: &Written, value: &Value) {
        let (Some(expression), Value::Text(text), None) = (written.expression(), value, self.warning()) else { return };
        let mut twin = None;
        if let Some(twins) = self.twins_of(transition, scope)
            && expression.uses.variables.iter().all(|name| transition.variable(name).is_some())
        {
            twin = expression.value(&with_values(scope, &twins)).ok();
        }
        if (twin.is_some() || text.len() > DIGITS) && expression.term().result_type() == Type::Number {
            twin = twin.as_ref().unwrap_or(value).as_number().map(rounded);
        }
        if let Some(twin) = twin.filter(|twin| twin != value && text.len() <= MAX_NUMBER_BYTES) {
            let mut twins = self.twins();
            if twins.len() >= MAX_TWINS {
                twins.clear();
            }
            twins.insert((place, value.clone()), twin);
            self.has_twins.store(true, Ordering::Release);
        }
    }

    /// Notes that a transition's conditions are judged for these values.
    pub fn note_conditions(&self, transition: &Transition, scope: &Scope) {
        if transition.conditions.is_empty() || self.warning().is_some() {
            return;
        }
        let Some(twins) = self.twins_of(transition, scope) else { return };
        let twin_scope = with_values(scope, &twins);
        let first_false =
            |scope: &Scope| transition.conditions.iter().find(|condition| matches!(condition.holds(scope), Ok(false)));
        let warning = match (first_false(scope), first_false(&twin_scope)) {
            (Some(condition), None) => warning(condition, scope, &twins, "true"),
            (None, Some(condition)) => warning(condition, scope, &twins, "false"),
            _ => return,
        };
        self.warning.get_or_init(|| warning);
    }

    fn twins(&self) -> MutexGuard<'_, HashMap<(PlaceId, Value), Value>> {
        self.twins.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What GWES has for each variable, unless that is the same for all.
    fn twins_of(&self, transition: &Transition, scope: &Scope) -> Option<Vec<Value>> {
        if !self.has_twins.load(Ordering::Acquire) {
            return None;
        }
        let known = self.twins();
        let mut twins = Vec::new();
        for (variable, &(_, value)) in transition.variables.iter().zip(scope) {
            twins.push(known.get(&(variable.place, value.clone())).unwrap_or(value).clone());
        }
        scope.iter().zip(&twins).any(|(&(_, value), twin)| value != twin).then_some(twins)
    }
}

fn with_values<'a>(scope: &Scope<'a>, values: &'a [Value]) -> Vec<(&'a str, &'a Value)> {
    scope.iter().map(|&(name, _)| name).zip(values).collect()
}

/// The number in six digits, and whether GWES writes that with an exponent.
fn in_six_digits(number: f64) -> (f64, bool) {
    let short: f64 = format!("{number:.*e}", DIGITS - 1).parse().unwrap_or(number);
    (short, short != 0.0 && !(1e-4..1e6).contains(&short.abs()))
}

/// XPath cannot read `1e+06`. A leading zero has the same effect: the same number, but another text.
fn rounded(number: f64) -> Value {
    let (short, has_exponent) = in_six_digits(number);
    let mut text = short.to_string();
    if has_exponent {
        text.insert(usize::from(short < 0.0), '0');
    }
    Value::text(&text)
}

fn as_gwes_writes(twin: &Value) -> String {
    if let Some((short, true)) = twin.as_number().map(in_six_digits)
        && let Some((digits, exponent)) = format!("{short:e}").split_once('e')
        && let Ok(exponent) = exponent.parse::<i32>()
    {
        return format!("{digits}e{exponent:+03}");
    }
    words::value(&twin.to_string())
}

fn warning(condition: &Expression, scope: &Scope, twins: &[Value], truth_in_gwes: &str) -> Diagnostic {
    let mut changes = Vec::new();
    for (&(name, value), twin) in scope.iter().zip(twins) {
        if value != twin && condition.uses.includes(name) {
            changes.push(format!("`${name}` is {}, not {}", as_gwes_writes(twin), words::value(&value.to_string())));
        }
    }
    let message = format!(
        "GWES keeps six digits of a computed number, so there {}, and this condition is {truth_in_gwes}",
        words::list(changes, "and")
    );
    Diagnostic::warning("rounded-number", message)
        .at(&condition.span)
        .help("count in whole numbers below a million, or put `string(…)` around the expression that computes it")
}
