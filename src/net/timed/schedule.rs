//! Chooses a time for each step of a path.

use std::sync::Arc;

use super::clocks::{Clocks, Transfer};
use super::zone::{FOREVER, Zone};
use crate::model::{MILLISECOND, SECOND, Time};

#[derive(Clone, Debug, Default)]
pub struct Schedule {
    pub times: Vec<Time>,
    /// The time at which the path arrives, perhaps after a last wait, and the clocks then.
    pub end: Time,
    pub clocks: Vec<Time>,
}

impl Schedule {
    /// `steps[i]` leads from `states[i]` to the next. The run arrives in `target`, whose last clock
    /// is the time since the start, or since the step `restart`. It takes each step as early as that allows.
    pub fn new(states: &[Arc<Clocks>], steps: &[Transfer], restart: Option<usize>, target: Zone) -> Option<Self> {
        let mut zones = vec![target];
        for (index, step) in steps.iter().enumerate().rev() {
            let mut arrival = states[index + 1].before_waiting(zones.last()?.clone())?;
            if restart == Some(index) {
                let last = arrival.size() - 1;
                arrival = arrival.constrained(last, 0, 0)?.select(last, |clock| clock);
            }
            zones.push(step.backward(Self::at_any_time(&states[index].zone), &arrival)?);
        }
        let mut values = states[0].zone.earliest();
        values.push(0);
        let mut times = Vec::new();
        for (index, zone) in zones.iter().rev().enumerate() {
            let (now, clocks) = (times.last().copied().unwrap_or(0), 1..values.len());
            let least = clocks.clone().map(|clock| -zone.bound(0, clock) - values[clock]).fold(0, Time::max);
            let most = clocks
                .map(|clock| zone.bound(clock, 0) - values[clock])
                .fold(if states[index].is_stable { FOREVER } else { 0 }, Time::min);
            let wait = round_up(now + least, now + most)? - now;
            values[1..].iter_mut().for_each(|value| *value += wait);
            times.push(now + wait);
            if let Some(step) = steps.get(index) {
                values = (0..=states[index + 1].zone.size()).map(|clock| values[step.source(clock)]).collect();
                if restart == Some(index) {
                    values[states[index + 1].zone.size()] = 0;
                }
            }
        }
        values.pop();
        Some(Self { end: times.pop()?, times, clocks: values })
    }

    /// Adds the time since the start as a last clock, with any value.
    pub fn at_any_time(zone: &Zone) -> Zone {
        zone.extended(|_| FOREVER, |clock| zone.bound(clock, 0))
    }
}

/// "Just after" a stated time becomes the next round one that will do.
fn round_up(least: Time, most: Time) -> Option<Time> {
    let grains = [MILLISECOND, SECOND, SECOND / 2, SECOND / 10, MILLISECOND, 1]
        .into_iter()
        .skip(usize::from(least % MILLISECOND != 0));
    grains.map(|grain| (least + grain - 1) / grain * grain).find(|&time| time <= most)
}
