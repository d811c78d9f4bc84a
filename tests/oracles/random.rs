//! Random models, as the text that a user would write.

use std::fmt::Write;

use fastrand::Rng;

/// A place/transition net, with capacities, weights, and read, inhibitor and reset arcs.
pub fn net(random: &mut Rng) -> String {
    let places = random.usize(0..8);
    let is_exotic = random.bool();
    let mut text = String::from("<pnml><net id='n'>\n");
    for place in 0..places {
        let tokens = [0, 0, 1, 1, 2, 3][random.usize(..6)];
        let capacity = if is_exotic && random.u8(..3) == 0 { tokens + random.u32(..4) } else { 0 };
        let _ = writeln!(text, "<place id='p{place}' initialMarking='{tokens}' capacity='{capacity}'/>");
    }
    for id in 0..random.usize(0..9) {
        let _ = writeln!(text, "<transition id='t{id}'/>");
        let inputs = [0, 1, 1, 1, 1, 1, 2, 2, 2, 3][random.usize(..10)];
        let outputs = if random.u8(..4) > 0 { inputs } else { random.usize(..3) };
        for arc in (0..inputs + outputs + usize::from(is_exotic && random.bool())).filter(|_| places > 0) {
            let (place, weight) = (random.usize(..places), 1 + u8::from(random.u8(..10) == 0));
            let _ = match arc {
                _ if arc < inputs => writeln!(text, "<arc source='p{place}' target='t{id}' weight='{weight}'/>"),
                _ if arc < inputs + outputs => {
                    writeln!(text, "<arc source='t{id}' target='p{place}' weight='{weight}'/>")
                }
                _ => {
                    let kind = ["read", "read", "inhibitor", "inhibitor", "reset"][random.usize(..5)];
                    writeln!(text, "<arc source='p{place}' target='t{id}' weight='{weight}' type='{kind}'/>")
                }
            };
        }
    }
    text + "</net></pnml>"
}

/// State machines that synchronise, so that invariants abound. Many of them make a state of several words.
pub fn machines(random: &mut Rng) -> String {
    let sizes: Vec<usize> = (0..random.usize(2..5)).map(|_| random.usize(2..6)).collect();
    let mut text = String::from("<pnml><net id='n'>\n");
    let shadows = [0, 0, 2, 30][random.usize(..4)];
    for (machine, &size) in sizes.iter().enumerate() {
        let tokens = [1, 1, 1, 2][random.usize(..4)];
        for state in 0..size {
            for shadow in 0..=shadows {
                let _ = writeln!(
                    text,
                    "<place id='m{machine}s{state}x{shadow}' initialMarking='{}'/>",
                    if state == 0 { tokens } else { 0 }
                );
            }
        }
    }
    for id in 0..random.usize(4..18) {
        let _ = writeln!(text, "<transition id='t{id}'/>");
        let first = random.usize(..sizes.len());
        for machine in (0..sizes.len()).filter(|&machine| machine == first || random.u8(..4) == 0).collect::<Vec<_>>() {
            let from = if random.bool() { id % sizes[machine] } else { random.usize(..sizes[machine]) };
            let to = if random.bool() { (from + 1) % sizes[machine] } else { random.usize(..sizes[machine]) };
            for shadow in 0..=shadows {
                let _ = writeln!(
                    text,
                    "<arc source='m{machine}s{from}x{shadow}' target='t{id}'/><arc source='t{id}' target='m{machine}s{to}x{shadow}'/>"
                );
            }
        }
    }
    text + "</net></pnml>"
}

