//! The run that shows why a CTL formula is true or false, as far as one run can.

use super::evaluator::{Evaluator, Operator};
use crate::budget::Limit;
use crate::engines::temporal::region::Region;
use crate::engines::temporal::states::{Node, States};
use crate::engines::temporal::{Conclusion, Effort, Problem, Tail, Trail};
use crate::model::{Formula, Runs};
use crate::search::{Components, Edge};

struct Walk {
    edges: Vec<Edge>,
    tail: Tail,
    /// A thorough walk looks at new states, so as to be shorter.
    effort: Effort,
    has_moved: bool,
}

impl<S: States> Evaluator<'_, S> {
    pub fn conclude(mut self, problem: &Problem, effort: Effort) -> Result<Conclusion, Limit> {
        let (whole, mut holds, mut shortest) = (self.parts.len() - 1, true, None::<Trail>);
        for start in 0..self.states.starts() {
            let truth = self.holds(whole, start)?;
            if holds && !truth {
                (holds, shortest) = (false, None);
            }
            if problem.wants_trail && truth == holds {
                let mut walk = Walk { edges: Vec::new(), tail: Tail::Open, effort, has_moved: false };
                let shows = self.show(whole, start, truth, &mut walk)?;
                // With several starts, even an empty run tells which inputs fail.
                if walk.has_moved || (!truth && (self.states.starts() > 1 || shows != Formula::TRUE)) {
                    let trail =
                        Trail { path: self.states.path(self.explorer.net, start, &walk.edges), tail: walk.tail, shows };
                    shortest = shortest.into_iter().chain([trail]).min_by_key(|trail| trail.path.hops.len());
                }
            }
            if !holds && effort == Effort::Quick {
                break;
            }
        }
        Ok(Conclusion { holds, trail: shortest })
    }

    /// As much of a part as is about one state.
    fn plain(&self, part: usize, otherwise: bool) -> Formula {
        self.parts[part].1.query().cloned().map_or(Formula::constant(otherwise), Formula::State)
    }

    /// Extends the walk from `node`, where the part has this truth, and says in LTL what that shows.
    fn show(&mut self, part: usize, node: Node, truth: bool, walk: &mut Walk) -> Result<Formula, Limit> {
        Ok(match self.parts[part].0.clone() {
            Operator::Constant(_) | Operator::Atom(..) => self.plain(part, truth).being(truth),
            Operator::Not(inner) => self.show(inner, node, !truth, walk)?,
            Operator::Joined(is_all, inner) => {
                let (mut shown, before) = (Vec::new(), (walk.edges.len(), walk.tail));
                for inner in inner {
                    if (walk.edges.len(), walk.tail) == before && self.holds(inner, node)? == truth {
                        shown.push(self.show(inner, node, truth, walk)?);
                        if is_all != truth {
                            break;
                        }
                    }
                }
                Formula::conjunction(shown)
            }
            Operator::SomeNext(then) if let Some(index) = self.successor_with(then, node)? => {
                let edge = self.states.edges(node)[index];
                walk.edges.push(edge);
                walk.has_moved = true;
                Formula::next(Runs::This, self.show(then, edge.target, true, walk)?)
            }
            Operator::SomeUntil(holding, goal) if truth => {
                let region = self.region(part, node, true, walk.effort, |this, node| this.holds(goal, node))?;
                let end = region.goal.expect("a true `E[… U …]` leads to its goal");
                walk.edges.extend(region.way_to(end).1);
                walk.has_moved = true;
                Formula::until(Runs::This, self.plain(holding, true), self.show(goal, region.nodes[end], true, walk)?)
            }
            Operator::EveryUntil(holding, goal) if !truth => {
                let region =
                    self.region(part, node, false, walk.effort, |this, node| this.fails_at_once(holding, node))?;
                self.follow_failure(&region, holding, walk)?;
                let (first, last) = (self.plain(holding, true), self.plain(goal, false));
                let is_visible = walk.tail != Tail::Open || self.parts[holding].1.query().is_some();
                if is_visible { !Formula::until(Runs::This, first, last) } else { Formula::TRUE }
            }
            _ => Formula::TRUE,
        })
    }

    /// The nodes after `from` in which the part has this truth, up to the first goal.
    fn region(
        &mut self,
        part: usize,
        from: Node,
        truth: bool,
        effort: Effort,
        is_goal: impl Fn(&mut Self, Node) -> Result<bool, Limit>,
    ) -> Result<Region<Node, Edge>, Limit> {
        Region::explore([from], self.explorer.budget, |node| {
            if is_goal(self, node)? {
                return Ok(None);
            }
            let mut arcs = Vec::new();
            for edge in self.states.edges(node).to_vec() {
                let value = if effort == Effort::Thorough {
                    Some(self.holds(part, edge.target)?)
                } else {
                    self.recall(part, edge.target)
                };
                if value == Some(truth) {
                    arcs.push((edge.target, edge));
                }
            }
            Ok(Some(arcs))
        })
    }

    fn follow_failure(&mut self, region: &Region<Node, Edge>, holding: usize, walk: &mut Walk) -> Result<(), Limit> {
        walk.has_moved = true;
        if let Some(end) = region.goal {
            walk.edges.extend(region.way_to(end).1);
            walk.tail = if self.holds(holding, region.nodes[end])? { Tail::Rests } else { Tail::Open };
            return Ok(());
        }
        let graph = region.graph(self.explorer.budget)?;
        let components = Components::of(&graph, self.explorer.budget)?;
        let is_cyclic = components.cyclic(&graph, |_| true);
        let entry = (0..graph.len())
            .find(|&node| is_cyclic[components.of_node(node)])
            .expect("a failure that never ends has a loop");
        walk.edges.extend(region.way_to(entry).1);
        walk.tail = Tail::Loop(walk.edges.len());
        let round = graph.walk(entry, |edge| edge.target as usize == entry).unwrap_or_default();
        walk.edges.extend(round.iter().map(|edge| region.arcs[edge.rule as usize].label));
        Ok(())
    }
}
