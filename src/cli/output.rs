//! Writes results to standard output or a file.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::arguments::Format;
use crate::report::{Report, write_text};

pub fn write_report(report: &Report, format: Format, file: Option<&Path>) -> io::Result<()> {
    let coloured = file.is_none() && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    write_to(file, |out| match format {
        Format::Json => {
            serde_json::to_writer_pretty(&mut *out, report).map_err(io::Error::from).and_then(|()| writeln!(out))
        }
        Format::Text => {
            let mut text = String::new();
            write_text(report, coloured, &mut text).map_err(io::Error::other)?;
            out.write_all(text.as_bytes())
        }
    })
}

/// A file is replaced whole or not at all. A reader that has closed its pipe has seen enough, which is no error.
pub fn write_to(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let buffered = |target: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, target);
        write(&mut out).and_then(|()| out.flush())
    };
    let result = match file.filter(|&path| path != "-") {
        None => buffered(&mut io::stdout().lock()),
        // A device or a pipe cannot be replaced.
        Some(path) if path.exists() && !path.is_file() => buffered(&mut std::fs::File::create(path)?),
        Some(path) => {
            let path = path.canonicalize().unwrap_or(path.into());
            let folder = path.parent().unwrap_or(Path::new(""));
            let mut temporary = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
            buffered(temporary.as_file_mut()).and_then(|()| temporary.persist(&path).map(drop).map_err(io::Error::from))
        }
    };
    result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
