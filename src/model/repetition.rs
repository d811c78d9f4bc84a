//! Which transitions can go again and again, as far as the arcs tell.

use super::{ByPlace, ByTransition, Model, Touch, TransitionId, Trigger};

impl Model {
    /// By transition: whether it may fire or start any number of times in one run.
    pub fn repeating(&self) -> ByTransition<bool> {
        let is_single = |id| matches!(self.trigger(id), Some(Trigger::When { repeats: false, .. }));
        self.unlimited(is_single, |_| false)
    }

    /// Whether transitions may take any number of steps in a finite time.
    pub fn has_instant_loop(&self) -> bool {
        let is_paced = |id| matches!(self.trigger(id), Some(Trigger::After(1..) | Trigger::When { .. }));
        self.unlimited(is_paced, |id| self.duration(id).least > 0).contains(&true)
    }

    /// A transition is limited if it takes from a place that only gets so many tokens. The two tests
    /// name further transitions that only begin, or only end, so many times.
    fn unlimited(
        &self,
        begins_seldom: impl Fn(TransitionId) -> bool,
        ends_seldom: impl Fn(TransitionId) -> bool,
    ) -> ByTransition<bool> {
        let filled = |id: TransitionId| {
            let transition = &self.transitions[id];
            // A write arc adds a token if it finds its place empty.
            let refills = |touch: &Touch| touch.replaces && (touch.takes > 0 || transition.is_operation());
            let fills = move |touch: &&Touch| touch.adds > 0 || refills(touch);
            transition.touches().iter().filter(fills).map(|touch| touch.place)
        };
        let mut is_unlimited: ByTransition<bool> = self.transitions.indices().map(|id| !begins_seldom(id)).collect();
        let mut sources: ByPlace<usize> = self.by_place(0);
        let mut takers = self.by_place(Vec::new());
        for (id, transition) in self.transitions.iter_enumerated().filter(|&(id, _)| is_unlimited[id]) {
            transition.touches().iter().filter(|touch| touch.takes > 0).for_each(|touch| takers[touch.place].push(id));
            filled(id).filter(|_| !ends_seldom(id)).for_each(|place| sources[place] += 1);
        }
        let mut limited_places = Vec::from_iter(sources.indices().filter(|&place| sources[place] == 0));
        while let Some(place) = limited_places.pop() {
            for &id in &takers[place] {
                if std::mem::take(&mut is_unlimited[id]) && !ends_seldom(id) {
                    for output in filled(id) {
                        sources[output] -= 1;
                        limited_places.extend((sources[output] == 0).then_some(output));
                    }
                }
            }
        }
        is_unlimited
    }
}
