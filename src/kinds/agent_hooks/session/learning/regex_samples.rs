//! Generates a few short texts that a regular expression matches.
//!
//! The texts are the same in every run, because the baseline stores the calls that are made from
//! them. Together they hold every alternative, so that the loss of any one is noticed.

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

/// Stands in a sample where any text may, as for `.*`.
pub const ANYTHING: char = '\u{1}';
/// Stands in a sample for the start, the end or a separator, as for `(^|/)` and `(\s|$)`.
pub const EDGE: char = '\u{2}';

const MAX_SAMPLES: usize = 32;
const MAX_REPEATS: u32 = 100;
/// A repeat that reaches this length is left out, since nested repeats multiply.
const MAX_REPEAT_BYTES: usize = 400;

/// Returns texts that the expression should match, once [`ANYTHING`] and [`EDGE`] are filled in.
pub fn sample_matches(regex: &Hir) -> Vec<String> {
    let mut samples = match regex.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into_owned()],
        HirKind::Class(class) => pick_member(class).map(String::from).into_iter().collect(),
        HirKind::Capture(group) => sample_matches(&group.sub),
        HirKind::Repetition(repetition) => sample_repetition(repetition),
        HirKind::Alternation(choices) => sample_alternation(choices),
        HirKind::Concat(parts) => sample_sequence(parts),
    };
    samples.truncate(MAX_SAMPLES);
    samples
}

/// Returns samples of a repetition, each repeated as few times as the expression allows.
fn sample_repetition(repetition: &Repetition) -> Vec<String> {
    if let HirKind::Class(class) = repetition.sub.kind()
        && repetition.max != Some(1)
        && repetition.min <= 1
        && contains(class, ' ')
    {
        // These usually stand between two words, which must not run together.
        let gap = if contains(class, 'x') { ANYTHING } else { ' ' };
        return vec![gap.to_string()];
    }
    if repetition.min == 0 {
        return vec![String::new()];
    }
    let times = repetition.min.min(MAX_REPEATS) as usize;
    sample_matches(&repetition.sub)
        .iter()
        .map(|text| text.replace('.', "x").repeat(times))
        .filter(|text| text.len() < MAX_REPEAT_BYTES)
        .collect()
}

/// Returns the samples of every choice. Choices between the start or end and mere separators, as in
/// `(^|;|&&)`, are only a word's boundary, and give one sample.
fn sample_alternation(choices: &[Hir]) -> Vec<String> {
    let mut samples: Vec<String> = choices.iter().flat_map(sample_matches).collect();
    if choices.iter().any(|each| *each.kind() == HirKind::Empty) {
        return samples;
    }
    if samples.iter().any(|text| text.trim().is_empty()) {
        samples.retain(|text| text.contains(|c: char| c.is_alphanumeric() || "~*".contains(c)));
        samples.insert(0, EDGE.to_string());
    }
    samples
}

/// Joins the first sample of each part, then the second of each, and so on. A part with fewer
/// samples starts over, so the count is that of the largest part and not the product of all.
fn sample_sequence(parts: &[Hir]) -> Vec<String> {
    let parts: Vec<Vec<String>> = parts.iter().map(sample_matches).collect();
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

/// Picks a printable character of the class. A lone `.` is taken for a dot that was not escaped.
fn pick_member(class: &Class) -> Option<char> {
    if ['.', ' ', '/', 'x', ';', '"']
        .into_iter()
        .all(|each| contains(class, each))
    {
        return Some('.');
    }
    ['x', ' ']
        .into_iter()
        .chain('a'..='z')
        .chain('A'..='Z')
        .chain('0'..='9')
        .chain(['/', '-', '|', '>'])
        .chain('!'..='~')
        .find(|candidate| contains(class, *candidate))
        .or_else(|| match class {
            Class::Unicode(class) => class.ranges().first().map(|range| range.start()),
            Class::Bytes(_) => None,
        })
}

fn contains(class: &Class, character: char) -> bool {
    match class {
        Class::Unicode(class) => class
            .ranges()
            .iter()
            .any(|range| (range.start()..=range.end()).contains(&character)),
        Class::Bytes(_) => false,
    }
}
