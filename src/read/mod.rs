//! Turns files into models.

pub mod contest;
pub mod controller;
mod draft;
mod file;
mod gwdl;
mod payload;
mod pnml;
mod referenced;
mod settings;
mod xml;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::controller::Activity;
pub use self::controller::{CONTROLLER_NAMESPACE, EventDocument, NamedValue, Reference, refuse_repeats};
use self::draft::Draft;
pub use self::file::{decode, open, open_argument, read_bytes};
pub use self::pnml::PromSpelling;
pub use self::referenced::open_referenced;
use self::settings::{Owner, Setting, requirement, toml_file};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Finals, Model, Tokens};
use crate::options::Options;
use crate::source::{Source, Span};
use crate::xpath::{Content, Name, Value};

/// What a file turned out to be.
pub enum Document {
    Models(Vec<Model>),
    Activity(Activity),
    /// A list of other documents.
    Resources(Vec<Fallible<Reference>>),
    /// Well-formed XML of some other kind, with the error to give if it was asked for by name.
    Foreign(Box<Diagnostic>),
}

impl Document {
    /// For a file that `reference` names as a workflow.
    pub fn into_model(self, reference: &Span) -> Fallible<Model> {
        match self {
            Self::Models(mut models) if models.len() == 1 => Ok(models.remove(0)),
            Self::Foreign(error) => Err(error),
            _ => Diagnostic::error("unknown-format", "this must name a file with one workflow").at(reference).fail(),
        }
    }
}

/// How a parent calls a sub-workflow: the places that it fills, and those that it reads back.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caller {
    pub inputs: BTreeSet<String>,
    pub results: BTreeSet<String>,
    /// Whether time matters to the parent, or to a workflow further up.
    pub is_timed: bool,
}

/// Stands for the position of a call or reference in an error, since many of them can share one reading.
pub fn any_reference() -> Span {
    Span::detached("the reference", "")
}

/// Where a model's run begins.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    OnItsOwn,
    Called(&'a Caller),
    /// With the variables of a running instance.
    Resumed(&'a [NamedValue]),
}

impl Start<'_> {
    fn description(self) -> String {
        match self {
            Self::OnItsOwn => String::new(),
            Self::Called(caller) => serde_json::json!([caller.inputs, caller.results]).to_string(),
            Self::Resumed(variables) => variables.first().map_or("", |variable| variable.span.file_digest()).into(),
        }
    }
}

pub fn settings_of(model: &Path) -> PathBuf {
    model.with_extension("check.toml")
}

/// The settings file that goes with a model, if there is one.
pub fn settings_beside(model: &Path) -> Fallible<Option<Arc<Source>>> {
    let path = settings_of(model);
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    if path.exists() && !path.is_file() {
        return Diagnostic::unreadable(path.display(), "it is not a regular file").fail();
    }
    open(&path).map(Some)
}

/// `settings` is only asked once the file is known to hold models.
pub fn read(
    source: &Arc<Source>,
    settings: impl FnOnce() -> Fallible<Option<Arc<Source>>>,
    start: Start,
    options: &Options,
) -> Fallible<Document> {
    let text = controller::with_implied_prefix(source)?;
    let document = xml::parse_as(source, &text)?;
    let root = document.root_element();
    let drafts = match root.tag_name().name() {
        "workflow" if gwdl::is_ours(root) => vec![gwdl::read(source, root)?],
        "pnml" => pnml::read(source, root)?,
        "activity" if controller::is_activity(root) => {
            return controller::activity(source, root).map(Document::Activity);
        }
        "resourceGraph" if controller::is_ours(root) => {
            return controller::resources(source, root).map(Document::Resources);
        }
        name => {
            let namespace = root.tag_name().namespace().map_or(String::new(), |uri| format!(" of the namespace {uri}"));
            let message = format!("the root element is `{name}`{namespace}, not a GWorkflowDL `workflow` or `pnml`");
            return Ok(Document::Foreign(
                Diagnostic::error("unknown-format", message).at(&xml::tag(source, root)).into(),
            ));
        }
    };
    let settings = settings()?;
    let models = drafts.into_iter().map(|draft| finish(draft, settings.as_ref(), start, options));
    Ok(Document::Models(models.collect::<Fallible<_>>()?))
}

