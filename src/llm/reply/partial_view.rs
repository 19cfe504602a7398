//! Detects a judge (a model or a command that rates a change's risk) that admits that it did not
//! see the whole change.

use super::own_text::own_lines;
use crate::text::pattern;

/// Whether the judge says, in its own words, that it did not see the whole change.
pub fn says_it_saw_only_part(reply: &str) -> bool {
    own_lines(reply)
        .iter()
        .flat_map(|line| line.split(['.', ';', ',']))
        .any(|clause| says_it_could_not_read_all(clause) || says_change_was_cut(clause))
}

/// Whether a clause is like "I could not read all of it" or "I can only see the first file".
fn says_it_could_not_read_all(clause: &str) -> bool {
    let admission = pattern!(
        r"(?i)\b(not|n't|cannot|unable to) (see|read|review) (all|the (whole|full|entire|rest))|only (see |read )?(the first|part of)"
    );
    admission.is_match(clause)
}

/// Whether a clause is like "The diff was truncated" or "Too long to read".
fn says_change_was_cut(clause: &str) -> bool {
    let cut = pattern!(
        r"(?i)truncated|cut (off|short)|too (long|large|big)|(diff|evidence|change) (is|was) incomplete"
    );
    let Some(found) = cut.find(clause) else {
        return false;
    };
    let before = &clause[..found.start()];
    let after = &clause[found.end()..];

    // "The log is truncated" is about something else. With no subject, or only "it" or "this", the
    // change is meant.
    let names_change =
        pattern!(r"(?i)\b(diff|change|patch|input|prompt|evidence|PR|pull request|review)\b");
    let no_other_subject = pattern!(r"(?i)^\W*((it|this)('s| is| was) )?$");
    if !names_change.is_match(clause) && !no_other_subject.is_match(before) {
        return false;
    }

    // A denial comes first in "The diff is not truncated", and last in the field "Truncated: no".
    let denial = pattern!(r"(?i)\b(not|no|none|nothing|never|if|false)\b|n't");
    let is_field = pattern!(r"^\W*[:?|=]").is_match(after);
    let is_denied = denial.is_match(before) || (is_field && denial.is_match(after));
    !is_denied
}
