//! The guards of a Petri net with data. A transition is enabled if *some* written values pass its guard.

use super::branch::{Branch, branches};
use super::program::{Holder, Program};
use super::theory;
use super::variable::{Aspect, Atom, Sort, Symbol, Token, Variable};
use crate::dataflow::Obstacle;
use crate::linear::{self, Relation};
use crate::model::{Domain, TransitionId};
use crate::xpath::Value;

impl Branch<'_> {
    /// A symbol for each variable that the transition writes, in the branches where they pass its guard.
    pub fn write_globals(
        &mut self,
        id: TransitionId,
        global: &dyn Fn(usize) -> Token,
    ) -> Result<Option<Vec<Token>>, Obstacle> {
        let program = self.program;
        let mut written = Vec::new();
        for &index in program.model.transitions[id].guard.iter().flat_map(|guard| &guard.writes) {
            let Some(token) = self.any_of(index) else { return Ok(None) };
            written.push(token);
        }
        for site in &program.transitions[id].tests {
            let token = |source: &Holder| match *source {
                Holder::Global(index) => global(index),
                Holder::Result(_, index) => written[index].clone(),
                Holder::Place(_) => unreachable!("a guard binds no token"),
            };
            if !self.holds(site, &Vec::from_iter(site.sources.iter().map(token)))? {
                return Ok(None);
            }
        }
        Ok(Some(written))
    }

    fn any_of(&mut self, global: usize) -> Option<Token> {
        let (shape, domain) =
            (self.program.shapes.of(Holder::Global(global)), self.program.model.globals[global].domain);
        let Domain::Number { is_integer, least, most } = domain else {
            let sort = Sort { is_number: Some(false), is_boolean: domain == Domain::Boolean, ..Sort::default() };
            return Some(Token::Open(self.fresh(shape, sort)));
        };
        let subject = self.fresh(shape, Sort { is_number: Some(true), is_integer, ..Sort::default() });
        let number = Variable::Of(subject.clone(), Aspect::Number);
        for (relation, bound) in [(Relation::AtLeast, least), (Relation::AtMost, most)] {
            if let Some(bound) = bound.and_then(linear::rational)
                && !self.decide(number.compared(relation, bound))
            {
                return None;
            }
        }
        Some(Token::Open(subject))
    }

    /// Whether there are values to write. Only what that says about the present values becomes a fact.
    pub fn can_write(&mut self, id: TransitionId, global: &dyn Fn(usize) -> Token) -> Result<bool, Obstacle> {
        let (first_written, span) = (self.next_symbol, &self.program.model.transitions[id].span);
        if self.program.model.transitions[id].results.is_empty() {
            return Ok(self.write_globals(id, global)?.is_some());
        }
        let ways = branches(self.program, &[], first_written, span, |inner| {
            Ok(inner.write_globals(id, global)?.map(|_| (Vec::from_iter(inner.known().cloned()), inner.is_doubtful)))
        })?;
        let is_present = |variable: &Variable| {
            let mut leaves = variable.subjects().into_iter().flat_map(|subject| subject.leaves());
            leaves.all(|(symbol, _)| symbol < first_written)
        };
        let (mut conditions, mut is_exact) = (Vec::new(), true);
        for (atoms, is_doubtful) in ways {
            let mut projection = theory::project(&atoms, is_present);
            if !projection.is_exact {
                projection = theory::project(&theory::with_integers_solved(&atoms, is_present), is_present);
            }
            if projection.is_exact
                && !is_doubtful
                && atoms.iter().flat_map(Atom::unknowns).all(|it| is_present(it) || it.is_exact())
            {
                conditions.extend(projection.parts);
            } else {
                is_exact = false;
            }
        }
        // One that always holds spares all splitting.
        conditions.sort_by_key(Vec::len);
        match conditions.iter().any(|atoms| atoms.iter().all(|atom| self.decide(Ok(atom.clone())))) {
            false if !is_exact => {
                Err(Obstacle::BeyondSymbols(span.clone(), "whether there are values that pass this guard"))
            }
            is_enabled => Ok(is_enabled),
        }
    }
}

/// The same for variables whose values are known.
pub fn can_write(program: &Program, id: TransitionId, globals: &[Value]) -> Result<bool, Obstacle> {
    let global = |index: usize| Token::Known(globals[index].clone());
    let span = &program.model.transitions[id].span;
    let answers =
        branches(program, &[], Symbol { group: 0, index: 0 }, span, |it| it.can_write(id, &global).map(Some))?;
    Ok(answers.contains(&true))
}
