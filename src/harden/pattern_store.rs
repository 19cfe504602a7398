//! Keeps the edge-case patterns in the cache between runs, with how well each has done in this
//! project.
//!
//! A pattern is an edge case that a prompt suggests to a model that writes tests. It does well if
//! the test then kills (fails on) the mutant, which is a small planted bug.

use anyhow::Result;

use super::addition::Addition;
use super::patterns::{Pattern, Patterns};
use crate::config::yaml::Document;
use crate::host::cache::Cache;
use crate::host::checkout::Checkout;
use crate::host::secrets;
use crate::mutate::Mutant;
use crate::text::{hash, pattern};

const BUILT_IN_PATTERNS: &str = include_str!("../../drills/harden/patterns.yaml");
/// The id of the cache's only entry, which holds all of the patterns.
const CACHE_ENTRY: &str = "patterns";
/// The most characters of a line of code that a learned pattern quotes.
const MAX_QUOTE_LENGTH: usize = 160;

/// One project's patterns, and the cache that they came from.
pub struct PatternStore {
    pub patterns: Patterns,
    /// `None` if there is no place for a cache. Nothing is then remembered.
    cache: Option<Cache<Vec<Pattern>>>,
}

impl PatternStore {
    /// Loads the built-in patterns, and what earlier runs in this checkout saved.
    pub fn open(checkout: &Checkout) -> Result<Self> {
        let document = Document::built_in(BUILT_IN_PATTERNS, "the built-in patterns")?;
        let project_hash = hash::hex(&[&checkout.root.to_string_lossy()]);
        let cache: Option<Cache<Vec<Pattern>>> =
            Cache::open(&format!("patterns-{project_hash}"), checkout.top());
        let saved = match cache.as_ref().and_then(|cache| cache.get(CACHE_ENTRY)) {
            Some((_, patterns)) => patterns.as_slice(),
            None => &[],
        };
        let patterns = Patterns::new(document.parse(&["patterns"])?, saved);
        Ok(Self { patterns, cache })
    }

    /// Learns a pattern from a test that killed a mutant. It quotes the mutant's edit and the
    /// test's last assertion.
    pub fn learn(&mut self, mutant: &Mutant, test: &[Addition]) {
        let [before, after] = mutant.line_before_and_after();
        let description = format!(
            "In this project, the change from `{}` to `{}` was caught by `{}`.",
            quote(&before),
            quote(&after),
            quote(last_assertion(test))
        );
        self.patterns.learn(mutant.operator().name(), description);
    }

    /// Replaces what the cache holds with the current patterns.
    pub fn save(self) {
        if let Some(mut cache) = self.cache {
            cache.clear();
            cache.put(CACHE_ENTRY, &self.patterns.all);
        }
    }
}

/// Returns the last line of a test that looks like an assertion, or else its last line.
fn last_assertion(test: &[Addition]) -> &str {
    let lines: Vec<&str> = test
        .iter()
        .flat_map(|addition| addition.text.lines())
        .collect();
    // Matches lines such as `assert total == 3`, `expect(total).toBe(3)` and `t.equal(total, 3)`.
    let assertion = pattern!(r"(?i)assert|expect|equal");
    lines
        .iter()
        .rfind(|line| assertion.is_match(line))
        .or(lines.last())
        .copied()
        .unwrap_or_default()
}

/// Returns a line of code as a prompt may show it: trimmed, with stand-ins for its secrets, and cut
/// short.
fn quote(line: &str) -> String {
    secrets::disguise(line.trim())
        .chars()
        .take(MAX_QUOTE_LENGTH)
        .collect()
}
