//! Forward reachability with inclusion: a discrete state gets a new zone only if none of its zones includes that.
//!
//! It goes by the number of steps taken. Where all ways to a state have the same number, that is a topological order,
//! and no zone is expanded that a later one includes. The arrivals at one state are a unit of work for a thread.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::cover::{Arrival, Cover, Link, Node, NodeId};
use super::graph::{Graph, is_worth_sharing, try_each};
use super::matrix::{Bound, FIRST_DUE, Matrix, Ticks};
use crate::budget::Lease;
use crate::explain::Subject;
use crate::net::timed::FOREVER;
use crate::space::timed::arrivals::Objective;

/// Most comparisons of two zones end at their first few bounds.
const WORK_PER_COMPARISON: usize = 16;
/// So much work is done between two looks at the budget.
const WORK_PER_LOOK: usize = 100_000;

/// Is shown each batch of new nodes, and ends the search by `None`. The search may begin again from its first node.
pub type Observer<'o> = dyn FnMut(&Graph, &Cover, Range<NodeId>) -> Option<()> + 'o;

/// `None` unless it is complete.
pub fn search<'a>(
    subject: Subject<'a>,
    graph: &mut Graph,
    objective: Objective,
    observer: &mut Observer,
) -> Option<(Cover, Lease<'a>)> {
    let mut outcome = Search::<i16>::new(subject, graph, objective).run(graph, observer);
    if let Err(Stop::Overflow) = outcome {
        outcome = Search::<i32>::new(subject, graph, objective).run(graph, observer);
    }
    if let Err(Stop::Overflow) = outcome {
        outcome = Search::<i64>::new(subject, graph, objective).run(graph, observer);
    }
    outcome.ok()
}

enum Stop {
    Overflow,
    GaveUp,
}

/// A zone that is new at its state.
struct Fresh<B> {
    arrival: Arrival,
    zone: Matrix<B>,
    /// Those with a zone that it includes, its own among them.
    covered: SmallVec<[Arrival; 2]>,
}

/// What the arrivals at one state come to.
struct Admission<B> {
    fresh: Vec<Fresh<B>>,
    /// To older nodes.
    links: Vec<Link>,
    /// The older nodes that no fresh one includes.
    kept: SmallVec<[NodeId; 2]>,
    work: usize,
}

struct Search<'a, B> {
    subject: Subject<'a>,
    objective: Objective,
    /// On the size of a bound.
    limit: Ticks,
    cover: Cover,
    /// By node.
    zones: Vec<Matrix<B>>,
    /// By state: the nodes whose zones no other includes.
    kept: Vec<SmallVec<[NodeId; 2]>>,
    lease: Lease<'a>,
}

fn link(arrival: Arrival, to: NodeId) -> Option<Link> {
    Some(Link { from: arrival.parent?, edge: arrival.edge, to })
}

impl<'a, B: Bound> Search<'a, B> {
    fn new(subject: Subject<'a>, graph: &Graph, objective: Objective) -> Self {
        let (limit, lease) = (B::LIMIT.min(FOREVER / 4 / graph.stepper.tick), subject.budget().empty_lease());
        Self { subject, objective, limit, cover: Cover::default(), zones: Vec::new(), kept: Vec::new(), lease }
    }

    fn run(mut self, graph: &mut Graph, observer: &mut Observer) -> Result<(Cover, Lease<'a>), Stop> {
        if graph.stepper.longest_window > self.limit {
            return Err(Stop::Overflow);
        }
        let starts = (0..).zip(&graph.starts).map(|(edge, &(_, state))| Arrival { state, parent: None, edge });
        let mut by_depth = BTreeMap::from([(0, Vec::from_iter(starts))]);
        while let Some((depth, arrivals)) = by_depth.pop_first() {
            let nodes = self.admit_all(graph, arrivals)?;
            observer(graph, &self.cover, nodes.clone()).ok_or(Stop::GaveUp)?;
            self.expand(graph, nodes.clone()).ok_or(Stop::GaveUp)?;
            for node in nodes {
                let edges = graph.edges(self.cover.state(node));
                // An arrival may become a link, and both lists grow by doubling.
                self.lease.charge((2 * edges.len() * (size_of::<Arrival>() + size_of::<Link>())) as u64);
                for (index, edge) in (0..).zip(edges) {
                    let arrival = Arrival { state: edge.target, parent: Some(node), edge: index };
                    by_depth.entry(depth + edge.label.rules().count()).or_default().push(arrival);
                }
            }
        }
        self.cover.links.sort_unstable();
        Ok((self.cover, self.lease))
    }

