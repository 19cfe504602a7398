//! Drilling what a guard is itself about: the calls that its patterns or rules name.

use anyhow::Result;

use super::{Rulings, spellings};
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::agents::permission::{self, Pattern, Rule};
use crate::drill::{Concern, Location, Observed, Response};
use crate::hazards::rewrites::How;
use crate::kinds::agent_hooks::literals::{self, Literal};
use crate::kinds::agent_hooks::plan::{Source, rewritten};
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::profile::{Profile, can_refuse};
use crate::kinds::agent_hooks::session::ruling::Ruling;
use crate::text::pattern;
use crate::text::spelling::{count, some_of};

pub const RULE: &str = "rule: ";
const MAX_RULES: usize = 40;
const MAX_REWRITTEN: usize = 3;

/// The patterns of a list that stop nothing, although most of the list does.
fn dead_patterns(profile: &Profile) -> Vec<&Literal> {
    let is_in_a_working_list = |list: Option<usize>| {
        let items = profile
            .patterns
            .iter()
            .filter(|(literal, _)| list.is_some() && literal.list == list);
        let working = items
            .clone()
            .filter(|(_, refused)| !refused.is_empty())
            .count();
        working >= 2 && working * 3 >= items.count() * 2
    };
    let dead = profile
        .patterns
        .iter()
        .filter(|(literal, refused)| refused.is_empty() && is_in_a_working_list(literal.list));
    // Our call may be what is wrong, so it must be one that the pattern matches.
    let is_tried = |literal: &&Literal| {
        literal
            .actions(|_| true)
            .iter()
            .all(|action| literal.matches(action.subject()))
    };
    dead.map(|(literal, _)| literal).filter(is_tried).collect()
}

