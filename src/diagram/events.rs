//! What an event needs of each variable and does to it, and the chains in which a forest keeps that.

use hashbrown::HashMap;

/// An event's effect on one variable, whose value must lie between `least` and `most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effect {
    pub least: u64,
    pub most: u64,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Add(i64),
    Set(u64),
}

impl Effect {
    pub const NONE: Self = Self { least: 0, most: u64::MAX, change: Change::Add(0) };

    /// The new value, if the old one is admitted.
    #[inline]
    pub fn apply(self, value: u64) -> Option<u64> {
        (self.least..=self.most).contains(&value).then(|| match self.change {
            Change::Add(amount) => value.saturating_add_signed(amount),
            Change::Set(value) => value,
        })
    }

    pub fn is_change(self) -> bool {
        self.change != Change::Add(0)
    }
}

/// Effects on distinct variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event(pub Vec<(usize, Effect)>);

impl Event {
    /// The next state, if it is enabled.
    pub fn apply(&self, state: &[u64]) -> Option<Vec<u64>> {
        self.0.iter().all(|&(variable, effect)| effect.apply(state[variable]).is_some()).then(|| {
            let mut next = state.to_vec();
            self.0.iter().for_each(|&(variable, effect)| next[variable] = effect.apply(state[variable]).unwrap_or(0));
            next
        })
    }
}

pub(super) type LinkId = u32;

/// The end of every chain.
pub(super) const DONE: LinkId = 0;

/// One effect, and the rest of its event further down.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Link {
    pub depth: usize,
    pub effect: Effect,
    pub rest: LinkId,
}

impl Link {
    /// What the chain does at a depth that is not below this link, and what is left of it then.
    #[inline]
    pub fn at(self, own: LinkId, depth: usize) -> (Effect, LinkId) {
        if self.depth == depth { (self.effect, self.rest) } else { (Effect::NONE, own) }
    }
}

/// Events that end alike share those links, and so share what is cached about them.
pub(super) struct Chains {
    /// The variable at each depth, from the root down.
    pub order: Vec<usize>,
    pub depth_of: Vec<usize>,
    pub links: Vec<Link>,
    /// By depth: the events that begin there.
    pub beginning: Vec<Vec<Link>>,
}

impl Chains {
    pub fn new(events: &[Event], order: Vec<usize>) -> Self {
        let mut depth_of = vec![0; order.len()];
        order.iter().enumerate().for_each(|(depth, &variable)| depth_of[variable] = depth);
        let mut links = vec![Link { depth: usize::MAX, effect: Effect::NONE, rest: DONE }];
        let (mut ids, mut beginning) = (HashMap::new(), vec![Vec::new(); order.len()]);
        for event in events {
            let mut effects = Vec::from_iter(event.0.iter().map(|&(variable, effect)| (depth_of[variable], effect)));
            effects.sort_by_key(|effect| effect.0);
            let (&(depth, effect), lower) = effects.split_first().unwrap_or((&(0, Effect::NONE), &[]));
            let mut rest = DONE;
            for &(depth, effect) in lower.iter().rev() {
                rest = *ids.entry(Link { depth, effect, rest }).or_insert_with_key(|&link| {
                    links.push(link);
                    links.len() as LinkId - 1
                });
            }
            beginning[depth].push(Link { depth, effect, rest });
        }
        Self { order, depth_of, links, beginning }
    }

    /// The depths that the chains pass, where what they share counts once (Smith and Ciardo, 2018).
    pub fn spans(&self) -> usize {
        let mut spans = vec![0; self.links.len()];
        for link in self.links.iter().chain(self.beginning.iter().flatten()).filter(|link| link.rest != DONE) {
            let rest = link.rest as usize;
            spans[rest] = (self.links[rest].depth - link.depth).max(spans[rest]);
        }
        spans.into_iter().sum()
    }
}
