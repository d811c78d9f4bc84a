//! Opens the files that models and documents refer to.
//!
//! Whoever wrote the reference may see the report without being allowed to see the file, so a file is
//! never quoted unless it is a model.

use std::path::Path;
use std::sync::Arc;

use roxmltree::Node;

use super::{controller, file, gwdl, xml};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::{Source, Span};

/// The text of a model or a controller document. Anything else is an error at the reference.
pub fn open_referenced(path: &Path, reference: &Span) -> Fallible<Arc<Source>> {
    let message = |what: &str| format!("this refers to {}, which {what}", path.display());
    if !path.is_file() {
        return Diagnostic::error("unreadable", message("is not a file")).at(reference).fail();
    }
    let source = file::open(path).map_err(|error| {
        // The decoder's own message may show bytes of the file.
        let message = if error.code == "bad-encoding" { message("is not text in its encoding") } else { error.message };
        Diagnostic { message, ..*error }.at(reference)
    })?;
    if !is_model(&source) {
        return Diagnostic::error("unknown-format", message("is no workflow, net or controller document"))
            .at(reference)
            .help("correct the reference, or check that file by itself to see what is wrong with it")
            .fail();
    }
    Ok(source)
}

/// The root's start tag decides, so that a model with a mistake further on gets that mistake located.
fn is_model(source: &Source) -> bool {
    let Some(end) = xml::root_tag_end(&source.text) else { return false };
    let opening = Source::new("", format!("{}/>", source.text[..end].trim_end_matches('/')));
    let is_known = |root: Node| match root.tag_name().name() {
        "workflow" => gwdl::is_ours(root),
        "pnml" => true,
        "activity" => {
            controller::is_activity(root) || (controller::is_ours(root) && source.text[end..].contains("<modelRef"))
        }
        "resourceGraph" => controller::is_ours(root),
        _ => false,
    };
    xml::parse(&opening).is_ok_and(|document| is_known(document.root_element()))
}
