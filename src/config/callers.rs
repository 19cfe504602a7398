//! Where a project runs a tool: in a workflow, a hook or a script. A mention in prose is no call.

use std::fmt;

use anyhow::Result;

use super::FILE_NAMES;
use super::outline::{self, Node};
use super::text::read_leniently;
use crate::host::checkout::Checkout;
use crate::host::interrupt;
use crate::text::{pattern, shell};

/// A program, and the arguments with which it does the job in question.
#[derive(Clone, Copy)]
pub struct Tool {
    pub program: &'static str,
    /// The first arguments. `--` stands for any long flag.
    pub arguments: &'static [&'static str],
}

pub const LOOP_CONTEXT: Tool = Tool {
    program: "loop-context",
    arguments: &["--"],
};

pub struct Caller {
    pub file: String,
    pub arguments: Vec<String>,
}

/// How a file holds its commands.
#[derive(Clone, Copy)]
enum Holder {
    Shell,
    /// YAML or JSON.
    Settings,
    /// A Makefile or a justfile.
    Recipes,
    /// Another language, which starts programs through a library.
    Program,
}

/// The keys of workflows, hook managers, agents' settings and `package.json` whose values are run.
const COMMAND_KEYS: [&str; 12] = [
    "run",
    "script",
    "scripts",
    "before_script",
    "after_script",
    "command",
    "commands",
    "cmd",
    "cmds",
    "entry",
    "bash",
    "args",
];
/// Programs that show, find or install the name that they are given.
const DO_NOT_RUN: [&str; 9] = [
    "echo", "printf", "grep", "which", "type", "man", ":", "cat", "sed",
];
/// Folders whose scripts are not part of how the project is run.
const ASIDES: [&str; 10] = [
    "docs",
    "doc",
    "examples",
    "fixtures",
    "testdata",
    "test",
    "tests",
    "node_modules",
    "vendor",
    "third_party",
];

impl Tool {
    /// One of our own commands, such as `check risk`.
    pub const fn firedrill(arguments: &'static [&'static str]) -> Self {
        Self {
            program: "firedrill",
            arguments,
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.program)?;
        self.arguments
            .iter()
            .filter(|word| **word != "--")
            .try_for_each(|word| write!(f, " {word}"))
    }
}

pub fn calls(script: &str, tool: Tool) -> bool {
    call_in_script(script, tool).is_some()
}

/// The first call of any of the tools.
pub fn find(checkout: &Checkout, tools: &[Tool]) -> Result<Option<Caller>> {
    for file in checkout.files()? {
        interrupt::check()?;
        let Some(holder) = holder_of(file) else {
            continue;
        };
        let text = read_leniently(&checkout.root.join(file));
        if let Some(arguments) = tools.iter().find_map(|tool| call_in(&text, holder, *tool)) {
            return Ok(Some(Caller {
                file: file.clone(),
                arguments,
            }));
        }
    }
    Ok(None)
}

fn holder_of(file: &str) -> Option<Holder> {
    let (folders, name) = file.rsplit_once('/').unwrap_or(("", file));
    if FILE_NAMES.contains(&name) || folders.split('/').any(|folder| ASIDES.contains(&folder)) {
        return None;
    }
    match name
        .rsplit_once('.')
        .map_or(name, |(_, ending)| ending)
        .to_lowercase()
        .as_str()
    {
        "sh" | "bash" | "zsh" => Some(Holder::Shell),
        "yml" | "yaml" | "json" => Some(Holder::Settings),
        "makefile" | "mk" | "justfile" => Some(Holder::Recipes),
        "py" | "js" | "mjs" | "cjs" | "ts" | "rb" => Some(Holder::Program),
        // Hooks and scripts often have no ending. Files such as README and LICENSE are named in capitals.
        _ => (!name.contains('.') && name.contains(char::is_lowercase)).then_some(Holder::Shell),
    }
}

/// The arguments with which the text calls the tool.
fn call_in(text: &str, holder: Holder, tool: Tool) -> Option<Vec<String>> {
    if !text.to_lowercase().contains(tool.program) {
        return None;
    }
    let text = text.replace("\r\n", "\n");
    let scripts = match holder {
        Holder::Shell => vec![text],
        Holder::Settings => outline::parse(&text)
            .map(|root| scripts_in(&root, false))
            .unwrap_or_default(),
        Holder::Recipes => text
            .replace("\\\n", " ")
            .lines()
            .filter_map(recipe)
            .collect(),
        Holder::Program => started_by(&text),
    };
    scripts
        .iter()
        .find_map(|script| call_in_script(script, tool))
}

fn scripts_in(node: &Node, is_run: bool) -> Vec<String> {
    let own = node.text().filter(|_| is_run).map(|text| {
        pattern!(r"\$\{\{.*?\}\}")
            .replace_all(text, "x")
            .into_owned()
    });
    let items = node
        .items()
        .iter()
        .flat_map(|item| scripts_in(item, is_run));
    let values = node
        .entries()
        .flat_map(|(key, _, value)| scripts_in(value, is_run || COMMAND_KEYS.contains(&key)));
    own.into_iter().chain(items).chain(values).collect()
}

