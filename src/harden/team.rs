//! Chooses the [`Team`] for a piece of code: which tier of model to ask first, and which kinds of
//! test to ask for.

use crate::results::hardening::{Team, Tier};
use crate::text::pattern;

// The highest complexity in each category. Anything above the last is "critical".
const MAX_TRIVIAL: usize = 8;
const MAX_SIMPLE: usize = 20;
const MAX_MODERATE: usize = 40;
const MAX_COMPLEX: usize = 70;

/// Code is about a topic if more than this percentage of its lines mention it.
const TOPIC_PERCENT: usize = 30;

const SECURITY_WORDS: [&str; 12] = [
    "password",
    "secret",
    "token",
    "crypto",
    "auth",
    "authenticate",
    "authentication",
    "authorize",
    "authorization",
    "credential",
    "jwt",
    "oauth",
];
const CONCURRENCY_WORDS: [&str; 8] = [
    "async",
    "await",
    "promise",
    "settimeout",
    "setinterval",
    "worker",
    "mutex",
    "lock",
];

impl Team {
    /// Chooses the team for `code`, which surrounds a mutant (a small planted bug) in the file that
    /// holds `file_text`.
    ///
    /// `complexity` is the code's cyclomatic plus its cognitive complexity.
    pub fn for_code(complexity: usize, code: &str, file_text: &str) -> Self {
        let (category, tier) = if complexity <= MAX_TRIVIAL {
            ("trivial", Tier::Small)
        } else if complexity <= MAX_SIMPLE {
            ("simple", Tier::Small)
        } else if complexity <= MAX_MODERATE {
            ("moderate", Tier::Medium)
        } else if complexity <= MAX_COMPLEX {
            ("complex", Tier::Medium)
        } else {
            ("critical", Tier::Large)
        };
        Self {
            complexity,
            category,
            tier,
            kinds: test_kinds(complexity, code, file_text),
        }
    }
}

/// Returns the kinds of test that suit the code. More complex code gets more kinds, and so does
/// code on certain topics.
fn test_kinds(complexity: usize, code: &str, file_text: &str) -> Vec<&'static str> {
    let mut kinds = vec!["unit"];
    if complexity > MAX_SIMPLE || is_mostly_exported(file_text) {
        kinds.push("integration");
    }
    if complexity > MAX_MODERATE || is_about(code, &SECURITY_WORDS) {
        kinds.push("security");
    }
    if complexity > MAX_COMPLEX || is_about(code, &CONCURRENCY_WORDS) {
        kinds.push("chaos");
    }
    if complexity > MAX_COMPLEX {
        kinds.push("performance");
    }
    kinds
}

/// Whether more than [`TOPIC_PERCENT`] of the lines that are not blank mention one of the topic's
/// words.
fn is_about(code: &str, topic: &[&str]) -> bool {
    let lines: Vec<&str> = code
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let mentioning = lines.iter().filter(|line| mentions(line, topic)).count();
    mentioning * 100 > lines.len() * TOPIC_PERCENT
}

/// Whether a line holds one of the words, or its plural. `authTokens` mentions "auth" and "token",
/// and `author` neither.
fn mentions(line: &str, topic: &[&str]) -> bool {
    // Matches a whole run of letters, such as `setTimeout`.
    let whole_words = pattern!(r"[A-Za-z]+").find_iter(line);
    // Matches each part of a name in camel case, such as `auth` and `Tokens`.
    let word_parts = pattern!(r"[A-Z]?[a-z]+|[A-Z]+").find_iter(line);
    whole_words.chain(word_parts).any(|found| {
        let word = found.as_str().to_lowercase();
        let singular = word.strip_suffix('s').unwrap_or(&word);
        topic.contains(&singular)
    })
}

/// Whether more than half of the top-level declarations in a JavaScript, TypeScript or Rust file
/// are public.
fn is_mostly_exported(file_text: &str) -> bool {
    // Matches the keyword that starts a line such as `export const a` or `fn f()`. The group is set if it is public.
    let declaration = pattern!(
        r"(?m)^(?:(export|pub)|function|class|const|let|var|interface|type|async|fn|struct|enum)\b"
    );
    let mut total = 0;
    let mut exported = 0;
    for found in declaration.captures_iter(file_text) {
        total += 1;
        if found.get(1).is_some() {
            exported += 1;
        }
    }
    exported * 2 > total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complexity_sets_the_tier_and_adds_kinds() {
        for (complexity, category, tier, kind_count) in [
            (8, "trivial", Tier::Small, 1),
            (20, "simple", Tier::Small, 1),
            (21, "moderate", Tier::Medium, 2),
            (40, "moderate", Tier::Medium, 2),
            (70, "complex", Tier::Medium, 3),
            (71, "critical", Tier::Large, 5),
        ] {
            let team = Team::for_code(complexity, "", "");
            assert_eq!(team.category, category, "{complexity}");
            assert_eq!(team.tier, tier, "{complexity}");
            assert_eq!(team.kinds.len(), kind_count, "{complexity}");
        }
    }

    /// Returns the kinds of test for trivial code that makes up its whole file.
    fn kinds(code: &str) -> String {
        Team::for_code(1, code, code).kinds.join(" ")
    }

    #[test]
    fn topics_are_found_in_whole_words_on_lines_that_are_not_blank() {
        assert_eq!(kinds("check(authTokens)\n\n\n\nreturn\n"), "unit security");
        assert_eq!(kinds("setTimeout(f)\nx\ny"), "unit chaos");
        assert_eq!(kinds("author.block()"), "unit");
    }

    #[test]
    fn a_file_of_mostly_exports_gets_integration_tests() {
        assert_eq!(
            kinds("export const a = 1\nexport const b = 2\nconst c = 3"),
            "unit integration"
        );
    }
}
