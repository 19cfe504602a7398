//! The shape of the source, as `docs/project/architecture.md` describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// A folder may use only those on later lines.
const LAYERS: [&[&str]; 11] = [
    &["cli"],
    &["fix"],
    &["run", "harden", "fleet"],
    &["kinds", "output", "evidence"],
    &["agents", "hazards", "llm", "testing"],
    &["config", "inspect"],
    &["results", "mutate"],
    &["drill"],
    &["host"],
    &["glob"],
    &["text"],
];

/// A path such as `["kinds", "gate", "plan"]`.
type Module = Vec<String>;

/// The code of each module, without tests and comments.
fn modules() -> BTreeMap<Module, String> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut modules = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&src) {
        let path = entry
            .unwrap()
            .path()
            .strip_prefix(&src)
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        let Some(name) = path.strip_suffix(".rs").filter(|name| name.contains('/')) else {
            continue;
        };
        let module: Module = name
            .split('/')
            .filter(|part| *part != "mod")
            .map(str::to_owned)
            .collect();
        // `cli/check/tests.rs` is the command `check tests`.
        let is_test = |part: &String| {
            ["tests", "properties", "vectors", "minimatch", "test_data"].contains(&&**part)
        };
        if module[0] == "cli" || !module.iter().any(is_test) {
            let text = std::fs::read_to_string(src.join(&path)).unwrap();
            let lines = text
                .split("#[cfg(test)]\nmod tests {")
                .next()
                .unwrap()
                .lines();
            modules.insert(
                module,
                lines
                    .filter(|line| !line.trim_start().starts_with("//"))
                    .collect(),
            );
        }
    }
    modules
}

/// Each module, with a module that it names.
fn imports() -> BTreeSet<(Module, Module)> {
    let (modules, mut imports) = (modules(), BTreeSet::new());
    let path = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^}]*)\})?").unwrap();
    for (module, code) in &modules {
        for found in path.captures_iter(code) {
            for last in found.get(2).map_or("", |names| names.as_str()).split(',') {
                let parts = found[1].split("::").chain(last.split_whitespace().next());
                let named = parts.fold(module.clone(), |at, part| step(&modules, at, part));
                imports.extend((!named.is_empty()).then(|| (module.clone(), named)));
            }
        }
    }
    assert!(imports.len() > 500);
    imports
}

/// Follows one part of a path, also through a `pub use`. The name of an item leaves it where it is.
fn step(modules: &BTreeMap<Module, String>, at: Module, part: &str) -> Module {
    let child = |name: &str| {
        Some([&at[..], &[name.to_owned()]].concat()).filter(|child| modules.contains_key(child))
    };
    let exporter = || {
        let mut exports = modules
            .get(&at)?
            .split("pub use ")
            .skip(1)
            .filter_map(|rest| rest.split(';').next());
        let export = exports.find(|export| {
            export
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|it| it == part)
        })?;
        child(export.split("::").next()?)
    };
    match part {
        "crate" => Vec::new(),
        "super" => at[..at.len() - 1].to_vec(),
        _ => child(part).or_else(exporter).unwrap_or(at.clone()),
    }
}

#[test]
fn a_folder_uses_only_those_below_it() {
    let layer = |module: &Module| {
        LAYERS
            .iter()
            .position(|layer| layer.contains(&&*module[0]))
            .expect(&module[0])
    };
    for (from, to) in imports() {
        assert!(
            from[0] == to[0] || layer(&from) < layer(&to),
            "{from:?} uses {to:?}"
        );
    }
}

#[test]
fn kinds_do_not_use_each_other() {
    let is_kind = |module: &Module| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/kinds");
        module.len() > 1 && module[0] == "kinds" && folder.join(&module[1]).is_dir()
    };
    let between = imports()
        .into_iter()
        .filter(|(from, to)| is_kind(from) && is_kind(to) && from[1] != to[1]);
    let pairs: BTreeSet<String> = between
        .map(|(from, to)| format!("{} uses {}", from[1], to[1]))
        .collect();
    assert_eq!(
        Vec::from_iter(pairs),
        ["breaker uses gate", "panel uses risk"]
    );
}

/// A module and those inside it may use each other. Modules side by side may not, by any route.
#[test]
fn there_is_no_circle() {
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
    let is_pure = |module: &Module| {
        ["text", "glob", "mutate", "inspect", "evidence", "output"].contains(&&*module[0])
            || module
                .iter()
                .any(|part| part == "rules" || part == "rubric")
    };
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

#[test]
fn each_of_these_is_done_in_one_place() {
    for (sign, places) in [
        (
            r"DrillResult \{ *(id|[.]{2}|\w+[:,])",
            &["results/recorder"][..],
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
            r"duct::cmd|Command::new\(",
            &[
                "host/git",
                "host/process",
                "host/sandbox/inside",
                "host/sandbox/linux",
                "host/sandbox/listeners",
                "host/sandbox/probe",
                "host/sandbox/shared_namespaces",
                "host/signing",
            ],
        ),
        (r"encoding_rs::", &["config/text"]),
    ] {
        let sign = Regex::new(sign).unwrap();
        let found = modules()
            .into_iter()
            .filter(|(_, code)| sign.is_match(code));
        assert_eq!(
            Vec::from_iter(found.map(|(module, _)| module.join("/"))),
            places,
            "{sign}"
        );
    }
}
