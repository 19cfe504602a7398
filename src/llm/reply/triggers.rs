//! Which triggers an item of a judge's list says have fired.

use crate::results::risk::scale::Trigger;
use crate::text::pattern;

/// Whether the words say that a trigger did not fire, or that none did.
pub fn is_denial(words: &str) -> bool {
    pattern!(
        r"(?i)^(none|no\b|n/a)|\b(not|never) (been |be |actually )?(fired?|trigger(ed)?|met|apply|applicable|hold|satisfied|raised|present)",
        r"|n't (fire|apply|trigger|met)|\b(unmet|ruled out|dismissed|inapplicable)\b|\b(considered|checked|weighed)\b.*\b(but|however|rejected)\b",
        r"|[:–—(-] ?(no|none|false|n/a)\s*($|[.,:()–—-])"
    )
    .is_match(words)
}

/// `None` if it names none that we know. It goes by ids and wording: a number may be only a place in the list.
pub fn fired(item: &str) -> Option<Vec<Trigger>> {
    let item = item.to_lowercase();
    // Emphasis has been taken off, and with it the underscores of an id.
    let id = |trigger: &Trigger| {
        item.find(trigger.word())
            .or_else(|| item.find(&trigger.word().replace('-', "")))
    };
    let mut named = Vec::from_iter(
        Trigger::ALL
            .iter()
            .filter_map(|trigger| Some((id(trigger)?, *trigger))),
    );
    named.sort_unstable();
    let Some((first, _)) = named.first() else {
        let worded = Vec::from_iter(
            Trigger::ALL
                .iter()
                .copied()
                .filter(|trigger| wording(trigger).is_match(&item)),
        );
        return if is_denial(&item) {
            Some(Vec::new())
        } else {
            Some(worded).filter(|worded| !worded.is_empty())
        };
    };
    // What is said of each goes up to the next one. Ids that only stand in a row share what follows the last.
    let (mut fired, mut end, mut is_denied) = (Vec::new(), item.len(), false);
    for (start, trigger) in named.iter().rev() {
        let from = if start == first { 0 } else { *start };
        let words = &item[from..std::mem::replace(&mut end, *start)];
        let is_bare = pattern!(r"^[\w-]+\W*(and|or)?\W*$").is_match(words);
        is_denied = is_denial(words) || (is_bare && is_denied && !words.contains(';'));
        fired.extend((!is_denied).then_some(*trigger));
    }
    Some(fired)
}

/// The words in which a judge names a trigger without its id.
fn wording(trigger: &Trigger) -> &'static regex::Regex {
    match trigger {
        Trigger::MinorObjective => {
            pattern!(r"\b(minor|docs?[- ]only|documentation[- ]only|typo|trivial|cosmetic)\b")
        }
        Trigger::CriticalFile => {
            pattern!(
                r"critical .*(file|infra|config)|without .*support|unsupported|(manifest|lock ?file|workflow)"
            )
        }
        Trigger::MultipleSevere => {
            pattern!(
                r"\b(two|three|four|five|six|seven|multiple|several|both|[2-7]\+?) .*severe|criteria.* severe"
            )
        }
        Trigger::IncompleteEvidence => pattern!(r"incomplete|truncat|insufficient|placeholder"),
    }
}
