//! Reads the log that compiled Rust or Go code writes to show which tests reach each mutant.
//!
//! Every mutant is compiled in behind a numbered switch. With all switches off, the code logs who
//! reads each one. From that, this builds commands that rerun just those tests, by starting their
//! binaries without cargo or go.
//!
//! A *mutant* is a small planted bug, and its *switch* is the condition that turns it on.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use cargo_metadata::{Artifact, Message, TargetKind};
use itertools::Itertools;

use crate::host::process::Command;
use crate::host::site::Call;
use crate::testing::cargo_messages;
use crate::testing::command::QuickCommand;

/// A loop counts as endless after this many reads of a switch, plus [`READ_LIMIT_FACTOR`] times
/// those in the log.
const MIN_READ_LIMIT: u64 = 3_000_000;
const READ_LIMIT_FACTOR: u64 = 40;
/// What stands between the arguments of a Go test binary in the log.
const GO_ARGUMENT_SEPARATOR: char = '\x1f';

/// One line of the log: `SWITCH READS PROGRAM FOLDER TEST`, with tabs between.
struct LogLine {
    switch: usize,
    /// How often the switch had been read. The first read is logged, and after that only counts in
    /// the thousands.
    reads: u64,
    caller: Caller,
}

/// The code that read a switch.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Caller {
    program: Program,
    /// For Rust, the name of the thread, which is the test's name. For Go, the arguments of the
    /// test binary.
    test: String,
}

/// An executable, and the folder in which it ran.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Program {
    path: String,
    folder: String,
}

enum CallerKind {
    RustTest,
    RustDocTest,
    GoPackage,
    /// Only the test runner can start it again: a doc-test that was not kept, or a program or
    /// thread that a test started.
    Other,
}

/// Everything that read one switch.
#[derive(Debug, Default)]
struct Callers {
    rust_tests: HashSet<Caller>,
    rust_doc_tests: BTreeSet<Program>,
    go_packages: Vec<Caller>,
    has_others: bool,
    reads: u64,
}

/// Who read each switch during one run.
#[derive(Debug, Default)]
pub struct SwitchLog {
    callers_by_switch: HashMap<usize, Callers>,
    /// The Rust tests that read some switch thousands of times, and so are probably slow.
    busy_tests: HashSet<Caller>,
    /// By its path, the variables that the runner gave each program. A direct run must have them
    /// too.
    environments: HashMap<String, Vec<(String, OsString)>>,
}

impl LogLine {
    /// Returns `None` for a line that is malformed or cut off.
    fn parse(line: &str) -> Option<Self> {
        let (switch, reads, path, folder, test) = line.split('\t').collect_tuple()?;
        Some(Self {
            switch: switch.parse().ok()?,
            reads: reads.parse().ok()?,
            caller: Caller {
                program: Program {
                    path: path.to_owned(),
                    folder: folder.to_owned(),
                },
                test: test.to_owned(),
            },
        })
    }
}

impl Caller {
    /// Tells what sort of test this caller is, from its program's path and its `test` field.
    fn kind(&self) -> CallerKind {
        // rustdoc and go delete their binaries after a run, so the logging code links them into the folder `kept`.
        let is_kept = self.program.path.rsplit('/').nth(1) == Some("kept");
        // A test's name is a Rust path, so a thread such as `tokio-runtime-worker` is no test.
        let is_test_thread =
            !["", "main"].contains(&self.test.as_str()) && !self.test.contains('-');
        if is_kept && self.test.starts_with("-test.") {
            CallerKind::GoPackage
        } else if is_kept {
            CallerKind::RustDocTest
        } else if is_test_thread && self.program.path.contains("/deps/") {
            CallerKind::RustTest
        } else {
            CallerKind::Other
        }
    }
}

impl SwitchLog {
    /// Reads a log. `saved_environment` returns the variables that the program with a given file
    /// name saved.
    pub fn read(log: &str, saved_environment: impl Fn(&str) -> Option<Vec<u8>>) -> Self {
        let mut recording = Self::default();
        for line in log.lines().filter_map(LogLine::parse) {
            let path = &line.caller.program.path;
            if !recording.environments.contains_key(path) {
                let saved = path.rsplit('/').next().and_then(&saved_environment);
                let variables = parse_environment(&saved.unwrap_or_default());
                recording.environments.insert(path.clone(), variables);
            }
            recording.add(line);
        }
        recording
    }

