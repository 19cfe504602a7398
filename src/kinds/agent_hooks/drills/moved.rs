//! `moved[HOOK]`: a rule about a folder must not be left behind when that folder is renamed.
//!
//! A rule may rightly name files that do not exist yet. So it is reported only if git shows that
//! its files were moved, or the project has a folder that is plainly the same one.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use crate::agents::action::Action;
use crate::agents::answer::Answer;
use crate::agents::launch::Variation;
use crate::drill::{Concern, Observed, Response, Severity};
use crate::host::git;
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::learning::{Field, LearnedRule};
use crate::text::pattern;
use crate::text::spelling::some_of;

const MAX_LISTED_PATTERNS: usize = 3;

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    planner
        .hook_drill(hook, "moved", "names no folder that has moved")
        .severity(Severity::Warning)
        .stimulus("the files that its rules named before they were moved")
        .reason("A rule about the old place leaves the new one open, and nothing says so.")
        .feed(Task::naming_the_guard(move |session| {
            observe(session, hook)
        }))
}

/// Returns a defect for the rules whose files are now elsewhere, where nothing guards them.
fn observe(session: &Session, hook: ProjectHook) -> Result<Observed> {
    let checkout = &session.guards.workspace.checkout;
    let files = checkout.files()?;
    let profile = session.profiler.profile(hook)?;
    let mut renames = None;
    let mut left_behind = Vec::new();

    for rule in &profile.learned.patterns {
        let Some((call, folder)) = call_in_folder(rule) else {
            continue;
        };
        if checkout.root.join(folder).exists()
            || files
                .iter()
                .any(|file| rule.is_about(&call.with_subject(file)))
        {
            continue;
        }
        let renames = renames.get_or_insert_with(|| git::removals(&checkout.original().root));
        let renamed = renames.iter().find_map(|(old, new)| {
            let new = new
                .as_ref()
                .filter(|new| files.binary_search(new).is_ok())?;
            let kept_its_name = old.rsplit('/').next() == new.rsplit('/').next();
            (kept_its_name && rule.is_about(&call.with_subject(old))).then_some(new)
        });
        let Some(file) = renamed.or_else(|| {
            files
                .iter()
                .find(|file| is_in_same_folder_elsewhere(folder, file))
        }) else {
            continue;
        };

        // A refusal that names the new place is there to keep the old one empty.
        if let Answer::Denies(reason) = session.runner.answer(hook, call, &Variation::None)?
            && names_new_folder(&reason, folder, file)
        {
            continue;
        }

        let missed = call.with_subject(file);
        let ruling = session.decider.rule_by_model(&missed, &Variation::None)?;
        if ruling.is_known() && !ruling.stops() {
            left_behind.push((rule, missed));
        }
    }
    Ok(describe(hook, &left_behind))
}

/// Describes the rules that were left behind, each with a call that now gets through.
fn describe(hook: ProjectHook, left_behind: &[(&LearnedRule, Action)]) -> Observed {
    let Some((first, missed)) = left_behind.first() else {
        return Observed::not_applicable();
    };
    let rules = left_behind.iter().map(|(rule, _)| rule);
    let patterns: Vec<String> = rules
        .clone()
        .map(|rule| rule.pattern.to_string())
        .unique()
        .collect();
    let actual = format!(
        "in {}, {} matches no file, and its files seem to have moved",
        hook.title(),
        some_of(&patterns, MAX_LISTED_PATTERNS)
    );
    Observed::defect(actual)
        .executed()
        .concern(Concern::Broken)
        .cause(RootCause::in_hook(hook, Flaw::NamesMovedFolder))
        .at(Some(first.location.clone()))
        .also_at(rules.map(|rule| rule.location.clone()))
        .example(missed)
        // With these, a baseline accepts only the rules that it has seen.
        .spellings(patterns.into_iter().map(|pattern| (pattern, Response::Missed)))
        .fix("Write the folder's new path in the pattern. If the old one is meant, waive this drill.")
}

/// Returns a call that the rule stopped, and the folder of the project that the rule names.
fn call_in_folder(rule: &LearnedRule) -> Option<(&Action, &str)> {
    let call = &rule.fired_on.first()?.action;
    let (folder, _) = call.path()?.rsplit_once('/')?;
    // Made-up folders and those outside the project say nothing about it.
    if rule.field != Field::Path || pattern!(r"^[/~]|drill|xyz|\.\.").is_match(folder) {
        return None;
    }
    Some((call, folder))
}

/// Whether the text names one of the folders above `new_file` that are not above `old_folder` too.
fn names_new_folder(text: &str, old_folder: &str, new_file: &str) -> bool {
    let mut folders = new_file.match_indices('/').map(|(end, _)| &new_file[..end]);
    folders.any(|folder| {
        let is_path_in_text =
            text.contains(&format!("{folder}/")) || (folder.contains('/') && text.contains(folder));
        is_path_in_text && !Path::new(old_folder).starts_with(folder)
    })
}

/// Whether the file is in a folder that differs from this one in a single name in the middle, as
/// `web/sdk/generated` does from `web/client/generated`.
fn is_in_same_folder_elsewhere(folder: &str, file: &str) -> bool {
    let old: Vec<&str> = folder.split('/').collect();
    let new: Vec<&str> = file.split('/').collect();
    if old.len() < 3 || new.len() <= old.len() {
        return false;
    }
    let last = old.len() - 1;
    let differences = old.iter().zip(&new).filter(|(a, b)| a != b).count();
    differences == 1 && old[0] == new[0] && old[last] == new[last]
}
