//! Reads what GitHub requires before a merge into the default branch.
//!
//! No file of a repository shows that, so the user exports it with `gh api`. Three sorts of export
//! are understood: the list of rules that apply to a branch, whole rulesets, and classic branch
//! protection.

use anyhow::Result;
use serde_json::Value;

use crate::config::text::Text;
use crate::config::values::Strings;
use crate::config::{Context, Entry};
use crate::drill::Location;
use crate::glob::Glob;

/// The command that exports a branch's rules, quoted for use in a message.
pub const EXPORT_COMMAND: &str = "`gh api repos/OWNER/REPO/rules/branches/BRANCH`";
const MAX_EXPORT_MIB: u64 = 4;

/// What must happen before a pull request can be merged into a branch.
#[derive(Debug, Default, PartialEq)]
pub struct Protection {
    pub branch: String,
    /// Whether the code owners of the changed files must approve.
    pub requires_code_owners: bool,
    /// The names of the status checks that must pass.
    pub required_checks: Vec<String>,
    /// The first exported file, for findings to point at.
    pub location: Option<Location>,
}

/// An export has none of the shapes that GitHub gives to a branch's rules. It may be an error, such
/// as "Not Found".
#[derive(Debug, PartialEq)]
struct UnknownShape;

/// Reads the files that an entry names under `protection`, or returns `None` if it names none.
/// GitHub enforces rulesets and classic protection together, so there may be a file of each, and
/// their requirements add up.
pub fn read(
    files: Option<Strings>,
    entry: &Entry,
    context: &Context,
) -> Result<Option<Protection>> {
    let files = files.map(|files| files.0).unwrap_or_default();
    let Some(first_file) = files.first() else {
        return Ok(None);
    };
    let mut protection = Protection {
        branch: match &context.checkout.repo {
            Some(repo) => repo.default_branch(),
            None => "main".to_owned(),
        },
        location: Some(Location {
            file: first_file.clone(),
            line: 1,
        }),
        ..Protection::default()
    };

    for file in &files {
        let text = Text::read(&context.checkout.root.join(file), file, MAX_EXPORT_MIB)?;
        let export = parse_pages(&text)?;

        if let Some(branch) = exported_branch(&export)
            && branch != protection.branch
        {
            let cause = format!(
                "{file} is about the branch {branch}, but the default branch is {}",
                protection.branch
            );
            return Err(entry.error("protection", cause));
        }
        protection.add_export(&export).map_err(|UnknownShape| {
            let cause = format!("{file} holds neither a branch's rules nor its protection; write it with {EXPORT_COMMAND}");
            entry.error("protection", cause)
        })?;
    }
    Ok(Some(protection))
}

/// Parses an export. `gh api --paginate` may write one JSON list after another, and those become
/// one list of lists.
fn parse_pages(text: &Text) -> Result<Value> {
    let pages: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(&text.content)
        .into_iter()
        .collect();
    match pages {
        Ok(pages) if pages.len() > 1 => Ok(Value::Array(pages)),
        // The usual reader gives a better error, with the file's name and line.
        _ => text.json(),
    }
}

/// Returns the branch that an export is about. Only classic protection says so, in a `url` that
/// ends with `/branches/NAME/protection`.
fn exported_branch(export: &Value) -> Option<&str> {
    let (_, rest) = export["url"].as_str()?.split_once("/branches/")?;
    rest.strip_suffix("/protection")
}

impl Protection {
    /// Adds the requirements in an export, or in a part of one.
    fn add_export(&mut self, export: &Value) -> Result<(), UnknownShape> {
        let is_ruleset = export["rules"].is_array();
        let is_rule = export["type"].is_string();

        if let Value::Array(items) = export {
            for item in items {
                self.add_export(item)?;
            }
        } else if is_ruleset {
            if ruleset_applies(export, &self.branch) {
                self.add_export(&export["rules"])?;
            }
        } else if is_rule {
            let parameters = &export["parameters"];
            self.requires_code_owners |= parameters["require_code_owner_review"] == true;
            self.add_required_checks(&parameters["required_status_checks"]);
        } else if is_classic_protection(export) {
            self.requires_code_owners |=
                export["required_pull_request_reviews"]["require_code_owner_reviews"] == true;
            // GitHub lists the checks as objects under `checks`, and by name under the older
            // `contexts`.
            self.add_required_checks(&export["required_status_checks"]["checks"]);
            self.add_required_checks(&export["required_status_checks"]["contexts"]);
        } else {
            return Err(UnknownShape);
        }
        Ok(())
    }

