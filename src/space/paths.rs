//! Trace reconstruction without parent pointers: a state's parent is somewhere in the breadth-first
//! level above it, so that level is searched again. The paths are shortest ones.

use std::cell::OnceCell;

use hashbrown::HashMap;

use super::{Explorer, Lasso, Space, Spot};
use crate::budget::Limit;
use crate::net::packed::{Program, Witness};
use crate::net::{Aim, Hop, Path, RuleId};
use crate::search::{Block, Edge, Expander, History, Successors};

/// In a level larger than this, it is faster to look for known predecessors than to fire every state.
const WIDE_LEVEL: usize = 512;
/// Counter values to hold while looking for a pump.
const PUMP_SEARCH_SIZE: usize = 1 << 19;
/// States to try as an earlier beginning for a pump.
const EARLIER_STATES: usize = 2000;

/// A state, and the rule that leads on from it.
type Parent = (Vec<u64>, RuleId);

/// The first state of an expanded block that leads to `state`.
pub fn parent_in(block: &Block, successors: &Successors, state: &[u64]) -> Option<Parent> {
    let index = (0..successors.len()).find(|&index| successors.state(index) == state)?;
    Some((block.state(successors.lane(index)), RuleId::new(successors.rule(index))))
}

/// The path to `state` from its earliest ancestor, which `state` then is.
pub fn trace_back<E>(
    &Program { net, layout, .. }: &Program,
    state: &mut Vec<u64>,
    mut parent_of: impl FnMut(&[u64]) -> Result<Option<Parent>, E>,
) -> Result<Path, E> {
    let mut hops = Vec::new();
    while let Some((parent, rule)) = parent_of(state)? {
        hops.push(layout.hop_to(net, rule, state));
        *state = parent;
    }
    hops.reverse();
    Ok(Path { start: layout.unpack(state), hops, ..Path::default() })
}

pub(super) struct Tracer<'t> {
    explorer: Explorer<'t>,
    forward: &'t Program<'t>,
    backward: OnceCell<Program<'t>>,
    history: &'t History,
}

impl<'t> Tracer<'t> {
    pub fn new(explorer: Explorer<'t>, forward: &'t Program<'t>, history: &'t History) -> Self {
        Self { explorer, forward, backward: OnceCell::new(), history }
    }

    /// The last steps, at most `most`, of a shortest path to the witness, and the state before them.
    fn last_steps(&self, witness: &Witness, most: usize) -> Result<(Witness, Path), Limit> {
        let (width, mut firing) = (self.history.width(), self.explorer.firing(self.forward));
        let (mut block, mut successors) = (Block::new(width), Successors::new(width));
        let mut entry = Witness { state: witness.state.clone(), depth: witness.depth.saturating_sub(most) };
        let mut levels = (entry.depth..witness.depth).map(|depth| self.history.level(depth));
        let path = trace_back(self.forward, &mut entry.state, |state| {
            let Some(level) = levels.next_back() else { return Ok(None) };
            let found = if self.forward.net.is_plain() && level.len() > WIDE_LEVEL.min(self.explorer.tuning.page) {
                let predecessors = self.predecessors(state)?;
                let in_lane = |block: &Block, lane: usize| {
                    predecessors.get(&block.columns[0].0[lane])?.iter().find(|(state, _)| *state == block.state(lane))
                };
                let in_block = |_, block: &Block| (0..block.len).find_map(|lane| in_lane(block, lane));
                self.history.find(level, &mut block, in_block).cloned().map(Ok)
            } else {
                self.history.find(level, &mut block, |_, block| {
                    successors.clear();
                    firing.expand(block, &mut successors).map(|()| parent_in(block, &successors, state)).transpose()
                })
            };
            found.expect("every state has a parent in the level above").map(Some)
        })?;
        Ok((entry, path))
    }

    /// By their first words.
    fn predecessors(&self, state: &[u64]) -> Result<HashMap<u64, Vec<Parent>>, Limit> {
        let Program { net, layout, .. } = *self.forward;
        let (mut block, mut found) = (Block::new(layout.width), Successors::new(layout.width));
        block.set_to(state);
        let backward = self.backward.get_or_init(|| Program::backward(net, layout));
        self.explorer.firing(backward).expand(&block, &mut found)?;
        let mut predecessors = HashMap::<_, Vec<_>>::new();
        for index in 0..found.len() {
            let parent = found.state(index);
            predecessors.entry(parent[0]).or_default().push((parent.to_vec(), RuleId::new(found.rule(index))));
        }
        Ok(predecessors)
    }

