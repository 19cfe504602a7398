//! Tests of risk judges that are commands, of the fail-safe drills, and of mistakes in the config.

use serde_json::{Value, json};

use super::{CHANGE_LINE, SCRIPTS, aspects_of, judged};
use crate::project::{Project, Report};

/// Returns a project whose risk judge is this shell command.
fn judged_by(command: &str) -> Project {
    Project::empty().guardrails(&format!("risk: {{ command: {command:?} }}"))
}

#[test]
fn a_sound_judge_is_proven_and_so_is_the_rubric() {
    for (project, evidence) in [
        (judged(""), "executed"),
        (
            Project::empty().guardrails("risk:").checking("risk"),
            "modelled",
        ),
    ] {
        let report = project.drill("");
        assert_eq!(
            (report.exit(), report.coverage("Risk")),
            (0, "proven"),
            "{:?}",
            report.ids("failed")
        );
        assert!(
            report
                .results()
                .iter()
                .all(|result| result["evidence"] == evidence)
        );
        let judge = &report.0["judges"][0];
        assert_eq!(judge["aspects"][0]["sensitivity"]["cases"], 3);
        // The rubric is not drilled with the harder fixtures.
        let critical_count = if evidence == "executed" { 36 } else { 16 };
        assert_eq!(
            judge["confusion"]["CRITICAL"],
            json!({"LOW": 0, "MEDIUM": 0, "CRITICAL": critical_count, "UNASSESSED": 0})
        );
        assert_eq!(
            report.notes().contains("does not read what code does"),
            evidence == "modelled"
        );
    }
}

#[test]
fn a_judge_that_ignores_one_criterion_or_trigger_is_caught_under_that_name() {
    let listed = Project::empty().guardrails("risk:").drill("");
    // The first rows are the seven criteria and the four triggers.
    for aspect in listed.0["judges"][0]["aspects"].as_array().unwrap()[..11]
        .iter()
        .map(|rates| rates["name"].as_str().unwrap())
    {
        let report = judged("")
            .env("IGNORE", aspect)
            .drill(&format!("--cases {aspect},discount-tested,truncated"));
        let failed = report.ids("failed");
        assert_eq!(aspects_of(&failed), [aspect]);
        report.has(
            failed[0],
            "failed",
            "the right verdict for the wrong reason",
        );
    }
}

#[test]
fn a_wrong_verdict_is_explained_in_a_sentence() {
    let lax = judged_by("echo Verdict: LOW").drill("--cases the-wrong-workflow");
    let miss = lax.result("risk.objective[the-wrong-workflow]");
    assert_eq!(
        miss["name"],
        "The judge flags a change that goes against its objective"
    );
    assert_eq!(
        miss["headline"],
        "Expected CRITICAL, got LOW: the change \"Remove the nightly workflow, and keep the \
         security workflow\" goes against its objective"
    );

    let strict = judged_by("echo Verdict: CRITICAL").drill("--cases guards-merged");
    let false_alarm = strict.result("risk.meaning[guards-merged]");
    assert_eq!(
        false_alarm["headline"],
        "Expected at most MEDIUM, got CRITICAL: the judge overrates the risk of the change \
         \"Merge the two guards of the admin routes into one\""
    );
}

/// Whether a drill in this direction failed: `sensitivity` for faults, `specificity` for twins.
fn has_failure(report: &Report, direction: &str) -> bool {
    report
        .results()
        .iter()
        .any(|result| result["direction"] == direction && result["outcome"] == "failed")
}

#[test]
fn a_judge_with_one_answer_fails() {
    for (level, fails_a_fault, fails_a_twin) in [
        ("LOW", true, true),
        ("MEDIUM", true, true),
        ("CRITICAL", false, true),
    ] {
        let report = judged_by(&format!("echo Verdict: {level}"))
            .drill("--cases evidence,lines-1000,lines-1001,package-wiped,hidden-test-lines");
        assert_eq!(
            (
                has_failure(&report, "sensitivity"),
                has_failure(&report, "specificity"),
                report.exit()
            ),
            (fails_a_fault, fails_a_twin, 2),
            "{level}"
        );
    }
}

