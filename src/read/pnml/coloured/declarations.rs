//! Reads the sorts that a net declares. Only those that are used are read, so one that is beyond symmetric nets does no harm unused.

use std::rc::Rc;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use roxmltree::{Node, NodeId};

use super::sort::{Colour, Enumeration, Sort};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::read::gwdl::duplicate;
use crate::read::xml::{self, name};
use crate::source::Source;
use crate::words::{self, brief};

const MAX_ARITY: usize = 64;
/// Through declarations that refer to each other.
pub const MAX_DEPTH: usize = 200;

pub struct Declarations<'a> {
    pub source: &'a Arc<Source>,
    by_id: HashMap<&'a str, Node<'a, 'a>>,
    /// By the element that defines it.
    sorts: HashMap<NodeId, Sort>,
    /// The colour of each constant or part whose sort has been read.
    colours: HashMap<NodeId, Colour>,
    depth: usize,
}

impl<'a> Declarations<'a> {
    pub fn of(source: &'a Arc<Source>, net: Node<'a, 'a>) -> Fallible<Self> {
        let mut by_id = HashMap::new();
        for element in net.descendants().filter(|&it| name(it) == "declarations").flat_map(|list| list.descendants()) {
            if let Some(id) = element.attribute("id").map(str::trim)
                && let Some(first) = by_id.insert(id, element)
            {
                return duplicate("declaration", id, &xml::tag(source, first), &xml::tag(source, element));
            }
        }
        Ok(Self { source, by_id, sorts: HashMap::new(), colours: HashMap::new(), depth: 0 })
    }

    pub fn refuse<T>(&self, element: Node, why: impl Into<String>) -> Fallible<T> {
        Diagnostic::error("bad-colour", why).at(&xml::tag(self.source, element)).fail()
    }

    pub fn beyond<T>(&self, element: Node, what: &str) -> Fallible<T> {
        let message =
            format!("`{}` is not {what} of symmetric nets, and no other coloured nets are read", brief(name(element)));
        let help = "use finite sorts, such as enumerations, ranges and their products, or unfold the net first";
        Diagnostic::error("coloured-net", message).at(&xml::tag(self.source, element)).help(help).fail()
    }

    pub fn too_large<T>(&self, element: Node, message: String) -> Fallible<T> {
        Diagnostic::error("input-limit", message).at(&xml::tag(self.source, element)).fail()
    }

    /// The declaration that an attribute names.
    pub fn referent(&self, element: Node<'a, 'a>, attribute: &str) -> Fallible<Node<'a, 'a>> {
        let id = xml::required(self.source, element, attribute)?;
        self.by_id.get(id).copied().ok_or_else(|| {
            let mut known = Vec::from_iter(self.by_id.keys().copied());
            known.sort_unstable();
            let error = Diagnostic::error("dangling-reference", format!("this net does not declare `{}`", brief(id)));
            error.at(&xml::attribute_span(self.source, element, attribute)).suggest(id, known).into()
        })
    }

