//! What is known of how long a workflow takes.

use serde::{Deserialize, Serialize};

use crate::model::{Duration, LONGEST, MILLISECOND, Time, from_seconds};
use crate::report::ModelReport;

/// The least and the greatest time of a workflow lie within `proved`, and at the ends of `found` or beyond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KnownTime {
    pub proved: Duration,
    pub found: Option<Duration>,
}

/// For a call that states no duration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallTime {
    pub transition: String,
    pub file: String,
    pub time: KnownTime,
}

impl KnownTime {
    /// `None` if no run of the workflow finishes.
    pub fn of(report: &ModelReport) -> Option<Self> {
        let interval = |least, most: Option<f64>| Duration { least: from_seconds(least), most: most.map(from_seconds) };
        if let Some(times) = &report.times {
            let exact = interval(times.min_seconds?, times.max_seconds);
            return Some(Self { proved: exact, found: Some(exact) });
        }
        let Some(bounds) = &report.time_bounds else { return Some(Self::default()) };
        let proved = interval(bounds.at_least_seconds, bounds.at_most_seconds);
        let slowest = bounds.slowest_found_seconds.or(bounds.fastest_found_seconds);
        let slowest = slowest.filter(|_| bounds.endless_run().is_none());
        let found = bounds.fastest_found_seconds.map(|least| interval(least, slowest));
        Some(Self { proved, found })
    }

    /// As an author could state it: in whole milliseconds, and not too long. Each interval stays on its side.
    pub(super) fn rounded(self) -> Self {
        let down = |time: Time| time.min(LONGEST) / MILLISECOND * MILLISECOND;
        let up = |time: Time| (time <= LONGEST).then(|| down(time + MILLISECOND - 1));
        let narrowed = |found: Duration| {
            let (least, most) = (up(found.least)?, found.most.map(down));
            most.is_none_or(|most| least <= most).then_some(Duration { least, most })
        };
        let proved = Duration { least: down(self.proved.least), most: self.proved.most.and_then(up) };
        Self { proved, found: self.found.and_then(narrowed) }
    }

    pub(super) fn is_exact(self) -> bool {
        self.found == Some(self.proved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(least: Time, most: Time) -> Duration {
        Duration { least, most: Some(most) }
    }

    #[test]
    fn rounding_widens_what_is_proved_and_narrows_what_was_found() {
        let rounded = |exact| KnownTime { proved: exact, found: Some(exact) }.rounded();
        assert!(rounded(interval(1000, 3000)).is_exact());
        let KnownTime { proved, found } = rounded(interval(1001, 3999));
        assert_eq!((proved, found), (interval(1000, 4000), Some(interval(2000, 3000))));
        assert_eq!(rounded(interval(1001, 1999)).found, None);
        let KnownTime { proved, found } = rounded(interval(0, LONGEST + 1));
        assert_eq!((proved.most, found), (None, Some(interval(0, LONGEST))));
    }
}
