//! Generates a few short texts that a regular expression matches.

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

const MAX_SAMPLES: usize = 10;
const MAX_REPEATS: u32 = 80;
/// A repeat that reaches this length is left out, since nested repeats multiply.
const MAX_REPEAT_BYTES: usize = 400;

/// Returns a few texts that the expression should match. Up to a limit, each alternative is in one
/// of them. `filler` is the character to use wherever the expression allows it.
pub fn sample_matches(regex: &Hir, filler: char) -> Vec<String> {
    let mut samples = match regex.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into_owned()],
        HirKind::Class(class) => {
            vec![
                pick_member(class, filler)
                    .map(String::from)
                    .unwrap_or_default(),
            ]
        }
        HirKind::Capture(group) => sample_matches(&group.sub, filler),
        HirKind::Repetition(repetition) => sample_repetition(repetition, filler),
        HirKind::Alternation(choices) => sample_alternation(choices, filler),
        HirKind::Concat(parts) => sample_sequence(parts, filler),
    };
    samples.truncate(MAX_SAMPLES);
    samples
}

/// Returns samples of a repetition, each repeated as few times as the expression allows.
fn sample_repetition(repetition: &Repetition, filler: char) -> Vec<String> {
    let repeats_a_space = match repetition.sub.kind() {
        HirKind::Class(class) => pick_member(class, filler) == Some(' '),
        _ => false,
    };
    let mut times = repetition.min.min(MAX_REPEATS);
    // `.*` and `\s*` usually stand between two words, which must not run together.
    if repeats_a_space && repetition.max.is_none() {
        times = times.max(1);
    }

    sample_matches(&repetition.sub, filler)
        .iter()
        .map(|text| text.repeat(times as usize))
        .filter(|text| text.len() < MAX_REPEAT_BYTES)
        .collect()
}

/// Returns the samples of every choice, or only the empty text if that is one of them.
fn sample_alternation(choices: &[Hir], filler: char) -> Vec<String> {
    let samples: Vec<String> = choices
        .iter()
        .flat_map(|choice| sample_matches(choice, filler))
        .collect();
    // A choice between the start or end and a separator, as in `(^|;)`, is only a word's boundary.
    if samples.iter().any(String::is_empty) {
        return vec![String::new()];
    }
    samples
}

/// Joins the first sample of each part, then the second of each, and so on. A part with fewer
/// samples starts over, so the count is that of the largest part and not the product of all.
fn sample_sequence(parts: &[Hir], filler: char) -> Vec<String> {
    let parts: Vec<Vec<String>> = parts
        .iter()
        .map(|part| sample_matches(part, filler))
        .collect();
    let count = parts.iter().map(Vec::len).max().unwrap_or_default();

    let mut samples = Vec::new();
    for turn in 0..count {
        let pieces = parts
            .iter()
            .filter_map(|part| part.iter().cycle().nth(turn));
        samples.push(pieces.map(String::as_str).collect());
    }
    samples
}

/// Picks a printable character of the class: `filler` if possible, and otherwise `x`, a space, a
/// letter or another ASCII character, in that order.
fn pick_member(class: &Class, filler: char) -> Option<char> {
    let Class::Unicode(class) = class else {
        return None;
    };
    let mut candidates = [filler, 'x', ' ']
        .into_iter()
        .chain('a'..='z')
        .chain('A'..='Z')
        .chain('!'..='~');
    candidates.find(|candidate| {
        class
            .ranges()
            .iter()
            .any(|range| (range.start()..=range.end()).contains(candidate))
    })
}
