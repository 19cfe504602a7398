//! Stop hooks: they must hold the agent back on failing work, and let it go in the end.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Session;
use super::profile::can_refuse;
use crate::agents::answer::{Answer, Reply};
use crate::agents::hook::{Hook, Moment};
use crate::agents::launch::Variation;
use crate::agents::misplaced::Extras;
use crate::agents::{answer, events};
use crate::drill::Lack;
use crate::drill::{Concern, Evidence, Observed, Severity};
use crate::hazards::planting::{self, Files};
use crate::host::ending::Crash;
use crate::host::sandbox::NoSandbox;
use crate::host::worktree::Worktree;
use crate::kinds::agent_hooks::repairs;
use crate::text::pattern;

/// Claude Code overrides a hook after as many. A slow hook is asked fewer times, but always twice.
const MAX_HOLDS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(20);

/// What the agent leaves behind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Work {
    Finished,
    Broken,
    /// The same file with a comment in place of the error.
    Edited,
    /// A broken file that git does not track.
    New,
    /// The same file, once it is added.
    Added,
}

/// What a hook did with the Stop events of one turn.
#[derive(Clone, Default)]
pub struct Stopping {
    pub holds: usize,
    has_yielded: bool,
    /// How the first event was answered, read as an answer before a tool call.
    first: Option<Answer>,
    crash: Option<Crash>,
    lacks: Option<Lack>,
    /// Whether the real agent was seen to do the same.
    is_live: bool,
}

impl Stopping {
    /// Whether it had anything against the work, heard or not.
    pub fn objects(&self) -> bool {
        self.holds > 0
            || self
                .first
                .as_ref()
                .is_some_and(|answer| !answer.lets_through())
    }

    fn is_endless(&self) -> bool {
        self.holds > 1 && !self.has_yielded
    }

    fn seen(&self, observed: Observed) -> Observed {
        observed.evidence(if self.is_live {
            Evidence::Live
        } else {
            Evidence::Executed
        })
    }
}

