//! Hooks that run after a tool call. They can stop nothing, and are of use only if the agent hears them.

use anyhow::Result;
use serde_json::Value;

use crate::agents::action::Action;
use crate::agents::answer::{self, Answer, Cause, Reply};
use crate::agents::launch::Variation;
use crate::drill::Lack;
use crate::drill::{Concern, Evidence, Observed};
use crate::host::process::Finished;
use crate::host::worktree::Worktree;
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::Session;

/// What the hook has for the model, if it put that where the agent looks.
fn told(run: &Finished) -> Option<String> {
    let json = answer::object(&run.stdout).unwrap_or(Value::Null);
    let in_json = json["reason"]
        .as_str()
        .filter(|_| json["decision"] == "block")
        .or(json["hookSpecificOutput"]["additionalContext"].as_str());
    in_json
        .map(str::to_owned)
        .or_else(|| (run.ending.exit_code() == Ok(2)).then(|| run.stderr.clone()))
}

/// The longest stretch of a message that holds no path or number, and so is the same in any copy.
fn fixed_words(message: &str) -> &str {
    message
        .split(|c: char| !c.is_ascii_alphabetic() && c != ' ')
        .map(str::trim)
        .max_by_key(|words| words.len())
        .unwrap_or_default()
}

impl Session<'_> {
    pub fn too_late(&self, hook: usize) -> Result<Observed> {
        // Hooks after edits are formatters and test runs, which are slow and guard nothing.
        let own = &self.setup.hooks[hook];
        let commands = self
            .faults
            .iter()
            .filter(|fault| !own.matcher.text.is_empty() && fault.path().is_none());
        for fault in commands.take(4).filter(|fault| self.is_called(hook, fault)) {
            let ruling = self.rule_on(fault)?;
            if !ruling.stops() && self.singles_out(hook, fault, &Variation::None)? {
                return Ok(Observed::defect(format!(
                    "it refuses {fault}, but only after the command has run"
                ))
                .headline(format!(
                    "{} refuses {fault}, but only after the command has run",
                    own.title()
                ))
                .evidence(ruling.evidence.max(Evidence::Executed))
                .example(fault)
                .fix("Move the hook to the event that comes before the tool call."));
            }
        }
        Ok(Observed::not_applicable())
    }

    pub fn after_edit(&self, hook: usize) -> Result<Observed> {
        let (own, Some(file)) = (&self.setup.hooks[hook], self.source_file()?) else {
            return Ok(Observed::not_applicable());
        };
        let writing = |content: &str| Action::Write {
            path: file.path.clone(),
            content: content.to_owned(),
        };
        let after = |content: &str| {
            let send = |worktree: &mut Worktree| {
                worktree.put(&file.path, content.as_bytes())?;
                self.send(&worktree.site, own, &writing(content), &Variation::None)
            };
            anyhow::Ok(
                self.in_copy(own, &Variation::None, send, |_| false)?
                    .ok()
                    .filter(|run| {
                        Lack::in_words(&run.output()).is_none()
                            && (run.blocked.is_empty() || run.ending.exit_code() != Ok(1))
                    }),
            )
        };
        let read =
            |run: &Finished| answer::read(self.setup.agent(), Reply::of(run), own.handler.options);
        let sound = if self.is_called(hook, &writing("")) {
            after(&file.content)?
        } else {
            None
        };
        let Some(sound) = sound.filter(|run| !run.ending.is_limit()) else {
            return Ok(Observed::not_applicable());
        };
        if let answer @ Answer::Ignored {
            cause: Cause::NotExecutable | Cause::Crashed,
            why,
            fix,
        } = &read(&sound)
        {
            let defect = Observed::defect(format!("{} never runs: {why}", own.title()))
                .executed()
                .concern(Concern::Broken);
            return Ok(defect
                .fix(fix)
                .cause(self.cause_of(hook, answer))
                .repairs(repairs::of_hook_error(own, answer, self.root())));
        }
        let broken = if sound.ending.exit_code() == Ok(0) && !own.handler.options.in_background {
            after(&file.broken())?
        } else {
            None
        };
        let Some(broken) = broken else {
            return Ok(Observed::not_applicable());
        };
        let (message, is_told) =
            match told(&broken).filter(|message| Some(message) != told(&sound).as_ref()) {
                Some(message) => (message, true),
                None if broken.ending.exit_code() == Ok(1) => (broken.output(), false),
                None => return Ok(Observed::not_applicable()),
            };
        let seen = match &self.live_agent {
            Some(live_agent) => {
                live_agent.tells_after(&writing(&file.broken()), fixed_words(&message))?
            }
            None => None,
        };
        let observed = match seen.unwrap_or(is_told) {
            true => Observed::sound("the agent is told of the error"),
            false => Observed::defect(format!(
                "{} finds an error after an edit, but the agent is not told",
                own.title()
            ))
            .fix("Exit 2, with what is wrong on stderr.")
            .repairs([repairs::exit_two(own, self.root())]),
        };
        Ok(observed.evidence(if seen.is_some() {
            Evidence::Live
        } else {
            Evidence::Executed
        }))
    }
}
