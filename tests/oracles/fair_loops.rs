//! Fairness as the manual defines it, on the interpreter's states and with time in ticks.

use std::collections::{BTreeSet, HashMap};

use super::naive::{Arrow, Label, Naive};
use gwcheck::internals::modules::options::Fairness;

/// An arrow of `state`, between two nodes of some product with the states.
#[derive(Clone, Copy)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub state: usize,
    pub arrow: Arrow,
}

/// Something that a fair run cannot put off for ever.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Debt {
    Action(Label),
    Result(Label, usize),
    /// The end of an instance that has taken its greatest time.
    Overdue(Label, usize),
}

/// What weak fairness counts this arrow as.
fn weak_debts(arrow: &Arrow) -> Vec<Debt> {
    let mut debts = Vec::new();
    if matches!(arrow.label, Label::Step(_) | Label::Event(_)) {
        debts.push(Debt::Action(arrow.label));
        debts.extend(arrow.overdue.map(|instance| Debt::Overdue(arrow.label, instance)));
    }
    debts
}

/// The links of some fair loop. `is_wanted` must accept a loop if it accepts a part of it.
pub fn fair_loop(
    naive: &Naive,
    fairness: Fairness,
    links: &[Link],
    is_wanted: &dyn Fn(&[Link]) -> bool,
) -> Option<Vec<Link>> {
    for inside in components(links) {
        // An operation ends some time, so waiting alone is no run.
        if inside.iter().all(|link| link.arrow.label == Label::Tick) || !is_wanted(&inside) {
            continue;
        }
        if fairness == Fairness::None {
            return Some(inside);
        }
        let mut paid: BTreeSet<Debt> = inside.iter().flat_map(|link| weak_debts(&link.arrow)).collect();
        paid.extend(inside.iter().map(|link| Debt::Result(link.arrow.label, link.arrow.result)));
        let stays_owed = |debt: &Debt| {
            inside.iter().all(|link| naive.arrows[link.state].iter().any(|arrow| weak_debts(arrow).contains(debt)))
        };
        let mut suspects = naive.arrows[inside[0].state].iter().flat_map(weak_debts);
        if suspects.any(|debt| !paid.contains(&debt) && stays_owed(&debt)) {
            continue;
        }
        let takes_time = inside.iter().any(|link| link.arrow.label == Label::Tick);
        let is_owed_on_return = |arrow: &&Arrow| match arrow.label {
            Label::Tick => true,
            Label::Rest => false,
            _ => fairness == Fairness::Strong && !(takes_time && arrow.ends_a_delay),
        };
        let is_settled = |link: &Link| {
            let mut owed = naive.arrows[link.state].iter().filter(is_owed_on_return);
            owed.all(|arrow| paid.contains(&Debt::Result(arrow.label, arrow.result)))
        };
        let kept: Vec<Link> = inside.iter().copied().filter(is_settled).collect();
        if kept.len() == inside.len() {
            return Some(inside);
        }
        if let Some(found) = fair_loop(naive, fairness, &kept, is_wanted) {
            return Some(found);
        }
    }
    None
}

/// The links inside each strongly connected component that has any, by Kosaraju's method.
fn components(links: &[Link]) -> Vec<Vec<Link>> {
    let (mut forward, mut backward) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for link in links {
        forward.entry(link.from).or_default().push(link.to);
        backward.entry(link.to).or_default().push(link.from);
    }
    let (mut finished, mut seen) = (Vec::new(), BTreeSet::new());
    for link in links {
        let mut path = Vec::new();
        if seen.insert(link.from) {
            path.push(link.from);
        }
        while let Some(&node) = path.last() {
            match forward.get_mut(&node).and_then(Vec::pop) {
                Some(next) if seen.insert(next) => path.push(next),
                Some(_) => {}
                None => finished.extend(path.pop()),
            }
        }
    }
    let mut component = HashMap::new();
    for (number, &root) in finished.iter().rev().enumerate() {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if *component.entry(node).or_insert(number) == number {
                pending.extend(backward.remove(&node).unwrap_or_default());
            }
        }
    }
    let mut groups = vec![Vec::new(); finished.len()];
    for link in links.iter().filter(|link| component[&link.from] == component[&link.to]) {
        groups[component[&link.from]].push(*link);
    }
    groups.retain(|group| !group.is_empty());
    groups
}
