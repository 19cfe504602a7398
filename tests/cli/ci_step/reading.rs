//! What reading a workflow shows, with nothing run.

use serde_json::json;

use crate::project::{Project, Report, SOUND_POLICY};

/// A guardrail that names the workflow, so that its findings count.
const NAMED: &str = "ci: { kind: ci-step, workflow: ci.yml }";
/// A job that runs pytest, with nothing in the way. `ON` stands for its `runs-on` key.
const SOUND_JOB: &str = "a: { ON, steps: [{ run: pytest }] }";
/// A reusable workflow that runs pytest only if it is given `full: true`.
const CALLED: &str = "on: { workflow_call: { inputs: { full: { type: boolean, default: false } } } }\n\
    jobs: { a: { runs-on: ubuntu-latest, steps: [{ run: pytest, if: inputs.full }] } }";

/// Jobs with one run of pytest, each with words of the finding that says what keeps its failure from the pull request. The
/// words are empty if nothing does.
pub const FORMS: [(&str, &str); 17] = [
    (SOUND_JOB, ""),
    (
        "a: { ON, steps: [{ run: pytest, continue-on-error: true }] }",
        "`continue-on-error: true` on the step",
    ),
    (
        "a: { ON, continue-on-error: true, steps: [{ run: pytest }] }",
        "`continue-on-error: true` on the job",
    ),
    (
        "a: { ON, steps: [{ run: pytest, id: t, continue-on-error: true }, { if: steps.t.outcome == 'failure', run: exit 1 }] }",
        "",
    ),
    (
        "a: { ON, steps: [{ run: pytest, id: t, continue-on-error: true }, { if: steps.t.conclusion == 'failure', run: exit 1 }] }",
        "on the step",
    ),
    (
        "a: { ON, if: false && github.actor, steps: [{ run: pytest }] }",
        "on the job `a`",
    ),
    (
        "a: { ON, if: github.event_name == 'push', steps: [{ run: pytest }] }",
        "on the job `a`",
    ),
    (
        "a: { ON, needs: b, steps: [{ run: pytest }] }, b: { ON, if: false, steps: [{ run: echo }] }",
        "which `a` needs",
    ),
    (
        "a: { ON, needs: b, if: always(), steps: [{ run: pytest }] }, b: { ON, if: false, steps: [{ run: echo }] }",
        "",
    ),
    (
        "a: { ON, strategy: { matrix: { v: [11, 12] } }, steps: [{ run: pytest, if: matrix.v == 12 }] }",
        "",
    ),
    (
        "a: { ON, strategy: { matrix: { v: [11, 12] } }, steps: [{ run: pytest, if: matrix.v == 10 }] }",
        "`if: matrix.v == 10` on the step",
    ),
    (
        "a: { ON, steps: [{ run: set +e; pytest; echo done }] }",
        "without `set -e`",
    ),
    (
        "a: { ON, steps: [{ run: pytest && echo good; echo done }] }",
        "the `&&` after `pytest`",
    ),
    (
        "a: { ON, steps: [{ run: pytest | tee log }] }",
        "without pipefail",
    ),
    (
        "a: { ON, steps: [{ run: pytest || echo failed }] }",
        "`|| echo failed` after `pytest`",
    ),
    (
        "a: { uses: ./.github/workflows/called.yml, with: { full: true } }",
        "",
    ),
    (
        "a: { uses: ./.github/workflows/called.yml }",
        "`if: inputs.full` on the step",
    ),
];

/// Returns a project whose workflow has the trigger `on` and these jobs, in which `ON` stands for a `runs-on` key.
pub fn project(on: &str, jobs: &str) -> Project {
    let workflow = format!(
        "on: {on}\njobs: {{ {} }}\n",
        jobs.replace("ON", "runs-on: ubuntu-latest")
    );
    let project = Project::with_policy(SOUND_POLICY)
        .file(".github/workflows/ci.yml", workflow)
        .file("src/app.py", "");
    if jobs.contains("called.yml") {
        project.file(".github/workflows/called.yml", CALLED)
    } else {
        project
    }
}

