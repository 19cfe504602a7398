//! Wording shared by messages: suggestions, plurals and short lists.

/// The known word that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |word: &str| word.to_lowercase().replace(['-', '_', ' '], "");
    let typed = plain(typed);
    known
        .into_iter()
        .map(|word| (strsim::damerau_levenshtein(&typed, &plain(word)), word))
        .filter(|(distance, _)| *distance <= (typed.chars().count() / 3).clamp(1, 4))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, word)| word)
}

/// "unknown WHAT `typed`", followed by the likely word or else by the choices.
pub fn unknown(what: &str, typed: &str, known: &[&str]) -> String {
    match closest(typed, known.iter().copied()) {
        Some(word) => format!("unknown {what} `{typed}`; did you mean `{word}`?"),
        None => format!(
            "unknown {what} `{typed}`; expected one of: {}",
            known.join(", ")
        ),
    }
}

/// "1 mutant", "2 mutants".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and c", with `word` for "and".
pub fn joined(items: &[&str], word: &str) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} {word} {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// The first `most` items, and how many more there are.
pub fn some_of(items: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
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