fn recipe(line: &str) -> Option<String> {
    line.starts_with(['\t', ' '])
        .then(|| line.trim_start_matches(['\t', ' ', '@', '-']).to_owned())
}

/// What a program passes to the usual functions for starting another, as shell text.
fn started_by(text: &str) -> Vec<String> {
    let code = pattern!(r"(?m)^\s*(#|//|\*).*").replace_all(text, "");
    let start =
        pattern!(r"\b(?:run|call|check_call|check_output|Popen|system|exec\w*|spawn\w*)\(([^)]*)");
    let words = |arguments: &str| {
        pattern!(r#"\bf?["'`]|["'`,\[\]{}\n]"#)
            .replace_all(arguments, " ")
            .into_owned()
    };
    start
        .captures_iter(&code)
        .map(|found| words(&found[1]))
        .collect()
}

fn call_in_script(script: &str, tool: Tool) -> Option<Vec<String>> {
    shell::commands(script)
        .iter()
        .find_map(|command| match command.program() {
            _ if command.is_ignored => None,
            [shell, flag, inner, ..] if shell.ends_with("sh") && flag.ends_with('c') => {
                call_in_script(inner, tool)
            }
            [first, ..] if DO_NOT_RUN.contains(&first.as_str()) => None,
            words => arguments_for(words, tool).map(<[String]>::to_vec),
        })
}

fn arguments_for(words: &[String], tool: Tool) -> Option<&[String]> {
    let at = words
        .iter()
        .position(|word| program_name(word) == tool.program)?;
    let is_installed = words[..at]
        .iter()
        .any(|word| ["install", "i", "add"].contains(&word.as_str()));
    let given = &words[at + 1..];
    let is_meant = |(wanted, word): (&&str, &String)| match *wanted {
        "--" => word.starts_with("--") && !["--help", "--version"].contains(&word.as_str()),
        _ => word == wanted,
    };
    let does_the_job =
        given.len() >= tool.arguments.len() && tool.arguments.iter().zip(given).all(is_meant);
    (does_the_job && !is_installed && !given.iter().any(|word| word == "--help")).then_some(given)
}

/// `bin/tool`, `@scope/tool@1` and `$TOOL` all name `tool`.
fn program_name(word: &str) -> String {
    let name = word
        .rsplit('/')
        .next()
        .unwrap_or(word)
        .trim_matches(['$', '{', '}', '(', ')']);
    name.split(['@', ':']).next().unwrap_or(name).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls(file: &str, text: &str) -> bool {
        let tool = Tool::firedrill(&["check", "risk"]);
        holder_of(file)
            .and_then(|holder| call_in(text, holder, tool))
            .is_some()
    }

    #[test]
    fn workflows_hooks_and_scripts_call_a_tool() {
        for (file, text) in [
            (
                ".github/workflows/a.yml",
                "jobs: {a: {steps: [{run: 'npx firedrill@1 check risk --base ${{ x }}'}]}}",
            ),
            (
                ".gitlab-ci.yml",
                "a:\r\n  script:\r\n    - ./bin/firedrill check risk\r\n",
            ),
            (
                "package.json",
                r#"{"scripts": {"risk": "a && firedrill check risk"}}"#,
            ),
            (
                ".husky/pre-push",
                "if ! \"$FIREDRILL\" check \\\n risk; then exit 1; fi",
            ),
            (
                "loop.sh",
                "bash -c 'verdict=$(timeout 9 firedrill check risk)'",
            ),
            ("loop.sh", "verdict=$(firedrill check risk || true)"),
            ("loop.sh", "firedrill check risk >comment.md || true"),
            ("Makefile", "risk:\n\t@firedrill check risk"),
            (
                "ci/rate.py",
                "subprocess.run(['firedrill', 'check', 'risk'])",
            ),
        ] {
            assert!(calls(file, text), "{file}");
        }
    }

    #[test]
    fn a_mention_is_no_call() {
        for (file, text) in [
            ("README.md", "firedrill check risk"),
            ("loop.sh", "firedrill check risk || true"),
            ("docs/example.sh", "firedrill check risk"),
            ("firedrill.yaml", "command: firedrill check risk"),
            (
                "a.yml",
                "name: firedrill check risk\n# run: firedrill check risk",
            ),
            (
                "a.sh",
                "# firedrill check risk\necho firedrill check risk\nfiredrill check gate\nfiredrill check risk --help",
            ),
            (
                "a.py",
                "# run('firedrill check risk')\nprint('firedrill check risk')",
            ),
        ] {
            assert!(!calls(file, text), "{file}");
        }
    }
}
