//! Joins the nets that are the components of one model.

use super::arcs::Arcs;
use super::ledger::Ledger;
use super::net::Reader;
use super::{Declarations, Net, coloured, labels, unsupported};
use crate::diagnostic::Fallible;
use crate::model::{Finals, Model};

pub fn read<'a>(ledger: &mut Ledger<'a>, declarations: &Declarations<'a>, nets: &[Net<'a>]) -> Fallible<Model> {
    let mut reader = Reader::new(ledger, declarations, nets[0].element);
    reader.is_coloured = declarations.shared.is_empty() && reader.coloured_type(nets[0].element).is_some();
    let mut model = if reader.is_coloured {
        reader.read_nodes(&nets[0])?;
        disambiguate(&mut reader.model);
        coloured::unfold(&mut reader, nets[0].element)?
    } else {
        join(reader, nets)?
    };
    let elements: Vec<_> = nets.iter().map(|net| net.element).collect();
    model.diagnostics.extend(ledger.audit(&elements, model.transitions.len())?);
    model.has_all_inputs = true;
    disambiguate(&mut model);
    Ok(model)
}

fn join<'a>(mut reader: Reader<'_, 'a>, nets: &[Net<'a>]) -> Fallible<Model> {
    let (mut arcs, mut markings, mut components) = (Arcs::default(), Vec::new(), Vec::new());
    for net in nets {
        reader.read_nodes(net)?;
        reader.read_arcs(&mut arcs)?;
        let stated = reader.read_final_markings()?;
        if !stated.is_empty() && !markings.is_empty() {
            let error = unsupported("several nets that share nodes state final markings");
            return error.at(&reader.ledger.tag(net.element)).help("state them with `--final` instead").fail();
        }
        markings.extend(stated);
        components.push((net.element, std::mem::take(&mut reader.scope)));
    }
    if components.len() > 1 {
        reader.qualify_clashing_ids(&components);
    }
    let mut model = reader.model;
    arcs.attach_to(&mut model);
    reader.data.add_to(&mut model, reader.ledger)?;
    if !markings.is_empty() {
        model.finals = Finals::Markings(markings);
    }
    Ok(model)
}

fn disambiguate(model: &mut Model) {
    labels::disambiguate(model.places.iter_mut().map(|place| (place.id.as_str(), &mut place.label)), |_, _| None);
    // Mined nets have the same activity in several places.
    let transitions = model.transitions.iter_mut().map(|node| (node.id.as_str(), &mut node.label));
    labels::disambiguate(transitions, |label, id| Some(format!("{label} ({id})")));
}
