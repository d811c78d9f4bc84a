//! What the collapsed net says about the original.

use super::collapse::Collapsed;
use super::excerpt::Excerpt;
use super::lifting::{Bias, lift};
use super::study::Study;
use super::summary::Fragment;
use crate::engines::board::Board;
use crate::engines::claim::{Claim, Finding};
use crate::engines::derived::{is_safety, negation};
use crate::engines::guided::{Guidance, Pace, Runs, Script};
use crate::engines::method::{Method, Technique};
use crate::engines::problem::{Conclusion, Problem, Tail, Trail};
use crate::explain::{Durations, Subject};
use crate::interpreter::State;
use crate::model::{ByTransition, Property};
use crate::net::{Path, RuleId};

pub struct Transfer<'t> {
    original: Subject<'t>,
    board: &'t Board<'t>,
    runs: Runs<'t>,
    starts: Vec<State>,
    collapsed: &'t Collapsed<'t>,
    rest: Subject<'t>,
    excerpt: &'t Excerpt<'t>,
    study: &'t Study,
}

impl<'t> Transfer<'t> {
    pub fn new(
        original: Subject<'t>,
        board: &'t Board<'t>,
        collapsed: &'t Collapsed<'t>,
        rest: Subject<'t>,
        excerpt: &'t Excerpt<'t>,
        study: &'t Study,
    ) -> Option<Self> {
        let (runs, starts) = (Runs::new(original, board)?, original.interpreter.starts().ok()?);
        Some(Self { original, board, runs, starts, collapsed, rest, excerpt, study })
    }

    /// `entries` are the board's claims that the study was asked about.
    pub fn post(&self, entries: &[usize]) {
        self.post_times();
        for (&index, answer) in entries.iter().zip(self.study.answers()) {
            match answer {
                Some((finding, method)) if finding.is_proof() => self.post_proof(index, finding, method),
                Some((finding, _)) => self.try_counterexample(index, finding),
                None => {}
            }
        }
        for index in self.board.open() {
            let finding = match self.board.claim(index) {
                Claim::AlwaysEnding(_) => {
                    (self.study.can_finish() && self.is_help_explained()).then_some(Finding::Proved)
                }
                Claim::Fires(groups) => self.firings(groups),
                _ => None,
            };
            finding.into_iter().for_each(|finding| self.board.settle(index, finding, Technique::Fragments.into()));
        }
    }

    fn all_fragments(&self, test: impl Fn(&Fragment) -> bool) -> bool {
        self.collapsed.fragments.iter().all(test)
    }

    fn post_times(&self) {
        let found = &self.study.durations;
        self.try_run(found.fastest.as_ref(), Bias::Early, Pace::Fast);
        self.try_run(found.slowest.as_ref(), Bias::Late, Pace::Slow);
        self.try_run(found.endless_wait.as_ref(), Bias::Late, Pace::Stalling);
        self.try_run(self.study.overrun.as_ref(), Bias::Late, Pace::Slow);
        for bias in [Bias::Early, Bias::Late] {
            self.try_run(found.deadlock.as_ref(), bias, Pace::Slow);
        }
        let at_most = found.at_most.filter(|_| self.study.can_finish());
        let bounds = Durations { at_least: found.at_least, at_most, ..Durations::default() };
        self.board.post_durations(bounds, Technique::Fragments);
    }

    /// A pass of `can-finish` that counts on the environment must say so, which takes a run that shows it.
    fn is_help_explained(&self) -> bool {
        let found = &self.study.durations;
        if !self.study.needs_help() && self.all_fragments(|fragment| fragment.scripts.unaided.is_none()) {
            return true;
        }
        [&found.needs_environment, &found.endless_wait, &found.slowest, &found.fastest].into_iter().any(|path| {
            self.try_run(path.as_ref(), Bias::Unaided, Pace::Unaided);
            self.board.durations().needs_environment.is_some()
        })
    }

