//! Finds the program that a command starts, behind variables, folders and launchers such as `npx`
//! or `uv run`.

use crate::text::pattern;
use crate::text::shell::SimpleCommand;

/// The launchers that pass every argument on unchanged, so that flags can be added for the program
/// behind them.
const TRANSPARENT_LAUNCHERS: [&str; 2] = ["env", "npx"];

/// Returns the name of an installed program: `python` for `.venv/bin/python3.11`.
pub fn program_name(word: &str) -> &str {
    file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

/// Returns the tool that a word refers to, in lower case: `tool` for `bin/tool`, `@scope/tool@1`
/// and `$TOOL`.
pub fn tool_name(word: &str) -> String {
    let name = file_name(word).trim_matches(['$', '{', '}', '(', ')']);
    name.split(['@', ':']).next().unwrap_or(name).to_lowercase()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Returns the command as one line that starts with the bare name of the program that does the
/// work.
///
/// For example, `CI=1 uv run --group test .venv/bin/pytest -q` becomes `pytest -q`.
pub fn without_launchers(command: &SimpleCommand) -> String {
    let launcher = pattern!(
        // The launcher's folder, as in `.venv/bin/`.
        r"^(?:\S*/)?(?:",
        // `python3 -m` and `coverage run --branch -m`.
        r"(?:python[\d.]*|coverage run(?: \S+)*?) -m",
        // `uv run`, `bundle exec` and `pnpm dlx`.
        r"|(?:uv|poetry|pipenv|pdm|hatch|pixi|pipx) run|bundle exec|(?:pnpm|npm|yarn) (?:exec|dlx)",
        // `docker compose run --rm app`.
        r"|docker(?:[ -]compose)? (?:run|exec)(?: -\S+)* [\w:./-]+",
        // `find . -exec` and `timeout 60`.
        r"|find .* -exec|xargs|xvfb-run|nyc|c8|cross-env|timeout \S+",
        // The launcher's own flags and variables, as in `--group test -q CI=1`.
        r") (?:(?:--(?:with|group|extra|python|package|project) \S+|-\S*|\w+=\S*) )*",
    );
    let mut line = command.program().join(" ");
    while let Some(found) = launcher.find(&line) {
        line.replace_range(found.range(), "");
    }

    let program_folder = pattern!(r"^\S*/");
    program_folder.replace(&line, "").into_owned()
}

/// A command that certainly starts an installed program, and not a script of the project's with the
/// same name.
pub struct PlainCommand<'a> {
    words: &'a [String],
    program: &'a str,
    /// The index in `words` of the program's first argument.
    arguments_at: usize,
}

impl<'a> PlainCommand<'a> {
    /// Finds the program behind any variables, `env` and `npx`. Returns `None` if it is given by a
    /// path that is the project's own, or that is not in a `bin` folder.
    ///
    /// `is_in_project` says whether a path from the root names one of the project's own files.
    pub fn parse(words: &'a [String], is_in_project: impl Fn(&str) -> bool) -> Option<Self> {
        let program_at = words.iter().position(|word| {
            !word.contains('=') && !TRANSPARENT_LAUNCHERS.contains(&word.as_str())
        })?;
        let path = &words[program_at];
        if let Some((folder, _)) = path.rsplit_once('/')
            && (!folder.ends_with("bin") || is_in_project(path))
        {
            return None;
        }

        let program = program_name(path);
        let mut arguments_at = program_at + 1;
        // In `cargo +nightly test`, the toolchain is an argument of rustup's.
        if program == "cargo" && words.get(arguments_at)?.starts_with('+') {
            arguments_at += 1;
        }
        Some(Self {
            words,
            program,
            arguments_at,
        })
    }

    fn arguments(&self) -> &'a [String] {
        &self.words[self.arguments_at..]
    }

    /// If the command starts with `prefix`, such as `uv run pytest`, returns the index of the word
    /// after it.
    pub fn index_after(&self, prefix: &str) -> Option<usize> {
        let prefix: Vec<&str> = prefix.split(' ').collect();
        let (program, subcommand) = prefix.split_first()?;
        if *program != self.program || self.arguments().get(..subcommand.len())? != subcommand {
            return None;
        }
        Some(self.arguments_at + subcommand.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::shell;

    #[test]
    fn launchers_are_removed_with_their_flags() {
        for (line, expected) in [
            ("CI=1 uv run --group test .venv/bin/pytest -q", "pytest -q"),
            ("timeout 60 poetry run python3 -m mypy src", "mypy src"),
            ("npx eslint .", "eslint ."),
        ] {
            assert_eq!(without_launchers(&shell::commands(line)[0]), expected);
        }
    }

    #[test]
    fn a_tool_is_named_by_path_package_or_variable() {
        for word in ["bin/tool", "@scope/tool@1", "${TOOL}"] {
            assert_eq!(tool_name(word), "tool", "{word}");
        }
    }
}
