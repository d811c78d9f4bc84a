//! Parses what a formula says of places, transitions and values.

use super::extent::{Followed, xpath_length};
use super::formula::{PATTERN_WORDS, Parser, Until};
use super::probe::{self, Tested};
use crate::diagnostic::{Diagnostic, Fallible, closest};
use crate::model::{Comparison, Formula, Model, PlaceId, Query, Steps, TransitionId};
use crate::source::Span;
use crate::words;
use crate::xpath::Expression;

const ATOMS: [&str; 9] = ["tokens", "marked", "enabled", "running", "value", "finished", "deadlock", "true", "false"];

/// A test is of the values that a step takes, so it picks out starts.
fn steps_of(transition: TransitionId, test: Option<Query>) -> Formula {
    let step = Formula::Step(Steps { transitions: vec![transition], are_ends: test.is_none() });
    Formula::conjunction(test.map(Formula::State).into_iter().chain([step]))
}

fn token_on(place: PlaceId, test: Option<Query>) -> Query {
    Query::conjunction([Query::marked(place)].into_iter().chain(test))
}

/// An ID may itself hold the word `when`, so the longest that is known wins.
fn before_when(written: &str, is_known: impl Fn(&str) -> bool) -> &str {
    let is_word = |&at: &usize| {
        let goes_on = written[at + "when".len()..].starts_with(|next: char| next.is_alphanumeric() || next == '_');
        written[..at].ends_with(char::is_whitespace) && !goes_on
    };
    let starts = written.match_indices("when").map(|(at, _)| at).filter(is_word);
    let names: Vec<&str> = starts.map(|at| written[..at].trim_end()).chain([written]).collect();
    names.iter().copied().rfind(|name| is_known(name)).unwrap_or(names[0])
}

/// Whether the text after a name goes on as it would after a number or a payload.
fn is_comparison(rest: &str) -> bool {
    let rest = rest.trim_start();
    rest.starts_with(['<', '>', '=', '+', '/']) || rest.starts_with("!=")
}

fn count_or_value(place: &str) -> String {
    format!("{}; `tokens({place})` is only the number of tokens", Comparison::VALUE_HELP)
}

impl<'p> Parser<'p> {
    pub fn primary(&mut self) -> Fallible<Formula> {
        let (word, from) = (self.peek_word(), self.at);
        // Brackets may hold a formula, or one side of a comparison.
        if self.rest().starts_with('(') && self.sum().is_err() {
            self.at = from + 1;
            let inner = self.implication(Until::Taken)?;
            return self.expect(")").map(|()| inner);
        }
        self.at = from;
        let has_argument = self.text[from + word.len()..].trim_start().starts_with('(');
        if let Some(coloured) = self.about_coloured_node(word) {
            return Ok(coloured);
        }
        self.at = from;
        if self.is_pattern && has_argument && self.eat("fires") {
            let (id, test) =
                self.tested_argument(Model::find_transition, Model::transition_named, Tested::Transition)?;
            let test = if test.is_some() { test } else { self.when(Tested::Transition(id), Followed::ByPattern)? };
            return Ok(steps_of(id, test));
        }
        if self.is_pattern
            && !(has_argument && ATOMS[..5].contains(&word))
            && let Some(named) = self.bare_id()?
        {
            return Ok(named);
        }
        if word == "tokens" || self.rest().starts_with(|first: char| first.is_ascii_digit() || "(-".contains(first)) {
            return self.comparison().map(Formula::State);
        }
        self.at += word.len();
        Ok(Formula::State(match word {
            "true" | "false" => Query::constant(word == "true"),
            "finished" => self.goal.completion(),
            "deadlock" => self.goal.deadlock(),
            "marked" => {
                let (id, mut test) = self.tested_argument(Model::find_place, Model::place_named, Tested::Place)?;
                if self.is_pattern && test.is_none() {
                    test = self.when(Tested::Place(id), Followed::ByPattern)?;
                }
                token_on(id, test)
            }
            "value" => {
                self.expect("(")?;
                let test = self.test(Tested::NamedPlaces, Followed::ByBracket)?;
                self.expect(")")?;
                test
            }
            "running" => {
                let id = self.argument(Model::transition_named)?;
                self.running.push((id, self.span(from..self.at)));
                Query::Running(id)
            }
            "enabled" => {
                match self.tested_argument(Model::find_transition, Model::transition_named, Tested::Transition)? {
                    (_, Some(test)) => test,
                    (id, None) if self.model.trigger(id).is_some() => Query::Ready(id),
                    (id, None) => Query::Enabled(id),
                }
            }
            _ => {
                self.at = from;
                return self.unknown_word(word).fail();
            }
        }))
    }

