//! Adds a project's CI workflows to the starter config, and suggests which of their steps to drill.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Draft;
use super::yaml::quoted;
use crate::host::checkout::Checkout;
use crate::host::secrets;
use crate::kinds::ci_step::files::{CiFiles, FoundStep};
use crate::kinds::ci_step::service::FailureEffect;
use crate::testing::checks::CheckKind;

const MAX_SUGGESTED_STEPS: usize = 4;

/// Adds each workflow that has a step worth drilling, to be read but not run. The best steps follow
/// as comments. To drill a step is to see whether it fails on code that is made bad on purpose.
pub fn add_workflows(draft: &mut Draft, checkout: &Checkout) -> Result<()> {
    let mut steps = CiFiles::read(checkout, None)?.steps;
    steps.retain(is_worth_drilling);
    if steps.is_empty() {
        return Ok(());
    }

    let workflows: BTreeSet<_> = steps
        .iter()
        .map(|found| &found.step.location.file)
        .collect();
    for (number, file) in (1..).zip(workflows) {
        draft.line(format!(
            "  workflow-{number}: {{ kind: ci-step, workflow: {} }}  # is read, but not run",
            quoted(file)
        ));
    }

    // `CheckKind` puts tests first, then linters, and so on.
    steps.sort_by_key(|found| found.checks.iter().map(|check| check.sort).min());
    for (number, found) in (1..=MAX_SUGGESTED_STEPS).zip(&steps) {
        draft.line(format!("  # ci-{number}: {}", step_settings(found)));
    }
    draft.note(
        "The CI steps are commented out, because a step may need what earlier steps install. Review each one, and give it a `setup` if it needs one.",
    );
    Ok(())
}

/// Whether a step runs a check, deploys nothing, can run on this machine, and is meant for pull
/// requests.
fn is_worth_drilling(found: &FoundStep) -> bool {
    !found.checks.is_empty()
        && !found.deploys
        && found.service.script(&found.step).is_ok()
        && !matches!(
            found.service.route(&found.step),
            FailureEffect::NotForPullRequests(_)
        )
}

/// Returns the settings of a guardrail that drills this step, as a one-line YAML mapping.
fn step_settings(found: &FoundStep) -> String {
    let step = &found.step;
    let [file, job, name] =
        [&step.location.file, &step.job, &step.names[0]].map(|text| quoted(&secrets::mask(text)));
    let only_scans_for_secrets = found
        .checks
        .iter()
        .all(|check| check.sort == CheckKind::Secrets);
    let claims = if only_scans_for_secrets {
        ", claims: [aws-key]"
    } else {
        ""
    };
    format!("{{ kind: ci-step, workflow: {file}, job: {job}, step: {name}{claims} }}")
}
