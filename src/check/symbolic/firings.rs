//! `no-dead-transitions`, where the search may have made runs up: each transition needs a real one.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use fastrand::Rng;

use crate::engines::{Answer, Brief, Claim, Decision, Finding, Question, Ruling, Technique, inquire};
use crate::explain::{Inconclusive, Subject, undecided};
use crate::model::{ByTransition, Model, Query, TransitionId};
use crate::net::knowledge::Valued;
use crate::net::{Hop, Path, RuleId};
use crate::options::{Check, Options};
use crate::properties::dead_transitions::{MAY_BE_MORE, explain_proof};
use crate::properties::question;
use crate::report::{Evidence, Verdict};
use crate::space::Purpose;

/// To learn from all unreal runs at once would make the next round remember nearly everything.
const LESSONS_PER_ROUND: usize = 3;
const MAX_IDLE_TOURS: usize = 6;

/// What a tour has yet to try in some state of its path.
enum Task {
    Rule(RuleId),
    Hop(Hop),
}

pub struct Firings {
    /// Whether a real run is known in which it is enabled.
    fires: ByTransition<AtomicBool>,
    dead: Vec<TransitionId>,
    /// What the first search said. If it found dead transitions, it could tell best why they are.
    pub first_ruling: Option<Ruling>,
    dead_at_first: Option<usize>,
    /// Why some transition is neither.
    reason: Evidence,
}

impl Firings {
    pub fn new(model: &Model) -> Self {
        let fires = model.transitions.iter().map(|_| AtomicBool::new(false)).collect();
        Self { fires, dead: Vec::new(), first_ruling: None, dead_at_first: None, reason: undecided::no_values() }
    }

    fn open(&self) -> impl DoubleEndedIterator<Item = TransitionId> {
        self.fires.indices().filter(|&id| !self.fires[id].load(Relaxed) && self.dead.binary_search(&id).is_err())
    }

    pub fn is_open(&self) -> bool {
        self.open().next().is_some()
    }

    /// Quick random searches. In a large model they spare the thorough one most of its questions.
    pub fn tour(&self, valued: Valued) {
        let (mut random, mut idle_tours) = (Rng::with_seed(0), 0);
        while self.is_open() && idle_tours < MAX_IDLE_TOURS {
            let open = self.open().count();
            self.dive(valued, 1 + idle_tours / 2, &mut random);
            idle_tours = if self.open().count() < open { 0 } else { idle_tours + 1 };
        }
    }

    /// Depth first, with each rule taken only so often, but with all its outcomes.
    fn dive(&self, valued: Valued, times: usize, random: &mut Rng) {
        let (net, mut left) = (valued.net, valued.net.by_rule(times));
        let mut path = Path { start: net.starts[random.usize(..net.starts.len())].clone(), ..Path::default() };
        let ready = |counters: &[u64], depth: usize, random: &mut Rng| {
            let mut rules = Vec::from_iter(net.rules.indices().filter(|&rule| net.rules[rule].admits(counters)));
            random.shuffle(&mut rules);
            rules.into_iter().map(move |rule| (depth, Task::Rule(rule)))
        };
        let (mut counters, mut pending) = (path.start.clone(), Vec::from_iter(ready(&path.start, 0, random)));
        while let Some((depth, task)) = pending.pop() {
            if matches!(task, Task::Rule(rule) if left[rule] == 0) {
                continue;
            }
            if depth < path.hops.len() {
                path.hops.truncate(depth);
                counters = net.end_of(&path);
            }
            match task {
                Task::Rule(rule) => {
                    let mut hops = net.hops(rule, &counters);
                    left[rule] -= usize::from(!hops.is_empty());
                    random.shuffle(&mut hops);
                    pending.extend(hops.into_iter().map(|hop| (depth, Task::Hop(hop))));
                }
                Task::Hop(hop) => {
                    let action = net.rules[hop.rule].action().filter(|it| !self.fires[it.transition].load(Relaxed));
                    net.apply(&mut counters, &hop);
                    path.hops.push(hop);
                    if let Some(action) = action.filter(|_| valued.knowledge.is_exact() || valued.is_real(&path)) {
                        self.fires[action.transition].store(true, Relaxed);
                    }
                    pending.extend(ready(&counters, depth + 1, random));
                }
            }
        }
    }

