//! The guardrails of one run, chosen from the config, the flags and what is found.

mod baseline;
pub mod excerpts;
pub mod inputs;
mod narrowing;
pub mod provenance;
mod sandbox;
pub mod secret_sources;
pub mod today;
mod unread;
pub mod versions;
mod waivers;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use crate::config::{self, Context, Entry, Flags, saved};
use crate::drill::{Drill, DrillId, FailureMode, Jobs, Observed, ShardInfo};
use crate::host::sandbox::NoSandbox;
use crate::host::{nesting, scratch};
use crate::kinds::{Guardrail, KINDS, Kind, ci_step};
use crate::results::baseline::{BASELINE_FILE, Baseline};
use crate::results::{Recorder, Report, RunInfo, Waiver};
use crate::text::{hash, spelling};

/// The kinds that a newcomer is pointed to.
const COMMONEST: [&str; 5] = ["gate", "verifier", "agent-hooks", "git-hooks", "codeowners"];

pub struct Selection {
    guardrails: Vec<(Entry, Box<dyn Guardrail>)>,
    /// Kinds that `--only` asks for and that the project does not have.
    absent: Vec<&'static Kind>,
    /// Guardrails that the project has and that `--only` leaves out.
    left_out: Vec<(Entry, Box<dyn Guardrail>)>,
    pub context: Context,
    baseline: Option<Baseline>,
}

impl Selection {
    pub fn load(root: &Path, flags: Flags) -> Result<Self> {
        let context = Context::at(root, flags)?;
        let baseline = saved::baseline(&context.checkout.root)?;
        let selection = Self {
            baseline,
            ..Self::without_baseline(context)?
        };
        // With a baseline, guardrails that are all gone are a loss, and the report names it.
        let has_lost_all = selection.context.flags.only.is_empty()
            && selection
                .baseline
                .as_ref()
                .is_some_and(|baseline| !baseline.stops().is_empty());
        if has_lost_all {
            Ok(selection)
        } else {
            selection.not_empty()
        }
    }

    /// Leaves out the guardrails whose own drill has started this run. Returns whether any other is left.
    pub fn avoid_nesting(&mut self) -> Result<bool> {
        let outer = nesting::being_drilled(self.context.checkout.top())?;
        let count = self.guardrails.len();
        self.left_out.extend(
            self.guardrails
                .extract_if(.., |(entry, _)| outer.contains(&entry.name)),
        );
        Ok(count == 0 || !self.guardrails.is_empty())
    }

    pub fn not_empty(self) -> Result<Self> {
        if self.guardrails.is_empty() {
            bail!(nothing_to_drill(&self.context, &self.absent));
        }
        Ok(self)
    }

    /// What a run would drill in a project that is about to get a config and a baseline, if anything.
    pub fn discover(root: &Path, flags: Flags) -> Result<Option<Self>> {
        let flags = Flags {
            expected_files: vec![config::FILE_NAME, BASELINE_FILE],
            ..flags
        };
        Ok(Some(Self::without_baseline(Context::at(root, flags)?)?)
            .filter(|selection| !selection.guardrails.is_empty()))
    }

    /// It may hold no guardrail.
    pub fn without_baseline(mut context: Context) -> Result<Self> {
        context.flags.only = context
            .flags
            .only
            .iter()
            .map(|name| name.trim().to_owned())
            .collect();
        let (entries, only) = (entries(&context)?, &context.flags.only);
        let asked_for = |word: &str| only.iter().any(|name| name.eq_ignore_ascii_case(word));
        // Even one that is left out is built, so that a mistake in the config never hides.
        let built = entries
            .iter()
            .map(|entry| Ok((entry.clone(), (kind_of(entry)?.build)(entry, &context)?)));
        let (guardrails, left_out) =
            (built.collect::<Result<Vec<_>>>()?.into_iter()).partition(|(entry, _)| {
                only.is_empty() || asked_for(&entry.name) || asked_for(&entry.kind)
            });
        check_names(only, &entries)?;
        let is_present = |kind: &Kind| {
            entries
                .iter()
                .any(|entry| entry.kind == kind.name || entry.name == kind.name)
        };
        let absent = KINDS
            .iter()
            .filter(|kind| asked_for(kind.name) && !is_present(kind))
            .collect();
        Ok(Self {
            guardrails,
            absent,
            left_out,
            context,
            baseline: None,
        })
    }

