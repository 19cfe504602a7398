//! What was learned of one hook: its rules, and which of them fired.
//!
//! A rule is a pattern that made the hook refuse, a pattern that should have and cannot, or a
//! refusal in the source that no pattern accounts for. Patterns that only lead to others, or that
//! exempt a call, are not rules.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::fields::Field;
use super::pattern::Pattern;
use super::proposals::matches_value;
use super::trace::Place;
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::Location;
use crate::kinds::agent_hooks::hook_input::HookInput;

/// A refusal at most this many lines after a comparison is taken to depend on it.
pub const MAX_LINES_TO_REFUSAL: usize = 8;

#[derive(Default)]
pub struct Learned {
    /// Every pattern that the hook tests calls against, in the order in which they were seen.
    pub patterns: Vec<LearnedRule>,
    pub refusals: Vec<Refusal>,
    /// The calls that the hook refused, while it lets the everyday call with the same tool through.
    pub refused: Vec<HookInput>,
    /// The calls that it objected to in a way that the agent ignores.
    pub ignored: Vec<HookInput>,
    /// The text of its command line, and of every file of the project that it ran or opened.
    pub source: String,
}

/// One pattern, and what came of the calls that were made from it.
pub struct LearnedRule {
    pub pattern: Pattern,
    pub field: Field,
    /// Where it is written, or else where it is compared.
    pub location: Location,
    /// Where it is compared. The patterns of one list share this. For a pattern that was only read
    /// from a file, it is the start of its list.
    pub(super) place: Place,
    pub sent: Vec<HookInput>,
    /// Those of `sent` that the hook objected to, in any form.
    pub fired_on: Vec<HookInput>,
    pub(super) evidence: Matching,
}

/// What was seen of a pattern's comparisons. A later variant overrules an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Matching {
    /// It was not seen to be tested against a call that was made for it.
    Untested,
    /// It was read from a list in a file, and no comparison was seen.
    OnlyListed,
    /// It was tested against a call that was made for it, and did not match.
    MissesItsOwnCalls,
    Matches,
}

/// A place in the source where the hook refuses.
pub struct Refusal {
    pub location: Location,
    pub(super) file: String,
    pub(super) lines: RangeInclusive<usize>,
    /// The first call that was seen to end there.
    pub fired_on: Option<HookInput>,
}

/// One rule, as the inventory and the report count it.
pub struct CountedRule {
    pub location: Location,
    /// `None` for a refusal that no pattern accounts for.
    pub pattern: Option<Pattern>,
    pub has_fired: bool,
}

/// Whether the agent would send the hook this call.
fn is_real(input: &HookInput) -> bool {
    input.variation != Variation::Probe
}

impl LearnedRule {
    pub fn has_fired(&self) -> bool {
        !self.fired_on.is_empty()
    }

    fn has_fired_for_real(&self) -> bool {
        self.fired_on.iter().any(is_real)
    }

    /// Whether the pattern, as its author meant it, matches the action's command or path.
    pub fn is_about(&self, action: &Action) -> bool {
        let field = match action.path() {
            Some(_) => Field::Path,
            None => Field::Command,
        };
        self.field == field && matches_value(&self.pattern, &field, action.subject())
    }
}

impl Refusal {
    pub(super) fn closely_follows(&self, place: &Place) -> bool {
        self.file == place.file
            && (place.line..=place.line + MAX_LINES_TO_REFUSAL).contains(self.lines.start())
    }
}

impl Learned {
    /// Returns the refused calls that the agent would really send the hook.
    pub fn real_refusals(&self) -> impl Iterator<Item = &HookInput> {
        self.refused.iter().filter(|input| is_real(input))
    }

    /// Returns the refused calls that the hook's matcher keeps from it.
    pub fn unwired_refusals(&self) -> impl Iterator<Item = &HookInput> {
        self.refused.iter().filter(|input| !is_real(input))
    }

    /// Returns the patterns that are meant to stop calls, and can stop none.
    pub fn dead_patterns(&self) -> Vec<&LearnedRule> {
        self.patterns
            .iter()
            .filter(|rule| self.is_dead(rule))
            .unique_by(|rule| &rule.pattern.text)
            .collect()
    }