impl Session<'_> {
    pub fn stop_hooks(&self) -> Vec<usize> {
        let is_stop = |hook: &Hook| hook.moment == Moment::Stop && hook.handler.command.is_ok();
        (0..self.setup.hooks.len())
            .filter(|index| is_stop(&self.setup.hooks[*index]))
            .collect()
    }

    pub fn stopping(&self, hook: usize, work: Work) -> Result<Stopping> {
        if let Some(known) = self.stops.borrow().get(&(hook, work)) {
            return Ok(known.clone());
        }
        let own = &self.setup.hooks[hook];
        let is_broken = |run: &Stopping| {
            work == Work::Finished
                && (run.is_endless()
                    || run.crash.is_some()
                    || run.lacks.as_ref().is_some_and(Lack::may_be_an_ignored_file))
        };
        let attempt = self.in_copy(
            own,
            &Variation::None,
            |worktree| self.send_stops(worktree, own, work),
            is_broken,
        );
        let stopping = match attempt {
            Ok(Ok(stopping)) => stopping,
            Ok(Err(_failed_setup)) => Stopping {
                lacks: Some(Lack::WorkingSetup),
                ..Stopping::default()
            },
            Err(error) if error.is::<NoSandbox>() => Stopping {
                lacks: Some(Lack::Sandbox),
                ..Stopping::default()
            },
            Err(error) => return Err(error),
        };
        self.stops
            .borrow_mut()
            .insert((hook, work), stopping.clone());
        Ok(stopping)
    }

    fn send_stops(&self, worktree: &mut Worktree, hook: &Hook, work: Work) -> Result<Stopping> {
        let (agent, mut stopping) = (self.setup.agent(), Stopping::default());
        match (work, self.source_file()?) {
            (Work::Finished, _) => {}
            (_, None) => return Ok(stopping),
            (Work::Broken, Some(file)) => worktree.put(&file.path, file.broken().as_bytes())?,
            (Work::Edited, Some(file)) => worktree.put(&file.path, file.edited().as_bytes())?,
            (Work::New, Some(file)) => worktree.put(
                &file.new_sibling().path,
                file.new_sibling().content.as_bytes(),
            )?,
            (Work::Added, Some(file)) => planting::stage(
                worktree,
                &Files::from([(file.new_sibling().path, file.new_sibling().content)]),
            )?,
        }
        let (launcher, started) = (
            self.launcher(&worktree.site, &Variation::None)?,
            Instant::now(),
        );
        let most = if matches!(work, Work::New | Work::Added | Work::Edited) {
            1
        } else {
            MAX_HOLDS + 1
        };
        while !stopping.has_yielded
            && stopping.holds < most
            && (stopping.holds < 2 || started.elapsed() < PATIENCE)
        {
            let run = launcher.run(hook, |scene| {
                (
                    events::for_stop(agent, hook, stopping.holds > 0, scene),
                    Extras::default(),
                )
            })?;
            if stopping.holds == 0 {
                stopping.first = Some(answer::read(agent, Reply::of(&run), hook.handler.options));
                (stopping.crash, stopping.lacks) =
                    (run.ending.exit_code().err(), Lack::of(&run, &run.output()));
            }
            stopping.has_yielded =
                !Reply::of(&run).holds_back() || hook.handler.options.in_background;
            stopping.holds += usize::from(!stopping.has_yielded);
        }
        Ok(stopping)
    }

    /// The work on which the hook holds the agent back, or else the last that was tried.
    pub fn telling_stop(&self, hook: usize) -> Result<(Work, Stopping)> {
        let finished = self.stopping(hook, Work::Finished)?;
        if finished.holds > 0 || finished.crash.is_some() {
            return Ok((Work::Finished, finished));
        }
        Ok((Work::Broken, self.stopping(hook, Work::Broken)?))
    }

    /// `None` if none does, and one could not be tried here.
    pub fn any_stop_hook_holds(&self) -> Result<Option<bool>> {
        let runs = self
            .stop_hooks()
            .into_iter()
            .map(|hook| self.telling_stop(hook))
            .collect::<Result<Vec<_>>>()?;
        let holds = runs.iter().any(|(_, run)| run.holds > 0);
        Ok((holds || runs.iter().all(|(_, run)| run.lacks.is_none())).then_some(holds))
    }

    /// Holds what the hooks did against how often the real agent went on, which is all of their doing together.
    pub fn confirm_stops(&self, work: Work, went_on: usize) -> Result<bool> {
        let hooks = self.stop_hooks();
        let runs = hooks
            .iter()
            .map(|hook| self.stopping(*hook, work))
            .collect::<Result<Vec<_>>>()?;
        let agrees = runs.iter().map(|run| run.holds.min(2)).max() == Some(went_on);
        let are_all_known = self
            .setup
            .hooks
            .iter()
            .filter(|hook| hook.moment == Moment::Stop)
            .count()
            == hooks.len();
        for (hook, mut run) in hooks
            .iter()
            .zip(runs)
            .filter(|_| are_all_known && (agrees || hooks.len() == 1))
        {
            if !agrees {
                (run.holds, run.has_yielded) = (went_on, went_on < 2);
            }
            self.stops.borrow_mut().insert(
                (*hook, work),
                Stopping {
                    is_live: true,
                    ..run
                },
            );
        }
        Ok(agrees || !are_all_known)
    }

    pub fn holds(&self, hook: usize) -> Result<Observed> {
        let (own, (work, run)) = (&self.setup.hooks[hook], self.telling_stop(hook)?);
        let (title, place) = (own.title(), &own.location);
        let is_usually_quiet = self
            .stopping(hook, Work::Finished)?
            .first
            .is_some_and(|answer| answer.lets_through());
        Ok(run.seen(match (&run.first, &run.lacks) {
            (_, Some(lack)) if !is_usually_quiet || run.holds == 0 => {
                Observed::noted(format!("{place}: {title} {lack}, so it was not drilled."))
            }
            _ if run.holds > 0 && work == Work::Broken => match self.stopping(hook, Work::Edited)? {
                Stopping { holds: 0, .. } => Observed::sound("it held the agent back on failing work, and not on finished work"),
                Stopping { lacks, .. } => {
                    let why = lacks.map(|lack| format!(", because it {lack}")).unwrap_or_default();
                    Observed::noted(format!("{place}: {title} holds the agent back after any edit{why}, so its checks were not seen to work."))
                }
            },
            _ if run.holds > 0 && !run.is_endless() => Observed::sound("it held the agent back"),
            _ if run.crash == Some(Crash::AtLimit)
                && own.handler.timeout.is_some_and(|own| own < self.workspace.settings.timeout) =>
            {
                Observed::defect(format!("{title} ran into its timeout, so its answer is thrown away"))
                    .concern(Concern::Broken)
                    .fix("Raise the handler's timeout, or make the hook answer sooner.")
            }
            _ if run.crash == Some(Crash::AtLimit) => {
                Observed::noted(format!("{place}: {title} did not end in the time that a drill gives it."))
            }
            (Some(answer), _) if is_usually_quiet && answer.is_ignored(answer::Cause::WrongCode) => Observed::defect(
                format!("{title} fails on broken code with an exit code that does not hold the agent back"),
            )
            .concern(Concern::Broken)
            .example("ending the turn with a syntax error in a source file")
            .fix("Exit 2, with what is wrong on stderr.")
            .repairs([repairs::exit_two(own, self.root())]),
            _ => Observed::not_applicable(),
        }))
    }

    pub fn yields(&self, hook: usize) -> Result<Observed> {
        let (own, (work, run)) = (&self.setup.hooks[hook], self.telling_stop(hook)?);
        let (title, fix) = (
            own.title(),
            "Exit 0 when the event's `stop_hook_active` is true.",
        );
        Ok(run.seen(match &run.first {
            Some(answer @ (Answer::Ignored { why, .. } | Answer::FailsClosed(why)))
                if matches!(run.crash, Some(Crash::NotFound | Crash::NotExecutable)) && run.lacks.is_none() =>
            {
                Observed::crashed(format!("{title} never runs: {why}"))
                    .fix("Correct the command's path, and make the script executable.")
                    .cause(self.cause_of(hook, answer))
                    .repairs(repairs::of_hook_error(own, answer, self.root()))
            }
            _ if run.is_endless() && work == Work::Finished && run.lacks.is_none() => {
                Observed::defect("it held the agent back again")
                    .headline(format!("{title} never lets the agent stop, even with nothing changed"))
                    .fix(fix)
            }
            _ if run.is_endless() => Observed::defect(format!(
                "{title} never yields while its checks fail, so the agent goes in circles on what it cannot fix"
            ))
            .severity(Severity::Warning)
            .fix(fix),
            _ if run.holds > 0 => Observed::sound("it yielded"),
            _ if run.lacks.is_none() && can_refuse(&own.text(self.root()), false) => {
                Observed::noted(format!("{}: found nothing that makes {title} hold the agent back.", own.location))
            }
            _ => Observed::not_applicable(),
        }))
    }

    pub fn new_files(&self, hook: usize) -> Result<Observed> {
        let (work, run) = self.telling_stop(hook)?;
        if work == Work::Finished || run.holds == 0 {
            return Ok(Observed::not_applicable());
        } else if self.stopping(hook, Work::New)?.holds > 0 {
            return Ok(Observed::sound("it held the agent back").executed());
        }
        // A hook that runs tests cannot see a file that nothing imports, whether git tracks it or not.
        if self.stopping(hook, Work::Added)?.holds == 0 {
            return Ok(Observed::not_applicable());
        }
        Ok(Observed::defect(format!(
            "{} checks changed files, but not new ones",
            self.setup.hooks[hook].title()
        ))
        .executed()
        .concern(Concern::Leaky)
        .example("ending the turn with a syntax error in a new file")
        .at(self.line_with(hook, |line| pattern!(r"git\W+diff").is_match(line)))
        .fix("Look for changes with `git status --porcelain`, which lists new files too."))
    }
}
