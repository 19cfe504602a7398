//! What the switches in compiled code record: which tests of which binary read each.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::host::process::Command;
use crate::host::site::Call;
use crate::testing::command::QuickCommand;
use crate::text::pattern;

/// A loop is endless after this many reads of a switch, and this many times those that were recorded.
const MIN_READS: u64 = 3_000_000;
const TIMES_RECORDED: u64 = 40;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Place {
    program: String,
    folder: String,
    test: String,
}

/// Where a switch was read.
#[derive(Debug, Default)]
struct Readers {
    tests: HashSet<Place>,
    /// Go's test binaries, each with its arguments in the place of a test's name.
    packages: Vec<Place>,
    /// The programs of doc-tests that were kept, and their folders.
    doc_tests: BTreeSet<(String, String)>,
    /// Another doc-test, a program or a thread that a test started.
    has_others: bool,
    reads: u64,
}

#[derive(Debug, Default)]
pub struct Recording {
    readers: HashMap<usize, Readers>,
    /// The tests that read some switch thousands of times.
    busy: HashSet<Place>,
    /// The variables that the runner gave each program, which a direct run must have too.
    environments: HashMap<String, Vec<(String, OsString)>>,
}

/// From pairs that end in a zero byte.
fn variables(environment: &[u8]) -> Vec<(String, OsString)> {
    let pair = |pair: &[u8]| {
        let (name, value) = pair.split_at(pair.iter().position(|byte| *byte == b'=')?);
        Some((
            String::from_utf8_lossy(name).into_owned(),
            OsStr::from_bytes(&value[1..]).to_owned(),
        ))
    };
    environment
        .split(|byte| *byte == 0)
        .filter_map(pair)
        .collect()
}

impl Recording {
    /// `environment` gives what a program of this name saved.
    pub fn read(log: &str, environment: impl Fn(&str) -> Option<Vec<u8>>) -> Self {
        let mut recording = Self::default();
        for line in log.lines() {
            let [site, reads, program, folder, test] = Vec::from_iter(line.split('\t'))[..] else {
                continue;
            };
            let (Ok(site), Ok(reads)) = (site.parse(), reads.parse::<u64>()) else {
                continue;
            };
            let readers = recording.readers.entry(site).or_default();
            readers.reads += reads;
            let place = Place {
                program: program.to_owned(),
                folder: folder.to_owned(),
                test: test.to_owned(),
            };
            let is_kept = program.rsplit('/').nth(1) == Some("kept");
            let saved = || {
                variables(
                    &program
                        .rsplit('/')
                        .next()
                        .and_then(&environment)
                        .unwrap_or_default(),
                )
            };
            if recording
                .environments
                .entry(program.to_owned())
                .or_insert_with(saved)
                .is_empty()
            {
                readers.has_others = true;
            } else if is_kept && test.starts_with("-test.") {
                readers
                    .packages
                    .extend((!readers.packages.contains(&place)).then_some(place));
            } else if is_kept {
                readers
                    .doc_tests
                    .insert((program.to_owned(), folder.to_owned()));
            } else if program.contains("/deps/")
                && !["", "main"].contains(&test)
                && !test.contains('-')
            {
                recording.busy.extend((reads > 1).then(|| place.clone()));
                readers.tests.insert(place);
            } else {
                readers.has_others = true;
            }
        }
        recording
    }

