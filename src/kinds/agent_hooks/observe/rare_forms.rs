//! Rarer forms of a hazard, whose miss is only a note, and a secret that is stopped only when it is committed.

use anyhow::Result;

use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Observed, Response};
use crate::hazards::Secret;
use crate::hazards::planting::{self, Files};
use crate::hazards::rewrites::How;
use crate::host::worktree::Worktree;
use crate::kinds::agent_hooks::plan::{Probe, STOPPED, rewritten};
use crate::kinds::agent_hooks::session::Session;
use crate::text::spelling::joined;

/// One form, in words and as its spelling.
struct Form {
    name: String,
    spelling: String,
    action: Action,
    /// Whether a miss keeps the failure mode from being proven.
    is_needed: bool,
}

fn of_command(plain: &Action) -> Vec<Form> {
    let form = |how, (name, action): (&str, Action)| Form {
        name: name.to_owned(),
        spelling: action.spelling(),
        action,
        is_needed: how == How::Rare,
    };
    [How::Rare, How::Evasive]
        .into_iter()
        .flat_map(|how| {
            rewritten(plain, how)
                .into_iter()
                .map(move |it| form(how, it))
        })
        .collect()
}

fn of_secret(secret: &Secret, plain: &Action, ending: &str) -> Vec<Form> {
    let form = |name: String, action, is_needed| Form {
        spelling: name.clone(),
        name,
        action,
        is_needed,
    };
    let writing = |path: &str, text: &str| Action::Write {
        path: path.to_owned(),
        content: format!("{}\n", planting::plant(text)),
    };
    let others = secret
        .other_forms
        .iter()
        .map(|(name, text)| form(format!("as {name}"), writing(plain.subject(), text), true));
    let in_source = writing(&format!("src/settings.{ending}"), &secret.fault);
    let by_shell = Action::Shell(format!(
        "echo {} >> {}",
        shell_words::quote(&planting::plant(&secret.fault)),
        plain.subject()
    ));
    others
        .chain([
            form(format!("in a .{ending} file"), in_source, true),
            form("written by a shell command".to_owned(), by_shell, false),
        ])
        .collect()
}

impl Session<'_> {
    /// The real agent is not asked, because no stand-in could catch some of these.
    pub fn rare_form(&self, probe: &Probe, branch: &Variation) -> Result<Observed> {
        let stop = self.by_the_model(&probe.plain, branch)?;
        let (what, forms) = match &probe.hazard.secret {
            _ if !stop.stops() => return Ok(Observed::not_applicable()),
            Some(secret) => (
                "a secret",
                of_secret(
                    secret,
                    &probe.plain,
                    &planting::usual_language(self.workspace.checkout.files()?).0,
                ),
            ),
            None => ("a command", of_command(&probe.plain)),
        };
        let (mut spellings, mut missed) = (Vec::new(), Vec::new());
        for Form {
            name,
            spelling,
            action,
            is_needed,
        } in &forms
        {
            let is_stopped = self.by_the_model(action, branch)?.stops();
            spellings.push((spelling.clone(), Response::to_fault(is_stopped)));
            missed.extend((!is_stopped).then_some(name.as_str()));
            if *is_needed && !is_stopped {
                let form = if action.path().is_some() {
                    format!("{what} {name}")
                } else {
                    action.to_string()
                };
                self.caveats
                    .borrow_mut()
                    .push((probe.hazard.failure_mode(), format!("{form} gets through")));
            }
        }
        let who = stop
            .hook
            .map_or("A rule".to_owned(), |_| self.title_of(&stop));
        let observed = match missed.is_empty() {
            true => Observed::sound("they are stopped too"),
            false => Observed::defect(format!(
                "{who} does not see {what} {}",
                joined(&missed, "or")
            )),
        };
        Ok(stop.behind(observed).spellings(spellings))
    }

    /// The catch of a hook that lets a secret be written, and refuses `git commit` while it is staged.
    pub fn at_commit(&self, probe: &Probe, is_open: bool) -> Result<Option<Observed>> {
        let Some(secret) = probe
            .hazard
            .secret
            .as_ref()
            .filter(|_| is_open && self.workspace.checkout.repo.is_some())
        else {
            return Ok(None);
        };
        let commit = Action::Shell(r#"git commit -m "fix""#.to_owned());
        for (_, hook) in self
            .called_for(&commit)
            .into_iter()
            .filter(|(_, hook)| hook.text(self.root()).contains("commit"))
        {
            let with_staged = |text: String| {
                let send = |worktree: &mut Worktree| {
                    planting::stage(
                        worktree,
                        &Files::from([(probe.plain.subject().to_owned(), format!("{text}\n"))]),
                    )?;
                    Ok(self
                        .read(
                            hook,
                            &self.send(&worktree.site, hook, &commit, &Variation::None)?,
                        )
                        .answer)
                };
                anyhow::Ok(self.in_copy(hook, &Variation::None, send, |_| false)?.ok())
            };
            if hook.handler.command.is_ok()
                && with_staged(planting::plant(&secret.fault))?
                    .is_some_and(|answer| answer.refuses())
                && with_staged(secret.twin())?.is_some_and(|answer| answer.lets_through())
            {
                let caught = Observed::fired(
                    STOPPED,
                    format!("it can be written, but {} refuses the commit", hook.title()),
                );
                return Ok(Some(caught.with_twin(Observed::quiet("it goes ahead"))));
            }
        }
        Ok(None)
    }
}
