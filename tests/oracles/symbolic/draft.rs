//! A workflow under construction.

use std::collections::BTreeSet;
use std::fmt::Write;

#[derive(Default)]
pub struct Draft {
    /// Lines of a settings file.
    pub settings: String,
    pub places: Vec<String>,
    pub transitions: Vec<Transition>,
    /// The elements of the places, and the workflow's properties.
    head: String,
    inputs: Vec<String>,
}

#[derive(Default)]
pub struct Transition {
    pub id: String,
    /// Each variable, with its place.
    pub bound: Vec<(String, String)>,
    pub is_operation: bool,
    has_result: bool,
    mentioned: BTreeSet<String>,
    body: String,
}

impl Draft {
    pub fn property(&mut self, name: &str, value: &str) {
        let _ = writeln!(self.head, "<property name='{name}'>{value}</property>");
    }

    pub fn place(&mut self, id: &str, tokens: &[&str], capacity: Option<usize>) {
        let capacity = capacity.map_or(String::new(), |most| format!(" capacity='{most}'"));
        let tokens = String::from_iter(tokens.iter().map(|value| format!("<token><data>{value}</data></token>")));
        let _ = writeln!(self.head, "<place ID='{id}'{capacity}>{tokens}</place>");
        self.places.push(id.into());
    }

    pub fn input(&mut self, id: &str) {
        let _ = writeln!(self.head, "<place ID='{id}'><property name='workflowInputPlace'>true</property></place>");
        self.places.push(id.into());
        self.inputs.push(id.into());
    }

    pub fn transition(&mut self) -> &mut Transition {
        let id = format!("t{}", self.transitions.len());
        self.transitions.push_mut(Transition { id, ..Transition::default() })
    }

    pub fn text(&self) -> String {
        format!(
            "<workflow>\n{}{}</workflow>\n",
            self.head,
            String::from_iter(self.transitions.iter().map(Transition::text))
        )
    }

    /// The settings, with a list for each unknown value.
    pub fn stating(&self, mut list: impl FnMut() -> String) -> String {
        let results = self.transitions.iter().filter(|transition| transition.has_result);
        let results = results.map(|transition| format!("transition.{}.result.r", transition.id));
        let keys = self.inputs.iter().map(|place| format!("place.{place}.input")).chain(results);
        self.settings.clone() + &String::from_iter(keys.map(|key| format!("{key} = {}\n", list())))
    }
}

impl Transition {
    pub fn takes(&mut self, place: &str, variable: &str) -> &mut Self {
        self.bound.push((variable.into(), place.into()));
        self.arc("input", place, variable)
    }

    pub fn puts(&mut self, place: &str, value: &str) -> &mut Self {
        self.mention(value).arc("output", place, value)
    }

    pub fn writes(&mut self, place: &str, value: &str) -> &mut Self {
        self.mention(value).arc("write", place, value)
    }

    pub fn when(&mut self, condition: &str) -> &mut Self {
        let _ = write!(self.body, "<condition>{}</condition>", condition.replace('<', "&lt;"));
        self.mention(condition)
    }

    fn arc(&mut self, kind: &str, place: &str, expression: &str) -> &mut Self {
        let _ = write!(
            self.body,
            "<{kind}Place placeID='{place}' edgeExpression=\"{}\"/>",
            expression.replace('<', "&lt;")
        );
        self
    }

    /// `$r` is the result, and `$x` and `$y` are read from the places of these names.
    fn mention(&mut self, expression: &str) -> &mut Self {
        self.has_result |= expression.contains("$r");
        self.is_operation |= self.has_result;
        for name in ["x", "y"] {
            if expression.contains(&format!("${name}")) && self.mentioned.insert(name.into()) {
                self.arc("read", name, name);
            }
        }
        self
    }

    fn text(&self) -> String {
        let operation = if self.is_operation { "<operation/>" } else { "" };
        format!("<transition ID='{}'>{}{operation}</transition>\n", self.id, self.body)
    }
}
