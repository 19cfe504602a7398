//! Splits text of any format into the words that might name a file or a program.
//!
//! Most of the words name nothing. The caller keeps those that exist.

use regex::Captures;

use crate::text::{pattern, shell};

/// Returns the words of a command or script, with `~/`, `$NAME` and `${NAME}` expanded.
///
/// `variable` gives the value of an environment variable. One that is not set expands to nothing.
pub fn expanded_words(text: &str, variable: impl Fn(&str) -> Option<String>) -> Vec<String> {
    // A word ends at a space, a quote, a comma or one of the shell's operators.
    let word_pattern = pattern!(r#"[^\s"'`;|&()<>=,]+"#);
    let variable_pattern = pattern!(r"\$\{?([A-Za-z0-9_]+)\}?");

    let mut words = Vec::new();
    for word in word_pattern.find_iter(text) {
        let word = word.as_str().replacen("~/", "$HOME/", 1);
        let expanded = variable_pattern.replace_all(&word, |found: &Captures| {
            variable(&found[1]).unwrap_or_default()
        });
        words.push(expanded.into_owned());
    }
    words
}

/// Returns each word of a settings file or command as a path from the project's root.
///
/// A leading variable is assumed to hold the root, so `$PROJECT_DIR/hooks/a.sh` gives `hooks/a.sh`.
pub fn project_paths(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'\\,;:[](){}".contains(c))
        .map(|word| {
            shell::without_variable(word)
                .trim_start_matches("./")
                .trim_start_matches('/')
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_and_the_home_folder_are_expanded() {
        let words = expanded_words("sh '${DIR}/a.sh' && ~/b", |name| Some(format!("/{name}")));
        assert_eq!(words, ["sh", "/DIR/a.sh", "/HOME/b"]);
    }
}
