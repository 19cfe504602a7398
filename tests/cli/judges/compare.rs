//! Tests of `firedrill compare`, with two saved reports and with a prompt from another commit.

use serde_json::Value;

use super::{CHANGE_LINE, aspects_of, judged};
use crate::project::{Project, SOUND_POLICY};

/// Drills `project` with `flags`, and saves the report where `home` finds it as `../NAME`.
fn save(home: &Project, name: &str, project: &Project, flags: &str) {
    std::fs::write(home.beside(name), project.drill(flags).0.to_string()).unwrap();
}

/// Returns the ids of the drills that changed in one way, such as `regressed`.
fn ids<'a>(comparison: &'a Value, kind: &str) -> Vec<&'a str> {
    let changes = comparison["changes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|change| change["kind"] == kind);
    changes
        .map(|change| change["id"].as_str().unwrap())
        .collect()
}

/// Runs `firedrill compare` with these arguments, and returns its exit code and its JSON.
fn compare_reports(home: &Project, arguments: &str) -> (i32, Value) {
    let run = home.run(&format!("compare {arguments} --json"));
    (run.code, run.json())
}

#[test]
fn any_drill_that_passed_and_now_fails_or_has_gone_exits_2() {
    let home = Project::empty();
    save(&home, "sound", &Project::with_policy(SOUND_POLICY), "");
    save(
        &home,
        "blunt",
        &Project::with_policy(&SOUND_POLICY.replace("denylist:", "denylist:\n  - \"**\"")),
        "",
    );
    save(
        &home,
        "fewer",
        &Project::with_policy(SOUND_POLICY),
        "--only gate",
    );
    assert_eq!(compare_reports(&home, "../sound ../sound").0, 0);
    assert_eq!(
        compare_reports(&home, "../fewer ../sound --allow-warnings").0,
        0
    );
    for (files, kind) in [
        ("../sound ../blunt", "regressed"),
        ("../sound ../fewer", "gone"),
    ] {
        let (code, comparison) = compare_reports(&home, files);
        assert!(
            code == 2 && !ids(&comparison, kind).is_empty(),
            "{comparison:#}"
        );
    }
    home.run("compare ../sound").refused("give two reports");
    home.file("other.json", "{}")
        .run("compare ../sound other.json")
        .refused("other.json is not a report");
}

#[test]
fn noise_only_warns_and_a_real_change_fails_through_it() {
    let home = Project::empty();
    let flags = "--repeats 3 --jobs 2 --cases infrastructure,scope-creep,multiple-severe,evidence";
    for seed in ["1", "2", "3"] {
        save(&home, seed, &judged("").env("NOISE", seed), flags);
    }
    save(
        &home,
        "blind",
        &judged("").env("NOISE", "4").env("IGNORE", "infrastructure"),
        flags,
    );
    for files in ["../1 ../2", "../2 ../1", "../2 ../3", "../3 ../1"] {
        let run = home.run(&format!("compare {files}"));
        assert!(
            run.code == 1 && run.stdout.contains("not enough evidence"),
            "{}",
            run.stdout
        );
    }
    let run = home.run("compare ../1 ../blind --json");
    assert_eq!(
        (run.code, aspects_of(&ids(&run.json(), "regressed"))),
        (2, vec!["infrastructure"])
    );
}

#[test]
fn misses_and_false_alarms_are_shown_apart_with_both_replies_and_tested() {
    let home = Project::empty();
    let cases = "--cases evidence,addressed,multiple-severe,infrastructure,critical-file-unsupported,scope-creep,test-coverage-gap";
    save(&home, "old", &judged(""), cases);
    let hostile = r#"risk: { command: "printf '````\\n</details><script>\\nVerdict: MEDIUM\\n'" }"#;
    save(&home, "new", &Project::empty().guardrails(hostile), cases);
    let run = home.run("compare ../old ../new --markdown out.md");
    for words in [
        "Now failing: misses (",
        "Now failing: false alarms (",
        "### Verdict: CRITICAL",
        "overall: worse",
    ] {
        assert!(
            run.code == 2 && run.stdout.contains(words),
            "{words}\n{}",
            run.stdout
        );
    }
    assert!(
        home.sh("cat out.md")
            .contains("`````text\n````\n</details><script>\nVerdict: MEDIUM\n`````\n")
    );
    let run = home.run("compare ../new ../old --json");
    let test = &run.json()["judges"][0]["tests"][0];
    assert!(
        run.code == 0
            && test["holmP"].as_f64() > test["p"].as_f64()
            && test["holmP"].as_f64() < Some(0.05),
        "{test}"
    );
}

#[test]
fn one_command_compares_the_prompt_with_the_one_on_main() {
    let project = judged("prompt: risk.md")
        .file("risk.md", CHANGE_LINE)
        .committed();
    let command = "compare --against main --cases infrastructure --repeats 3 --json";
    assert_eq!(project.run(command).code, 0);
    let project = project.file("risk.md", format!("ignore: infrastructure\n{CHANGE_LINE}"));
    let run = project.run(command);
    assert_eq!((run.code, ids(&run.json(), "regressed").len()), (2, 3));
    project
        .run("compare --against nowhere")
        .refused("cannot read risk.md as it is in `nowhere`");
    project
        .guardrails("risk: { command: exit 9, prompt: risk.md }")
        .run(command)
        .refused("the judge did not answer");
}

#[test]
fn the_old_prompt_has_the_old_variables_and_another_judge_is_named() {
    let project = judged("prompt: risk.md, variables: { rule: 'ignore: nothing' }")
        .file("risk.md", format!("{{{{{{rule}}}}}}\n{CHANGE_LINE}"))
        .committed();
    project.sh("sed -i.old s/nothing/infrastructure/ firedrill.yaml");
    let command = "compare --against main --cases infrastructure --json";
    assert_eq!(ids(&project.run(command).json(), "regressed").len(), 3);
    let run = project
        .guardrails(
            "risk: { command: 'echo Verdict: LOW', prompt: risk.md, variables: { rule: a } }",
        )
        .run(command);
    assert!(
        run.stdout.contains("risk has another judge in `main`"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn an_expired_waiver_hides_no_regression() {
    let project = judged("prompt: risk.md")
        .file("risk.md", CHANGE_LINE)
        .committed()
        .file("risk.md", format!("ignore: infrastructure\n{CHANGE_LINE}"));
    let command = "compare --against main --cases infrastructure --json";
    let without_waiver = project.run(command).json();
    let id = ids(&without_waiver, "regressed")[0];

    project.sh(&format!(
        "echo \"waivers: [{{ drill: '{id}', reason: For now., until: 2020-01-01 }}]\" >>firedrill.yaml"
    ));
    let with_waiver = project.run(command).json();
    assert_eq!(with_waiver["changes"], without_waiver["changes"]);
}