    pub fn plan(&self) -> Result<Vec<Drill>> {
        let plans = self
            .guardrails
            .iter()
            .map(|(_, guardrail)| guardrail.plan());
        Ok(plans.collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn find(&self, id: &str) -> Result<Option<Drill>> {
        let id = DrillId::parse(id);
        let Some(guardrail) = self.guardrail(&id.guardrail) else {
            return Ok(None);
        };
        match guardrail.find(&id) {
            None if id.mutant().is_none() => {
                Ok(guardrail.plan()?.into_iter().find(|drill| drill.id == id))
            }
            found => Ok(found),
        }
    }

    fn guardrail(&self, name: &str) -> Option<&dyn Guardrail> {
        self.guardrails
            .iter()
            .find(|(own, _)| own.name == name)
            .map(|(_, guardrail)| guardrail.as_ref())
    }

    pub fn waivers(&self) -> &[Waiver] {
        self.context
            .config
            .as_ref()
            .map_or(&[], |config| &config.waivers)
    }

    pub fn run(&self, jobs: Jobs, allow_warnings: bool) -> Result<Report> {
        let Context {
            checkout, flags, ..
        } = &self.context;
        scratch::sweep(checkout.top());
        let mut recorder = Recorder::new(jobs);
        let at_start = self.at_start()?;
        for (entry, guardrail) in &self.guardrails {
            nesting::enter(&entry.name);
            recorder.watch_sandbox(entry.sandbox().cloned());
            match guardrail.run(&mut recorder) {
                // The sandbox's own result reports this, and the other guardrails may need no command.
                Err(error) if error.is::<NoSandbox>() => {}
                outcome => outcome.map_err(scratch::explain_full_disk)?,
            }
            sandbox::record_effects(entry, guardrail.as_ref(), kind_of(entry)?, &mut recorder);
        }
        self.record_caveats(&mut recorder)?;
        recorder.notes(self.notes_on_grants());
        for kind in &self.absent {
            recorder.observed(
                &placeholder(kind),
                Observed::unknown("--only names it, but there is none"),
                None,
            );
        }
        self.record_stray_waivers(&mut recorder)?;
        unread::record(&self.context, &mut recorder)?;
        recorder
            .notes(flags.idle(|kind| self.guardrails.iter().any(|(entry, _)| entry.kind == kind)));
        let commit = checkout.repo.as_ref().and_then(|repo| repo.head.clone());
        let shard = flags.shard.map(|shard| ShardInfo {
            shard,
            run: self.run_digest(commit.as_deref(), &recorder),
        });
        let provenance = Some(self.at_end(at_start, recorder.results())?);
        let waivers = self.waivers().to_vec();
        let baseline = self
            .baseline
            .as_ref()
            .map(|baseline| self.compare(baseline, &recorder))
            .transpose()?;
        let mut report = Report::of(
            recorder,
            RunInfo {
                provenance,
                timestamp: now(),
                commit,
                shard,
                waivers,
                baseline,
                allow_warnings,
            },
        );
        excerpts::add(&mut report.results, &checkout.root);
        excerpts::add_sources(&mut report, &checkout.root);
        report.masked()
    }

    /// Why passes may be no proof: the guardrail is not the project's own, or not all was drilled.
    fn record_caveats(&self, recorder: &mut Recorder) -> Result<()> {
        for (entry, guardrail) in &self.guardrails {
            if let Some(built_in) = guardrail.built_in()
                && let Some(why) = built_in.caveat(&self.context.checkout)?
            {
                recorder.caveat(&entry.name, built_in.failure_mode, why);
            }
            for flag in narrowing::flags_for(entry, &self.context.flags) {
                let failure_mode = narrowing::failure_mode(flag, kind_of(entry)?);
                recorder.caveat(
                    &entry.name,
                    failure_mode,
                    format!("its drills were narrowed by {flag}"),
                );
            }
        }
        for (entry, guardrail) in &self.left_out {
            let modes = guardrail.failure_modes();
            for mode in FailureMode::ALL.iter().filter(|mode| modes.contains(mode)) {
                recorder.caveat(&entry.name, Some(*mode), "--only left it out".to_owned());
            }
        }
        Ok(())
    }

    pub fn narrowed(&self) -> Vec<String> {
        let flags = &self.context.flags;
        let mut all: BTreeSet<&str> = self
            .guardrails
            .iter()
            .flat_map(|(entry, _)| narrowing::flags_for(entry, flags))
            .collect();
        all.extend((!self.left_out.is_empty()).then_some("--only"));
        all.extend(narrowing::is_another_config(&self.context).then_some("--config"));
        all.extend(
            flags
                .shard
                .filter(|shard| shard.count > 1)
                .map(|_| "--shard"),
        );
        all.into_iter().map(str::to_owned).collect()
    }

    /// What all shards of a run have in common.
    fn run_digest(&self, commit: Option<&str>, recorder: &Recorder) -> String {
        let mut fields = vec![env!("CARGO_PKG_VERSION"), commit.unwrap_or_default()];
        fields.extend(self.guardrails.iter().map(|(entry, _)| entry.name.as_str()));
        fields.extend(self.waivers().iter().map(|waiver| waiver.drill.as_str()));
        fields.extend(recorder.fingerprints().iter().map(String::as_str));
        hash::hex(&fields)
    }
}

/// The time to the millisecond, as JavaScript writes it.
fn now() -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(jiff::Timestamp::now().as_millisecond()).unwrap_or_default()
}

/// The config's guardrails, and then those that a flag names or that are found.
fn entries(context: &Context) -> Result<Vec<Entry>> {
    let mut entries = context
        .config
        .as_ref()
        .map(|config| config.entries.clone())
        .unwrap_or_default();
    for kind in KINDS {
        if entries.iter().any(|entry| entry.kind == kind.name) || !(kind.implied)(context) {
            continue;
        } else if let Some(namesake) = entries.iter().find(|entry| entry.name == kind.name) {
            let cause = format!(
                "`{}` is also the name of the guardrail that a flag adds; rename it",
                kind.name
            );
            return Err(namesake.error("", cause));
        }
        entries.push(Entry::implied(kind.name));
    }
    Ok(entries)
}

fn kind_of(entry: &Entry) -> Result<&'static Kind> {
    KINDS
        .iter()
        .find(|kind| kind.name == entry.kind)
        .ok_or_else(|| {
            let names: Vec<&str> = KINDS.iter().map(|kind| kind.name).collect();
            entry.error(
                "kind",
                spelling::unknown("kind of guardrail", &entry.kind, &names),
            )
        })
}

