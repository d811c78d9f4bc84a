//! Writes results to standard output or a file.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::batch::files::{Input, load_models};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::options::Options;
use crate::report::printable;
use crate::report::text::Palette;

pub fn unwritable(file: Option<&Path>, error: &io::Error) -> Diagnostic {
    let name = file.map_or("standard output".into(), |path| path.display().to_string());
    Diagnostic::error("unwritable", format!("cannot write to {name}: {error}"))
}

/// For what no report has room for.
pub fn warn(diagnostic: &Diagnostic) {
    let message = printable(&diagnostic.message);
    let _ = writeln!(io::stderr(), "{}[{}]: {message}", diagnostic.severity.name(), diagnostic.code);
}

pub fn palette(file: Option<&Path>) -> Palette {
    let is_coloured = file.is_none() && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    if is_coloured { Palette::coloured() } else { Palette::default() }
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
        Some(extension) if extension == "xml" => load_models(&Input::path(path), &Options::default()).is_ok(),
        extension => extension.is_some_and(|found| ["gwdl", "pnml", "pnmlx", "toml"].iter().any(|kept| found == *kept)),
    };
    let leads_to_model = |path: &Path| is_model(path) || path.canonicalize().is_ok_and(|target| is_model(&target));
    match report.filter(|path| path.is_file() && leads_to_model(path)) {
        Some(path) => {
            let message = format!("{} is a model or a settings file, which the report would replace", path.display());
            Diagnostic::error("usage", message).fail()
        }
        None => Ok(()),
    }
}

/// What a path stands for, once its links are followed.
#[derive(PartialEq, Eq)]
pub enum Sink {
    StandardOutput,
    StandardError,
    /// A device, a pipe, or a file that the caller has open. It is added to, never replaced.
    Stream(PathBuf),
    /// It need not exist yet.
    File(PathBuf),
}

impl Sink {
    pub fn of(file: Option<&Path>) -> io::Result<Self> {
        const MAX_LINKS: usize = 40;
        let Some(file) = file.filter(|&path| path != "-") else { return Ok(Self::StandardOutput) };
        if file.is_dir() || file.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // `canonicalize` would fail on a dangling link, and see through a descriptor to the file behind it.
        let mut path = std::path::absolute(file)?;
        for _ in 0..MAX_LINKS {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                return Err(io::ErrorKind::IsADirectory.into());
            };
            let folder = folder.canonicalize()?;
            let entry = folder.join(name);
            if folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd")) {
                let is_ours = Path::new("/dev/fd").canonicalize().is_ok_and(|ours| ours == folder);
                return match name.to_str() {
                    Some("1") if is_ours => Ok(Self::StandardOutput),
                    Some("2") if is_ours => Ok(Self::StandardError),
                    _ => entry.metadata().map(|_| Self::Stream(entry)),
                };
            }
            match entry.read_link() {
                Ok(target) => path = folder.join(target),
                Err(_) if entry.exists() && !entry.is_file() => return Ok(Self::Stream(entry)),
                Err(_) => return Ok(Self::File(entry)),
            }
        }
        Err(io::Error::other("its links form a loop"))
    }
}

/// A new file beside the one that it is to replace, which the same people can read.
fn stand_in(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let Ok(old) = path.metadata() else {
        return tempfile::Builder::new().make_in(folder, |name| File::create_new(name));
    };
    let new = NamedTempFile::new_in(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away, and only a member can give it to a group.
        let _ = fchown(&new, None, Some(old.gid()));
        let _ = fchown(&new, Some(old.uid()), None);
    }
    new.as_file().set_permissions(old.permissions())?;
    Ok(new)
}

/// Where a result would go, if it could be written now.
pub fn probe(file: Option<&Path>) -> Fallible<Sink> {
    let sink = Sink::of(file).map_err(|error| unwritable(file, &error))?;
    if let Sink::File(path) = &sink {
        stand_in(path).map_err(|error| unwritable(file, &error))?;
    }
    Ok(sink)
}

/// A file is replaced whole or not at all. A reader that has closed its pipe has seen enough, which is no error.
pub fn write_to(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Fallible<()> {
    match Sink::of(file).and_then(|sink| write_to_sink(sink, write)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => unwritable(file, &error).fail(),
        _ => Ok(()),
    }
}

fn write_to_sink(sink: Sink, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let buffered = |target: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, target);
        write(&mut out).and_then(|()| out.flush())
    };
    match sink {
        Sink::StandardOutput => buffered(&mut io::stdout().lock()),
        Sink::StandardError => buffered(&mut io::stderr().lock()),
        Sink::Stream(path) => buffered(&mut File::options().append(true).open(path)?),
        Sink::File(path) => {
            let mut temporary = stand_in(&path)?;
            buffered(temporary.as_file_mut())?;
            temporary.as_file().sync_data()?;
            temporary.persist(path).map(drop).map_err(io::Error::from)
        }
    }
}
