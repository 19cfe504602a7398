//! What must hold for any text. Seeded tests and the fuzzer both call this.

use super::rules::{Host, Rules};

pub fn codeowners(text: &str) {
    for rules in [Host::GitHub, Host::GitLab].map(|host| Rules::parse(text, host)) {
        for line in &rules.lines {
            assert!(text.lines().nth(line.number - 1).is_some());
            for path in line.samples().take(2) {
                let decider = rules.deciding(line.section, &path);
                assert!(
                    line.defect().is_none()
                        && decider.is_some_and(|it| it.number >= line.number || it.is_exclusion),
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

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn codeowners(text in r"([a*?/.\\{(!#é ]{1,8}( @a| b)?\r?\n){1,2}") {
            super::codeowners(&text);
        }
    }
}