    fn post_proof(&self, index: usize, finding: &Finding, method: &Method) {
        let terminates = || self.study.terminates() && self.all_fragments(|fragment| fragment.terminates);
        let carries_over = match self.board.claim(index) {
            Claim::InTime(..) => self.study.can_finish(),
            Claim::OneSafe(_) => self.all_fragments(|fragment| fragment.is_safe),
            Claim::Terminates => self.all_fragments(|fragment| fragment.terminates),
            // An operation ends, where its fragment might wait for ever or stop the clock.
            Claim::Temporal(Problem { property, .. }) if !is_safety(property) => {
                terminates() && self.all_fragments(|fragment| fragment.duration.most.is_some())
            }
            _ => true,
        };
        if carries_over {
            let proof = match finding {
                Finding::Temporal(_) => Finding::Temporal(Conclusion { holds: true, trail: None }),
                _ => Finding::Proved,
            };
            self.board.settle(index, proof, Method([&[Technique::Fragments], &method.0[..]].concat()));
        }
    }

    fn try_counterexample(&self, index: usize, finding: &Finding) {
        let path = match finding {
            Finding::Run(path) | Finding::Late(path) | Finding::Doomed(path) => path,
            Finding::Temporal(Conclusion { trail: Some(trail), .. }) => &trail.path,
            _ => return,
        };
        for bias in [Bias::Late, Bias::Early].into_iter().take_while(|_| self.board.is_open(index)) {
            match self.board.claim(index) {
                Claim::Temporal(problem) => _ = self.try_trail(index, &problem.property, path, bias),
                _ => self.try_run(Some(path), bias, Pace::Slow),
            }
        }
    }

    /// The question itself judges the run.
    fn try_trail(&self, index: usize, property: &Property, path: &Path, bias: Bias) -> Option<()> {
        let (script, start) = self.lifted(path, bias)?;
        let rehearse =
            |script: &Script| self.runs.rehearse(&Guidance { script: Some(script), start, ..Guidance::default() });
        let whole = rehearse(&script);
        let trail = |tail| Some(Trail { path: whole.clone(), tail, shows: negation(property) });
        let candidates = match property {
            // While other fragments are brought to their end, the response may come after all.
            Property::Within { .. } => [rehearse(&script.until(path.time())), whole].map(Finding::Late),
            _ => [Tail::Open, Tail::Rests].map(|it| Finding::Temporal(Conclusion { holds: false, trail: trail(it) })),
        };
        let confirmed = candidates.into_iter().find(|it| self.board.questions[index].conclude(it).is_ok())?;
        self.board.settle(index, confirmed, Method(vec![Technique::Fragments, Technique::GuidedRun]));
        Some(())
    }

    fn try_run(&self, path: Option<&Path>, bias: Bias, pace: Pace) {
        if let Some((script, start)) = path.and_then(|path| self.lifted(path, bias)) {
            self.runs.try_one(&Guidance { script: Some(&script), start, ..Guidance::default() }, pace);
        }
    }

    /// The script for the original, and the index of a start that has the same inputs.
    fn lifted(&self, path: &Path, bias: Bias) -> Option<(Script, usize)> {
        let (script, first) = Script::of(self.rest, path)?;
        let seen =
            || self.excerpt.places.iter_enumerated().filter(|&(own, _)| self.rest.interpreter.dataflow.sees(own));
        let start = self.starts.iter().position(|it| seen().all(|(own, &id)| it.places[id] == first.places[own]));
        Some((lift(self.collapsed, &self.excerpt.in_outline(script), bias), start.unwrap_or(0)))
    }

    /// What fires in a pass through a fragment fires in the original, once some run is known to come there.
    fn firings(&self, groups: &[Vec<RuleId>]) -> Option<Finding> {
        let (net, fragments) = (self.original.net(), &self.collapsed.fragments);
        let mut fires: ByTransition<_> =
            net.beginnings.iter().map(|&rule| self.board.has_fired(rule).then_some(true)).collect();
        for Fragment { region, .. } in fragments {
            fires.push(region.transitions.iter().any(|&id| fires[id] == Some(true)).then_some(true));
        }
        // The rest might stop the clock before a pass is over.
        let trusted = |found: Option<bool>| found.filter(|&fires| !fires || self.study.can_finish());
        for (own, &id) in self.excerpt.transitions.iter_enumerated() {
            fires[id] = fires[id].or(trusted(self.study.fires(own)));
        }
        for (fragment, operation) in fragments.iter().rev().zip(fires.indices().rev()) {
            for &(id, in_pass) in &fragment.firings {
                fires[id] = fires[id].or(match fires[operation] {
                    Some(true) => trusted(in_pass),
                    is_entered => is_entered.or(in_pass.filter(|fires| !fires)),
                });
            }
        }
        Finding::of_firings(groups, |rule| fires[net.rules[rule].action()?.transition])
    }
}
