//! `live`: from every state, every transition can fire again, under some binding.

use crate::engines::{Answer, Claim, Decision, Finding, Question, StateSpace, Target};
use crate::explain::{Inconclusive, Subject, stuck};
use crate::model::{Family, Query, TransitionId};
use crate::net::Path;
use crate::report::Evidence;
use crate::space::Glance;
use crate::words;

pub struct Live<'a>(pub Subject<'a>, pub &'a [Family<TransitionId>]);

impl Live<'_> {
    /// Those of which all bindings are among these.
    fn wholly_among(&self, lost: &[TransitionId]) -> Vec<&Family<TransitionId>> {
        let lost = hashbrown::HashSet::<_>::from_iter(lost);
        self.1.iter().filter(|family| family.members.iter().all(|member| lost.contains(member))).collect()
    }
}

impl Question for Live<'_> {
    fn promise(&self) -> String {
        "whatever has happened, every transition can fire again".into()
    }

    /// It asks that of every binding.
    fn claim(&self) -> Option<Claim> {
        Some(Claim::Live)
    }

    fn is_answered_by(&self, finding: &Finding) -> bool {
        match finding {
            Finding::Proved => self.wholly_among(&[]).is_empty(),
            Finding::Lost(_, lost) => !self.wholly_among(lost).is_empty(),
            _ => true,
        }
    }

    fn is_evident(&self, glance: &Glance) -> bool {
        !self.wholly_among(&[]).is_empty() || self.watches().iter().any(|watch| glance.has_seen(&watch.query))
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        let net = self.0.net();
        let dead =
            Vec::from_iter(net.beginnings.indices().filter(|&id| space.fires(net.beginnings[id]) == Some(false)));
        if !self.wholly_among(&dead).is_empty() {
            return Ok(Finding::Lost(Path::at(&net.starts[0]), dead));
        }
        if let Some(ending) = space.bad_run(&Claim::Live)? {
            return Ok(ending);
        }
        for Family { members, .. } in self.1 {
            let enabled = Query::disjunction(members.iter().copied().map(Query::Enabled));
            if let Some(Finding::Doomed(path)) = space.cut_off_from(Target::State(&enabled))? {
                return Ok(Finding::Lost(path, members.clone()));
            }
        }
        space.proved_unless(Ok(None))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let subject = self.0;
        let (run, lost) = match finding {
            Finding::Proved => return Ok(Answer::Holds),
            Finding::Run(path) => (subject.replay_to(path, &Query::Ending)?, Vec::from_iter(self.1)),
            Finding::Lost(path, lost) => (subject.replay(path)?, self.wholly_among(lost)),
            _ => return Err(Inconclusive::Replay),
        };
        let who = format!("{} can never fire", words::names(lost.iter().map(|family| family.name.as_str())));
        let mut evidence = Evidence::new(run.moment().map_or(who.clone(), |moment| format!("{moment} {who} again")));
        lost.iter()
            .take(3)
            .for_each(|family| evidence.label(&family.span, "this is lost for good, under every binding"));
        evidence.notes.push(stuck::tokens_note(subject.model, &run.end));
        Ok(Answer::violated(run.into_evidence(evidence)))
    }
}
