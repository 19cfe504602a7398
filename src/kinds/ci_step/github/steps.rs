//! Lists the steps of a GitHub workflow, in the form that the rest of `ci_step` works with.

use serde_json::Value;

use super::file::WorkflowFile;
use super::nodes::{all_text, steps_of, text_at, text_or_empty};
use super::script::StepSource;
use crate::config::outline::Node;
use crate::kinds::ci_step::service::{Step, relative_folder, uses_changes};
use crate::text::pattern;
use crate::text::shell::status::Options;

/// Returns every step of every job in the file.
pub fn list(file: &WorkflowFile) -> Vec<Step> {
    file.jobs()
        .flat_map(|(job_id, job)| list_job(file, job_id, job))
        .collect()
}

/// Returns the steps of one job, each marked with whether the job goes on to use its changes or its
/// test report.
fn list_job(file: &WorkflowFile, job_id: &str, job: &Node) -> Vec<Step> {
    let nodes = steps_of(job);
    let last_user_of_changes = nodes.iter().rposition(|node| uses_changes(&all_text(node)));
    let last_report_reader = nodes.iter().rposition(|node| reads_test_report(node));

    let mut steps = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let Some(source) = StepSource::find(file, job_id, index, &Value::Null) else {
            continue;
        };
        let working_directory = source
            .working_directory()
            .ok()
            .flatten()
            .unwrap_or_default();
        steps.push(Step {
            job: job_id.to_owned(),
            index,
            names: names(node),
            location: file.locate_step_key(job_id, index, "run"),
            commands: commands_for_reading(node),
            action: text_at(node, &["uses"]).map(str::to_owned),
            folder: relative_folder(&working_directory)
                .unwrap_or_default()
                .to_owned(),
            // A shell that is not modelled is taken to be strict, so that it is not blamed for losing a status.
            shell_options: source
                .shell()
                .map_or(Options::STRICT, |shell| Options::from_command_line(&shell)),
            are_changes_used: last_user_of_changes.is_some_and(|last| last >= index),
            is_report_judged: last_report_reader.is_some_and(|last| last > index),
        });
    }
    steps
}

/// Returns what the config may call the step, with the best name for messages first.
fn names(step: &Node) -> Vec<String> {
    ["name", "id", "run", "uses"]
        .into_iter()
        .filter_map(|key| text_at(step, &[key]))
        .map(|name| name.trim().to_owned())
        .collect()
}

/// Returns the step's `run` with `$VALUE` in place of each `${{ … }}`, which a shell parser could not read.
fn commands_for_reading(step: &Node) -> String {
    // In a replacement, `$$` stands for one `$`.
    pattern!(r"(?s)\$\{\{.*?\}\}")
        .replace_all(text_or_empty(step, &["run"]), "$$VALUE")
        .into_owned()
}

/// Whether the step uses an action that publishes test results and can fail on them, such as `dorny/test-reporter`.
fn reads_test_report(step: &Node) -> bool {
    pattern!(r"test-reporter|junit-report|publish-unit-test-result|test-summary|test-results")
        .is_match(text_or_empty(step, &["uses"]))
}
