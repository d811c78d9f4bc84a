//! Reads one file into its models, and the files that it refers to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::entry::{Content, Entry, Reason};
use super::input::Input;
use super::strays;
use crate::budget::Budget;
use crate::diagnostic::Fallible;
use crate::gate::Projects;
use crate::model::Model;
use crate::options::Options;
use crate::read::{self, Document, Reference, Start};
use crate::source::Source;

#[derive(Default)]
pub struct Loaded {
    pub models: Vec<Model>,
    /// The file that an activity's workflow is in.
    pub workflow: Option<PathBuf>,
    pub references: Vec<Fallible<Reference>>,
}

/// `settings` is the content of the file that the options name, if they name one.
pub fn load(entry: &Entry, settings: Option<&Content>, options: &Options) -> Fallible<Loaded> {
    let source = match (&entry.reason, entry.path()) {
        (Reason::Called(_) | Reason::Referenced, Some(path)) => read::open_referenced(path, &read::any_reference())?,
        _ => entry.content.open(&entry.name)?,
    };
    if let (Reason::Called(caller), Some(path)) = (&entry.reason, entry.path()) {
        let document = read::read(&source, || read::settings_beside(path), Start::Called(caller), options)?;
        return Ok(Loaded { models: vec![document.into_model(&read::any_reference())?], ..Loaded::default() });
    }
    let settings_for = |model: Option<&Path>| -> Fallible<Option<Arc<Source>>> {
        match (settings.zip(options.settings.as_ref()), model) {
            (Some((content, path)), _) => content.open(&path.display().to_string()).map(Some),
            (None, Some(path)) => read::settings_beside(path),
            (None, None) => Ok(None),
        }
    };
    match read::read(&source, || settings_for(entry.path()), Start::OnItsOwn, options)? {
        Document::Models(mut models) => {
            for model in &mut models {
                strays::warn(entry, options, model);
            }
            Ok(Loaded { models, ..Loaded::default() })
        }
        Document::Resources(references) => Ok(Loaded { references, ..Loaded::default() }),
        Document::Activity(activity) => {
            let (Reference { path, span }, start) = (activity.model, Start::Resumed(&activity.variables));
            let document =
                read::read(&read::open_referenced(&path, &span)?, || settings_for(Some(&path)), start, options)?;
            let mut model = document.into_model(&span)?;
            strays::warn(&Entry::file(&path, Reason::Referenced), options, &mut model);
            Ok(Loaded { models: vec![model], workflow: Some(path), references: activity.children })
        }
        Document::Foreign(_) if entry.folder().is_some() && entry.name.to_lowercase().ends_with(".xml") => {
            Ok(Loaded::default())
        }
        Document::Foreign(error) => Err(error),
    }
}

/// For a command that takes one file, and has no limits.
pub fn load_models(input: &Input, options: &Options) -> Fallible<Vec<Model>> {
    let settings = options.settings.as_ref().map(|path| Content::File(path.into()));
    let mut models = Vec::new();
    for entry in input.entries(&Projects::default(), &Budget::unlimited()) {
        models.extend(load(&entry, settings.as_ref(), options)?.models);
    }
    Ok(models)
}
