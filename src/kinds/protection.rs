//! What GitHub requires before a merge, from the rulesets or branch protection that the user exports with `gh api`.

use anyhow::Result;
use serde_json::Value;

use crate::config::text::Text;
use crate::config::values::Strings;
use crate::config::{Context, Entry};
use crate::drill::Location;
use crate::glob::Glob;

pub const EXPORT: &str = "`gh api repos/OWNER/REPO/rules/branches/BRANCH`";
const LIMIT_MIB: u64 = 4;

#[derive(Debug, Default, PartialEq)]
pub struct Protection {
    pub branch: String,
    pub needs_owners: bool,
    /// The names of the status checks that must pass.
    pub checks: Vec<String>,
    pub location: Option<Location>,
}

/// Rulesets and branch protection add up, so there may be a file of each.
pub fn read(
    files: Option<Strings>,
    entry: &Entry,
    context: &Context,
) -> Result<Option<Protection>> {
    let Some(Strings(files)) = files.filter(|files| !files.0.is_empty()) else {
        return Ok(None);
    };
    let branch = context
        .checkout
        .repo
        .as_ref()
        .map_or("main".to_owned(), |repo| repo.default_branch());
    let location = Some(Location {
        file: files[0].clone(),
        line: 1,
    });
    let mut protection = Protection {
        branch,
        location,
        ..Protection::default()
    };
    for name in files {
        let export = pages(&Text::read(
            &context.checkout.root.join(&name),
            &name,
            LIMIT_MIB,
        )?)?;
        if let Some(other) = branch_of(&export).filter(|other| *other != protection.branch) {
            let cause = format!(
                "{name} is about the branch {other}, and the default branch is {}",
                protection.branch
            );
            return Err(entry.error("protection", cause));
        } else if !protection.add(&export) {
            let cause = format!(
                "{name} holds neither a branch's rules nor its protection; write it with {EXPORT}"
            );
            return Err(entry.error("protection", cause));
        }
    }
    Ok(Some(protection))
}

/// `gh api --paginate` may write one list after another.
fn pages(text: &Text) -> Result<Value> {
    match serde_json::Deserializer::from_str(&text.content)
        .into_iter()
        .collect::<Result<Vec<Value>, _>>()
    {
        Ok(pages) if pages.len() > 1 => Ok(Value::Array(pages)),
        _ => text.json(),
    }
}

/// Only an export of branch protection says which branch it is about.
fn branch_of(export: &Value) -> Option<&str> {
    export["url"]
        .as_str()?
        .split_once("/branches/")?
        .1
        .strip_suffix("/protection")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Protection {
    /// Returns whether the value has a shape that GitHub gives.
    fn add(&mut self, value: &Value) -> bool {
        if let Value::Array(items) = value {
            items.iter().all(|item| self.add(item))
        } else if value["rules"].is_array() {
            !self.is_bound_by(value) || self.add(&value["rules"])
        } else if value["type"].is_string() {
            self.needs_owners |= value["parameters"]["require_code_owner_review"] == true;
            self.require(&value["parameters"]["required_status_checks"]);
            true
        } else {
            self.needs_owners |=
                value["required_pull_request_reviews"]["require_code_owner_reviews"] == true;
            self.require(&value["required_status_checks"]["checks"]);
            self.require(&value["required_status_checks"]["contexts"]);
            let keys = [
                "required_pull_request_reviews",
                "required_status_checks",
                "enforce_admins",
            ];
            keys.iter().any(|key| value.get(key).is_some())
                || value["message"] == "Branch not protected"
        }
    }

    fn require(&mut self, checks: &Value) {
        let names = items(checks).filter_map(|check| check["context"].as_str().or(check.as_str()));
        self.checks.extend(names.map(str::to_owned));
    }

    /// A ruleset that is only evaluated, or is for other branches, requires nothing.
    fn is_bound_by(&self, ruleset: &Value) -> bool {
        let reference = format!("refs/heads/{}", self.branch);
        let names = |list: &str| {
            items(&ruleset["conditions"]["ref_name"][list])
                .filter_map(Value::as_str)
                .any(|pattern| {
                    ["~ALL", "~DEFAULT_BRANCH"].contains(&pattern)
                        || Glob::new(pattern).is_ok_and(|glob| glob.matches(&reference))
                })
        };
        ruleset["enforcement"] == "active" && names("include") && !names("exclude")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn required(value: &Value) -> Option<(bool, Vec<String>)> {
        let mut protection = Protection {
            branch: "main".to_owned(),
            ..Protection::default()
        };
        protection
            .add(value)
            .then_some((protection.needs_owners, protection.checks))
    }

    #[test]
    fn pages_add_up() {
        let page = |name: &str| json!([{ "type": "a", "parameters": { "required_status_checks": [{ "context": name }] } }]);
        let text =
            Text::from_reader(format!("{}{}", page("a"), page("b")).as_bytes(), "f", 1).unwrap();
        assert_eq!(required(&pages(&text).unwrap()).unwrap().1, ["a", "b"]);
    }

    #[test]
    fn each_export_says_the_same_and_only_an_active_ruleset_for_the_branch_binds() {
        let rules = json!([
            { "type": "pull_request", "parameters": { "require_code_owner_review": true } },
            { "type": "required_status_checks", "parameters": { "required_status_checks": [{ "context": "test" }] } },
        ]);
        let ruleset = |enforcement: &str, include: &str| json!({ "enforcement": enforcement, "conditions": { "ref_name": { "include": [include] } }, "rules": rules });
        let classic = json!({ "required_status_checks": { "contexts": ["test"] }, "required_pull_request_reviews": { "require_code_owner_reviews": true } });
        for value in [
            &rules,
            &classic,
            &ruleset("active", "~DEFAULT_BRANCH"),
            &json!([ruleset("active", "refs/heads/m*")]),
        ] {
            assert_eq!(required(value), Some((true, vec!["test".to_owned()])));
        }
        for value in [
            ruleset("evaluate", "~ALL"),
            ruleset("active", "refs/heads/next"),
            json!([]),
            json!({ "message": "Branch not protected" }),
        ] {
            assert_eq!(required(&value), Some((false, Vec::new())));
        }
        assert_eq!(
            [
                json!([{ "id": 1, "enforcement": "active" }]),
                json!({ "message": "Not Found" })
            ]
            .map(|it| required(&it)),
            [None, None]
        );
    }
}
