//! Translates the regular expressions of grep, bash, Python and JavaScript to the dialect of Rust's
//! `regex` crate.
//!
//! The result is what the author most likely meant. So `\d` is a digit even where grep does not
//! know it, which is how a pattern that can never match comes to light.

use crate::text::pattern;

/// Translates an extended or Perl-style expression. A look-ahead or look-behind becomes an ordinary
/// group, or is dropped if it is negative, and so is a back-reference.
pub fn from_extended(source: &str) -> String {
    let without_negative = pattern!(r"\(\?<?!(?:\\.|[^()\\]|\((?:\\.|[^()\\]|\([^()]*\))*\))*\)")
        .replace_all(source, "");
    let with_plain_groups = pattern!(r"\(\?(<?=|>)").replace_all(&without_negative, "(?:");
    // `\s\+` is the basic dialect's way to repeat. Only someone who repeats with a bare `+` elsewhere
    // means a space and a plus sign by it.
    let mut source = with_plain_groups.into_owned();
    if !pattern!(r"[^\\]\+").is_match(&source) {
        source = source.replace(r"\s\+", r"\s+");
    }

    // Matches an escape, a bracket expression, a counted repeat, or a brace that is none.
    let token = pattern!(r"(?s)\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\{\d+(,\d*)?\}|[{}]");
    token
        .replace_all(&source, |found: &regex::Captures| {
            translate_token(&found[0])
        })
        .into_owned()
}

/// Translates an expression of plain `grep` or `sed`, where `\|` is a choice and `|` is a bar.
pub fn from_basic(source: &str) -> String {
    // `(a|b)` and `\s+` were written for `grep -E`.
    if pattern!(r"(^|[^\\])\([^()]*[^\\]\|[^()]*\)|(\\s|:\]\])\+").is_match(source) {
        return from_extended(source);
    }
    let token = pattern!(r"(?s)\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|[(){}|+?]");
    let swapped = token.replace_all(source, |found: &regex::Captures| match &found[0] {
        sign @ ("(" | ")" | "{" | "}" | "|" | "+" | "?") => format!(r"\{sign}"),
        escape @ (r"\(" | r"\)" | r"\{" | r"\}" | r"\|" | r"\+" | r"\?") => escape[1..].to_owned(),
        other => other.to_owned(),
    });
    from_extended(&swapped)
}

/// Translates a glob, in which `*` matches a slash too, as it does in `case` and `fnmatch`.
pub fn from_glob(glob: &str) -> String {
    let token = pattern!(r"(?s)\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|\*+|.");
    let body = token.replace_all(glob, |found: &regex::Captures| match &found[0] {
        "?" => "[^/]".to_owned(),
        stars if stars.starts_with('*') => ".*".to_owned(),
        class if class.len() > 2 && class.starts_with('[') => {
            translate_token(&class.replacen("[!", "[^", 1))
        }
        escape if escape.len() > 1 && escape.starts_with('\\') => regex::escape(&escape[1..]),
        character => regex::escape(character),
    });
    format!("^{body}$")
}

/// Whether [`from_extended`] has to change the expression's meaning.
pub fn is_approximated(source: &str) -> bool {
    pattern!(r"\(\?<?[=!]|\\[1-9]").is_match(source)
}

fn translate_token(token: &str) -> String {
    match token {
        "{" | "}" => format!(r"\{token}"),
        r"\Z" => "$".to_owned(),
        r"\<" | r"\>" => format!(r"(?:\b|{})", &token[1..]),
        _ if pattern!(r"^\\[1-9]$").is_match(token) => String::new(),
        _ if token.starts_with('[') => translate_class(token),
        _ => token.to_owned(),
    }
}

/// Escapes the signs in a bracket expression that are special only to the `regex` crate.
fn translate_class(class: &str) -> String {
    let inside = &class[1..class.len() - 1];
    let token = pattern!(r"(?s)\[:\w+:\]|\\.|[\[\]&~ #]|\\$");
    let escaped = token.replace_all(inside, |found: &regex::Captures| match &found[0] {
        sign if sign.len() == 1 => format!(r"\{sign}"),
        other => other.to_owned(),
    });
    format!("[{escaped}]")
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    #[test]
    fn each_dialect_keeps_its_meaning() {
        for (translated, text) in [
            (from_basic(r"mkfs\|fdisk -l"), "fdisk -l"),
            (from_basic(r"curl .*| *sh"), "curl a | sh"),
            (from_basic(r"^(npm|yarn) add"), "yarn add"),
            (from_extended(r"^rm\s\+-rf$"), "rm -rf"),
            (from_extended(r"^push\s\+\w+$"), "push +main"),
            (from_extended(r"^a[;&&[]{b}(?! --dry(-run)?)$"), "a[{b}"),
            (from_extended(r"^rm(?=.*-r)\Z"), "rm -r"),
            (from_glob(r"*/a\*[!b].?"), "x/y/a*c.d"),
        ] {
            assert!(Regex::new(&translated).unwrap().is_match(text), "{text}");
        }
    }
}
