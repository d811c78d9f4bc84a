//! Reads the structure of a GWorkflowDL document.

mod strays;

use std::sync::Arc as Shared;

use hashbrown::{HashMap, HashSet};
use roxmltree::Node;

use super::draft::{Draft, DraftArc};
use super::payload;
use super::settings::{Owner, Setting, properties};
use super::xml::{self, named};
use crate::diagnostic::{Diagnostic, Fallible, closest};
use crate::lint::Warnings;
use crate::model::{
    ArcKind, Calendar, Call, CapacityRule, FinishRule, Language, Model, Operation, Place, PlaceId, TokenKind,
    TokenType, Transition, TransitionId, Variable,
};
use crate::source::{Source, Span};
use crate::xpath::{Expression, Namespaces, Value, WORKFLOW_NAMESPACE};

pub const ARCS: [&str; 4] = ["readPlace", "inputPlace", "writePlace", "outputPlace"];
const ENGINE_PROPERTIES: [&str; 3] = ["workflowInputPlace", "workflowOutputPlace", "faultManagementPolicy"];

pub fn is_ours(element: Node) -> bool {
    element.tag_name().namespace().is_none_or(|uri| uri.is_empty() || uri == WORKFLOW_NAMESPACE)
}

pub fn read(source: &Shared<Source>, root: Node) -> Fallible<Draft> {
    let mut model = Model::new(root.attribute("ID").unwrap_or(""), Language::GWorkflowDl, xml::tag(source, root));
    model.capacity_rule = CapacityRule::BeforeTaking;
    model.finish_rule = FinishRule::Dataflow;
    model.token_kind = TokenKind::Coloured;
    let mut reader = Reader {
        source,
        draft: Draft::new(model),
        places: HashMap::new(),
        stated: HashSet::new(),
        warnings: Warnings::default(),
    };
    let children = reader.children(root, &["owl", "description", "property", "place", "transition"])?;
    for element in named(&children, "property") {
        reader.property(Owner::Workflow, element)?;
    }
    for element in named(&children, "place") {
        reader.place(element)?;
    }
    let mut transitions = HashMap::new();
    for element in named(&children, "transition") {
        let id = xml::required(source, element, "ID")?;
        if let Some(first) = transitions.insert(id, element) {
            return duplicate("transition", id, &xml::tag(source, first), &xml::tag(source, element));
        }
        reader.transition(id, element)?;
    }
    reader.draft.model.diagnostics.extend(reader.warnings.finish());
    Ok(reader.draft)
}

pub fn duplicate<T>(kind: &str, id: &str, first: &Span, second: &Span) -> Fallible<T> {
    let error = Diagnostic::error("duplicate-id", format!("there are two {kind}s with the ID `{id}`"));
    error.at(second).help(format!("the first is on line {}; rename one of them", first.line())).fail()
}

struct Reader<'a> {
    source: &'a Shared<Source>,
    draft: Draft,
    places: HashMap<&'a str, PlaceId>,
    stated: HashSet<(Owner, &'a str)>,
    warnings: Warnings,
}

impl<'a> Reader<'a> {
    fn tag(&self, element: Node) -> Span {
        xml::tag(self.source, element)
    }

