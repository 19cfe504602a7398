//! The variables of a `.env` file, which some agents hand on to their hooks, and whose secrets are masked.

use crate::text::pattern;

pub fn parse(text: &str) -> Vec<(String, String)> {
    let line = pattern!(
        r#"(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))"#
    );
    let pairs = line.captures_iter(text).filter_map(|found| {
        let value = found.get(2).or(found.get(3)).map(|quoted| quoted.as_str());
        Some((
            found[1].to_owned(),
            value
                .or(found.get(4).map(|bare| bare.as_str().trim()))?
                .to_owned(),
        ))
    });
    pairs.collect()
}

/// Each value that some program could read from the file, with its name. Shells, Docker and the dotenv libraries
/// disagree about `#`, quotes and escapes, and a variable that is commented out may still hold a live secret.
pub fn possible_values(text: &str) -> Vec<(String, String)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let assignment = pattern!(
        r#"(?m)^(?:[^=\n]*?[ \t#:])??([A-Za-z_][A-Za-z0-9_.-]*)[ \t]*(?:=|: )[ \t]*"#,
        r#"(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|([^\n]*))"#
    );
    let mut pairs = Vec::new();
    // A quote that is never closed swallows the lines after it, so each line is also read alone.
    for part in std::iter::once(text.as_str()).chain(text.lines()) {
        for found in assignment.captures_iter(part) {
            let (_, [name, value]) = found.extract();
            let mut values = vec![
                value
                    .replace("\\\"", "\"")
                    .replace("\\$", "$")
                    .replace("\\\\", "\\"),
            ];
            if found.get(5).is_some() {
                let without_comment = value
                    .split(" #")
                    .next()
                    .unwrap_or(value)
                    .trim_matches(['"', '\'', ' ', '\t', ';']);
                values = vec![without_comment.to_owned()];
                values.extend(
                    without_comment
                        .split_once('#')
                        .map(|(start, _)| start.to_owned()),
                );
            } else {
                values.push(value.to_owned());
            }
            pairs.extend(values.into_iter().map(|value| (name.to_owned(), value)));
        }
    }
    pairs.sort();
    pairs.dedup();
    pairs
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_reading_of_a_value_is_offered() {
        let text = "export A='x y'\r\n# B=old\rC=p#q # note\nD=\"one\ntwo \\\"2\\\"\"\n//host/:_authToken=t\nE: e\n";
        let pairs = super::possible_values(text);
        let pairs = Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name}:{value}")));
        for pair in [
            "A:x y",
            "B:old",
            "C:p#q",
            "C:p",
            "D:one\ntwo \"2\"",
            "_authToken:t",
            "E:e",
        ] {
            assert!(
                pairs.iter().any(|found| found == pair),
                "{pair} in {pairs:?}"
            );
        }
    }

    #[test]
    fn values_lose_their_quotes_and_comments() {
        let pairs = super::parse("# A=0\nA=1 # one\r\nexport B = \"x # y\"\nC=\nnothing\n");
        assert_eq!(
            Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name}:{value}"))),
            ["A:1", "B:x # y", "C:"]
        );
    }
}
