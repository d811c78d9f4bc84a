//! What a report says about itself if it covers only a part of a batch.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub count: usize,
    /// A digest of the names and contents of all files, and of what was asked.
    pub batch: String,
    pub folders: Vec<Folder>,
    /// By model: where its file is in the whole batch.
    pub positions: Vec<usize>,
    /// By model: a digest of the call or reference that leads to it, or nothing.
    #[serde(default)]
    pub links: Vec<String>,
}

/// A folder that was searched, and the positions of its files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Folder {
    pub path: String,
    pub files: Range<usize>,
}
