//! The checks that mean something else in a coloured net, where they speak of its own nodes and not of the unfolded ones.

mod live;
mod safe;

use crate::engines::Question;
use crate::explain::Subject;
use crate::options::Check;

/// `None` where the check on the unfolding says the same.
pub fn question<'a>(check: Check, subject: Subject<'a>) -> Option<Box<dyn Question + 'a>> {
    let colouring = subject.model.colouring.as_ref()?;
    Some(match check {
        Check::Live if !colouring.transitions.is_empty() => Box::new(live::Live(subject, &colouring.transitions)),
        Check::Safe => Box::new(safe::Safe(subject, &colouring.places)),
        _ => return None,
    })
}
