//! A net, and the tokens along each trace: what it takes to draw a model without its file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Picture {
    /// The places, then the transitions.
    pub nodes: Vec<Node>,
    pub places: usize,
    pub links: Vec<Link>,
    pub start: Frame,
    /// In the order of [`ModelReport::evidence`](super::ModelReport::evidence).
    pub films: Vec<Option<Film>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub line: usize,
    /// A final place, or an operation.
    pub is_special: bool,
    /// Its capacity, or its conditions and timing.
    pub details: Vec<String>,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Film {
    /// The start, then one for each step.
    pub frames: Vec<Frame>,
    /// The nodes that wait in vain at the end, and why.
    pub stuck: Vec<(usize, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The node that has just acted.
    pub actor: Option<usize>,
    /// The nodes that differ from the frame before, with their tokens or running instances, and the values of those.
    pub changes: Vec<(usize, u64, String)>,
}

impl Picture {
    pub const MOST_NODES: usize = 1000;
    pub const MOST_LINKS: usize = 2500;
    pub const MOST_STEPS: usize = 2000;

    pub fn can_be_laid_out(&self) -> bool {
        let is_whole = self.links.iter().all(|link| link.from.max(link.to) < self.nodes.len());
        is_whole && self.nodes.len() <= Self::MOST_NODES && self.links.len() <= Self::MOST_LINKS
    }

    /// At the start.
    pub fn tokens(&self, node: usize) -> u64 {
        self.start.changes.binary_search_by_key(&node, |change| change.0).map_or(0, |index| self.start.changes[index].1)
    }
}

impl LinkKind {
    pub fn name(self) -> &'static str {
        ["flow", "read", "write", "inhibitor", "reset"][self as usize]
    }
}
