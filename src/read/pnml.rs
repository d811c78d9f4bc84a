//! Reads place/transition nets from PNML, in the dialects of the common tools.

use std::sync::Arc as Shared;

use hashbrown::{HashMap, HashSet};
use roxmltree::Node;

use super::draft::Draft;
use super::gwdl::duplicate;
use super::pnml_labels::{self as labels, ArcType};
use super::xml;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Arc, ArcKind, Finals, Language, MOST_TOKENS, Model, Place, PlaceId, Tokens, Transition, Written};
use crate::source::Source;

/// One model for each top-level net.
pub fn read(source: &Shared<Source>, root: Node) -> Fallible<Vec<Draft>> {
    let containers = std::iter::once(root).chain(named(root, "module"));
    let nets: Vec<_> = containers.flat_map(|container| named(container, "net")).collect();
    if nets.is_empty() {
        return Diagnostic::error("no-model", "the file contains no `net`").at(&xml::tag(source, root)).fail();
    }
    nets.into_iter().map(|net| read_net(source, net).map(Draft::new)).collect()
}

fn named<'a, 'i>(parent: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    xml::elements(parent).filter(move |element| element.tag_name().name() == name)
}

fn read_net(source: &Shared<Source>, net: Node) -> Fallible<Model> {
    let mut reader = Reader {
        source,
        model: Model::new(net.attribute("id").unwrap_or(""), Language::Pnml, xml::tag(source, net)),
        elements: Vec::new(),
        subpages: HashSet::new(),
        nodes: HashMap::new(),
    };
    reader.gather(net, net);
    labels::refuse_colours(source, net, reader.elements.iter().map(|&(element, _)| element))?;
    reader.add_nodes()?;
    reader.resolve_references()?;
    reader.add_arcs()?;
    reader.read_final_markings(net)?;
    let mut model = reader.model;
    model.diagnostics.extend(labels::ignored_extensions(source, reader.elements.iter().map(|&(element, _)| element)));
    model.has_all_inputs = true;
    labels::drop_ambiguous(model.places.iter_mut().map(|place| (place.id.as_str(), &mut place.label)));
    labels::drop_ambiguous(
        model.transitions.iter_mut().map(|transition| (transition.id.as_str(), &mut transition.label)),
    );
    Ok(model)
}

#[derive(Clone, Copy)]
enum Target<'a> {
    Place(PlaceId),
    Transition(usize),
    /// A transition that its subpage replaces.
    Replaced,
    Reference(&'a str),
}

struct Reader<'a, 'i> {
    source: &'a Shared<Source>,
    model: Model,
    /// Everything on the net's pages, each with the innermost `net` around it.
    elements: Vec<(Node<'a, 'i>, Node<'a, 'i>)>,
    subpages: HashSet<&'a str>,
    nodes: HashMap<&'a str, (Target<'a>, Node<'a, 'i>, Node<'a, 'i>)>,
}

impl<'a, 'i> Reader<'a, 'i> {
    fn gather(&mut self, container: Node<'a, 'i>, net: Node<'a, 'i>) {
        for element in xml::elements(container) {
            match element.tag_name().name() {
                "page" => self.gather(element, net),
                // WoPeD draws a subprocess as a net on a page that has the ID of its transition.
                "net" => {
                    self.subpages.extend(container.attribute("id").map(str::trim));
                    self.gather(element, element);
                }
                _ => self.elements.push((element, net)),
            }
        }
    }

    fn add_nodes(&mut self) -> Fallible<()> {
        for (element, net) in self.elements.clone() {
            let kind = element.tag_name().name();
            if !["place", "transition", "referencePlace", "referenceTransition"].contains(&kind) {
                continue;
            }
            let id = xml::required(self.source, element, "id")?;
            let span = xml::tag(self.source, element);
            match self.nodes.get(id) {
                Some(&(Target::Place(place), _, first_net)) if kind == "place" && first_net != net => {
                    // The copy on a subpage may come first in the file.
                    if first_net.ancestors().any(|outer| outer == net) {
                        self.model.places[place] = self.place(id, element)?;
                    }
                    continue;
                }
                Some(&(_, first, _)) => return duplicate("node", id, &xml::tag(self.source, first), &span),
                None => {}
            }
            let target = match kind {
                "place" => {
                    self.model.places.push(self.place(id, element)?);
                    Target::Place(self.model.places.len() - 1)
                }
                "transition" if self.subpages.contains(id) => Target::Replaced,
                "transition" => {
                    labels::refuse_special_transition(self.source, element)?;
                    let mut transition = Transition::new(id, span);
                    transition.label = labels::name(element);
                    self.model.transitions.push(transition);
                    Target::Transition(self.model.transitions.len() - 1)
                }
                _ => Target::Reference(xml::required(self.source, element, "ref")?),
            };
            self.nodes.insert(id, (target, element, net));
        }
        Ok(())
    }

    fn place(&self, id: &str, element: Node) -> Fallible<Place> {
        let mut place = Place::new(id, xml::tag(self.source, element));
        place.label = labels::name(element);
        place.tokens = Tokens::plain(labels::count(self.source, element, "initialMarking", "a marking")?.unwrap_or(0));
        // PIPE writes 0 for no limit.
        place.capacity =
            labels::count(self.source, element, "capacity", "a capacity")?.filter(|&capacity| capacity > 0);
        Ok(place)
    }

