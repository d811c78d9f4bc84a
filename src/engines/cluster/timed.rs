//! The analyses of a timed net in which sets of clock values travel along the edges: backwards to
//! see which can reach a goal, and forwards to see how late a run can be.

use std::sync::Arc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::Stop;
use super::batch::Batch;
use super::link::Topic;
use super::reach::Reach;
use crate::budget::Lease;
use crate::model::Time;
use crate::net::timed::{Clocks, Timed, Zone, quiescence};
use crate::net::{Path, PortableClocks, RuleId};

/// Clock values for a state.
#[derive(Clone, Serialize, Deserialize)]
struct Letter {
    state: Vec<u64>,
    values: PortableClocks,
    origin: Origin,
}

/// Going forwards: the process and the arrival that it came from, and by which rule.
type Origin = Option<(usize, usize, RuleId)>;

struct Arrival {
    state: Vec<u64>,
    slot: usize,
    zone: Zone,
    origin: Origin,
}

pub struct TimedReach<'c, 'r, 'p> {
    pub reach: &'c Reach<'r, 'p>,
    pub timed: Timed<'c>,
}

impl TimedReach<'_, '_, '_> {
    fn clocks(&self, state: &[u64]) -> Arc<Clocks> {
        self.timed.reactive.clocks_named(self.reach.part.router.program.layout.value(state, self.timed.reactive.clocks))
    }

    fn letter(&self, state: &[u64], zone: Zone, origin: Origin) -> Letter {
        Letter {
            state: self.reach.part.router.public(state),
            values: self.timed.net.export_clocks(&self.clocks(state), zone),
            origin,
        }
    }

    /// The letters for this process, or `None` if no process has sent any.
    fn mail(&self, letters: Vec<Letter>, lease: &Lease) -> Result<Option<Vec<Arrival>>, Stop> {
        let (part, router) = (self.reach.part, self.reach.part.router);
        let mut outgoing = vec![(Vec::new(), (Vec::new(), !letters.is_empty())); router.link.peers()];
        letters.into_iter().for_each(|letter| outgoing[router.owner(&letter.state)].1.0.push(letter));
        router.link.together(Topic::Budget, router.explorer.budget.check())?;
        let (_, notes) = router.link.all_to_all(Topic::Zones, outgoing)?;
        let is_busy = notes.iter().any(|note| note.1);
        let open = |Letter { state, values, origin }| {
            let (state, zone) = (router.local(state), self.timed.net.import_clocks(&values).zone);
            lease.charge((size_of::<Arrival>() + 8 * zone.size().pow(2)) as u64);
            Some(Arrival { slot: part.slots(&state).first()?.1, state, zone, origin })
        };
        Ok(is_busy.then(|| notes.into_iter().flat_map(|note| note.0).filter_map(open).collect()))
    }

    /// For the sources of the edges into a state, the values that lead into `zone`.
    fn backwards<'e>(
        &self,
        edges: impl Iterator<Item = (&'e [u64], RuleId)>,
        target: &[u64],
        zone: &Zone,
        letters: &mut Vec<Letter>,
    ) {
        for (source, rule) in edges {
            let from = self.clocks(source);
            let transfers = self.timed.transfers(rule, &from, &self.clocks(target));
            let zones = transfers
                .iter()
                .filter_map(|transfer| from.before_waiting(transfer.backward(from.zone.clone(), zone)?));
            letters.extend(zones.map(|zone| self.letter(source, zone, None)));
        }
    }

    /// A timed path after which none of the targets can be reached, nor a step by `goal`.
    pub(super) fn cut_off_from(&self, targets: &[Batch], goal: Option<RuleId>) -> Result<Option<Path>, Stop> {
        let (part, parents) = (self.reach.part, self.reach.parents()?);
        let (words, lease) = (part.router.program.layout.width.words(), part.router.explorer.budget.empty_lease());
        let whole = |state: &[u64]| self.clocks(state).zone.clone();
        let mut letters: Vec<Letter> =
            targets.iter().flat_map(Batch::records).map(|(state, _)| self.letter(state, whole(state), None)).collect();
        for batch in part.levels.iter().flatten().filter(|_| goal.is_some()) {
            for (index, slot) in part.slots(&batch.words) {
                let state = &batch.words[index as usize * words..][..words];
                self.backwards(
                    parents.of(slot).filter(|edge| Some(edge.1) == goal),
                    state,
                    &whole(state),
                    &mut letters,
                );
            }
        }
        let mut able = HashMap::<usize, Vec<Zone>>::new();
        while let Some(arrivals) = self.mail(std::mem::take(&mut letters), &lease)? {
            for Arrival { state, slot, zone, .. } in arrivals {
                let known = able.entry(slot).or_default();
                if zone.outside(known).is_some() {
                    self.backwards(parents.of(slot), &state, &zone, &mut letters);
                    known.retain(|other| !zone.includes(other));
                    known.push(zone);
                }
            }
        }
        let unable = |state: &[u64], slot: usize| whole(state).outside(able.get(&slot).map_or(&[], Vec::as_slice));
        let Some(witness) = self.reach.find(false, |state, slot| unable(state, slot).is_some())? else {
            return Ok(None);
        };
        let own = part.slots(&witness.state).first().and_then(|found| unable(&witness.state, found.1));
        let offers =
            part.router.link.gather(Topic::CutOffZone, own.map(|zone| self.letter(&witness.state, zone, None)))?;
        let zone = offers.into_iter().flatten().next().map(|letter| self.timed.net.import_clocks(&letter.values).zone);
        let mut path = part.path_to(&witness)?;
        path.schedule = self.timed.schedule(&path, |arrival| arrival.meeting(&zone?, |clock| clock));
        Ok(Some(path))
    }

    /// The values after a step or the start, and any wait. Nothing if the run has ended there.
    fn entering(&self, counters: &[u64], entry: Zone, origin: Origin) -> Option<Letter> {
        let zone = self.timed.clocks(counters).after_waiting(self.timed.model(), entry)?;
        let state = self.reach.part.router.program.layout.pack(counters);
        (counters[self.timed.reactive.quiescence] < quiescence::ENDED).then(|| self.letter(&state, zone, origin))
    }

    fn forwards(&self, arrival: &Arrival, index: usize, letters: &mut Vec<Letter>) {
        let (net, router) = (self.timed.net, self.reach.part.router);
        let counters = router.program.layout.unpack(&arrival.state);
        for hop in (0..net.rules.len()).flat_map(|rule| net.hops(rule, &counters)) {
            let mut next = counters.clone();
            net.apply(&mut next, &hop);
            let transfers = self.timed.transfers(hop.rule, &self.timed.clocks(&counters), &self.timed.clocks(&next));
            let entries = transfers.iter().filter_map(|transfer| transfer.forward(arrival.zone.clone()));
            letters.extend(
                entries.filter_map(|entry| self.entering(&next, entry, Some((router.link.rank, index, hop.rule)))),
            );
        }
    }

    /// A timed path that has not ended after `limit`. One more clock measures the run.
    pub(super) fn late_run(&self, limit: Time) -> Result<Option<Path>, Stop> {
        let (net, router) = (self.timed.net, self.reach.part.router);
        let start = |counters: &Vec<u64>| {
            self.entering(counters, Zone::point(&vec![0; self.timed.clocks(counters).zone.size() + 1]), None)
        };
        let mut letters: Vec<Letter> = net.starts.iter().filter(|_| router.link.rank == 0).filter_map(start).collect();
        let (mut kept, mut best, lease) =
            (Vec::<Arrival>::new(), HashMap::<usize, Vec<usize>>::new(), router.explorer.budget.empty_lease());
        let lateness = |zone: &Zone, clock| zone.bound(zone.size() - 1, clock);
        let beats = |a: &Zone, b: &Zone| (0..a.size()).all(|clock| lateness(a, clock) >= lateness(b, clock));
        while let Some(arrivals) = self.mail(std::mem::take(&mut letters), &lease)? {
            let first = kept.len();
            for arrival in arrivals {
                let rivals = best.entry(arrival.slot).or_default();
                if !rivals.iter().any(|&rival| beats(&kept[rival].zone, &arrival.zone)) {
                    rivals.retain(|&rival| !beats(&arrival.zone, &kept[rival].zone));
                    rivals.push(kept.len());
                    kept.push(arrival);
                }
            }
            let late = router.link.gather(
                Topic::LateArrival,
                (first..kept.len()).find(|&index| lateness(&kept[index].zone, 0) > limit),
            )?;
            if let Some(found) = late.into_iter().enumerate().find_map(|(rank, index)| Some((rank, index?))) {
                let mut path = self.path_to(&kept, found)?;
                path.schedule = self.timed.schedule_later_than(&path, None, limit);
                return Ok(Some(path));
            }
            for index in (first..kept.len()).filter(|index| best[&kept[*index].slot].contains(index)) {
                self.forwards(&kept[index], index, &mut letters);
            }
        }
        Ok(None)
    }

    fn path_to(&self, kept: &[Arrival], (mut rank, mut index): (usize, usize)) -> Result<Path, Stop> {
        let (router, mut hops) = (self.reach.part.router, Vec::new());
        loop {
            let own = kept
                .get(index)
                .filter(|_| rank == router.link.rank)
                .map(|arrival| (router.public(&arrival.state), arrival.origin));
            let (state, origin) =
                router.link.gather(Topic::Arrival, own)?.swap_remove(rank).expect("its process has the arrival");
            let state = router.local(state);
            let Some((from, earlier, rule)) = origin else {
                hops.reverse();
                return Ok(Path { start: router.program.layout.unpack(&state), hops, schedule: None });
            };
            hops.push(router.program.layout.hop_to(self.timed.net, rule, &state));
            (rank, index) = (from, earlier);
        }
    }
}
