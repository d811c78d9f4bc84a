//! Random timed workflows. Most are built from sound parts and then disturbed, so that they lie close to a side condition.

mod lanes;
mod structured;
mod waits;

use fastrand::Rng;

pub use self::structured::workflow as structured_workflow;
use self::waits::Flavour;
use crate::{fairness, time};

pub const TOKEN: &str = "<token><control>true</control></token>";

pub fn property(name: &str, value: &str) -> String {
    format!("<property name='check.{name}'>{value}</property>")
}

fn arc(kind: &str, place: usize) -> String {
    format!("<{kind}Place placeID='p{place}'/>")
}

fn named(kind: &str, place: usize, expression: &str) -> String {
    format!("<{kind}Place placeID='p{place}' edgeExpression='{expression}'/>")
}

pub fn any_workflow(random: &mut Rng) -> String {
    match random.u8(..40) {
        0..8 => structured::workflow(random),
        8..16 => structured::irregular_workflow(random),
        16..23 => lanes::workflow(random),
        23..29 => waits::workflow(random, Flavour::Reminders),
        29..34 => waits::workflow(random, Flavour::Rework),
        34..36 => waits::workflow(random, Flavour::Polling),
        36 => waits::workflow(random, Flavour::LongPolling),
        37..39 => time::timed_workflow(random),
        _ => fairness::spinning_workflow(random),
    }
}
