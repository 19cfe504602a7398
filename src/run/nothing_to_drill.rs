//! The error for a run that has no guardrail to drill. It is often the first thing that a new user
//! sees, so it says how to get one.

use crate::config::{Context, FILE_NAME};
use crate::kinds::{KINDS, Kind, ci_step};

/// The kinds that are suggested to a user who has not asked for any.
const COMMON_KINDS: [&str; 5] = ["gate", "verifier", "agent-hooks", "git-hooks", "codeowners"];

const ONLY_CI_FILES: &str = "nothing to drill yet: the CI files were read, and nothing in them was found that keeps a check from failing.\n  \
    To prove that a check fails on a seeded fault, run `firedrill init`, which names the steps to drill.";

/// What to do where guards were found and none is drilled.
pub const ADVICE: &str = "Run `firedrill init`, or name your tests with --verifier-cmd. \
    Any other script can be drilled as a `command` guardrail.";

/// Returns the error's text. `absent_kinds` are those that `--only` asks for and the project lacks.
pub fn message(context: &Context, absent_kinds: &[&Kind]) -> String {
    let asks_for_another_kind = absent_kinds.iter().any(|kind| kind.name != "ci-step");
    if context.config.is_none()
        && !asks_for_another_kind
        && ci_step::files::has_ci_files(&context.checkout.root)
    {
        return ONLY_CI_FILES.to_owned();
    }

    let mut message = format!("nothing to drill: {}", reason(context, absent_kinds));
    for kind in KINDS {
        if is_suggested(kind, absent_kinds) {
            message += &format!("\n  {}: {}", kind.name, kind.hint);
        }
    }
    message + "\n  To see firedrill at work, run `firedrill demo`."
}

/// Returns the clause that says why there is no guardrail to drill.
fn reason(context: &Context, absent_kinds: &[&Kind]) -> String {
    if !absent_kinds.is_empty() {
        return "the project has no guardrail of the kind that --only names".to_owned();
    }
    match &context.config {
        Some(config) => format!("{} lists no guardrails", config.path.display()),
        None => format!(
            "found no {FILE_NAME} and no guardrail in {}",
            context.checkout.root.display()
        ),
    }
}

/// Whether the error says how to get a guardrail of this kind.
fn is_suggested(kind: &Kind, absent_kinds: &[&Kind]) -> bool {
    if absent_kinds.is_empty() {
        COMMON_KINDS.contains(&kind.name)
    } else {
        absent_kinds.iter().any(|absent| absent.name == kind.name)
    }
}
