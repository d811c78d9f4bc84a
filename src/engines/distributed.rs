//! The scheduler for several processes. They enumerate together, and the first one also tries the
//! portfolio: before a large search, and after one that fell short.

use std::time::Duration;

use super::board::Board;
use super::claim::Claim;
use super::cluster::{Link, SharedSearch, Topic};
use super::inquiry::{Brief, Inquiry};
use super::method::Technique;
use super::portfolio::Portfolio;
use super::question::Ruling;
use crate::explain::{Inconclusive, Subject, undecided};
use crate::net::packed::Watch;
use crate::net::runs::min_states;
use crate::space::{Glance, Plan};

const PORTFOLIO_TIME: Duration = Duration::from_millis(500);

pub fn inquire_together(link: &Link, subject: Subject, Brief { questions, purpose, reduce, .. }: Brief) -> Inquiry {
    let (search, board) = (SharedSearch::new(link, subject), Board::new(questions, subject.net()));
    let (mut portfolio, has_portfolio) = (Portfolio::new(subject.explorer, &board, purpose), reduce && link.rank == 0);
    let has_claims = board.open().next().is_some();
    if has_portfolio && min_states(subject.net()) > subject.explorer.tuning.small as f64 {
        portfolio.work(PORTFOLIO_TIME);
    }
    let open: Vec<usize> = board.open().filter(|&index| index < questions.len()).collect();
    let open = link.gather(Topic::OpenClaims, open).map_or(Vec::new(), |mut open| open.swap_remove(0));
    let (mut inquiry, mut causes) = (Inquiry::default(), vec![Inconclusive::Unsupported; questions.len()]);
    let (mut shortfall, mut needs_author) = (None, false);
    if !open.is_empty() || !has_claims {
        let watches = open.iter().filter_map(|&index| board.claim(index).bad_state()).map(Watch::first).collect();
        let is_enough = |glance: &Glance| open.iter().all(|&index| is_evident(board.claim(index), glance));
        let census = search.run(&Plan { watches, ..Plan::new(purpose) }, &is_enough, |space| {
            for &index in &open {
                match board.refute(index, space) {
                    Ok(finding) => board.settle(index, finding, Technique::DistributedEnumeration.into()),
                    Err(cause) => causes[index] = cause,
                }
            }
        });
        (inquiry.states, inquiry.edges) = (census.states, census.observations.edges);
        inquiry.is_complete = census.shortfall.is_none();
        (shortfall, needs_author) = (census.shortfall, census.needs_author);
    }
    if has_portfolio && !needs_author {
        portfolio.work(portfolio.spent + PORTFOLIO_TIME);
    }
    for (index, cause) in causes.into_iter().enumerate() {
        let lacked_states =
            open.contains(&index) && matches!(cause, Inconclusive::Incomplete | Inconclusive::Unsupported);
        inquiry.rulings.push(match (board.outcome(index), &shortfall) {
            (Some(outcome), _) => outcome.ruling(questions[index], subject.budget()),
            (None, Some(shortfall)) if lacked_states => Ruling::unknown(shortfall.clone()),
            _ => Ruling::unknown(undecided::cause_alone(subject.budget(), cause, inquiry.states)),
        });
    }
    inquiry
}

fn is_evident(claim: &Claim, glance: &Glance) -> bool {
    match claim {
        Claim::Fires(groups) => {
            groups.iter().all(|group| group.iter().any(|&rule| glance.observations.has_fired(rule)))
        }
        _ => claim.bad_state().is_some_and(|query| glance.has_seen(&query)),
    }
}
