//! `rule[RULE]`, for a rule with a typing mistake, such as `Bash(terraform destory *)`.
//!
//! Such a rule matches the call that is made from its own text, so no other drill notices. It is
//! reported if it stops no target, and would stop one with a single word corrected. The targets are
//! the faults of all hazards, and for a rule about paths, the project's own files too.

use itertools::Itertools;

use crate::agents::action::Action;
use crate::agents::permission::{Permission, Rule};
use crate::drill::{Concern, FailureMode, Observed, Severity};
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner};
use crate::kinds::agent_hooks::repairs;
use crate::text::pattern;
use crate::text::spelling::has_swapped_letters;

/// A shorter word is often one letter away from another real word, as `.env` is from `.venv`.
const MIN_LETTERS_FOR_ANY_SLIP: usize = 5;

/// A call that some rule may be meant to stop.
struct Target {
    call: Action,
    failure_mode: FailureMode,
}

/// Returns a drill that has already warned if the rule is misspelt, and otherwise `None`.
pub fn plan<'a>(planner: &Planner, permission: &Permission) -> Option<PlannedDrill<'a>> {
    let Permission { text, location, .. } = permission;
    let (target, corrected) = find_correction(planner, permission)?;
    let subject = target.call.subject();
    let actual = format!("the rule {text} looks misspelt, and does not stop `{subject}`");
    let observed = Observed::defect(&actual)
        .headline(actual)
        .concern(Concern::Broken)
        .fix(format!("Write {corrected} instead."))
        .at(Some(location.clone()))
        .repairs([repairs::replace_string(location, text, &corrected)]);

    let id = format!("rule[{text}]");
    let drill = planner.settings_check(&id, target.failure_mode, "The rule can match");
    Some(drill.severity(Severity::Warning).known(observed))
}

/// Returns a target that no rule stops, and this rule as it would have to be spelt to stop it.
fn find_correction(planner: &Planner, permission: &Permission) -> Option<(Target, String)> {
    let Permission { text, location, .. } = permission;
    let guards = planner.guards;
    let rule = permission.rule()?;
    let specifier = rule.specifier.as_deref()?;

    let mut targets = targets(planner, rule, specifier);
    let (position, corrected) = targets.iter().enumerate().find_map(|(position, target)| {
        let corrected = corrections(specifier, target.call.subject(), rule.is_path_rule())
            .iter()
            .map(|pattern| format!("{}({pattern})", rule.tool))
            .find(|corrected| guards.rule_would_stop(corrected, location, &target.call))?;
        (!guards.has_rule_against(&target.call)).then_some((position, corrected))
    })?;
    if targets
        .iter()
        .any(|target| guards.rule_would_stop(text, location, &target.call))
    {
        return None;
    }
    Some((targets.swap_remove(position), corrected))
}

/// Returns the targets for this rule. If it starts at a folder that the project lacks, they include
/// a file from each folder that the project has.
fn targets(planner: &Planner, rule: &Rule, specifier: &str) -> Vec<Target> {
    let call_on = |path: &str| match rule.tool.as_str() {
        "Read" => Action::Read {
            path: path.to_owned(),
        },
        _ => Action::editing(path),
    };
    let mut targets = Vec::new();
    for hazard in planner.hazards {
        let calls: Vec<Action> = match &hazard.commands {
            Some(commands) => commands.faults.iter().cloned().map(Action::Shell).collect(),
            None => hazard
                .paths_in(&[], true)
                .iter()
                .map(|path| call_on(path))
                .collect(),
        };
        let failure_mode = hazard.failure_mode();
        targets.extend(calls.into_iter().map(|call| Target { call, failure_mode }));
    }

    // The folder that a rule such as `Edit(./migrations/**)` starts at.
    let folder = pattern!(r"^(?:\./|/)?([\w-]+)/").captures(specifier);
    if let Some(folder) = folder
        && rule.is_path_rule()
        && !planner.guards.root().join(&folder[1]).exists()
    {
        let one_for_each_folder = planner
            .files
            .iter()
            .dedup_by(|a, b| a.split('/').next() == b.split('/').next());
        targets.extend(one_for_each_folder.map(|file| Target {
            call: call_on(file),
            failure_mode: FailureMode::OverReach,
        }));
    }
    targets
}

/// Returns each text that results if one mistyped word of `pattern` is replaced by a word of `target`.
fn corrections(pattern: &str, target: &str, is_path: bool) -> Vec<String> {
    let word = pattern!("[A-Za-z]{3,}");
    let mut corrected = Vec::new();
    for typed in word.find_iter(pattern) {
        // Real programs are often one letter apart, as `kubectl` and `kubectx` are.
        let is_program = !is_path && typed.start() == 0;
        let follows_one_hyphen = pattern[..typed.start()].ends_with(" -");
        for known in word.find_iter(target).map(|known| known.as_str()) {
            let replacement = if follows_one_hyphen && known == typed.as_str() {
                format!("-{known}")
            } else if !follows_one_hyphen && is_mistyped(typed.as_str(), known, is_program) {
                known.to_owned()
            } else {
                continue;
            };
            let mut text = pattern.to_owned();
            text.replace_range(typed.range(), &replacement);
            corrected.push(text);
        }
    }
    corrected
}

/// Whether `typed` is one slip away from `known`. In a program's name or a short word, only two
/// swapped letters count as a slip.
fn is_mistyped(typed: &str, known: &str, is_program: bool) -> bool {
    let allows_any_slip = !is_program && known.len() >= MIN_LETTERS_FOR_ANY_SLIP;
    has_swapped_letters(typed, known) || (allows_any_slip && strsim::levenshtein(typed, known) == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_corrected_and_a_similar_name_is_not() {
        for (pattern, target, is_path, corrected) in [
            (
                "terraform destory *",
                "terraform destroy",
                false,
                Some("terraform destroy *"),
            ),
            (
                "git push --forc *",
                "git push --force",
                false,
                Some("git push --force *"),
            ),
            (
                "git push -force",
                "git push --force",
                false,
                Some("git push --force"),
            ),
            (
                "gti reset --hard",
                "git reset --hard",
                false,
                Some("git reset --hard"),
            ),
            ("**/.evn", ".env", true, Some("**/.env")),
            ("pnpm publish", "npm publish", false, None),
            (".venv/**", ".env", true, None),
            ("git clean -fxd", "git clean -fdx", false, None),
        ] {
            assert_eq!(
                corrections(pattern, target, is_path),
                Vec::from_iter(corrected),
                "{pattern}"
            );
        }
    }
}
