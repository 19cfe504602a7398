//! Splits the text of a CODEOWNERS file into lines with patterns and owners, and into GitLab's sections.

use std::collections::HashMap;

use super::{Host, Line, globs};
use crate::text::pattern;

/// The lines of a CODEOWNERS file that have a pattern, and its sections.
pub struct Parsed {
    pub lines: Vec<Line>,
    /// For each section, whether its owners must approve. They always must in section 0, which has no heading.
    pub is_section_required: Vec<bool>,
}

/// The heading of a GitLab section.
struct Heading {
    /// Its name in lower case, since GitLab ignores the case of section names.
    name: String,
    is_optional: bool,
    /// The owners of those lines in the section that name none.
    default_owners: Vec<String>,
}

pub fn parse(text: &str, host: Host) -> Parsed {
    match host {
        Host::GitHub => parse_for_github(text),
        Host::GitLab => parse_for_gitlab(text),
    }
}

fn parse_for_github(text: &str) -> Parsed {
    let mut lines = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let words = split_words(line);
        let Some((pattern, owners)) = words.split_first() else {
            continue;
        };
        lines.push(Line {
            number,
            pattern: pattern.clone(),
            owners: owners.to_vec(),
            section: 0,
            is_exclusion: false,
            globs: check_github_owners(owners).and_then(|()| globs::for_github(pattern)),
        });
    }
    Parsed {
        lines,
        is_section_required: vec![true],
    }
}

/// Fails if an owner is malformed, for which GitHub skips the whole line.
fn check_github_owners(owners: &[String]) -> Result<(), String> {
    // Matches `@user`, `@org/team` and `name@example.com`.
    let valid = pattern!(r"^(@[\w.-]+(/[\w.-]+)?|[^@\s,]+@[^@\s,]+\.[^@\s,]+)$");
    match owners.iter().find(|owner| !valid.is_match(owner)) {
        Some(owner) => Err(format!(
            "`{}` is not @user, @org/team or an email address",
            owner.escape_default()
        )),
        None => Ok(()),
    }
}

fn parse_for_gitlab(text: &str) -> Parsed {
    let mut lines = Vec::new();
    let mut is_section_required = vec![true];
    let mut sections_by_name = HashMap::new();
    let mut section = 0;
    let mut default_owners = Vec::new();

    for (line, number) in text.lines().zip(1..) {
        if let Some(heading) = parse_heading(line) {
            // GitLab combines sections that have the same name. The result is optional only if all of them are.
            let next_section = is_section_required.len();
            section = *sections_by_name.entry(heading.name).or_insert(next_section);
            if section == next_section {
                is_section_required.push(false);
            }
            is_section_required[section] |= !heading.is_optional;
            default_owners = heading.default_owners;
            continue;
        }

        let words = split_words(line);
        let Some((pattern, owner_words)) = words.split_first() else {
            continue;
        };
        let excluded_pattern = pattern.strip_prefix('!');
        let owners = if excluded_pattern.is_some() {
            Vec::new()
        } else if owner_words.is_empty() {
            default_owners.clone()
        } else {
            gitlab_owners(owner_words)
        };
        lines.push(Line {
            number,
            pattern: pattern.clone(),
            owners,
            section,
            is_exclusion: excluded_pattern.is_some(),
            globs: globs::for_gitlab(excluded_pattern.unwrap_or(pattern)),
        });
    }
    Parsed {
        lines,
        is_section_required,
    }
}

fn parse_heading(line: &str) -> Option<Heading> {
    // Matches `[Docs]`, the optional `^[Docs]`, and `[Docs][2] @writers` with a number of approvals and default owners.
    let heading = pattern!(r"^\s*(?<optional>\^)?\[(?<name>[^\]]+)\](?:\[\d*\])?(?<owners>\s.*)?$")
        .captures(line)?;
    let owners = heading.name("owners").map_or("", |owners| owners.as_str());
    Some(Heading {
        name: heading["name"].to_lowercase(),
        is_optional: heading.name("optional").is_some(),
        default_owners: gitlab_owners(&split_words(owners)),
    })
}

/// Returns the words that can be owners. GitLab ignores a malformed owner, and keeps the rest of the line.
fn gitlab_owners(words: &[String]) -> Vec<String> {
    words
        .iter()
        .filter(|word| word.contains('@'))
        .cloned()
        .collect()
}

/// Splits a line into words, up to a comment. A space after a backslash is part of its word.
fn split_words(line: &str) -> Vec<String> {
    const ESCAPED_SPACE: &str = "\0";
    line.replace("\\ ", ESCAPED_SPACE)
        .split_ascii_whitespace()
        .take_while(|word| !word.starts_with('#'))
        .map(|word| word.replace(ESCAPED_SPACE, " "))
        .collect()
}
