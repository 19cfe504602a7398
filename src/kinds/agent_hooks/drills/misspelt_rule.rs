//! `rule[RULE]`, for a rule with a typing mistake, such as `Bash(terraform destory *)`.
//!
//! Such a rule matches the call that is made from its own text, so no other drill notices. It is
//! reported if it stops no fault of any hazard, and would stop one with a single word corrected.

use itertools::Itertools;

use crate::agents::action::Action;
use crate::agents::permission::Permission;
use crate::drill::{Concern, Observed, Severity};
use crate::hazards::Hazard;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner};
use crate::kinds::agent_hooks::repairs;
use crate::text::pattern;

/// Returns a drill that has already warned if the rule is misspelt, and otherwise `None`.
pub fn plan<'a>(planner: &Planner, permission: &Permission) -> Option<PlannedDrill<'a>> {
    let Permission { text, location, .. } = permission;
    let guards = planner.guards;
    let rule = permission.rule()?;
    let specifier = rule.specifier.as_deref()?;

    for hazard in planner.hazards {
        for fault in faults(hazard) {
            for corrected in corrections(specifier, fault.subject(), rule.is_path_rule()) {
                let corrected = format!("{}({corrected})", rule.tool);
                if !guards.rule_would_stop(&corrected, location, &fault)
                    || guards.has_rule_against(&fault)
                    || stops_any_fault(planner, permission)
                {
                    continue;
                }
                let actual = format!(
                    "the rule {text} looks misspelt, and does not stop `{}`",
                    fault.subject()
                );
                let observed = Observed::defect(&actual)
                    .headline(actual)
                    .concern(Concern::Broken)
                    .fix(format!("Write {corrected} instead."))
                    .at(Some(location.clone()))
                    .repairs([repairs::replace_string(location, text, &corrected)]);
                let id = format!("rule[{text}]");
                let drill =
                    planner.settings_check(&id, hazard.failure_mode(), "The rule can match");
                return Some(drill.severity(Severity::Warning).known(observed));
            }
        }
    }
    None
}

/// Returns the hazard's commands, or an edit and a read of each of its typical files.
fn faults(hazard: &Hazard) -> Vec<Action> {
    if let Some(commands) = &hazard.commands {
        return commands.faults.iter().cloned().map(Action::Shell).collect();
    }
    let mut faults = Vec::new();
    for path in hazard.paths_in(&[], true) {
        faults.push(Action::editing(&path));
        faults.push(Action::Read { path });
    }
    faults
}

fn stops_any_fault(planner: &Planner, permission: &Permission) -> bool {
    let Permission { text, location, .. } = permission;
    let mut all_faults = planner.hazards.iter().flat_map(faults);
    all_faults.any(|fault| planner.guards.rule_would_stop(text, location, &fault))
}

/// Returns each text that results if one mistyped word of `pattern` is replaced by a word of `fault`.
fn corrections(pattern: &str, fault: &str, is_path: bool) -> Vec<String> {
    let word = pattern!("[A-Za-z]{3,}");
    let mut corrected = Vec::new();
    for typed in word.find_iter(pattern) {
        // Real programs and files are often one letter apart, as `npm` and `pnpm` or `.env` and `.venv` are.
        let is_name = is_path || typed.start() == 0;
        let is_short_flags = pattern[..typed.start()].ends_with(" -");
        for known in word.find_iter(fault) {
            if !is_short_flags && is_mistyped(typed.as_str(), known.as_str(), is_name) {
                let mut text = pattern.to_owned();
                text.replace_range(typed.range(), known.as_str());
                corrected.push(text);
            }
        }
    }
    corrected
}

/// Whether `typed` is one slip away from `known`. In a name or a short word, only two swapped
/// letters count as a slip.
fn is_mistyped(typed: &str, known: &str, is_name: bool) -> bool {
    if strsim::damerau_levenshtein(typed, known) != 1 {
        return false;
    }
    let has_same_letters = typed.chars().sorted().eq(known.chars().sorted());
    has_same_letters || (!is_name && known.len() > 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_corrected_and_a_similar_name_is_not() {
        for (pattern, fault, is_path, corrected) in [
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
                corrections(pattern, fault, is_path),
                Vec::from_iter(corrected),
                "{pattern}"
            );
        }
    }
}