    /// Adds a list of status checks, each of which is a name or an object with its name under
    /// `context`.
    fn add_required_checks(&mut self, checks: &Value) {
        for check in list_items(checks) {
            if let Some(name) = check["context"].as_str().or(check.as_str()) {
                self.required_checks.push(name.to_owned());
            }
        }
    }
}

/// Whether this is GitHub's answer about classic branch protection. For a branch without any, that
/// is an error message.
fn is_classic_protection(export: &Value) -> bool {
    let keys = [
        "required_pull_request_reviews",
        "required_status_checks",
        "enforce_admins",
    ];
    keys.iter().any(|key| export.get(key).is_some()) || export["message"] == "Branch not protected"
}

/// Whether GitHub enforces the ruleset on the default branch. One that is disabled, or only being
/// evaluated, requires nothing.
fn ruleset_applies(ruleset: &Value, default_branch: &str) -> bool {
    let patterns = &ruleset["conditions"]["ref_name"];
    ruleset["enforcement"] == "active"
        && matches_default_branch(&patterns["include"], default_branch)
        && !matches_default_branch(&patterns["exclude"], default_branch)
}

/// Whether one of a ruleset's patterns matches. GitHub matches them against the full name of the
/// ref, and has two special ones that start with `~`.
fn matches_default_branch(patterns: &Value, default_branch: &str) -> bool {
    let full_name = format!("refs/heads/{default_branch}");
    list_items(patterns)
        .iter()
        .filter_map(Value::as_str)
        .any(|pattern| {
            ["~ALL", "~DEFAULT_BRANCH"].contains(&pattern)
                || Glob::new(pattern).is_ok_and(|glob| glob.matches(&full_name))
        })
}

/// Returns the items of a JSON list, and nothing for any other value.
fn list_items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Returns what an export requires of the branch `main`.
    fn read_export(export: &Value) -> Result<Protection, UnknownShape> {
        let mut protection = Protection {
            branch: "main".to_owned(),
            ..Protection::default()
        };
        protection.add_export(export)?;
        Ok(protection)
    }

    /// Returns rules that require the code owners' review and the status check `test`.
    fn rules() -> Value {
        json!([
            { "type": "pull_request", "parameters": { "require_code_owner_review": true } },
            { "type": "required_status_checks", "parameters": { "required_status_checks": [{ "context": "test" }] } },
        ])
    }

    fn ruleset(enforcement: &str, branch_pattern: &str) -> Value {
        json!({
            "enforcement": enforcement,
            "conditions": { "ref_name": { "include": [branch_pattern] } },
            "rules": rules(),
        })
    }

    fn page_requiring(check: &str) -> Value {
        json!([{ "type": "a", "parameters": { "required_status_checks": [{ "context": check }] } }])
    }

    #[test]
    fn pages_add_up() {
        let pages = format!("{}{}", page_requiring("a"), page_requiring("b"));
        let text = Text::from_reader(pages.as_bytes(), "f", 1).unwrap();
        let protection = read_export(&parse_pages(&text).unwrap()).unwrap();
        assert_eq!(protection.required_checks, ["a", "b"]);
    }

    #[test]
    fn each_sort_of_export_gives_the_same_requirements() {
        let classic = json!({
            "required_status_checks": { "contexts": ["test"] },
            "required_pull_request_reviews": { "require_code_owner_reviews": true },
        });
        for export in [
            rules(),
            classic,
            ruleset("active", "~DEFAULT_BRANCH"),
            json!([ruleset("active", "refs/heads/m*")]),
        ] {
            let protection = read_export(&export).unwrap();
            assert!(protection.requires_code_owners, "{export}");
            assert_eq!(protection.required_checks, ["test"], "{export}");
        }
    }

    #[test]
    fn only_an_active_ruleset_for_the_branch_requires_anything() {
        for export in [
            ruleset("evaluate", "~ALL"),
            ruleset("active", "refs/heads/next"),
            json!([]),
            json!({ "message": "Branch not protected" }),
        ] {
            let protection = read_export(&export).unwrap();
            assert!(!protection.requires_code_owners, "{export}");
            assert!(protection.required_checks.is_empty(), "{export}");
        }
    }

    #[test]
    fn an_error_or_a_ruleset_without_its_rules_is_refused() {
        for export in [
            json!([{ "id": 1, "enforcement": "active" }]),
            json!({ "message": "Not Found" }),
        ] {
            assert_eq!(read_export(&export), Err(UnknownShape), "{export}");
        }
    }
}