fn drill_named_workflow(on: &str, jobs: &str) -> Report {
    project(on, jobs).guardrails(NAMED).committed().drill("")
}

/// Returns the outcome of a check in a named workflow, given the words of its expected finding.
fn outcome_for(finding: &str) -> &'static str {
    if finding.is_empty() {
        "passed"
    } else {
        "warned"
    }
}

#[test]
fn a_check_that_cannot_fail_is_a_finding_whether_or_not_the_config_names_its_workflow() {
    for (jobs, finding) in FORMS {
        let report = project("pull_request", jobs).drill("");
        let warned = report.ids("warned");
        let id = warned.iter().find(|id| id.starts_with("ci-step."));
        assert_eq!(id.is_none(), finding.is_empty(), "{jobs}");
        if let Some(id) = id {
            report.has(id, "warned", finding);
        }
        let report = drill_named_workflow("pull_request", jobs);
        report.has(
            report.results()[0]["id"].as_str().unwrap(),
            outcome_for(finding),
            finding,
        );
        assert_ne!(report.coverage("Verifier"), "proven");
    }
}

#[test]
fn a_check_for_another_occasion_is_no_finding_unless_it_is_the_named_step() {
    let on_main = "a: { ON, if: github.ref == 'refs/heads/main', steps: [{ run: pytest }] }";
    for (on, jobs) in [
        ("[push, pull_request]", on_main),
        ("{ push: { tags: [v*] } }", SOUND_JOB),
        ("workflow_dispatch", FORMS[1].0),
    ] {
        assert!(
            !project(on, jobs).drill("").notes().contains("cannot fail"),
            "{on}"
        );
        let report = project(on, jobs)
            .guardrails("ci: { kind: ci-step, step: pytest }")
            .drill("");
        report.has(
            "ci.fault[broken-source]",
            "failed",
            "the check stays green, because of",
        );
    }
}

#[test]
fn a_filter_must_let_the_checks_own_files_and_the_default_branch_start_it() {
    let id = "ci.check[ci.yml/a/pytest]";
    for (filter, finding) in [
        ("paths: [lib/**, tests/**]", "no change to a source file"),
        ("paths-ignore: ['**.py']", "no change to a source file"),
        ("branches: [master]", "into `master`, which does not exist"),
        ("paths: ['**', '!docs/**']", ""),
        ("branches: [main]", ""),
    ] {
        drill_named_workflow(&format!("{{ pull_request: {{ {filter} }} }}"), SOUND_JOB).has(
            id,
            outcome_for(finding),
            finding,
        );
    }
    drill_named_workflow("{ push: , pull_request: { paths: [lib/**] } }", SOUND_JOB)
        .has(id, "passed", "");
}

/// Returns the keys of an aggregate job that applies a shell test, such as `= success`, to the result of the job `a`.
fn judging_by_script(test: &str) -> String {
    format!(
        "if: always(), steps: [{{ name: Judge, run: '[ \"${{{{ needs.a.result }}}}\" {test} ]' }}]"
    )
}

#[test]
fn an_aggregate_job_must_fail_when_a_job_that_it_needs_does() {
    let failing = r#"{ name: Judge, if: "contains(needs.*.result, 'failure')", run: exit 1 }"#;
    for (job, outcome, words) in [
        (format!("if: always(), steps: [{failing}]"), "passed", ""),
        (
            format!("steps: [{failing}]"),
            "failed",
            "counts a skipped check as passed",
        ),
        (
            "if: always(), steps: [{ name: Judge, run: echo done }]".to_owned(),
            "failed",
            "stays green",
        ),
        (judging_by_script("= success"), "passed", ""),
        (judging_by_script("!= failed"), "failed", "when `a` fails"),
    ] {
        let jobs = format!("{SOUND_JOB}, all-green: {{ ON, needs: [a], {job} }}");
        let project = project("pull_request", &jobs);
        // Without a config no script is run, so a mistake inside one goes unnoticed.
        assert_eq!(
            project
                .drill("")
                .ids("warned")
                .contains(&"ci-step.aggregate[ci.yml/all-green]"),
            outcome == "failed" && !job.contains("!="),
            "{job}"
        );
        project
            .guardrails("ci: { kind: ci-step, step: Judge }")
            .drill("")
            .has("ci.aggregate", outcome, words);
    }
}