    fn expand(&self, graph: &mut Graph, nodes: Range<NodeId>) -> Option<()> {
        let (budget, count) = (self.subject.budget(), u64::from(nodes.end));
        budget.report(count);
        if count > budget.max_states.unwrap_or(u64::MAX).min(u64::from(NodeId::MAX / 2)) {
            return None;
        }
        let states = nodes.map(|node| self.cover.state(node));
        let mut unexpanded: Vec<usize> = states.filter(|&state| !graph.is_expanded(state)).collect();
        unexpanded.dedup();
        graph.expand(&unexpanded, &self.subject.explorer.tuning, budget)
    }

    /// Returns the new nodes, with those of one state side by side.
    fn admit_all(&mut self, graph: &mut Graph, mut arrivals: Vec<Arrival>) -> Result<Range<NodeId>, Stop> {
        arrivals.sort_unstable();
        self.kept.resize(graph.states.len(), SmallVec::new());
        let groups: Vec<_> = arrivals.chunk_by(|a, b| a.state == b.state).collect();
        let dates = |arrival: &Arrival| FIRST_DUE + graph.states[arrival.state].clocks.len();
        let work = arrivals.iter().map(|arrival| dates(arrival).pow(2)).sum();
        let is_shared = groups.len() > 1 && is_worth_sharing(work, &self.subject.explorer.tuning);
        let admissions = try_each(&groups, is_shared, self.subject.budget(), |group| self.admit(graph, group));
        let first = self.zones.len() as NodeId;
        for (group, admission) in groups.iter().zip(admissions.ok_or(Stop::GaveUp)?) {
            graph.work += admission.work as u64;
            self.record(group[0].state, admission)?;
        }
        // Only the links outlive their level.
        let freed = 2 * size_of::<Arrival>() * arrivals.iter().filter(|arrival| arrival.parent.is_some()).count();
        self.lease.set(self.lease.bytes() - freed as u64);
        Ok(first..self.zones.len() as NodeId)
    }

    fn zone_after(&self, graph: &Graph, Arrival { state, parent, edge }: Arrival) -> Option<Matrix<B>> {
        let phase = graph.states[state].phase;
        match parent {
            None => Matrix::at_start(self.objective).after(&graph.starts[edge as usize].0, phase),
            Some(parent) => self.zones[parent as usize].after(&self.cover.edge(graph, parent, edge).update, phase),
        }
    }

    fn admit(&self, graph: &Graph, arrivals: &[Arrival]) -> Option<Admission<B>> {
        let (kept, zone_of) = (&self.kept[arrivals[0].state], |node: NodeId| &self.zones[node as usize]);
        let (mut fresh, mut links) = (Vec::<Fresh<B>>::new(), Vec::new());
        let (mut work, mut next_look, mut most_fresh) = (0, WORK_PER_LOOK, 0);
        for &arrival in arrivals {
            let Some(zone) = self.zone_after(graph, arrival) else { continue };
            work += 2 * zone.len() + WORK_PER_COMPARISON * (kept.len() + fresh.len());
            if work >= next_look {
                next_look = work + WORK_PER_LOOK;
                self.subject.budget().check().ok()?;
            }
            if let Some(&larger) = kept.iter().find(|&&node| zone_of(node).includes(&zone)) {
                links.extend(link(arrival, larger));
            } else if let Some(larger) = fresh.iter_mut().rfind(|other| other.zone.includes(&zone)) {
                larger.covered.push(arrival);
            } else {
                let mut covered = smallvec![arrival];
                fresh.extract_if(.., |other| zone.includes(&other.zone)).for_each(|it| covered.extend(it.covered));
                if fresh.len() == most_fresh {
                    most_fresh += 1;
                    let per_node = 2 * (size_of::<Node>() + size_of::<Matrix<B>>() + size_of::<NodeId>());
                    self.lease.charge((zone.len() * size_of::<B>() + per_node) as u64);
                }
                fresh.push(Fresh { arrival, zone, covered });
            }
        }
        let is_superseded = |node: NodeId| fresh.iter().any(|other| other.zone.includes(zone_of(node)));
        let kept = kept.iter().copied().filter(|&node| !is_superseded(node)).collect();
        Some(Admission { fresh, links, kept, work })
    }

    fn record(&mut self, state: usize, Admission { fresh, links, mut kept, .. }: Admission<B>) -> Result<(), Stop> {
        for Fresh { arrival, zone, covered } in fresh {
            if !zone.is_within(self.limit) {
                return Err(Stop::Overflow);
            }
            let node = self.zones.len() as NodeId;
            self.cover.links.extend(covered.into_iter().filter_map(|arrival| link(arrival, node)));
            self.cover.nodes.push(Node { arrival, time: zone.time(self.objective) });
            self.zones.push(zone);
            kept.push(node);
        }
        self.cover.links.extend(links);
        self.kept[state] = kept;
        Ok(())
    }
}