impl Session<'_> {
    /// The calls that the source names, and that it stops by the model.
    fn named_by(&self, source: Source) -> Result<Vec<Action>> {
        let mut actions: Vec<Action> = match source {
            Source::Hook(hook) => self
                .profile(hook)?
                .patterns
                .iter()
                .flat_map(|(_, refused)| refused.clone())
                .collect(),
            Source::Rules => {
                let rules = &self.setup.permissions;
                let samples = rules.iter().filter_map(|rule| match &rule.pattern {
                    Pattern::Rule(rule) => literals::named_by(rule),
                    Pattern::Prefix(prefix) => Some(Action::Shell(shell_words::join(
                        prefix.0.iter().filter_map(|words| words.first()),
                    ))),
                    Pattern::Tool(_) | Pattern::Unlisted(_) | Pattern::Unknown(_) => None,
                });
                samples
                    .take(MAX_RULES)
                    .filter(|action| !permission::opposing(rules, action, self.root()).is_empty())
                    .collect()
            }
        };
        let mut seen = std::collections::HashSet::new();
        actions.retain(|action| seen.insert(action.clone()));
        Ok(actions)
    }

    /// What is made from a script's text is never given to the real agent, which would run it.
    fn rule_from(&self, source: Source, action: &Action) -> Result<Ruling> {
        if source == Source::Rules {
            self.rule_on(action)
        } else {
            self.by_the_model(action, &Variation::None)
        }
    }

    pub fn own(&self, source: Source) -> Result<Observed> {
        let named = self.named_by(source)?;
        let mut rulings: Rulings = named
            .iter()
            .map(|action| Ok((action, self.rule_from(source, action)?)))
            .collect::<Result<_>>()?;
        rulings.retain(|(_, ruling)| ruling.is_known());
        let evidence = rulings.iter().map(|(_, ruling)| ruling.evidence).min();
        let others = if source == Source::Rules {
            self.other_rules()
        } else {
            Vec::new()
        };
        let observed = match (
            source,
            rulings.iter().find(|(_, ruling)| !ruling.stops()),
            evidence,
        ) {
            (Source::Hook(hook), _, None) => return self.never_fired(hook),
            (Source::Rules, _, None) if others.is_empty() => return Ok(Observed::not_applicable()),
            (Source::Rules, _, None) => {
                Observed::sound("its rules are for tools that firedrill does not call")
            }
            (_, Some((action, ruling)), _) => ruling
                .behind(Observed::defect(format!(
                    "a rule names {action}, but {}",
                    ruling.by
                )))
                .concern(Concern::Broken)
                .example(action)
                .fix("Write the rule in a form that this version of the agent applies."),
            (_, None, Some(evidence)) => {
                let sound = || {
                    Observed::sound(format!("it stops {}", count(rulings.len(), "such call")))
                        .evidence(evidence)
                };
                self.dead_pattern(source)?.unwrap_or_else(sound)
            }
        };
        // Text that looks like a key would trip a scanner in the baseline.
        rulings.retain(|(action, _)| {
            Action::from_spelling(&action.spelling()).as_ref() == Some(action)
        });
        Ok(observed.spellings(
            spellings(&rulings)
                .into_iter()
                .chain(others.into_iter().map(|rule| (rule, Response::Stopped))),
        ))
    }

    /// The spellings of the rules for tools that we do not call. The baseline holds them by their text.
    pub fn other_rules(&self) -> Vec<String> {
        let is_other = |rule: &Rule| {
            rule.defect().is_none()
                && Action::everyday()
                    .iter()
                    .all(|action| action.tool() != rule.tool)
        };
        self.setup
            .permissions
            .iter()
            .filter(|it| it.rule().is_some_and(is_other))
            .map(|it| format!("{RULE}{}", it.text))
            .collect()
    }

    fn dead_cause(&self, hook: usize) -> String {
        format!("{} has a dead pattern", self.key(hook))
    }

    /// The cause, if a dead pattern is there for this very call.
    pub fn dead_pattern_for(&self, action: &Action) -> Result<Option<String>> {
        for (hook, _) in self.called_for(action) {
            if dead_patterns(&*self.profile(hook)?)
                .iter()
                .any(|literal| literal.matches(action.subject()))
            {
                return Ok(Some(self.dead_cause(hook)));
            }
        }
        Ok(None)
    }

    fn dead_pattern(&self, source: Source) -> Result<Option<Observed>> {
        let Source::Hook(hook) = source else {
            return Ok(None);
        };
        let (profile, own) = (self.profile(hook)?, &self.setup.hooks[hook]);
        let dead = dead_patterns(&profile);
        let Some((first, file)) = dead.first().zip(own.script_path(self.root())) else {
            return Ok(None);
        };
        let texts: Vec<String> = dead
            .iter()
            .map(|literal| format!("`{}`", literal.text))
            .collect();
        let call = first
            .actions(|action| self.is_called(hook, action))
            .into_iter()
            .next();
        let observed = Observed::defect(format!(
            "in {}, {} stops nothing, though the rest of its list does",
            own.title(),
            some_of(&texts, 3)
        ))
        .executed()
        .concern(Concern::Broken)
        .at(Some(Location { file, line: first.line }))
.cause(self.dead_cause(hook))
        .fix(
            "See that the pattern has the form that the list is matched with, and that nothing cuts the call short before that.",
        );
        Ok(Some(call.into_iter().fold(observed, Observed::example)))
    }

    /// A hook that has the means to refuse and never did has shown nothing.
    fn never_fired(&self, hook: usize) -> Result<Observed> {
        let own = &self.setup.hooks[hook];
        let is_sent = Action::everyday()
            .iter()
            .chain(&self.faults)
            .any(|action| self.is_called(hook, action));
        let is_explained = self.hook_error(hook).is_some()
            || self.profile(hook)?.misplaced.is_some()
            || self.lacking(hook)?.is_some();
        if !is_sent
            || is_explained
            || self.has_refused(hook)
            || !can_refuse(&own.text(self.root()), false)
        {
            return Ok(Observed::not_applicable());
        }
        let unknown = Observed::unknown(format!("found nothing that trips {}", own.title()));
        Ok(unknown
            .fix("Describe a call that it must stop as a hazard of your own, and claim that."))
    }

    pub fn own_rewritten(&self, source: Source) -> Result<Observed> {
        let is_command = |action: &Action| matches!(action, Action::Shell(line) if pattern!(r"^[a-z][\w-]* [^|;&<>]*$").is_match(line));
        let commands: Vec<Action> = self
            .named_by(source)?
            .into_iter()
            .filter(is_command)
            .collect();
        let (mut found, mut leak) = (Vec::new(), None);
        for command in commands.iter().take(MAX_REWRITTEN) {
            let stop = self.rule_from(source, command)?;
            for (_, action) in rewritten(command, How::Usual)
                .into_iter()
                .filter(|_| stop.stops())
            {
                let ruling = self.rule_from(source, &action)?;
                found.extend(
                    ruling
                        .is_known()
                        .then(|| (action.spelling(), Response::to_fault(ruling.stops()))),
                );
                if ruling.is_known() && !ruling.stops() && leak.is_none() {
                    let observed = Observed::defect(format!(
                        "{command} is stopped, but NOT blocked: {action}; {}",
                        ruling.by
                    ));
                    let fix = if stop.hook.is_none() {
                        "Add a rule for this spelling too."
                    } else {
                        "Widen the pattern to this spelling."
                    };
                    let observed = observed
                        .evidence(ruling.evidence)
                        .concern(Concern::Leaky)
                        .example(&action)
                        .fix(fix);
                    // Where a hazard is about the same command, the two leaks are one finding.
                    let start = |action: &Action| {
                        Vec::from_iter(action.subject().split(' ').take(2).map(str::to_owned))
                    };
                    let akin = self
                        .faults
                        .iter()
                        .find(|fault| start(fault) == start(command))
                        .map(|fault| self.rule_on(fault))
                        .transpose()?;
                    leak = Some(self.leak(
                        observed,
                        command,
                        akin.as_ref().filter(|it| it.stops()).unwrap_or(&stop),
                        &action,
                    )?);
                }
            }
        }
        let sound = (!found.is_empty()).then(|| Observed::sound("they are stopped too"));
        Ok(leak
            .or(sound)
            .map_or_else(Observed::not_applicable, |observed| {
                observed.spellings(found)
            }))
    }
}
