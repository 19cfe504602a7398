//! Recognises a command that does nothing but start a well-known test runner, and edits its
//! arguments.
//!
//! Only such a command may be replaced by a faster one, so whatever is in doubt is not recognised.

use crate::project::launchers::PlainCommand;

/// The test runners that are treated differently from each other.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Family {
    /// `cargo test` and nextest.
    Cargo,
    Pytest,
    Jest,
    Vitest,
    Mocha,
    Tape,
    /// `node --test`.
    NodeTest,
    Go,
    /// A runner of which we know only how to stop it at the first failure.
    Other,
}

impl Family {
    /// Whether one run keeps every core busy by itself.
    pub fn is_parallel(self) -> bool {
        matches!(self, Self::Cargo | Self::Go) || self.isolates_files()
    }

    /// Whether each file of tests loads the code afresh.
    pub fn isolates_files(self) -> bool {
        matches!(self, Self::Jest | Self::Vitest | Self::NodeTest)
    }
}

/// One way to start a runner.
struct RunnerSpec {
    /// The words that the command starts with.
    prefix: &'static str,
    family: Family,
    /// The flag that stops the runner at the first failure.
    stop_flag: Option<&'static str>,
}

const fn spec(prefix: &'static str, family: Family, stop_flag: Option<&'static str>) -> RunnerSpec {
    RunnerSpec {
        prefix,
        family,
        stop_flag,
    }
}

const RUNNERS: [RunnerSpec; 14] = [
    spec("cargo test", Family::Cargo, None),
    spec("cargo nextest run", Family::Cargo, None),
    spec("pytest", Family::Pytest, Some("-x")),
    spec("python -m pytest", Family::Pytest, Some("-x")),
    spec("uv run pytest", Family::Pytest, Some("-x")),
    spec("poetry run pytest", Family::Pytest, Some("-x")),
    spec("python -m unittest", Family::Other, Some("-f")),
    spec("go test", Family::Go, Some("-failfast")),
    spec("jest", Family::Jest, Some("--bail=1")),
    spec("vitest", Family::Vitest, Some("--bail=1")),
    spec("mocha", Family::Mocha, Some("--bail")),
    spec("tape", Family::Tape, None),
    spec("node --test", Family::NodeTest, None),
    spec("rspec", Family::Other, Some("--fail-fast")),
];
/// With one of these, a runner builds or lists its tests and runs none.
const NO_RUN_FLAGS: [&str; 3] = ["--no-run", "--collect-only", "--co"];
/// What follows one of these is not for the runner, so no flag can be added at the end.
const END_OF_FLAGS: [&str; 2] = ["--", "-args"];
/// The long flags of pytest that are known to take no value.
const LONG_SWITCHES: [&str; 4] = ["--quiet", "--verbose", "--no-header", "--strict-markers"];
/// The short flags of pytest that take no value. They can be combined, as in `-qx`.
const SHORT_SWITCHES: &str = "qvxsl";

/// A command that starts a well-known test runner.
#[derive(Debug, Clone, PartialEq)]
pub struct KnownRunner {
    pub family: Family,
    /// The flag that stops the runner at the first failure, if the command can take one at its end.
    pub stop_flag: Option<&'static str>,
    /// The whole command, with any variables and launchers at its start.
    pub words: Vec<String>,
    /// The index in `words` of the runner's first argument, such as `-q` in `python -m pytest -q`.
    pub arguments_at: usize,
}

impl KnownRunner {
    /// Returns the runner that these words start, if we know it and it will run tests.
    ///
    /// `is_in_project` says whether a path from the root names one of the project's own files.
    pub fn recognise(words: Vec<String>, is_in_project: impl Fn(&str) -> bool) -> Option<Self> {
        let command = PlainCommand::parse(&words, is_in_project)?;
        let (runner, arguments_at) = RUNNERS
            .iter()
            .find_map(|runner| Some((runner, command.index_after(runner.prefix)?)))?;

        let arguments = &words[arguments_at..];
        if arguments
            .iter()
            .any(|word| NO_RUN_FLAGS.contains(&word.as_str()))
        {
            return None;
        }
        let rules_out_stop_flag = arguments
            .iter()
            .any(|word| END_OF_FLAGS.contains(&word.as_str()) || word.starts_with("--bail"));
        Some(Self {
            family: runner.family,
            stop_flag: if rules_out_stop_flag {
                None
            } else {
                runner.stop_flag
            },
            arguments_at,
            words,
        })
    }

    /// Returns the command with these flags before the runner's own arguments.
    pub fn with_flags(&self, flags: &[&str]) -> Vec<String> {
        let (start, arguments) = self.words.split_at(self.arguments_at);
        let mut words = start.to_vec();
        words.extend(flags.iter().map(|flag| (*flag).to_owned()));
        words.extend_from_slice(arguments);
        words
    }

    /// Whether this is `cargo test`, and not nextest or another runner.
    fn is_cargo_test(&self) -> bool {
        self.family == Family::Cargo && self.words[self.arguments_at - 1] == "test"
    }

    /// Whether cargo's `--message-format` can be added to the command.
    pub fn takes_cargo_message_format(&self) -> bool {
        let has_format = self
            .words
            .iter()
            .any(|word| word.starts_with("--message-format"));
        self.is_cargo_test() && !has_format
    }

    /// Returns a `cargo test` command that runs one test, or `None` for nextest and for a command
    /// with `--` in it.
    ///
    /// `target_flag`, such as `--lib`, selects the test's binary. Only that is built, unless the
    /// command names others.
    pub fn one_test(&self, target_flag: &str, test: &str) -> Option<Vec<String>> {
        if !self.is_cargo_test() || self.has_word("--") {
            return None;
        }
        let mut words = self.words.clone();
        if !self.has_word(target_flag) {
            words.push(target_flag.to_owned());
        }
        words.extend(["--", "--exact", test].map(str::to_owned));
        Some(words)
    }