    /// A node of a coloured net stands for any of its colours or bindings.
    fn about_coloured_node(&mut self, word: &'p str) -> Option<Formula> {
        let model = Some(self.model).filter(|model| model.colouring.is_some())?;
        let quoted = self.quoted().ok()?;
        self.at += if quoted.is_some() { 0 } else { word.len() };
        let (atom, name) = match quoted {
            None if self.rest().starts_with('(') => (word, self.argument(|_, name, _| Ok(name.to_owned())).ok()?),
            _ if self.is_pattern => ("", quoted.unwrap_or(word).to_owned()),
            _ => return None,
        };
        match (atom, model.find_coloured_place(&name), model.find_coloured_transition(&name)) {
            ("marked", Some(places), _) | ("", Some(places), None) => {
                Some(Formula::State(Query::disjunction(places.into_iter().map(Query::marked))))
            }
            ("enabled", _, Some(all)) => Some(Formula::State(Query::disjunction(all.into_iter().map(Query::Enabled)))),
            ("fires", _, Some(transitions)) | ("", None, Some(transitions)) if self.is_pattern => {
                Some(Formula::step(&Steps { transitions, are_ends: true }))
            }
            _ => None,
        }
    }

    fn unknown_word(&mut self, word: &str) -> Diagnostic {
        let error = self.expected("a condition");
        let next = self.text[self.at + word.len()..].split_whitespace().next().unwrap_or("");
        match word {
            _ if self.rest().starts_with('$') => error.help(Comparison::VALUE_HELP),
            _ if next == "when" => error.help("outside a pattern, write `enabled(t when …)` or `marked(p when …)`"),
            _ if self.model.find_place(word).is_some() && is_comparison(next) => error.help(count_or_value(word)),
            _ if let Some(meant) = closest(next, PATTERN_WORDS).filter(|_| !self.is_pattern) => {
                error.help(format!("if this is a pattern, write `{meant}` for `{}`", words::brief(next)))
            }
            _ if self.model.place_named(word, self.span).is_ok() => error.help(format!("write `marked({word})`, which is true while it has a token")),
            _ if self.model.find_transition(word).is_some() => error.help(format!("write `enabled({word})` or `running({word})`")),
            _ => error.help("the conditions are `marked(p)`, `tokens(p) <= 1`, `enabled(t)`, `running(t)`, `value($p > 5)`, `finished` and `deadlock`").suggest(word, ATOMS),
        }
    }

