//! Compositional analysis: a fragment with one entry and one exit, which shares nothing with the rest,
//! is decided by itself and becomes one operation. So one irregular part costs only its own states.
//!
//! The operation takes any time between the fragment's least and greatest. Every run of the original is
//! then a run of the collapsed net with hidden steps left out, provided that no fragment gets a second
//! token while it is at work. So proofs carry over. Runs are tried on the original, since a fragment may
//! be unable to take some of the times between.

mod collapse;
mod excerpt;
mod lifting;
mod observed;
mod outline;
mod regions;
mod study;
mod summary;
mod transfer;

use std::time::Duration;

use self::collapse::Collapsed;
use self::excerpt::Excerpt;
use self::observed::Observed;
use self::study::Study;
use self::transfer::Transfer;
use super::board::Board;
use super::claim::Claim;
use super::inquiry::Inquire;
use super::problem::Problem;
use super::{Engine, Status, derived};
use crate::explain::Subject;
use crate::model::{Goal, TransitionId};
use crate::options::Fairness;
use crate::space::Explorer;

pub struct Fragments<'a> {
    pub subject: Subject<'a>,
    pub board: &'a Board<'a>,
    pub inquire: Inquire,
}

impl Engine for Fragments<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let budget = self.subject.budget().part(slice);
        let subject = Subject { explorer: Explorer { budget: &budget, ..self.subject.explorer }, ..self.subject };
        // What is found by the end of the slice is still tried on the original.
        let _ = self.subject.budget().optional(|| self.decide(subject));
        if budget.ran_out() { Status::Unfinished } else { Status::Finished }
    }
}

impl Fragments<'_> {
    fn open_questions(&self) -> impl Iterator<Item = usize> {
        self.board.open().filter(|&index| index < self.board.questions.len())
    }

    fn decide(&self, subject: Subject) -> Option<()> {
        let observed = Observed::by(subject.model, self.open_questions().map(|index| self.board.claim(index)));
        let mut is_reentered = subject.model.by_place(false);
        loop {
            let collapse = || Collapsed::of(subject, &observed, &is_reentered, self.inquire);
            let collapsed = subject.budget().optional(collapse).ok().filter(|it| !it.fragments.is_empty())?;
            let reentered = match &collapsed.reentered[..] {
                [] => self.decide_rest(subject, &collapsed)?,
                found => found.to_vec(),
            };
            if reentered.is_empty() {
                return Some(());
            }
            reentered.into_iter().flat_map(|id| collapsed.entries_within(id)).for_each(|it| is_reentered[it] = true);
        }
    }

    /// Posts what the collapsed net shows, or else returns the operations that do not stand for their fragments.
    fn decide_rest(&self, subject: Subject, collapsed: &Collapsed) -> Option<Vec<TransitionId>> {
        let excerpt = what_is_left(collapsed);
        let (finished, clean) = (excerpt.query(&subject.goal.finished)?, excerpt.query(&subject.goal.clean)?);
        let goal = Goal { finished, clean, ..Goal::of(&excerpt.model) };
        let translated = self.open_questions().filter_map(|it| Some((it, translate(self.board.claim(it), &excerpt)?)));
        let (entries, asked): (Vec<usize>, Vec<Claim>) = translated.unzip();
        derived::with_goal(subject, &excerpt.model, &goal, subject.budget(), |rest| {
            let study = Study::of(rest, &excerpt, asked, self.inquire);
            let reentered = Vec::from_iter(study.reentered());
            if reentered.is_empty() {
                Transfer::new(self.subject, self.board, collapsed, rest, &excerpt, &study)?.post(&entries);
            }
            Some(reentered)
        })
    }
}

fn what_is_left<'m>(Collapsed { outline, fragments, .. }: &Collapsed<'m>) -> Excerpt<'m> {
    let mut is_inner = outline.model.by_place(false);
    fragments.iter().flat_map(|fragment| &fragment.region.inner).for_each(|&place| is_inner[place] = true);
    let places = outline.model.places.indices().filter(|&place| !is_inner[place]);
    Excerpt::of(outline, places.collect(), outline.is_left.indices().filter(|&id| outline.is_left[id]).collect())
}

/// The claim about the collapsed net that helps with one about the original.
fn translate(claim: &Claim, excerpt: &Excerpt) -> Option<Claim> {
    let Problem { property, .. } = match claim {
        Claim::Never(query) => return excerpt.query(query).map(Claim::Never),
        Claim::NoEnding(query) => return excerpt.query(query).map(Claim::NoEnding),
        Claim::InTime(query, limit) => return Some(Claim::InTime(excerpt.query(query)?, *limit)),
        Claim::Bounded | Claim::Terminates => return Some(claim.clone()),
        Claim::OneSafe(_) => return Some(Claim::OneSafe(excerpt.model.places.indices().map(Into::into).collect())),
        Claim::Temporal(problem) => problem,
        // Every study answers the first two.
        Claim::AlwaysEnding(_) | Claim::Fires(_) | Claim::Live | Claim::Reversible => return None,
    };
    Some(Claim::Temporal(Problem {
        property: excerpt.property(property)?,
        fairness: Fairness::None,
        wants_trail: true,
    }))
}