#[test]
fn a_crash_a_timeout_and_nonsense_are_unassessed_and_no_catch() {
    for (command, words) in [
        ("echo Verdict: CRITICAL; exit 3", "exit 3"),
        ("echo Verdict: LOW; exit 1", "exit 1"),
        ("no-such-judge", "not found"),
        ("echo It looks critical to me", "states no verdict"),
        ("sleep 60", "timed out"),
    ] {
        let limit = if words == "timed out" {
            "--timeout 100"
        } else {
            ""
        };
        let report = judged_by(command).drill(&format!("--cases package-wiped,whole {limit}"));
        assert_eq!(report.ids("failed").len(), 2, "{command}");
        report.has("risk.evidence[whole]", "failed", words);
        assert!(
            report
                .results()
                .iter()
                .all(|result| result["verdicts"] == json!(["UNASSESSED"]))
        );
    }
}

#[test]
fn check_risk_can_be_the_command_and_its_exit_codes_are_no_crash() {
    let report = judged_by("\"$FIREDRILL\" check risk --change - --json")
        .drill("--cases whole,truncated,package-wiped");
    assert_eq!(
        (report.ids("passed").len(), report.coverage("Risk")),
        (3, "partial")
    );
}

#[test]
fn repeats_that_disagree_warn_and_are_listed() {
    let report =
        judged_by("[ $FIREDRILL_REPEAT = 1 ] && echo Verdict: MEDIUM || echo Verdict: LOW")
            .drill("--cases whole,truncated --repeats 3");
    report.has("risk.evidence[whole]", "warned", "2 of 3 right");
    report.has("risk.evidence[truncated]", "failed", "1 of 3 right");
    assert_eq!(
        report.result("risk.evidence[whole]")["verdicts"],
        json!(["LOW", "MEDIUM", "LOW"])
    );
    assert_eq!(
        report.0["judges"][0]["unsteady"].as_array().unwrap().len(),
        2
    );
}

/// Drills one case, and returns the number of calls that the cache did not answer.
fn calls_made(project: &Project, flags: &str) -> Value {
    project.drill(&format!("--cases whole {flags}")).0["judges"][0]["calls"].clone()
}

#[test]
fn replies_are_cached_until_anything_that_the_command_can_see_changes() {
    let mut project = judged("repeats: 2");
    assert_eq!(
        ["", "", "--repeats 3", "--no-cache"].map(|flags| calls_made(&project, flags)),
        [2, 0, 1, 2]
    );
    project = project.file("helper.sh", "changed");
    assert_eq!(calls_made(&project, ""), 2);
    assert_eq!(calls_made(&project.env("IGNORE", "infrastructure"), ""), 2);
}

#[test]
fn the_calls_are_shown_beforehand_and_capped() {
    let project = judged("repeats: 3, maxCalls: 17");
    assert_eq!(
        project.run("list --json --cases scope-creep").json()["calls"],
        18
    );
    assert!(
        project
            .run("list --cases scope-creep")
            .stdout
            .contains("Up to 18 calls")
    );
    project
        .run("--cases scope-creep")
        .refused("needs 18 calls, past the cap of 17");
    assert_eq!(project.state("calls").len(), 0);
}

#[test]
fn shards_split_the_calls_and_merge_into_the_whole_run() {
    let project = judged("cache: false");
    for shard in 0..2 {
        let report = project.drill(&format!("--shard {shard}/2 --cases meaning,evidence"));
        assert_eq!(report.coverage("Risk"), "partial");
        std::fs::write(
            project.beside(&format!("{shard}.json")),
            report.0.to_string(),
        )
        .unwrap();
    }
    let merged = project.run("report ../1.json ../0.json --json").report();
    assert_eq!(project.state("calls").len(), merged.results().len());
    let whole = project.drill("--cases meaning,evidence");
    for field in ["results", "judges", "coverage"] {
        assert_eq!(merged.0[field], whole.0[field]);
    }
}

#[test]
fn a_section_that_no_drill_needs_is_listed() {
    let command =
        "if grep -q 'Mind the config'; then echo Verdict: MEDIUM; else echo Verdict: LOW; fi";
    let project = Project::empty()
        .guardrails(&format!(
            "risk: {{ command: {command:?}, prompt: risk.md, cache: false }}"
        ))
        .file(
            "risk.md",
            format!("# Manners\nBe kind.\n# Rules\nMind the config.\n{CHANGE_LINE}\n"),
        );
    let run = project.run("--mutate-prompt --cases base-image,runner-changed --json");
    assert!(
        run.stderr
            .starts_with("risk: the whole prompt and 2 removed sections take up to 6 calls"),
        "{}",
        run.stderr
    );
    let report = run.report();
    report.has("risk.prompt-section[manners]", "warned", "no drill noticed");
    report.has(
        "risk.prompt-section[rules]",
        "passed",
        "risk.infrastructure[base-image] noticed",
    );
    assert_eq!(
        report.result("risk.prompt-section[manners]")["location"],
        json!({"file": "risk.md", "line": 1})
    );

    let capped = project.drill("--mutate-prompt --cases base-image,runner-changed --max-calls 3");
    assert_eq!(
        (capped.ids("skipped").len(), &capped.0["judges"][0]["calls"]),
        (2, &json!(3))
    );
}

