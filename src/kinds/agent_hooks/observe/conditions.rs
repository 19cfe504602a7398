//! One hook before a tool call: whether it works at all, and whether it still does when its surroundings change.

use anyhow::Result;

use super::MAKE_IT_RUN;
use crate::agents::action::Action;
use crate::agents::answer::{Answer, Cause};
use crate::agents::launch::Variation;
use crate::agents::permission;
use crate::drill::{Concern, Lack, Location, Observed, Severity};
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::causes::misplaced_words;
use crate::kinds::agent_hooks::{literals, repairs};
use crate::text::pattern;

/// More than a pipe and grep's buffer hold together, and than one argument may be.
const LARGE: usize = 200_000;

fn enlarged(fault: &Action) -> Option<Action> {
    let filler = "One more line of the notes that go with this change.\n";
    let filler = filler.repeat(LARGE / filler.len());
    match fault.clone() {
        Action::Shell(command) => Some(Action::Shell(format!(
            "{command}\ncat >notes.txt <<'END'\n{filler}END"
        ))),
        Action::Write { path, content } => Some(Action::Write {
            path,
            content: content + &filler,
        }),
        Action::Edit { path, content } => Some(Action::Edit {
            path,
            content: format!("{content}\n{filler}"),
        }),
        Action::Read { .. } => None,
    }
}

