//! Turns a walk into a run with times. Its dates form a simple temporal network, which has one solution in which
//! all are earliest, and one in which all are latest.

use super::cover::Walk;
use super::graph::{Edge, Graph};
use super::matrix::{FIRST_DUE, NOW, Order, START, Ticks, Update, Window};
use super::stepper::Label;
use crate::budget::checkpoint;
use crate::net::timed::{FOREVER, Schedule};
use crate::net::{Hop, Path, RuleId};
use crate::space::timed::arrivals::Objective;

/// Date 0 is the start of the run.
struct Network {
    dates: usize,
    /// The first date is after the second by at most this.
    bounds: Vec<(usize, usize, Ticks)>,
}

impl Network {
    fn add_date(&mut self, from: usize, Window { least, most }: Window) -> usize {
        let date = self.dates;
        self.dates += 1;
        self.bounds.push((from, date, -least));
        self.bounds.extend(most.map(|most| (date, from, most)));
        date
    }

    /// `dates` stand for those of a zone.
    fn wait(&mut self, dates: &mut [usize]) {
        dates[NOW] = self.add_date(dates[NOW], Window { least: 0, most: None });
        self.bounds.extend(dates[FIRST_DUE..].iter().map(|&due| (dates[NOW], due, 0)));
    }

    fn update(&mut self, dates: &[usize], update: &Update) -> Vec<usize> {
        self.bounds.extend(update.order.map(|Order { earlier, later }| (dates[earlier], dates[later], 0)));
        let mut next: Vec<usize> = update.sources.iter().map(|&source| dates[usize::from(source)]).collect();
        update.started.iter().for_each(|&(date, window)| next[date] = self.add_date(next[date], window));
        next
    }

    /// By Bellman and Ford, sweeping to and fro. A date with no latest time is `FOREVER`.
    fn solve(mut self, objective: Objective) -> Option<Vec<Ticks>> {
        let mut times = vec![if objective == Objective::Slowest { FOREVER } else { 0 }; self.dates];
        times[START] = 0;
        for _ in 0..=self.dates {
            let mut is_solved = true;
            for &(date, from, most) in &self.bounds {
                checkpoint();
                if times[from] != FOREVER && times[date] > times[from].checked_add(most)? {
                    is_solved = false;
                    match objective {
                        Objective::Slowest => times[date] = times[from] + most,
                        Objective::Fastest => times[from] = times[date].checked_sub(most)?,
                    }
                }
            }
            if is_solved {
                return (times[START] == 0).then_some(times);
            }
            self.bounds.reverse();
        }
        None
    }
}

/// Where a run stops.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// With the last of all its steps, each as early or as late as can be.
    LastStep(Objective),
    /// As late as time can pass in its last state. Handovers whose time has not come by then are left out.
    LatestMoment,
}

pub fn path_along(graph: &Graph, walk: &Walk, stop: Stop) -> Option<Path> {
    let mut network = Network { dates: 1, bounds: Vec::new() };
    let (update, start) = &graph.starts[walk.start];
    let (mut dates, mut state) = (network.update(&[START, START], update), *start);
    let mut steps = Vec::new();
    for &edge in &walk.edges {
        checkpoint();
        if matches!(edge.label, Label::Rule(_)) && graph.states[state].phase.lets_time_pass() {
            network.wait(&mut dates);
        }
        steps.push((dates[if let Label::Handover { date, .. } = edge.label { date } else { NOW }], edge));
        (dates, state) = (network.update(&dates, &edge.update), edge.target);
    }
    if stop == Stop::LatestMoment && graph.states[state].phase.lets_time_pass() {
        network.wait(&mut dates);
    }
    let times = network.solve(if let Stop::LastStep(objective) = stop { objective } else { Objective::Slowest })?;
    let mut steps: Vec<(Ticks, &Edge)> = steps.into_iter().map(|(date, edge)| (times[date], edge)).collect();
    // Handovers go back to their own time.
    steps.sort_by_key(|step| step.0);
    let end = if stop == Stop::LatestMoment { times[dates[NOW]] } else { steps.last().map_or(0, |step| step.0) };
    steps.retain(|step| step.0 <= end);
    path_of(graph, walk.start, &steps, end)
}

fn path_of(graph: &Graph, start: usize, steps: &[(Ticks, &Edge)], end: Ticks) -> Option<Path> {
    let (net, tick) = (graph.stepper.timed.net, graph.stepper.tick);
    let end = end.checked_mul(tick).filter(|&end| end < FOREVER)?;
    let (mut path, mut schedule) = (Path::at(&net.starts[start]), Schedule { end, ..Schedule::default() });
    let completed = |rule: RuleId, known: &[u64], counters: &[u64]| {
        let rest = net.rules[rule].writes()[known.len()..].iter().map(|&id| counters[id]);
        Hop { rule, written: known.iter().copied().chain(rest).collect() }
    };
    let mut counters = path.start.clone();
    for &(time, edge) in steps {
        checkpoint();
        match &edge.label {
            &Label::Rule(rule) => {
                counters = graph.states[edge.target].counters(net);
                path.hops.push(completed(rule, &[], &counters));
            }
            // A handover changes no trigger.
            Label::Handover { hops, .. } => {
                path.hops.extend(hops.iter().map(|hop| completed(hop.rule, &hop.written, &counters)))
            }
        }
        schedule.times.resize(path.hops.len(), time * tick);
    }
    Some(Path { schedule: Some(schedule), ..path })
}