#[test]
fn a_red_check_must_be_required_itself_or_through_an_aggregate_job() {
    let jobs = "a: { ON, name: Tests, steps: [{ run: pytest }] }, b: { ON, steps: [{ run: ruff check }] }, \
        ok: { ON, needs: a, if: always(), steps: [{ uses: re-actors/alls-green@v1, with: { jobs: '${{ toJson(needs) }}' } }] }";
    for (required, unrequired_steps) in [
        (&["ok"][..], &["b/ruff check"][..]),
        (&["Tests", "b"], &[]),
        (&[], &["a/pytest", "b/ruff check"]),
    ] {
        let checks: Vec<_> = required
            .iter()
            .map(|name| json!({ "context": name }))
            .collect();
        let rules = json!([{ "type": "required_status_checks", "parameters": { "required_status_checks": checks } }]);
        let project = project("pull_request", jobs).file("rules.json", rules.to_string());
        let report = project
            .guardrails("ci: { kind: ci-step, workflow: ci.yml, protection: rules.json }")
            .drill("");
        let expected: Vec<String> = unrequired_steps
            .iter()
            .map(|step| format!("ci.required[ci.yml/{step}]"))
            .collect();
        assert_eq!(report.ids("warned"), expected);
    }
    assert!(
        drill_named_workflow("pull_request", jobs)
            .notes()
            .contains("No file shows whether a red check blocks a merge")
    );
}

#[test]
fn gitlabs_jobs_are_followed_through_rules_and_what_they_extend() {
    let on_requests = r#"if: '$CI_PIPELINE_SOURCE == "merge_request_event"'"#;
    for (keys, finding) in [
        (String::new(), ""),
        (
            format!("rules: [{{ {on_requests}, changes: ['src/**/*'] }}]"),
            "",
        ),
        ("allow_failure: true".to_owned(), "`allow_failure: true`"),
        ("extends: .soft".to_owned(), "`allow_failure: true`"),
        ("extends: .soft, allow_failure: false".to_owned(), ""),
        ("when: manual".to_owned(), "`when: manual`"),
        (
            "rules: [!reference [.never, rules], { when: always }]".to_owned(),
            "`when: never`",
        ),
        (
            format!("rules: [{{ {on_requests}, allow_failure: true }}, {{ if: $CI_COMMIT_TAG }}]"),
            "`allow_failure: true`",
        ),
        (
            format!("rules: [{{ {on_requests}, changes: ['lib/**/*'] }}]"),
            "no change to a source file",
        ),
    ] {
        let project = Project::empty()
            .file(
                ".gitlab-ci.yml",
                format!("include: /ci/base.yml\nunit: {{ script: [pytest], {keys} }}"),
            )
            .file(
                "ci/base.yml",
                ".soft: { allow_failure: true }\n.never: { rules: [{ when: never }] }",
            )
            .file("src/app.py", "");
        let report = project
            .guardrails("ci: { kind: ci-step, workflow: .gitlab-ci.yml }")
            .drill("");
        report.has(
            "ci.check[.gitlab-ci.yml/unit]",
            outcome_for(finding),
            finding,
        );
    }
}

/// Runs a GitLab job that runs the tests, and has these further keys.
fn drill_gitlab_job(keys: &str) -> Report {
    let pipeline =
        format!("unit: {{ script: [sh $RUN | cat], variables: {{ RUN: tests/run.sh }}, {keys} }}");
    Project::fixture("sound")
        .file(".gitlab-ci.yml", pipeline)
        .guardrails("ci: { kind: ci-step, step: unit }")
        .drill("")
}

