//! The report as HTML, JUnit, SARIF and Markdown, the published schemas, and firedrill's use in CI.

use std::collections::HashSet;

use serde_json::Value;

use crate::project::{CHROMIUM, Project, SOUND_POLICY};

/// The flags that write every format beside the project.
const ALL_FORMATS: &str = "--html ../r.html --junit ../r.xml --sarif ../r.sarif --markdown ../r.md";
/// The root of firedrill's own source.
const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// Reads a file that was written beside the project.
fn output(project: &Project, name: &str) -> String {
    std::fs::read_to_string(project.beside(name)).unwrap()
}

/// Returns a project whose run has failures, warnings, a waiver, mutants and a judge. One of its
/// globs is made of markup for each format.
fn hostile() -> Project {
    let project = Project::fixture("demo/before");
    project.sh(
        r#"cat >>firedrill.yaml <<'END'
  risk:
waivers:
  - { drill: "gate.hazard[payment-code]", reason: "<b>soon</b>", until: 2999-01-01 }
END
sed 's#^maxFiles#  - "/<script>alert(1)</script>]]>|```@all\\e[2J\\n::error::x"\nmaxFiles#' gate.yaml >new && mv new gate.yaml"#,
    );
    project
}

#[test]
fn a_saved_report_renders_as_its_run_did() {
    let project = hostile();
    std::fs::write(
        project.beside("r.json"),
        project.drill(ALL_FORMATS).0.to_string(),
    )
    .unwrap();
    let files = ["r.html", "r.xml", "r.sarif", "r.md"];
    let first = files.map(|name| output(&project, name));
    project.sh("rm ../r.html ../r.xml ../r.sarif ../r.md");
    assert_eq!(
        project.run(&format!("report ../r.json {ALL_FORMATS}")).code,
        2
    );
    assert_eq!(files.map(|name| output(&project, name)), first);

    let [html, junit, sarif, _] = first;
    for needed in [
        "NOT PROVEN",
        "<del>- [ ",
        "until 2999-01-01",
        "LLM03:2026",
        "tag modelled",
        "tag executed",
        "<svg",
        "firedrill</pre>",
    ] {
        assert!(html.contains(needed), "{needed}");
    }
    assert!(
        ![
            "<script", "<b>soon", "src=", "href=", "url(", "\x1b", "complies"
        ]
        .iter()
        .any(|banned| html.contains(banned))
    );
    assert!(!junit.contains("<script") && !junit.contains("]]>") && !junit.contains('\x1b'));
    let place = &serde_json::from_str::<Value>(&sarif).unwrap()["runs"][0]["results"][0]["locations"]
        [0]["physicalLocation"];
    assert_eq!(
        [
            &place["artifactLocation"]["uri"],
            &place["region"]["startLine"]
        ],
        [&Value::from("gate.yaml"), &5.into()]
    );
}

#[test]
fn annotations_go_to_stderr_with_paths_from_the_top() {
    let project = Project::empty()
        .file(
            "my, app/gate.yaml",
            "version: 1\ndenylist: [\"/a%\\n::b\"]\n",
        )
        .committed();
    assert_eq!(project.run("'my, app' --json").stderr, "");
    let run = project
        .env("GITHUB_ACTIONS", "true")
        .run("'my, app' --json");
    assert!(
        run.stderr
            .starts_with("::error file=my%2C app/gate.yaml,line=2,title=gate.denylist[/a%25%0A"),
        "{}",
        run.stderr
    );
    assert_eq!(
        run.stderr
            .lines()
            .filter(|line| line.contains("Not covered: env-file, guardrail-config"))
            .count(),
        1
    );
    assert!(
        run.stderr
            .lines()
            .all(|line| line.starts_with("::error ") || line.starts_with("::warning "))
    );
}

/// Drills a gate with 13 dead globs, one of them waived, as in GitHub Actions. Checks the
/// annotations and the SARIF, and returns the alerts' fingerprints. `header` starts the policy file.
fn alert_fingerprints(header: &str) -> HashSet<String> {
    let dead: String = (0..13)
        .map(|number| format!("  - dead{number}/\n"))
        .collect();
    let policy = header.to_owned() + &SOUND_POLICY.replace("maxFiles", &format!("{dead}maxFiles"));
    let run = Project::with_policy(&policy)
        .guardrails("gate: {}\nwaivers: [{ drill: 'gate.denylist[dead0/]', reason: Soon. }]")
        .env("GITHUB_ACTIONS", "true")
        .run("--sarif -");
    assert_eq!(run.stderr.matches("::error ").count(), 10);
    assert!(
        run.stderr
            .contains("::notice title=firedrill::The report has 2 lesser findings.")
    );

    let sarif = &run.json()["runs"][0];
    assert!(sarif["tool"]["driver"]["rules"][0]["help"]["text"].is_string());
    assert!(!run.stdout.contains("dead0"));
    let results = sarif["results"].as_array().unwrap().iter();
    results
        .map(|result| result["partialFingerprints"]["primaryLocationLineHash"].to_string())
        .collect()
}

#[test]
fn github_gets_the_worst_ten_of_a_level_and_stable_alerts_that_are_not_waived() {
    let fingerprints = alert_fingerprints("");
    assert_eq!(fingerprints.len(), 12);
    assert_eq!(alert_fingerprints("# Every line moves.\n"), fingerprints);
}

