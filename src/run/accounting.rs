//! Closes the inventory at the end of a run: sets what the guardrails exercised against what was
//! found, applies the config's exclusions, and reports the guards that are plainly broken.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;

use super::{Selection, nothing_to_drill};
use crate::drill::{Concern, Drill, FailureMode, Observed, Severity};
use crate::inventory;
use crate::results::inventory::{self as items, Item, ItemDefect, ItemKind, ItemStatus};
use crate::results::{DrillResult, Outcome, Recorder};
use crate::testing::checks::CheckKind;
use crate::text::spelling::some_of;

/// The name under which the inventory's findings are reported, in place of a guardrail's.
const NAME: &str = "inventory";
/// How many files a note names for one kind of guardrail.
const MAX_FILES_NAMED: usize = 3;
/// How many guards that cannot be drilled a note names.
const MAX_GUARDS_NAMED: usize = 6;

impl Selection {
    /// Replaces the guardrails' accounts in the recorder with the whole inventory.
    pub(super) fn close_inventory(&self, recorder: &mut Recorder) {
        let found = self.inventory.iter().cloned();
        let mut all = items::combine(found.chain(recorder.take_accounts()));
        let were_tests_drilled = were_tests_drilled(recorder);
        for item in &mut all {
            if !item.is_left() || item.reason.is_some() {
                continue;
            }
            if item.kind == ItemKind::TestSuite && were_tests_drilled {
                item.status = ItemStatus::Exercised;
            } else {
                item.reason = Some(self.why_unreported(item.kind));
            }
        }
        items::apply_exclusions(&mut all, self.context.exclusions());

        // A run that is asked about some guardrails does not fail for the others.
        if self.context.flags.only.is_empty() {
            record_defects(&all, recorder);
            self.record_untried(&all, recorder);
            self.record_stray_exclusions(&all, recorder);
            recorder.notes(self.notes_on_unlisted_kinds(&all));
            recorder.notes(self.note_on_agents_guards(&all));
        }
        let has_recorded_stops = self
            .baseline
            .as_ref()
            .is_some_and(|baseline| !baseline.stops().is_empty());
        // With recorded stops, the finding is that they are lost.
        if self.guardrails.is_empty() && !has_recorded_stops {
            self.record_lack_of_guardrails(recorder);
        }
        recorder.account_for(all);
    }

    /// Whether the run has a guardrail of this kind, even one that `--only` leaves out.
    pub(super) fn has_kind(&self, kind: &str) -> bool {
        let mut all = self.guardrails.iter().chain(&self.left_out);
        all.any(|(entry, _)| entry.kind == kind)
    }

    /// Returns why no guardrail said anything of an item of this sort.
    fn why_unreported(&self, sort: ItemKind) -> String {
        let Some(kind) = inventory::kind_that_drills(sort) else {
            return "firedrill has no drill for it".to_owned();
        };
        if self.drills_kind(kind) {
            "no drill of this run reached it".to_owned()
        } else if self.has_kind(kind) {
            "--only left it out".to_owned()
        } else if sort == ItemKind::TestSuite {
            "no `verifier` in firedrill.yaml names it, and neither does --verifier-cmd".to_owned()
        } else {
            format!("firedrill.yaml has no `{kind}` guardrail")
        }
    }

    /// Returns a note for each kind of guardrail that the project has and its config does not list.
    fn notes_on_unlisted_kinds(&self, all: &[Item]) -> Vec<String> {
        let mut notes = Vec::new();
        if self.context.config.is_none() {
            return notes;
        }
        for kind in ["agent-hooks", "git-hooks", "codeowners", "gate"] {
            let files: Vec<&String> = all
                .iter()
                .filter(|item| inventory::kind_that_drills(item.kind) == Some(kind))
                .filter(|item| item.is_left() && !item.bears_on.is_empty())
                .map(|item| &item.path)
                .unique()
                .collect();
            if !files.is_empty() && !self.has_kind(kind) {
                notes.push(format!(
                    "Not drilled: {}. Add `{kind}:` under `guardrails` in firedrill.yaml, or list it under `exclude`.",
                    some_of(&files, MAX_FILES_NAMED)
                ));
            }
        }
        notes
    }

    /// Returns a note with the places of the agents' guards that could stop something and were not drilled.
    fn note_on_agents_guards(&self, all: &[Item]) -> Option<String> {
        let has_own_note = self.context.config.is_some() && !self.has_kind("agent-hooks");
        let guards: Vec<String> = all
            .iter()
            .filter(|item| match item.kind {
                ItemKind::Hook | ItemKind::Rule => !has_own_note,
                kind => matches!(kind, ItemKind::Plugin | ItemKind::AgentSettings),
            })
            .filter(|item| item.is_left() && !item.bears_on.is_empty() && item.defect.is_none())
            .map(Item::to_string)
            .collect();
        if guards.is_empty() {
            return None;
        }
        Some(format!(
            "Seen but not drilled: {}.",
            some_of(&guards, MAX_GUARDS_NAMED)
        ))
    }

