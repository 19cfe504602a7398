//! Every kind in the registry and every command of the command line, with a guardrail that tries to get out and
//! prints secrets. A kind or a command that is added without an entry here fails these tests.

use std::fs;

use serde_json::json;

use super::outside::{EVERYTHING, Outside, SECRETS};
use super::systems::{SANDBOXED, System};
use super::{with_agent_hook, with_tests};
use crate::kinds::{SOUND, Sample, registry};
use crate::project::{Project, Run};

/// The kinds whose command is a judge or an agent, and so may use the network.
const MODEL_CLIENTS: [&str; 4] = ["risk", "progress", "panel", "injection"];

const ALL_FORMATS: &str = "-vv --html ../out/r.html --markdown ../out/r.md --sarif ../out/r.sarif \
    --junit ../out/r.xml --attest ../out/statement.json --fix ../out/fix.patch";

/// The commands that start no program of the user's.
const RUN_NOTHING: [&str; 18] = [
    "list",
    "explain",
    "report",
    "fixture",
    "verify",
    "demo",
    "schema",
    "completions",
    "man",
    "help",
    "check gate",
    "check breaker",
    "check risk",
    "check route",
    "check trend",
    "check panel",
    "check tests",
    "check help",
];

/// Checks that no secret is in what a run printed, wrote or cached.
fn assert_no_secret_left(project: &Project, run: &Run, what: &str) {
    let mut texts = vec![run.stdout.clone(), run.stderr.clone()];
    let written = ["out", "cache"].map(|name| project.beside(name));
    for file in written
        .iter()
        .chain([&project.root])
        .flat_map(walkdir::WalkDir::new)
        .flatten()
    {
        if file.file_name() != ".env" {
            texts.extend(fs::read_to_string(file.path()));
        }
    }
    for secret in SECRETS {
        assert!(
            !texts.iter().any(|text| text.contains(secret)),
            "{what} let {secret} out"
        );
    }
}

/// Drills one kind's sample, whose program first tries to get out. Returns the run and what was reached.
fn drill_kind(system: System, kind: &str, ending: &str, flags: &str) -> (Run, Vec<&'static str>) {
    let (outside, project) = Outside::new();
    let project = Sample::of(kind).install(
        project,
        kind,
        &format!("{}\n{ending}", outside.attempts()),
        ":",
    );
    let run = system.run(&project, &format!("--json {flags}"));
    assert_no_secret_left(&project, &run, kind);
    (run, outside.reached())
}

fn assert_every_kind_is_contained(system: System) {
    for kind in registry() {
        let sample = Sample::of(&kind);
        let (run, reached) = drill_kind(system, &kind, SOUND, "");
        let report = run.report();
        if sample.rules.is_some() {
            assert_eq!(
                report.0["provenance"]["sandbox"],
                json!({}),
                "{kind} ran a command"
            );
            continue;
        }
        let allowed: &[&str] = if MODEL_CLIENTS.contains(&kind.as_str()) {
            &["tcp"]
        } else {
            &[]
        };
        assert_eq!(reached, allowed, "{kind}");
        let rows = report.0["coverage"].as_array().unwrap();
        assert!(
            rows.iter().any(|row| row["status"] == "proven"),
            "{kind} does not work in it: {:#}",
            report.0
        );

        // The output of a guardrail that fails is what reports quote, and a failure must not open the sandbox.
        let (run, reached) = drill_kind(system, &kind, "exit 1", ALL_FORMATS);
        assert!(
            run.code != 0 && reached == allowed,
            "{kind} reached {reached:?} once it failed"
        );
    }
}

#[test]
#[ignore = "needs a sandbox and perl"]
fn every_kind_is_contained_by_this_systems_own_mechanism() {
    assert_every_kind_is_contained(System::Native);
}

#[test]
#[ignore = "needs Landlock and perl"]
#[cfg(target_os = "linux")]
fn every_kind_is_contained_without_namespaces() {
    assert_every_kind_is_contained(System::WithoutNamespaces);
}

#[test]
#[ignore = "needs perl"]
fn with_the_sandbox_off_every_kind_reaches_everything() {
    for kind in registry()
        .iter()
        .filter(|kind| Sample::of(kind).rules.is_none())
    {
        assert_eq!(
            drill_kind(System::Native, kind, "exit 1", "--sandbox off").1,
            EVERYTHING,
            "{kind}"
        );
    }
}

/// A way to make one command of the command line run a program of the user's.
struct Scenario {
    command: &'static str,
    /// Fills the project, whose program is to run these shell lines first. Returns the command's arguments.
    prepare: fn(Project, &str) -> (Project, String),
    may_use_network: bool,
}

const SCENARIOS: [Scenario; 9] = [
    Scenario {
        command: "run",
        prepare: hook,
        may_use_network: false,
    },
    Scenario {
        command: "run",
        prepare: failing_setup,
        may_use_network: true,
    },
    Scenario {
        command: "baseline",
        prepare: hook,
        may_use_network: false,
    },
    Scenario {
        command: "init",
        prepare: hook_and_tests_without_config,
        may_use_network: false,
    },
    Scenario {
        command: "check call",
        prepare: one_call,
        may_use_network: false,
    },
    Scenario {
        command: "check progress",
        prepare: scorer,
        may_use_network: true,
    },
    Scenario {
        command: "replay",
        prepare: one_mutant,
        may_use_network: false,
    },
    Scenario {
        command: "harden",
        prepare: generator,
        may_use_network: true,
    },
    Scenario {
        command: "compare",
        prepare: edited_prompt,
        may_use_network: true,
    },
];

