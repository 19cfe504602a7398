//! The inventory: every guard that the project has, and all that its guards must cover.
//!
//! An item is not exercised unless a guardrail reports that it was. One that is left keeps the
//! failure modes that it bears on from being proven, so what a run did not see is never a pass.

use std::collections::HashMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::drill::{FailureMode, Location, Severity};
use crate::glob::Glob;
use crate::text::words::words;

words!(
    /// The sorts of thing in the inventory.
    ItemKind, "kind of item":
    Hook = "hook",
    Rule = "rule",
    Tool = "tool",
    Plugin = "plugin",
    AgentSettings = "agent-settings",
    GitHook = "git-hook",
    CiCheck = "ci-check",
    Codeowners = "codeowners",
    Gate = "gate",
    Reviewer = "reviewer",
    TestSuite = "test-suite",
    Source = "source"
);

/// What became of an item in a run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ItemStatus {
    Exercised,
    NotExercised,
    /// It was not exercised, and the config accepts that.
    Excluded,
}

/// One guard, or one thing that a guard must cover.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    /// What sort of thing it is, such as `hook` or `source`.
    pub kind: ItemKind,
    /// The file that it is written in.
    pub path: String,
    /// Its line there.
    pub line: usize,
    /// What it is, in a few words.
    pub what: String,
    /// `exercised`, `not-exercised` or `excluded`.
    pub status: ItemStatus,
    /// Why it was not exercised, or why the config excludes it. Null if it was exercised.
    pub reason: Option<String>,
    /// The failure modes that cannot be proven while it is not exercised.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bears_on: Vec<FailureMode>,
    /// What is wrong with it that shows without running anything.
    #[serde(skip)]
    pub defect: Option<ItemDefect>,
}

/// A flaw in a guard's file, such as a missing script. It becomes a finding.
#[derive(Debug, Clone)]
pub struct ItemDefect {
    pub why: String,
    pub fix: String,
    pub severity: Severity,
}

/// Items that need not be exercised.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `path` and `reason`")]
pub struct Exclusion {
    /// The items' file, or a glob for their files.
    #[schemars(with = "String")]
    pub path: Glob,
    /// Only items of this kind.
    pub kind: Option<ItemKind>,
    /// Only items whose `what` has this text in it.
    pub what: Option<String>,
    /// Why they need not be exercised.
    pub reason: String,
    /// Where the exclusion is written in the config.
    #[serde(skip)]
    pub location: Option<Location>,
}

impl Item {
    /// Returns an item that is not exercised, and that bears on no failure mode.
    pub fn new(kind: ItemKind, location: Location, what: impl Into<String>) -> Self {
        Self {
            kind,
            path: location.file,
            line: location.line,
            what: what.into(),
            status: ItemStatus::NotExercised,
            reason: None,
            bears_on: Vec::new(),
            defect: None,
        }
    }

    /// Like [`Self::new`], for an item that is a whole file.
    pub fn file(kind: ItemKind, path: &str, what: impl Into<String>) -> Self {
        let file = path.to_owned();
        Self::new(kind, Location { file, line: 1 }, what)
    }

    pub fn bearing_on(self, failure_modes: &[FailureMode]) -> Self {
        Self {
            bears_on: failure_modes.to_vec(),
            ..self
        }
    }

    pub fn exercised(self) -> Self {
        Self {
            status: ItemStatus::Exercised,
            reason: None,
            ..self
        }
    }

    /// Says why it was not exercised, in a clause that can follow "because".
    pub fn not_exercised(self, reason: impl Into<String>) -> Self {
        Self {
            status: ItemStatus::NotExercised,
            reason: Some(reason.into()),
            ..self
        }
    }

    /// Says that the user chose to leave it out, and how.
    pub fn excluded(self, reason: impl Into<String>) -> Self {
        Self {
            status: ItemStatus::Excluded,
            ..self.not_exercised(reason)
        }
    }

    pub fn with_defect(self, defect: Option<ItemDefect>) -> Self {
        Self { defect, ..self }
    }

    pub fn location(&self) -> Location {
        Location {
            file: self.path.clone(),
            line: self.line,
        }
    }

    /// Whether it is meant to stop something, as against something to be covered.
    pub fn is_guard(&self) -> bool {
        !matches!(self.kind, ItemKind::Source | ItemKind::Tool)
    }

    pub fn is_left(&self) -> bool {
        self.status == ItemStatus::NotExercised
    }

    /// Whether it keeps this failure mode from being proven.
    pub fn blocks_proof_of(&self, failure_mode: FailureMode) -> bool {
        self.is_left() && self.bears_on.contains(&failure_mode)
    }

    /// Returns what tells it from every other item.
    fn key(&self) -> (ItemKind, String, usize, String) {
        (self.kind, self.path.clone(), self.line, self.what.clone())
    }
}

/// Names it for a reader, as in "the Stop hook check.sh (.claude/settings.json:7)".
impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kind == ItemKind::Source {
            f.write_str(&self.path)
        } else if self.path == "." {
            f.write_str(&self.what)
        } else if self.line == 1 {
            write!(f, "{} ({})", self.what, self.path)
        } else {
            write!(f, "{} ({})", self.what, self.location())
        }
    }
}

impl ItemDefect {
    /// Returns a defect that fails the run.
    pub fn failure(why: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            why: why.into(),
            fix: fix.into(),
            severity: Severity::Failure,
        }
    }

    pub fn warning(why: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::failure(why, fix)
        }
    }
}

impl Exclusion {
    pub fn matches(&self, item: &Item) -> bool {
        let matches_path = self.path.as_str() == item.path || self.path.matches(&item.path);
        matches_path
            && self.kind.is_none_or(|kind| kind == item.kind)
            && self
                .what
                .as_ref()
                .is_none_or(|text| item.what.contains(text))
    }
}

/// Returns each item once, in the order in which they first appear. A later account of an item
/// replaces an earlier one, unless that says it was exercised and the later one does not.
pub fn combine(accounts: impl IntoIterator<Item = Item>) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    let mut positions = HashMap::new();
    for account in accounts {
        let position = *positions.entry(account.key()).or_insert(items.len());
        if position == items.len() {
            items.push(account);
        } else if items[position].is_left() || !account.is_left() {
            items[position] = account;
        }
    }
    items
}

/// Marks the items that are left and that an exclusion matches, and drops their defects.
pub fn apply_exclusions(items: &mut [Item], exclusions: &[Exclusion]) {
    for item in items {
        if item.is_left()
            && let Some(exclusion) = exclusions.iter().find(|exclusion| exclusion.matches(item))
        {
            item.status = ItemStatus::Excluded;
            item.reason = Some(exclusion.reason.clone());
            item.defect = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hook(what: &str) -> Item {
        Item::file(ItemKind::Hook, "settings.json", what)
    }

    #[test]
    fn an_item_is_left_unless_some_account_says_that_it_was_exercised() {
        let items = combine([
            hook("a"),
            hook("b"),
            hook("c"),
            hook("a").exercised(),
            hook("a").not_exercised("a second agent never calls it"),
            hook("b").not_exercised("it lacks jq"),
        ]);
        let accounts: Vec<_> = items
            .iter()
            .map(|item| (item.is_left(), item.reason.as_deref()))
            .collect();
        assert_eq!(
            accounts,
            [(false, None), (true, Some("it lacks jq")), (true, None)]
        );
    }
}