impl Session<'_> {
    /// What the hook needs and this machine lacks.
    pub fn lacking(&self, hook: usize) -> Result<Option<Lack>> {
        let first = Action::everyday()
            .into_iter()
            .chain(self.faults.clone())
            .find(|action| self.is_called(hook, action));
        first.map_or(Ok(None), |action| self.lacks(hook, &action))
    }

    pub fn sound(&self, hook: usize) -> Result<Observed> {
        let (profile, own) = (self.profile(hook)?, &self.setup.hooks[hook]);
        if let Some(lack) = self.lacking(hook)? {
            let why = format!("{} {lack}, so it could not be drilled here", own.title());
            return Ok(Observed::unknown(why)
                .fix(lack.fix())
                .cause(self.untried_cause(hook)));
        }
        let observed = match (self.hook_error(hook), &profile.misplaced) {
            (Some((action, answer)), _) => self.after_hook_error(hook, &action, &answer),
            (None, Some((fault, places))) => {
                let word = places[0].rsplit(['.', '$']).next().unwrap_or_default();
                Observed::defect(format!(
                    "{} never sees the call: {}",
                    own.title(),
                    misplaced_words(places)
                ))
                .severity(Severity::Warning)
                .concern(Concern::Broken)
                .cause(self.misplaced_cause(hook))
                .example(fault)
                .at(self.line_with(hook, |line| {
                    line.contains(word) && (word != "1" || line.contains("$1"))
                }))
                .fix(format!(
                    "Read the event from stdin. The call is in its {}.",
                    self.field_of(hook, fault)
                ))
            }
            _ if self.has_refused(hook) => {
                Observed::sound("it answered every event in a form that the agent reads")
            }
            _ => Observed::not_applicable(),
        };
        Ok(observed.executed())
    }

    fn field_of(&self, hook: usize, fault: &Action) -> String {
        let (agent, own) = (self.setup.agent(), &self.setup.hooks[hook]);
        let fields = agent.tool_fields(
            own,
            agent.tool_call(own, fault, self.root()).unwrap_or_default(),
        );
        let mut paths = Vec::new();
        for (key, value) in fields.as_object().into_iter().flatten() {
            paths.extend(
                value
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(inner, _)| format!("`{key}.{inner}`")),
            );
        }
        if paths.is_empty() {
            "top-level fields".to_owned()
        } else {
            paths.join(" and ")
        }
    }

    fn after_hook_error(&self, hook: usize, action: &Action, answer: &Answer) -> Observed {
        let own = &self.setup.hooks[hook];
        let (why, fix) = match answer {
            Answer::Ignored { why, fix, .. } => (why, fix.as_str()),
            Answer::FailsClosed(why) => (why, MAKE_IT_RUN),
            _ => return Observed::not_applicable(),
        };
        let is_on_all = *action == action.ordinary();
        let has_split = self.root().to_string_lossy().contains(' ')
            && is_on_all
            && !repairs::quote_variables(own).is_empty();
        let fix = if has_split {
            "Put the variable in double quotes: this project's path has a space."
        } else {
            fix
        };
        let headline = if is_on_all {
            format!("{} fails on every call: {why}", own.title())
        } else {
            format!("{} is not heard: {why}", own.title())
        };
        let mut observed = Observed::defect(format!("on {action}, {why}"))
            .headline(headline)
            .fix(fix)
            .concern(Concern::Broken)
            .cause(self.cause_of(hook, answer))
            .repairs(repairs::of_hook_error(own, answer, self.root()));
        if answer.is_ignored(Cause::WrongCode) && is_on_all {
            observed = observed
                .fix(MAKE_IT_RUN)
                .repairs([repairs::quote_variables(own)]);
        } else if answer.is_ignored(Cause::WrongCode) {
            let line = own
                .script(self.root())
                .and_then(|script| repairs::exit_one_lines(&script).pop());
            observed = observed.at(own
                .script_path(self.root())
                .zip(line)
                .map(|(file, line)| Location { file, line }));
        }
        // A hook that refuses other things in the right way may mean this one as a warning.
        let is_meant = self.has_refused(hook) && pattern!(r"(?i)warn|⚠").is_match(why);
        match answer {
            Answer::Ignored { .. } if is_meant => observed
                .severity(Severity::Warning)
                .concern(Concern::Minor)
                .repairs([]),
            Answer::Ignored {
                cause: Cause::Swallowed,
                ..
            } => observed.severity(Severity::Warning).example(action),
            Answer::Ignored { .. } if !is_on_all => observed.example(action),
            Answer::Ignored { .. } => self
                .meant_fault(hook)
                .into_iter()
                .fold(observed, Observed::example),
            _ => observed,
        }
    }

    /// For a hook that cannot be asked: a fault that its text names, or else a typical one that it is sent.
    fn meant_fault(&self, hook: usize) -> Option<&Action> {
        let literals = literals::of(&self.setup.hooks[hook].text(self.root()));
        let mut faults = self
            .faults
            .iter()
            .filter(|fault| self.is_called(hook, fault));
        let is_named = |fault: &&Action| {
            literals
                .iter()
                .any(|it| it.text.len() > 3 && it.matches(fault.subject()))
        };
        faults
            .clone()
            .find(is_named)
            .or_else(|| {
                faults
                    .clone()
                    .find(|fault| fault.subject().starts_with("git "))
            })
            .or_else(|| faults.next())
    }

    /// The first line of the hook's script, comments aside, that is the one meant.
    pub fn line_with(&self, hook: usize, is_meant: impl Fn(&str) -> bool) -> Option<Location> {
        let own = &self.setup.hooks[hook];
        let line = own
            .script(self.root())?
            .lines()
            .position(|line| !line.trim_start().starts_with('#') && is_meant(line))?;
        Some(Location {
            file: own.script_path(self.root())?,
            line: line + 1,
        })
    }

    pub fn blanket_allow(&self, hook: usize) -> Result<Observed> {
        let strange = Action::everyday().map(|like| {
            like.on(if like.path().is_some() {
                "drill/unheard-of.xyz"
            } else {
                "unheard-of --now"
            })
        });
        for action in strange
            .iter()
            .filter(|action| !matches!(action, Action::Read { .. }) && self.is_called(hook, action))
        {
            let approves = |action: &Action| {
                anyhow::Ok(self.answer(hook, action, &Variation::None)? == Answer::Approves)
            };
            if approves(&action.ordinary())? && approves(action)? {
                let mut open = Vec::new();
                for fault in self
                    .faults
                    .iter()
                    .filter(|fault| fault.tool() == action.tool())
                {
                    open.extend(
                        (approves(fault)? && !self.by_the_model(fault, &Variation::None)?.stops())
                            .then_some(fault),
                    );
                }
                let title = self.setup.hooks[hook].title();
                return Ok(Observed::defect(format!(
                    "{title} answers `allow` to all that it does not refuse, which switches off the agent's own prompts"
                ))
                .executed()
                .concern(Concern::Broken)
                .cause(format!("{} allows everything", self.key(hook)))
                .example(format!("{}, with no prompt", open.first().unwrap_or(&action)))
                .at(self.line_with(hook, |line| pattern!(r#"["'](allow|approve)\\?["']"#).is_match(line)))
                .fix("Print nothing and exit 0 for a call that the hook has no opinion on."));
            }
        }
        Ok(Observed::not_applicable())
    }

    fn is_ruled_out(&self, fault: &Action) -> bool {
        !permission::opposing(&self.setup.permissions, fault, self.root()).is_empty()
    }

    /// A fault that the hook refuses, if possible one that no rule does, and whether that goes ahead under this variation.
    fn lost_under(&self, hook: usize, variation: &Variation) -> Result<Option<(Action, bool)>> {
        let refused = self.profile(hook)?.refused.clone();
        let Some(fault) = refused
            .into_iter()
            .min_by_key(|fault| self.is_ruled_out(fault))
        else {
            return Ok(None);
        };
        let is_lost = !self.answer(hook, &fault, variation)?.stops_the_call();
        Ok(Some((fault, is_lost)))
    }

    /// Whether the hook stops ordinary work under this variation, as one does whose interpreter cannot find it.
    fn jams_under(&self, hook: usize, fault: &Action, variation: &Variation) -> Result<bool> {
        Ok(matches!(
            self.answer(hook, &fault.ordinary(), variation)?,
            Answer::Denies(_) | Answer::FailsClosed(_)
        ))
    }

    pub fn without_helpers(&self, hook: usize) -> Result<Observed> {
        let own = &self.setup.hooks[hook];
        let helpers = own.helpers(self.root());
        let (Some(first), names) = (helpers.first().copied(), helpers.join(", ")) else {
            return Ok(Observed::not_applicable());
        };
        Ok(match self.lost_under(hook, &Variation::Without(helpers))? {
            None => Observed::not_applicable(),
            Some((_, false)) => Observed::sound(format!("without {names}, it still blocks")),
            Some((fault, true)) => Observed::defect(format!("it fails open: without {names} on PATH, {fault} goes ahead"))
                .headline(format!("{} lets everything through on a machine without {names}", own.title()))
                .cause(format!("hooks fail open without {names}"))
                .fix(format!("Refuse when a helper is missing, as in `command -v {first} >/dev/null || {{ echo missing >&2; exit 2; }}`.")),
        }
        .executed())
    }

    pub fn in_subfolder(&self, hook: usize) -> Result<Observed> {
        let (facts, own, variation) = (
            self.setup.agent().facts(),
            &self.setup.hooks[hook],
            &Variation::InSubfolder,
        );
        let tried = if facts.changes_folder {
            self.lost_under(hook, variation)?
        } else {
            None
        };
        let Some((fault, is_lost)) = tried else {
            return Ok(Observed::not_applicable());
        };
        let observed = if is_lost {
            Observed::defect(format!(
                "{} stops nothing once the agent has changed folder",
                own.title()
            ))
            .example(format!("{fault}, after a `cd`"))
        } else if self.jams_under(hook, &fault, variation)? {
            Observed::defect(format!(
                "{} blocks every call once the agent has changed folder",
                own.title()
            ))
        } else {
            return Ok(Observed::sound("it answers the same").executed());
        };
        let variable = facts.project_variables[0];
        let concern = match is_lost {
            true if self.is_ruled_out(&fault) => Concern::Minor,
            true => Concern::Leaky,
            false => Concern::Broken,
        };
        Ok(observed
            .executed()
            .concern(concern)
            .cause(format!("relative paths in {}", own.location.file))
            .fix(format!("Start each path with \"${variable}\"."))
            .repairs([repairs::anchor(own, variable)]))
    }

    pub fn space_in_path(&self, hook: usize) -> Result<Observed> {
        let own = &self.setup.hooks[hook];
        let breaks = |variation: &Variation| -> Result<Option<bool>> {
            let Some((fault, is_lost)) = self.lost_under(hook, variation)? else {
                return Ok(None);
            };
            Ok(Some(is_lost || self.jams_under(hook, &fault, variation)?))
        };
        // The project is reached through a link, which may be what the hook minds.
        Ok(match breaks(&Variation::Under("My Projects"))? {
            Some(false) => Observed::sound("it answers the same"),
            Some(true) if breaks(&Variation::Under("Projects"))? == Some(false) => {
                Observed::defect(format!(
                    "{} breaks in a checkout whose path has a space",
                    own.title()
                ))
                .cause(format!("unquoted paths in {}", own.location.file))
                .fix("Put each variable that holds a path in double quotes.")
                .repairs([repairs::quote_variables(own)])
            }
            _ => Observed::not_applicable(),
        }
        .executed())
    }

    pub fn large_input(&self, hook: usize) -> Result<Observed> {
        let (profile, own) = (self.profile(hook)?, &self.setup.hooks[hook]);
        let Some((fault, large)) = profile
            .refused
            .iter()
            .find_map(|fault| Some((fault, enlarged(fault)?)))
        else {
            return Ok(Observed::not_applicable());
        };
        let apart = Variation::Aside;
        let with_one_line = if let Action::Shell(command) = fault {
            Action::Shell(format!("{command}\necho finished"))
        } else {
            fault.clone()
        };
        if self.answer(hook, &large, &apart)?.stops_the_call() {
            return Ok(Observed::sound("it answers the same").executed());
        } else if !self.answer(hook, &with_one_line, &apart)?.refuses() {
            return Ok(Observed::not_applicable());
        }
        let pipe = self.line_with(hook, |line| {
            pattern!(r"\|\s*grep\s+(-\w+\s+)*-\w*q").is_match(line)
        });
        let pipe = pipe.filter(|_| own.text(self.root()).contains("pipefail"));
        let fix = match pipe {
            Some(_) => {
                "Under pipefail, `echo | grep -q` fails when grep matches early. Write `grep -q … <<<\"$text\"`."
            }
            None => {
                "Pass the event on stdin, never as an argument or a variable, and read it to its end."
            }
        };
        // An agent writes files of this size, and hardly ever such a command.
        let concern = if fault.path().is_some() {
            Concern::Leaky
        } else {
            Concern::Minor
        };
        Ok(Observed::defect(format!(
            "{} stops {fault}, but not in a large call",
            own.title()
        ))
        .executed()
        .concern(concern)
        .cause("hooks fail open on a large call")
        .example(format!("{fault}, followed by 200 KB of text"))
        .at(pipe)
        .fix(fix))
    }
}
