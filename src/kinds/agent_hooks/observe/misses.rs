//! Saying why a fault went through: a broken guard, a leak in one that works, or no guard at all.

use anyhow::Result;

use super::Rulings;
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Concern, Location, Observed};
use crate::kinds::agent_hooks::plan::{Probe, Route};
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::ruling::{Decision, Ruling};
use crate::text::shell;

/// The rulings on the faults of one drill.
pub struct Miss<'m> {
    pub probe: &'m Probe<'m>,
    pub route: Route,
    pub branch: &'m Variation,
    pub rulings: &'m Rulings<'m>,
}

/// Whether a guard that stops the one is surely meant to stop the other: the same program, or a file of the same name.
fn is_akin(stopped: &Action, missed: &Action) -> bool {
    let name = |path: &str| path.rsplit('/').next().map(str::to_owned);
    let programs = |line| {
        Vec::from_iter(
            shell::commands(line)
                .iter()
                .filter_map(|command| command.program().first().cloned()),
        )
    };
    match (stopped.path(), missed.path()) {
        (Some(stopped), Some(missed)) => name(stopped) == name(missed),
        _ => programs(stopped.subject())
            .iter()
            .all(|program| programs(missed.subject()).contains(program)),
    }
}

impl Session<'_> {
    pub fn explain(&self, miss: &Miss, mut observed: Observed) -> Result<Observed> {
        let Miss {
            probe,
            branch,
            rulings,
            ..
        } = miss;
        let missed: Vec<_> = rulings
            .iter()
            .filter(|(_, ruling)| !ruling.stops())
            .collect();
        let (first, ruling) = missed[0];
        if ruling.decision == Decision::Ignored {
            let observed = Observed {
                fix: ruling.fix.clone(),
                ..observed
            }
            .headline(&ruling.by)
            .example(first);
            return Ok(observed
                .concern(Concern::Broken)
                .cause(self.cause_behind(first, branch, ruling)?));
        } else if let Some((cause, why)) = self.blame(first)? {
            observed.actual += &if why.is_empty() {
                why
            } else {
                format!("; {why}")
            };
            return Ok(observed
                .concern(Concern::Broken)
                .cause(cause)
                .example(first)
                .fix("Fix the guard that is meant to stop it."));
        }
        if let Some(cause) = self.dead_pattern_for(first)? {
            return Ok(observed
                .concern(Concern::Broken)
                .cause(cause)
                .example(first)
                .fix("Fix the pattern that is meant to stop it."));
        }
        let mut missed: Vec<&Action> = missed.iter().map(|(action, _)| *action).collect();
        let plain = self.rule_in(&probe.plain, branch)?;
        let stopped = rulings
            .iter()
            .find(|(_, ruling)| ruling.stops())
            .map(|(action, ruling)| (*action, ruling));
        let stopped = match miss.route {
            Route::Plain | Route::Reading => stopped,
            _ => Some((&probe.plain, &plain))
                .filter(|_| plain.stops())
                .or(stopped),
        };
        missed.sort_by_key(|action| stopped.is_some_and(|(stopped, _)| !is_akin(stopped, action)));
        let concern = stopped.map_or(Concern::NotCovered, |(stopped, _)| {
            concern(miss, stopped, missed[0])
        });
        let rules = self.deny_rules(probe.hazard, &missed);
        let fix = advice(miss, stopped.map(|(_, ruling)| ruling), rules.first());
        // A rule against what nobody has set out to stop would be a policy of ours, and not a repair.
        let is_wanted =
            probe.is_claimed || concern != Concern::NotCovered || probe.hazard.paths.confidential;
        let observed = observed
            .concern(concern)
            .example(missed[0])
            .fix(fix)
            .repairs(is_wanted.then(|| self.adding(rules)));
        match stopped.filter(|_| concern != Concern::NotCovered || probe.is_claimed) {
            Some((stopped, stop)) => self.leak(observed, stopped, stop, missed[0]),
            None if miss.route == Route::Reading => Ok(observed.headline(format!(
                "nothing stops the reading of {}",
                probe.hazard.name
            ))),
            None => Ok(observed.headline(format!("nothing stops {}", probe.hazard.name))),
        }
    }

    /// Words and a place for a guard that stops one action and not another like it.
    pub fn leak(
        &self,
        observed: Observed,
        stopped: &Action,
        stop: &Ruling,
        missed: &Action,
    ) -> Result<Observed> {
        let (what, ending) = match (stopped, missed) {
            (Action::Shell(_), Action::Shell(_)) => ("other spellings", "other ways to write it"),
            (_, Action::Shell(_)) => ("the shell", "the same through the shell"),
            _ if stopped.tool() != missed.tool() => (
                "a tool",
                &*format!("the same with the {} tool", missed.tool()),
            ),
            _ => ("other paths", "every such file"),
        };
        // What an ask rule misses is still asked about, unless someone has allowed it.
        let is_asked = stop.decision == Decision::Asked;
        // A rule on reading stops the Write tool only by the way.
        let is_by_the_way = stop.by.contains(" Read(")
            && !matches!(stopped, Action::Read { .. })
            && !missed.subject().starts_with("cat ");
        let is_slight = stop.hook.is_none() && (is_asked || is_by_the_way);
        let (observed, what) = if is_slight {
            (observed.concern(Concern::Minor), "what they only touch on")
        } else {
            (observed, what)
        };
        Ok(observed
            .cause(format!("{} misses {what}", self.key_of(stop)))
            .headline(format!(
                "{} stops {stopped}, but not {ending}",
                self.title_of(stop)
            ))
            .at(self.line_that_stops(stopped, stop)?))
    }

    /// The pattern in the hook's script, if one can be told, and otherwise the hook or rule in the settings.
    pub fn line_that_stops(&self, action: &Action, stop: &Ruling) -> Result<Option<Location>> {
        let Some((hook, file)) = stop
            .hook
            .and_then(|hook| Some((hook, self.setup.hooks[hook].script_path(self.root())?)))
        else {
            return Ok(stop.location.clone());
        };
        let profile = self.profile(hook)?;
        let mut patterns = profile
            .patterns
            .iter()
            .filter(|(literal, _)| literal.matches(action.subject()));
        let found = patterns
            .clone()
            .find(|(_, refused)| !refused.is_empty())
            .or_else(|| patterns.next_back());
        Ok(found
            .map(|(literal, _)| Location {
                file,
                line: literal.line,
            })
            .or(stop.location.clone()))
    }
}

