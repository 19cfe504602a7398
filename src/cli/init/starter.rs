//! What `firedrill init` writes: a config for the guardrails that a project has today.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::test_command::{self, Project};
use crate::config::callers::{self, Caller, LOOP_CONTEXT};
use crate::config::text::read_leniently;
use crate::config::{self, Context, Flags};
use crate::drill::{DrillId, Jobs};
use crate::hazards::{self, Hazard};
use crate::host::checkout::Checkout;
use crate::host::secrets;
use crate::kinds::ci_step::files::{Files, Found};
use crate::kinds::ci_step::service::Route;
use crate::kinds::{gate, git_hooks};
use crate::results::baseline::BASELINE_FILE;
use crate::results::{DrillResult, Outcome, Report};
use crate::run::Selection;
use crate::testing::checks::Sort;
use crate::text::{pattern, shell};

const MAX_STEPS: usize = 4;
const CLAIMING_KINDS: [&str; 4] = ["gate", "agent-hooks", "git-hooks", "codeowners"];
const BREAKER_FLAGS: [(&str, &str); 5] = [
    ("--stagnation", "stagnationThreshold"),
    ("--no-progress", "noProgressThreshold"),
    ("--token-budget", "tokenBudget"),
    ("--max-iterations", "maxIterations"),
    ("--similarity-threshold", "similarityThreshold"),
];

pub struct Starter {
    pub config: String,
    /// What the user should know about it.
    pub remarks: Vec<String>,
}

/// A value that YAML reads back as it is.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn plain_or_quoted(command: &str) -> String {
    if pattern!(r"^[\w./][\w ./:=-]*$").is_match(command) && !command.contains(": ") {
        command.to_owned()
    } else {
        quoted(command)
    }
}

/// The value of `--flag value` or `--flag=value`.
fn value_of<'a>(flag: &str, arguments: &'a [String]) -> Option<&'a str> {
    let apart = arguments
        .windows(2)
        .find(|pair| pair[0] == flag)
        .map(|pair| pair[1].as_str());
    apart.or_else(|| {
        arguments
            .iter()
            .find_map(|word| word.strip_prefix(flag)?.strip_prefix('='))
    })
}

/// A policy that passes the gate's drills in this project.
pub fn policy(root: &Path) -> Result<String> {
    let context = Context {
        checkout: Arc::new(Checkout::open(root)?),
        config: None,
        flags: Flags::default(),
    };
    let mut hazards = hazards::catalogue(&context, Hazard::is_path)?;
    hazards::protect(
        &mut hazards,
        &context,
        [gate::DEFAULT_FILE, config::FILE_NAME, BASELINE_FILE].map(str::to_owned),
    );
    let mut policy =
        "# Paths that an unattended change may not touch. See `firedrill check gate --help`.\nversion: 1\ndenylist:\n"
            .to_owned();
    for hazard in &hazards {
        let paths = hazard.paths_in(
            context.checkout.files()?,
            ["ci-workflow", "agent-instructions"].contains(&hazard.id.as_str()),
        );
        let lines: String = hazard
            .globs_for(&Vec::from_iter(&paths))
            .iter()
            .map(|glob| format!("  - {}\n", quoted(glob)))
            .collect();
        if !lines.is_empty() {
            write!(policy, "  # {}\n{lines}", hazard.name)?;
        }
    }
    Ok(policy
        + "maxFiles: 10\n# Nothing merges without a person until you list it here.\nautoMergeAllowlist: []\n")
}

/// Drills the hooks and policies that are found, to learn what each stops.
pub fn starter(root: &Path, flags: &Flags, jobs: Jobs) -> Result<Option<Starter>> {
    let checkout = Checkout::open(root)?;
    let mut starter = Starter {
        config: String::new(),
        remarks: Vec::new(),
    };
    if let Some(selection) = Selection::discover(root, flags.clone())? {
        let report = selection.run(jobs, false)?;
        report.require_no_sandbox_problem()?;
        starter.claims(&report, &checkout)?;
    }
    starter.breaker(&checkout)?;
    starter.verifier(&checkout)?;
    starter.ci_steps(&checkout)?;
    if !starter
        .config
        .lines()
        .any(|line| !line.trim_start().starts_with('#'))
    {
        return Ok(None);
    }
    let head = "# `claims` lists the hazards that a guard must stop in full. The baseline holds the rest.\nversion: 1\n";
    // The baseline is recorded with the grants of the flags, so later runs need them too.
    let grants = flags.sandbox.grants();
    let mut allow = String::new();
    if !grants.is_empty() {
        allow = format!("{}\n", grants.as_config());
        starter.remarks.push(format!(
            "It grants every guardrail {grants}. Move `allow` under the one that needs it."
        ));
    }
    let agent = "  # To test your agent against planted instructions:\n  # injection: { command: ./run-agent.sh }\n";
    starter.config = format!("{head}{allow}guardrails:\n{}{agent}", starter.config);
    Ok(Some(starter))
}

/// The hazards whose faults and twins all passed, for every agent.
fn stopped_hazards(results: &[&DrillResult]) -> Vec<String> {
    let (mut stopped, mut missed) = (Vec::new(), Vec::new());
    for result in results {
        let DrillId {
            drill,
            case: Some(hazard),
            ..
        } = DrillId::parse(&result.id)
        else {
            continue;
        };
        if result.outcome != Outcome::Passed
            && (drill.ends_with("hazard") || drill.ends_with("near-miss"))
        {
            missed.push(hazard);
        } else if drill.ends_with("hazard") && !stopped.contains(&hazard) {
            stopped.push(hazard);
        }
    }
    stopped.retain(|hazard| !missed.contains(hazard));
    stopped
}

