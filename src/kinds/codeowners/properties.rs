//! What must hold for any text that is parsed as a CODEOWNERS file. Seeded tests and the fuzzer both call this.

use super::rules::{Host, Rules};

/// Asserts that each parsed line exists in the text, and that a path which a line matches is decided by that line, by a
/// later one or by an exclusion. That would fail if the index lost a line.
pub fn codeowners(text: &str) {
    for host in [Host::GitHub, Host::GitLab] {
        let rules = Rules::parse(text, host);
        for line in &rules.lines {
            assert!(text.lines().nth(line.number - 1).is_some());
            for path in line.sample_paths().take(2) {
                assert!(line.error().is_none(), "{path}");
                let deciding = rules.deciding_line(line.section, &path).expect(&path);
                assert!(
                    deciding.number >= line.number || deciding.is_exclusion,
                    "{path}"
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::text::test_data::config;

    #[test]
    fn a_name_may_start_with_an_exclamation_mark_or_a_hash() {
        for pattern in ["/!notes", "/#notes"] {
            super::codeowners(pattern);
            let rules = super::Rules::parse(&format!("{pattern} @a"), super::Host::GitHub);
            assert!(rules.lines[0].matches(&pattern[1..]) && !rules.lines[0].matches("a"));
        }
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn codeowners(text in r"([a*?/.\\{(!#é ]{1,8}( @a| b)?\r?\n){1,2}") {
            super::codeowners(&text);
        }
    }
}
