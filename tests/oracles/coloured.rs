//! The unfolding of coloured nets against trying every binding, and the reader on damaged files.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;

use super::{budget, by_enumeration, load, load_with, seeds, verdicts};
use gwcheck::internals::check_briefly;
use gwcheck::internals::modules::check;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::options::{Check, TokenOrder};
use gwcheck::internals::modules::report::Status;
use gwcheck::internals::modules::search::Tuning;

const COLOURS: usize = 3;
const VARIABLES: [&str; 3] = ["x", "y", "z"];
const SORTS: [&str; 3] = ["<dot/>", "<usersort declaration='C'/>", "<usersort declaration='Pair'/>"];
const DECLARATIONS: &str = "<declaration><structure><declarations>
    <namedsort id='C' name='C'><cyclicenumeration>
      <feconstant id='c0' name='a'/><feconstant id='c1' name='b'/><feconstant id='c2' name='c'/></cyclicenumeration></namedsort>
    <namedsort id='Pair' name='Pair'><productsort><usersort declaration='C'/><usersort declaration='C'/></productsort></namedsort>
    <partition id='Half' name='Half'><usersort declaration='C'/>
      <partitionelement id='low' name='low'><useroperator declaration='c0'/><useroperator declaration='c1'/></partitionelement>
      <partitionelement id='high' name='high'><useroperator declaration='c2'/></partitionelement></partition>
    <namedoperator id='twice' name='twice'><parameter><variabledecl id='v' name='v'><usersort declaration='C'/></variabledecl></parameter>
      <def><successor><subterm><successor><subterm><variable refvariable='v'/></subterm></successor></subterm></successor></def></namedoperator>
    <variabledecl id='x' name='x'><usersort declaration='C'/></variabledecl>
    <variabledecl id='y' name='y'><usersort declaration='C'/></variabledecl>
    <variabledecl id='z' name='z'><usersort declaration='C'/></variabledecl>
    </declarations></structure></declaration>";

/// Its text, and its value under a binding.
type Term<T> = (String, Box<dyn Fn([usize; 3]) -> T>);
/// A tuple for each token.
type Tokens = Vec<Vec<usize>>;

fn apply(operator: &str, operands: &[&str]) -> String {
    let subterms: String = operands.iter().map(|operand| format!("<subterm>{operand}</subterm>")).collect();
    format!("<{operator}>{subterms}</{}>", operator.split(' ').next().unwrap())
}

fn colour(random: &mut Rng, has_variables: bool) -> Term<usize> {
    let index = random.usize(..3);
    match random.u8(..8) {
        0 | 1 => {
            let (text, inner) = colour(random, has_variables);
            let operator = ["successor", "predecessor", "useroperator declaration='twice'"][index];
            (apply(operator, &[&text]), Box::new(move |binding| (inner(binding) + [1, 2, 2][index]) % COLOURS))
        }
        3.. if has_variables => {
            (format!("<variable refvariable='{}'/>", VARIABLES[index]), Box::new(move |it| it[index]))
        }
        _ => (format!("<useroperator declaration='c{index}'/>"), Box::new(move |_| index)),
    }
}

