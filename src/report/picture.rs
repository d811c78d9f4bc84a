//! A net, and the tokens along each trace: what it takes to draw a model without its file.

use serde::{Deserialize, Serialize};

use crate::words;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Picture {
    /// The places, then the transitions.
    pub nodes: Vec<Node>,
    pub places: usize,
    pub links: Vec<Link>,
    pub start: Frame,
    /// In the order of `ModelReport::evidence`.
    pub films: Vec<Option<Film>>,
    /// The index of each trace that has no film, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unplayed: Vec<(usize, String)>,
    /// Why there is nothing to draw. All else is then empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub omission: Option<String>,
    /// Why it holds only the parts of its films.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cropped: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub line: usize,
    /// A final place, or an operation.
    pub is_special: bool,
    /// Its capacity, or its conditions and timing.
    pub details: Vec<String>,
    /// It has arcs to nodes that were cropped away.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub kind: LinkKind,
    pub weight: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LinkKind {
    Flow,
    Read,
    Write,
    Inhibitor,
    Reset,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Film {
    /// The state after the steps that are [skipped](Picture::skipped), then one for each further step.
    pub frames: Vec<Frame>,
    /// The nodes that wait in vain at the end, and why.
    pub stuck: Vec<(usize, String)>,
    /// The other nodes that are at fault then.
    #[serde(default)]
    pub culprits: Vec<usize>,
    /// The words that introduce those.
    #[serde(default)]
    pub fault: String,
    /// In a large net, the nodes that matter, in their order.
    #[serde(default)]
    pub part: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The node that has just acted.
    pub actor: Option<usize>,
    /// The nodes that differ from the frame before, with their tokens or running instances, and the values of those.
    pub changes: Vec<(usize, u64, String)>,
}

impl Picture {
    pub const MAX_NODES: usize = 1000;
    pub const MAX_LINKS: usize = 2500;
    const MAX_STEPS: usize = 2000;

    /// Of a long trace, only the end is shown.
    pub fn skipped(steps: usize) -> usize {
        steps.saturating_sub(Self::MAX_STEPS)
    }

    pub fn parts(&self) -> impl Iterator<Item = &[usize]> {
        self.films.iter().flatten().map(|film| &film.part[..]).filter(|part| !part.is_empty())
    }

    pub fn omitted(reason: impl Into<String>) -> Self {
        Self { omission: Some(reason.into()), ..Self::default() }
    }

    /// Why a net of this size is not drawn.
    pub fn excess(nodes: usize, links: usize) -> Option<String> {
        let sizes = [(nodes, Self::MAX_NODES, "node"), (links, Self::MAX_LINKS, "arc")];
        let (count, limit, noun) = sizes.into_iter().find(|(count, limit, _)| count > limit)?;
        Some(format!("it has {}, and the limit is {}", words::count(count, noun), words::number(limit as u64)))
    }

    /// A picture may come from a shard's report, so nothing about it is taken for granted.
    pub fn can_be_laid_out(&self) -> bool {
        let is_whole = self.links.iter().all(|link| link.from != link.to && link.from.max(link.to) < self.nodes.len());
        let is_part = |part: &[usize]| part.is_sorted_by(|a, b| a < b) && part.last() < Some(&self.nodes.len());
        is_whole && self.parts().all(is_part) && Self::excess(self.nodes.len(), self.links.len()).is_none()
    }

    /// The count and the values of its tokens.
    pub fn at_start(&self, node: usize) -> (u64, &str) {
        let found = self.start.changes.binary_search_by_key(&node, |change| change.0);
        found.map_or((0, ""), |index| (self.start.changes[index].1, &self.start.changes[index].2))
    }
}

impl Frame {
    /// One for itself, and one for each change.
    pub fn size(&self) -> usize {
        1 + self.changes.len()
    }
}

impl LinkKind {
    pub fn name(self) -> &'static str {
        ["flow", "read", "write", "inhibitor", "reset"][self as usize]
    }
}
