//! Writes results to standard output or a file.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::batch::{Input, load};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::options::Options;

pub fn unwritable(file: Option<&Path>, error: &io::Error) -> Diagnostic {
    let name = file.map_or("standard output".into(), |path| path.display().to_string());
    Diagnostic::error("unwritable", format!("cannot write to {name}: {error}"))
}

pub fn protect_inputs(inputs: &[&Path], output: Option<&Path>) -> Fallible<()> {
    let target = output.and_then(|path| path.canonicalize().ok()).filter(|path| path.is_file());
    if target.is_some() && inputs.iter().any(|path| path.canonicalize().ok() == target) {
        return Diagnostic::error("usage", "the output is one of the inputs, which it would replace").fail();
    }
    Ok(())
}

/// Folders, calls and references lead to files that the command line does not name.
pub fn protect_models(report: Option<&Path>) -> Fallible<()> {
    let is_model = |path: &Path| match path.extension().map(OsStr::to_ascii_lowercase) {
        Some(extension) if extension == "xml" => {
            Input::path(path).entries().iter().any(|entry| load(entry, &Options::default()).is_ok())
        }
        extension => extension.is_some_and(|found| ["gwdl", "pnml", "toml"].iter().any(|kept| found == *kept)),
    };
    match report.filter(|path| path.is_file() && is_model(path)) {
        Some(path) => {
            let message = format!("{} is a model or a settings file, which the report would replace", path.display());
            Diagnostic::error("usage", message).fail()
        }
        None => Ok(()),
    }
}

/// A device or a pipe cannot be replaced.
fn is_replaceable(path: &Path) -> bool {
    path.is_file() || !path.exists()
}

/// A new file beside the one that it is to replace, and the path of that.
fn stand_in(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let path = path.canonicalize().unwrap_or(path.into());
    Ok((tempfile::Builder::new().make_in(path.parent().unwrap_or(Path::new("")), |name| File::create_new(name))?, path))
}

/// Whether a file could be written now.
pub fn probe(file: Option<&Path>) -> Fallible<()> {
    let outcome = match file {
        Some(path) if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Some(path) if is_replaceable(path) => stand_in(path).map(drop),
        _ => Ok(()),
    };
    outcome.map_err(|error| unwritable(file, &error).into())
}

/// A file is replaced whole or not at all. A reader that has closed its pipe has seen enough, which is no error.
pub fn write_to(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let buffered = |target: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, target);
        write(&mut out).and_then(|()| out.flush())
    };
    let result = match file.filter(|&path| path != "-") {
        None => buffered(&mut io::stdout().lock()),
        Some(path) if is_replaceable(path) => {
            let (mut temporary, path) = stand_in(path)?;
            buffered(temporary.as_file_mut())?;
            temporary.as_file().sync_data()?;
            temporary.persist(path).map(drop).map_err(io::Error::from)
        }
        Some(path) => buffered(&mut File::create(path)?),
    };
    result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