fn finish(mut draft: Draft, settings: Option<&Arc<Source>>, start: Start, options: &Options) -> Fallible<Model> {
    if let Some(source) = settings {
        draft.settings.extend(toml_file::read(source, &draft.model)?);
    }
    if let Some(finals) = options.finals.as_ref().filter(|_| !matches!(start, Start::Called(_))) {
        let items = finals.iter().map(|item| (item.trim().into(), Span::detached("--final", item))).collect();
        let (key, key_span) = ("final".into(), Span::detached("--final", ""));
        draft.settings.push(Setting { owner: Owner::Workflow, key, key_span, items, namespaces: Arc::default() });
    }
    let stated: Vec<Setting> =
        draft.settings.extract_if(.., |setting| requirement::name_in(setting).is_some()).collect();
    let mut model = draft.finish()?;
    model.fairness = options.fairness.unwrap_or(model.fairness);
    model.token_order = options.token_order;
    let beside = || {
        Some(Path::new(model.span.file()))
            .filter(|path| path.is_file())
            .map(|path| settings_of(path).display().to_string())
    };
    model.settings_file = settings.map(|source| source.path.clone()).or_else(beside);
    model.circumstances = vec![settings.map_or(String::new(), |source| source.digest().into()), start.description()];
    match start {
        Start::Called(caller) => bind_to_caller(&mut model, caller)?,
        Start::Resumed(variables @ [_, ..]) => resume(&mut model, variables)?,
        _ => {}
    }
    model.supply_inputs()?;
    let given = if matches!(start, Start::Called(_)) { &[] } else { &options.formulas[..] };
    (model.requirements, model.probes) = requirement::read_all(&stated, given, &model)?;
    Ok(model)
}

fn bind_to_caller(model: &mut Model, caller: &Caller) -> Fallible<()> {
    let place = |name: &String| {
        model.place_named(name, &any_reference()).map_err(|mut error| {
            error.message = format!("this call names the place `{name}`, which the called workflow does not have");
            error
        })
    };
    let inputs = caller.inputs.iter().map(place).collect::<Fallible<Vec<_>>>()?;
    let results = caller.results.iter().map(|name| Ok(vec![(place(name)?, 1)])).collect::<Fallible<Vec<_>>>()?;
    for (id, place) in model.places.iter_mut_enumerated() {
        place.is_input = inputs.contains(&id);
        // The caller's value takes the place of any sample in the file.
        if place.is_input && !place.is_stated {
            place.tokens = Tokens::default();
        }
    }
    if !results.is_empty() {
        model.finals = Finals::Items(results);
    }
    model.has_all_inputs = true;
    Ok(())
}

fn resume(model: &mut Model, variables: &[NamedValue]) -> Fallible<()> {
    for variable in variables {
        let id = model.place_named(&variable.name, &variable.span)?;
        let place = &mut model.places[id];
        place.is_resumed = place.starts_empty();
        place.tokens = std::iter::once(variable.value.clone()).collect();
    }
    model.places.iter_mut().for_each(|place| place.is_input = false);
    model.has_all_inputs = true;
    Ok(())
}

/// A value as a report shows it: the attributes of its root, if any, and then text or a run of elements.
pub fn shown_value(text: &str) -> Value {
    let (mut attributes, mut inside) = (Vec::new(), text);
    while let Some((name, value, rest)) = shown_attribute(inside) {
        attributes.push((Name { namespace: None, local: name.into(), prefix: None }, value));
        inside = rest;
    }
    let source = Source::new("", format!("<value>{inside}</value>"));
    let document = xml::parse(&source).ok().filter(|_| inside.starts_with('<'));
    let content = document.map_or_else(|| Value::text(inside).to_content(), |it| payload::content(it.root_element()));
    Content { attributes, ..content }.into()
}

/// The name and value of a leading `@name="value"`, and what follows it.
fn shown_attribute(text: &str) -> Option<(&str, String, &str)> {
    let (name, quoted) = text.strip_prefix('@')?.split_once('=').filter(|(name, _)| !name.contains(' '))?;
    let mut strings = serde_json::Deserializer::from_str(quoted).into_iter();
    let (value, rest) = (strings.next()?.ok()?, &quoted[strings.byte_offset()..]);
    Some((name, value, if rest.is_empty() { rest } else { rest.strip_prefix(' ')? }))
}
