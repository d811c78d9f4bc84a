//! A zone graph with inclusion and widening, as in abstract interpretation.
//!
//! When a state comes round again, some clocks have been restarted on the way, and others have run on. If those
//! have many more such rounds to go, they may from then on be ahead by any time that their bounds allow. One
//! node then stands for all later rounds. Every real run is a path of this graph, but not the other way round.

use hashbrown::HashMap;

use super::locations::{Locations, Stopwatch, zone_with};
use crate::budget::{Budget, Lease};
use crate::engines::temporal::Response;
use crate::model::{Model, Time};
use crate::net::timed::{Clocks, FOREVER, Zone};
use crate::search::{Components, Edge, Graph};

const MAX_NODES: usize = 100_000;
/// Without a loop to widen by then, the size has another cause, for which other engines are better.
const MAX_NODES_BEFORE_WIDENING: usize = 3000;
/// In steps.
const LONGEST_ROUND: usize = 400;

pub struct Node {
    pub location: usize,
    pub zone: Zone,
    pub stopwatch: Stopwatch,
    pub links: Vec<Link>,
    /// The node and the link by which it was found.
    origin: Option<(usize, usize)>,
    /// A later node that includes it, and was expanded in its place.
    cover: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub step: usize,
    pub target: usize,
    pub restarts_stopwatch: bool,
}

/// What the stopwatch measures.
#[derive(Clone, Copy)]
pub enum Measure<'p> {
    Run(Stopwatch),
    Wait(Response<'p>),
}

pub struct WidenedGraph<'n> {
    pub nodes: Vec<Node>,
    /// For each initial state of the net, its location and its node.
    pub starts: Vec<(usize, usize)>,
    pub has_widened: bool,
    by_location: HashMap<(usize, bool), Vec<usize>>,
    lease: Lease<'n>,
}

impl<'n> WidenedGraph<'n> {
    /// A loop is widened if it can go round at least `min_rounds` times. `None` if the graph is too large.
    pub fn of(locations: &mut Locations, measure: Measure, min_rounds: Time, budget: &'n Budget) -> Option<Self> {
        let (nodes, starts, by_location) = Default::default();
        let mut graph = Self { nodes, starts, has_widened: false, by_location, lease: budget.empty_lease() };
        for counters in &locations.timed.net.starts {
            let location = locations.number(counters.clone());
            let (stopwatch, _) = measure.after(locations, None, location);
            let node = graph.add(location, locations.start(location, stopwatch)?, stopwatch, None);
            graph.starts.push((location, node));
        }
        let mut next = 0;
        while let Some(node) = graph.nodes.get(next) {
            budget.check().ok()?;
            let most = if graph.has_widened { MAX_NODES } else { MAX_NODES_BEFORE_WIDENING };
            (graph.nodes.len() <= most && budget.max_states.is_none_or(|most| next as u64 <= most)).then_some(())?;
            if node.cover.is_none() {
                for step in locations.steps_from(node.location)? {
                    graph.follow(locations, next, step, measure, min_rounds);
                }
            }
            next += 1;
        }
        graph.skip_covered_nodes();
        Some(graph)
    }

    fn follow(&mut self, locations: &Locations, from: usize, step: usize, measure: Measure, min_rounds: Time) {
        let (node, location) = (&self.nodes[from], locations.steps[step].target);
        let (stopwatch, restarts_stopwatch) = measure.after(locations, Some((node.stopwatch, step)), location);
        let Some(zone) = locations.successor(&node.zone, step, restarts_stopwatch, stopwatch) else { return };
        let mut link = Link { step, target: 0, restarts_stopwatch };
        link.target = self.including(location, &zone, stopwatch).unwrap_or_else(|| {
            let wider = self.widened(locations, from, link, &zone, min_rounds);
            self.has_widened |= wider.is_some();
            self.add(location, wider.unwrap_or(zone), stopwatch, Some((from, self.nodes[from].links.len())))
        });
        self.lease.charge(2 * size_of::<Link>() as u64);
        self.nodes[from].links.push(link);
    }

    fn including(&self, location: usize, zone: &Zone, stopwatch: Stopwatch) -> Option<usize> {
        let peers = self.by_location.get(&(location, stopwatch == Stopwatch::Off))?;
        peers.iter().copied().find(|&peer| self.nodes[peer].zone.includes(zone))
    }

    fn add(&mut self, location: usize, zone: Zone, stopwatch: Stopwatch, origin: Option<(usize, usize)>) -> usize {
        let (number, peers) =
            (self.nodes.len(), self.by_location.entry((location, stopwatch == Stopwatch::Off)).or_default());
        peers.retain(|&peer_number| {
            let peer = &mut self.nodes[peer_number];
            let is_included = zone.includes(&peer.zone);
            // Nodes are expanded in order. One that has its links already keeps them, as the more exact.
            if is_included && origin.is_none_or(|(parent, _)| parent < peer_number) {
                peer.cover = Some(number);
            }
            !is_included
        });
        peers.push(number);
        self.lease.charge((2 * size_of::<Node>() + size_of::<Time>() * zone.size().pow(2)) as u64);
        self.nodes.push(Node { location, zone, stopwatch, links: Vec::new(), origin, cover: None });
        number
    }