/// A few tokens that wander over many places, and may get lost.
pub fn wanderers(random: &mut Rng) -> String {
    let (places, tokens, is_leaky) = (random.usize(5..48), random.usize(1..4), random.bool());
    let mut text = format!("<pnml><net id='n'><place id='p0' initialMarking='{tokens}'/><place id='side'/>\n");
    text.extend((1..places).map(|place| format!("<place id='p{place}'/>\n")));
    let active = if tokens == 1 { places } else { random.usize(3..10).min(places) };
    for id in 0..places + 4 {
        let from = id % places;
        let to = if from < active { (from + random.usize(1..3)) % active } else { random.usize(..places) };
        let _ = write!(text, "<transition id='t{id}'/><arc source='p{from}' target='t{id}'/>");
        if !is_leaky || random.u8(..8) > 0 {
            let _ = writeln!(text, "<arc source='t{id}' target='p{to}'/>");
        }
        // This joins every place to the pool, and never fires.
        let _ = writeln!(
            text,
            "<transition id='u{id}'/><arc source='side' target='u{id}' type='read'/><arc source='p0' target='u{id}'/><arc source='u{id}' target='p{from}'/>"
        );
    }
    text + "</net></pnml>"
}

/// What a workflow's conditions and expressions may look like. `A` and `B` stand for variables.
pub struct Dialect {
    pub tokens: &'static [&'static str],
    pub conditions: &'static [&'static str],
    pub expressions: &'static [&'static str],
    /// The `check.result` list of every operation; one is chosen for each.
    pub results: &'static [&'static str],
    /// The `check.input` list of the place `given`, which some workflows have. If it is empty, the value is unknown.
    pub input: &'static str,
}

pub const ARITHMETIC: Dialect = Dialect {
    tokens: &["<control>true</control>", "<data><v>0</v></data>", "<data>1</data>", "<data><v>2</v></data>"],
    conditions: &[
        "$A &lt; 2",
        "$A != 1",
        "$A = $B",
        "$A = 'true'",
        "not($A = 'false')",
        "$A + $B != 2",
        "1 = 1",
        "B != 0",
        "sum(*) != 3",
    ],
    expressions: &["$A", "$A", "($A + 1) mod 3", "1", "$A = $B", "($A * $B) mod 3"],
    results: &["0..1", "1; 2; 2", "$A", "0; ($A + 1) mod 3"],
    input: "0; 2",
};

