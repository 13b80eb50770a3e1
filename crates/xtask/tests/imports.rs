//! Checks that a crate's top-level modules have no import cycles. Cargo checks this between crates.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use syn::{Item, ItemUse, UseTree, visit::Visit};

type Graph = BTreeMap<String, BTreeSet<String>>;

/// The names in the crate's root that a file refers to.
struct RootNames {
    /// How many `super`s lead from the file to the crate's root.
    depth: usize,
    found: BTreeSet<String>,
}

impl RootNames {
    fn note(&mut self, path: &[String]) {
        let supers = path.iter().take_while(|it| *it == "super").count();
        let start = if path[0] == "crate" {
            1
        } else if supers == self.depth {
            supers
        } else {
            return;
        };
        self.found.extend(path.get(start).cloned());
    }
}

impl Visit<'_> for RootNames {
    fn visit_item_use(&mut self, item: &ItemUse) {
        for path in paths(&item.tree) {
            self.note(&path);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.note(&path.segments.iter().map(|it| it.ident.to_string()).collect::<Vec<_>>());
        syn::visit::visit_path(self, path);
    }

    /// Skips inline modules, which are tests and may import anything.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

fn paths(tree: &UseTree) -> Vec<Vec<String>> {
    match tree {
        UseTree::Path(it) => (paths(&it.tree).into_iter())
            .map(|rest| [vec![it.ident.to_string()], rest].concat())
            .collect(),
        UseTree::Group(it) => it.items.iter().flat_map(paths).collect(),
        UseTree::Name(it) => vec![vec![it.ident.to_string()]],
        UseTree::Rename(it) => vec![vec![it.ident.to_string()]],
        UseTree::Glob(_) => Vec::new(),
    }
}

fn parsed(file: &Path) -> syn::File {
    syn::parse_file(&fs::read_to_string(file).expect("it is readable")).expect("it is Rust")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    if path.file_stem().is_some_and(|it| it == "tests") {
        Vec::new()
    } else if path.extension().is_some_and(|it| it == "rs") {
        vec![path]
    } else {
        entries(&path).flat_map(files).collect()
    }
}

/// Builds the import graph. A name that the root re-exports points to the module that defines it.
fn graph(source: &Path) -> Graph {
    let mut graph = Graph::new();
    for file in files(source.to_owned()) {
        let module = file.strip_prefix(source).expect("it is inside").with_extension("");
        let module: Vec<_> =
            module.iter().map(|it| it.display().to_string()).filter(|it| it != "mod").collect();
        if module == ["lib"] {
            for item in parsed(&file).items {
                if let Item::Use(export) = item {
                    for path in paths(&export.tree) {
                        graph
                            .entry(path[path.len() - 1].clone())
                            .or_default()
                            .insert(path[0].clone());
                    }
                }
            }
        } else {
            let mut names = RootNames { depth: module.len(), found: BTreeSet::new() };
            names.visit_file(&parsed(&file));
            graph.entry(module[0].clone()).or_default().extend(names.found);
        }
    }
    graph
}

/// The modules that import each other, directly or not.
fn cycles(graph: &Graph) -> Vec<(&String, &String)> {
    let reach = |start| {
        let (mut reached, mut next) = (BTreeSet::new(), vec![start]);
        while let Some(name) = next.pop() {
            next.extend(graph.get(name).into_iter().flatten().filter(|it| reached.insert(*it)));
        }
        reached
    };
    let modules = graph.keys().filter(|name| name.starts_with(char::is_lowercase));
    let pairs = modules.clone().flat_map(|one| modules.clone().map(move |other| (one, other)));
    pairs
        .filter(|(one, other)| {
            one < other && reach(*one).contains(other) && reach(*other).contains(one)
        })
        .collect()
}

#[test]
fn no_two_modules_of_a_crate_import_each_other() {
    let crates: Vec<_> = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).collect();
    assert!(crates.len() > 10);
    for folder in crates {
        assert_eq!(cycles(&graph(&folder.join("src"))), [], "in {}", folder.display());
    }
}

#[test]
fn a_cycle_is_found_through_a_re_export_and_through_super() {
    let source = tempfile::tempdir().unwrap();
    fs::create_dir(source.path().join("volume")).unwrap();
    for (file, text) in [
        ("lib.rs", "pub use claim::Claim;"),
        ("claim.rs", "fn bind() { super::volume::find() }"),
        ("volume/plan.rs", "use crate::{Claim, size::Size};"),
        ("size.rs", ""),
    ] {
        fs::write(source.path().join(file), text).unwrap();
    }
    assert_eq!(cycles(&graph(source.path())), [(&"claim".to_owned(), &"volume".to_owned())]);
}
