//! The variables and guards of a net with data, in the PNML of ProM.

use crate::diagnostic::Fallible;
use crate::model::{ByTransition, DataGuard, Domain, Global, Model};
use crate::read::PromSpelling;
use crate::report::xml_text;

/// What the data adds to a document, as XML.
pub struct DataMarkup {
    pub guards: ByTransition<GuardMarkup>,
    pub variables: String,
}

/// What it adds to one `transition`.
#[derive(Clone, Default)]
pub struct GuardMarkup {
    pub attribute: String,
    pub children: String,
}

impl DataMarkup {
    pub fn of(model: &Model) -> Fallible<Self> {
        let (spelling, mut guards) = (PromSpelling::new(&model.globals), model.by_transition(GuardMarkup::default()));
        for (transition, markup) in model.transitions.iter().zip(&mut guards) {
            let Some(DataGuard { test, writes }) = &transition.guard else { continue };
            if let Some(test) = test {
                markup.attribute = format!(" guard=\"{}\"", xml_text(&spelling.of(test)?));
            }
            for &index in writes {
                markup.children += &format!("<writeVariable>{}</writeVariable>", xml_text(&model.globals[index].name));
            }
        }
        let mut variables: String = model.globals.iter().map(variable).collect();
        if !variables.is_empty() {
            variables = format!("    <variables>\n{variables}    </variables>\n");
        }
        Ok(Self { guards, variables })
    }
}

fn variable(global: &Global) -> String {
    let (class, least, most) = match global.domain {
        Domain::Boolean => ("Boolean", None, None),
        Domain::Text => ("String", None, None),
        Domain::Number { is_integer, least, most } => (if is_integer { "Long" } else { "Double" }, least, most),
    };
    let bound = |key: &str, bound: Option<f64>| bound.map_or(String::new(), |bound| format!(" {key}=\"{bound}\""));
    format!(
        "      <variable type=\"java.lang.{class}\"{}{} initialValue=\"{}\"><name>{}</name></variable>\n",
        bound("minValue", least),
        bound("maxValue", most),
        xml_text(&global.initial.to_string()),
        xml_text(&global.name)
    )
}
