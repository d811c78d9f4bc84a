//! Joins the places and transitions on a net's pages into one model.

use hashbrown::{HashMap, HashSet};
use roxmltree::{Node, NodeId};

use super::data::DataElements;
use super::dialects::Part;
use super::ledger::Ledger;
use super::{Declarations, Net, labels, other_colours, unsupported};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Language, Model, Place, PlaceId, Transition, TransitionId};
use crate::read::gwdl::duplicate;
use crate::read::xml;

#[derive(Clone, Copy)]
pub enum Referent<'a> {
    Place(PlaceId),
    Transition(TransitionId),
    /// A transition that this subpage replaces.
    Replaced(NodeId),
    Reference(&'a str),
}

/// An element on a page, with the innermost `net` around it.
#[derive(Clone, Copy)]
struct Placed<'a> {
    element: Node<'a, 'a>,
    net: Node<'a, 'a>,
}

/// What is on the pages of one top-level net. IDs are unique only within it.
#[derive(Default)]
pub struct NetScope<'a> {
    nodes: Vec<Placed<'a>>,
    pub arcs: Vec<Node<'a, 'a>>,
    pub finals: Vec<Node<'a, 'a>>,
    /// Every element that stands for a place.
    pub places: Vec<(PlaceId, Node<'a, 'a>)>,
    subpages: HashMap<&'a str, NodeId>,
    /// The places of each subpage.
    pub on_subpage: HashSet<(NodeId, PlaceId)>,
    targets: HashMap<&'a str, (Referent<'a>, Placed<'a>)>,
}

pub struct Reader<'r, 'a> {
    pub ledger: &'r mut Ledger<'a>,
    pub declarations: &'r Declarations<'a>,
    pub model: Model,
    pub scope: NetScope<'a>,
    pub data: DataElements<'a>,
    pub is_coloured: bool,
    shared: HashMap<&'a str, Referent<'a>>,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn new(ledger: &'r mut Ledger<'a>, declarations: &'r Declarations<'a>, first: Node<'a, 'a>) -> Self {
        let model = Model::new(id_of(first), Language::Pnml, ledger.tag(first));
        Self {
            ledger,
            declarations,
            model,
            scope: NetScope::default(),
            data: DataElements::default(),
            is_coloured: false,
            shared: HashMap::new(),
        }
    }

    /// Opens the scope of a top-level net, and adds its places and transitions.
    pub fn read_nodes(&mut self, net: &Net<'a>) -> Fallible<()> {
        self.scope = NetScope { finals: net.finals.clone(), ..NetScope::default() };
        self.gather(net.element, net.element)?;
        self.add_nodes()?;
        self.resolve_references()
    }

    fn gather(&mut self, container: Node<'a, 'a>, net: Node<'a, 'a>) -> Fallible<()> {
        if container == net
            && let Some(net_type) = self.coloured_type(net).filter(|_| !self.is_coloured)
        {
            return other_colours(&format!("its type is `{net_type}`")).at(&self.ledger.tag(net)).fail();
        }
        self.scope.finals.extend(labels::final_markings(self.ledger, container));
        for element in xml::elements(container) {
            let part = match self.ledger.name(element).unwrap_or("") {
                "page" => {
                    self.gather(element, net)?;
                    Part::Net
                }
                // WoPeD draws a subprocess as a net on a page that has the ID of its transition.
                "net" => {
                    self.scope.subpages.insert(id_of(container), element.id());
                    self.gather(element, element)?;
                    Part::Net
                }
                "place" | "referencePlace" => Part::Place,
                "transition" | "referenceTransition" => Part::Transition,
                name if name.ends_with("arc") || name.ends_with("Arc") => Part::Arc,
                "variables" => {
                    self.data.variables.extend(xml::elements(element).filter(|it| it.tag_name().name() == "variable"));
                    continue;
                }
                _ => continue,
            };
            self.ledger.open(element, part);
            match part {
                Part::Place | Part::Transition => self.scope.nodes.push(Placed { element, net }),
                Part::Arc => self.scope.arcs.push(element),
                _ => {}
            }
        }
        Ok(())
    }