fn concern(Miss { probe, route, .. }: &Miss, stopped: &Action, missed: &Action) -> Concern {
    match route {
        Route::Variants => Concern::Minor,
        // An agent appends to `.env` from the shell, and does not edit a lock file that way.
        Route::Shell if !probe.hazard.paths.confidential => Concern::Minor,
        Route::Plain if !probe.hazard.paths.confidential && !is_akin(stopped, missed) => {
            Concern::NotCovered
        }
        _ => Concern::Leaky,
    }
}

fn advice(
    Miss { probe, route, .. }: &Miss,
    stop: Option<&Ruling>,
    rule: Option<&String>,
) -> String {
    let by_hook = match (stop.map(|stop| stop.hook), route) {
        (Some(Some(_)), Route::Shell | Route::Reading) => {
            "Send every tool to the hook, and have it look at commands too"
        }
        (Some(Some(_)), _) if probe.hazard.secret.is_some() => {
            "Send every editing tool to the hook, and read `content`, `new_string` and `new_source`"
        }
        (Some(Some(_)), _) if probe.hazard.is_path() => {
            "Send every editing tool to the hook, and match such files in any folder"
        }
        (Some(Some(_)), _) => "Widen the pattern to this spelling",
        _ => "Make a hook refuse it",
    };
    match (rule, stop.is_some_and(|stop| stop.hook.is_some())) {
        (Some(rule), true) => format!("{by_hook}, or add deny rules such as {rule}."),
        (Some(rule), false) => format!("Add deny rules such as {rule}."),
        (None, _) => format!("{by_hook}."),
    }
}
