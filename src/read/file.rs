//! Turns a file into text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::UTF_8;

use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::Source;

const LARGEST_FILE: u64 = 256 << 20;

pub fn open(path: &Path) -> Fallible<Arc<Source>> {
    let name = path.display().to_string();
    let unreadable = |error: io::Error| Diagnostic::unreadable(&name, error);
    let file = File::open(path).map_err(unreadable)?;
    limit_size(&name, file.metadata().map_err(unreadable)?.len())?;
    decode(&name, &read_bytes(file).map_err(unreadable)?)
}

/// As on a command line, `-` is standard input.
pub fn open_argument(path: &Path) -> Fallible<Arc<Source>> {
    if path != "-" {
        return open(path);
    }
    decode("-", &read_bytes(io::stdin()).map_err(|error| Diagnostic::unreadable("standard input", error))?)
}

/// Stops just past the limit, so that an endless stream is refused too.
pub fn read_bytes(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map(|_| bytes)
}

pub fn decode(name: &str, bytes: &[u8]) -> Fallible<Arc<Source>> {
    limit_size(name, bytes.len() as u64)?;
    // A byte-order mark outranks the declaration.
    let (text, encoding, is_malformed) = xmldecl::parse(bytes).unwrap_or(UTF_8).decode(bytes);
    if is_malformed {
        return Diagnostic::error("bad-encoding", format!("input is not valid {}", encoding.name()))
            .at(&Source::new(name, "").span(0..0))
            .help("save the file as UTF-8")
            .fail();
    }
    Ok(Source::new(name, text))
}

fn limit_size(name: &str, bytes: u64) -> Fallible<()> {
    if bytes <= LARGEST_FILE {
        return Ok(());
    }
    Diagnostic::error("input-limit", format!("the file is larger than {} MiB", LARGEST_FILE >> 20))
        .at(&Source::new(name, "").span(0..0))
        .fail()
}
