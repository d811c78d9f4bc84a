//! What is known about the content that tools add to a net, and that the reader does not use.

use roxmltree::{Attribute, NS_XML_URI, Node};

use crate::diagnostic::Diagnostic;
use crate::read::xml::{self, SCHEMA_INSTANCE};

/// What an element was read as, which decides what else it may contain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    File,
    /// Or a page.
    Net,
    Place,
    Transition,
    Arc,
    /// A marking, an inscription or the like, or something inside one.
    Label,
    ToolData,
}

pub enum Meaning {
    /// It cannot change which runs the net has.
    Harmless,
    /// It means nothing by itself, so its content decides.
    Holds(Part),
    Ignored(Extension),
    /// It matters only if another transition has a different one.
    Priority(String),
    Colours,
    Unknown,
}

/// Something that would change the behaviour in its own tool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extension {
    Times,
    Priorities,
    Guards,
    Players,
    ToolData,
}

impl Extension {
    /// `first` describes where it was first seen.
    pub fn warning(self, first: &str) -> Diagnostic {
        let what = match self {
            Self::Times => "times",
            Self::Priorities => "priorities",
            Self::Guards => "data guards",
            Self::Players => "the players of a game",
            Self::ToolData => {
                let message = format!("this net has tool data that is not understood and is ignored, such as {first}");
                return Diagnostic::warning("ignored-extension", message)
                    .help("the verdicts are about the net without it; remove it if that is the net you mean");
            }
        };
        Diagnostic::warning("ignored-extension", format!("this net has {what}, which are ignored"))
            .help("the verdicts are about the net without them, where any enabled transition may fire")
    }
}

/// Elements and attributes that only say how something looks.
#[rustfmt::skip]
const LAYOUT: &[&str] = &[
    "angle", "arcpath", "dimension", "displayName", "fill", "font", "graphics", "height", "layout", "line",
    "markingOffsetX", "markingOffsetY", "nameOffsetX", "nameOffsetY", "offset", "orientation", "position", "positionX",
    "positionY", "rotation", "width", "x", "y",
];
const PROSE: &[&str] = &["name", "comment", "description", "documentation"];
const HIGH_LEVEL: &[&str] =
    &["hlinitialMarking", "hlinscription", "structure", "multiset", "colors", "colours", "valueTokens", "colorset"];

pub fn is_pnml_namespace(uri: &str) -> bool {
    ["://www.pnml.org/", "://www.informatik.hu-berlin.de/top/pnml"].iter().any(|home| uri.contains(home))
}

pub fn attribute(part: Part, element: Node, attribute: Attribute) -> Meaning {
    let (name, value) = (attribute.name(), attribute.value().trim());
    match (attribute.namespace(), part, name) {
        (Some(NS_XML_URI), ..) | (Some(SCHEMA_INSTANCE), _, "schemaLocation" | "noNamespaceSchemaLocation") => {
            Meaning::Harmless
        }
        (Some(_), Part::File | Part::Net | Part::Transition, _) => Meaning::Ignored(Extension::ToolData),
        (Some(_), ..) | (_, Part::Label, _) => Meaning::Unknown,
        (_, _, "id") | (_, Part::File | Part::Net, "version") | (_, Part::Net, "active") => Meaning::Harmless,
        (_, Part::ToolData, "tool" | "version" | "localNodeID" | "activity" | "rateDefinition") => Meaning::Harmless,
        // The parameters of a delay, which has its own warning.
        (_, Part::Transition, "value" | "a" | "b" | "c" | "mean" | "stddev" | "shape" | "scale" | "p")
            if element.has_attribute("distribution") =>
        {
            Meaning::Harmless
        }
        _ => annotation(part, name, || value.into()),
    }
}

/// `name` is missing if the element is of another namespace.
pub fn element(part: Part, name: Option<&str>, element: Node) -> Meaning {
    let local = element.tag_name().name();
    match (part, name) {
        (Part::ToolData, _) => tool_data(element),
        _ if HIGH_LEVEL.contains(&local) => Meaning::Colours,
        (_, None) => Meaning::Unknown,
        (_, Some("toolspecific" | "toolSpecific")) => Meaning::Holds(Part::ToolData),
        (_, Some("graphics")) => Meaning::Harmless,
        (Part::Label, _) => Meaning::Unknown,
        // An open net's interface, of which only an empty one changes nothing.
        (Part::File, Some("ports" | "port")) => Meaning::Holds(Part::File),
        // TAPAAL's settings. What they switch on shows in the net itself.
        (Part::File, Some("query" | "k-bound" | "feature")) => Meaning::Harmless,
        // Notes, and declarations that mean nothing until a node or an arc uses them.
        (
            Part::File | Part::Net,
            Some("labels" | "source" | "declaration" | "variables" | "definition" | "rateparameter" | "stategroup"),
        ) => Meaning::Harmless,
        // PIPE's list of colours.
        (Part::Net, Some("token" | "tokenclass")) if !element.has_attribute("place") => Meaning::Harmless,
        (Part::Place, Some("type")) => match value(element).to_lowercase().as_str() {
            "" | "dot" | "channel" | "normal" | "discrete" => Meaning::Harmless,
            _ if xml::child(element, "structure").is_some() => Meaning::Colours,
            _ => Meaning::Unknown,
        },
        _ => annotation(part, local, || value(element)),
    }
}