    /// The net's type, if that is one with colours.
    pub fn coloured_type(&mut self, net: Node<'a, 'a>) -> Option<&'a str> {
        let net_type = self.ledger.attribute(net, "type")?.rsplit('/').next()?;
        ["symmetricnet", "highlevelnet", "hlpng"]
            .iter()
            .any(|name| net_type.to_lowercase().contains(name))
            .then_some(net_type)
    }

    fn add_nodes(&mut self) -> Fallible<()> {
        for placed in self.scope.nodes.clone() {
            let Placed { element, net } = placed;
            let (kind, id) = (element.tag_name().name(), self.ledger.required(element, "id")?);
            let target = match self.scope.targets.get(id).copied() {
                Some((Referent::Place(place), first))
                    if kind == "place" && first.net != net && !self.scope.on_subpage.contains(&(net.id(), place)) =>
                {
                    let mut copy = self.place(id, element)?;
                    // The copy on a subpage may come first in the file.
                    if first.net.ancestors().any(|outer| outer == net) {
                        std::mem::swap(&mut self.model.places[place], &mut copy);
                    }
                    refuse_differing_copy(&self.model.places[place], &copy)?;
                    Referent::Place(place)
                }
                Some((_, first)) => {
                    return duplicate("node", id, &self.ledger.tag(first.element), &self.ledger.tag(element));
                }
                None if kind.starts_with("reference") => Referent::Reference(self.ledger.required(element, "ref")?),
                None if kind == "transition" && self.scope.subpages.contains_key(id) => {
                    Referent::Replaced(self.scope.subpages[id])
                }
                None => match self.declaration_of(id, element) {
                    Some((name, declaration)) => self.add_shared(name, declaration, element)?,
                    None => self.add(id, element)?,
                },
            };
            if let Referent::Place(place) = target {
                self.scope.places.push((place, element));
                self.scope.on_subpage.insert((net.id(), place));
            }
            self.scope.targets.entry(id).or_insert((target, placed));
        }
        Ok(())
    }

    fn place(&mut self, id: &str, element: Node<'a, 'a>) -> Fallible<Place> {
        labels::place(self.ledger, &self.declarations.constants, id, element)
    }

    fn add(&mut self, id: &str, element: Node<'a, 'a>) -> Fallible<Referent<'a>> {
        if element.tag_name().name().ends_with("place") {
            let place = self.place(id, element)?;
            return Ok(Referent::Place(self.model.places.push(place)));
        }
        labels::refuse_special_transition(self.ledger, element)?;
        let mut transition = Transition::new(id, self.ledger.tag(element));
        transition.label = labels::name(element);
        let id = self.model.transitions.push(transition);
        self.data.transitions.push((id, element));
        Ok(Referent::Transition(id))
    }

    /// TAPAAL shares a node by its name, which is usually its ID too.
    fn declaration_of(&self, id: &'a str, element: Node<'a, 'a>) -> Option<(&'a str, Node<'a, 'a>)> {
        let shared = &self.declarations.shared;
        if shared.is_empty() {
            return None;
        }
        let by_name = labels::name(element).and_then(|name| shared.get_key_value(name.as_str()));
        let (&name, &declaration) = by_name.or_else(|| shared.get_key_value(id))?;
        declaration.tag_name().name().ends_with(element.tag_name().name()).then_some((name, declaration))
    }

    fn add_shared(&mut self, name: &'a str, declaration: Node<'a, 'a>, copy: Node<'a, 'a>) -> Fallible<Referent<'a>> {
        let target = match self.shared.get(name) {
            Some(&known) => known,
            None => self.add(name, declaration)?,
        };
        self.shared.insert(name, target);
        if let Referent::Place(place) = target {
            let copy = self.place(name, copy)?;
            refuse_differing_copy(&self.model.places[place], &copy)?;
        } else {
            labels::refuse_special_transition(self.ledger, copy)?;
        }
        Ok(target)
    }

    /// The node that an attribute names.
    pub fn target(&mut self, element: Node<'a, 'a>, attribute: &str) -> Fallible<Referent<'a>> {
        let id = self.ledger.required(element, attribute)?;
        self.scope.targets.get(id).map(|&(target, _)| target).ok_or_else(|| {
            let error = Diagnostic::error("dangling-reference", format!("this net has no place or transition `{id}`"));
            let mut known: Vec<_> = self.scope.targets.keys().copied().collect();
            known.sort_unstable();
            error.at(&xml::attribute_span(self.ledger.source, element, attribute)).suggest(id, known).into()
        })
    }

    fn resolve_references(&mut self) -> Fallible<()> {
        let source = self.ledger.source;
        for Placed { element, net } in std::mem::take(&mut self.scope.nodes) {
            let kind = element.tag_name().name();
            if !kind.starts_with("reference") {
                continue;
            }
            let refuse =
                |message: &str| Diagnostic::error("bad-reference", message).at(&xml::tag(source, element)).fail();
            let mut chain = vec![self.ledger.required(element, "id")?];
            let target = loop {
                match self.scope.targets[chain[chain.len() - 1]] {
                    _ if chain.len() > self.scope.targets.len() + 1 => return refuse("these references form a cycle"),
                    (Referent::Reference(next), reference) => {
                        self.target(reference.element, "ref")?;
                        chain.push(next);
                    }
                    (target, _) => break target,
                }
            };
            if matches!(target, Referent::Place(_)) != (kind == "referencePlace") {
                return refuse("a reference to a place must lead to a place, and one to a transition to a transition");
            }
            if let Referent::Place(place) = target {
                let copy = self.place(chain[0], element)?;
                refuse_differing_copy(&self.model.places[place], &copy)?;
                self.scope.on_subpage.insert((net.id(), place));
            }
            for id in chain {
                self.scope.targets.entry(id).and_modify(|node| node.0 = target);
            }
        }
        Ok(())
    }

    /// Components may use the same ID for different nodes. Those become `NET.ID`, as in TAPAAL.
    pub fn qualify_clashing_ids(&mut self, components: &[(Node<'a, 'a>, NetScope<'a>)]) {
        let mut uses = HashMap::<String, usize>::new();
        let places = self.model.places.iter().map(|place| &place.id);
        for id in places.chain(self.model.transitions.iter().map(|transition| &transition.id)) {
            *uses.entry_ref(id.as_str()).or_default() += 1;
        }
        for (net, scope) in components {
            for (&id, &(target, Placed { element, .. })) in &scope.targets {
                let is_own = !element.tag_name().name().starts_with("reference");
                if !is_own || uses.get(id).is_none_or(|&uses| uses < 2) || self.declaration_of(id, element).is_some() {
                    continue;
                }
                let qualified = format!("{}.{id}", id_of(*net));
                match target {
                    Referent::Place(place) => self.model.places[place].id = qualified,
                    Referent::Transition(transition) => self.model.transitions[transition].id = qualified,
                    _ => {}
                }
            }
        }
    }
}

fn id_of<'a>(element: Node<'a, 'a>) -> &'a str {
    element.attribute("id").unwrap_or("").trim()
}

/// A place that is drawn again may leave out its tokens and capacity, but cannot have others.
fn refuse_differing_copy(place: &Place, copy: &Place) -> Fallible<()> {
    let what = if !copy.tokens.is_empty() && copy.tokens.len() != place.tokens.len() {
        "marking"
    } else if copy.capacity.is_some() && copy.capacity != place.capacity {
        "capacity"
    } else {
        return Ok(());
    };
    let (id, line) = (&place.id, place.span.line());
    let error = unsupported(format!("this stands for the place `{id}` on line {line}, but has another {what}"));
    error.at(&copy.span).help(format!("state the {what} only there")).fail()
}