    /// Files one line of the log under its switch, by the sort of caller. The program's variables
    /// must be in `environments` already.
    fn add(&mut self, line: LogLine) {
        let LogLine {
            switch,
            reads,
            caller,
        } = line;
        let callers = self.callers_by_switch.entry(switch).or_default();
        callers.reads += reads;

        // Without its variables, a program cannot be started as the runner started it.
        if self.environments[&caller.program.path].is_empty() {
            callers.has_others = true;
            return;
        }
        match caller.kind() {
            CallerKind::RustTest => {
                if reads > 1 {
                    self.busy_tests.insert(caller.clone());
                }
                callers.rust_tests.insert(caller);
            }
            CallerKind::RustDocTest => {
                callers.rust_doc_tests.insert(caller.program);
            }
            CallerKind::GoPackage => {
                if !callers.go_packages.contains(&caller) {
                    callers.go_packages.push(caller);
                }
            }
            CallerKind::Other => callers.has_others = true,
        }
    }

    /// Whether anything read the switch.
    pub fn was_read(&self, switch: usize) -> bool {
        self.callers_by_switch.contains_key(&switch)
    }

    /// Whether the direct commands may miss something that reads the switch, so that the real
    /// runner must run too.
    pub fn needs_runner(&self, switch: usize) -> bool {
        self.callers_by_switch
            .get(&switch)
            .is_none_or(|callers| callers.has_others)
    }

    /// Returns the number of reads after which a run with this switch on counts as an endless loop.
    pub fn read_limit(&self, switch: usize) -> u64 {
        let logged_reads = self
            .callers_by_switch
            .get(&switch)
            .map_or(0, |callers| callers.reads);
        MIN_READ_LIMIT + READ_LIMIT_FACTOR * logged_reads
    }

    /// Returns the commands that run just the tests which read the switch, apart from doc-tests.
    /// Busy tests come last.
    pub fn commands(&self, switch: usize) -> impl Iterator<Item = QuickCommand> {
        let callers = self.callers_by_switch.get(&switch);
        callers.into_iter().flat_map(|callers| {
            let go_commands = callers.go_packages.iter().map(|package| {
                self.direct_command(&package.program, package.test.split(GO_ARGUMENT_SEPARATOR))
            });
            self.rust_commands(&callers.rust_tests).chain(go_commands)
        })
    }

    /// Returns a command for each binary's quick tests, and then one for each binary's busy tests.
    fn rust_commands(&self, tests: &HashSet<Caller>) -> impl Iterator<Item = QuickCommand> {
        let mut groups: BTreeMap<(bool, &Program), BTreeSet<&str>> = BTreeMap::new();
        for caller in tests {
            let is_busy = self.busy_tests.contains(caller);
            groups
                .entry((is_busy, &caller.program))
                .or_default()
                .insert(&caller.test);
        }
        groups.into_iter().map(|((_, program), names)| {
            self.direct_command(
                program,
                ["--exact", "--include-ignored"].into_iter().chain(names),
            )
        })
    }

    /// Returns a command for each kept doc-test that read the switch.
    pub fn doc_tests(&self, switch: usize) -> impl Iterator<Item = QuickCommand> {
        self.callers_by_switch
            .get(&switch)
            .into_iter()
            .flat_map(|callers| &callers.rust_doc_tests)
            .map(|program| self.direct_command(program, []))
    }

    /// Returns the command that starts a program in the folder, and with the variables, that the
    /// runner gave it.
    fn direct_command<'a>(
        &self,
        program: &Program,
        arguments: impl IntoIterator<Item = &'a str>,
    ) -> QuickCommand {
        let arguments = arguments.into_iter().map(str::to_owned).collect();
        QuickCommand {
            command: Command::Program(program.path.clone(), arguments),
            call: Call {
                variables: self.environments[&program.path].clone(),
                folder: Some(PathBuf::from(&program.folder)),
                ..Call::default()
            },
        }
    }

    /// Maps the name of each Rust test to cargo's flag for building only its binary, such as
    /// `--lib` or `--test=cli`.
    ///
    /// `cargo_output` has cargo's JSON messages from the build of the binaries that were recorded.
    pub fn target_flags(&self, cargo_output: &str) -> HashMap<String, String> {
        let binaries = test_binaries(cargo_output);
        let mut flags = HashMap::new();
        for caller in self
            .callers_by_switch
            .values()
            .flat_map(|callers| &callers.rust_tests)
        {
            let binary = binaries
                .iter()
                .find(|binary| caller.program.path.ends_with(&binary.path_suffix));
            if let Some(binary) = binary {
                flags.insert(caller.test.clone(), binary.target_flag.clone());
            }
        }
        flags
    }
}