    /// The zone for all further rounds, if `last` closes a loop that has many.
    fn widened(&self, locations: &Locations, from: usize, last: Link, zone: &Zone, min_rounds: Time) -> Option<Zone> {
        let (location, stopwatch) = (locations.steps[last.step].target, zone.size() - 1);
        let earlier = |&(node, _): &(usize, Link)| {
            self.nodes[node].origin.map(|(parent, index)| (parent, self.nodes[parent].links[index]))
        };
        // For each clock, its number at the node; 0 if it was started since.
        let mut numbers = Vec::from_iter(0..zone.size());
        for (node, link) in std::iter::successors(Some((from, last)), earlier).take(LONGEST_ROUND) {
            numbers.iter_mut().for_each(|number| *number = locations.steps[link.step].transfer.source(*number));
            if link.restarts_stopwatch {
                numbers[stopwatch] = 0;
            }
            if self.nodes[node].location == location {
                let round = Round { before: &self.nodes[node].zone, after: zone, numbers: &numbers };
                let (clocks, model) = (&locations.all[location].clocks, locations.timed.model());
                if round.has_many_like_it(clocks, model, min_rounds) {
                    return round.repeated(clocks, model);
                }
            }
        }
        None
    }

    fn skip_covered_nodes(&mut self) {
        let mut stand_ins = Vec::from_iter(0..self.nodes.len());
        for node in (0..self.nodes.len()).rev() {
            stand_ins[node] = self.nodes[node].cover.map_or(node, |cover| stand_ins[cover]);
        }
        self.nodes.iter_mut().flat_map(|node| &mut node.links).for_each(|link| link.target = stand_ins[link.target]);
        self.starts.iter_mut().for_each(|start| start.1 = stand_ins[start.1]);
    }

    pub fn components<'b>(&self, is_kept: impl Fn(usize, usize) -> bool, budget: &'b Budget) -> Option<Components<'b>> {
        let edge = |(node, _, link): (usize, usize, &Link)| (node, Edge { target: link.target as u32, rule: 0 });
        let edges = self.links().filter(|&(node, index, _)| is_kept(node, index)).map(edge);
        Components::of(&Graph::from_edges(self.nodes.len(), edges, budget).ok()?, budget).ok()
    }

    /// Each with its node, and its index there.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize, &Link)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.flat_map(|(number, node)| node.links.iter().enumerate().map(move |(index, link)| (number, index, link)))
    }
}

/// One way round from a location to itself.
struct Round<'r> {
    before: &'r Zone,
    after: &'r Zone,
    /// For each clock afterwards, its number before.
    numbers: &'r [usize],
}

impl Round<'_> {
    fn runs_on(&self, clock: usize) -> bool {
        clock > 0 && self.numbers[clock] == clock
    }

    /// By how much the clock has got further ahead of each that was restarted.
    fn gains(&self, clock: usize) -> impl Iterator<Item = Time> {
        let restarted = (0..self.after.size()).filter(|&other| !self.runs_on(other) && other + 1 < self.after.size());
        restarted.map(move |other| self.after.bound(clock, other) - self.before.bound(clock, other))
    }

    fn has_many_like_it(&self, clocks: &Clocks, model: &Model, min_rounds: Time) -> bool {
        let stopwatch = self.after.size() - 1;
        let waits = || (1..stopwatch).filter(|&clock| self.runs_on(clock));
        let Some(shortest_wait) = waits().map(|clock| clocks.running[clock - 1].window(model).1).min() else {
            // Nothing limits a loop that comes back to the same values, later in every respect.
            let own = |zone: &Zone| zone.select(stopwatch, |clock| clock);
            let is_later = self.runs_on(stopwatch) && self.gains(stopwatch).all(|gain| gain > 0);
            return is_later && own(self.before) == own(self.after);
        };
        let gain = waits().flat_map(|clock| self.gains(clock)).max();
        gain.is_some_and(|gain| gain > 0 && shortest_wait / gain >= min_rounds)
    }

    fn repeated(&self, clocks: &Clocks, model: &Model) -> Option<Zone> {
        let bound = |i, j| if self.runs_on(i) && !self.runs_on(j) { FOREVER } else { self.after.bound(i, j) };
        clocks.after_waiting(model, zone_with(self.after.size(), bound))
    }
}

impl Measure<'_> {
    /// The stopwatch in a location, and whether it starts there. `by` has the stopwatch before, and the step.
    fn after(self, locations: &Locations, by: Option<(Stopwatch, usize)>, location: usize) -> (Stopwatch, bool) {
        let response = match self {
            Self::Run(stopwatch) => return (stopwatch, false),
            Self::Wait(response) => response,
        };
        let [is_cause, is_effect] =
            [response.cause, response.effect].map(|it| locations.satisfies(location, &it.state));
        let (goes_on, begins) = by.map_or((false, is_cause && !is_effect), |(before, step)| {
            let rule = &locations.timed.net.rules[locations.rule(step)];
            let goes_on = before != Stopwatch::Off && !response.ends_wait(rule, is_effect);
            (goes_on, response.begins_wait(rule, is_cause, is_effect))
        });
        (if goes_on || begins { Stopwatch::Latest } else { Stopwatch::Off }, begins && !goes_on)
    }
}
