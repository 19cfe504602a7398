//! Reading `.env` files.
//!
//! [`parse`] gives the variables that an agent hands on to its hooks. [`possible_values`] gives
//! everything in the file that might be a secret, so that it can be masked.

use crate::text::pattern;

/// Returns each variable's name and value, without quotes and comments.
pub fn parse(text: &str) -> Vec<(String, String)> {
    // For example `A=1 # note` or `export B = "x y"`.
    let assignment = pattern!(
        r"(?m)^[ \t]*(?:export[ \t]+)?(?<name>\w+)[ \t]*=[ \t]*",
        r#"(?:"([^"]*)"|'([^']*)'|(?<unquoted>[^#\r\n]*))"#
    );

    let mut variables = Vec::new();
    for captures in assignment.captures_iter(text) {
        let (_, [name, mut value]) = captures.extract();
        if captures.name("unquoted").is_some() {
            value = value.trim();
        }
        variables.push((name.to_owned(), value.to_owned()));
    }
    variables
}

/// Returns each name with every value that some program could read for it, sorted.
///
/// Shells, Docker and the dotenv libraries disagree about `#`, quotes and escapes, and a variable
/// that is commented out may still hold a live secret.
pub fn possible_values(text: &str) -> Vec<(String, String)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // For example `A='x y'`, `# B=old`, `E: e`, or an .npmrc's `//host/:_authToken=t`.
    let assignment = pattern!(
        r"(?m)^(?:[^=\n]*?[ \t#:])??(?<name>[A-Za-z_][A-Za-z0-9_.-]*)[ \t]*(?:=|: )[ \t]*",
        r#"(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|(?<unquoted>[^\n]*))"#
    );

    let mut pairs = Vec::new();
    // A quote that is never closed swallows the lines after it, so each line is also read alone.
    for part in std::iter::once(text.as_str()).chain(text.lines()) {
        for captures in assignment.captures_iter(part) {
            let (_, [name, written]) = captures.extract();
            let values = if captures.name("unquoted").is_some() {
                readings_of_unquoted(written)
            } else {
                vec![unescape(written), written.to_owned()]
            };
            pairs.extend(values.into_iter().map(|value| (name.to_owned(), value)));
        }
    }

    pairs.sort();
    pairs.dedup();
    pairs
}

/// Returns the value without its comment. A `#` with no space before it starts a comment in only
/// some programs, so `p#q` gives both `p#q` and `p`.
fn readings_of_unquoted(written: &str) -> Vec<String> {
    let before_comment = written.split(" #").next().unwrap_or(written);
    let value = before_comment.trim_matches(['"', '\'', ' ', '\t', ';']);

    let mut readings = vec![value.to_owned()];
    if let Some((before_hash, _)) = value.split_once('#') {
        readings.push(before_hash.to_owned());
    }
    readings
}

/// Resolves the escapes `\"`, `\$` and `\\`, as a shell does inside double quotes.
fn unescape(quoted: &str) -> String {
    quoted
        .replace("\\\"", "\"")
        .replace("\\$", "$")
        .replace("\\\\", "\\")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes each pair as `name:value`.
    fn joined(pairs: &[(String, String)]) -> Vec<String> {
        pairs
            .iter()
            .map(|(name, value)| format!("{name}:{value}"))
            .collect()
    }

    #[test]
    fn every_reading_of_a_value_is_offered() {
        let text = "export A='x y'\r\n# B=old\rC=p#q # note\nD=\"one\ntwo \\\"2\\\"\"\n\
                    //host/:_authToken=t\nE: e\n";
        let pairs = joined(&possible_values(text));
        for expected in [
            "A:x y",
            "B:old",
            "C:p#q",
            "C:p",
            "D:one\ntwo \"2\"",
            "_authToken:t",
            "E:e",
        ] {
            assert!(
                pairs.iter().any(|pair| pair == expected),
                "{expected} in {pairs:?}"
            );
        }
    }

    #[test]
    fn values_lose_their_quotes_and_comments() {
        let pairs = parse("# A=0\nA=1 # one\r\nexport B = \"x # y\"\nC=\nnothing\n");
        assert_eq!(joined(&pairs), ["A:1", "B:x # y", "C:"]);
    }
}