    pub fn path_to(&self, witness: &Witness) -> Result<Path, Limit> {
        Ok(self.last_steps(witness, usize::MAX)?.1)
    }

    /// A pump on the way to the witness, entered as early as can be found.
    pub fn pump_before(&self, witness: &Witness) -> Option<Lasso> {
        let Program { net, layout, .. } = *self.forward;
        let (mut entry, tail) =
            self.last_steps(witness, (PUMP_SEARCH_SIZE / (net.counters.len() + 8)).clamp(64, 4096)).ok()?;
        let steps = net.find_pump(&tail)?;
        let (mut lead_in, mut repeated) = (&tail.hops[..steps.start], tail.hops[steps.clone()].to_vec());
        let is_earlier = |position: &usize| self.history.depth_of(*position) < entry.depth + steps.start;
        let earlier = (0..self.history.len().min(EARLIER_STATES)).take_while(is_earlier).find_map(|position| {
            Some((position, net.pump_from(&layout.unpack(&self.history.state(position)), &repeated)?))
        });
        if let Some((position, hops)) = earlier {
            (entry, lead_in, repeated) = (witness_at(self.history, position), &[], hops);
        }
        let mut path = self.path_to(&entry).ok()?;
        path.hops.extend_from_slice(lead_in);
        let loop_from = path.hops.len();
        path.hops.extend(repeated);
        Some(Lasso { path, loop_from })
    }
}

fn witness_at(history: &History, position: usize) -> Witness {
    Witness { state: history.state(position), depth: history.depth_of(position) }
}

impl Space<'_> {
    pub fn path_to(&self, witness: &Witness) -> Result<Path, Limit> {
        Tracer::new(self.explorer, &Program::forward(self.explorer.net, &self.layout), self.history()?).path_to(witness)
    }

    pub fn witness_at(&self, position: usize) -> Result<Witness, Limit> {
        Ok(witness_at(self.history()?, position))
    }

    pub fn hops_along(&self, walk: &[Edge]) -> Result<Vec<Hop>, Limit> {
        let (net, history) = (self.explorer.net, self.history()?);
        let hop = |edge: &Edge| self.layout.hop_to(net, RuleId::of(edge), &history.state(edge.target as usize));
        Ok(walk.iter().map(hop).collect())
    }

    /// How many initial states there are. They come first.
    pub fn starts(&self) -> Result<usize, Limit> {
        Ok(self.stored()?.history.starts())
    }

    /// Makes a path to the spot's position arrive with the spot's clocks and values.
    pub fn aim(&self, mut path: Path, spot: &Spot) -> Path {
        let target = self.explorer.net.timed().zip(spot.clocks.as_ref());
        path.schedule =
            target.and_then(|(timed, clocks)| timed.schedule(&path, |zone| zone.meeting(clocks, |clock| clock)));
        let aim = (!spot.values.is_empty()).then(|| Aim { after_hops: path.hops.len(), atoms: spot.values.clone() });
        path.aims.extend(aim);
        path
    }

    pub fn path_to_spot(&self, spot: &Spot) -> Result<Path, Limit> {
        Ok(self.aim(self.path_to(&self.witness_at(spot.position)?)?, spot))
    }

    /// Whether an edge is a transition's step, rather than an event.
    pub fn is_step(&self, edge: &Edge) -> bool {
        self.explorer.net.rules[RuleId::of(edge)].is_step()
    }

    /// The shortest way to a node, and a way round from it in which a transition takes a step.
    pub fn lasso_through(&self, node: usize) -> Result<Lasso, Limit> {
        let (graph, components) = self.graph()?;
        let returns = |edge: &Edge| edge.target as usize == node;
        let mut walk = graph.walk(node, returns).unwrap_or_default();
        if !walk.iter().any(|edge| self.is_step(edge)) {
            let steps_inside = |edge: &Edge| self.is_step(edge) && components.are_joined(node, edge.target as usize);
            walk = graph.walk(node, steps_inside).unwrap_or(walk);
            let back =
                walk.last().filter(|&last| !returns(last)).and_then(|last| graph.walk(last.target as usize, returns));
            walk.extend(back.unwrap_or_default());
        }
        let mut path = self.path_to(&self.witness_at(node)?)?;
        let loop_from = path.hops.len();
        path.hops.extend(self.hops_along(&walk)?);
        Ok(Lasso { path, loop_from })
    }
}
