//! Finds where a project runs a given tool: in a workflow, a hook or a script. A mention in prose
//! does not count.

use std::fmt;

use anyhow::Result;

use super::FILE_NAMES;
use super::outline::{self, Node};
use super::text::read_leniently;
use crate::host::checkout::Checkout;
use crate::host::interrupt;
use crate::project::launchers::tool_name;
use crate::project::makefile;
use crate::project::scripts::{commands_started_by, inline_script};
use crate::text::{pattern, shell};

/// In a [`Tool`]'s arguments, this stands for any long flag other than `--help` and `--version`.
const ANY_LONG_FLAG: &str = "--";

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
/// Programs that only show or look up the names that they are given.
const NON_RUNNING_PROGRAMS: [&str; 9] = [
    "echo", "printf", "grep", "which", "type", "man", ":", "cat", "sed",
];
/// Folders whose scripts are not part of how the project is run.
const IGNORED_FOLDERS: [&str; 10] = [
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

/// A program, and the arguments with which it does the job in question.
#[derive(Clone, Copy)]
pub struct Tool {
    pub program: &'static str,
    /// The first arguments, which may include [`ANY_LONG_FLAG`].
    pub arguments: &'static [&'static str],
}

/// The circuit breaker `loop-context`, which has flags and no subcommand.
pub const LOOP_CONTEXT: Tool = Tool {
    program: "loop-context",
    arguments: &[ANY_LONG_FLAG],
};

impl Tool {
    /// Returns one of our own commands, such as `check risk`.
    pub const fn firedrill(arguments: &'static [&'static str]) -> Self {
        Self {
            program: "firedrill",
            arguments,
        }
    }

    /// If the words of a command run this tool, returns the arguments that it gets. A launcher such
    /// as `npx` may come before it. Installing the tool or asking for its help does not count.
    fn arguments_in(self, words: &[String]) -> Option<&[String]> {
        let position = words
            .iter()
            .position(|word| tool_name(word) == self.program)?;
        let given = &words[position + 1..];

        let only_installs = words[..position]
            .iter()
            .any(|word| ["install", "i", "add"].contains(&word.as_str()));
        let only_asks_for_help = given.iter().any(|word| word == "--help");
        if only_installs || only_asks_for_help || !self.matches_start_of(given) {
            return None;
        }
        Some(given)
    }

    /// Whether the `given` arguments start with this tool's own.
    fn matches_start_of(self, given: &[String]) -> bool {
        given.len() >= self.arguments.len()
            && self
                .arguments
                .iter()
                .zip(given)
                .all(|(wanted, word)| match *wanted {
                    ANY_LONG_FLAG => {
                        word.starts_with("--") && word != "--help" && word != "--version"
                    }
                    _ => word == wanted,
                })
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.program)?;
        for argument in self.arguments {
            if *argument != ANY_LONG_FLAG {
                write!(f, " {argument}")?;
            }
        }
        Ok(())
    }
}

/// A file that runs a tool.
pub struct Caller {
    /// The path from the project's root.
    pub file: String,
    /// The arguments that it passes to the tool.
    pub arguments: Vec<String>,
}

/// How a file holds its commands.
#[derive(Clone, Copy)]
enum Format {
    Shell,
    /// YAML or JSON, with commands under the [`COMMAND_KEYS`].
    Settings,
    /// A Makefile or a justfile.
    Recipes,
    /// Code in another language, which starts programs through a library.
    SourceCode,
}

impl Format {
    /// Returns a file's format by its path, or `None` if calls in that file do not count.
    fn of(path: &str) -> Option<Self> {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        // A command in firedrill's own config runs only during drills.
        if FILE_NAMES.contains(&name)
            || folders
                .split('/')
                .any(|folder| IGNORED_FOLDERS.contains(&folder))
        {
            return None;
        }
        let extension_or_name = name.rsplit('.').next().unwrap_or(name).to_lowercase();
        match extension_or_name.as_str() {
            "sh" | "bash" | "zsh" => Some(Self::Shell),
            "yml" | "yaml" | "json" => Some(Self::Settings),
            "makefile" | "mk" | "justfile" => Some(Self::Recipes),
            "py" | "js" | "mjs" | "cjs" | "ts" | "rb" => Some(Self::SourceCode),
            // Hooks and scripts often have no extension. Files such as README and LICENSE are named
            // in capitals.
            _ if !name.contains('.') && name.contains(char::is_lowercase) => Some(Self::Shell),
            _ => None,
        }
    }
}