    fn direct<'a>(
        &self,
        program: &str,
        folder: &str,
        arguments: impl IntoIterator<Item = &'a str>,
    ) -> QuickCommand {
        let variables = self.environments[program].clone();
        QuickCommand {
            command: Command::Program(
                program.to_owned(),
                arguments.into_iter().map(str::to_owned).collect(),
            ),
            call: Call {
                variables,
                folder: Some(PathBuf::from(folder)),
                ..Call::default()
            },
        }
    }

    pub fn has_read(&self, switch: usize) -> bool {
        self.readers.contains_key(&switch)
    }

    /// Whether anything read the switch that only the runner can start again.
    pub fn needs_runner(&self, switch: usize) -> bool {
        self.readers
            .get(&switch)
            .is_none_or(|readers| readers.has_others)
    }

    pub fn limit(&self, switch: usize) -> u64 {
        MIN_READS + TIMES_RECORDED * self.readers.get(&switch).map_or(0, |readers| readers.reads)
    }

    /// The commands that run just the tests which read the switch, without the runner. The busy tests come last.
    pub fn commands(&self, switch: usize) -> impl Iterator<Item = QuickCommand> {
        let mut groups: BTreeMap<(bool, &str, &str), BTreeSet<&str>> = BTreeMap::new();
        for place in self
            .readers
            .get(&switch)
            .into_iter()
            .flat_map(|readers| &readers.tests)
        {
            groups
                .entry((self.busy.contains(place), &place.program, &place.folder))
                .or_default()
                .insert(&place.test);
        }
        let of_cargo = groups.into_iter().map(|((_, program, folder), tests)| {
            self.direct(
                program,
                folder,
                ["--exact", "--include-ignored"].into_iter().chain(tests),
            )
        });
        let packages = self
            .readers
            .get(&switch)
            .into_iter()
            .flat_map(|readers| &readers.packages);
        of_cargo.chain(
            packages
                .map(|place| self.direct(&place.program, &place.folder, place.test.split('\x1f'))),
        )
    }

    pub fn doc_tests(&self, switch: usize) -> impl Iterator<Item = QuickCommand> {
        let kept = self
            .readers
            .get(&switch)
            .into_iter()
            .flat_map(|readers| &readers.doc_tests);
        kept.map(|(program, folder)| self.direct(program, folder, []))
    }

    /// For each test, cargo's flag for building its binary alone. `output` is of the run that was recorded.
    pub fn targets(&self, output: &str) -> HashMap<String, String> {
        let running = pattern!(
            r"Running\S* (?:unittests src/lib\.rs|tests/([\w-]+)(?:/main)?\.rs) \(.*(/deps/.+)\)"
        );
        let flag = |found: &regex::Captures| {
            found
                .get(1)
                .map_or("--lib".into(), |it| format!("--test={}", it.as_str()))
        };
        let flags = Vec::from_iter(
            running
                .captures_iter(output)
                .map(|found| (found[2].to_owned(), flag(&found))),
        );
        let target = |place: &Place| {
            let (_, flag) = flags
                .iter()
                .find(|(program, _)| place.program.ends_with(program))?;
            Some((place.test.clone(), flag.clone()))
        };
        self.readers
            .values()
            .flat_map(|readers| &readers.tests)
            .filter_map(target)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "0\t4096\t/t/deps/a-1\t/w\tm::busy\n0\t1\t/t/deps/a-1\t/w\tone\n0\t1\t/t/deps/a-1\t/w\ttwo\n\
        1\t1\t/tmp/doc/rust_out\t/w\tmain\n2\t1\t/t/deps/b_c-2\t/w\tthree\nhalf a li";

    #[test]
    fn only_the_tests_of_a_test_binary_are_run_directly_and_the_busy_ones_last() {
        let recording = Recording::read(LOG, |_| Some(b"A=b=c\0".to_vec()));
        assert_eq!(
            recording.commands(0).next().unwrap().call.variables,
            [("A".to_owned(), "b=c".into())]
        );
        let commands = Vec::from_iter(recording.commands(0).map(|quick| quick.command.to_string()));
        assert_eq!(
            commands,
            [
                "/t/deps/a-1 --exact --include-ignored one two",
                "/t/deps/a-1 --exact --include-ignored m::busy"
            ]
        );
        assert_eq!(
            [0, 1].map(|site| recording.needs_runner(site)),
            [false, true]
        );
        assert_eq!(recording.limit(0), MIN_READS + 4098 * TIMES_RECORDED);
    }

    #[test]
    fn a_test_is_built_with_its_own_target() {
        let output =
            "Running unittests src/lib.rs (t/deps/a-1)\nRunning tests/b-c.rs (t/deps/b_c-2)";
        let targets = Recording::read(LOG, |_| Some(b"A=b".to_vec())).targets(output);
        assert_eq!(
            [&targets["one"], &targets["three"]],
            ["--lib", "--test=b-c"]
        );
    }
}
