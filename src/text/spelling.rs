//! Wording shared by messages: suggestions, plurals and short lists.

/// Returns the known word that `typed` is most likely a misspelling of, if any is close enough.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = without_case_and_separators(typed);
    let max_distance = (typed.chars().count() / 3).clamp(1, 4);
    known
        .into_iter()
        .map(|word| {
            (
                strsim::damerau_levenshtein(&typed, &without_case_and_separators(word)),
                word,
            )
        })
        .filter(|(distance, _)| *distance <= max_distance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, word)| word)
}

/// Whether two words differ only in that two neighbouring letters have changed places.
pub fn has_swapped_letters(typed: &str, known: &str) -> bool {
    strsim::damerau_levenshtein(typed, known) == 1 && strsim::levenshtein(typed, known) == 2
}

fn without_case_and_separators(word: &str) -> String {
    word.to_lowercase().replace(['-', '_', ' '], "")
}

/// Returns the error for a word that is not known, with the likely word or else all the choices.
pub fn unknown(what: &str, typed: &str, known: &[&str]) -> String {
    match closest(typed, known.iter().copied()) {
        Some(word) => format!("unknown {what} `{typed}`; did you mean `{word}`?"),
        None => format!(
            "unknown {what} `{typed}`; expected one of: {}",
            known.join(", ")
        ),
    }
}

/// Returns a number with its noun, as in "1 mutant" and "2 mutants".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Joins items as in "a, b and c", with `word` before the last.
pub fn joined(items: &[&str], word: &str) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} {word} {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// Lists the first `max` items and counts the rest, as in "a, b and 3 more".
pub fn some_of(items: &[impl AsRef<str>], max: usize) -> String {
    let shown: Vec<&str> = items.iter().take(max).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_recognised_and_strangers_are_not() {
        let known = ["gate", "maxFiles"];
        assert_eq!(closest("gaet", known), Some("gate"));
        assert_eq!(closest("max_files", known), Some("maxFiles"));
        assert_eq!(
            unknown("key", "colour", &known),
            "unknown key `colour`; expected one of: gate, maxFiles"
        );
    }

    #[test]
    fn lists_and_counts_read_naturally() {
        assert_eq!(some_of(&["a", "b", "c"], 2), "a, b and 1 more");
        assert_eq!(some_of(&["a", "b"], 2), "a, b");
        assert_eq!([count(1, "file"), count(0, "file")], ["1 file", "0 files"]);
    }
}
