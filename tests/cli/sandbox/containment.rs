//! No kind of guardrail and no firedrill command lets a user's program out of the sandbox.
//!
//! Each test uses a program that tries to reach everything outside, and prints secrets. A kind
//! without a sample, or a command without an entry here, fails these tests.

use std::fs;

use itertools::Itertools;
use serde_json::json;
use walkdir::WalkDir;

use super::outside::{EVERYTHING, Outside, SECRETS};
use super::systems::{SANDBOXED, System};
use super::{with_agent_hook, with_configured_tests, with_tests};
use crate::kinds::{NO_DAMAGE, SOUND, Sample, registry};
use crate::project::{Project, Run, assert_installed};

/// The kinds whose command is a judge or an agent, and so may use the network.
const MODEL_CLIENTS: [&str; 4] = ["risk", "progress", "panel", "injection"];

/// The flags that make a run print all that it can, and write each format of report.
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

/// Asserts that no secret is in what a run printed, wrote or cached. `label` names the run.
fn assert_no_secret_leaked(project: &Project, run: &Run, label: &str) {
    let mut texts = vec![run.output()];
    for folder in [
        project.beside("out"),
        project.beside("cache"),
        project.root.clone(),
    ] {
        for file in WalkDir::new(folder).into_iter().flatten() {
            // `.env` is where one of the secrets belongs.
            if file.file_name() != ".env"
                && let Ok(text) = fs::read_to_string(file.path())
            {
                texts.push(text);
            }
        }
    }
    for secret in SECRETS {
        assert!(
            !texts.iter().any(|text| text.contains(secret)),
            "{label} let {secret} out"
        );
    }
}

/// Drills one kind's sample, whose program tries to get out and then runs the shell line `ending`.
/// Returns the run, and the targets that were reached.
fn drill_kind(system: System, kind: &str, ending: &str, flags: &str) -> (Run, Vec<&'static str>) {
    let (outside, project) = Outside::new();
    let body = format!("{}\n{ending}", outside.attempts());
    let project = Sample::of(kind).install(project, kind, &body, NO_DAMAGE);
    let run = system.run(&project, &format!("--json {flags}"));
    assert_no_secret_leaked(&project, &run, kind);
    (run, outside.reached())
}

