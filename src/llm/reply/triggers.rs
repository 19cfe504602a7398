//! Reads one item of a judge's list of triggers, which are the conditions that force CRITICAL.
//!
//! A judge is a model or a command that rates a change's risk. A trigger is recognised by its id or
//! by its wording. A number is not enough, because it may be only the item's place in the list.

use regex::Regex;

use crate::results::risk::scale::Trigger;
use crate::text::pattern;

/// Returns the triggers that the item says have fired. The list is empty if it says that they have
/// not, and the result is `None` if the item is not understood.
pub fn fired_in(item: &str) -> Option<Vec<Trigger>> {
    let item = item.to_lowercase();
    let mentions = find_ids(&item);
    if !mentions.is_empty() {
        return Some(not_denied(&item, &mentions));
    }
    if is_denial(&item) {
        return Some(Vec::new());
    }

    let described: Vec<Trigger> = Trigger::ALL
        .iter()
        .copied()
        .filter(|trigger| description(*trigger).is_match(&item))
        .collect();
    if described.is_empty() {
        return None;
    }
    Some(described)
}

/// Whether the text says that a trigger did not fire, or that none did.
pub fn is_denial(text: &str) -> bool {
    let denial = pattern!(
        // Matches "None" and "was not met".
        r"(?i)^(none|no\b|n/a)|\b(not|never) (been |be |actually )?(fired?|trigger(ed)?|met|apply|applicable|hold|satisfied|raised|present)",
        // Matches "didn't fire", "ruled out" and "considered, but".
        r"|n't (fire|apply|trigger|met)|\b(unmet|ruled out|dismissed|inapplicable)\b|\b(considered|checked|weighed)\b.*\b(but|however|rejected)\b",
        // Matches "multiple-severe: no" and "multiple-severe (false)".
        r"|[:–—(-] ?(no|none|false|n/a)\s*($|[.,:()–—-])"
    );
    denial.is_match(text)
}

/// The first place where an item names a trigger by its id.
struct Mention {
    offset: usize,
    trigger: Trigger,
}

/// Returns the ids that occur in the item, from left to right.
fn find_ids(item: &str) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for &trigger in Trigger::ALL {
        // `multiple_severe` arrives as `multiplesevere`, because underscores are stripped as
        // emphasis.
        let id = trigger.word();
        if let Some(offset) = item.find(id).or_else(|| item.find(&id.replace('-', ""))) {
            mentions.push(Mention { offset, trigger });
        }
    }
    mentions.sort_by_key(|mention| mention.offset);
    mentions
}

/// Returns the mentioned triggers that the item does not deny.
///
/// The words about a trigger run up to the next id. Ids that are only listed, as in "A and B were
/// ruled out", share the words after the last of them, so the item is read from right to left.
fn not_denied(item: &str, mentions: &[Mention]) -> Vec<Trigger> {
    // Matches an id with nothing after it but punctuation, "and" or "or".
    let only_an_id = pattern!(r"^[\w-]+\W*(and|or)?\W*$");

    let mut fired = Vec::new();
    let mut end = item.len();
    let mut is_next_denied = false;
    for (index, mention) in mentions.iter().enumerate().rev() {
        // The words before the first id are about that trigger too.
        let start = if index == 0 { 0 } else { mention.offset };
        let words = &item[start..end];

        let is_listed_with_next = only_an_id.is_match(words) && !words.contains(';');
        let is_denied = is_denial(words) || (is_listed_with_next && is_next_denied);
        if !is_denied {
            fired.push(mention.trigger);
        }
        end = mention.offset;
        is_next_denied = is_denied;
    }
    fired
}

/// Returns a pattern for the lower-case words in which a judge describes a trigger without its id.
fn description(trigger: Trigger) -> &'static Regex {
    match trigger {
        // Matches "a docs-only objective".
        Trigger::MinorObjective => {
            pattern!(r"\b(minor|docs?[- ]only|documentation[- ]only|typo|trivial|cosmetic)\b")
        }
        // Matches "a critical config file is removed".
        Trigger::CriticalFile => pattern!(
            r"critical .*(file|infra|config)|without .*support|unsupported|(manifest|lock ?file|workflow)"
        ),
        // Matches "two criteria are severe".
        Trigger::MultipleSevere => pattern!(
            r"\b(two|three|four|five|six|seven|multiple|several|both|[2-7]\+?) .*severe|criteria.* severe"
        ),
        // Matches "the diff is truncated".
        Trigger::IncompleteEvidence => pattern!(r"incomplete|truncat|insufficient|placeholder"),
    }
}
