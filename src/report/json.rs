//! The report for programs.

use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;

use super::escape::is_active;
use super::{Report, SCHEMA};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::Source;

/// `code` is that of the error if it is no report.
pub fn read_json(source: &Arc<Source>, code: &str) -> Fallible<Report> {
    let report: Report = serde_json::from_str(&source.text).map_err(|error| {
        Diagnostic::error(code, format!("this is not a JSON report of gwcheck: {error}"))
            .at(&source.point(error.line(), error.column()))
    })?;
    if report.schema > SCHEMA {
        return Diagnostic::error(code, "this report is from a later version of gwcheck").at(&source.span(0..0)).fail();
    }
    Ok(report)
}

pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(Harmless(out), value)?;
    writeln!(out)
}

/// Also escapes the active characters beyond ASCII, which JSON allows in strings and terminals obey.
struct Harmless<'w>(&'w mut dyn Write);

impl Write for Harmless<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&byte| byte < 0x7f) {
            return self.0.write(bytes);
        }
        for c in str::from_utf8(bytes).map_err(io::Error::other)?.chars() {
            if is_active(c) { write!(self.0, "\\u{:04x}", u32::from(c))? } else { write!(self.0, "{c}")? }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