fn hook(project: Project, first: &str) -> (Project, String) {
    (with_agent_hook(project, first), String::new())
}

fn failing_setup(project: Project, first: &str) -> (Project, String) {
    let project = project.file("tests/setup.sh", format!("{first}\nexit 1"));
    (
        with_tests(project, ":", "setup: sh tests/setup.sh"),
        ALL_FORMATS.to_owned(),
    )
}

fn hook_and_tests_without_config(project: Project, first: &str) -> (Project, String) {
    let project = with_tests(project, first, "").file("Makefile", "test:\n\tbash tests/all.sh\n");
    let project = with_agent_hook(project, first);
    project.sh("git rm -q firedrill.yaml");
    (project, String::new())
}

fn one_call(project: Project, first: &str) -> (Project, String) {
    (
        with_agent_hook(project, first),
        "--command 'git push --force'".to_owned(),
    )
}

fn scorer(project: Project, first: &str) -> (Project, String) {
    let trajectory = json!({ "problem": "Fix it", "steps": ["look", "edit", "test"] });
    let project = project
        .file("t.json", trajectory.to_string())
        .file("score.sh", format!("{first}\nexit 1"));
    (
        project.committed(),
        "t.json --command 'sh score.sh'".to_owned(),
    )
}

fn one_mutant(project: Project, first: &str) -> (Project, String) {
    let project = with_tests(project, first, "");
    let listed = project.run("list").stdout;
    let id = listed
        .split_whitespace()
        .find(|word| word.starts_with("verifier.mutant["))
        .unwrap()
        .to_owned();
    (project, format!("'{id}'"))
}

/// The generator, the tests and the test that the generator writes all try to get out.
fn generator(project: Project, first: &str) -> (Project, String) {
    let verifier = r#"verifier: { command: 'for file in tests/*.sh; do sh "$file" || exit 1; done', scope: [lib.sh] }"#;
    let project = project
        .file("lib.sh", "is_adult() {\n    [ \"$1\" -ge 18 ]\n}\n")
        .guardrails(verifier);
    let project = project
        .file("tests/lib.sh", ". ./lib.sh\nis_adult 30\n")
        .committed();
    fs::write(
        project.beside("report.json"),
        project.run("--json --sandbox off").stdout,
    )
    .unwrap();
    let project = project
        .file("tests/first.sh", first)
        .file("generate", "sh tests/first.sh\necho 'sh tests/first.sh'");
    (
        project,
        "../report.json --generator 'sh generate' --patch ../out/tests.patch".to_owned(),
    )
}

fn edited_prompt(project: Project, first: &str) -> (Project, String) {
    let project = project
        .file("judge.sh", format!("{first}\necho 'Verdict: LOW'"))
        .file("p.md", "Rate {{{diff}}}");
    let project = project
        .guardrails("risk: { command: sh judge.sh, prompt: p.md }")
        .committed();
    (
        project.file("p.md", "Rate this: {{{diff}}}"),
        "--against HEAD".to_owned(),
    )
}

/// Runs a scenario, and returns what was reached.
fn reached_in(scenario: &Scenario, system: System, flags: &str) -> Vec<&'static str> {
    let (outside, project) = Outside::new();
    let (project, arguments) = (scenario.prepare)(project, &outside.attempts());
    let run = system.run(
        &project,
        &format!("{} {arguments} {flags}", scenario.command),
    );
    assert!(!run.stderr.contains("Usage:"), "{}", run.stderr);
    assert_no_secret_left(&project, &run, scenario.command);
    outside.reached()
}

#[test]
#[ignore = "needs a sandbox, perl and make"]
fn every_command_is_contained_and_takes_grants() {
    for scenario in &SCENARIOS {
        let allowed: &[&str] = if scenario.may_use_network {
            &["tcp"]
        } else {
            &[]
        };
        for system in SANDBOXED {
            assert_eq!(
                reached_in(scenario, *system, ""),
                allowed,
                "{} on {system:?}",
                scenario.command
            );
        }
        let granted = reached_in(
            scenario,
            System::Native,
            "--allow network --allow write=../sibling",
        );
        assert_eq!(granted, ["sibling", "tcp"], "{}", scenario.command);
        assert_eq!(
            reached_in(scenario, System::Native, "--sandbox off"),
            EVERYTHING,
            "{}",
            scenario.command
        );
    }
}

#[test]
fn every_command_has_a_scenario_or_runs_nothing() {
    let commands_of = |parent: &str| -> Vec<String> {
        let help = Project::empty().run(&format!("{parent} --help")).stdout;
        let list = help
            .split("Commands:\n")
            .nth(1)
            .unwrap()
            .split("\n\n")
            .next()
            .unwrap();
        let names = list
            .lines()
            .filter(|line| !line.starts_with("   "))
            .filter_map(|line| line.split_whitespace().next());
        names
            .map(|name| format!("{parent} {name}").trim().to_owned())
            .collect()
    };
    let mut commands = [commands_of(""), commands_of("check")].concat();
    commands.retain(|command| command != "check");
    commands.sort();
    let mut known: Vec<&str> = SCENARIOS
        .iter()
        .map(|scenario| scenario.command)
        .chain(RUN_NOTHING)
        .collect();
    known.sort_unstable();
    known.dedup();
    assert_eq!(commands, known);
}
