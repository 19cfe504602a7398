//! Steps that check nothing themselves, and only speak for other steps or jobs.

use crate::config::outline::Node;
use crate::text::{pattern, shell};

const ALL_GREEN: &str = "re-actors/alls-green";

fn text<'a>(node: &'a Node, key: &str) -> &'a str {
    node.get(key)
        .and_then(|(_, value)| value.text())
        .unwrap_or_default()
}

/// Every scalar at or below the node.
pub fn all_text(node: &Node) -> String {
    let children = node
        .items()
        .iter()
        .map(|item| &**item)
        .chain(node.entries().map(|(.., value)| value));
    node.text().map_or_else(
        || children.map(all_text).collect(),
        |text| format!("{text}\n"),
    )
}

fn reads_results(text: &str) -> bool {
    pattern!(r"(?i)needs\b[^}\n]*\.result|toJSON\(\s*needs|failure\(\)").is_match(text)
}

fn programs(step: &Node) -> Vec<Vec<String>> {
    let script = pattern!(r"(?s)\$\{\{.*?\}\}").replace_all(text(step, "run"), "x");
    shell::commands(&script)
        .iter()
        .map(|command| command.program().to_vec())
        .filter(|words| !words.is_empty())
        .collect()
}

/// Whether the text looks at the results of all jobs, or names one of these.
fn looks_at(text: &str, jobs: &[&str]) -> bool {
    let mut named = pattern!(r#"needs(?:\.|\[['"])([\w-]+)"#).captures_iter(text);
    pattern!(r"(?i)needs\.\*|toJSON\(\s*needs\s*\)|failure\(\)").is_match(text)
        || named.any(|found| jobs.contains(&&found[1]))
}

/// Whether the step tells alls-green that this job may fail.
pub fn excuses(step: &Node, job: &str) -> bool {
    let allowed = step
        .get("with")
        .map_or("", |(_, with)| text(with, "allowed-failures"));
    pattern!(r"[\w-]+")
        .find_iter(allowed)
        .any(|name| name.as_str() == job)
}

/// Whether these steps, which come before a check, leave it with the default branch and not the pull request.
pub fn checks_out_base(steps: &[&Node], event: &str, default: &str) -> bool {
    let is_base = |step: &&&Node| match step.get("with").map_or("", |(_, with)| text(with, "ref")) {
        "" => event == "pull_request_target",
        name => {
            name.trim_start_matches("refs/heads/") == default
                || name.contains("base.")
                || name.contains("base_ref")
        }
    };
    let checkouts: Vec<&&Node> = steps
        .iter()
        .filter(|step| text(step, "uses").starts_with("actions/checkout"))
        .collect();
    let is_other = |step: &&Node| {
        pattern!(r"\bgit\b|\bgh pr\b|download-artifact").is_match(&all_text(step))
            || step
                .get("with")
                .is_some_and(|(_, with)| with.get("repository").is_some())
    };
    !checkouts.is_empty() && checkouts.iter().all(is_base) && !steps.iter().any(is_other)
}

/// Whether the step fails because one of the `failed` jobs has, or the forgiven step with this id.
/// `None` if only running it tells.
pub fn passes_failure_on(
    step: &Node,
    job: &Node,
    failed: &[&str],
    forgiven: Option<&str>,
) -> Option<bool> {
    let inherited = job
        .get("env")
        .filter(|_| step.get("run").is_some())
        .map(|(_, env)| all_text(env));
    let seen = all_text(step) + &inherited.unwrap_or_default();
    let is_deaf = !failed.is_empty()
        && (!looks_at(&seen, failed) || failed.iter().all(|job| excuses(step, job)));
    let reads_results = reads_results(&seen) && !is_deaf;
    let reads_outcome = forgiven.is_some_and(|id| {
        [
            format!("steps.{id}.outcome"),
            "steps.*.outcome".to_owned(),
            "(steps)".to_owned(),
        ]
        .iter()
        .any(|it| all_text(step).contains(it))
    });
    let is_plain = !pattern!(r"\b(if|case|for|while)\b.*(\n|;)|&&|\|\||\[|\(\(")
        .is_match(&pattern!(r#""[^"]*"|'[^']*'"#).replace_all(text(step, "run"), ""));
    let programs = programs(step);
    let only_exits =
        is_plain && step.get("if").is_none() && programs.len() == 1 && programs[0][0] == "exit";
    let mut acts = programs
        .iter()
        .map(|words| words.join(" "))
        .filter(|line| !pattern!(r"^(echo|printf|cat|true|:|exit 0)( |$)").is_match(line));
    match (text(step, "uses"), acts.next()) {
        _ if !reads_outcome && !reads_results && !only_exits => Some(false),
        (action, _) if action.starts_with(ALL_GREEN) => Some(true),
        ("", None) if !pattern!(r"(?m)^\s*\[").is_match(text(step, "run")) => Some(false),
        ("", Some(line)) if is_plain && pattern!(r"^(exit [1-9]\d*|false)$").is_match(&line) => {
            Some(true)
        }
        ("", _) => None,
        _ => (!all_text(step).contains("setFailed") && forgiven.is_some()).then_some(false),
    }
}

/// Whether the job is there to be the one required check: it needs others, and does nothing but judge them.
pub fn is_aggregate(id: &str, job: &Node) -> bool {
    let name = format!("{id} {}", text(job, "name")).to_lowercase();
    let is_judging = |step: &Node| {
        let is_builtin = |words: &Vec<String>| {
            pattern!(r"^(echo|printf|exit|true|false|:|test|jq|grep|set|cat)$").is_match(&words[0])
        };
        pattern!(r"^($|actions/checkout|re-actors/alls-green)").is_match(text(step, "uses"))
            && programs(step).iter().all(is_builtin)
    };
    let is_named_so = pattern!(r"^all\b|^all_|green|\b(required|gate|conclusion|success|passed|pass|ok|done|complete|status)\b|_(success|passed|ok)\b").is_match(&name);
    let tells_people =
        pattern!(r"summary|notif|report|comment|slack|deploy|release").is_match(&name);
    let steps = job.get("steps").map_or(&[][..], |(_, steps)| steps.items());
    job.get("needs").is_some()
        && !steps.is_empty()
        && steps.iter().all(|step| is_judging(step))
        && !tells_people
        && (is_named_so || steps.iter().any(|step| reads_results(&all_text(step))))
}
