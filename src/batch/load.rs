//! Reads one file into its models, and the files that it refers to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::Entry;
use super::strays;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::Model;
use crate::options::Options;
use crate::read::controller::Reference;
use crate::read::{self, Document, Start};
use crate::source::Source;

#[derive(Default)]
pub struct Loaded {
    pub models: Vec<Model>,
    /// The file that an activity's workflow is in.
    pub workflow: Option<PathBuf>,
    pub references: Vec<Fallible<PathBuf>>,
}

pub fn load(entry: &Entry, options: &Options) -> Fallible<Loaded> {
    let source = entry.open()?;
    let files =
        |references: Vec<Fallible<Reference>>| references.into_iter().map(|reference| file(&reference?)).collect();
    match read::read(&source, || settings(entry.path(), options), Start::OnItsOwn, options)? {
        Document::Models(mut models) => {
            models.iter_mut().filter(|_| options.settings.is_none()).for_each(|model| strays::warn(entry, model));
            Ok(Loaded { models, ..Loaded::default() })
        }
        Document::Resources(references) => Ok(Loaded { references: files(references), ..Loaded::default() }),
        Document::Activity(activity) => {
            let path = file(&activity.model)?;
            let document = read::read(
                &read::open(&path)?,
                || settings(Some(&path), options),
                Start::Resumed(&activity.variables),
                options,
            )?;
            Ok(Loaded {
                models: vec![document.into_model(&activity.model.span)?],
                workflow: Some(path),
                references: files(activity.children),
            })
        }
        Document::Foreign(_) if entry.folder.is_some() && entry.name.to_lowercase().ends_with(".xml") => {
            Ok(Loaded::default())
        }
        Document::Foreign(error) => Err(error),
    }
}

/// The settings that apply to the model in this file.
pub fn settings(model: Option<&Path>, options: &Options) -> Fallible<Option<Arc<Source>>> {
    match (&options.settings, model) {
        (Some(path), _) => read::open(path).map(Some),
        (None, Some(path)) => read::settings_beside(path),
        (None, None) => Ok(None),
    }
}

fn file(Reference { path, span }: &Reference) -> Fallible<PathBuf> {
    if !path.is_file() {
        return Diagnostic::error("unreadable", format!("this refers to {}, which is not a file", path.display()))
            .at(span)
            .fail();
    }
    Ok(path.clone())
}
