//! `no-dead-transitions`, where the search may have made runs up: each transition needs a real one.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::engines::{Answer, Brief, Claim, Decision, Finding, Question, Ruling, Technique, inquire};
use crate::explain::{Inconclusive, Subject, undecided};
use crate::model::{ByTransition, Model, Query, TransitionId};
use crate::net::RuleId;
use crate::net::knowledge::Valued;
use crate::net::runs::Walker;
use crate::options::{Check, Options};
use crate::properties::dead_transitions::{MAY_BE_MORE, explain_proof};
use crate::properties::question;
use crate::report::{Evidence, Verdict};
use crate::space::Purpose;

/// To learn from all unreal runs at once would make the next round remember nearly everything.
const LESSONS_PER_ROUND: usize = 3;
const MAX_IDLE_RUNS: usize = 12;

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

    /// Random runs that prefer what has not fired. In a large model they spare the search most of its questions.
    pub fn tour(&self, valued: Valued) {
        let (net, mut idle_runs) = (valued.net, 0);
        let transition = |rule: RuleId| net.rules[rule].action().map(|action| action.transition);
        let is_new = |rule: RuleId| transition(rule).is_some_and(|id| !self.fires[id].load(Relaxed));
        let mut walker = Walker::new(net, &net.starts[0], 0);
        while self.is_open() && idle_runs < MAX_IDLE_RUNS {
            walker.restart();
            while walker.path.hops.len() < 2 * net.rules.len() {
                let wish = walker.random.choice(Vec::from_iter(walker.ready.iter().copied().filter(|&it| is_new(it))));
                let Some(_) = walker.step(wish) else { break };
            }
            let taken = || walker.path.hops.iter().map(|hop| hop.rule);
            idle_runs += 1;
            if taken().any(is_new) && (valued.knowledge.is_exact() || valued.is_real(&walker.path)) {
                taken().filter_map(transition).for_each(|id| self.fires[id].store(true, Relaxed));
                idle_runs = 0;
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
