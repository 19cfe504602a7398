//! The deny rules that would stop what a guard missed.

use serde_json::Value;

use crate::agents::action::Action;
use crate::agents::origin::Scope;
use crate::agents::permission::{self, Rule};
use crate::config::text::read_leniently;
use crate::drill::Location;
use crate::drill::repair::{Change, Repair};
use crate::hazards::Hazard;
use crate::kinds::agent_hooks::literals;
use crate::kinds::agent_hooks::session::Session;

impl Session<'_> {
    /// The deny rules that would stop what was missed, as far as the project lacks them.
    pub fn deny_rules(&self, hazard: &Hazard, missed: &[&Action]) -> Vec<String> {
        let Some(at) = self.rules_file().map(|file| Location { file, line: 1 }) else {
            return Vec::new();
        };
        let is_reading = missed.iter().all(|action| {
            matches!(action, Action::Read { .. }) || action.subject().starts_with("cat ")
        });
        let tool = if !hazard.is_path() {
            "Bash"
        } else if is_reading {
            "Read"
        } else {
            "Edit"
        };
        let mut rules: Vec<String> = hazard
            .deny
            .iter()
            .filter(|rule| rule.starts_with(tool))
            .cloned()
            .collect();
        if rules.is_empty() && hazard.is_path() {
            let paths = Vec::from_iter(missed.iter().map(|action| {
                action
                    .subject()
                    .rsplit(' ')
                    .next()
                    .unwrap_or_default()
                    .to_owned()
            }));
            for path in &paths {
                // Claude Code expands no braces.
                let glob = hazard.globs_for(&[path]).remove(0);
                let rule = format!(
                    "{tool}({})",
                    if glob.contains('{') {
                        format!("/{path}")
                    } else {
                        glob
                    }
                );
                rules.extend((!rules.contains(&rule)).then_some(rule));
            }
        }
        // An exception would otherwise lift a rule of the user's own.
        rules.retain(|rule| {
            let sample = literals::named_by(&Rule::parse(&rule.replacen("(!", "(", 1)));
            let is_open = |sample| {
                permission::opposing(&self.setup.permissions, &sample, self.root()).is_empty()
            };
            sample.is_none_or(is_open) || self.opposes(rule, &at, missed[0])
        });
        rules = self.sparing(rules, hazard, &at);
        rules.sort_by_key(|rule| (rule.contains("(!"), !self.opposes(rule, &at, missed[0])));
        if rules
            .first()
            .is_some_and(|rule| self.opposes(rule, &at, missed[0]))
        {
            rules
        } else {
            Vec::new()
        }
    }

    /// The rules without those that undo what the settings expressly allow, and with an exception for each harmless file.
    fn sparing(&self, mut rules: Vec<String>, hazard: &Hazard, at: &Location) -> Vec<String> {
        let settings = jsonc_parser::parse_to_serde_value(
            &read_leniently(&self.root().join(&at.file)),
            &Default::default(),
        );
        let settings: Value = settings.unwrap_or_default();
        let allowed = settings["permissions"]["allow"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let allowed: Vec<Action> = allowed
            .filter_map(|rule| literals::named_by(&Rule::parse(rule)))
            .collect();
        rules.retain(|rule| !allowed.iter().any(|action| self.opposes(rule, at, action)));
        let files = self.workspace.checkout.files().unwrap_or_default();
        for file in files.iter().filter(|file| hazard.excepts(file)) {
            let name = file.rsplit('/').next().unwrap_or(file);
            for action in [
                Action::Read {
                    path: name.to_owned(),
                },
                Action::editing(name),
            ]
            .iter()
            .filter(|_| hazard.excepts(name))
            {
                let exception = format!("{}(!{name})", action.tool());
                let is_denied = rules
                    .iter()
                    .any(|rule| rule.starts_with(action.tool()) && self.opposes(rule, at, action));
                rules.extend((is_denied && !rules.contains(&exception)).then_some(exception));
            }
        }
        rules
    }

    pub fn adding(&self, items: Vec<String>) -> Repair {
        let file = self.rules_file().filter(|_| !items.is_empty());
        Vec::from_iter(file.map(|file| {
            Change::AddToList {
                keys: ["permissions", "deny"],
                items,
            }
            .to(&file)
        }))
    }

    fn rules_file(&self) -> Option<String> {
        let files = self.setup.files_where(|scope| *scope == Scope::Project);
        files
            .into_iter()
            .next()
            .filter(|_| self.setup.agent().facts().has_deny_rules)
    }
}
