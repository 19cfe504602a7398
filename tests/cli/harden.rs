//! `firedrill harden`, with scripts as generators. The tests on the Python sample need python3.

use serde_json::Value;

use crate::project::Project;

/// A scripted generator for the Python sample. Its argument says what sort of test it writes.
const GENERATOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/judges/generator.sh");

const LIBRARY: &str =
    "is_adult() {\n    [ \"$1\" -ge 18 ]\n}\n\nis_blank() {\n    [ -z \"$1\" ]\n}\n";
/// A verifier that runs every script in `tests`, and so also a new one.
const RUN_EACH: &str = "for file in tests/*.sh; do sh -e \"$file\" || exit 1; done";
/// A generator whose test kills the survivor in `is_adult`.
const GOOD: &str = "echo '. ./lib.sh; is_adult 18'";

/// Returns a shell project with one survivor, at the boundary of `is_adult`, and with its report saved.
fn shell_project(verifier: &str, harden: &str) -> Project {
    let project = Project::empty()
        .file("lib.sh", LIBRARY)
        .file("tests/lib.sh", ". ./lib.sh\nis_adult 30 && ! is_blank x\n");
    with_saved_report(project.guardrails(&format!(
        "verifier: {{ command: '{verifier}', mutants: all, harden: {{ {harden} }} }}"
    )))
}

/// Returns the Python sample, which has three survivors, with its report saved and a generator for each behaviour.
fn python_project(behaviours: &[&str], more_settings: &str) -> Project {
    let mut generators = Vec::new();
    for (index, behaviour) in behaviours.iter().enumerate() {
        // Generators are asked in order of name, so the number keeps the given order.
        let name = format!("{}-{behaviour}", index + 1);
        generators.push(format!(
            "{name}: {{ command: [sh, '{GENERATOR}', {behaviour}] }}"
        ));
    }
    let generators = generators.join(", ");
    let verifier = format!(
        "verifier: {{ command: python3 test_shop.py, mutants: all, harden: {{ generators: {{ {generators} }}, {more_settings} }} }}"
    );
    with_saved_report(
        Project::empty()
            .overlay("languages/python")
            .guardrails(&verifier),
    )
}

/// Commits and drills the project, and saves the report beside it as `report.json`.
fn with_saved_report(project: Project) -> Project {
    let project = project.committed();
    std::fs::write(
        project.beside("report.json"),
        project.drill("").0.to_string(),
    )
    .unwrap();
    project
}

/// Runs `harden` on the saved report, and returns its exit code and JSON. It asserts that the checkout is left as it was.
fn harden(project: &Project, flags: &str) -> (i32, Value) {
    let before = project.contents();
    let run = project.run(&format!(
        "harden ../report.json --json --patch ../tests.patch {flags}"
    ));
    assert!(project.contents() == before);
    assert!(project.leftovers().is_empty());
    (run.code, run.json())
}

/// Returns one field of each object in a JSON list, as text without quotes.
fn field_of_each(list: &Value, field: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].to_string().replace('"', ""))
        .collect()
}

