//! Remembers each result as soon as it is there, so that a batch can go on after it was killed.
//!
//! After a header, each line is one result. Lines are only ever appended, and one that a kill has
//! cut short is passed over.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock, PoisonError};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Fallible};
use crate::report::ModelReport;

const HEADER: &str = "{\"gwcheck_journal\":1}\n";

#[derive(Serialize, Deserialize)]
struct Line<K, R> {
    key: K,
    result: R,
}

pub struct Journal {
    known: HashMap<String, ModelReport>,
    file: Mutex<File>,
    pub recalled: AtomicUsize,
    /// After it, nothing more is entered.
    pub failure: OnceLock<io::Error>,
}

impl Journal {
    pub fn open(path: &Path) -> Fallible<Self> {
        let unusable = |error: io::Error| {
            Diagnostic::error("unwritable", format!("cannot use the journal {}: {error}", path.display()))
        };
        let mut file = File::options().read(true).append(true).create(true).open(path).map_err(unusable)?;
        let mut header = Vec::new();
        (&file).take(HEADER.len() as u64).read_to_end(&mut header).map_err(unusable)?;
        let Some(missing) = HEADER.as_bytes().strip_prefix(&header[..]) else {
            let error = Diagnostic::error("bad-journal", format!("{} is not a journal of gwcheck", path.display()));
            return error.help("name a new file; this one was left as it is").fail();
        };
        let (mut known, mut lines, mut line, mut is_cut_short) =
            (HashMap::new(), BufReader::new(&file), Vec::new(), false);
        while lines.read_until(b'\n', &mut line).map_err(unusable)? > 0 {
            known.extend(serde_json::from_slice(&line).ok().map(|Line { key, result }| (key, result)));
            is_cut_short = !line.ends_with(b"\n");
            line.clear();
        }
        file.write_all(if is_cut_short { b"\n" } else { missing }).map_err(unusable)?;
        Ok(Self { known, file: Mutex::new(file), recalled: 0.into(), failure: OnceLock::new() })
    }

    pub fn recall(&self, key: &str) -> Option<ModelReport> {
        self.known.get(key).cloned().inspect(|_| _ = self.recalled.fetch_add(1, Relaxed))
    }

    pub fn enter(&self, key: &str, result: &ModelReport) {
        let append =
            |line: String| self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all((line + "\n").as_bytes());
        if self.failure.get().is_none()
            && let Err(error) = serde_json::to_string(&Line { key, result }).map_err(io::Error::from).and_then(append)
        {
            self.failure.get_or_init(|| error);
        }
    }
}