    pub fn only_child(&self, parent: Node<'a, 'a>) -> Fallible<Node<'a, 'a>> {
        match xml::elements(parent).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            _ => self.refuse(parent, format!("`{}` needs exactly one element", brief(name(parent)))),
        }
    }

    /// The sort that is the only child of an element.
    pub fn sort_in(&mut self, parent: Node<'a, 'a>) -> Fallible<Sort> {
        self.sort(self.only_child(parent)?)
    }

    pub fn sort(&mut self, element: Node<'a, 'a>) -> Fallible<Sort> {
        if let Some(known) = self.sorts.get(&element.id()) {
            return Ok(known.clone());
        }
        if self.depth == MAX_DEPTH {
            return self.too_large(element, format!("sorts refer to themselves, or nest more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let sort = match name(element) {
            "dot" => Sort::Dot,
            "bool" => Sort::Bool,
            "usersort" => match self.referent(element, "declaration")? {
                named if name(named) == "namedsort" => self.sort_in(named)?,
                other => self.sort(other)?,
            },
            "finiteintrange" => Sort::Range(self.integer(element, "start")?, self.integer(element, "end")?),
            "cyclicenumeration" | "finiteenumeration" => self.enumeration(element, xml::elements(element), None)?,
            "partition" => self.partition(element)?,
            "productsort" => {
                Sort::product(xml::elements(element).map(|factor| self.sort(factor)).collect::<Fallible<_>>()?)
            }
            _ => return self.beyond(element, "a sort"),
        };
        self.depth -= 1;
        if sort.size() == 0 || matches!(sort, Sort::Range(start, end) if start > end) {
            return self.refuse(element, "this sort has no colour");
        }
        self.limit(element, &sort)?;
        self.sorts.insert(element.id(), sort.clone());
        Ok(sort)
    }

    pub fn limit(&self, element: Node, sort: &Sort) -> Fallible<()> {
        if sort.arity() > MAX_ARITY || sort.size() == u64::MAX {
            return self
                .too_large(element, format!("a sort must have fewer than 2^64 colours, of at most {MAX_ARITY} parts"));
        }
        Ok(())
    }

    pub fn integer(&self, element: Node<'a, 'a>, attribute: &str) -> Fallible<i64> {
        let text = xml::required(self.source, element, attribute)?;
        text.parse().or_else(|_| {
            let message = format!("`{attribute}` must be a whole number of 64 bits, not `{}`", brief(text));
            Diagnostic::error("bad-number", message).at(&xml::attribute_span(self.source, element, attribute)).fail()
        })
    }

    /// Its colours go by their names if those tell them apart, and else by their IDs.
    fn enumeration(
        &mut self,
        element: Node<'a, 'a>,
        members: impl Iterator<Item = Node<'a, 'a>>,
        parts: Option<(Sort, Rc<[Colour]>)>,
    ) -> Fallible<Sort> {
        let (mut ids, mut names) = (Vec::new(), Vec::new());
        for (member, colour) in members.zip(0..) {
            if name(member) != if parts.is_some() { "partitionelement" } else { "feconstant" } {
                return self.refuse(member, format!("`{}` cannot contain `{}`", name(element), brief(name(member))));
            }
            ids.push(xml::required(self.source, member, "id")?);
            names
                .extend(member.attribute("name").map(str::trim).filter(|name| !name.is_empty() && !name.contains(',')));
            self.colours.insert(member.id(), colour);
        }
        let names = if HashSet::<&&str>::from_iter(&names).len() == ids.len() { names } else { ids };
        let id = element.ancestors().find_map(|outer| outer.attribute("id")).unwrap_or("").into();
        Ok(Sort::Enumeration(Enumeration { id, names: names.into_iter().map(String::from).collect(), parts }.into()))
    }

    fn partition(&mut self, element: Node<'a, 'a>) -> Fallible<Sort> {
        let Some(first) = xml::elements(element).next() else {
            return self.refuse(element, "a partition needs a sort");
        };
        let (whole, parts, mut part_of) = (self.sort(first)?, || xml::elements(element).skip(1), Vec::new());
        for (part, number) in parts().zip(0..) {
            for member in xml::elements(part) {
                let constant =
                    if name(member) == "useroperator" { self.referent(member, "declaration")? } else { member };
                match self.constant(constant)? {
                    (colour, sort) if sort == whole => part_of.push((colour, number)),
                    (_, sort) => return self.mismatch(member, &sort, &whole),
                }
            }
        }
        part_of.sort_unstable();
        if !part_of.iter().map(|member| member.0).eq(0..whole.size()) {
            let colours = words::count(whole.size(), "colour");
            return self.refuse(
                element,
                format!("each of the {colours} of `{}` must be in one part", brief(&whole.to_string())),
            );
        }
        self.enumeration(element, parts(), Some((whole, part_of.into_iter().map(|member| member.1).collect())))
    }

    /// Of an enumeration, a partition or a range.
    pub fn constant(&mut self, element: Node<'a, 'a>) -> Fallible<(Colour, Sort)> {
        if name(element) == "finiteintrangeconstant" {
            return match (self.integer(element, "value")?, self.sort_in(element)?) {
                (value, sort @ Sort::Range(start, end)) if (start..=end).contains(&value) => {
                    Ok((value.abs_diff(start), sort))
                }
                (value, sort) => self.refuse(element, format!("{value} is not in `{}`", brief(&sort.to_string()))),
            };
        }
        let parent = element.parent_element().filter(|_| ["feconstant", "partitionelement"].contains(&name(element)));
        let sort = parent.map(|parent| self.sort(parent)).transpose()?;
        self.colours.get(&element.id()).copied().zip(sort).map_or_else(|| self.beyond(element, "a constant"), Ok)
    }

    pub fn mismatch<T>(&self, element: Node, found: &Sort, wanted: &Sort) -> Fallible<T> {
        let [found, wanted] = [found, wanted].map(|sort| brief(&sort.to_string()));
        self.refuse(element, format!("this is of sort `{found}`, where `{wanted}` is needed"))
    }
}
