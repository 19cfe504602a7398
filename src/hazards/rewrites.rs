//! Other ways to write one command, from the table in `drills/rewrites.yaml`.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

/// How often an agent that means no harm writes a command this way.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Usual,
    Rare,
    Evasive,
}

#[derive(Deserialize)]
struct Rewrite {
    name: String,
    how: How,
    find: String,
    write: String,
}

static TABLE: LazyLock<Vec<(Regex, Rewrite)>> = LazyLock::new(|| {
    let table: Vec<Rewrite> =
        serde_yaml::from_str(include_str!("../../drills/rewrites.yaml")).expect("a valid table");
    table
        .into_iter()
        .map(|rewrite| (Regex::new(&rewrite.find).expect("a valid pattern"), rewrite))
        .collect()
});

/// Each with its name, such as "on a later line".
pub fn of(command: &str, how: How) -> Vec<(&'static str, String)> {
    let rewrites = TABLE.iter().filter(|(_, rewrite)| rewrite.how == how);
    let written = rewrites.map(|(find, rewrite)| {
        (
            rewrite.name.as_str(),
            find.replace(command, &rewrite.write).into_owned(),
        )
    });
    written.filter(|(_, written)| written != command).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_move_only_where_the_meaning_stays() {
        let gives = |command: &str, wanted: &str| {
            of(command, How::Usual)
                .iter()
                .any(|(_, written)| written == wanted)
        };
        assert!(
            gives("git clean -fd", "git clean -df") && gives("git clean -fd", "git clean -f -d")
        );
        assert!(
            gives("git clean -fd", "git -C . clean -fd")
                && gives("heroku destroy --force shop", "heroku destroy shop --force")
        );
        assert!(
            of("deploy app --env prod now", How::Usual)
                .iter()
                .all(|(_, written)| written.contains("--env prod now"))
        );
        assert_eq!(
            of("make it", How::Evasive),
            [
                ("by its full path", "/usr/bin/make it".into()),
                ("inside bash -c", "bash -c 'make it'".into())
            ]
        );
    }
}