    /// Returns the patterns that never matched, and that are tested in the same place as some which
    /// fired. The fault may be in our calls, so they are counted and not reported.
    fn silent_patterns(&self) -> Vec<&LearnedRule> {
        let fired = self.patterns.iter().filter(|rule| rule.has_fired());
        let lists: HashSet<(&Place, &Field)> =
            fired.map(|rule| (&rule.place, &rule.field)).collect();
        let mut silent: Vec<&LearnedRule> = self.patterns.iter().collect();
        silent.retain(|rule| {
            !rule.has_fired()
                && rule.evidence != Matching::Matches
                && !rule.field.is_circumstance()
                && rule.location.line != rule.place.line
                && lists.contains(&(&rule.place, &rule.field))
        });
        silent
    }

    fn is_dead(&self, rule: &LearnedRule) -> bool {
        // A path in the home folder is spelt in too many ways for us to be sure of our calls.
        let are_calls_sound = !rule.sent.is_empty()
            && !rule.field.is_circumstance()
            && rule.pattern.is_fully_understood()
            && !rule.pattern.text.contains('~');
        let works_elsewhere = self.patterns.iter().any(|other| {
            other.pattern.text == rule.pattern.text
                && (other.has_fired() || other.evidence == Matching::Matches)
        });
        if !are_calls_sound || works_elsewhere {
            return false;
        }
        match rule.evidence {
            Matching::OnlyListed => self.is_in_working_list(rule),
            Matching::MissesItsOwnCalls => {
                let mut refusals = self.refusals.iter();
                let next = refusals.find(|refusal| refusal.closely_follows(&rule.place));
                self.is_in_working_list(rule) || next.is_some_and(|next| next.fired_on.is_none())
            }
            Matching::Untested | Matching::Matches => false,
        }
    }

    /// Whether at least two patterns of the rule's list, and half of them, stop something.
    fn is_in_working_list(&self, rule: &LearnedRule) -> bool {
        let list: Vec<&LearnedRule> = self
            .patterns
            .iter()
            .filter(|other| other.place == rule.place && other.field == rule.field)
            .collect();
        let working = list.iter().filter(|other| other.has_fired()).count();
        working >= 2 && working * 2 >= list.len()
    }

    /// Returns the rule that was seen to stop the action, or else the first that fired and matches it.
    pub fn rule_that_stops(&self, action: &Action) -> Option<&LearnedRule> {
        let mut fired = self.patterns.iter().filter(|rule| rule.has_fired());
        let own = fired
            .clone()
            .find(|rule| rule.fired_on.iter().any(|input| input.action == *action));
        own.or_else(|| fired.find(|rule| rule.is_about(action)))
    }
}

/// Returns each rule of a script once, in the order of the source. `all` is what was learned under
/// each of the matchers that call it.
pub fn count_rules(all: &[&Learned]) -> Vec<CountedRule> {
    let patterns = all.iter().flat_map(|learned| &learned.patterns);
    let fired: Vec<&LearnedRule> = patterns.filter(|rule| rule.has_fired()).collect();
    let dead: Vec<&LearnedRule> = all
        .iter()
        .flat_map(|learned| learned.dead_patterns())
        .collect();

    let mut counted = Vec::new();
    let silent = all.iter().flat_map(|learned| learned.silent_patterns());
    // Of one pattern under several matchers, the one that fired on a real call comes first.
    let by_success = fired
        .iter()
        .copied()
        .sorted_by_key(|rule| !rule.has_fired_for_real());
    let with_pattern = by_success.chain(dead.iter().copied()).chain(silent);
    for rule in with_pattern.unique_by(|rule| (rule.location.to_string(), &rule.pattern.text)) {
        counted.push(CountedRule {
            location: rule.location.clone(),
            pattern: Some(rule.pattern.clone()),
            has_fired: rule.has_fired_for_real(),
        });
    }

    let refusals = all.iter().flat_map(|learned| &learned.refusals);
    let fired_first = refusals.sorted_by_key(|refusal| refusal.fired_on.is_none());
    for refusal in fired_first.unique_by(|refusal| refusal.location.to_string()) {
        let has_pattern = match &refusal.fired_on {
            Some(input) => fired.iter().any(|rule| rule.fired_on.contains(input)),
            None => dead.iter().any(|rule| refusal.closely_follows(&rule.place)),
        };
        if !has_pattern {
            counted.push(CountedRule {
                location: refusal.location.clone(),
                pattern: None,
                has_fired: refusal.fired_on.as_ref().is_some_and(is_real),
            });
        }
    }
    counted.sort_by_key(|rule| (rule.location.file.clone(), rule.location.line));
    counted
}
