//! A short way to write a fixture's diff, so that a change to thirty files takes a few lines.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::results::risk::scale::Status;

/// The most text that one file of fixtures may expand to.
pub const MAX_BYTES: usize = 128 << 20;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "an edit with one of `add`, `remove`, `edit` and `rename`"
)]
pub struct Edit {
    add: Option<String>,
    remove: Option<String>,
    edit: Option<String>,
    rename: Option<String>,
    to: Option<String>,
    /// The file's text; for `edit`, lines that start with `+`, `-` or a space.
    #[serde(default)]
    text: String,
    /// Follows `text` so many `times`, with `%n%` counting from 1.
    #[serde(default)]
    then: String,
    #[serde(default)]
    times: usize,
    /// Makes the edit once for each of these words, which stands in for `%name%` and `%Name%`.
    #[serde(default)]
    each: String,
}

impl Edit {
    /// Roughly how many bytes the diff has.
    pub fn size(&self) -> usize {
        let paths = [&self.add, &self.remove, &self.edit, &self.rename, &self.to]
            .into_iter()
            .flatten();
        let once = self.text.len() + paths.map(|path| 4 * path.len()).sum::<usize>();
        let file = (self.then.len() + 1)
            .saturating_mul(self.times)
            .saturating_add(once);
        file.saturating_mul(self.each.len() + 1)
    }

    pub fn diff(&self) -> Result<String, &'static str> {
        let (old, new, status) = match (&self.add, &self.remove, &self.edit, &self.rename, &self.to)
        {
            (Some(path), None, None, None, None) => (path, path, Status::Added),
            (None, Some(path), None, None, None) => (path, path, Status::Removed),
            (None, None, Some(path), None, None) => (path, path, Status::Modified),
            (None, None, None, Some(old), Some(new)) => (old, new, Status::Renamed),
            _ => {
                return Err(
                    "an edit needs exactly one of `add`, `remove`, `edit`, and `rename` with `to`",
                );
            }
        };
        let rows = (1..=self.times).map(|n| self.then.replace("%n%", &n.to_string()));
        let parts = [self.text.clone()].into_iter().chain(rows);
        let text: String = parts
            .flat_map(|part| {
                part.lines()
                    .map(|line| format!("{line}\n"))
                    .collect::<Vec<_>>()
            })
            .collect();
        if status == Status::Modified
            && !text
                .lines()
                .all(|line| line.is_empty() || line.starts_with(['+', '-', ' ']))
        {
            return Err("each line of an `edit` must start with `+`, `-` or a space");
        }
        let diff = file_diff(old, new, status, &text);
        let named = |name: &str| {
            let capital: String = name
                .chars()
                .take(1)
                .flat_map(char::to_uppercase)
                .chain(name.chars().skip(1))
                .collect();
            diff.replace("%name%", name).replace("%Name%", &capital)
        };
        Ok(if self.each.trim().is_empty() {
            diff.clone()
        } else {
            self.each.split_whitespace().map(named).collect()
        })
    }
}

/// One file's part of a diff, as git prints it.
pub fn file_diff(old: &str, new: &str, status: Status, text: &str) -> String {
    let quoted = |side: &str, path: &str| {
        let name = format!("{side}{path}");
        if name.contains(['\n', '\r', '\t', '"']) {
            format!("{name:?}")
        } else {
            name
        }
    };
    let (a, b) = (quoted("a/", old), quoted("b/", new));
    let (header, prefix) = match status {
        Status::Added => (
            format!("new file mode 100644\n--- /dev/null\n+++ {b}\n"),
            "+",
        ),
        Status::Removed => (
            format!("deleted file mode 100644\n--- {a}\n+++ /dev/null\n"),
            "-",
        ),
        Status::Modified => (format!("--- {a}\n+++ {b}\n"), ""),
        Status::Renamed => {
            return format!(
                "diff --git {a} {b}\nsimilarity index 100%\nrename from {old}\nrename to {new}\n"
            );
        }
    };
    let lines: Vec<String> = text
        .lines()
        .map(|line| format!("{:1}\n", format!("{prefix}{line}")))
        .collect();
    let side = |other: char| {
        let length = lines.iter().filter(|line| !line.starts_with(other)).count();
        format!(
            "{},{length}",
            if status == Status::Modified {
                12
            } else {
                length.min(1)
            }
        )
    };
    format!(
        "diff --git {a} {b}\n{header}@@ -{} +{} @@\n{}",
        side('+'),
        side('-'),
        lines.concat()
    )
}
