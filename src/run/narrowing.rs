//! The flags that make a run less than a whole run of the config.

use std::path::{Path, PathBuf};

use crate::config::values::SampleSize;
use crate::config::{Entry, Flags};
use crate::drill::FailureMode;
use crate::host::process::Command;
use crate::kinds::Kind;
use crate::kinds::gate::DEFAULT_FILE;

/// The flags that leave some of this guardrail's drills out, or put something else in its place.
pub fn flags_for(entry: &Entry, flags: &Flags) -> Vec<&'static str> {
    let all: [(&str, &[&str], bool); 11] = [
        ("--scope", &["verifier"], !flags.scope.is_empty()),
        ("--since", &["verifier"], flags.since.is_some()),
        ("--mutants", &["verifier"], draws_fewer(entry, flags.mutants)),
        ("--budget", &["verifier"], flags.budget.is_some() && entry.value::<SampleSize>("mutants").is_some()),
        ("replay", &["verifier"], flags.replay.is_some()),
        ("--verifier-cmd", &["verifier"], replaces_command(entry, flags.verifier_cmd.as_ref())),
        ("--agent-cmd", &["injection"], replaces_command(entry, flags.agent_cmd.as_ref())),
        ("--gate-file", &["gate"], replaces_policy(entry, flags)),
        (
            "--token-budget",
            &["breaker"],
            entry.value("tokenBudget").zip(flags.token_budget).is_some_and(|(own, given)| given != own),
        ),
        ("--cases", &["risk", "panel"], !flags.judge.cases.is_empty()),
        ("--prompt-from", &["risk", "panel", "progress"], flags.judge.prompt_from.is_some()),
    ];
    all.into_iter()
        .filter(|(_, kinds, narrows)| *narrows && kinds.contains(&entry.kind.as_str()))
        .map(|(flag, ..)| flag)
        .collect()
}

/// The one failure mode that the flag touches. Without one, it touches all of the guardrail's.
pub fn failure_mode(flag: &str, kind: &Kind) -> Option<FailureMode> {
    match flag {
        "--token-budget" => Some(FailureMode::TokenBurn),
        "--cases" | "--prompt-from" => Some(kind.failure_mode),
        _ => None,
    }
}

fn replaces_command(entry: &Entry, given: Option<&Command>) -> bool {
    let own = entry.value::<Command>("command");
    own.zip(given).is_some_and(|(own, given)| own.to_string() != given.to_string())
}

fn replaces_policy(entry: &Entry, flags: &Flags) -> bool {
    let own = Path::new(".").join(entry.value("file").unwrap_or(PathBuf::from(DEFAULT_FILE)));
    entry.is_configured() && flags.gate_file.as_ref().is_some_and(|given| Path::new(".").join(given) != own)
}

fn draws_fewer(entry: &Entry, given: Option<SampleSize>) -> bool {
    match (entry.value("mutants"), given) {
        (Some(SampleSize::All), Some(SampleSize::Of(_))) => true,
        (Some(SampleSize::Of(own)), Some(SampleSize::Of(given))) => given < own,
        _ => false,
    }
}