/// What some tools write as an element and others as an attribute.
fn annotation(part: Part, name: &str, value: impl Fn() -> String) -> Meaning {
    let unless = |neutral: &[&str], extension| {
        if neutral.contains(&value().replace(' ', "").as_str()) {
            Meaning::Harmless
        } else {
            Meaning::Ignored(extension)
        }
    };
    match (part, name) {
        _ if LAYOUT.contains(&name) || PROSE.contains(&name) => Meaning::Harmless,
        (Part::Net | Part::Place | Part::Transition, "label") => Meaning::Harmless,
        (Part::Place, "invariant") => unless(&["", "<inf"], Extension::Times),
        (Part::Transition | Part::ToolData, _) => match name {
            "invisible" | "rate" | "weight" | "infiniteServer" | "firingMode" => Meaning::Harmless,
            // Variables restrict nothing without a guard.
            "readVariable" | "writeVariable" => Meaning::Harmless,
            "delay" | "processingTime" | "distribution" | "interval" => Meaning::Ignored(Extension::Times),
            "timed" | "urgent" => unless(&["", "false"], Extension::Times),
            "time" => unless(&["", "0"], Extension::Times),
            "distributionType" => unless(&["IMMEDIATE"], Extension::Times),
            "guard" | "condition" => unless(&["", "true"], Extension::Guards),
            "player" => unless(&["0"], Extension::Players),
            "priority" => Meaning::Priority(value()),
            _ => Meaning::Unknown,
        },
        _ => Meaning::Unknown,
    }
}

/// Whether a child of a transition is a guard that can be false.
pub fn is_guard(label: Node) -> bool {
    let meaning = annotation(Part::Transition, label.tag_name().name(), || value(label));
    matches!(meaning, Meaning::Ignored(Extension::Guards))
}

/// A child of `toolspecific`.
fn tool_data(element: Node) -> Meaning {
    let name = element.attribute("key").unwrap_or(element.tag_name().name());
    let holder = element.parent_element();
    #[rustfmt::skip]
    let harmless: &[&str] = match holder.and_then(|holder| holder.attribute("tool")).unwrap_or("").trim() {
        "WoPeD" => &[
            "bounds", "displayProbabilityOn", "displayProbabilityPosition", "operator", "partnerLinks", "probability",
            "resources", "scale", "simulations", "subprocess", "timeUnit", "transitionResource", "treeHeightRight",
            "treePanelVisible", "treeWidth", "treeWidthRight", "overviewPanelVisible", "trigger", "variables",
            "verticalLayout",
        ],
        "Yasper" => &["collector", "connectionWeight", "cost", "emitor", "role", "roles", "tokenCaseSensitive"],
        "StochasticPetriNet" => &["distributionParameters", "executionPolicy", "timeUnit", "trainingData"],
        "nupn" => &["size", "structure"],
        "Tina" => &["color", "size"],
        "org.pnml.tool" => &["tokengraphics"],
        "org.pnml.tool.text" => &["info"],
        _ => &[],
    };
    // A transition's weight is its probability, but an arc's is a number of tokens.
    let is_on_transition =
        holder.and_then(|holder| holder.parent_element()).is_some_and(|node| node.tag_name().name() == "transition");
    if harmless.contains(&name) {
        return Meaning::Harmless;
    }
    match annotation(Part::ToolData, name, || value(element)) {
        Meaning::Harmless if !is_on_transition && !LAYOUT.contains(&name) && !PROSE.contains(&name) => Meaning::Unknown,
        Meaning::Priority(_) if !is_on_transition => Meaning::Ignored(Extension::Priorities),
        meaning => meaning,
    }
}

/// Whether unknown tool data names another firing rule, so that a verdict without it would be about another net.
pub fn changes_firing(node: Node, attribute: Option<Attribute>) -> bool {
    let is_rule = |word: &str| {
        let word = word.trim().to_lowercase();
        let word = word.trim_end_matches("arc").trim_end_matches("edge").trim_end_matches([' ', '-', '_']);
        ["inhibitor", "reset", "read", "equal", "capacity"].contains(&word)
    };
    let names_rule = |attribute: Attribute| is_rule(attribute.name()) || is_rule(attribute.value());
    let is_on_arc_or_place = node.ancestors().any(|outer| ["arc", "place"].contains(&outer.tag_name().name()));
    let mentions_rule = |inner: Node| {
        is_rule(inner.tag_name().name()) || inner.text().is_some_and(is_rule) || inner.attributes().any(names_rule)
    };
    is_on_arc_or_place && attribute.map_or_else(|| node.descendants().any(mentions_rule), names_rule)
}

/// TAPAAL's bounds on the age of a token, such as `[0,inf)`.
pub fn is_interval(text: &str) -> bool {
    text.starts_with(['[', '(']) && text.contains(',')
}

pub fn admits_every_age(text: &str) -> bool {
    // The two halves of a transport arc end in the same `:N`.
    let bounds = text.split(':').next().unwrap_or(text);
    bounds.replace(' ', "") == "[0,inf)"
}

/// What an element says: its `value`, or its first text. One that says it by its structure alone gives its markup.
fn value(element: Node) -> String {
    let text = element.descendants().find(|node| xml::is_written_text(*node)).and_then(|node| node.text());
    let is_markup = |node: &Node| !["text", "value", "graphics"].contains(&node.tag_name().name());
    match element.attribute("value").or(text) {
        Some(value) => value.trim().into(),
        None => xml::elements(element).find(is_markup).map_or(String::new(), |node| format!("<{:?}>", node.tag_name())),
    }
}
