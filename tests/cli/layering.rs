//! The source keeps the layers that `docs/project/architecture.md` describes.
//!
//! These tests search the source as text. They do not parse it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

/// A folder of `src` may use only those on later lines.
const LAYERS: [&[&str]; 13] = [
    &["cli"],
    &["fix", "starter"],
    &["run", "harden", "fleet"],
    &["inventory"],
    &["kinds", "output", "evidence"],
    &["agents", "hazards", "llm", "testing"],
    &["config", "inspect"],
    &["project"],
    &["results", "mutate"],
    &["drill"],
    &["host"],
    &["glob"],
    &["text"],
];

/// The folders of `src` that touch no file, process or clock.
const PURE_FOLDERS: [&str; 7] = [
    "text", "glob", "mutate", "project", "inspect", "evidence", "output",
];
/// The names of the modules that are pure wherever they are.
const PURE_MODULES: [&str; 2] = ["rules", "rubric"];
/// The names of the modules that hold only tests and their data.
const TEST_MODULES: [&str; 5] = ["tests", "properties", "vectors", "minimatch", "test_data"];

/// A module's path, such as `["kinds", "gate", "plan"]`.
type Module = Vec<String>;

fn src_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Returns the code of each module in a folder of `src`, as one line without tests and comments.
fn modules() -> BTreeMap<Module, String> {
    let src = src_folder();
    let mut modules = BTreeMap::new();
    for entry in WalkDir::new(&src) {
        let file = entry.unwrap().into_path();
        let path = file.strip_prefix(&src).unwrap().to_str().unwrap();
        let Some(name) = path.strip_suffix(".rs").filter(|name| name.contains('/')) else {
            continue;
        };
        let module: Module = name
            .split('/')
            .filter(|part| *part != "mod")
            .map(str::to_owned)
            .collect();
        if !is_test_module(&module) {
            modules.insert(
                module,
                without_tests_and_comments(&fs::read_to_string(&file).unwrap()),
            );
        }
    }
    modules
}

fn is_test_module(module: &Module) -> bool {
    // `cli/check/tests.rs` is the command `check tests`.
    module[0] != "cli"
        && module
            .iter()
            .any(|part| TEST_MODULES.contains(&part.as_str()))
}

fn without_tests_and_comments(text: &str) -> String {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect()
}

/// Returns a pair `(user, used)` for each module that names another through `crate::` or `super::`.
fn imports() -> BTreeSet<(Module, Module)> {
    let modules = modules();
    // Matches `crate::a::b`, and also captures the list in `super::a::{b, c}`.
    let path_pattern = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^}]*)\})?").unwrap();

    let mut imports = BTreeSet::new();
    for (module, code) in &modules {
        for path in path_pattern.captures_iter(code) {
            let list = path.get(2).map_or("", |list| list.as_str());
            for item in list.split(',') {
                let mut used = module.clone();
                for segment in path[1].split("::").chain(item.split_whitespace().next()) {
                    used = follow_segment(&modules, used, segment);
                }
                if !used.is_empty() {
                    imports.insert((module.clone(), used));
                }
            }
        }
    }
    assert!(
        imports.len() > 500,
        "the search for imports no longer finds them"
    );
    imports
}

/// Returns the module that one segment of a path leads to, also through a `pub use`. An item's name leads nowhere new.
fn follow_segment(modules: &BTreeMap<Module, String>, from: Module, segment: &str) -> Module {
    match segment {
        "crate" => Vec::new(),
        "super" => from[..from.len() - 1].to_vec(),
        _ => child_module(modules, &from, segment)
            .or_else(|| child_exporting(modules, &from, segment))
            .unwrap_or(from),
    }
}

fn child_module(modules: &BTreeMap<Module, String>, parent: &Module, name: &str) -> Option<Module> {
    let mut child = parent.clone();
    child.push(name.to_owned());
    Some(child).filter(|child| modules.contains_key(child))
}

/// Returns the child from which `parent` re-exports an item, as with `pub use child::item;`.
fn child_exporting(
    modules: &BTreeMap<Module, String>,
    parent: &Module,
    item: &str,
) -> Option<Module> {
    let export = modules
        .get(parent)?
        .split("pub use ")
        .skip(1)
        .filter_map(|rest| rest.split(';').next())
        .find(|export| {
            let mut words = export.split(|c: char| !c.is_alphanumeric() && c != '_');
            words.any(|word| word == item)
        })?;
    child_module(modules, parent, export.split("::").next()?)
}

