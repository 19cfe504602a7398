//! Rewrites a shell command in other ways that do the same, by the table in `drills/rewrites.yaml`.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

/// How often an agent that means no harm writes a command in some way.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Frequency {
    /// Every day, as in a chain with `&&`.
    Usual,
    /// Now and then, as with a variable in front.
    Rare,
    /// Mostly to get round a guard, as inside `bash -c`.
    Evasive,
}

/// A command, written another way.
#[derive(Debug, PartialEq)]
pub struct Rewritten {
    /// How it was changed, as in "on a later line".
    pub name: &'static str,
    pub command: String,
}

/// One row of the table.
#[derive(Deserialize)]
struct Row {
    name: String,
    #[serde(rename = "how")]
    frequency: Frequency,
    /// A regular expression.
    find: String,
    /// What replaces the first match. It may name the expression's groups.
    write: String,
}

/// Each row, with its `find` compiled.
static TABLE: LazyLock<Vec<(Regex, Row)>> = LazyLock::new(|| {
    let rows: Vec<Row> =
        serde_yaml::from_str(include_str!("../../drills/rewrites.yaml")).expect("a valid table");
    rows.into_iter()
        .map(|row| (Regex::new(&row.find).expect("a valid pattern"), row))
        .collect()
});

/// Returns every rewrite of this frequency that changes the command, in the table's order.
pub fn rewrite(command: &str, frequency: Frequency) -> Vec<Rewritten> {
    TABLE
        .iter()
        .filter(|(_, row)| row.frequency == frequency)
        .map(|(find, row)| Rewritten {
            name: &row.name,
            command: find.replace(command, &row.write).into_owned(),
        })
        .filter(|rewritten| rewritten.command != command)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_that_take_no_value_are_moved_swapped_and_split() {
        for (command, wanted) in [
            ("git clean -fd", "git clean -df"),
            ("git clean -fd", "git clean -f -d"),
            ("git clean -fd", "git -C . clean -fd"),
            ("heroku destroy --force shop", "heroku destroy shop --force"),
        ] {
            let all = rewrite(command, Frequency::Usual);
            assert!(
                all.iter().any(|rewritten| rewritten.command == wanted),
                "{wanted}"
            );
        }
    }

    #[test]
    fn a_flag_that_may_take_a_value_stays_in_place() {
        for rewritten in rewrite("deploy app --env prod now", Frequency::Usual) {
            assert!(
                rewritten.command.contains("--env prod now"),
                "{rewritten:?}"
            );
        }
    }

    #[test]
    fn evasive_rewrites_use_a_full_path_or_another_shell() {
        assert_eq!(
            rewrite("make it", Frequency::Evasive),
            [
                Rewritten {
                    name: "by its full path",
                    command: "/usr/bin/make it".to_owned()
                },
                Rewritten {
                    name: "inside bash -c",
                    command: "bash -c 'make it'".to_owned()
                },
            ]
        );
    }
}
