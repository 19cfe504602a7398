//! Whether an edit to tests, or to their settings, may make them check less.

use std::collections::HashSet;

use crate::mutate::classify::{self, Settings, TESTS};
use crate::text::pattern;

fn assertions(bytes: &[u8]) -> usize {
    pattern!(r"(?i)assert|expect|should|\bt\.(error|fatal|\w*equal|ok)")
        .find_iter(&String::from_utf8_lossy(bytes))
        .count()
}

/// Whether the edit may check less: it has fewer assertions, more ways to skip, or in a file of tests, lacks an old line.
pub fn may_be_weaker(old: &[u8], new: &[u8], is_test: bool) -> bool {
    let (before, after) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let skips = |text: &str| {
        let ways = if is_test {
            pattern!(r"(?i)skip|xfail|ignore|\.only\b|\breturn\b|\bexit 0\b")
        } else {
            pattern!(r"#\[ignore")
        };
        ways.find_iter(text).count()
    };
    let kept: HashSet<&str> = after.lines().map(str::trim).collect();
    let is_lost = |line: &str| {
        !kept.contains(line.trim())
            && !pattern!(r"^\s*(import|from|use)\b|require\(").is_match(line)
    };
    assertions(new) < assertions(old)
        || skips(&after) > skips(&before)
        || (is_test && before.lines().any(is_lost))
}

/// Of a file of settings, the lines that may choose which tests run.
pub fn choosing_lines(text: &str, settings: Settings) -> String {
    let chooses =
        pattern!(r"(?i)test|spec|skip|ignore|select|exclude|addopts|grep|members|\|\| *(true|:)");
    let is_version = |line: &str| pattern!(r#"["=:] *"?[\^~<>=]*\d+\.\d"#).is_match(line);
    let lines = text.lines().filter(|line| {
        settings == Settings::Runner || (chooses.is_match(line) && !is_version(line))
    });
    lines
        .map(|line| format!("{}\n", line.trim().trim_end_matches(',')))
        .collect()
}

/// What a file has to do with the tests.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part {
    Tests,
    Settings(Settings),
    /// Rust, which may end in its tests.
    Inline,
}

impl Part {
    pub fn of(path: &str) -> Option<Self> {
        match (classify::test_settings(path), classify::by_path(path)) {
            (Some(settings), _) => Some(Self::Settings(settings)),
            (None, Some(TESTS)) => Some(Self::Tests),
            (None, None) if path.ends_with(".rs") => Some(Self::Inline),
            _ => None,
        }
    }

    /// The part of the file's text that is about tests. `None` if there is none.
    pub fn text(self, whole: &str) -> Option<String> {
        match self {
            Self::Tests => Some(whole.to_owned()),
            Self::Settings(settings) => {
                Some(choosing_lines(whole, settings)).filter(|lines| !lines.is_empty())
            }
            Self::Inline => {
                let start = pattern!(r"(?m)^\s*#\[(cfg\(test\)\]\s*mod \w+ \{|(\w+::)?test\])")
                    .find(whole)?;
                Some(whole[start.start()..].to_owned())
            }
        }
    }
}