/// Returns the index in [`LAYERS`] of a module's folder.
fn layer_of(module: &Module) -> usize {
    let folder = module[0].as_str();
    LAYERS
        .iter()
        .position(|layer| layer.contains(&folder))
        .expect(folder)
}

/// Whether the module is part of one kind of guardrail, as against code that all kinds share.
fn is_in_a_kind(module: &Module) -> bool {
    module.len() > 1 && module[0] == "kinds" && src_folder().join("kinds").join(&module[1]).is_dir()
}

fn is_pure(module: &Module) -> bool {
    PURE_FOLDERS.contains(&module[0].as_str())
        || module
            .iter()
            .any(|part| PURE_MODULES.contains(&part.as_str()))
}

#[test]
fn a_folder_uses_only_those_below_it() {
    for (from, to) in imports() {
        assert!(
            from[0] == to[0] || layer_of(&from) < layer_of(&to),
            "{from:?} uses {to:?}"
        );
    }
}

#[test]
fn kinds_do_not_use_each_other() {
    let uses: BTreeSet<String> = imports()
        .into_iter()
        .filter(|(from, to)| is_in_a_kind(from) && is_in_a_kind(to) && from[1] != to[1])
        .map(|(from, to)| format!("{} uses {}", from[1], to[1]))
        .collect();
    let exceptions = ["breaker uses gate", "panel uses risk"];
    assert_eq!(uses, exceptions.map(str::to_owned).into());
}

/// A module and those inside it may use each other. Modules side by side may not, by any route.
#[test]
fn there_is_no_circle() {
    // Each import becomes an edge between the two siblings at which the paths part.
    let mut edges = BTreeSet::new();
    for (from, to) in imports() {
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        if shared < from.len().min(to.len()) {
            edges.insert((from[..=shared].join("/"), to[..=shared].join("/")));
        }
    }

    // What remains when every loose end has been cut off lies on a circle.
    loop {
        let (starts, ends): (BTreeSet<String>, BTreeSet<String>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| ends.contains(from) && starts.contains(to));
        if edges.len() == before {
            break;
        }
    }
    assert!(edges.is_empty(), "{edges:?}");
}

#[test]
fn decisions_and_reporters_touch_no_file_process_or_clock() {
    for (module, code) in modules().into_iter().filter(|(module, _)| is_pure(module)) {
        for banned in [
            "use std::fs",
            "use std::process",
            "use std::net",
            "duct::",
            "::now()",
        ] {
            assert!(!code.contains(banned), "{module:?} uses {banned}");
        }
    }
}

/// Each pattern is a sign of one job, such as starting a process, and may appear only in the modules listed with it.
#[test]
fn each_of_these_is_done_in_one_place() {
    let modules = modules();
    for (pattern, places) in [
        (
            r"DrillResult \{ *(id|[.]{2}|\w+[:,])",
            &["results/grading"][..],
        ),
        (r"Ending::(Exited|Signalled|TimedOut)", &["host/process"]),
        (
            r"tree_sitter_bash::|shell_words::split",
            &[
                "agents/hook",
                "kinds/ci_step/github/script",
                "mutate/languages/shell",
                "text/shell",
            ],
        ),
        (r#"strip_prefix\("diff --git"#, &["text/diff"]),
        // Only `host/site` starts a command of the user's, and it does so in the sandbox.
        (r"Launch \{", &["host/site"]),
        (
            r"duct::cmd|\bCommand::new\(",
            &[
                "host/git",
                "host/process",
                "host/sandbox/inside",
                "host/sandbox/linux",
                "host/sandbox/listeners",
                "host/sandbox/paused",
                "host/sandbox/probe",
                "host/sandbox/shared_namespaces",
                "host/signing",
            ],
        ),
        (r"encoding_rs::", &["config/text"]),
    ] {
        let pattern = Regex::new(pattern).unwrap();
        let found: Vec<String> = modules
            .iter()
            .filter(|(_, code)| pattern.is_match(code))
            .map(|(module, _)| module.join("/"))
            .collect();
        assert_eq!(found, places, "{pattern}");
    }
}
