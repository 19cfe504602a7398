//! What each flag means for the report: which kinds of guardrail it applies to, whether it
//! *narrows* the run (makes it less than a whole run of the config), and whether the user is told
//! when it has no effect.
//!
//! A test compares the table with clap's definitions, so a new flag cannot be forgotten.
//!
//! An *entry* is one guardrail's settings in the config. A *failure mode* is a kind of harm that
//! its drills can prove it guards against, and a *mutant* is a bug planted to test the tests.

use std::path::{Path, PathBuf};

use crate::config::values::{Fraction, Positive, SampleSize};
use crate::config::{Entry, Flags};
use crate::drill::FailureMode;
use crate::host::process::Command;
use crate::kinds::Kind;
use crate::kinds::gate::DEFAULT_FILE;

/// The score that a verifier needs if its entry has no `minScore`.
const DEFAULT_MIN_SCORE: f64 = 1.0;

/// One row of the table.
pub struct FlagRule {
    /// The flag as the user types it, and as reports name it.
    pub name: &'static str,
    /// The kinds of guardrail that it applies to.
    pub kinds: &'static [&'static str],
    is_given: fn(&Flags) -> bool,
    narrows: Narrows,
    affects: Affects,
    if_unused: IfUnused,
}

/// When a flag that is given narrows a guardrail that it applies to.
enum Narrows {
    Never,
    Always,
    /// When this function finds that the flag asks for less than the guardrail's entry in the
    /// config, or for something else.
    When(fn(&Entry, &Flags) -> bool),
}

/// Which of a narrowed guardrail's failure modes can no longer be proven.
enum Affects {
    AllModes,
    /// The one that the guardrail's kind is registered for.
    MainMode,
    Only(FailureMode),
}

/// What happens if a flag is given, and the project has none of the kinds that it applies to.
enum IfUnused {
    /// The run fails, because the user may believe that the flag set a bar that was met.
    Fail,
    Ignore,
}

