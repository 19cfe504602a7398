//! Properties of permission rules that must hold for any text. The seeded tests and the fuzzer both
//! call these, and each panics if a property is broken.

use super::action::Action;
use super::permission::{self, Pattern, Permission, Rule};
use crate::drill::Location;
use crate::text::shell;

/// Checks a deny rule, which is the first line of `text`, on the command or path that follows it.
pub fn permission(text: &str) {
    let (rule, subject) = text.split_once('\n').unwrap_or((text, "a/b"));
    let rule = Rule::parse(rule);
    if let Some((_, fixed)) = rule.defect() {
        assert_ne!(Rule::parse(&fixed), rule, "a fix changes the rule");
    }

    let command = Action::Shell(subject.to_owned());
    if denies(&rule, &command) && shell::plain_words(subject).is_some() {
        let chained = Action::Shell(format!("ls\n{subject}"));
        assert!(denies(&rule, &chained), "an earlier command hides nothing");
    }

    // A bare `Edit` covers only the Edit tool, so this holds only for a rule with a specifier.
    if rule.specifier.is_some() && denies(&rule, &Action::editing(subject)) {
        let write = Action::Write {
            path: subject.to_owned(),
            content: String::new(),
        };
        assert!(
            denies(&rule, &write),
            "what may not be edited may not be written"
        );
    }
}

/// Whether the rule, as the only deny rule, stops the action.
fn denies(rule: &Rule, action: &Action) -> bool {
    let permissions = [Permission {
        text: String::new(),
        pattern: Pattern::Rule(rule.clone()),
        asks: false,
        location: Location {
            file: String::new(),
            line: 1,
        },
    }];
    !permission::opposing(&permissions, action, "/p".as_ref()).is_empty()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::text::test_data::config;

    /// Generates a rule that may be malformed, and then a line with a command or path.
    const RULE_AND_SUBJECT: &str =
        r#"(Bash|bash|Edit|Read|Write)\([a*:/.~\[\\é !]{0,8}\)?\n(cat )?[a&|;'"\\/>é =.]{0,12}"#;

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn permission_rules(text in RULE_AND_SUBJECT) {
            super::permission(&text);
        }
    }
}