fn tokens(random: &mut Rng, arity: usize, has_variables: bool) -> Term<Tokens> {
    let operand = |random: &mut Rng, arity| tokens(random, arity, has_variables);
    match (random.u8(..if has_variables { 16 } else { 6 }), arity) {
        (0, _) => {
            let (count, (text, inner)) = (random.usize(..3), operand(random, arity));
            let number = format!("<numberconstant value='{count}'><natural/></numberconstant>");
            (apply("numberof", &[&number, &text]), Box::new(move |binding| vec![inner(binding); count].concat()))
        }
        (1, _) => {
            let ((left, first), (right, second)) = (operand(random, arity), operand(random, arity));
            if random.bool() {
                return (apply("add", &[&left, &right]), Box::new(move |it| [first(it), second(it)].concat()));
            }
            let difference = move |binding| {
                let mut left = first(binding);
                for token in second(binding) {
                    left.iter().position(|own| *own == token).map(|at| left.remove(at));
                }
                left
            };
            (apply("subtract", &[&left, &right]), Box::new(difference))
        }
        (_, 0) => ("<dotconstant/>".into(), Box::new(|_| vec![vec![]])),
        (2, 1) => (format!("<all>{}</all>", SORTS[1]), Box::new(|_| (0..COLOURS).map(|colour| vec![colour]).collect())),
        (_, 1) => {
            let (text, colour) = colour(random, has_variables);
            (text, Box::new(move |binding| vec![vec![colour(binding)]]))
        }
        _ => {
            let ((left, first), (right, second)) = (operand(random, 1), operand(random, 1));
            let pairs =
                move |it| first(it).iter().flat_map(|a| second(it).into_iter().map(|b| vec![a[0], b[0]])).collect();
            (apply("tuple", &[&left, &right]), Box::new(pairs))
        }
    }
}

fn guard(random: &mut Rng) -> Term<bool> {
    let index = random.usize(..3);
    match random.u8(..8) {
        0 | 1 => {
            let ((left, first), (right, second)) = (guard(random), guard(random));
            let truth = move |it| [first(it) && second(it), first(it) || second(it), !first(it) || second(it)][index];
            (apply(["and", "or", "imply"][index], &[&left, &right]), Box::new(truth))
        }
        2 => {
            let (text, colour) = colour(random, true);
            let part = apply("partitionelementof refpartition='Half'", &[&text]);
            (
                apply("not", &[&apply("ltp", &[&part, "<useroperator declaration='high'/>"])]),
                Box::new(move |it| colour(it) == 2),
            )
        }
        3 => {
            let ((left, whole), (right, part)) = (tokens(random, 1, true), colour(random, true));
            (apply("contains", &[&left, &right]), Box::new(move |it| whole(it).contains(&vec![part(it)])))
        }
        _ => {
            let ((left, first), (right, second)) = (colour(random, true), colour(random, true));
            let truth = move |it| [first(it) == second(it), first(it) != second(it), first(it) <= second(it)][index];
            (apply(["equality", "inequality", "lessthanorequal"][index], &[&left, &right]), Box::new(truth))
        }
    }
}

/// A coloured net, its plain twin with every colour and binding, and what the checks mean there.
struct Twins {
    coloured: String,
    plain: String,
    requirements: String,
}

