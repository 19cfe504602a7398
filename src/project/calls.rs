//! Follows a command one step, to the package scripts, make targets and script files that it calls.

use serde_json::Value;

use super::launchers::program_name;
use super::scripts::{inline_script, scripts_run_by};
use super::{Project, makefile, package_json};
use crate::text::pattern;
use crate::text::shell::{self, SimpleCommand, status};

/// The programs whose arguments name scripts in `package.json`.
const PACKAGE_SCRIPT_RUNNERS: [&str; 9] = [
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "turbo",
    "nx",
    "run-s",
    "run-p",
    "npm-run-all",
];

/// A task or script that a command calls.
pub struct Callee {
    /// The name of the task, such as `test`. A script file or an inline script has none.
    pub name: Option<String>,
    /// The shell scripts that it runs, or `None` if they cannot be read.
    pub scripts: Option<Vec<String>>,
}

impl Callee {
    /// Returns a named task that runs these scripts.
    fn task(name: &str, scripts: Option<Vec<String>>) -> Self {
        Self {
            name: Some(name.to_owned()),
            scripts,
        }
    }

    /// Returns an unnamed script with this shell text.
    fn script(text: String) -> Self {
        Self {
            name: None,
            scripts: Some(vec![text]),
        }
    }

    /// Whether it is known to do nothing but print or wait.
    pub fn does_nothing(&self) -> bool {
        self.scripts
            .as_ref()
            .is_some_and(|scripts| scripts.iter().all(|script| status::is_idle(script)))
    }
}

impl Project<'_> {
    /// Returns the tasks and scripts that a command calls.
    ///
    /// `line` is the same command, as [`without_launchers`](super::launchers::without_launchers)
    /// gives it.
    pub fn callees(&self, command: &SimpleCommand, line: &str) -> Vec<Callee> {
        let operands: Vec<&str> = line
            .split(' ')
            .filter(|word| !word.starts_with('-') && !word.contains('='))
            .collect();
        match operands[..] {
            // `run` in `npm run test` is looked up as a script too, which does no harm.
            [runner, ref names @ ..] if PACKAGE_SCRIPT_RUNNERS.contains(&runner) => names
                .iter()
                .map(|name| Callee::task(name, self.package_script(name, line)))
                .collect(),
            ["make", ref targets @ ..] => targets
                .iter()
                .map(|target| Callee::task(target, self.make_target(target)))
                .collect(),
            ["just" | "task", ref names @ ..] => {
                names.iter().map(|name| Callee::task(name, None)).collect()
            }
            [shell @ ("sh" | "bash"), ..] if let Some(script) = script_given_to(shell, command) => {
                vec![Callee::script(script.to_owned())]
            }
            ["lint-staged", ..] => vec![Callee::task("lint", self.lint_staged_commands())],
            [name @ ("tox" | "nox"), ..] | [name @ ("pre-commit" | "prek"), "run", ..] => {
                vec![Callee::task(name, None)]
            }
            _ => self.shell_script_files(command),
        }
    }

    /// Returns what the package script `name` runs when `line` calls it, or `None` if that cannot
    /// be read.
    fn package_script(&self, name: &str, line: &str) -> Option<Vec<String>> {
        let package = self.package_json()?;
        let scripts = match package.script(name) {
            Some(text) => {
                // The arguments can change what the script does, as `-- --check` does for a formatter.
                let (_, arguments) = line.split_once(" -- ").unwrap_or_default();
                vec![format!("{text} {arguments}")]
            }
            None if line.contains("--if-present") => Vec::new(),
            None => return None,
        };

        // Matches `turbo test`, `pnpm -r test` and `npm test --prefix web`.
        let runs_in_other_packages = pattern!(
            r"^(turbo|nx) | (-r|-ws?|-[CF]|--(recursive|workspaces?|filter|prefix|dir|cwd))\b"
        );
        // An empty script in the root says nothing about those of the other packages.
        if runs_in_other_packages.is_match(line)
            && scripts.iter().all(|script| status::is_idle(script))
        {
            return None;
        }
        Some(scripts)
    }

    /// Returns the shell scripts that `make TARGET` runs, or `None` if there is no such rule or
    /// Makefile.
    fn make_target(&self, target: &str) -> Option<Vec<String>> {
        makefile::scripts_for(&self.read(makefile::FILE_NAME)?, target)
    }

    /// Returns the commands in lint-staged's config, which is a file of its own or a key of
    /// `package.json`.
    fn lint_staged_commands(&self) -> Option<Vec<String>> {
        for file in [".lintstagedrc", ".lintstagedrc.json"] {
            if let Some(config) = self.yaml(file) {
                return Some(strings_in(&config));
            }
        }
        let package = self.yaml(package_json::FILE_NAME)?;
        package.get("lint-staged").map(strings_in)
    }

    /// Returns the project's shell scripts that the command runs.
    fn shell_script_files(&self, command: &SimpleCommand) -> Vec<Callee> {
        let other_language = pattern!(r"\.(py|[cm]?[jt]s|rb)$");
        // Matches a text whose `#!` line names a shell, or that has no such line.
        let shell_text = pattern!(r"^(#!.*sh\b|[^#]|#[^!])");
        scripts_run_by(&command.text)
            .iter()
            .filter(|path| !other_language.is_match(path))
            .filter_map(|path| self.read(shell::without_variable(path)))
            .filter(|text| shell_text.is_match(text))
            .map(Callee::script)
            .collect()
    }
}

/// Returns the text after `-c`, where `shell` may stand behind a launcher, as in
/// `timeout 60 sh -c 'a; b'`.
fn script_given_to<'a>(shell: &str, command: &'a SimpleCommand) -> Option<&'a str> {
    let words = command.program();
    (0..words.len())
        .filter(|index| program_name(&words[*index]) == shell)
        .find_map(|index| inline_script(&words[index + 1..]))
}

/// Returns every string in a JSON value, at any depth.
fn strings_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::launchers::without_launchers;

    fn read(path: &str) -> Option<String> {
        let text = match path {
            "package.json" => {
                r#"{"scripts": {"fmt": "prettier ."}, "lint-staged": {"*.js": ["eslint"]}}"#
            }
            "check.sh" => "mypy src",
            "tool" => "#!/usr/bin/env python\nprint()",
            _ => return None,
        };
        Some(text.to_owned())
    }

    #[test]
    fn a_command_is_followed_to_the_shell_text_that_it_runs() {
        for (line, expected) in [
            ("npm run fmt -- --check", &["prettier . --check"][..]),
            ("npx lint-staged", &["eslint"]),
            ("docker run --rm app /bin/sh -ec 'a; b'", &["a; b"]),
            ("bash check.sh -c settings.ini", &["mypy src"]),
            ("./tool", &[]),
        ] {
            let command = &shell::commands(line)[0];
            let scripts: Vec<String> = Project::new(&read)
                .callees(command, &without_launchers(command))
                .into_iter()
                .filter_map(|callee| callee.scripts)
                .flatten()
                .collect();
            assert_eq!(scripts, expected, "{line}");
        }
    }
}