fn check_names(only: &[String], entries: &[Entry]) -> Result<()> {
    let mut known: Vec<&str> = KINDS
        .iter()
        .map(|kind| kind.name)
        .chain(entries.iter().map(|entry| entry.name.as_str()))
        .collect();
    known.sort_unstable();
    known.dedup();
    match only
        .iter()
        .find(|name| !known.iter().any(|word| name.eq_ignore_ascii_case(word)))
    {
        Some(name) => bail!("--only: {}", spelling::unknown("guardrail", name, &known)),
        None => Ok(()),
    }
}

fn nothing_to_drill(context: &Context, absent: &[&Kind]) -> String {
    let is_ci_meant = absent.is_empty() || absent.iter().all(|kind| kind.name == "ci-step");
    let why = match &context.config {
        None if is_ci_meant && ci_step::files::has_any(&context.checkout.root) => {
            return "nothing to drill yet: the CI files were read, and no check in them was seen to be kept from failing.\n  \
          To prove that a check fails on a seeded fault, run `firedrill init`, which names the steps to drill.".to_owned();
        }
        _ if !absent.is_empty() => {
            "the project has no guardrail of the kind that is asked for".to_owned()
        }
        Some(config) => format!("{} lists no guardrails", config.path.display()),
        None => format!(
            "found no {} and no guardrail in {}",
            config::FILE_NAME,
            context.checkout.root.display()
        ),
    };
    let wanted = KINDS.iter().filter(|kind| {
        (absent.is_empty() && COMMONEST.contains(&kind.name))
            || absent.iter().any(|asked| asked.name == kind.name)
    });
    let hints: String = wanted
        .map(|kind| format!("\n  {}: {}", kind.name, kind.hint))
        .collect();
    format!("nothing to drill: {why}{hints}\n  To see firedrill at work, run `firedrill demo`.")
}

/// The drill that takes the place of a kind that is asked for and absent.
fn placeholder(kind: &Kind) -> Drill {
    Drill::new(
        kind.name,
        "",
        kind.failure_mode,
        format!("There is a {} to drill", kind.name),
    )
    .fires("on a seeded fault")
    .fix(kind.hint)
}
