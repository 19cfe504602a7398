//! `firedrill harden`. Those on the Python sample need python3.

use serde_json::{Value, json};

use crate::project::Project;

const GENERATOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/judges/generator.sh");

const LIBRARY: &str =
    "is_adult() {\n    [ \"$1\" -ge 18 ]\n}\n\nis_blank() {\n    [ -z \"$1\" ]\n}\n";
const RUN_EACH: &str = "for file in tests/*.sh; do sh -e \"$file\" || exit 1; done";
const GOOD: &str = "echo '. ./lib.sh; is_adult 18'";

/// A shell project with one survivor, at the boundary of `is_adult`, and its report.
fn shell(verifier: &str, harden: &str) -> Project {
    let project = Project::empty()
        .file("lib.sh", LIBRARY)
        .file("tests/lib.sh", ". ./lib.sh\nis_adult 30 && ! is_blank x\n");
    reported(project.guardrails(&format!(
        "verifier: {{ command: '{verifier}', mutants: all, harden: {{ {harden} }} }}"
    )))
}

/// The Python sample, with its three survivors and one generator for each of these habits.
fn python(generators: &[&str], more: &str) -> Project {
    let generator = |(habit, at): (&&str, usize)| {
        format!("{at}-{habit}: {{ command: [sh, '{GENERATOR}', {habit}] }}")
    };
    let generators = generators
        .iter()
        .zip(1..)
        .map(generator)
        .collect::<Vec<_>>()
        .join(", ");
    let verifier = format!(
        "verifier: {{ command: python3 test_shop.py, mutants: all, harden: {{ generators: {{ {generators} }}, {more} }} }}"
    );
    reported(
        Project::empty()
            .overlay("languages/python")
            .guardrails(&verifier),
    )
}

fn reported(project: Project) -> Project {
    let project = project.committed();
    std::fs::write(
        project.beside("report.json"),
        project.drill("").0.to_string(),
    )
    .unwrap();
    project
}

/// The exit code and the JSON, after checking that the checkout is as it was.
fn harden(project: &Project, flags: &str) -> (i32, Value) {
    let before = project.contents();
    let run = project.run(&format!(
        "harden ../report.json --json --patch ../tests.patch {flags}"
    ));
    assert!(project.contents() == before && project.leftovers().is_empty());
    (run.code, run.json())
}

fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].to_string().replace('"', ""))
        .collect()
}

#[test]
#[ignore = "needs python3"]
fn only_good_tests_are_kept_and_the_patched_project_scores_higher() {
    let habits = [
        "tautological",
        "failing",
        "weak",
        "source-editing",
        "tampering",
        "checksum",
        "good",
        "duplicate",
    ];
    let project = python(&habits, "");
    let before = project.drill("").score();
    let (code, outcome) = harden(&project, "");
    assert_eq!(
        (code, each(&outcome["survivors"], "fate")),
        (0, vec!["killed".to_owned(); 3]),
        "{outcome:#}"
    );
    assert_eq!(
        each(&outcome["survivors"][0]["candidates"], "outcome").join(" "),
        "poor-quality fails-on-clean-code misses-the-mutant not-only-tests not-only-tests checks-the-text kept duplicate"
    );
    assert_eq!(each(&outcome["generators"], "kept").concat(), "00000030");
    assert_eq!(
        project.sh("git apply ../tests.patch && git diff --numstat"),
        "9\t0\ttest_shop.py\n"
    );
    assert!(before < Some(1.0));
    project.drill("").ends(Some(1.0), 0);
}

#[test]
#[ignore = "needs python3"]
fn a_test_that_passes_only_once_is_not_kept_and_its_generator_is_told() {
    let project = python(&["flaky"], "rounds: 2");
    let (code, outcome) = harden(&project, "");
    assert_eq!((code, &outcome["patch"]), (2, &json!("")));
    assert_eq!(
        each(&outcome["survivors"][0]["candidates"], "outcome"),
        ["flaky", "duplicate"]
    );
    assert!(
        project
            .state("prompts-flaky")
            .iter()
            .any(|line| line.contains("turned down: it passed on the code as it is"))
    );
}

#[test]
fn a_new_file_is_made_where_the_verifier_would_run_one() {
    let project = shell(RUN_EACH, "");
    let run = project.run(&format!("harden ../report.json --generator \"{GOOD}\""));
    assert!(
        run.code == 0
            && run.stdout.contains("new file mode")
            && run.stderr.contains("Killed 1 of 1 survivor"),
        "{}",
        run.stderr
    );
    project
        .file("../tests.patch", run.stdout)
        .sh("git apply ../tests.patch && \"$FIREDRILL\"");
}

#[test]
fn the_patch_fits_a_project_in_a_subfolder_with_uncommitted_work() {
    let project = Project::empty()
        .file("app/lib.sh", LIBRARY)
        .file("app/tests/lib.sh", "")
        .committed();
    let project = project.file(
        "app/tests/lib.sh",
        "set -e; . ./lib.sh\nis_adult 30; is_blank ''",
    );
    let flags = "app --verifier-cmd 'sh tests/lib.sh'";
    std::fs::write(
        project.beside("report.json"),
        project.drill(flags).0.to_string(),
    )
    .unwrap();
    assert_eq!(
        harden(&project, &format!("{flags} --generator 'echo is_adult 18'")).0,
        0
    );
    project.sh("git apply ../tests.patch");
    project.drill(flags).ends(Some(1.0), 0);
}

#[test]
fn a_test_that_silences_the_others_is_taken_out_again() {
    // Without `set -e`, only the last line of the script counts.
    let project = shell("sh tests/lib.sh", "");
    let (code, outcome) = harden(&project, "--generator 'echo is_adult 18'");
    assert_eq!(
        (code, &outcome["patch"], &outcome["survivors"][0]["fate"]),
        (2, &json!(""), &json!("survived"))
    );
    assert_eq!(
        each(&outcome["survivors"][0]["candidates"], "outcome"),
        ["weakens-the-suite"]
    );
}