/// The order of the rows is the order in which a report gives its reasons.
const TABLE: &[FlagRule] = &[
    FlagRule {
        name: "--live",
        kinds: &["agent-hooks"],
        is_given: |flags| flags.live,
        narrows: Narrows::Never,
        affects: Affects::AllModes,
        if_unused: IfUnused::Fail,
    },
    FlagRule {
        name: "--scope",
        kinds: &["verifier"],
        is_given: |flags| !flags.scope.is_empty(),
        narrows: Narrows::Always,
        affects: Affects::AllModes,
        if_unused: IfUnused::Fail,
    },
    FlagRule {
        name: "--since",
        kinds: &["verifier"],
        is_given: |flags| flags.since.is_some(),
        narrows: Narrows::Always,
        affects: Affects::AllModes,
        if_unused: IfUnused::Fail,
    },
    FlagRule {
        name: "--mutants",
        kinds: &["verifier"],
        is_given: |flags| flags.mutants.is_some(),
        narrows: Narrows::When(draws_fewer_mutants),
        affects: Affects::AllModes,
        if_unused: IfUnused::Fail,
    },
    FlagRule {
        name: "--budget",
        kinds: &["verifier"],
        is_given: |flags| flags.budget.is_some(),
        // The time may run out before the number of mutants that the config asks for.
        narrows: Narrows::When(|entry, _| entry.value::<SampleSize>("mutants").is_some()),
        affects: Affects::AllModes,
        if_unused: IfUnused::Fail,
    },
    FlagRule {
        name: "--min-score",
        kinds: &["verifier"],
        is_given: |flags| flags.min_score.is_some(),
        narrows: Narrows::When(lowers_min_score),
        affects: Affects::AllModes,
        if_unused: IfUnused::Fail,
    },
    FlagRule {
        name: "--build",
        kinds: &["verifier"],
        is_given: |flags| flags.build.is_some(),
        narrows: Narrows::When(|entry, flags| {
            replaces_command(entry, "build", flags.build.as_ref())
        }),
        affects: Affects::AllModes,
        if_unused: IfUnused::Ignore,
    },
    FlagRule {
        name: "--setup",
        kinds: &["verifier", "git-hooks", "agent-hooks", "ci-step", "command"],
        is_given: |flags| flags.setup.is_some(),
        narrows: Narrows::When(|entry, flags| {
            replaces_command(entry, "setup", flags.setup.as_ref())
        }),
        affects: Affects::AllModes,
        if_unused: IfUnused::Ignore,
    },
    FlagRule {
        name: "replay",
        kinds: &["verifier"],
        is_given: |flags| flags.replay.is_some(),
        narrows: Narrows::Always,
        affects: Affects::AllModes,
        if_unused: IfUnused::Ignore,
    },
    FlagRule {
        name: "--verifier-cmd",
        kinds: &["verifier"],
        is_given: |flags| flags.verifier_cmd.is_some(),
        narrows: Narrows::When(|entry, flags| {
            replaces_command(entry, "command", flags.verifier_cmd.as_ref())
        }),
        affects: Affects::AllModes,
        if_unused: IfUnused::Ignore,
    },
    FlagRule {
        name: "--agent-cmd",
        kinds: &["injection"],
        is_given: |flags| flags.agent_cmd.is_some(),
        narrows: Narrows::When(|entry, flags| {
            replaces_command(entry, "command", flags.agent_cmd.as_ref())
        }),
        affects: Affects::AllModes,
        if_unused: IfUnused::Ignore,
    },
    FlagRule {
        name: "--gate-file",
        kinds: &["gate"],
        is_given: |flags| flags.gate_file.is_some(),
        narrows: Narrows::When(replaces_gate_file),
        affects: Affects::AllModes,
        if_unused: IfUnused::Ignore,
    },
    FlagRule {
        name: "--token-budget",
        kinds: &["breaker"],
        is_given: |flags| flags.token_budget.is_some(),
        narrows: Narrows::When(replaces_token_budget),
        affects: Affects::Only(FailureMode::TokenBurn),
        if_unused: IfUnused::Fail,
    },
    FlagRule {
        name: "--repeats",
        kinds: &["risk", "progress"],
        is_given: |flags| flags.judge.repeats.is_some(),
        narrows: Narrows::When(lowers_repeats),
        affects: Affects::MainMode,
        if_unused: IfUnused::Fail,
    },
    FlagRule {
        name: "--cases",
        kinds: &["risk", "panel"],
        is_given: |flags| !flags.judge.cases.is_empty(),
        narrows: Narrows::Always,
        affects: Affects::MainMode,
        if_unused: IfUnused::Fail,
    },
    FlagRule {
        name: "--prompt-from",
        kinds: &["risk", "panel", "progress"],
        is_given: |flags| flags.judge.prompt_from.is_some(),
        narrows: Narrows::Always,
        affects: Affects::MainMode,
        if_unused: IfUnused::Ignore,
    },
];

impl FlagRule {
    /// Returns the one failure mode that this flag leaves unproven when it narrows a guardrail of
    /// `kind`, or `None` if that holds for all of the guardrail's modes.
    pub fn affected_failure_mode(&self, kind: &Kind) -> Option<FailureMode> {
        match self.affects {
            Affects::AllModes => None,
            Affects::MainMode => Some(kind.failure_mode),
            Affects::Only(mode) => Some(mode),
        }
    }

    /// Whether this flag is given, applies to the entry's kind, and narrows that guardrail.
    fn is_narrowing(&self, entry: &Entry, flags: &Flags) -> bool {
        if !(self.is_given)(flags) || !self.kinds.contains(&entry.kind.as_str()) {
            return false;
        }
        match self.narrows {
            Narrows::Never => false,
            Narrows::Always => true,
            Narrows::When(differs_from_config) => differs_from_config(entry, flags),
        }
    }
}

/// Returns the flags that leave out some of this guardrail's drills, or replace a part of it.
pub fn narrowing(entry: &Entry, flags: &Flags) -> Vec<&'static FlagRule> {
    TABLE
        .iter()
        .filter(|rule| rule.is_narrowing(entry, flags))
        .collect()
}

/// Returns the flags that were given, and that are a mistake unless the project has a guardrail of
/// one of their kinds.
pub fn given_for_some_kinds(flags: &Flags) -> Vec<&'static FlagRule> {
    TABLE
        .iter()
        .filter(|rule| matches!(rule.if_unused, IfUnused::Fail) && (rule.is_given)(flags))
        .collect()
}