/// A workflow with data, capacities, operations and all four kinds of arc.
pub fn workflow(random: &mut Rng, dialect: &Dialect) -> String {
    let pick = |random: &mut Rng, options: &[&'static str]| options[random.usize(..options.len())];
    let places = random.usize(2..7);
    let mut text = String::from("<workflow>\n");
    if random.u8(..5) == 0 {
        text += "<property name='faultManagementPolicy'>continueOnActivityTerminated</property>\n";
    }
    if random.u8(..3) == 0 {
        let _ = writeln!(text, "<property name='check.final'>p{}</property>", places - 1);
    }
    text += "<place ID='limit'><token><data>2</data></token></place>\n";
    let has_input = random.u8(..4) == 0;
    if has_input && dialect.input.is_empty() {
        text += "<place ID='given'><property name='workflowInputPlace'>true</property></place>\n";
    } else if has_input {
        let _ = writeln!(text, "<place ID='given'><property name='check.input'>{}</property></place>", dialect.input);
    }
    for place in 0..places {
        let tokens = if place == 0 { random.usize(1..4) } else { [0, 0, 0, 1, 2][random.usize(..5)] };
        let capacity =
            if random.u8(..3) == 0 { format!("capacity='{}'", tokens + random.usize(1..3)) } else { String::new() };
        let tokens: String = (0..tokens).map(|_| format!("<token>{}</token>", pick(random, dialect.tokens))).collect();
        let _ = writeln!(text, "<place ID='p{place}' {capacity}>{tokens}</place>");
    }
    for id in 0..random.usize(1..7) {
        let (is_operation, inputs) = (random.u8(..3) == 0, random.usize(1..3));
        let fill = |random: &mut Rng, options| {
            pick(random, options).replace('A', "v0").replace('B', &format!("v{}", inputs - 1))
        };
        let _ = write!(text, "<transition ID='t{id}'><readPlace placeID='limit' edgeExpression='limit'/>");
        for input in 0..inputs {
            let kind = if input == 0 || random.bool() { "input" } else { "read" };
            let place = match random.usize(..places.min(id + 2)) {
                _ if has_input && (id == 0 || random.u8(..3) == 0) && input == inputs - 1 => "given".into(),
                place => format!("p{place}"),
            };
            let _ = write!(text, "<{kind}Place placeID='{place}' edgeExpression='v{input}'/>");
        }
        let mut has_result = false;
        for _ in 0..[0, 1, 1, 1, 1, 1, 2, 2, 3][random.usize(..9)] {
            let value = match random.u8(..6) {
                0 => String::new(),
                1..=3 if is_operation => "r".into(),
                _ => fill(random, dialect.expressions),
            };
            has_result |= value == "r";
            let kind = if random.u8(..4) == 0 { "write" } else { "output" };
            let _ = write!(text, "<{kind}Place placeID='p{}' edgeExpression=\"{value}\"/>", random.usize(..places));
        }
        if random.u8(..5) < 2 {
            let _ = write!(text, "<condition>{}</condition>", fill(random, dialect.conditions));
        }
        let results = fill(random, dialect.results);
        if has_result && !results.is_empty() {
            let _ = write!(text, "<property name='check.result.r'>{results}</property>");
        }
        let _ = writeln!(text, "{}</transition>", if is_operation { "<operation/>" } else { "" });
    }
    text + "</workflow>"
}

/// Sequences, choices, forks and loops within each other, as in a process model, and then a few wrong arcs.
pub fn structured(random: &mut Rng) -> String {
    let (mut places, mut transitions) = (2, Vec::<[Vec<usize>; 2]>::new());
    let mut blocks = vec![(0, 1)];
    for _ in 0..random.usize(1..9) {
        let (from, to) = blocks.swap_remove(random.usize(..blocks.len()));
        let [a, b, c, d] = [0, 1, 2, 3].map(|offset| places + offset);
        let (added, inner, links) = match random.u8(..5) {
            0 | 1 => (1, vec![(from, a), (a, to)], vec![]),
            2 => (0, vec![(from, to); 2], vec![]),
            3 => (4, vec![(a, b), (c, d)], vec![[vec![from], vec![a, c]], [vec![b, d], vec![to]]]),
            _ => (2, vec![(from, a), (a, b), (b, a), (b, to)], vec![]),
        };
        places += added;
        blocks.extend(inner);
        transitions.extend(links);
    }
    transitions.extend(blocks.into_iter().map(|(from, to)| [vec![from], vec![to]]));
    transitions.extend((random.u8(..3) == 0).then(|| [vec![1], vec![0]]));
    let mut text = format!("<pnml><net id='n'><place id='p0' initialMarking='{}'/>\n", 1 + random.u8(..6) / 5);
    for _ in 0..random.usize(..3) {
        let (id, place) = (random.usize(..transitions.len()), random.usize(..places));
        match random.u8(..8) {
            0 => text += &format!("<arc source='p{place}' target='t{id}' type='inhibitor'/>"),
            1 => text += &format!("<arc source='p{place}' target='t{id}' type='read'/>"),
            2 | 3 => transitions[id][random.usize(..2)][0] = place,
            _ => transitions[id][random.usize(..2)].push(place),
        }
    }
    for place in 1..places {
        let _ = writeln!(text, "<place id='p{place}' capacity='{}'/>", u8::from(random.u8(..16) == 0));
    }
    for (id, [inputs, outputs]) in transitions.iter().enumerate() {
        let _ = write!(text, "\n<transition id='t{id}'/>");
        text.extend(inputs.iter().map(|place| format!("<arc source='p{place}' target='t{id}'/>")));
        text.extend(outputs.iter().map(|place| format!("<arc source='t{id}' target='p{place}'/>")));
    }
    text + "</net></pnml>"
}
