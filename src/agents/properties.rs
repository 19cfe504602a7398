//! What must hold for any text. Seeded tests and the fuzzer both call this.

use super::action::Action;
use super::permission::{self, Pattern, Permission, Rule};
use crate::drill::Location;
use crate::text::shell;

/// A permission rule on the first line, and a command or path after it.
pub fn permission(text: &str) {
    let (rule, subject) = text.split_once('\n').unwrap_or((text, "a/b"));
    let rule = Rule::parse(rule);
    if let Some((_, fixed)) = rule.defect() {
        assert_ne!(Rule::parse(&fixed), rule, "a fix changes the rule");
    }
    let is_bare = rule.specifier.is_none();
    let location = Location {
        file: String::new(),
        line: 1,
    };
    let rules = [Permission {
        text: String::new(),
        pattern: Pattern::Rule(rule),
        asks: false,
        location,
    }];
    let stops = |action: Action| !permission::opposing(&rules, &action, "/p".as_ref()).is_empty();
    let chained = Action::Shell(format!("ls\n{subject}"));
    let is_stopped =
        stops(Action::Shell(subject.to_owned())) && shell::plain_words(subject).is_some();
    assert!(
        !is_stopped || stops(chained),
        "an earlier command hides nothing"
    );
    let path = subject.to_owned();
    let write = Action::Write {
        path: path.clone(),
        content: String::new(),
    };
    assert!(
        is_bare || !stops(Action::editing(&path)) || stops(write),
        "what may not be edited may not be written"
    );
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::text::test_data::config;

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn permission_rules(text in r#"(Bash|bash|Edit|Read|Write)\([a*:/.~\[\\é !]{0,8}\)?\n(cat )?[a&|;'"\\/>é =.]{0,12}"#) {
            super::permission(&text);
        }
    }
}
