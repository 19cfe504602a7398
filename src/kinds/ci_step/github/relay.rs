//! Recognises a step that relays an earlier failure: it checks nothing itself, but fails because another job has failed,
//! or an earlier step whose failure `continue-on-error` forgave.

use super::nodes::{all_text, node_at, text_or_empty};
use crate::config::outline::Node;
use crate::text::{pattern, shell};

/// An action that fails unless all the jobs that it is given have succeeded.
pub const ALLS_GREEN: &str = "re-actors/alls-green";

/// What has gone wrong before a step starts.
pub struct EarlierFailures<'a> {
    /// The ids of the needed jobs that are not known to have succeeded.
    pub jobs: Vec<String>,
    /// The id of the last step of this job that failed under `continue-on-error`.
    pub forgiven_step: Option<&'a str>,
}

/// Whether the step, if it runs, fails because of the earlier failures. Returns `None` if only running it tells.
pub fn fails_after(step: &Node, job: &Node, failures: &EarlierFailures) -> Option<bool> {
    let step_text = all_text(step);
    let commands = commands(step);
    let script = text_or_empty(step, &["run"]);

    // A lone `exit 1` needs to read nothing, since the job's own `if` may have made the decision.
    let only_exits = step.get("if").is_none()
        && matches!(&commands[..], [words] if words[0] == "exit")
        && !has_branches(script);
    let reads_outcome = failures
        .forgiven_step
        .is_some_and(|id| reads_step_outcome(&step_text, id));
    if !only_exits && !reads_outcome && !reads_failed_jobs(step, job, &failures.jobs) {
        return Some(false);
    }

    let action = text_or_empty(step, &["uses"]);
    if action.is_empty() {
        return script_fails(script, &commands);
    }
    if action.starts_with(ALLS_GREEN) {
        return Some(true);
    }
    // After a forgiven step, an action usually just posts a comment. `actions/github-script` fails by `core.setFailed`.
    if failures.forgiven_step.is_some() && !step_text.contains("setFailed") {
        return Some(false);
    }
    None
}

/// Whether a script with these commands exits with an error. Returns `None` if only running it tells.
fn script_fails(script: &str, commands: &[Vec<String>]) -> Option<bool> {
    let harmless = pattern!(r"^(echo|printf|cat|true|:|exit 0)( |$)");
    let first_that_may_fail = commands
        .iter()
        .map(|words| words.join(" "))
        .find(|line| !harmless.is_match(line));

    let Some(line) = first_that_may_fail else {
        // A test in brackets, such as `[ "$RESULT" = success ]`, is not among the commands, and may fail.
        let has_bracket_test = pattern!(r"(?m)^\s*\[").is_match(script);
        return if has_bracket_test { None } else { Some(false) };
    };
    let always_fails = pattern!(r"^(exit [1-9]\d*|false)$").is_match(&line);
    if always_fails && !has_branches(script) {
        Some(true)
    } else {
        None
    }
}

/// Whether the script has a condition, a loop, `&&`, `||`, a `[` test or arithmetic, outside quotes.
fn has_branches(script: &str) -> bool {
    let without_quoted_text = pattern!(r#""[^"]*"|'[^']*'"#).replace_all(script, "");
    pattern!(r"\b(if|case|for|while)\b.*(\n|;)|&&|\|\||\[|\(\(").is_match(&without_quoted_text)
}

/// Returns the words of each command in the step's `run`, starting with the program. None of the lists is empty.
pub fn commands(step: &Node) -> Vec<Vec<String>> {
    // The shell parser cannot read `${{ … }}`, so a plain word takes its place.
    let script = pattern!(r"(?s)\$\{\{.*?\}\}").replace_all(text_or_empty(step, &["run"]), "x");
    shell::commands(&script)
        .iter()
        .map(|command| command.program().to_vec())
        .filter(|words| !words.is_empty())
        .collect()
}

/// Whether the text reads the `outcome` of the step with this id, or of all steps, as `toJSON(steps)` does. Its
/// `conclusion` would not do: GitHub sets that to `success` for a forgiven step.
fn reads_step_outcome(text: &str, id: &str) -> bool {
    text.contains(&format!("steps.{id}.outcome"))
        || text.contains("steps.*.outcome")
        || text.contains("(steps)")
}

/// Whether the step reads the results of other jobs, and would notice that `failed_jobs` are among them.
fn reads_failed_jobs(step: &Node, job: &Node, failed_jobs: &[String]) -> bool {
    // A script may get the results through the job's environment variables.
    let mut text = all_text(step);
    if step.get("run").is_some()
        && let Some(env) = node_at(job, &["env"])
    {
        text += &all_text(env);
    }

    if !reads_job_results(&text) {
        return false;
    }
    // With no failed job, such a step still counts, since it could wrongly fail when everything has passed.
    if failed_jobs.is_empty() {
        return true;
    }
    refers_to_any_job(&text, failed_jobs)
        && !failed_jobs.iter().all(|id| allows_failure_of(step, id))
}

/// Whether the text reads how other jobs ended, as `needs.test.result`, `toJSON(needs)` and `failure()` do.
pub fn reads_job_results(text: &str) -> bool {
    pattern!(r"(?i)needs\b[^}\n]*\.result|toJSON\(\s*needs|failure\(\)").is_match(text)
}

/// Whether the text refers to all needed jobs at once, or names one of these.
fn refers_to_any_job(text: &str, job_ids: &[String]) -> bool {
    // Matches `needs.*`, `toJSON(needs)` and `failure()`.
    let all_jobs = pattern!(r"(?i)needs\.\*|toJSON\(\s*needs\s*\)|failure\(\)");
    // Captures `test` in `needs.test` and in `needs['test']`.
    let one_job = pattern!(r#"needs(?:\.|\[['"])([\w-]+)"#);
    all_jobs.is_match(text)
        || one_job
            .captures_iter(text)
            .any(|found| job_ids.iter().any(|id| *id == found[1]))
}

/// Whether the step lists the job under `allowed-failures`, which tells alls-green to ignore that job's failure.
pub fn allows_failure_of(step: &Node, job_id: &str) -> bool {
    // The list may be separated by commas or be JSON, so this picks out whatever looks like a job's id.
    let allowed = text_or_empty(step, &["with", "allowed-failures"]);
    pattern!(r"[\w-]+")
        .find_iter(allowed)
        .any(|id| id.as_str() == job_id)
}
