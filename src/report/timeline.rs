//! Where the time of one run goes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::words;

const MIN_STEMS: usize = 3;

/// A run, laid out in time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timeline {
    /// The workflow's deadline, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline_seconds: Option<f64>,
    /// From the start of the run to its end without a gap. Each segment could not begin before the last one ended.
    pub critical_path: Vec<Segment>,
    /// All else that takes time, reminders aside.
    pub off_path: Vec<Segment>,
    /// The waits for resources, on the critical path or not.
    pub waits: Vec<Wait>,
}

/// The time that one step spends on one thing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Segment {
    /// What the time is spent on.
    pub kind: SegmentKind,
    /// The transition's ID; empty if the run is idle.
    pub transition: String,
    /// The transition's line in the file.
    pub line: usize,
    /// The index in the trace at which the transition fires or starts.
    pub step: usize,
    /// Since the start of the run.
    pub from_seconds: f64,
    /// Since the start of the run.
    pub to_seconds: f64,
    /// Its part of the run's time, from 0 to 1.
    pub share: f64,
    /// On the critical path, the place or signal through which it depends on the step before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
}

/// What a step spends time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SegmentKind {
    /// Its operation runs.
    Operation,
    /// It fires or starts, which takes no time.
    Instant,
    /// Its `after` timer runs.
    Timer,
    /// It waits for its `when`.
    Clock,
    /// It waits for its external event.
    Event,
    /// It waits for the environment to change a token.
    Environment,
    /// A run that has not finished goes on with no further step.
    Idle,
}

/// A step has its other tokens, and waits for a resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wait {
    /// The ID of the transition that waits.
    pub transition: String,
    /// Its line in the file.
    pub line: usize,
    /// The index in the trace at which it fires or starts.
    pub step: usize,
    /// The resource.
    pub place: String,
    /// It waits for room on the place, and not for a token.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_room: bool,
    /// Since the start of the run.
    pub from_seconds: f64,
    /// Since the start of the run.
    pub to_seconds: f64,
    /// The transition that had taken the token which ends the wait, or else the one that releases it.
    pub held_by: String,
    /// The transition that gives that token back, or makes the room.
    pub released_by: String,
    /// Whether the critical path leads through it.
    pub critical: bool,
}

/// The segments of the critical path that have one kind, and one transition or several with like names.
pub(crate) struct Share<'t> {
    pub first: &'t Segment,
    pub count: usize,
    pub seconds: f64,
    is_one_transition: bool,
}

/// The waits for one place, the longest first.
pub(crate) struct Queue<'t>(pub Vec<&'t Wait>);

impl Timeline {
    pub(crate) fn seconds(&self) -> f64 {
        self.critical_path.last().map_or(0.0, |last| last.to_seconds)
    }

    /// The largest shares in the order of the path, and the others.
    pub(crate) fn shares(&self, most: usize) -> (Vec<Share<'_>>, Vec<Share<'_>>) {
        let mut largest = self.shares_by(str::to_owned);
        // On a long path, `align3` and `align15` say more together, unless little but numbers tells steps apart.
        let by_stem = self.shares_by(|name| name.replace(|letter: char| letter.is_ascii_digit(), ""));
        if largest.len() > most + 1 && by_stem.len() >= MIN_STEMS {
            largest = by_stem;
        }
        largest.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        // A row for one other share would save nothing.
        let others = if largest.len() > most + 1 { largest.split_off(most) } else { Vec::new() };
        largest.sort_by(|a, b| a.first.from_seconds.total_cmp(&b.first.from_seconds));
        (largest, others)
    }