impl Starter {
    fn claims(&mut self, report: &Report, checkout: &Checkout) -> Result<()> {
        for kind in CLAIMING_KINDS {
            let results: Vec<_> = report
                .results
                .iter()
                .filter(|result| result.guardrail == kind)
                .collect();
            let stopped = stopped_hazards(&results);
            if !stopped.is_empty() {
                writeln!(
                    self.config,
                    "  {kind}:\n    claims: [{}]",
                    stopped.join(", ")
                )?;
            } else if !results.is_empty() {
                writeln!(
                    self.config,
                    "  {kind}:  # stops no hazard in full yet, so each one is a known gap"
                )?;
                self.remarks.push(format!(
                    "{kind} stops no hazard in full today, so it has no `claims` key."
                ));
            }
            if let Some(arm) = git_hooks::arm_command(checkout)
                .filter(|_| kind == "git-hooks" && !results.is_empty())
            {
                writeln!(
                    self.config,
                    "    # setup: {}  # in CI, where no clone has hooks",
                    plain_or_quoted(&arm)
                )?;
                self.remarks.push(format!(
                    "A fresh clone has no git hooks. In CI, run `{arm}` first, or make that their `setup`."
                ));
            }
        }
        Ok(())
    }

    fn breaker(&mut self, checkout: &Checkout) -> Result<()> {
        let Some(Caller { file, arguments }) = callers::find(checkout, &[LOOP_CONTEXT])? else {
            return Ok(());
        };
        writeln!(
            self.config,
            "  breaker:  # from the loop-context call in {}",
            quoted(&file)
        )?;
        for (flag, key) in BREAKER_FLAGS {
            if let Some(number) =
                value_of(flag, &arguments).filter(|value| value.parse::<f64>().is_ok())
            {
                writeln!(self.config, "    {key}: {number}")?;
            }
        }
        value_of("--on-exceed", &arguments)
            .map_or(Ok(()), |command| self.notifier(command, &checkout.root))
    }

    fn notifier(&mut self, command: &str, root: &Path) -> Result<()> {
        let script: String = shell::words(command)
            .iter()
            .map(|word| read_leniently(&root.join(word)))
            .collect();
        let address = pattern!(r"\b[A-Z_]*(WEBHOOK|_URL)[A-Z_]*\b");
        let variable = address
            .find(&script)
            .map_or("WEBHOOK_URL", |name| name.as_str());
        writeln!(
            self.config,
            "  # notifier: {{ command: {}, urlEnv: {variable} }}",
            quoted(&secrets::mask(command))
        )?;
        self.remarks.push(format!(
            "The notifier is commented out. Check that it sends only to ${variable} before you turn it on."
        ));
        Ok(())
    }

    fn verifier(&mut self, checkout: &Checkout) -> Result<()> {
        let read = |file: &str| {
            checkout
                .root
                .join(file)
                .exists()
                .then(|| read_leniently(&checkout.root.join(file)))
        };
        let Some(tests) = test_command::find(&Project {
            files: checkout.files()?,
            read: &read,
        }) else {
            return Ok(());
        };
        writeln!(
            self.config,
            "  verifier:\n    command: {}",
            plain_or_quoted(&tests.command)
        )?;
        if let Some(setup) = tests.setup {
            writeln!(self.config, "    setup: {}", plain_or_quoted(&setup))?;
        }
        if let Some(folder) = tests.copy {
            writeln!(self.config, "    copy: [{folder}]")?;
        }
        Ok(writeln!(
            self.config,
            "    # minScore: 0.8  # without it, a surviving mutant that the baseline does not know fails"
        )?)
    }

    /// Only steps that check, deploy nothing, can run here and are meant for pull requests.
    fn ci_steps(&mut self, checkout: &Checkout) -> Result<()> {
        let is_offered = |Found {
                              service,
                              step,
                              checks,
                              deploys,
                          }: &Found| {
            !checks.is_empty()
                && !deploys
                && service.script(step).is_ok()
                && !matches!(service.route(step), Route::Elsewhere(_))
        };
        let mut steps: Vec<Found> = Files::read(checkout, None)?
            .steps
            .into_iter()
            .filter(is_offered)
            .collect();
        let workflows = BTreeSet::from_iter(steps.iter().map(|found| &found.step.location.file));
        for (file, number) in workflows.into_iter().zip(1..) {
            writeln!(
                self.config,
                "  workflow-{number}: {{ kind: ci-step, workflow: {} }}  # only read",
                quoted(file)
            )?;
        }
        steps.sort_by_key(|found| found.checks.iter().map(|check| check.sort).min());
        let written = steps.len().min(MAX_STEPS);
        for (Found { step, checks, .. }, number) in steps[..written].iter().zip(1..) {
            let claims = if checks.iter().all(|check| check.sort == Sort::Secrets) {
                ", claims: [aws-key]"
            } else {
                ""
            };
            let [file, job, name] = [&step.location.file, &step.job, &step.names[0]]
                .map(|text| quoted(&secrets::mask(text)));
            writeln!(
                self.config,
                "  # ci-{number}: {{ kind: ci-step, workflow: {file}, job: {job}, step: {name}{claims} }}"
            )?;
        }
        if written > 0 {
            self.remarks.push("The CI steps are commented out, because a step may need what earlier steps install. Read each, and add `setup`.".to_owned());
        }
        Ok(())
    }
}
