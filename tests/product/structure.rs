//! The layout of the source, as docs/design.md describes it.

use std::collections::{BTreeMap, BTreeSet};

use walkdir::WalkDir;

use crate::support::*;

/// Such as `["net", "packed", "layout"]`.
type Module = Vec<String>;
type Graph = BTreeMap<Module, BTreeSet<Module>>;

/// Each module's code, without its comments and unit tests.
fn modules() -> BTreeMap<Module, String> {
    let (root, mut modules) = (project_path("src"), BTreeMap::new());
    for file in WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&root).unwrap().to_str().unwrap();
        let Some(name) = path.strip_suffix(".rs") else { continue };
        let module: Module = name.split(['/', '\\']).filter(|&part| part != "mod").map(String::from).collect();
        if !["lib", "main", "internals", "tests"].contains(&module.last().unwrap().as_str()) {
            let text = std::fs::read_to_string(file.path()).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            modules.insert(
                module,
                code.lines().map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join(" "),
            );
        }
    }
    modules
}

/// The paths that begin with `crate`, `super` or `self`, with braces multiplied out, from the crate's root.
fn paths_in(module: &Module, code: &str) -> Vec<Module> {
    let spaced = code.replace("::", " :: ");
    let tokens: Vec<&str> = spaced
        .split_inclusive(|c: char| !(c.is_alphanumeric() || "_:".contains(c)))
        .flat_map(|piece| {
            let (word, mark) =
                piece.split_at(piece.trim_end_matches(|c: char| !(c.is_alphanumeric() || "_:".contains(c))).len());
            [word, mark.trim()]
        })
        .filter(|token| !token.is_empty())
        .collect();
    let mut found = Vec::new();
    for at in 1..tokens.len() - 1 {
        if ["crate", "super", "self"].contains(&tokens[at]) && tokens[at + 1] == "::" && tokens[at - 1] != "::" {
            read_tree(&tokens[at..], module.clone(), &mut found);
        }
    }
    found
}

/// Returns the tokens after the tree.
fn read_tree<'t>(mut tokens: &'t [&'t str], mut path: Module, found: &mut Vec<Module>) -> &'t [&'t str] {
    match tokens[0] {
        "{" => {
            while tokens[0] != "}" && tokens[1] != "}" {
                tokens = read_tree(&tokens[1..], path.clone(), found);
            }
            return &tokens[tokens.iter().position(|&token| token == "}").unwrap() + 1..];
        }
        "crate" => path.clear(),
        "super" => _ = path.pop(),
        "self" => {}
        name => path.push(name.into()),
    }
    if tokens[1] == "::" {
        return read_tree(&tokens[2..], path, found);
    }
    found.push(path);
    if tokens[1] == "as" { &tokens[3..] } else { &tokens[1..] }
}

/// The module that defines what a path names, through any re-exports.
fn home(path: &[String], paths: &BTreeMap<Module, Vec<Module>>) -> Module {
    let module = &path[..(0..=path.len()).rfind(|&length| paths.contains_key(&path[..length])).unwrap_or(0)];
    let is_source = |other: &&Module| {
        other.len() > module.len() + 1
            && other.starts_with(module)
            && other.last() == path.get(module.len())
            && paths.contains_key(&other[..=module.len()])
    };
    let source = paths.get(module).and_then(|own| own.iter().find(is_source));
    source.map_or(module.to_vec(), |source| home(source, paths))
}

/// Between siblings: a folder imports whatever its files do.
fn imports(modules: &BTreeMap<Module, String>) -> Graph {
    let paths: BTreeMap<_, _> = modules.iter().map(|(module, code)| (module.clone(), paths_in(module, code))).collect();
    let mut graph = Graph::new();
    for (module, own) in &paths {
        for target in own.iter().map(|path| home(path, &paths)) {
            if let Some(fork) = module.iter().zip(&target).position(|(a, b)| a != b) {
                graph.entry(module[..=fork].to_vec()).or_default().insert(target[..=fork].to_vec());
            }
        }
    }
    graph
}

/// What is left when every module that imports none of the others, or that none imports, is taken away.
fn rings(mut graph: Graph) -> Graph {
    loop {
        let before = graph.clone();
        graph.values_mut().for_each(|targets| targets.retain(|target| before.contains_key(target)));
        graph.retain(|module, targets| !targets.is_empty() && before.values().any(|others| others.contains(module)));
        if graph == before {
            return graph;
        }
    }
}

#[test]
fn no_modules_import_each_other() {
    let graph = imports(&modules());
    assert!(graph[&vec!["check".to_owned()]].contains(&vec!["engines".to_owned()]), "the search for imports is broken");
    assert_eq!(rings(graph), Graph::new());
}

#[test]
fn a_ring_through_a_re_export_is_found() {
    let module = |path: &str| path.split('/').map(String::from).collect::<Module>();
    let files = [
        ("a", "mod b; mod c; pub use self::c::{Other, Thing};"),
        ("a/b", "use super::{Thing};"),
        ("a/c", "fn f() { crate::a::b::g(); }"),
    ];
    let found = rings(imports(&files.into_iter().map(|(path, code)| (module(path), code.into())).collect()));
    assert_eq!(Vec::from_iter(found.into_keys()), [module("a/b"), module("a/c")]);
}

#[test]
fn the_design_lists_each_folder_after_those_that_it_imports() {
    let page = project_file("docs/design.md");
    let table = page.split("## The source").nth(1).unwrap();
    let position = |module: &Module| {
        let (folder, file) = (format!("`{}/`", module[0]), format!("`{}.rs`", module[0]));
        table
            .find(&folder)
            .into_iter()
            .chain(table.find(&file))
            .min()
            .unwrap_or_else(|| panic!("{folder} is not listed"))
    };
    for (module, targets) in imports(&modules()).iter().filter(|(module, _)| module.len() == 1) {
        for target in targets {
            assert!(position(target) < position(module), "{module:?} imports {target:?}, which is listed after it");
        }
    }
}

#[test]
fn no_folder_has_more_than_fifteen_files() {
    for folder in
        WalkDir::new(project_path("src")).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_dir())
    {
        let files = std::fs::read_dir(folder.path()).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_file());
        assert!(files.count() <= 15, "{}", folder.path().display());
    }
}