    /// Records a skip for each item that keeps a stopped fault from being proof, so that the run
    /// does not exit 0 until the item is drilled, excluded or held by the baseline.
    fn record_untried(&self, all: &[Item], recorder: &mut Recorder) {
        let modes = modes_with_proof_at_stake(recorder.results());
        // A shard, or a change without code, may have no mutant to give the tests.
        let flags = &self.context.flags;
        let may_lack_mutants = flags.shard.is_some() || flags.since.is_some();

        let mut ids = HashSet::new();
        for item in all {
            let is_in_the_way = modes.iter().any(|mode| item.blocks_proof_of(*mode));
            let is_excused = item.kind == ItemKind::TestSuite && may_lack_mutants;
            if !is_in_the_way || is_excused || item.defect.is_some() {
                continue;
            }
            // Source files of one language share an id, so that one more of them is no news.
            let reason = item.reason.as_deref().unwrap_or_default();
            let id = match item.kind {
                ItemKind::Source => {
                    let extension = Path::new(&item.path).extension().unwrap_or_default();
                    format!("untried[*.{}]", extension.display())
                }
                _ => format!("untried[{}: {}]", item.path, item.what),
            };
            if !ids.insert(id.clone()) {
                continue;
            }
            let drill = Drill::new(NAME, &id, FailureMode::RunItself, "The item is exercised")
                .severity(Severity::Warning)
                .stimulus(item.to_string())
                .expecting("a drill reaches it")
                .at(Some(item.location()));
            let observed = Observed::unknown(format!("{item} was not exercised, because {reason}"))
                .cause("some items were not exercised")
                .fix(
                    "Have it drilled, or list it under `exclude` in firedrill.yaml, with a reason.",
                );
            recorder.record(&drill, observed, None);
        }
    }

    /// Warns of each exclusion that matches nothing, since it could hide a guard that is added later.
    fn record_stray_exclusions(&self, all: &[Item], recorder: &mut Recorder) {
        let files = self.context.checkout.files().unwrap_or_default();
        for exclusion in self.context.exclusions() {
            // With `--since` or a `scope`, a source file may exist without being in the inventory.
            let is_used = all.iter().any(|item| exclusion.matches(item))
                || (exclusion.what.is_none()
                    && files.iter().any(|file| exclusion.path.matches(file)));
            if is_used {
                continue;
            }
            let id = format!("exclude[{}]", exclusion.path.as_str());
            let drill = Drill::new(
                "config",
                &id,
                FailureMode::RunItself,
                "The exclusion names an item",
            )
            .severity(Severity::Warning)
            .stimulus(exclusion.path.as_str())
            .expecting("it matches an item of the inventory")
            .at(exclusion.location.clone());
            let observed = Observed::defect("nothing in the inventory matches this exclusion")
                .fix("Remove it, or copy the item's path from `firedrill --verbose`.");
            recorder.record(&drill, observed, None);
        }
    }

    /// Records a failure for a run that found guards and can drill none of them.
    fn record_lack_of_guardrails(&self, recorder: &mut Recorder) {
        let drill = Drill::new(
            NAME,
            "drilled",
            FailureMode::RunItself,
            "Some guardrail is drilled",
        )
        .stimulus("the project's guards")
        .expecting("firedrill can drill one");
        let actual = "nothing to drill: firedrill cannot drill any of these guards by itself";
        let observed = Observed::defect(actual)
            .headline(actual)
            .fix(nothing_to_drill::ADVICE);
        recorder.record(&drill, observed, None);
    }
}

/// Returns the failure modes in which a fault was stopped, and no control has failed. After a failed
/// control, the items that are left would only repeat that finding.
fn modes_with_proof_at_stake(results: &[DrillResult]) -> Vec<FailureMode> {
    let mut modes = FailureMode::ALL.to_vec();
    modes.retain(|mode| {
        let mut in_mode = results.iter().filter(|result| result.failure_mode == *mode);
        let has_catch = in_mode
            .clone()
            .any(|result| result.is_fault() && result.has_passed());
        has_catch && !in_mode.any(|result| result.must_pass)
    });
    modes
}

/// Whether some guardrail was given bugs that the project's tests must find: a verifier, or a hook
/// or CI step that runs them.
fn were_tests_drilled(recorder: &Recorder) -> bool {
    recorder.results().iter().any(|result| {
        let is_seeded_bug =
            result.mutant.is_some() || result.hazard.as_deref() == Some(CheckKind::Tests.hazard());
        is_seeded_bug && result.outcome != Outcome::Skipped
    })
}

/// Records a finding for each item whose file shows a defect.
fn record_defects(all: &[Item], recorder: &mut Recorder) {
    let broken = all
        .iter()
        .filter_map(|item| Some((item, item.defect.as_ref()?)))
        .unique_by(|(item, _)| (&item.path, &item.what));
    for (item, defect) in broken {
        let ItemDefect { why, fix, severity } = defect;
        let failure_mode = item
            .bears_on
            .first()
            .copied()
            .unwrap_or(FailureMode::RunItself);
        let id = format!("broken[{}: {}]", item.path, item.what);
        let drill = Drill::new(NAME, &id, failure_mode, "The guard's file is sound")
            .severity(*severity)
            .stimulus(item.to_string())
            .expecting("it can take effect")
            .reason(
                "A guard that is empty, malformed or missing stops nothing, and nothing says so.",
            )
            .at(Some(item.location()));
        let observed = Observed::defect(why)
            .headline(why)
            .cause(why)
            .concern(Concern::Broken)
            .fix(fix);
        recorder.record(&drill, observed, None);
    }
}