    fn shares_by(&self, group: impl Fn(&str) -> String) -> Vec<Share<'_>> {
        let mut shares = BTreeMap::new();
        for segment in self.critical_path.iter().filter(|segment| segment.seconds() > 0.0) {
            let blank = Share { first: segment, count: 0, seconds: 0.0, is_one_transition: true };
            let share = shares.entry((group(&segment.transition), segment.kind)).or_insert(blank);
            share.count += 1;
            share.seconds += segment.seconds();
            share.is_one_transition &= segment.transition == share.first.transition;
        }
        shares.into_values().collect()
    }

    /// Those that the critical path leads through most often come first.
    pub(crate) fn queues(&self) -> Vec<Queue<'_>> {
        let mut by_place: BTreeMap<_, Vec<&Wait>> = BTreeMap::new();
        for wait in &self.waits {
            by_place.entry((&wait.place, wait.for_room)).or_default().push(wait);
        }
        by_place.values_mut().for_each(|waits| waits.sort_by(|a, b| b.seconds().total_cmp(&a.seconds())));
        let mut queues = Vec::from_iter(by_place.into_values().map(Queue));
        queues.sort_by(|a, b| b.critical().cmp(&a.critical()).then(b.seconds().total_cmp(&a.seconds())));
        queues
    }

    /// "12%".
    pub(crate) fn percentage(&self, seconds: f64) -> String {
        match 100.0 * seconds / self.seconds() {
            ..0.05 => "<0.1%".into(),
            percent @ ..9.95 => format!("{percent:.1}%"),
            percent => format!("{percent:.0}%"),
        }
    }
}

impl Segment {
    pub(crate) fn seconds(&self) -> f64 {
        self.to_seconds - self.from_seconds
    }

    /// "`pack` runs".
    pub(crate) fn activity(&self) -> String {
        let doing = match self.kind {
            SegmentKind::Operation => "runs",
            SegmentKind::Instant => "fires",
            SegmentKind::Timer => "waits for its timer",
            SegmentKind::Clock => "waits for its time to come",
            SegmentKind::Event => "waits for its event",
            SegmentKind::Environment => "waits for the environment",
            SegmentKind::Idle => return "nothing more happens".into(),
        };
        format!("`{}` {doing}", words::brief(&self.transition))
    }
}

impl Wait {
    pub(crate) fn seconds(&self) -> f64 {
        self.to_seconds - self.from_seconds
    }

    fn resource(&self) -> String {
        format!("{}`{}`", if self.for_room { "room on " } else { "" }, words::brief(&self.place))
    }

    pub(crate) fn sentence(&self) -> String {
        let [waiter, holder] = [&self.transition, &self.held_by].map(|name| words::brief(name));
        let (time, resource) = (words::duration(self.seconds()), self.resource());
        let relation = if self.for_room { "made" } else { "last held" };
        format!("`{waiter}` waits {time} for {resource}, {relation} by `{holder}`")
    }
}

impl Share<'_> {
    pub fn activity(&self) -> String {
        match self.count {
            1 => self.first.activity(),
            2 if self.is_one_transition => format!("{}, twice", self.first.activity()),
            count if self.is_one_transition => format!("{}, {}", self.first.activity(), words::count(count, "time")),
            count => format!("{}, and {} like it", self.first.activity(), words::count(count - 1, "step")),
        }
    }
}

impl Queue<'_> {
    fn critical(&self) -> usize {
        self.0.iter().filter(|wait| wait.critical).count()
    }

    fn seconds(&self) -> f64 {
        self.0.iter().map(|wait| wait.seconds()).sum()
    }

    /// `None` unless the critical path leads through it.
    pub fn remedy(&self) -> Option<String> {
        let wait = self.0.iter().find(|wait| wait.critical)?;
        let change = if wait.for_room { "raise the capacity of" } else { "add tokens to" };
        Some(format!("{change} `{}`", words::brief(&wait.place)))
    }

    pub fn summary(&self) -> String {
        let (waits, time) = (words::count(self.0.len(), "wait"), words::duration(self.seconds()));
        let critical = match self.critical() {
            0 => "none".into(),
            count => words::number(count as u64),
        };
        format!("{waits} for {}, {time} in all, {critical} on the critical path", self.0[0].resource())
    }
}