    fn node(&self, element: Node, attribute: &str) -> Fallible<Target<'a>> {
        let id = xml::required(self.source, element, attribute)?;
        self.nodes.get(id).map(|&(target, ..)| target).ok_or_else(|| {
            let error = Diagnostic::error("dangling-reference", format!("this net has no place or transition `{id}`"));
            let mut known: Vec<_> = self.nodes.keys().copied().collect();
            known.sort_unstable();
            error.at(&xml::attribute_span(self.source, element, attribute)).suggest(id, known).into()
        })
    }

    fn resolve_references(&mut self) -> Fallible<()> {
        for &(element, _) in &self.elements {
            let kind = element.tag_name().name();
            if kind != "referencePlace" && kind != "referenceTransition" {
                continue;
            }
            let refuse =
                |message: &str| Diagnostic::error("bad-reference", message).at(&xml::tag(self.source, element)).fail();
            let mut chain = vec![xml::required(self.source, element, "id")?];
            let target = loop {
                match self.nodes[chain[chain.len() - 1]] {
                    _ if chain.len() > self.nodes.len() + 1 => return refuse("these references form a cycle"),
                    (Target::Reference(next), reference, _) => self.node(reference, "ref").map(|_| chain.push(next))?,
                    (target, ..) => break target,
                }
            };
            if matches!(target, Target::Place(_)) != (kind == "referencePlace") {
                return refuse("a reference to a place must lead to a place, and one to a transition to a transition");
            }
            for id in chain {
                self.nodes.entry(id).and_modify(|node| node.0 = target);
            }
        }
        Ok(())
    }

    fn add_arcs(&mut self) -> Fallible<()> {
        let mut arcs: Vec<Vec<Arc>> = vec![Vec::new(); self.model.transitions.len()];
        let mut parallel = HashMap::new();
        for &(element, _) in
            self.elements.iter().filter(|(element, _)| element.tag_name().name().to_lowercase().ends_with("arc"))
        {
            let span = xml::tag(self.source, element);
            let (place, transition, leaves_place) = match (self.node(element, "source")?, self.node(element, "target")?)
            {
                (Target::Place(place), Target::Transition(transition)) => (place, transition, true),
                (Target::Transition(transition), Target::Place(place)) => (place, transition, false),
                (Target::Replaced, Target::Place(_)) | (Target::Place(_), Target::Replaced) => continue,
                _ => return Diagnostic::error("bad-arc", "an arc must join a place and a transition").at(&span).fail(),
            };
            let weight = labels::weight(self.source, element)?;
            let kinds = match labels::arc_type(self.source, element)? {
                ArcType::Normal if leaves_place => vec![ArcKind::Input],
                ArcType::Normal => vec![ArcKind::Output(Written::Control)],
                ArcType::BothWays => vec![ArcKind::Input, ArcKind::Output(Written::Control)],
                ArcType::Read => vec![ArcKind::Read],
                ArcType::Inhibitor => vec![ArcKind::Inhibitor],
                ArcType::Reset => vec![ArcKind::Reset],
            };
            let arcs = &mut arcs[transition];
            for kind in
                kinds.into_iter().filter(|kind| weight > 0 || matches!(kind, ArcKind::Inhibitor | ArcKind::Reset))
            {
                let adds_up = matches!(kind, ArcKind::Input | ArcKind::Output(_));
                let twin = *parallel.entry((transition, place, std::mem::discriminant(&kind))).or_insert(arcs.len());
                match arcs.get_mut(twin).filter(|_| adds_up) {
                    Some(twin) if twin.weight + weight > MOST_TOKENS => {
                        return Diagnostic::error("bad-number", "these parallel arcs move more than 2^63 - 1 tokens")
                            .at(&span)
                            .fail();
                    }
                    Some(twin) => twin.weight += weight,
                    None => arcs.push(Arc { kind, place, weight, span: span.clone() }),
                }
            }
        }
        self.model.transitions.iter_mut().zip(arcs).for_each(|(transition, arcs)| transition.set_arcs(arcs));
        Ok(())
    }

    fn read_final_markings(&mut self, net: Node<'a, 'i>) -> Fallible<()> {
        let inside = self.elements.iter().map(|&(element, _)| element);
        let beside = net.parent_element().into_iter().flat_map(xml::elements);
        let lists =
            inside.chain(beside).filter(|element| element.tag_name().name().eq_ignore_ascii_case("finalmarkings"));
        let mut markings = Vec::new();
        for marking in lists.flat_map(|list| named(list, "marking")) {
            let mut wanted = Vec::new();
            for entry in named(marking, "place") {
                let Target::Place(place) = self.node(entry, "idref")? else {
                    return Diagnostic::error("bad-reference", "a marking lists places")
                        .at(&xml::tag(self.source, entry))
                        .fail();
                };
                let text = labels::text(entry).unwrap_or_else(|| "1".into());
                wanted.push((place, xml::count(&text, "a marking", || xml::tag(self.source, entry))?));
            }
            wanted.retain(|&(_, tokens)| tokens > 0);
            markings.extend((!wanted.is_empty()).then_some(wanted));
        }
        if !markings.is_empty() {
            self.model.finals = Finals::Markings(markings);
        }
        Ok(())
    }
}
