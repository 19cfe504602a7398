//! One run of firedrill: choosing the project's guardrails, drilling them, and making the report.
//!
//! [`Selection`] is the entry point. This file builds one. Its other methods are in the submodules,
//! by topic, and the steps of a run are in `drilling.rs`.
//!
//! A *drill* gives a guardrail one input whose right answer is known. A *kind* is a sort of
//! guardrail, and the *baseline* is the saved record of what the guardrails stopped earlier.

mod accounting;
mod baseline;
pub mod current_project;
mod drilling;
mod entries;
pub mod excerpts;
mod flag_table;
pub mod inputs;
mod narrowing;
mod nothing_to_drill;
pub mod prompt_versions;
pub mod provenance;
mod sandbox;
pub mod secret_sources;
mod unread;
mod waivers;

use std::path::Path;

use anyhow::{Result, bail};

use crate::config::{self, Context, Entry, Flags, saved};
use crate::drill::{Drill, DrillId};
use crate::host::nesting;
use crate::inventory;
use crate::kinds::{Guardrail, Kind};
use crate::results::Waiver;
use crate::results::baseline::{BASELINE_FILE, Baseline};
use crate::results::inventory::{Item, ItemKind};

/// The guardrails that one run drills, built and ready, each with its entry in the config.
pub struct Selection {
    guardrails: Vec<(Entry, Box<dyn Guardrail>)>,
    /// Guardrails that the project has and this run does not drill, as when `--only` omits them.
    left_out: Vec<(Entry, Box<dyn Guardrail>)>,
    /// Kinds that `--only` asks for and that the project does not have.
    absent_kinds: Vec<&'static Kind>,
    /// The guards that were found in the project, whether or not this run drills them.
    inventory: Vec<Item>,
    pub context: Context,
    /// What was stopped when `firedrill baseline` last ran. The results are compared with it.
    baseline: Option<Baseline>,
}

impl Selection {
    /// Reads the config and the baseline at `root`, and builds the guardrails that `flags` choose.
    /// It fails if there is nothing to drill.
    pub fn load(root: &Path, flags: Flags) -> Result<Self> {
        let context = Context::open(root, flags)?;
        let baseline = saved::read_baseline(&context.checkout.root)?;
        let has_recorded_stops = baseline
            .as_ref()
            .is_some_and(|baseline| !baseline.stops().is_empty());

        let mut selection = Self::without_baseline(context)?;
        selection.baseline = baseline;
        // If the baseline's guardrails are all gone, the run must go ahead to report that loss.
        let may_be_empty = (has_recorded_stops || selection.has_guards_to_report())
            && selection.context.flags.only.is_empty();
        if !may_be_empty {
            selection.require_a_guardrail()?;
        }
        Ok(selection)
    }

    /// Builds the guardrails that `init` finds in a project, or returns `None` if it finds none.
    pub fn discover(root: &Path, flags: Flags) -> Result<Option<Self>> {
        let flags = Flags {
            files_to_be_written: vec![config::FILE_NAME, BASELINE_FILE],
            ..flags
        };
        let selection = Self::without_baseline(Context::open(root, flags)?)?;
        if selection.guardrails.is_empty() {
            return Ok(None);
        }
        Ok(Some(selection))
    }

    /// Builds the guardrails without reading the baseline. The result may hold no guardrail.
    pub fn without_baseline(mut context: Context) -> Result<Self> {
        for name in &mut context.flags.only {
            *name = name.trim().to_owned();
        }
        let only = &context.flags.only;
        let entries = entries::configured_and_implied(&context)?;

        let mut guardrails = Vec::new();
        let mut left_out = Vec::new();
        for entry in &entries {
            // Even one that is left out is built, so that `--only` hides no mistake in the config.
            let guardrail = (entries::kind_of(entry)?.build)(entry, &context)?;
            if entry.is_chosen_by(only) {
                guardrails.push((entry.clone(), guardrail));
            } else {
                left_out.push((entry.clone(), guardrail));
            }
        }
        entries::refuse_unknown_names(only, &entries)?;

        Ok(Self {
            guardrails,
            left_out,
            absent_kinds: entries::absent_kinds(only, &entries),
            inventory: inventory::discover(&context)?,
            context,
            baseline: None,
        })
    }

    /// Whether the inventory has a guard that deserves a report even if nothing can be drilled.
    /// Tests and sound CI checks alone do not, since the advice on how to start serves better.
    fn has_guards_to_report(&self) -> bool {
        self.inventory.iter().any(|item| {
            item.defect.is_some() || !matches!(item.kind, ItemKind::CiCheck | ItemKind::TestSuite)
        })
    }

    /// Fails, with advice on what to do, if there is no guardrail to drill.
    pub fn require_a_guardrail(&self) -> Result<()> {
        if self.guardrails.is_empty() {
            bail!(nothing_to_drill::message(&self.context, &self.absent_kinds));
        }
        Ok(())
    }

    /// Leaves out the guardrails that an outer run of firedrill is drilling right now. One of them
    /// has started this run, and to drill it again would recurse without end.
    ///
    /// Returns whether the run should go ahead, which it should unless this left out every
    /// guardrail.
    pub fn skip_guardrails_of_outer_runs(&mut self) -> Result<bool> {
        let being_drilled = nesting::being_drilled(self.context.checkout.top())?;
        if self.guardrails.is_empty() {
            return Ok(true);
        }
        let skipped = self
            .guardrails
            .extract_if(.., |(entry, _)| being_drilled.contains(&entry.name));
        self.left_out.extend(skipped);
        Ok(!self.guardrails.is_empty())
    }

    /// Returns the drills that a run would do, without running any of the user's programs.
    pub fn plan(&self) -> Result<Vec<Drill>> {
        let mut drills = Vec::new();
        for (_, guardrail) in &self.guardrails {
            drills.extend(guardrail.plan()?);
        }
        Ok(drills)
    }

    /// Returns the drill with this id. It also finds a mutant (a planted bug) that this run's
    /// sample does not include.
    pub fn find_drill(&self, id: &str) -> Result<Option<Drill>> {
        let id = DrillId::parse(id);
        let Some(guardrail) = self.guardrail(&id.guardrail) else {
            return Ok(None);
        };
        if let Some(drill) = guardrail.find(&id) {
            return Ok(Some(drill));
        }
        // `find` knows every mutant, so the plan cannot have one that it missed.
        if id.mutant().is_some() {
            return Ok(None);
        }
        Ok(guardrail.plan()?.into_iter().find(|drill| drill.id == id))
    }

    /// Returns the config's waivers, each of which accepts one drill that does not pass.
    pub fn waivers(&self) -> &[Waiver] {
        match &self.context.config {
            Some(config) => &config.waivers,
            None => &[],
        }
    }

    /// Whether this run drills a guardrail of this kind.
    pub fn drills_kind(&self, kind: &str) -> bool {
        self.guardrails.iter().any(|(entry, _)| entry.kind == kind)
    }

    /// Returns the guardrail with this name, if this run drills it.
    fn guardrail(&self, name: &str) -> Option<&dyn Guardrail> {
        let (_, guardrail) = self
            .guardrails
            .iter()
            .find(|(entry, _)| entry.name == name)?;
        Some(guardrail.as_ref())
    }
}