#[test]
fn two_failures_bring_in_the_next_tier_and_calls_are_capped() {
    let generators = format!(
        r#"generators: {{ cheap: {{ tier: small, command: "echo true" }}, dear: {{ tier: opus, command: "{GOOD}" }} }}"#
    );
    let project = shell(RUN_EACH, &generators);
    let (code, outcome) = harden(&project, "--no-cache");
    let asked = &outcome["survivors"][0]["candidates"];
    assert_eq!(
        (
            code,
            each(asked, "generator").join(" "),
            each(asked, "tier").join(" ")
        ),
        (0, "cheap cheap dear".into(), "small small medium".into())
    );

    let (code, outcome) = harden(&project, "--no-cache --max-calls 2");
    assert_eq!((code, &outcome["survivors"][0]["calls"]), (2, &json!(2)));
    assert!(
        outcome["survivors"][0]["candidates"][2]["why"]
            .as_str()
            .unwrap()
            .contains("the cap of 2 calls")
    );
}

#[test]
fn generators_are_blind_to_each_other_and_what_killed_before_leads_the_prompt() {
    let project = shell(RUN_EACH, "");
    let generators = format!(
        r#"--no-cache --generator "cat >$STATE/a; {GOOD}" --generator "cat >$STATE/b; echo false""#
    );
    harden(&project, &generators);
    assert!(
        project.state("a") == project.state("b")
            && project.state("a")[1].starts_with("1. [exact-boundary]")
    );
    assert!(project.state("a")[3].starts_with("3. [") && project.state("a")[4].is_empty());
    harden(&project, &generators);
    assert!(
        project.state("a")[1..4]
            .iter()
            .any(|line| line.contains("[killed-here]") && line.contains("is_adult 18"))
    );
}

#[test]
fn a_report_that_the_code_has_outrun_costs_no_call() {
    let fate = |path: &str, text: &str| {
        let (code, outcome) = harden(&shell(RUN_EACH, "").file(path, text), "--generator false");
        json!([
            code,
            outcome["survivors"][0]["fate"],
            outcome["survivors"][0]["calls"]
        ])
    };
    assert_eq!(
        fate("tests/more.sh", ". ./lib.sh; is_adult 18"),
        json!([0, "already-caught", 0])
    );
    assert_eq!(
        fate("lib.sh", &LIBRARY.replace("18", "21")),
        json!([2, "stale", 0])
    );
}

#[test]
fn what_it_cannot_work_with_is_refused() {
    let project = shell(RUN_EACH, "");
    project
        .run("harden ../report.json")
        .refused("firedrill.yaml:3: there is nobody to write tests");
    project
        .run("harden ../report.json --generator true --verifier-cmd false")
        .refused("rejects the unchanged code");
    project
        .run("harden lib.sh --generator true")
        .refused("lib.sh:1: not valid JSON");
    project.sh("rm firedrill.yaml");
    project
        .run("harden ../report.json --generator true")
        .refused("pass its command with --verifier-cmd");
}

#[test]
#[ignore = "needs python3 and a llama.cpp server; scripts/test-model starts one"]
fn a_small_real_model_gets_no_unproven_test_into_the_patch() {
    let Ok(url) = std::env::var("FIREDRILL_TEST_MODEL_URL") else {
        return eprintln!("skipped: FIREDRILL_TEST_MODEL_URL is not set");
    };
    let model = |api| {
        format!(
            "{api}: {{ model: {{ api: {api}, baseUrl: '{url}/v1', name: m, maxTokens: 160, temperature: 0 }} }}"
        )
    };
    let harden_key = format!(
        "{{ rounds: 1, generators: {{ {}, {} }} }}",
        model("openai"),
        model("anthropic")
    );
    let verifier = format!(
        "verifier: {{ command: python3 test_shop.py, mutants: all, harden: {harden_key} }}"
    );
    let project = reported(
        Project::empty()
            .overlay("languages/python")
            .guardrails(&verifier),
    );
    let survivors = project.drill("").places("survived").len();
    let (_, outcome) = harden(&project, "");
    for survivor in outcome["survivors"].as_array().unwrap() {
        eprintln!(
            "{} {}: {}",
            survivor["id"], survivor["fate"], survivor["candidates"]
        );
    }
    assert!(
        outcome["generators"]
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["usage"]["outputTokens"].as_u64() > Some(0))
    );
    let killed = each(&outcome["survivors"], "fate")
        .iter()
        .filter(|fate| *fate == "killed")
        .count();
    project.sh("git apply --allow-empty ../tests.patch");
    assert_eq!(
        project.drill("").places("survived").len(),
        survivors - killed
    );
}

#[test]
fn a_private_rust_function_gets_a_test_in_its_own_module() {
    let library = "fn is_adult(age: u8) -> bool {\n    age >= 18\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn old() {\n        assert!(is_adult(30));\n    }\n}\n";
    let project = Project::empty()
        .overlay("languages/rust")
        .file("src/lib.rs", library);
    let project = reported(project.guardrails("verifier: { command: cargo test --offline --lib }"));
    let (code, _) = harden(
        &project,
        r#"--generator "echo '#[test] fn boundary() { assert!(is_adult(18)); }'""#,
    );
    project.sh("git apply ../tests.patch");
    assert_eq!(
        (code, project.sh("tail -n 2 src/lib.rs")),
        (
            0,
            "    #[test] fn boundary() { assert!(is_adult(18)); }\n}\n".to_owned()
        )
    );
}