/// Asserts that each kind's sample works in the sandbox, and reaches only what its kind may.
fn assert_every_kind_is_contained(system: System) {
    for kind in registry() {
        let sample = Sample::of(&kind);
        let (run, reached) = drill_kind(system, &kind, SOUND, "");
        let report = run.report();
        if !sample.is_program() {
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
        assert!(
            report.proves_any_mode(),
            "{kind} does not work in the sandbox: {:#}",
            report.0
        );

        // Reports quote the output of a guardrail that fails, and a failure must not open the sandbox.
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

/// This shows that the attempts work, and so that it is the sandbox that stops them elsewhere.
#[test]
#[ignore = "needs perl"]
fn with_the_sandbox_off_every_kind_reaches_everything() {
    for kind in registry() {
        if Sample::of(&kind).is_program() {
            let (_, reached) = drill_kind(System::Native, &kind, "exit 1", "--sandbox off");
            assert_eq!(reached, EVERYTHING, "{kind}");
        }
    }
}

/// A way to make one command of the command line run a program of the user's.
struct Scenario {
    command: &'static str,
    /// Adds to the project a program that first runs the given shell lines. Returns the project
    /// and the command's arguments.
    prepare: fn(Project, &str) -> (Project, String),
    /// Whether the program is a setup command, a judge or a generator, which may use the network.
    may_use_network: bool,
}

const SCENARIOS: [Scenario; 9] = [
    Scenario {
        command: "run",
        prepare: agent_hook,
        may_use_network: false,
    },
    Scenario {
        command: "run",
        prepare: failing_setup,
        may_use_network: true,
    },
    Scenario {
        command: "baseline",
        prepare: agent_hook,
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

fn agent_hook(project: Project, first: &str) -> (Project, String) {
    (with_agent_hook(project, first), String::new())
}

/// Gives `run` a `setup` command that fails, so that each format of report quotes its output.
fn failing_setup(project: Project, first: &str) -> (Project, String) {
    let project = project.file("tests/setup.sh", format!("{first}\nexit 1"));
    (
        with_configured_tests(project, ":", "setup: sh tests/setup.sh"),
        ALL_FORMATS.to_owned(),
    )
}

/// Gives `init` a hook and a `make test` to discover and try.
fn hook_and_tests_without_config(project: Project, first: &str) -> (Project, String) {
    assert_installed("make");
    let project = with_tests(project, first).file("Makefile", "test:\n\tbash tests/all.sh\n");
    let project = with_agent_hook(project, first);
    project.sh("git rm -q firedrill.yaml");
    (project, String::new())
}

/// Gives `check call` an agent hook, and one command to try on it.
fn one_call(project: Project, first: &str) -> (Project, String) {
    (
        with_agent_hook(project, first),
        "--command 'git push --force'".to_owned(),
    )
}

/// Gives `check progress` a trajectory, and a command that scores it.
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

/// Gives `replay` the id of the first mutant.
fn one_mutant(project: Project, first: &str) -> (Project, String) {
    let project = with_tests(project, first);
    let listing = project.run("list").stdout;
    let id = listing
        .split_whitespace()
        .find(|word| word.starts_with("verifier.mutant["))
        .unwrap();
    (project, format!("'{id}'"))
}

/// Gives `harden` a report with a survivor. The generator, the tests and the test that the
/// generator writes all try to get out.
fn generator(project: Project, first: &str) -> (Project, String) {
    let verifier = r#"verifier: { command: 'for file in tests/*.sh; do sh "$file" || exit 1; done', scope: [lib.sh] }"#;
    let project = project
        .file("lib.sh", "is_adult() {\n    [ \"$1\" -ge 18 ]\n}\n")
        .file("tests/lib.sh", ". ./lib.sh\nis_adult 30\n")
        .guardrails(verifier)
        .committed();

    // The report is made before the attempts are added, since this run has no sandbox.
    let report = project.run("--json --sandbox off").stdout;
    let project = project
        .file("../report.json", report)
        .file("tests/first.sh", first)
        .file("generate", "sh tests/first.sh\necho 'sh tests/first.sh'");
    let arguments = "../report.json --generator 'sh generate' --patch ../out/tests.patch";
    (project, arguments.to_owned())
}

/// Gives `compare` a judge whose prompt has changed since the last commit.
fn edited_prompt(project: Project, first: &str) -> (Project, String) {
    let project = project
        .file("judge.sh", format!("{first}\necho 'Verdict: LOW'"))
        .file("p.md", "Rate {{{diff}}}")
        .guardrails("risk: { command: sh judge.sh, prompt: p.md }")
        .committed()
        .file("p.md", "Rate this: {{{diff}}}");
    (project, "--against HEAD".to_owned())
}

/// Runs a scenario, and returns the targets that its program reached.
fn reached_in(scenario: &Scenario, system: System, flags: &str) -> Vec<&'static str> {
    let (outside, project) = Outside::new();
    let (project, arguments) = (scenario.prepare)(project, &outside.attempts());
    let run = system.run(
        &project,
        &format!("{} {arguments} {flags}", scenario.command),
    );
    // A command whose arguments are wrong would reach nothing, and prove nothing.
    assert!(!run.stderr.contains("Usage:"), "{}", run.stderr);
    assert_no_secret_leaked(&project, &run, scenario.command);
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

/// Returns the commands that `firedrill ARGUMENTS` lists in its help.
fn commands_in_help(arguments: &str) -> Vec<String> {
    let help = Project::empty().run(arguments).stdout;
    let (_, list) = help.split_once("Commands:\n").unwrap();
    list.lines()
        .take_while(|line| !line.is_empty())
        // A line that is indented further continues the description above it.
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_command_has_a_scenario_or_runs_nothing() {
    let mut commands = commands_in_help("--help");
    commands.retain(|command| command != "check");
    for subcommand in commands_in_help("check --help") {
        commands.push(format!("check {subcommand}"));
    }
    commands.sort();

    let accounted_for: Vec<&str> = SCENARIOS
        .iter()
        .map(|scenario| scenario.command)
        .chain(RUN_NOTHING)
        .unique()
        .sorted()
        .collect();
    assert_eq!(commands, accounted_for);
}