    /// With `learns`, the nearest go first, as their runs teach the most. Otherwise one run confirms many.
    pub fn ask(&mut self, subject: Subject, options: &Options, learns: bool) {
        if let Err(limit) = subject.budget().check_time() {
            self.reason = undecided::limit(subject.budget(), limit, 0);
            self.dead_at_first.get_or_insert(0);
            return;
        }
        let open = if learns { Vec::from_iter(self.open()) } else { Vec::from_iter(self.open().rev()) };
        let failures_left = AtomicUsize::new(if learns { LESSONS_PER_ROUND } else { usize::MAX });
        let never = |&id| NeverEnabled { subject, id, fires: &self.fires, failures_left: &failures_left };
        let posed = Vec::from_iter(open.iter().map(never));
        let questions = Vec::from_iter(posed.iter().map(|question| question as &dyn Question));
        let brief =
            Brief { questions: &questions, purpose: Purpose::Check, reduce: options.reduce, wants_all_states: false };
        for (id, mut ruling) in open.into_iter().zip(inquire(subject, &brief, Vec::new, |_| ()).rulings) {
            match ruling.verdict {
                Verdict::Holds => self.dead.push(id),
                Verdict::Unknown => self.reason = ruling.evidence.remove(0),
                Verdict::Violated => {}
            }
        }
        self.dead.sort();
        self.dead_at_first.get_or_insert(self.dead.len());
    }

    pub fn ruling(&self, subject: Subject) -> Ruling {
        let first = self.first_ruling.clone().filter(|it| it.verdict == Verdict::Violated);
        let answer = match first.filter(|_| self.dead_at_first == Some(self.dead.len())) {
            Some(mut first) => {
                let notes = &mut first.evidence[0].notes;
                notes.retain(|note| note != MAY_BE_MORE);
                notes.extend(self.is_open().then(|| MAY_BE_MORE.into()));
                return first;
            }
            None if !self.dead.is_empty() => Answer::violated(explain_proof(subject.model, &self.dead, self.is_open())),
            None if self.is_open() => Answer::Unanswerable(self.reason.clone()),
            None => Answer::Holds,
        };
        Ruling::new(&*question(Check::NoDeadTransitions, subject), answer, Technique::Enumeration.into())
    }
}

struct NeverEnabled<'n> {
    subject: Subject<'n>,
    id: TransitionId,
    fires: &'n ByTransition<AtomicBool>,
    failures_left: &'n AtomicUsize,
}

impl Question for NeverEnabled<'_> {
    fn promise(&self) -> String {
        String::new()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::Never(Query::Enabled(self.id)))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let (Finding::Run(path), net) = (finding, self.subject.net()) else { return Ok(Answer::Holds) };
        if self.fires[self.id].load(Relaxed) {
            return Ok(Answer::bare(false));
        }
        if self.failures_left.load(Relaxed) == 0 {
            return Err(Inconclusive::NoValues);
        }
        if !net.valued().is_some_and(|valued| valued.knowledge.is_exact() || valued.is_real(path)) {
            let replayed = self.subject.replay_to(path, &Query::Enabled(self.id));
            replayed.inspect_err(|_| _ = self.failures_left.fetch_sub(1, Relaxed))?;
        }
        let taken = path.hops.iter().filter_map(|hop| net.rules[hop.rule].action()).map(|action| action.transition);
        taken.chain([self.id]).for_each(|id| self.fires[id].store(true, Relaxed));
        Ok(Answer::bare(false))
    }
}
