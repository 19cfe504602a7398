//! The flags that make a run less than a whole run of the config.

use std::path::{Path, PathBuf};

use super::inputs::digest_of;
use crate::config::values::{Fraction, Positive, SampleSize};
use crate::config::{Context, Entry, FILE_NAMES, Flags};
use crate::drill::FailureMode;
use crate::host::process::Command;
use crate::kinds::Kind;
use crate::kinds::gate::DEFAULT_FILE;

/// The flags that leave some of this guardrail's drills out, or put something else in its place.
pub fn flags_for(entry: &Entry, flags: &Flags) -> Vec<&'static str> {
    let all: [(&str, &[&str], bool); 15] = [
        ("--scope", &["verifier"], !flags.scope.is_empty()),
        ("--since", &["verifier"], flags.since.is_some()),
        (
            "--mutants",
            &["verifier"],
            draws_fewer(entry, flags.mutants),
        ),
        (
            "--budget",
            &["verifier"],
            flags.budget.is_some() && entry.value::<SampleSize>("mutants").is_some(),
        ),
        (
            "--min-score",
            &["verifier"],
            entry.is_configured()
                && flags.min_score.is_some_and(|given| {
                    given.0 < entry.value::<Fraction>("minScore").map_or(1.0, |own| own.0)
                }),
        ),
        (
            "--build",
            &["verifier"],
            replaces(entry, "build", flags.build.as_ref()),
        ),
        (
            "--setup",
            &["verifier", "git-hooks", "agent-hooks", "ci-step", "command"],
            replaces(entry, "setup", flags.setup.as_ref()),
        ),
        (
            "--repeats",
            &["risk", "progress"],
            entry
                .value::<Positive>("repeats")
                .zip(flags.judge.repeats)
                .is_some_and(|(own, given)| given.0 < own.0),
        ),
        ("replay", &["verifier"], flags.replay.is_some()),
        (
            "--verifier-cmd",
            &["verifier"],
            replaces(entry, "command", flags.verifier_cmd.as_ref()),
        ),
        (
            "--agent-cmd",
            &["injection"],
            replaces(entry, "command", flags.agent_cmd.as_ref()),
        ),
        ("--gate-file", &["gate"], replaces_policy(entry, flags)),
        (
            "--token-budget",
            &["breaker"],
            entry
                .value("tokenBudget")
                .zip(flags.token_budget)
                .is_some_and(|(own, given)| given != own),
        ),
        ("--cases", &["risk", "panel"], !flags.judge.cases.is_empty()),
        (
            "--prompt-from",
            &["risk", "panel", "progress"],
            flags.judge.prompt_from.is_some(),
        ),
    ];
    all.into_iter()
        .filter(|(_, kinds, narrows)| *narrows && kinds.contains(&entry.kind.as_str()))
        .map(|(flag, ..)| flag)
        .collect()
}

/// Whether `--config` names another config than the project's own: it is outside, or there is one in the root that differs.
pub fn is_another_config(
    Context {
        checkout, flags, ..
    }: &Context,
) -> bool {
    let own = || {
        FILE_NAMES
            .iter()
            .find_map(|name| digest_of(&checkout.root.join(name)))
    };
    flags.config.as_ref().is_some_and(|given| match own() {
        Some(own) => digest_of(given) != Some(own),
        None => checkout.relative(given).is_none(),
    })
}

/// The one failure mode that the flag touches. Without one, it touches all of the guardrail's.
pub fn failure_mode(flag: &str, kind: &Kind) -> Option<FailureMode> {
    match flag {
        "--token-budget" => Some(FailureMode::TokenBurn),
        "--cases" | "--prompt-from" | "--repeats" => Some(kind.failure_mode),
        _ => None,
    }
}

fn replaces(entry: &Entry, key: &str, given: Option<&Command>) -> bool {
    let own = entry.value::<Command>(key);
    own.zip(given)
        .is_some_and(|(own, given)| own.to_string() != given.to_string())
}

fn replaces_policy(entry: &Entry, flags: &Flags) -> bool {
    let own = Path::new(".").join(entry.value("file").unwrap_or(PathBuf::from(DEFAULT_FILE)));
    entry.is_configured()
        && flags
            .gate_file
            .as_ref()
            .is_some_and(|given| Path::new(".").join(given) != own)
}

fn draws_fewer(entry: &Entry, given: Option<SampleSize>) -> bool {
    match (entry.value("mutants"), given) {
        (Some(SampleSize::All), Some(SampleSize::Of(_))) => true,
        (Some(SampleSize::Of(own)), Some(SampleSize::Of(given))) => given < own,
        _ => false,
    }
}
