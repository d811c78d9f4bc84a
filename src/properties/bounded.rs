//! `bounded`: tokens and running operations cannot grow without limit.

use crate::engines::{Answer, Claim, Decision, Finding, Question, StateSpace};
use crate::explain::{Inconclusive, Subject, loops};
use crate::model::PlaceId;
use crate::report::Evidence;
use crate::space::Lasso;
use crate::words;

pub struct Bounded<'a>(pub Subject<'a>);

impl Question for Bounded<'_> {
    fn promise(&self) -> String {
        "nothing piles up without limit".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::Bounded)
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        space.proved_unless(space.pump())
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        match finding {
            Finding::Proved => Ok(Answer::Holds),
            Finding::Pump(pump) => Ok(Answer::violated(explain(self.0, pump)?)),
            _ => Err(Inconclusive::Replay),
        }
    }
}

pub fn explain(subject: Subject, pump: &Lasso) -> Result<Evidence, Inconclusive> {
    let model = subject.model;
    let (run, entry) = subject.replay_lasso(pump)?;
    let gain = |place: PlaceId| i128::from(run.end.places[place].len()) - i128::from(entry.places[place].len());
    let places: Vec<_> = model.places.indices().filter(|&place| gain(place) > 0).collect();
    let operation = model.transitions.indices().find(|&id| run.end.instances(id).len() > entry.instances(id).len());
    let mut evidence = match (places.first(), operation) {
        _ if model.places.indices().any(|place| gain(place) < 0) => return Err(Inconclusive::Replay),
        (Some(&place), _) => {
            let names = words::names(places.iter().map(|&place| model.places[place].name()));
            let mut evidence = Evidence::new(format!("tokens can pile up on {names} without limit"));
            evidence.elements = places.iter().map(|&place| model.places[place].id.clone()).collect();
            let transitions = loops::transitions(subject, pump);
            let arcs = transitions
                .iter()
                .flat_map(|transition| transition.arcs())
                .filter(|arc| arc.is_output() && gain(arc.place) > 0);
            arcs.take(3).for_each(|arc| {
                evidence.label(&arc.span, format!("each round adds {} here", words::count(gain(arc.place), "token")))
            });
            evidence.with_help(format!(
                "limit the number of rounds, or give `{}` a capacity so that the loop waits until it is emptied",
                model.places[place].name()
            ))
        }
        (None, Some(id)) => {
            let transition = &model.transitions[id];
            let mut evidence =
                Evidence::new(format!("any number of `{}` operations can run at once", transition.name()));
            evidence.elements.push(transition.id.clone());
            evidence.label(&transition.span, "each round starts one more");
            evidence.with_help("make each start take a token that only its end gives back")
        }
        (None, None) => {
            let mut signals = run.end.pending.buffered.iter();
            let (signal, _) = signals
                .find(|(name, count)| entry.pending.buffered.get(*name) < Some(count))
                .ok_or(Inconclusive::Replay)?;
            Evidence::new(format!("the signal `{signal}` can pile up in its buffer without limit"))
                .with_help("make the sender wait until it is received")
        }
    };
    evidence.loop_from = Some(run.loop_from);
    Ok(run.into_evidence(evidence))
}