fn twins(random: &mut Rng) -> Twins {
    let label = |name: &str, structure: &str| format!("<{name}><structure>{structure}</structure></{name}>");
    let place_of =
        |place: usize, token: &[usize]| token.iter().fold(format!("p{place}"), |id, colour| format!("{id}_{colour}"));
    let arities = Vec::from_iter((0..random.usize(1..5)).map(|_| [0, 1, 1, 2][random.usize(..4)]));
    let (mut coloured, mut plain, mut safe, mut enabled) = (String::new(), String::new(), Vec::new(), Vec::new());
    for (place, &arity) in arities.iter().enumerate() {
        let (text, marking) = if place % 3 < 2 {
            tokens(random, arity, false)
        } else {
            (format!("<empty>{}</empty>", SORTS[arity]), Box::new(|_| Vec::new()) as _)
        };
        let _ = writeln!(
            coloured,
            "<place id='p{place}'>{}{}</place>",
            label("type", SORTS[arity]),
            label("hlinitialMarking", &text)
        );
        let all =
            Vec::from_iter((0..COLOURS.pow(arity as u32)).map(|it| [it / COLOURS, it % COLOURS][2 - arity..].to_vec()));
        for token in &all {
            let count = marking([0; 3]).iter().filter(|own| *own == token).count();
            let _ = writeln!(plain, "<place id='{}' initialMarking='{count}'/>", place_of(place, token));
        }
        safe.push(
            Vec::from_iter(all.iter().map(|token| format!("tokens({})", place_of(place, token)))).join(" + ") + " <= 1",
        );
    }
    for id in 0..random.usize(1..5) {
        let (condition, holds) = if random.bool() {
            guard(random)
        } else {
            ("<booleanconstant value='true'/>".into(), Box::new(|_| true) as _)
        };
        let (mut text, mut arcs) =
            (format!("<transition id='t{id}'>{}</transition>\n", label("condition", &condition)), Vec::new());
        let inputs = random.usize(1..3);
        for arc in 0..2 * inputs {
            let (place, is_input) = (random.usize(..arities.len()), arc < inputs);
            let (inscription, moved) = tokens(random, arities[place], true);
            let ends = if is_input {
                format!("source='p{place}' target='t{id}'")
            } else {
                format!("source='t{id}' target='p{place}'")
            };
            let _ = writeln!(text, "<arc {ends}>{}</arc>", label("hlinscription", &inscription));
            arcs.push((place, is_input, moved));
        }
        let is_used = VARIABLES.map(|name| text.contains(&format!("refvariable='{name}'")));
        let bindings = (0..COLOURS.pow(3)).map(|it| [it / 9, it / 3 % 3, it % 3]);
        let mut any = String::from("false");
        for binding in bindings.filter(|binding| (0..3).all(|at| is_used[at] || binding[at] == 0) && holds(*binding)) {
            let name = place_of(id, &binding).replace('p', "t");
            let _ = (writeln!(plain, "<transition id='{name}'/>"), write!(any, " || enabled({name})"));
            for (place, is_input, moved) in &arcs {
                for place in moved(binding).iter().map(|token| place_of(*place, token)) {
                    let (source, target) = if *is_input { (&place, &name) } else { (&name, &place) };
                    let _ = writeln!(plain, "<arc source='{source}' target='{target}'/>");
                }
            }
        }
        coloured += &text;
        enabled.push(any);
    }
    let each = |operators: &str| Vec::from_iter(enabled.iter().map(|any| format!("{operators} ({any})"))).join(" && ");
    Twins {
        coloured: format!("<pnml><net id='n' type='symmetricnet'>{DECLARATIONS}\n{coloured}</net></pnml>"),
        plain: format!("<pnml><net id='n'>\n{plain}</net></pnml>"),
        requirements: format!(
            "[formulas]\na = 'AG ({})'\nb = '{}'\nc = '{}'",
            safe.join(" && "),
            each("EF"),
            each("AG EF")
        ),
    }
}

#[test]
fn the_unfolding_agrees_with_trying_every_binding() {
    let mut tally = BTreeMap::new();
    for seed in seeds(600) {
        let Twins { coloured, plain, requirements } = twins(&mut Rng::with_seed(seed));
        let models = [load(&coloured, TokenOrder::Fifo), load_with(&plain, &requirements, TokenOrder::Fifo)];
        let [found, expected] =
            models.each_ref().map(|model| check::explore(model, Tuning::sequential(), &budget(1000)));
        assert_eq!(found.complete, expected.complete, "seed {seed}\n{coloured}");
        if !expected.complete {
            continue;
        }
        assert_eq!((found.states, found.edges), (expected.states, expected.edges), "seed {seed}\n{coloured}");
        let decide = |model, checks: &[Check]| {
            verdicts(&check::check(
                model,
                &by_enumeration(checks),
                Sight::Conditions,
                Tuning::sequential(),
                &budget(1000),
            ))
        };
        let expected: BTreeMap<_, _> = decide(&models[1], &[Check::Bounded]).into_iter().collect();
        for (check, formula) in [(Check::Safe, "a"), (Check::NoDeadTransitions, "b"), (Check::Live, "c")] {
            assert_eq!(decide(&models[0], &[check])[0].1, expected[formula], "{check}, seed {seed}\n{coloured}");
            *tally.entry(format!("{check} {:?}", expected[formula])).or_insert(0) += 1;
        }
    }
    assert!(tally.len() == 6 && tally.values().all(|&count| count >= 5), "{tally:?}");
}

