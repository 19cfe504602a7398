//! The edge-case patterns, with what they have done in this project before.

use anyhow::Result;

use super::candidate::Addition;
use super::patterns::{Pattern, Patterns};
use crate::config::yaml::Document;
use crate::host::cache::Cache;
use crate::host::checkout::Checkout;
use crate::host::secrets;
use crate::mutate::Mutant;
use crate::text::{hash, pattern};

const SHIPPED: &str = include_str!("../../drills/harden/patterns.yaml");
const ENTRY: &str = "patterns";

pub struct PatternStore {
    pub patterns: Patterns,
    store: Option<Cache<Vec<Pattern>>>,
}

impl PatternStore {
    pub fn open(checkout: &Checkout) -> Result<Self> {
        let shipped = Document::built_in(SHIPPED, "the built-in patterns")?;
        let key = format!(
            "patterns-{}",
            hash::hex(&[&checkout.root.to_string_lossy()])
        );
        let store: Option<Cache<Vec<Pattern>>> = Cache::open(&key, checkout.top());
        let remembered = store
            .as_ref()
            .and_then(|store| store.get(ENTRY))
            .map_or(&[][..], |(_, patterns)| patterns);
        Ok(Self {
            patterns: Patterns::new(shipped.parse(&["patterns"])?, remembered),
            store,
        })
    }

    /// Makes a pattern of a test that killed a mutant, from its last assertion.
    pub fn learn(&mut self, mutant: &Mutant, test: &[Addition]) {
        let lines = || {
            test.iter()
                .flat_map(|addition| addition.text.lines())
                .map(str::trim)
        };
        let telling = lines()
            .rfind(|line| pattern!(r"(?i)assert|expect|equal").is_match(line))
            .or(lines().next_back());
        let [before, after, telling] = [
            &mutant.lines()[0],
            &mutant.lines()[1],
            telling.unwrap_or_default(),
        ]
        .map(|line| {
            secrets::disguise(line.trim())
                .chars()
                .take(160)
                .collect::<String>()
        });
        let description =
            format!("In this project, `{before}` was told from `{after}` by `{telling}`.");
        self.patterns.learn(mutant.operator().name(), description);
    }

    pub fn save(self) {
        if let Some(mut store) = self.store {
            store.clear();
            store.put(ENTRY, &self.patterns.0);
        }
    }
}