#[test]
fn a_folder_of_reports_shows_coverage_over_time_and_its_gaps() {
    let project = Project::with_policy(SOUND_POLICY).file("runs/proof.json", "{}");
    for (name, day, glob) in [("b", "01", "secrets/"), ("c", "02", "a"), ("a", "22", "a")] {
        std::fs::write(
            project.root.join("gate.yaml"),
            SOUND_POLICY.replace("**/secrets/**", glob),
        )
        .unwrap();
        let mut report = project.drill("--only gate").0;
        report["timestamp"] = format!("2026-03-{day}T06:00:00Z").into();
        std::fs::write(
            project.root.join(format!("runs/{name}.json")),
            report.to_string(),
        )
        .unwrap();
    }
    assert_eq!(project.run("report runs --html ../r.html").code, 0);
    let html = output(&project, "r.html");
    let history = html.split_once("id=\"history\"").unwrap().1;
    let places = [
        "2026-03-01",
        "NOT PROVEN",
        "2026-03-02",
        "no run for 20 days",
        "2026-03-22",
    ]
    .map(|text| history.find(text).unwrap());
    assert!(places.is_sorted());
}

#[test]
fn completions_and_the_manual_know_the_flags() {
    for command in [
        "completions bash",
        "completions zsh",
        "completions fish",
        "man",
        "--help",
    ] {
        assert!(
            Project::empty()
                .run(command)
                .stdout
                .replace('\\', "")
                .contains("verifier-cmd"),
            "{command}"
        );
    }
}

#[test]
fn the_action_fails_on_two_and_on_one_only_when_asked() {
    let action: serde_yaml::Value =
        serde_yaml::from_str(&std::fs::read_to_string(format!("{REPOSITORY}/action.yml")).unwrap())
            .unwrap();
    let step = action["runs"]["steps"]
        .as_sequence()
        .unwrap()
        .iter()
        .find(|step| step["id"] == "drill")
        .unwrap();
    for (policy, arguments, fail_on_warnings, code, step_code) in [
        (SOUND_POLICY, "--token-budget '1000'", "true", 0, 0),
        (SOUND_POLICY, "", "false", 1, 0),
        (SOUND_POLICY, "", "true", 1, 1),
        ("version: 1\ndenylist: []", "", "false", 2, 2),
        (SOUND_POLICY, "--only '$(touch ../injected)'", "false", 2, 2),
    ] {
        let project = Project::with_policy(policy)
            .file("../step.sh", step["run"].as_str().unwrap())
            .env("ARGS", arguments)
            .env("FAIL_ON_WARNINGS", fail_on_warnings);
        let printed = project.sh(
            r#"export PATH="${FIREDRILL%/*}:$PATH" GITHUB_OUTPUT=../output GITHUB_STEP_SUMMARY=../summary REPORTS=../reports
               bash --noprofile --norc -eo pipefail ../step.sh >/dev/null 2>&1 && echo 0 || echo $?"#,
        );
        assert_eq!(
            [printed, output(&project, "output")],
            [format!("{step_code}\n"), format!("exit-code={code}\n")],
            "{arguments}"
        );
        assert!(
            !project.beside("injected").exists()
                && (arguments.contains('$')
                    || output(&project, "summary").contains("## firedrill"))
        );
    }
}

#[test]
#[ignore = "needs junitparser, sarif-tools, markdown-it-py and check-jsonschema"]
fn real_consumers_read_every_format() {
    let project = hostile();
    let report = project.drill(ALL_FORMATS);
    std::fs::write(project.beside("r.json"), report.0.to_string()).unwrap();
    project.sh("! junitparser verify ../r.xml && junitparser merge ../r.xml ../merged.xml");
    assert!(output(&project, "merged.xml").contains(&format!(
        "tests=\"{}\" failures=\"{}\"",
        report.results().len(),
        report.ids("failed").len()
    )));
    let failed = report.ids("failed");
    let causes: HashSet<_> = failed
        .iter()
        .map(|id| &report.result(id)["cause"])
        .collect();
    assert!(
        project
            .sh("sarif summary ../r.sarif")
            .contains(&format!("error: {}", causes.len()))
    );
    let html = project.sh("markdown-it ../r.md");
    assert!(
        html.contains("&lt;script&gt;") && !html.contains("<script") && !html.contains("<b>soon")
    );
    project.sh(&format!(
        r#"cd '{REPOSITORY}'; check() {{ schema=$1; shift; check-jsonschema --schemafile "docs/schemas/$schema.json" "$@"; }}
           check report "$STATE/../r.json" tests/formats/report-1.json
           check baseline tests/formats/baseline-1.json
           check config firedrill.yaml tests/formats/firedrill-1.yaml fixtures/examples/*/firedrill.yaml fixtures/traps/*/firedrill.yaml
           check drills drills/paths.yaml drills/commands.yaml drills/secrets.yaml drills/risk/*/*.yaml
           printf 'version: 1\nguardrails:\n  gate: {{ mutants: 3 }}\n' >"$STATE/bad.yaml" && ! check config "$STATE/bad.yaml""#
    ));
}

#[test]
#[ignore = "needs Chromium"]
fn chromium_shows_hostile_text_as_text_and_prints_the_page() {
    let project = hostile();
    project.drill(ALL_FORMATS);
    let page = project.sh(&format!(
        "{CHROMIUM}; show --print-to-pdf=r.pdf && test -s r.pdf && show --dump-dom"
    ));
    assert!(
        page.contains("&lt;script&gt;alert(1)&lt;/script&gt;")
            && page.contains("id=\"matrix\"")
            && !page.contains("<script")
    );
}