#[test]
fn a_gitlab_job_is_run_like_a_step() {
    assert_eq!(drill_gitlab_job("").coverage("Verifier"), "proven");
    assert_eq!(
        drill_gitlab_job("rules: [{ if: $NIGHTLY }]").coverage("Verifier"),
        "partial"
    );
    drill_gitlab_job("only: [main]").has("ci.fault[broken-source]", "failed", "`only`");
}

#[test]
fn init_offers_only_steps_that_check_and_deploy_nothing() {
    let steps = "{ run: pip install pytest }, { run: make test deploy }, { run: npm run ship }, { run: ruff check }, { run: pytest -q }";
    let project = project("push", &format!("a: {{ ON, steps: [{steps}] }}")).file(
        "package.json",
        r#"{"scripts": {"ship": "jest && npm publish"}}"#,
    );
    project.run("init");
    assert_eq!(
        project.sh("grep -o 'step: .*' firedrill.yaml"),
        "step: \"pytest -q\" }\nstep: \"ruff check\" }\n"
    );
}

#[test]
fn a_check_of_the_default_branch_says_nothing_about_the_pull_request() {
    for (on, checkout_inputs, warnings) in [
        ("pull_request_target", "", 1),
        ("pull_request", "ref: main", 1),
        ("pull_request", "", 0),
        ("pull_request_target", "ref: '${{ github.head_ref }}'", 0),
    ] {
        let checkout = format!("{{ uses: actions/checkout@v4, with: {{ {checkout_inputs} }} }}");
        let jobs = format!("a: {{ ON, steps: [{checkout}, {{ run: pytest }}] }}");
        let report = drill_named_workflow(on, &jobs);
        assert_eq!(report.ids("warned").len(), warnings, "{on}: {checkout}");
    }
}

#[test]
fn an_aggregate_job_that_decides_in_a_script_is_run() {
    for (test_of_b, outcome, words) in [
        ("; test ${{ needs.b.result }} = success", "passed", ""),
        ("", "warned", "when `b` fails"),
        (
            "; test ${{ needs.b.result }} != failed",
            "warned",
            "when `b` fails",
        ),
    ] {
        let script = format!("test ${{{{ needs.a.result }}}} = success{test_of_b}");
        let jobs = format!(
            "{SOUND_JOB}, b: {{ ON, steps: [{{ run: mypy }}] }}, \
             all: {{ ON, needs: [a, b], if: always(), steps: [{{ run: \"{script}\" }}] }}"
        );
        drill_named_workflow("pull_request", &jobs).has("ci.aggregate[ci.yml/all]", outcome, words);
    }
}

#[test]
fn what_cannot_be_followed_is_not_exercised_and_what_does_not_load_is_a_finding() {
    let report = drill_named_workflow("{ pull_request: { types: [opened] } }", SOUND_JOB);
    assert_eq!(
        report.item("lacks `synchronize`")["status"],
        "not-exercised"
    );

    let broken = project("pull_request", SOUND_JOB).file(".github/workflows/b.yml", "on: [push\n");
    broken.drill("").has(
        "inventory.broken[.github/workflows/b.yml: a CI file]",
        "warned",
        "does not load, so none of its checks runs: .github/workflows/b.yml:",
    );

    let pipeline = "spec:\n  inputs: {}\n---\ntest: { script: pytest }\nlint: { script: ruff, only: [merge_requests] }\n";
    let project = Project::empty().file(".gitlab-ci.yml", pipeline);
    let report = project
        .guardrails("ci: { kind: ci-step, workflow: .gitlab-ci.yml }")
        .drill("");
    assert_eq!(
        report.item("has one of its own without this job")["status"],
        "not-exercised"
    );
}

#[test]
fn a_timeout_in_quotes_hides_no_finding() {
    let workflow = "on: pull_request\njobs:\n  a:\n    runs-on: x\n    timeout-minutes: \"10\"\n    steps: [{ run: pytest || true }]\n";
    let report = Project::empty()
        .file(".github/workflows/ci.yml", workflow)
        .drill("");
    assert_eq!(
        report.ids("warned"),
        ["ci-step.check[ci.yml/a/pytest || true]"]
    );
}