/// One element is renamed, removed, repeated or replaced by another, or one attribute gets another value.
fn damaged(random: &mut Rng, text: &str) -> String {
    const NAMES: &str = "dot bool usersort productsort finiteintrange finiteenumeration partition namedsort multisetsort integer \
        string all empty add subtract numberof scalarproduct tuple successor cardinality cardinalityof contains equality \
        lessthan gt and not variable useroperator finiteintrangeconstant partitionelementof subterm structure text def page \
        referencePlace place transition arc initialMarking capacity type condition";
    const VALUES: &str =
        "C Pair Half low twice v x c0 p0 t0 p0(a) 0 -1 1000000 9223372036854775807 -9223372036854775808 &#27; true";
    const PIECES: [&str; 4] = [
        "<finiteintrange start='-1' end='3000'/>",
        "<finiteintrange start='-9223372036854775808' end='9223372036854775806'/>",
        "<finiteintrangeconstant value='0'><finiteintrange start='-1' end='3000'/></finiteintrangeconstant>",
        "<useroperator declaration='low'/>",
    ];
    let Ok(document) = roxmltree::Document::parse(text) else { return text.into() };
    let elements = Vec::from_iter(document.descendants().filter(|node| node.is_element()));
    let [element, other] = [0; 2].map(|_| elements[random.usize(..elements.len())]);
    let (own, name) = (&text[element.range()], element.tag_name().name());
    let mut word = |words: &'static str| random.choice(Vec::from_iter(words.split_whitespace())).unwrap();
    let (new_name, value) = (word(NAMES), word(VALUES));
    let (range, new) = match (random.u8(..8), random.choice(Vec::from_iter(element.attributes()))) {
        (0..3, Some(attribute)) => (attribute.range_value(), value.into()),
        (0..3, None) if own.ends_with("/>") => (element.range(), format!("<{new_name}/>")),
        (0..3, None) => {
            (element.range(), format!("<{new_name}{}{new_name}>", &own[1 + name.len()..own.len() - 1 - name.len()]))
        }
        (3, _) => (element.range(), own.repeat(random.usize(..2) * 2)),
        (4, _) => (element.range(), PIECES[random.usize(..PIECES.len())].into()),
        _ => {
            let parent = |node: &roxmltree::Node| node.parent().map(|parent| parent.tag_name().name().to_owned());
            let fitting = Vec::from_iter(elements.iter().filter(|it| parent(it) == parent(&element)).chain([&other]));
            (element.range(), text[random.choice(fitting).unwrap().range()].into())
        }
    };
    format!("{}{new}{}", &text[..range.start], &text[range.end..])
}

#[test]
fn a_damaged_coloured_net_gets_an_error_with_its_line_or_a_verdict_that_replays() {
    let mut outcomes = BTreeMap::new();
    for seed in seeds(1000) {
        let mut random = Rng::with_seed(seed);
        let mut text = twins(&mut random).coloured;
        (0..random.usize(1..4)).for_each(|_| text = damaged(&mut random, &text));
        let report = std::panic::catch_unwind(|| check_briefly(text.as_bytes(), b""))
            .unwrap_or_else(|_| panic!("seed {seed}\n{text}"));
        let (model, shown) = (&report.models[0], report.to_string());
        assert!(!shown.contains("did not replay") && !shown.contains('\x1b'), "seed {seed}\n{shown}\n{text}");
        let error = model.diagnostics.first().filter(|_| model.status == Status::Error);
        assert!(error.is_none_or(|error| error.location.is_some()), "seed {seed}\n{shown}\n{text}");
        *outcomes.entry(error.map_or("read".into(), |error| error.code.clone())).or_insert(0) += 1;
    }
    println!("{outcomes:?}");
    assert!(["read", "bad-colour", "coloured-net"].iter().all(|&code| outcomes.contains_key(code)), "{outcomes:?}");
}