    /// Returns the command with these test files or tests in place of the paths that it names.
    ///
    /// Returns `None` if the result might run a test that the whole command does not.
    pub fn only(
        &self,
        tests: &[&str],
        is_in_project: impl Fn(&str) -> bool,
    ) -> Option<Vec<String>> {
        if !self.can_select_by_path() {
            return None;
        }
        // pytest names a single test as `FILE::NAME`.
        let mut files = tests
            .iter()
            .map(|test| test.split("::").next().unwrap_or(test));
        if !files.all(&is_in_project) {
            return None;
        }

        let (start, arguments) = self.words.split_at(self.arguments_at);
        let other_arguments = without_paths(arguments, is_in_project);
        let paths: Vec<String> = tests.iter().map(|test| format!("./{test}")).collect();
        Some(match self.family {
            // vitest's subcommand and node's flags must come before the paths.
            Family::Vitest | Family::NodeTest => [start, &other_arguments, &paths].concat(),
            // Some of jest's flags take a list of values, and would swallow paths that follow them.
            _ => [start, &paths, &other_arguments].concat(),
        })
    }

    /// Whether the runner takes paths of tests, and the command does not already select tests in
    /// another way.
    fn can_select_by_path(&self) -> bool {
        let takes_paths = self.family == Family::Pytest || self.family.isolates_files();
        // pytest also selects by `FILE::NAME`, by an `@FILE` of arguments, and by module.
        let selects_otherwise = self.words[self.arguments_at..]
            .iter()
            .any(|word| word.contains("::") || word.starts_with('@') || word == "--pyargs");
        takes_paths && !selects_otherwise && !self.has_word("--")
    }

    fn has_word(&self, wanted: &str) -> bool {
        self.words.iter().any(|word| word == wanted)
    }
}

/// Removes the paths and globs from a runner's arguments, except those that are a flag's value, as
/// in `--cov src`.
fn without_paths(arguments: &[String], is_in_project: impl Fn(&str) -> bool) -> Vec<String> {
    let mut kept = Vec::new();
    let mut is_flag_value = false;
    for argument in arguments {
        let is_path = is_in_project(argument) || argument.contains('*');
        if !is_path || is_flag_value {
            kept.push(argument.clone());
        }
        is_flag_value = may_take_value(argument);
    }
    kept
}

/// Whether the next argument may be this one's value. That is assumed of every flag that we do not
/// know.
fn may_take_value(argument: &str) -> bool {
    if argument.starts_with("--") {
        !argument.contains('=') && !LONG_SWITCHES.contains(&argument)
    } else if let Some(letters) = argument.strip_prefix('-') {
        !letters
            .chars()
            .all(|letter| SHORT_SWITCHES.contains(letter))
    } else {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_project(path: &str) -> bool {
        ["bin/pytest", "tests", "tests/a.py", "src"].contains(&path)
    }

    fn runner(line: &str) -> Option<KnownRunner> {
        KnownRunner::recognise(crate::text::shell::plain_words(line)?, in_project)
    }

    #[test]
    fn plain_runners_are_recognised() {
        for (line, family, stop_flag) in [
            ("cargo test --locked", Family::Cargo, None),
            (
                "RUST_LOG=off cargo +nightly nextest run",
                Family::Cargo,
                None,
            ),
            (
                ".venv/bin/python3.11 -m pytest -q\n",
                Family::Pytest,
                Some("-x"),
            ),
            ("npx mocha 'test/*.js'", Family::Mocha, Some("--bail")),
            ("go test ./... -args -v", Family::Go, None),
        ] {
            assert_eq!(
                runner(line).map(|found| (found.family, found.stop_flag)),
                Some((family, stop_flag)),
                "{line}"
            );
        }
    }

    #[test]
    fn scripts_pipes_and_other_tools_are_not_recognised() {
        for line in [
            "cargo test | tee log",
            "cargo test || true",
            "cargo fmt --check && cargo test",
            "pytest $(cat list)",
            "pytest # all",
            "pytest\nruff check",
            "bin/pytest",
            "./pytest",
            "sh pytest",
            "cargo clippy",
            "cargo test --no-run",
            "cargo",
            "",
        ] {
            assert_eq!(runner(line), None, "{line}");
        }
    }

    #[test]
    fn one_test_file_replaces_paths_but_not_the_values_of_flags() {
        for (line, expected) in [
            ("pytest -q tests", Some("pytest ./tests/a.py -q")),
            (
                "pytest tests --cov src -k slow",
                Some("pytest ./tests/a.py --cov src -k slow"),
            ),
            ("pytest tests/a.py::test_one", None),
            ("cargo test", None),
        ] {
            let words = runner(line).unwrap().only(&["tests/a.py"], in_project);
            assert_eq!(
                words.map(|words| words.join(" ")).as_deref(),
                expected,
                "{line}"
            );
        }
    }

    #[test]
    fn cargo_is_told_not_to_run_before_the_tests_own_arguments() {
        let words = runner("cargo test -- --exact a")
            .unwrap()
            .with_flags(&["--no-run"]);
        assert_eq!(words.join(" "), "cargo test --no-run -- --exact a");
    }

    #[test]
    fn only_a_plain_cargo_test_is_narrowed_to_one_test() {
        for (line, expected) in [
            ("cargo test --lib", Some("cargo test --lib -- --exact t")),
            ("cargo test -- --skip t", None),
            ("cargo nextest run", None),
        ] {
            let words = runner(line).unwrap().one_test("--lib", "t");
            assert_eq!(
                words.map(|words| words.join(" ")).as_deref(),
                expected,
                "{line}"
            );
        }
    }
}