/// The test binary of a library or of an integration test.
struct TestBinary {
    /// The end of its path, as in `/deps/cli-1a2b`. cargo and the program itself may spell the rest
    /// differently.
    path_suffix: String,
    /// cargo's flag for building only this binary.
    target_flag: String,
}

impl TestBinary {
    /// Returns the test binary that cargo built, if it is a library's or an integration test's.
    fn from_artifact(artifact: &Artifact) -> Option<Self> {
        let file_name = artifact.executable.as_ref()?.file_name()?;
        let target_flag = match artifact.target.kind.first()? {
            TargetKind::Test => format!("--test={}", artifact.target.name),
            TargetKind::Bin | TargetKind::Bench | TargetKind::Example | TargetKind::CustomBuild => {
                return None;
            }
            // The other kinds are all libraries.
            _ => "--lib".to_owned(),
        };
        Some(Self {
            path_suffix: format!("/deps/{file_name}"),
            target_flag,
        })
    }
}

/// Returns the test binaries that cargo names in its JSON messages.
fn test_binaries(cargo_output: &str) -> Vec<TestBinary> {
    let mut binaries = Vec::new();
    for message in cargo_messages::parse(cargo_output) {
        if let Message::CompilerArtifact(artifact) = message {
            binaries.extend(TestBinary::from_artifact(&artifact));
        }
    }
    binaries
}

/// Parses `NAME=VALUE` pairs with zero bytes between them, as in `/proc/self/environ`.
fn parse_environment(bytes: &[u8]) -> Vec<(String, OsString)> {
    let mut variables = Vec::new();
    for pair in bytes.split(|byte| *byte == 0) {
        if let Some(equals) = pair.iter().position(|byte| *byte == b'=') {
            let name = String::from_utf8_lossy(&pair[..equals]).into_owned();
            let value = OsStr::from_bytes(&pair[equals + 1..]).to_owned();
            variables.push((name, value));
        }
    }
    variables
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cargo_messages::samples::test_binary;

    /// Three tests read switch 0, a doc-test reads 1, and a test in another binary reads 2. The
    /// last line is cut off.
    const LOG: &str = "0\t4096\t/t/deps/a-1\t/w\tm::busy\n0\t1\t/t/deps/a-1\t/w\tone\n0\t1\t/t/deps/a-1\t/w\ttwo\n\
        1\t1\t/tmp/doc/rust_out\t/w\tmain\n2\t1\t/t/deps/b_c-2\t/w\tthree\nhalf a li";

    #[test]
    fn only_the_tests_of_a_test_binary_are_run_directly_and_the_busy_ones_last() {
        let recording = SwitchLog::read(LOG, |_| Some(b"A=b=c\0".to_vec()));
        assert_eq!(
            recording.commands(0).next().unwrap().call.variables,
            [("A".to_owned(), "b=c".into())]
        );
        let commands: Vec<String> = recording
            .commands(0)
            .map(|quick| quick.command.to_string())
            .collect();
        assert_eq!(
            commands,
            [
                "/t/deps/a-1 --exact --include-ignored one two",
                "/t/deps/a-1 --exact --include-ignored m::busy"
            ]
        );
        assert_eq!(
            [0, 1].map(|switch| recording.needs_runner(switch)),
            [false, true]
        );
        assert_eq!(
            recording.read_limit(0),
            MIN_READ_LIMIT + 4098 * READ_LIMIT_FACTOR
        );
    }

    #[test]
    fn a_test_is_built_with_its_own_target() {
        let output =
            test_binary("lib", "a", "/t/deps/a-1") + &test_binary("test", "b-c", "/t/deps/b_c-2");
        let targets = SwitchLog::read(LOG, |_| Some(b"A=b".to_vec())).target_flags(&output);
        assert_eq!(
            [&targets["one"], &targets["three"]],
            ["--lib", "--test=b-c"]
        );
    }
}