    /// A transition stands for its steps, and a place for having a token.
    fn bare_id(&mut self) -> Fallible<Option<Formula>> {
        let (word, from, model) = (self.peek_word(), self.at, self.model);
        let quoted = self.quoted()?;
        let name = quoted.unwrap_or(word);
        let end = if quoted.is_some() { self.at } else { from + word.len() };
        let span = self.span(from..end);
        let named = match (model.find_transition(name), model.find_place(name)) {
            (Some(_), Some(_)) => {
                let error = self.error(format!("`{name}` is both a place and a transition"), from..end);
                return error.help(format!("write `marked({name})` or `fires({name})`")).fail();
            }
            (Some(id), _) => {
                self.at = end;
                steps_of(id, self.when(Tested::Transition(id), Followed::ByPattern)?)
            }
            (_, Some(_)) if is_comparison(&self.text[end..]) => {
                let error = self.error(format!("`{name}` is a place, which cannot be compared"), from..end);
                return error.help(count_or_value(name)).fail();
            }
            (_, Some(id)) => {
                self.at = end;
                Formula::State(token_on(id, self.when(Tested::Place(id), Followed::ByPattern)?))
            }
            _ if quoted.is_none() && (word.bytes().all(|byte| byte.is_ascii_digit()) || ATOMS.contains(&word)) => {
                return Ok(None);
            }
            (None, None) => {
                let as_transition = model.transition_named(name, &span).err().filter(|error| error.help.is_some());
                let error = as_transition.or(model.place_named(name, &span).err()).expect("there is no such place");
                let message = format!("there is no place or transition `{}`", words::brief(name));
                return Diagnostic { message, ..*error }.fail();
            }
        };
        Ok(Some(named))
    }

    fn quoted(&mut self) -> Fallible<Option<&'p str>> {
        let rest = self.rest();
        let Some(quote) = rest.chars().next().filter(|first| ['"', '\''].contains(first)) else { return Ok(None) };
        let (inside, _) =
            rest[1..].split_once(quote).ok_or_else(|| self.error("this quote is not closed", self.at..self.at + 1))?;
        self.at += inside.len() + 2;
        Ok(Some(inside))
    }

    pub fn argument<Id>(&mut self, find: fn(&Model, &str, &Span) -> Fallible<Id>) -> Fallible<Id> {
        self.expect("(")?;
        let (name, span) = self.id(|written| written)?;
        self.expect(")")?;
        find(self.model, name, &span)
    }

    /// An argument, and the test after its `when` if it has one.
    fn tested_argument<Id: Copy>(
        &mut self,
        look_up: fn(&Model, &str) -> Option<Id>,
        find: fn(&Model, &str, &Span) -> Fallible<Id>,
        tested: fn(Id) -> Tested,
    ) -> Fallible<(Id, Option<Query>)> {
        self.expect("(")?;
        let model = self.model;
        let (name, span) = self.id(|written| before_when(written, |name| look_up(model, name).is_some()))?;
        if self.peek_word() != "when" {
            self.expect(")")?;
            return Ok((find(model, name, &span)?, None));
        }
        let id = find(model, name, &span)?;
        let test = self.when(tested(id), Followed::ByBracket)?;
        self.expect(")")?;
        Ok((id, test))
    }

    /// In brackets, an ID may have spaces. `cut` gives the part of such a text that is the ID.
    fn id(&mut self, cut: impl FnOnce(&'p str) -> &'p str) -> Fallible<(&'p str, Span)> {
        let (rest, from) = (self.rest(), self.at);
        let name = match self.quoted()? {
            Some(name) => name,
            None => {
                let name = cut(rest.split(['(', ')', '&', '|', '<', '>', '=']).next().unwrap_or("").trim_end());
                self.at += name.len();
                Some(name).filter(|name| !name.is_empty()).ok_or_else(|| self.expected("an ID"))?
            }
        };
        Ok((name, self.span(from..self.at)))
    }

    fn when(&mut self, tested: Tested, followed: Followed) -> Fallible<Option<Query>> {
        if self.eat("when") { self.test(tested, followed).map(Some) } else { Ok(None) }
    }

    fn test(&mut self, tested: Tested, followed: Followed) -> Fallible<Query> {
        let (rest, from) = (self.rest(), self.at);
        let xpath = &rest[..xpath_length(rest, followed)];
        if xpath.is_empty() {
            return self.expected("a test, such as `$amount > 5`,").fail();
        }
        self.at += xpath.len();
        let test = Expression::parse(xpath, &self.span(from..self.at), self.namespaces)?;
        self.probes.push(probe::bind(self.model, tested, test)?);
        Ok(Query::Value(self.probes.len() - 1))
    }
}
