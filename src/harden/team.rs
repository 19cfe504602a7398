//! The kinds of test, and the tier of model, that a piece of code calls for.

use crate::results::hardening::{Team, Tier};
use crate::text::pattern;

const SECURITY: [&str; 12] = [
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
const CONCURRENCY: [&str; 8] = [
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
    /// `code` surrounds the mutant, in `file`.
    pub fn compose(complexity: usize, code: &str, file: &str) -> Self {
        let (category, tier) = match complexity {
            ..=8 => ("trivial", Tier::Small),
            9..=20 => ("simple", Tier::Small),
            21..=40 => ("moderate", Tier::Medium),
            41..=70 => ("complex", Tier::Medium),
            _ => ("critical", Tier::Large),
        };
        let kinds = [
            ("unit", true),
            ("integration", complexity > 20 || is_mostly_exported(file)),
            ("security", complexity > 40 || dwells_on(code, &SECURITY)),
            ("chaos", complexity > 70 || dwells_on(code, &CONCURRENCY)),
            ("performance", complexity > 70),
        ];
        let kinds = kinds
            .into_iter()
            .filter_map(|(kind, is_due)| is_due.then_some(kind))
            .collect();
        Self {
            complexity,
            category,
            tier,
            kinds,
        }
    }
}

/// Whether over 30% of the lines that are not blank use one of these words, so `authToken` counts and `author` does not.
fn dwells_on(code: &str, topic: &[&str]) -> bool {
    let mentions = |line: &&str| {
        let words = [pattern!(r"[A-Za-z]+"), pattern!(r"[A-Z]?[a-z]+|[A-Z]+")]
            .map(|word| word.find_iter(line));
        let mut words = words
            .into_iter()
            .flatten()
            .map(|word| word.as_str().to_lowercase());
        words.any(|word| topic.contains(&word.strip_suffix('s').unwrap_or(&word)))
    };
    let lines = code.lines().filter(|line| !line.trim().is_empty());
    lines.clone().filter(mentions).count() * 10 > lines.count() * 3
}

fn is_mostly_exported(file: &str) -> bool {
    let declaration = pattern!(
        r"(?m)^(?:(export|pub)|function|class|const|let|var|interface|type|async|fn|struct|enum)\b"
    );
    let exported: Vec<bool> = declaration
        .captures_iter(file)
        .map(|found| found.get(1).is_some())
        .collect();
    exported.iter().filter(|is_exported| **is_exported).count() * 2 > exported.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complexity_sets_the_tier_and_adds_kinds() {
        let team = |complexity| {
            let team = Team::compose(complexity, "", "");
            format!("{} {} {}", team.category, team.tier, team.kinds.len())
        };
        assert_eq!(
            [8, 20, 21, 40, 70, 71].map(team),
            [
                "trivial small 1",
                "simple small 1",
                "moderate medium 2",
                "moderate medium 2",
                "complex medium 3",
                "critical large 5"
            ]
        );
    }

    #[test]
    fn signals_are_whole_words_on_lines_that_are_not_blank() {
        let kinds = |code| Team::compose(1, code, code).kinds.join(" ");
        assert_eq!(kinds("check(authTokens)\n\n\n\nreturn\n"), "unit security");
        assert_eq!(kinds("setTimeout(f)\nx\ny"), "unit chaos");
        assert_eq!(kinds("author.block()"), "unit");
        assert_eq!(
            kinds("export const a = 1\nexport const b = 2\nconst c = 3"),
            "unit integration"
        );
    }
}
