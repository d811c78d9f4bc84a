//! Reads place/transition nets and symmetric nets from PNML, in the dialects of the common tools.
//!
//! All reading goes through a [`Ledger`]. Whatever is left unread must be known to `dialects`, or the file is refused.

mod arcs;
mod coloured;
mod components;
mod data;
mod dialects;
mod finals;
mod labels;
mod ledger;
mod net;

use std::sync::Arc;

use hashbrown::HashMap;
use roxmltree::Node;

pub use self::data::PromSpelling;
use self::dialects::Part;
use self::ledger::Ledger;
use super::draft::Draft;
use super::gwdl::duplicate;
use super::xml;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::Source;

/// One model for each top-level net, unless they share nodes.
pub fn read(source: &Arc<Source>, root: Node) -> Fallible<Vec<Draft>> {
    let mut ledger = Ledger::new(source, root);
    let nets = nets(&mut ledger, root)?;
    if nets.is_empty() {
        return Diagnostic::error("no-model", "the file contains no `net`").at(&xml::tag(source, root)).fail();
    }
    let declarations = Declarations::read(&mut ledger, root)?;
    let mut models = Vec::new();
    if declarations.shared.is_empty() {
        for net in nets {
            models.push(components::read(&mut ledger, &declarations, &[net])?);
        }
    } else {
        let components = active(&mut ledger, root, nets)?;
        models.push(components::read(&mut ledger, &declarations, &components)?);
    }
    let warnings = ledger.audit(&[root], 0)?;
    for model in &mut models {
        for warning in &warnings {
            if model.diagnostics.iter().all(|known| known.message != warning.message) {
                model.diagnostics.push(warning.clone());
            }
        }
    }
    Ok(models.into_iter().map(Draft::new).collect())
}

/// A top-level net.
struct Net<'a> {
    element: Node<'a, 'a>,
    /// The lists of final markings that stand beside it.
    finals: Vec<Node<'a, 'a>>,
}

fn nets<'a>(ledger: &mut Ledger<'a>, root: Node<'a, 'a>) -> Fallible<Vec<Net<'a>>> {
    let mut containers = vec![root];
    containers.extend(ledger.children(root, "module", Part::File));
    let mut nets = Vec::new();
    for container in containers {
        let elements = ledger.children(container, "net", Part::Net);
        let mut lists = labels::final_markings(ledger, container);
        if let Some(&list) = lists.first().filter(|_| elements.len() != 1) {
            let error = unsupported("it is not clear which net these final markings belong to");
            return error.at(&ledger.tag(list)).help("move them into their `net`").fail();
        }
        for element in elements {
            nets.push(Net { element, finals: std::mem::take(&mut lists) });
        }
    }
    Ok(nets)
}

/// TAPAAL leaves out the components that are switched off.
fn active<'a>(ledger: &mut Ledger<'a>, root: Node, nets: Vec<Net<'a>>) -> Fallible<Vec<Net<'a>>> {
    let (inactive, active): (Vec<_>, Vec<_>) =
        nets.into_iter().partition(|net| net.element.attribute("active").map(str::trim) == Some("false"));
    for net in inactive {
        ledger.close(net.element);
    }
    if active.is_empty() {
        return Diagnostic::error("no-model", "the file contains no active `net`").at(&ledger.tag(root)).fail();
    }
    Ok(active)
}

/// What TAPAAL declares for all nets of a file, by name.
struct Declarations<'a> {
    shared: HashMap<&'a str, Node<'a, 'a>>,
    constants: labels::Constants<'a>,
}

impl<'a> Declarations<'a> {
    fn read(ledger: &mut Ledger<'a>, root: Node<'a, 'a>) -> Fallible<Self> {
        let mut nodes = ledger.children(root, "shared-place", Part::Place);
        nodes.extend(ledger.children(root, "shared-transition", Part::Transition));
        let shared = by_name(ledger, &nodes, "shared node")?;
        let elements = ledger.children(root, "constant", Part::Label);
        by_name(ledger, &elements, "constant")?;
        let mut constants = HashMap::new();
        for element in elements {
            ledger.attribute(element, "type");
            constants.insert(ledger.required(element, "name")?, ledger.required(element, "value")?);
        }
        // A place that no net uses is read all the same, so that its labels are accounted for.
        for node in nodes.into_iter().filter(|node| node.tag_name().name() == "shared-place") {
            labels::place(ledger, &constants, "", node)?;
        }
        Ok(Self { shared, constants })
    }
}

fn by_name<'a>(
    ledger: &mut Ledger<'a>,
    elements: &[Node<'a, 'a>],
    what: &str,
) -> Fallible<HashMap<&'a str, Node<'a, 'a>>> {
    let mut named = HashMap::new();
    for &element in elements {
        let name = ledger.required(element, "name")?;
        if let Some(first) = named.insert(name, element) {
            return duplicate(what, name, &ledger.tag(first), &ledger.tag(element));
        }
    }
    Ok(named)
}

fn unsupported(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("unsupported", message)
}

fn other_colours(reason: &str) -> Diagnostic {
    Diagnostic::error(
        "coloured-net",
        format!("this is a coloured net ({reason}), and those are only read as the symmetric nets of standard PNML"),
    )
    .help("export it as one `net` of the type `symmetricnet`, or unfold it to a place/transition net")
}
