//! What must hold for any text. Seeded tests and the fuzzer both call this.

use super::rules;

pub fn codeowners(text: &str) {
    let lines = rules::parse(text);
    for line in &lines {
        assert!(text.lines().nth(line.number - 1).is_some());
        for path in line.samples().take(2) {
            let decider = rules::deciding(&lines, &path);
            assert!(line.defect().is_none() && decider.is_some_and(|decider| decider.number >= line.number), "{path}");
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
