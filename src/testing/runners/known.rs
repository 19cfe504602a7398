//! Recognising a command that does nothing but run a well-known test runner.
//!
//! Only such a command may be given shortcuts. Whatever is in doubt is not recognised.

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Family {
    Cargo,
    Pytest,
    Jest,
    Vitest,
    Mocha,
    Tape,
    NodeTest,
    Go,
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

/// How a command starts, what it is, and its flag for stopping at the first failure.
const RUNNERS: [(&str, Family, Option<&str>); 14] = [
    ("cargo test", Family::Cargo, None),
    ("cargo nextest run", Family::Cargo, None),
    ("pytest", Family::Pytest, Some("-x")),
    ("python -m pytest", Family::Pytest, Some("-x")),
    ("uv run pytest", Family::Pytest, Some("-x")),
    ("poetry run pytest", Family::Pytest, Some("-x")),
    ("python -m unittest", Family::Other, Some("-f")),
    ("go test", Family::Go, Some("-failfast")),
    ("jest", Family::Jest, Some("--bail=1")),
    ("vitest", Family::Vitest, Some("--bail=1")),
    ("mocha", Family::Mocha, Some("--bail")),
    ("tape", Family::Tape, None),
    ("node --test", Family::NodeTest, None),
    ("rspec", Family::Other, Some("--fail-fast")),
];
/// What follows one of these is not for the runner, so nothing can be added at the end.
const END_OF_FLAGS: [&str; 2] = ["--", "-args"];
/// Flags of pytest that take no value, besides clusters such as `-qx`.
const PYTEST_SWITCHES: [&str; 4] = ["--quiet", "--verbose", "--no-header", "--strict-markers"];

#[derive(Debug, Clone, PartialEq)]
pub struct KnownRunner {
    pub family: Family,
    /// The flag that stops it at the first failure, if the command can take one at its end.
    pub stop_flag: Option<&'static str>,
    pub words: Vec<String>,
    /// Where the runner's own arguments start.
    pub arguments_at: usize,
}

/// The name and text of the one `package.json` script that a command such as `npm test` runs.
pub fn package_script<'a>(words: &'a [String], manifest: &'a Value) -> Option<(&'a str, &'a str)> {
    let words: Vec<&str> = words
        .iter()
        .map(String::as_str)
        .filter(|word| !["-s", "--silent"].contains(word))
        .collect();
    let (["npm" | "pnpm" | "yarn", name @ "test"] | ["npm" | "pnpm" | "yarn", "run", name]) =
        words[..]
    else {
        return None;
    };
    let scripts = &manifest["scripts"];
    let has_hooks = ["pre", "post"]
        .iter()
        .any(|when| !scripts[format!("{when}{name}")].is_null());
    scripts[name]
        .as_str()
        .filter(|_| !has_hooks)
        .map(|script| (name, script))
}

impl KnownRunner {
    /// `is_in_project` says whether a path from the root names one of the project's own files.
    pub fn recognise(words: Vec<String>, is_in_project: impl Fn(&str) -> bool) -> Option<Self> {
        let start = words
            .iter()
            .position(|word| !word.contains('=') && !["env", "npx"].contains(&word.as_str()))?;
        let name = match words[start].rsplit_once('/') {
            Some((folder, name)) if folder.ends_with("bin") && !is_in_project(&words[start]) => {
                name
            }
            Some(_) => return None,
            None => &words[start],
        };
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let toolchain = usize::from(name == "cargo" && words.get(start + 1)?.starts_with('+'));
        let rest = &words[start + 1 + toolchain..];
        let (own, family, stop_flag) =
            RUNNERS
                .into_iter()
                .find_map(|(command, family, stop_flag)| {
                    let known: Vec<&str> = command.split(' ').collect();
                    let own = rest.get(..known.len() - 1)?;
                    (known[0] == name && own == &known[1..]).then_some((
                        own.len(),
                        family,
                        stop_flag,
                    ))
                })?;
        let has = |flags: &[&str]| rest.iter().any(|word| flags.contains(&word.as_str()));
        if has(&["--no-run", "--collect-only", "--co"]) {
            return None;
        }
        let stop_flag = stop_flag
            .filter(|_| !has(&END_OF_FLAGS) && !rest.iter().any(|word| word.starts_with("--bail")));
        Some(Self {
            family,
            stop_flag,
            arguments_at: start + 1 + toolchain + own,
            words,
        })
    }

    /// The command with these before its own arguments.
    pub fn with_flags(&self, flags: &[&str]) -> Vec<String> {
        let (runner, arguments) = self.words.split_at(self.arguments_at);
        [
            runner,
            &Vec::from_iter(flags.iter().map(|flag| (*flag).to_owned())),
            arguments,
        ]
        .concat()
    }