#[test]
#[ignore = "needs python3"]
fn only_good_tests_are_kept_and_the_patched_project_scores_higher() {
    let behaviours = [
        "tautological",
        "failing",
        "weak",
        "source-editing",
        "tampering",
        "checksum",
        "good",
        "duplicate",
    ];
    let project = python_project(&behaviours, "");
    let before = project.drill("").score();
    let (code, outcome) = harden(&project, "");
    assert_eq!(code, 0, "{outcome:#}");
    assert_eq!(field_of_each(&outcome["survivors"], "fate"), ["killed"; 3]);
    assert_eq!(
        field_of_each(&outcome["survivors"][0]["candidates"], "outcome").join(" "),
        "poor-quality fails-on-clean-code misses-the-mutant not-only-tests not-only-tests checks-the-text kept duplicate"
    );
    assert_eq!(
        field_of_each(&outcome["generators"], "kept").concat(),
        "00000030"
    );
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
    let project = python_project(&["flaky"], "rounds: 2");
    let (code, outcome) = harden(&project, "");
    assert_eq!(code, 2);
    assert_eq!(outcome["patch"], "");
    assert_eq!(
        field_of_each(&outcome["survivors"][0]["candidates"], "outcome"),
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
    let project = shell_project(RUN_EACH, "");
    let run = project.run(&format!("harden ../report.json --generator \"{GOOD}\""));
    assert_eq!(run.code, 0, "{}", run.stderr);
    assert!(run.stdout.contains("new file mode"), "{}", run.stdout);
    assert!(
        run.stderr.contains("Killed 1 of 1 survivor"),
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
    let project = shell_project("sh tests/lib.sh", "");
    let (code, outcome) = harden(&project, "--generator 'echo is_adult 18'");
    assert_eq!(code, 2);
    assert_eq!(outcome["patch"], "");
    assert_eq!(outcome["survivors"][0]["fate"], "survived");
    assert_eq!(
        field_of_each(&outcome["survivors"][0]["candidates"], "outcome"),
        ["weakens-the-suite"]
    );
}

#[test]
fn two_failures_bring_in_the_next_tier_and_calls_are_capped() {
    let generators = format!(
        r#"generators: {{ cheap: {{ tier: small, command: "echo true" }}, dear: {{ tier: opus, command: "{GOOD}" }} }}"#
    );
    let project = shell_project(RUN_EACH, &generators);
    let (code, outcome) = harden(&project, "--no-cache");
    let asked = &outcome["survivors"][0]["candidates"];
    assert_eq!(code, 0);
    assert_eq!(
        field_of_each(asked, "generator"),
        ["cheap", "cheap", "dear"]
    );
    assert_eq!(field_of_each(asked, "tier"), ["small", "small", "medium"]);

    let (code, outcome) = harden(&project, "--no-cache --max-calls 2");
    assert_eq!(code, 2);
    assert_eq!(outcome["survivors"][0]["calls"], 2);
    assert!(
        outcome["survivors"][0]["candidates"][2]["why"]
            .as_str()
            .unwrap()
            .contains("the cap of 2 calls")
    );
}

#[test]
fn generators_are_blind_to_each_other_and_what_killed_before_leads_the_prompt() {
    let project = shell_project(RUN_EACH, "");
    let generators = format!(
        r#"--no-cache --generator "cat >$STATE/a; {GOOD}" --generator "cat >$STATE/b; echo false""#
    );
    harden(&project, &generators);
    let prompt = project.state("a");
    assert_eq!(prompt, project.state("b"));
    assert!(prompt[1].starts_with("1. [exact-boundary]"));
    assert!(prompt[3].starts_with("3. ["));
    assert!(prompt[4].is_empty());

    harden(&project, &generators);
    assert!(
        project.state("a")[1..4]
            .iter()
            .any(|line| line.contains("[killed-here]") && line.contains("is_adult 18"))
    );
}

#[test]
fn a_survivor_that_is_caught_since_the_report_costs_no_call() {
    let project = shell_project(RUN_EACH, "").file("tests/more.sh", ". ./lib.sh; is_adult 18");
    let (code, outcome) = harden(&project, "--generator false");
    assert_eq!(code, 0);
    assert_eq!(outcome["survivors"][0]["fate"], "already-caught");
    assert_eq!(outcome["survivors"][0]["calls"], 0);
}

#[test]
fn a_survivor_whose_line_has_changed_costs_no_call() {
    let project = shell_project(RUN_EACH, "").file("lib.sh", LIBRARY.replace("18", "21"));
    let (code, outcome) = harden(&project, "--generator false");
    assert_eq!(code, 2);
    assert_eq!(outcome["survivors"][0]["fate"], "stale");
    assert_eq!(outcome["survivors"][0]["calls"], 0);
}

#[test]
fn what_it_cannot_work_with_is_refused() {
    let project = shell_project(RUN_EACH, "");
    project
        .run("harden ../report.json")
        .refused("firedrill.yaml:3: there is no generator to write tests");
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

/// Returns the config of a generator, named after its API, that asks the model served at `url`.
fn model_generator(api: &str, url: &str) -> String {
    format!(
        "{api}: {{ model: {{ api: {api}, baseUrl: '{url}/v1', name: m, maxTokens: 160, temperature: 0 }} }}"
    )
}

#[test]
#[ignore = "needs python3 and a llama.cpp server; scripts/test-model starts one"]
fn a_small_real_model_gets_no_unproven_test_into_the_patch() {
    let url = std::env::var("FIREDRILL_TEST_MODEL_URL")
        .expect("FIREDRILL_TEST_MODEL_URL should be set; run this test with scripts/test-model");
    let harden_key = format!(
        "{{ rounds: 1, generators: {{ {}, {} }} }}",
        model_generator("openai", &url),
        model_generator("anthropic", &url)
    );
    let verifier = format!(
        "verifier: {{ command: python3 test_shop.py, mutants: all, harden: {harden_key} }}"
    );
    let project = with_saved_report(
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
    for generator in outcome["generators"].as_array().unwrap() {
        assert!(generator["usage"]["outputTokens"].as_u64() > Some(0));
    }

    let killed = field_of_each(&outcome["survivors"], "fate")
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
    let project =
        with_saved_report(project.guardrails("verifier: { command: cargo test --offline --lib }"));
    let (code, _) = harden(
        &project,
        r#"--generator "echo '#[test] fn boundary() { assert!(is_adult(18)); }'""#,
    );
    project.sh("git apply ../tests.patch");
    assert_eq!(code, 0);
    assert_eq!(
        project.sh("tail -n 2 src/lib.rs"),
        "    #[test] fn boundary() { assert!(is_adult(18)); }\n}\n"
    );
}
