//! How long a derived model takes, from its enumerated states.

use crate::budget::Limit;
use crate::engines::explored::Explored;
use crate::engines::temporal::Delay;
use crate::explain::Durations;
use crate::model::Query;
use crate::net::Path;
use crate::net::timed::Finish;
use crate::space::Ending;
use crate::space::timed::arrivals::Objective;

#[derive(Default)]
pub struct Timing {
    pub durations: Durations,
    /// A run with a loop that takes time.
    pub endless_loop: Option<Delay>,
    /// Some state needs the environment. This is known even if there was no time to trace a run to it.
    pub needs_help: bool,
}

impl Timing {
    /// The search must have watched for deadlocks, and for `is_waiting`: the states that need the environment.
    pub fn of(explored: &Explored, is_waiting: &Query, can_finish: bool) -> Self {
        let traced = explored.subject.budget().optional(|| Self::trace(explored, is_waiting, can_finish));
        Self { needs_help: explored.space.sightings(is_waiting).count > 0, ..traced.flatten().unwrap_or_default() }
    }

    fn trace(Explored { subject, space, .. }: &Explored, is_waiting: &Query, can_finish: bool) -> Result<Self, Limit> {
        let (goal, mut timing) = (subject.goal, Self::default());
        let durations = &mut timing.durations;
        durations.needs_environment = space.run_to(is_waiting)?;
        durations.deadlock = space.run_to(&goal.deadlock())?;
        let Some(timed) = subject.net().timed().filter(|_| space.is_complete()) else { return Ok(timing) };
        let (zones, completions) = (space.zone_graph(timed)?, space.matching_endings(&goal.completion())?);
        for objective in [Objective::Fastest, Objective::Slowest] {
            let Some(extreme) = zones.extreme(objective, space.starts()?, &completions)? else { continue };
            let mut path = Path { hops: space.hops_along(&extreme.edges)?, ..space.path_to_position(extreme.start)? };
            if extreme.kind == Ending::Completion {
                path.schedule = timed.schedule_ending_at(&path, extreme.time, Finish::WithLastStep);
            }
            match (extreme.kind, objective) {
                (Ending::Wait, _) => durations.endless_wait = Some(path),
                (Ending::Loop(from), _) => {
                    timing.endless_loop = Some(Delay { path, since: None, loop_from: Some(from) })
                }
                (_, Objective::Fastest) => (durations.fastest, durations.at_least) = (Some(path), extreme.time),
                _ => (durations.slowest, durations.at_most) = (Some(path), can_finish.then_some(extreme.time)),
            }
        }
        Ok(timing)
    }
}