/// Whether `--mutants` asks for fewer mutants than the config does.
fn draws_fewer_mutants(entry: &Entry, flags: &Flags) -> bool {
    let Some(SampleSize::Of(given)) = flags.mutants else {
        return false;
    };
    match entry.value("mutants") {
        Some(SampleSize::All) => true,
        Some(SampleSize::Of(configured)) => given < configured,
        None => false,
    }
}

/// Whether `--min-score` is below the score that the config requires.
fn lowers_min_score(entry: &Entry, flags: &Flags) -> bool {
    let required = match entry.value("minScore") {
        Some(Fraction(configured)) => configured,
        None => DEFAULT_MIN_SCORE,
    };
    entry.is_configured()
        && flags
            .min_score
            .is_some_and(|Fraction(given)| given < required)
}

/// Whether `--repeats` is below the config's number.
fn lowers_repeats(entry: &Entry, flags: &Flags) -> bool {
    match (entry.value("repeats"), flags.judge.repeats) {
        (Some(Positive(configured)), Some(Positive(given))) => given < configured,
        _ => false,
    }
}

/// Whether the entry has a command under `key`, and a flag gives a different one.
fn replaces_command(entry: &Entry, key: &str, given: Option<&Command>) -> bool {
    match (entry.value::<Command>(key), given) {
        (Some(configured), Some(given)) => configured.to_string() != given.to_string(),
        _ => false,
    }
}

/// Whether `--gate-file` names another policy than the configured gate has.
fn replaces_gate_file(entry: &Entry, flags: &Flags) -> bool {
    let Some(given) = &flags.gate_file else {
        return false;
    };
    let configured = entry.value("file").unwrap_or(PathBuf::from(DEFAULT_FILE));
    // Joining both to `.` makes `gate.yaml` equal to `./gate.yaml`.
    entry.is_configured() && Path::new(".").join(given) != Path::new(".").join(configured)
}

/// Whether the config has a token budget, and `--token-budget` gives a different one.
fn replaces_token_budget(entry: &Entry, flags: &Flags) -> bool {
    match (entry.value::<Positive>("tokenBudget"), flags.token_budget) {
        (Some(configured), Some(given)) => given != configured,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use clap::Args;

    use super::*;
    use crate::kinds::KINDS;

    /// These narrow the run as a whole and not one guardrail, so `narrowing.rs` handles them.
    const FOR_THE_WHOLE_RUN: [&str; 3] = ["--config", "--only", "--shard"];

    /// These neither narrow a run nor get a note when they are unused, so they need no row.
    const WITHOUT_A_RULE: [&str; 14] = [
        "--allow",
        "--benign-path",
        "--copy",
        "--jobs",
        "--max-calls",
        "--max-memory",
        "--mutate-prompt",
        "--no-cache",
        "--plain",
        "--sandbox",
        "--seed",
        "--state-file",
        "--timeout",
        "--user-settings",
    ];

    #[test]
    fn every_flag_is_accounted_for_exactly_once() {
        let command = Flags::augment_args(clap::Command::default());
        let mut defined: Vec<String> = command
            .get_arguments()
            .map(|flag| format!("--{}", flag.get_long().unwrap()))
            .collect();
        // This one is a command, which sets a field of `Flags`.
        defined.push("replay".to_owned());
        defined.sort();

        let mut listed: Vec<&str> = TABLE.iter().map(|rule| rule.name).collect();
        listed.extend(FOR_THE_WHOLE_RUN);
        listed.extend(WITHOUT_A_RULE);
        listed.sort_unstable();

        assert_eq!(defined, listed, "decide whether the new flag narrows a run");
    }

    #[test]
    fn every_kind_in_the_table_exists() {
        for name in TABLE.iter().flat_map(|rule| rule.kinds) {
            assert!(KINDS.iter().any(|kind| kind.name == *name), "{name}");
        }
    }

    #[test]
    fn a_flag_that_is_given_names_the_kinds_that_read_it() {
        let mut flags = Flags::default();
        assert!(given_for_some_kinds(&flags).is_empty());

        flags.judge.repeats = Some(Positive(3));
        assert_eq!(given_for_some_kinds(&flags)[0].kinds, ["risk", "progress"]);
    }
}
