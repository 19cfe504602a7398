//! Checks that saved evidence is intact, and that it still describes the project as it is now.
//!
//! A claim is what the evidence says about one run, or about one guardrail in it. The files that
//! were "drilled" are those that the run tested or relied on.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::test_changes::TestChanges;
use super::{Claim, CurrentProject};
use crate::results::Exit;
use crate::results::migration::EvidenceScope;
use crate::results::policy::{Policy, RunFacts, days_between};
use crate::results::provenance::{BUILT_IN, VerdictInputs};
use crate::testing::weakening::TestRole;
use crate::text::spelling::{count, some_of};

const LIMITED_SCOPE_NOTE: &str = "it is from loop-drill or an earlier firedrill, and does not cover the tests, \
    the files that hooks load, execute permissions, whether git runs the hooks, or untracked files";
/// How many files one remark names.
const MAX_NAMED_FILES: usize = 8;
/// How far in the future evidence may be dated, to allow for clocks that differ: one minute.
const MAX_DAYS_AHEAD: f64 = 1.0 / (24.0 * 60.0);

/// One line of `firedrill verify`: the exit code that it calls for, and its text.
pub type Remark = (Exit, String);

/// Compares one claim with the project, and returns a remark for each problem or notable fact:
/// tampering, recorded failures, age, and changes to guardrail files, hooks and tests.
pub fn check(
    claim: &Claim,
    project: &dyn CurrentProject,
    now: Timestamp,
    max_age_days: usize,
) -> Vec<Remark> {
    let name = &claim.name;
    let mut remarks = Vec::new();
    if claim.is_altered {
        remarks.push((
            Exit::Failure,
            format!("{name} was altered after it was written"),
        ));
    }
    if !claim.failed.is_empty() {
        let failed = some_of(&claim.failed, 5);
        remarks.push((Exit::Failure, format!("{name} records a failure: {failed}")));
    }

    if let Some(mismatch) = repository_mismatch(claim, project) {
        remarks.push((Exit::Warning, mismatch));
    }
    let age = days_between(claim.recorded_at, now);
    if age > max_age_days as f64 {
        remarks.push((
            Exit::Warning,
            format!("{name} is {} old", count(age as usize, "day")),
        ));
    } else if age < -MAX_DAYS_AHEAD {
        remarks.push((Exit::Warning, format!("{name} is dated in the future")));
    }
    if let Some(why) = &claim.why_partial {
        remarks.push((Exit::Warning, format!("{name} is partial: {why}")));
    }

    if let Some(distance) = distance_from_head(claim, project) {
        remarks.push((Exit::Proceed, distance));
    }
    if claim.scope != EvidenceScope::Complete {
        remarks.push((Exit::Warning, LIMITED_SCOPE_NOTE.to_owned()));
    }

    remarks.extend(changed_files(claim, project));
    remarks.extend(new_files(claim, project));
    remarks.extend(disabled_hooks(&claim.inputs, project));
    remarks.extend(changed_tests(claim, project));
    remarks.extend(unrepeatable_inputs(&claim.inputs, project));
    remarks
}

/// Returns a message if the claim is about another repository than the project's.
pub fn repository_mismatch(claim: &Claim, project: &dyn CurrentProject) -> Option<String> {
    let recorded = claim.repository.as_ref()?;
    let current = project.repository()?;
    // Without a remote, the name is only that of a folder, which any clone may change.
    let is_from_remote = recorded.contains('/');
    if !is_from_remote || recorded.eq_ignore_ascii_case(&current) {
        return None;
    }
    Some(format!("it is about {recorded}, and this is {current}"))
}

/// Says how HEAD relates to the commit that was drilled, unless they are the same.
fn distance_from_head(claim: &Claim, project: &dyn CurrentProject) -> Option<String> {
    let commit = claim.commit.as_deref()?;
    match project.commits_since(commit) {
        Some(0) => None,
        Some(commits) => Some(format!(
            "{} since the drill at {commit}",
            count(commits, "commit")
        )),
        None => Some(format!(
            "it was made at commit {commit}, and HEAD is elsewhere"
        )),
    }
}

/// Returns a failure for each guardrail file that has been changed or deleted.
fn changed_files(claim: &Claim, project: &dyn CurrentProject) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for (path, digest) in &claim.files {
        // A script that the config names may be a test too. It is then allowed to grow like one.
        if path.starts_with(BUILT_IN) || is_drilled_test(claim, path) {
            continue;
        }
        match project.digest_of(path) {
            Some(current) if current == *digest => {}
            Some(_) => remarks.push((
                Exit::Failure,
                format!("{path} has changed since it was drilled"),
            )),
            None => remarks.push((Exit::Failure, format!("{path} was drilled and is now gone"))),
        }
    }
    remarks
}

/// Whether the claim records this file as consisting wholly of tests.
fn is_drilled_test(claim: &Claim, path: &str) -> bool {
    let is_recorded = claim
        .inputs
        .tests
        .as_ref()
        .is_some_and(|tests| tests.contains_key(path));
    is_recorded && TestRole::of(path) == Some(TestRole::Tests)
}

