//! A net as a program for SPIN: a variable for each counter, and an atomic step for each rule.

use std::fmt::Write;

use super::{counter_name, rule_name};
use crate::net::Net;
use crate::net::structure::Structure;
use crate::report::printable;

pub fn write(net: &Net) -> String {
    let comment = |text: String| format!("/* {} */", printable(&text).replace("*/", "* /"));
    let mut text = String::new();
    for (counter, bound) in Structure::from_invariants(net, &net.starts[0]).bounds.into_iter_enumerated() {
        let kind = match bound {
            Some(..=1) => "bit",
            Some(..=255) => "byte",
            Some(..=32_767) => "short",
            _ => "int",
        };
        let _ =
            writeln!(text, "{kind} p{counter} = {}; {}", net.starts[0][counter], comment(counter_name(net, counter)));
    }
    text += "\nactive proctype net() {\n  do\n";
    for (id, rule) in net.rules.iter_enumerated() {
        let least = rule.guards.iter().filter(|guard| guard.least > 0);
        let least = least.map(|guard| format!("p{} >= {}", guard.counter, guard.least));
        let most = rule.guards.iter().filter(|guard| guard.has_limit());
        let most = most.map(|guard| format!("p{} <= {}", guard.counter, guard.most));
        let changes = rule.changes.iter().map(|(counter, change)| {
            format!("p{counter} = p{counter} {} {}", if *change < 0 { '-' } else { '+' }, change.abs())
        });
        let updates = changes.chain(net.resets(id).map(|(place, tokens)| format!("p{place} = {tokens}")));
        let (guard, updates) = (joined(least.chain(most), " && ", "1 == 1"), joined(updates, "; ", "skip"));
        let _ = writeln!(text, "  :: d_step {{ {guard} -> {updates} }} {}", comment(rule_name(net, id)));
    }
    text + if net.rules.is_empty() { "  :: false\n  od\n}\n" } else { "  od\n}\n" }
}

fn joined(parts: impl Iterator<Item = String>, separator: &str, if_none: &str) -> String {
    parts.reduce(|all, part| all + separator + &part).unwrap_or(if_none.into())
}
