//! Counts the states of a set exactly, where each value of a variable may stand for several states.

use dashu_int::UBig;
use hashbrown::HashMap;

use super::forest::{Forest, Node, Set};
use crate::budget::{Budget, Lease, Limit};

/// How many states each value of one variable stands for.
#[derive(Clone)]
pub enum Weights {
    /// One if it lies between these, and else none.
    Within(u64, u64),
    Table(Vec<UBig>),
}

impl Weights {
    pub const ONE_EACH: Self = Self::Within(0, u64::MAX);

    fn add_product(&self, sum: &mut UBig, value: u32, count: &UBig) {
        match self {
            Self::Within(least, most) if (*least..=*most).contains(&value.into()) => *sum += count,
            Self::Within(..) => {}
            Self::Table(table) => *sum += &table[value as usize] * count,
        }
    }
}

/// Knows how many paths lead into each node and out of it, so that a count with other weights for a few variables
/// only visits the depths between those.
pub struct Counter<'f> {
    forest: &'f Forest<'f>,
    budget: &'f Budget,
    /// These four are by depth.
    weights: Vec<Weights>,
    layers: Vec<Vec<Node>>,
    above: Vec<Vec<UBig>>,
    below: Vec<Vec<UBig>>,
    /// By node, its place in its layer.
    indices: Vec<u32>,
    lease: Lease<'f>,
}

impl<'f> Counter<'f> {
    /// `weights` are by variable.
    pub fn new(forest: &'f Forest<'f>, set: &Set, weights: &[Weights], budget: &'f Budget) -> Result<Self, Limit> {
        let (layers, depths) = (forest.layers(set), forest.depths());
        let mut indices = vec![0; forest.numbers()];
        layers.iter().flat_map(|layer| layer.iter().zip(0..)).for_each(|(&node, index)| indices[node as usize] = index);
        let weights = forest.chains.order.iter().map(|&variable| weights[variable].clone()).collect();
        let (above, below) = (vec![vec![UBig::ONE; layers[0].len()]], vec![vec![UBig::ONE]; depths + 1]);
        let mut this = Self { forest, budget, weights, layers, above, below, indices, lease: budget.empty_lease() };
        for depth in (0..depths).rev() {
            this.below[depth] = this.upwards(depth, &this.weights[depth], &this.below[depth + 1])?;
            this.charge(&this.below[depth])?;
        }
        for depth in 1..depths {
            this.above.push(this.downwards(depth - 1));
            this.charge(&this.above[depth])?;
        }
        Ok(this)
    }

    fn charge(&self, counts: &[UBig]) -> Result<(), Limit> {
        const BYTES_PER_COUNT: usize = 48;
        self.lease
            .charge(counts.iter().map(|count| BYTES_PER_COUNT + size_of_val(count.as_words())).sum::<usize>() as u64);
        self.budget.check()
    }

    /// The count with other weights for some variables.
    pub fn count_with(&self, others: &[(usize, Weights)]) -> Result<UBig, Limit> {
        let others: HashMap<usize, &Weights> =
            others.iter().map(|(variable, weights)| (self.forest.chains.depth_of[*variable], weights)).collect();
        let Some((&top, &bottom)) = others.keys().min().zip(others.keys().max()) else {
            return Ok(self.below[0].iter().sum());
        };
        let mut counts = self.below[bottom + 1].clone();
        for depth in (top..=bottom).rev() {
            counts = self.upwards(depth, others.get(&depth).copied().unwrap_or(&self.weights[depth]), &counts)?;
        }
        Ok(counts.iter().zip(&self.above[top]).map(|(below, above)| below * above).sum())
    }

    fn upwards(&self, depth: usize, weights: &Weights, lower: &[UBig]) -> Result<Vec<UBig>, Limit> {
        self.budget.check()?;
        let count = |&node: &Node| {
            let mut sum = UBig::ZERO;
            for branch in self.forest.branches(node) {
                weights.add_product(&mut sum, branch.value, &lower[self.indices[branch.child as usize] as usize]);
            }
            sum
        };
        Ok(self.layers[depth].iter().map(count).collect())
    }

    fn downwards(&self, depth: usize) -> Vec<UBig> {
        let mut sums = vec![UBig::ZERO; self.layers[depth + 1].len()];
        for (&node, count) in self.layers[depth].iter().zip(&self.above[depth]) {
            for branch in self.forest.branches(node) {
                self.weights[depth].add_product(
                    &mut sums[self.indices[branch.child as usize] as usize],
                    branch.value,
                    count,
                );
            }
        }
        sums
    }
}