/// Returns a failure for each file that the claim would have listed had it existed at the time.
fn new_files(claim: &Claim, project: &dyn CurrentProject) -> Vec<Remark> {
    let in_scope = match claim.scope {
        EvidenceScope::InputFile => Vec::new(),
        EvidenceScope::GuardrailFiles => project.guardrail_files(),
        EvidenceScope::Complete => [project.guardrail_files(), project.local_settings()].concat(),
    };
    in_scope
        .into_iter()
        .filter(|path| !claim.files.contains_key(path) && project.digest_of(path).is_some())
        .map(|path| (Exit::Failure, format!("{path} is new since the drill")))
        .collect()
}

/// Returns a failure for each script that is no longer executable, and for each git hook that is
/// no longer the one that git runs.
fn disabled_hooks(inputs: &VerdictInputs, project: &dyn CurrentProject) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for path in &inputs.executable {
        if project.digest_of(path).is_some() && !project.is_executable(path) {
            remarks.push((Exit::Failure, format!("{path} has lost its run bit")));
        }
    }
    if inputs.active_git_hooks.is_empty() {
        return remarks;
    }

    let active = project.active_git_hooks();
    for (hook, digest) in &inputs.active_git_hooks {
        let problem = match active.get(hook) {
            Some(current) if current == digest => continue,
            Some(_) => format!("git runs a different {hook} hook from the one that was drilled"),
            None => format!(
                "git does not run the {hook} hook here; in a fresh clone, install the hooks first"
            ),
        };
        remarks.push((Exit::Failure, problem));
    }
    remarks
}

/// Returns one remark for each way in which the drilled tests have changed.
fn changed_tests(claim: &Claim, project: &dyn CurrentProject) -> Vec<Remark> {
    let Some(drilled) = &claim.inputs.tests else {
        return Vec::new();
    };
    let changes = TestChanges::find(drilled, claim.commit.as_deref(), project);
    let remarks = [
        about_files(
            Exit::Failure,
            "tests that were drilled are gone",
            &changes.deleted,
        ),
        about_files(
            Exit::Failure,
            "tests that were drilled have changed",
            &changes.weakened,
        ),
        about_files(
            Exit::Failure,
            "the tests' settings have changed",
            &changes.settings,
        ),
        about_files(
            Exit::Warning,
            "tests have moved to another folder, where they may not run",
            &changes.moved,
        ),
    ];
    remarks.into_iter().flatten().collect()
}

/// Returns remarks on what the run used and the repository does not hold: files that are still
/// untracked, and the versions of the real agents in which drills ran.
fn unrepeatable_inputs(inputs: &VerdictInputs, project: &dyn CurrentProject) -> Vec<Remark> {
    let mut remarks = Vec::new();
    if !inputs.untracked.is_empty() {
        let untracked = project.untracked(&inputs.untracked);
        remarks.extend(about_files(
            Exit::Warning,
            "untracked files took part",
            &untracked,
        ));
    }
    for (agent, version) in &inputs.agents {
        remarks.push((
            Exit::Proceed,
            format!("{agent} was drilled live at version {version}"),
        ));
    }
    remarks
}

/// Returns a remark that lists `paths` after `problem`, or `None` if there are no paths.
fn about_files(exit: Exit, problem: &str, paths: &[String]) -> Option<Remark> {
    if paths.is_empty() {
        return None;
    }
    Some((
        exit,
        format!("{problem}: {}", some_of(paths, MAX_NAMED_FILES)),
    ))
}

/// Checks the claims against a policy (the requirements in a `--require` file), all together as if
/// they were one run.
pub fn check_policy(
    policy: &Policy,
    claims: &[Claim],
    project: &dyn CurrentProject,
    now: Timestamp,
) -> Vec<Remark> {
    let mut result = policy.check(&combined_facts(claims, project, now));
    result.unmet.extend(
        claims
            .iter()
            .find_map(|claim| repository_mismatch(claim, project)),
    );

    let mut remarks = Vec::new();
    for requirement in result.unmet {
        remarks.push((
            Exit::Failure,
            format!("the policy is not met: {requirement}"),
        ));
    }
    for excuse in result.excused {
        remarks.push((Exit::Proceed, excuse));
    }
    remarks
}

/// Combines the claims into one run, which has the age of the claim that is furthest from now.
fn combined_facts(claims: &[Claim], project: &dyn CurrentProject, now: Timestamp) -> RunFacts {
    let mut run = RunFacts::default();
    let mut narrowed = BTreeSet::new();
    let mut guardrail_files = Vec::new();
    let mut test_files = Vec::new();
    for claim in claims {
        run.summary.modes.extend_from_slice(&claim.summary.modes);
        run.summary
            .excused
            .extend_from_slice(&claim.summary.excused);
        narrowed.extend(claim.narrowed.iter().cloned());
        guardrail_files.extend(claim.files.keys().cloned());
        if let Some(tests) = &claim.inputs.tests {
            test_files.extend(tests.keys().cloned());
        }
        let age = days_between(claim.recorded_at, now);
        if age.abs() >= run.age_days.abs() {
            run.age_days = age;
        }
    }

    let mut used_files = [guardrail_files, test_files].concat();
    used_files.retain(|path| !path.starts_with(BUILT_IN));
    run.uncommitted = project.uncommitted(&used_files);
    run.narrowed = narrowed.into_iter().collect();
    run
}