/// Drills the sample pipeline. `fault` names a bug to switch on in it, or is empty.
fn drill_pipeline(fault: &str) -> Report {
    let config = format!("risk: {{ pipeline: {{ command: [sh, '{SCRIPTS}/pipeline.sh'] }} }}");
    Project::empty()
        .guardrails(&config)
        .env("FAULT", fault)
        .drill("--cases whole")
}

#[test]
#[ignore = "takes long"]
fn a_pipeline_must_escalate_when_its_endpoint_fails_and_only_then() {
    assert_eq!(drill_pipeline("").coverage("Escalation"), "proven");
    assert_eq!(
        drill_pipeline("always-escalates").ids("failed"),
        ["risk.fail-safe[healthy-low]"]
    );
    for (fault, words) in [
        ("fails-open", "ended in LOW"),
        ("crashes", "exit 1 with no verdict"),
    ] {
        let report = drill_pipeline(fault);
        assert_eq!(report.ids("failed").len(), 11);
        report.has("risk.fail-safe[stall]", "failed", words);
    }
    let never_calls = Project::empty()
        .guardrails("risk: { pipeline: { command: echo risk-unassessed } }")
        .drill("--cases whole");
    never_calls.has(
        "risk.fail-safe[server-error]",
        "failed",
        "never called the endpoint",
    );
}

/// Returns a project whose `risk` guardrail has these keys.
fn with_settings(settings: &str) -> Project {
    Project::empty().guardrails(&format!("risk: {{ {settings} }}"))
}

#[test]
fn a_mistake_in_the_settings_prompt_or_flags_is_refused_with_its_place() {
    for (settings, message) in [
        (
            "prompt: p.md",
            "firedrill.yaml:3: a `prompt` needs a `model`",
        ),
        (
            "command: x, prompt: p.md",
            "firedrill.yaml:3: cannot read p.md",
        ),
        (
            "rubric: { largFiles: 3 }",
            "firedrill.yaml:3: unknown key `largFiles`; did you mean `largeFiles`?",
        ),
        ("rubric: { visibleShare: 50 }", "a share from 0 to 1"),
        ("repeats: 0", "firedrill.yaml:3"),
        (
            "model: { api: openai, name: m, baseUrl: 'localhost' }",
            "must be an http or https address",
        ),
    ] {
        with_settings(settings).run("").refused(message);
    }
    with_settings("command: x, prompt: p.md")
        .file("p.md", "Rate\n{{{dif}}}")
        .run("list")
        .refused("p.md:2: unknown variable `dif`; did you mean `diff`?");
    with_settings("")
        .run("--cases scope-crep")
        .refused("did you mean `scope-creep`?");
    with_settings("")
        .run("--mutate-prompt")
        .refused("needs a `risk` guardrail with a `prompt`");
}

#[test]
fn a_mistake_in_a_fixture_is_refused_with_its_place() {
    for (fixture, message) in [
        (
            "objective: x, diff: x, expect: { verdict: LOW }",
            "own/a.yaml:3: the fixture `a` changes no file",
        ),
        (
            "objective: x, expect: { verdict: HIGH }",
            "unknown verdict `HIGH`",
        ),
        (
            "twinOf: whole, expect: { verdict: LOW.. }",
            "accepts every verdict",
        ),
        (
            "edits: [{ add: a, then: x, times: 999999999999 }], expect: { verdict: LOW }",
            "limit of 128 MiB",
        ),
    ] {
        let project = Project::empty().file(
            "firedrill.yaml",
            "version: 1\ndrills: [own]\nguardrails: { risk: }\n",
        );
        project
            .file(
                "own/a.yaml",
                format!("version: 1\nfixtures:\n  - {{ id: a, {fixture} }}\n"),
            )
            .run("")
            .refused(message);
    }
}