    /// For `cargo test`: the command that builds one more target, which is the only one unless it names others,
    /// and runs one test.
    pub fn one_test(&self, target: &str, test: &str) -> Option<Vec<String>> {
        let is_plain =
            self.words[self.arguments_at - 1] == "test" && !self.words.contains(&"--".to_owned());
        let target = Some(target).filter(|target| !self.words.iter().any(|word| word == target));
        let added = target
            .into_iter()
            .chain(["--", "--exact", test])
            .map(str::to_owned);
        is_plain.then(|| self.words.iter().cloned().chain(added).collect())
    }

    /// The command for some of the files or tests that it runs, in place of the paths that it names.
    /// `None` if that might run a test which the whole command does not.
    pub fn only(
        &self,
        tests: &[&str],
        is_in_project: impl Fn(&str) -> bool,
    ) -> Option<Vec<String>> {
        let (runner, arguments) = self.words.split_at(self.arguments_at);
        let picks_tests =
            |word: &String| word.contains("::") || word.starts_with('@') || word == "--pyargs";
        let is_there = |test: &&str| is_in_project(test.split("::").next().unwrap_or(test));
        let can_pick = self.family == Family::Pytest || self.family.isolates_files();
        if !can_pick
            || arguments.iter().any(picks_tests)
            || !tests.iter().all(is_there)
            || self.words.contains(&"--".to_owned())
        {
            return None;
        }
        let takes_value = |flag: &str| match flag.strip_prefix('-') {
            Some(letters) if !letters.starts_with('-') => {
                !letters.chars().all(|c| "qvxsl".contains(c))
            }
            Some(_) => !flag.contains('=') && !PYTEST_SWITCHES.contains(&flag),
            None => false,
        };
        let is_path = |at: usize| {
            (is_in_project(&arguments[at]) || arguments[at].contains('*'))
                && (at == 0 || !takes_value(&arguments[at - 1]))
        };
        let kept = (0..arguments.len())
            .filter(|at| !is_path(*at))
            .map(|at| arguments[at].clone());
        let tests = tests.iter().map(|test| format!("./{test}"));
        // jest's lists of values would swallow paths that follow them, and vitest's command comes first.
        let arguments: Vec<String> = match self.family {
            Family::Vitest | Family::NodeTest => kept.chain(tests).collect(),
            _ => tests.chain(kept).collect(),
        };
        Some([runner, &arguments].concat())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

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
    fn scripts_pipes_and_other_tools_are_not() {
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
    fn a_package_script_counts_only_when_nothing_else_runs() {
        let manifest =
            json!({ "scripts": { "test": "tape t.js", "ci": "jest", "preci": "eslint ." } });
        let script = |line| {
            package_script(&crate::text::shell::plain_words(line).unwrap(), &manifest)
                .map(|found| found.1.to_owned())
        };
        assert_eq!(script("npm test --silent").as_deref(), Some("tape t.js"));
        assert_eq!(script("pnpm run test").as_deref(), Some("tape t.js"));
        assert_eq!(
            ["npm run ci", "npm test -- a.js", "npm run other"].map(script),
            [None, None, None]
        );
    }

    #[test]
    fn one_test_file_replaces_paths_but_not_the_values_of_flags() {
        let only = |line| {
            runner(line)
                .unwrap()
                .only(&["tests/a.py"], in_project)
                .map(|words| words.join(" "))
        };
        assert_eq!(only("pytest -q tests").unwrap(), "pytest ./tests/a.py -q");
        assert_eq!(
            only("pytest tests --cov src -k slow").unwrap(),
            "pytest ./tests/a.py --cov src -k slow"
        );
        assert_eq!(
            ["pytest tests/a.py::test_one", "cargo test"].map(only),
            [None, None]
        );
    }

    #[test]
    fn cargo_is_told_not_to_run_before_the_tests_own_arguments() {
        assert_eq!(
            runner("cargo test -- --exact a")
                .unwrap()
                .with_flags(&["--no-run"])
                .join(" "),
            "cargo test --no-run -- --exact a"
        );
        let one = |line| {
            runner(line)
                .unwrap()
                .one_test("--lib", "t")
                .map(|words| words.join(" "))
        };
        assert_eq!(
            one("cargo test --lib").unwrap(),
            "cargo test --lib -- --exact t"
        );
        assert_eq!(
            ["cargo test -- --skip t", "cargo nextest run"].map(one),
            [None, None]
        );
    }
}
