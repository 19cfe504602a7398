//! What the switches in Rust code record: which tests of which binary read each.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use crate::host::process::Command;
use crate::host::site::Call;
use crate::testing::command::QuickCommand;

/// A loop is endless after this many reads of a file's switches, and this many times the most that were recorded.
const LEAST_READS: u64 = 3_000_000;
const TIMES_RECORDED: u64 = 40;

/// Where a switch was read.
#[derive(Debug, Default, PartialEq)]
pub struct Readers {
    /// The names of tests, by their binary and its folder.
    tests: BTreeMap<(String, String), BTreeSet<String>>,
    /// A doc-test, a program or a thread that a test started.
    pub has_others: bool,
}

#[derive(Debug, Default)]
pub struct Recording {
    pub readers: HashMap<usize, Readers>,
    most_reads: u64,
}

impl Recording {
    pub fn read(log: &str) -> Self {
        let mut recording = Self::default();
        for line in log.lines() {
            let [site, reads, program, folder, test] = Vec::from_iter(line.split('\t'))[..] else { continue };
            let (Ok(site), Ok(reads)) = (site.parse(), reads.parse()) else { continue };
            recording.most_reads = recording.most_reads.max(reads);
            let readers = recording.readers.entry(site).or_default();
            if program.contains("/deps/") && !["", "main"].contains(&test) && !test.contains('-') {
                readers.tests.entry((program.to_owned(), folder.to_owned())).or_default().insert(test.to_owned());
            } else {
                readers.has_others = true;
            }
        }
        recording
    }

    pub fn limit(&self) -> u64 {
        LEAST_READS + TIMES_RECORDED * self.most_reads
    }
}

impl Readers {
    /// For each binary, the command that runs just these of its tests, with no cargo.
    pub fn commands(&self) -> impl Iterator<Item = QuickCommand> {
        self.tests.iter().map(|((program, folder), tests)| {
            let flags = ["--exact", "--include-ignored"].map(str::to_owned);
            QuickCommand {
                command: Command::Program(program.clone(), flags.into_iter().chain(tests.iter().cloned()).collect()),
                call: Call {
                    variables: vec![("CARGO_MANIFEST_DIR".to_owned(), folder.into())],
                    folder: Some(PathBuf::from(folder)),
                    ..Call::default()
                },
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tests_of_a_test_binary_are_run_directly() {
        let recording = Recording::read(
            "0\t1\t/t/deps/a-1\t/w\tm::one\n0\t64\t/t/deps/a-1\t/w\ttwo\n1\t2\t/tmp/doc/rust_out\t/w\tmain\nhalf a li",
        );
        let commands = Vec::from_iter(recording.readers[&0].commands().map(|quick| quick.command.to_string()));
        assert_eq!(commands, ["/t/deps/a-1 --exact --include-ignored m::one two"]);
        assert_eq!([0, 1].map(|site| recording.readers[&site].has_others), [false, true]);
        assert_eq!(recording.limit(), LEAST_READS + 64 * TIMES_RECORDED);
    }
}
