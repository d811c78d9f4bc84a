//! The analyses of a timed net across processes. They take the steps of `space`, in another order:
//! with no components to go by, zones are sent along the edges in rounds, until none is new.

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
use crate::search::Pick;
use crate::space::paths::trace_back;
use crate::space::timed::arrivals::{Arrivals, Objective, at_start};
use crate::space::timed::federation::{Federation, TimedEdge};

/// The rank of a process, and the index of one of its arrivals.
type Address = (usize, usize);
/// The earlier arrival, and the rule that leads on from it.
type Via = (Address, RuleId);

/// Clock values for a state, on the way to its owner.
#[derive(Clone, Serialize, Deserialize)]
struct Sent {
    state: Vec<u64>,
    values: PortableClocks,
    via: Option<Via>,
}

struct Received {
    state: Vec<u64>,
    slot: usize,
    zone: Zone,
    via: Option<Via>,
}

pub struct TimedReach<'c, 'r, 'p> {
    pub reach: &'c Reach<'r, 'p>,
    pub timed: Timed<'c>,
}

impl TimedReach<'_, '_, '_> {
    fn clocks(&self, state: &[u64]) -> Arc<Clocks> {
        self.timed.reactive.clocks_named(self.reach.part.router.program.layout.value(state, self.timed.reactive.clocks))
    }

    fn export(&self, state: &[u64], zone: Zone, via: Option<Via>) -> Sent {
        let values = self.timed.net.export_clocks(&self.clocks(state), zone);
        Sent { state: self.reach.part.router.public(state), values, via }
    }

    /// Empties `to_send`. Returns the zones for this process, or `None` if no process has sent any.
    fn exchange(&self, to_send: &mut Vec<Sent>, lease: &Lease) -> Result<Option<Vec<Received>>, Stop> {
        let (part, router) = (self.reach.part, self.reach.part.router);
        let mut outgoing = vec![(Vec::new(), (Vec::new(), !to_send.is_empty())); router.link.peers()];
        for sent in std::mem::take(to_send) {
            outgoing[router.owner(&sent.state)].1.0.push(sent);
        }
        router.link.together(Topic::Budget, router.explorer.budget.check())?;
        let (_, payloads) = router.link.all_to_all(Topic::Zones, outgoing)?;
        let is_busy = payloads.iter().any(|payload| payload.1);
        let import = |Sent { state, values, via }| {
            let (state, zone) = (router.local(state), self.timed.net.import_clocks(&values).zone);
            lease.charge((size_of::<Received>() + 8 * zone.size().pow(2)) as u64);
            Some(Received { slot: part.slots(&state).first()?.1, state, zone, via })
        };
        Ok(is_busy.then(|| payloads.into_iter().flat_map(|payload| payload.0).filter_map(import).collect()))
    }

    /// Gives the source of an edge into `target` the values that lead into `zone`.
    fn send_back(&self, (source, rule): (&[u64], RuleId), target: &[u64], zone: &Zone, to_send: &mut Vec<Sent>) {
        let edge = TimedEdge { timed: self.timed, rule, from: &self.clocks(source), to: &self.clocks(target) };
        edge.preimage(std::slice::from_ref(zone), |zone| to_send.push(self.export(source, zone, None)));
    }

    /// A timed path after which none of the targets can be reached, nor a step by `goal`.
    pub(super) fn cut_off_from(&self, targets: &[Batch], goal: Option<RuleId>) -> Result<Option<Path>, Stop> {
        let (part, parents) = (self.reach.part, self.reach.parents()?);
        let whole = |state: &[u64]| self.clocks(state).zone.clone();
        let mut to_send: Vec<Sent> =
            targets.iter().flat_map(Batch::records).map(|(state, _)| self.export(state, whole(state), None)).collect();
        if let Some(goal) = goal {
            for (state, slot) in part.levels.iter().flatten().flat_map(|batch| part.owned(batch)) {
                for edge in parents.of(slot).filter(|edge| edge.1 == goal) {
                    self.send_back(edge, state, &whole(state), &mut to_send);
                }
            }
        }
        let (mut able, lease) = (HashMap::<usize, Federation>::new(), part.router.explorer.budget.empty_lease());
        while let Some(received) = self.exchange(&mut to_send, &lease)? {
            for Received { state, slot, zone, .. } in received {
                let known = able.entry(slot).or_insert(Federation::EMPTY);
                // A message is dearer than the exact test.
                if known.lacks(&zone).is_some() {
                    parents.of(slot).for_each(|edge| self.send_back(edge, &state, &zone, &mut to_send));
                    known.add(zone);
                }
            }
        }
        let unable = |state: &[u64], slot: usize| able.get(&slot).unwrap_or(&Federation::EMPTY).lacks(&whole(state));
        let Some(witness) = part.find(Pick::Nearest, |state, slot| unable(state, slot).is_some())? else {
            return Ok(None);
        };
        let own = part.slots(&witness.state).first().and_then(|found| unable(&witness.state, found.1));
        let sent =
            part.router.link.first(Topic::CutOffZone, own.map(|zone| self.export(&witness.state, zone, None)))?;
        let zone = sent.map(|sent| self.timed.net.import_clocks(&sent.values).zone);
        let mut path = part.path_to(&witness)?;
        path.schedule = self.timed.schedule(&path, |arrival| arrival.meeting(&zone?, |clock| clock));
        Ok(Some(path))
    }

    /// The values after a step or the start, and any wait. Nothing if the run has ended there.
    fn entering(&self, counters: &[u64], entry: Zone, via: Option<Via>) -> Option<Sent> {
        let zone = self.timed.clocks(counters).after_waiting(self.timed.model(), entry)?;
        let state = self.reach.part.router.program.layout.pack(counters);
        (counters[self.timed.reactive.quiescence] < quiescence::ENDED).then(|| self.export(&state, zone, via))
    }

    fn send_on(&self, state: &[u64], zone: &Zone, address: Address, to_send: &mut Vec<Sent>) {
        let (timed, counters) = (self.timed, self.reach.part.router.program.layout.unpack(state));
        for hop in timed.net.rules.indices().flat_map(|rule| timed.net.hops(rule, &counters)) {
            let mut next = counters.clone();
            timed.net.apply(&mut next, &hop);
            let edge = TimedEdge { timed, rule: hop.rule, from: &timed.clocks(&counters), to: &timed.clocks(&next) };
            to_send.extend(edge.image(zone).filter_map(|entry| self.entering(&next, entry, Some((address, hop.rule)))));
        }
    }

    /// A timed path that has not ended after `limit`.
    pub(super) fn late_run(&self, limit: Time) -> Result<Option<Path>, Stop> {
        let (link, lease) = (self.reach.part.router.link, self.reach.part.router.explorer.budget.empty_lease());
        let start = |counters: &Vec<u64>| self.entering(counters, at_start(&self.timed.clocks(counters)), None);
        let mut to_send: Vec<Sent> =
            self.timed.net.starts.iter().filter(|_| link.rank == 0).filter_map(start).collect();
        // Nodes are numbered as they turn up. `states` is by arrival.
        let (mut arrivals, mut nodes, mut states) = (Arrivals::new(Objective::Slowest, 0), HashMap::new(), Vec::new());
        while let Some(received) = self.exchange(&mut to_send, &lease)? {
            let first = states.len();
            for Received { state, slot, zone, via } in received {
                let unused = nodes.len();
                if arrivals.add(*nodes.entry(slot).or_insert(unused), &zone, via).is_some() {
                    states.push(state);
                }
            }
            let own = (first..states.len()).find(|&index| arrivals.all[index].bounds[0] > limit);
            if let Some(late) = link.first(Topic::LateArrival, own.map(|index| (link.rank, index)))? {
                let mut path = self.path_to(&arrivals, &states, late)?;
                path.schedule = self.timed.schedule_later_than(&path, None, limit);
                return Ok(Some(path));
            }
            for (index, state) in states.iter().enumerate().skip(first) {
                if !arrivals.is_dominated(index) {
                    self.send_on(state, &arrivals.zone(index, &self.clocks(state)), (link.rank, index), &mut to_send);
                }
            }
        }
        Ok(None)
    }

    fn path_to(&self, arrivals: &Arrivals<Via>, states: &[Vec<u64>], last: Address) -> Result<Path, Stop> {
        let router = self.reach.part.router;
        let fetch = |(rank, index): Address| {
            let own = (rank == router.link.rank).then(|| (router.public(&states[index]), arrivals.all[index].via));
            let (state, via) = router.link.first(Topic::Arrival, own)?.expect("its process has the arrival");
            Ok((router.local(state), via))
        };
        let (mut state, mut via) = fetch(last)?;
        trace_back(router.program, &mut state, |_| {
            let Some((address, rule)) = via else { return Ok(None) };
            let (parent, earlier) = fetch(address)?;
            via = earlier;
            Ok(Some((parent, rule)))
        })
    }
}