/// Whether the shell text runs the tool.
pub fn calls(script: &str, tool: Tool) -> bool {
    call_in_script(script, tool).is_some()
}

/// Returns the first of the project's files that runs any of the tools.
pub fn find(checkout: &Checkout, tools: &[Tool]) -> Result<Option<Caller>> {
    for file in checkout.files()? {
        interrupt::check()?;
        let Some(format) = Format::of(file) else {
            continue;
        };
        let text = read_leniently(&checkout.root.join(file));
        if let Some(arguments) = tools
            .iter()
            .find_map(|tool| call_in_file(&text, format, *tool))
        {
            return Ok(Some(Caller {
                file: file.clone(),
                arguments,
            }));
        }
    }
    Ok(None)
}

/// Returns the arguments of the first call of the tool in a file's text.
fn call_in_file(text: &str, format: Format, tool: Tool) -> Option<Vec<String>> {
    // Parsing is slow, and nearly every file fails this test.
    if !text.to_lowercase().contains(tool.program) {
        return None;
    }
    let text = text.replace("\r\n", "\n");
    let scripts = match format {
        Format::Shell => vec![text],
        Format::Settings => outline::parse(&text)
            .map(|root| commands_in_settings(&root))
            .unwrap_or_default(),
        Format::Recipes => makefile::all_commands(&text),
        Format::SourceCode => commands_started_by(&text),
    };
    scripts
        .iter()
        .find_map(|script| call_in_script(script, tool))
}

/// Returns the strings that stand under one of the [`COMMAND_KEYS`], at any depth.
fn commands_in_settings(node: &Node) -> Vec<String> {
    let mut commands: Vec<String> = node
        .items()
        .iter()
        .flat_map(|item| commands_in_settings(item))
        .collect();
    for (key, _, value) in node.entries() {
        if COMMAND_KEYS.contains(&key) {
            commands.extend(strings_as_commands(value));
        } else {
            commands.extend(commands_in_settings(value));
        }
    }
    commands
}

/// Returns every string at or below a node, as shell text.
fn strings_as_commands(node: &Node) -> Vec<String> {
    let mut commands = Vec::new();
    if let Some(text) = node.text() {
        // A workflow's `${{ … }}` is not shell syntax, so a plain word takes its place.
        commands.push(
            pattern!(r"\$\{\{.*?\}\}")
                .replace_all(text, "x")
                .into_owned(),
        );
    }
    commands.extend(
        node.items()
            .iter()
            .flat_map(|item| strings_as_commands(item)),
    );
    commands.extend(
        node.entries()
            .flat_map(|(_, _, value)| strings_as_commands(value)),
    );
    commands
}

/// Returns the arguments of the first call of the tool in shell text. A call whose result is thrown
/// away does not count.
fn call_in_script(script: &str, tool: Tool) -> Option<Vec<String>> {
    shell::commands(script)
        .iter()
        .filter(|command| !command.is_ignored)
        .find_map(|command| call_in_command(command.program(), tool))
}

/// Returns the tool's arguments if this one command runs it, directly or in a `sh -c` script.
fn call_in_command(words: &[String], tool: Tool) -> Option<Vec<String>> {
    let (program, arguments) = words.split_first()?;
    // Shells have names such as `bash`, `zsh` and `/bin/sh`.
    if program.ends_with("sh")
        && let Some(script) = inline_script(arguments)
    {
        return call_in_script(script, tool);
    }
    if NON_RUNNING_PROGRAMS.contains(&program.as_str()) {
        return None;
    }
    tool.arguments_in(words).map(<[String]>::to_vec)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a file with this path and text runs `firedrill check risk`.
    fn has_call(path: &str, text: &str) -> bool {
        let tool = Tool::firedrill(&["check", "risk"]);
        Format::of(path).is_some_and(|format| call_in_file(text, format, tool).is_some())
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
            assert!(has_call(file, text), "{file}");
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
            assert!(!has_call(file, text), "{file}");
        }
    }
}