    fn children<'i>(&self, parent: Node<'a, 'i>, allowed: &[&str]) -> Fallible<Vec<Node<'a, 'i>>> {
        let children = xml::children(self.source, parent, allowed, is_ours)?;
        strays::content(self.source, parent)?;
        Ok(children)
    }

    fn attributes(&mut self, element: Node, known: &[&'static str]) -> Fallible<()> {
        strays::attributes(self.source, element, known, &mut self.warnings)
    }

    fn property(&mut self, owner: Owner, element: Node<'a, '_>) -> Fallible<()> {
        self.children(element, &[])?;
        let name = xml::required(self.source, element, "name")?;
        if name.starts_with("check.") || ENGINE_PROPERTIES.contains(&name) {
            self.attributes(element, &["name"])?;
        }
        let text = xml::text(element);
        let model = &mut self.draft.model;
        match (owner, name) {
            (Owner::Workflow, "status") => model.has_all_inputs = true,
            (Owner::Workflow, "faultManagementPolicy") => {
                model.continues_after_failure = text.trim().eq_ignore_ascii_case("continueOnActivityTerminated");
                if let Some(meant) =
                    closest(text.trim(), ["continueOnActivityTerminated"]).filter(|_| !model.continues_after_failure)
                {
                    self.warnings.add("misspelt-name", &xml::text_span(self.source, element), || {
                        (format!("the policy `{}` is ignored", text.trim()), format!("did you mean `{meant}`?"))
                    });
                }
            }
            (Owner::Place(place), "workflowInputPlace") => model.places[place].is_input = true,
            (Owner::Place(place), "workflowOutputPlace") => model.places[place].is_output = true,
            _ if name.starts_with("check.") && !self.stated.insert((owner, name)) => {
                let error =
                    Diagnostic::error("bad-setting", format!("`{name}` is stated twice")).at(&self.tag(element));
                return error.help("keep one; the items of a list are separated by `;`").fail();
            }
            _ if name.starts_with("check.") => self.draft.settings.push(Setting {
                owner,
                key: name["check.".len()..].into(),
                key_span: xml::attribute_span(self.source, element, "name"),
                items: properties::split_list(&text, &xml::text_span(self.source, element)),
                namespaces: namespaces(element),
            }),
            _ if ENGINE_PROPERTIES.contains(&name) => {
                let owner = if name == "faultManagementPolicy" { "the workflow" } else { "a place" };
                self.warnings.add("misplaced-property", &self.tag(element), || {
                    (format!("the property `{name}` is ignored here"), format!("move it to {owner}"))
                });
            }
            _ => self.spell_property(name, element),
        }
        Ok(())
    }

    fn spell_property(&mut self, name: &str, element: Node) {
        let (first, rest) = name.split_once(['.', '_', '-', ':']).unwrap_or((name, ""));
        let as_check =
            closest(first, ["check"]).filter(|_| properties::is_known(rest)).map(|_| format!("check.{rest}"));
        let meant = closest(name, ENGINE_PROPERTIES).map(String::from).or(as_check);
        if let Some(meant) = meant {
            self.warnings.add("misspelt-name", &xml::attribute_span(self.source, element, "name"), || {
                (format!("the property `{name}` is ignored"), format!("did you mean `{meant}`?"))
            });
        }
    }

    fn place(&mut self, element: Node<'a, '_>) -> Fallible<()> {
        let id = xml::required(self.source, element, "ID")?;
        let index = self.draft.model.places.next_idx();
        let mut place = Place::new(id, self.tag(element));
        if let Some(first) = self.places.insert(id, index) {
            return duplicate("place", id, &self.draft.model.places[first].span, &place.span);
        }
        self.attributes(element, &["capacity"])?;
        if let Some(text) = element.attribute("capacity") {
            place.capacity =
                Some(xml::count(text, "a capacity", || xml::attribute_span(self.source, element, "capacity"))?);
        }
        let children = self.children(element, &["owl", "description", "property", "tokenClass", "token"])?;
        for class in named(&children, "tokenClass") {
            strays::misplaced(self.source, class)?;
        }
        if let Some(name) = named(&children, "tokenClass").find_map(|class| class.attribute("type")) {
            place.token_type = token_type(name);
        }
        for token in named(&children, "token") {
            place.tokens.push(self.token(token)?, 1);
        }
        self.draft.model.places.push(place);
        self.draft.model.extents.push((self.source.span(element.range()), Owner::Place(index)));
        named(&children, "property").try_for_each(|property| self.property(Owner::Place(index), property))
    }

    fn token(&mut self, element: Node<'a, '_>) -> Fallible<Value> {
        let mut contents = self.children(element, &["property", "data", "control"])?;
        self.attributes(element, &[])?;
        for property in named(&contents, "property") {
            strays::misplaced(self.source, property)?;
        }
        contents.retain(|child| child.tag_name().name() != "property");
        let has_text = !xml::text(element).trim().is_empty();
        // Another tool's element could be a payload that lacks its `data`.
        let has_foreign_element = !xml::elements(element).all(is_ours);
        let bad_token = |message: &str, span: Span| Diagnostic::error("bad-token", message).at(&span).fail();
        match contents[..] {
            [] if !has_text && !has_foreign_element => Ok(Value::Unknown),
            [data] if !has_text && data.tag_name().name() == "data" => Ok(payload::value(data)),
            [control] if !has_text && xml::elements(control).next().is_none() => match xml::text(control).trim() {
                "true" | "1" => Ok(Value::control(true)),
                "false" | "0" => Ok(Value::control(false)),
                _ => bad_token("a control token is `true`, `false`, `1` or `0`", xml::text_span(self.source, control)),
            },
            _ => bad_token("a token holds one `data` element, one `control` element, or nothing", self.tag(element)),
        }
    }

    fn transition(&mut self, id: &str, element: Node<'a, '_>) -> Fallible<()> {
        let index = self.draft.model.transitions.next_idx();
        let mut transition = Transition::new(id, self.tag(element));
        self.attributes(element, &[])?;
        let children = self
            .children(element, &[&ARCS[..], &["owl", "description", "property", "condition", "operation"]].concat())?;
        for &arc in children.iter().filter(|child| ARCS.contains(&child.tag_name().name())) {
            self.arc(index, &mut transition, arc)?;
        }
        for condition in named(&children, "condition") {
            self.children(condition, &[])?;
            self.attributes(condition, &[])?;
            let (text, span) = (xml::text(condition), xml::text_span(self.source, condition));
            // GWES drops an empty condition.
            if !text.trim().is_empty() {
                transition.conditions.push(Expression::parse(&text, &span, &namespaces(condition))?);
            }
        }
        for operation in named(&children, "operation") {
            if transition.operation.is_some() {
                let error = Diagnostic::error("unknown-element", format!("`{id}` has a second `operation`"));
                return error.at(&self.tag(operation)).help("give each operation a transition of its own").fail();
            }
            strays::misplaced(self.source, operation)?;
            transition.operation = Some(Operation { call: self.call(operation) });
        }
        self.draft.model.transitions.push(transition);
        self.draft.model.extents.push((self.source.span(element.range()), Owner::Transition(index)));
        named(&children, "property").try_for_each(|property| self.property(Owner::Transition(index), property))
    }

    fn arc(&mut self, index: TransitionId, transition: &mut Transition, element: Node<'a, '_>) -> Fallible<()> {
        for property in named(&self.children(element, &["owl", "description", "property"])?, "property") {
            strays::misplaced(self.source, property)?;
        }
        let id = xml::required(self.source, element, "placeID")?;
        self.attributes(element, &["placeID", "edgeExpression"])?;
        let place = match self.places.get(id) {
            Some(&place) => place,
            None => self.draft.model.place_named(id, &xml::attribute_span(self.source, element, "placeID"))?,
        };
        let text = element.attribute("edgeExpression").map(str::trim).filter(|text| !text.is_empty());
        let text_span = xml::attribute_span(self.source, element, "edgeExpression");
        let kind = match element.tag_name().name() {
            "readPlace" => ArcKind::Read,
            "inputPlace" => ArcKind::Input,
            "writePlace" => ArcKind::Write(None),
            _ => ArcKind::Output(crate::model::Written::Control),
        };
        let mut arc = DraftArc { transition: index, kind, place, span: self.tag(element), value: None };
        match text {
            Some(name) if matches!(arc.kind, ArcKind::Read | ArcKind::Input) => {
                self.bind(transition, name, place, &text_span)
            }
            Some(text) => arc.value = Some((text.into(), text_span, namespaces(element))),
            None => {}
        }
        self.draft.arcs.push(arc);
        Ok(())
    }

    fn bind(&mut self, transition: &mut Transition, name: &str, place: PlaceId, span: &Span) {
        match transition.variables.iter_mut().find(|variable| variable.name == name) {
            None => transition.variables.push(Variable { name: name.into(), place, span: span.clone() }),
            Some(variable) if variable.place == place => {}
            Some(variable) => {
                let places = &self.draft.model.places;
                let (first, last) = (&places[variable.place].id, &places[place].id);
                self.warnings.add("variable-bound-twice", span, || {
                    let message = format!(
                        "`{name}` is bound from both `{first}` and `{last}`, and only the value from `{last}` is used"
                    );
                    (message, "give the variables different names; to require equal values, add a condition".into())
                });
                variable.place = place;
            }
        }
    }

    fn call(&self, operation: Node) -> Option<Call> {
        let is_selected = |node: &Node| matches!(node.attribute("selected").map(str::trim), Some("true" | "1"));
        let candidate =
            operation.descendants().filter(|node| node.tag_name().name() == "operationCandidate").find(is_selected)?;
        let file = candidate.attribute("operationName")?.trim().into();
        matches!(candidate.attribute("type")?.trim(), "workflow" | "sdpa/workflow")
            .then(|| Call { file, span: xml::attribute_span(self.source, candidate, "operationName") })
    }
}

fn namespaces(element: Node) -> Namespaces {
    element.namespaces().filter_map(|namespace| Some((namespace.name()?.into(), namespace.uri().into()))).collect()
}

/// `name` is an XML Schema type, with or without its prefix or namespace.
fn token_type(name: &str) -> TokenType {
    match name.trim().rsplit([':', '#', '}', '.']).next().unwrap_or("").to_ascii_lowercase().as_str() {
        "boolean" | "bool" => TokenType::Boolean,
        "int" | "integer" | "long" | "short" | "byte" | "negativeinteger" | "nonpositiveinteger" => {
            TokenType::Integer { least: None }
        }
        "nonnegativeinteger" | "unsignedint" | "unsignedlong" | "unsignedshort" | "unsignedbyte" => {
            TokenType::Integer { least: Some(0) }
        }
        "positiveinteger" => TokenType::Integer { least: Some(1) },
        "date" => TokenType::Calendar(Calendar::Date),
        "time" => TokenType::Calendar(Calendar::Time),
        "datetime" | "datetimestamp" => TokenType::Calendar(Calendar::DateTime),
        _ => TokenType::Any,
    }
}
