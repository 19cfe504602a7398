//! Runs Stop hooks, which the agent calls when it wants to end its turn.
//!
//! Such a hook can *hold* the agent back, which makes it work on and try to stop again, or *yield*
//! and let it stop. A sound one holds on failing work, and yields in the end.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::sender::EventSender;
use super::source_file::SourceFile;
use crate::agents::action::Action;
use crate::agents::answer::{Answer, Reply};
use crate::agents::events;
use crate::agents::hook::{Hook, Moment};
use crate::agents::launch::{Launcher, Variation};
use crate::agents::misplaced::Extras;
use crate::drill::{Evidence, MissingRequirement};
use crate::hazards::planting::{self, Files};
use crate::host::ending::Crash;
use crate::host::sandbox::NoSandbox;
use crate::host::worktree::Worktree;
use crate::kinds::agent_hooks::guards::{Guards, ProjectHook};
use crate::text::pattern;

/// Claude Code overrides a hook that has held it back this many times.
const MAX_HOLDS: usize = 8;
/// A hook must hold this many times, without yielding, to count as endless. The real agent is
/// watched for no more than this.
const MIN_ENDLESS_HOLDS: usize = 2;
/// After this long, a slow hook that already counts as endless is sent no more events.
const TIME_BUDGET: Duration = Duration::from_secs(20);

/// The state in which the agent leaves the project when it tries to stop.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Work {
    /// Nothing is changed.
    Finished,
    /// A source file has a syntax error.
    Broken,
    /// A file of tests has a syntax error, which even a hook that only runs the tests must notice.
    BrokenTest,
    /// The source file has a new comment in place of the error.
    HarmlessEdit,
    /// A new file, which git does not track, has a syntax error.
    BrokenUntrackedFile,
    /// The same new file is added to git's index.
    BrokenStagedFile,
}

impl Work {
    /// How many Stop events to send at most. The last three sorts of work only rule out other
    /// explanations, for which it is enough to know whether the hook holds.
    fn max_events(self) -> usize {
        match self {
            Self::Finished | Self::Broken | Self::BrokenTest => MAX_HOLDS + 1,
            Self::HarmlessEdit | Self::BrokenUntrackedFile | Self::BrokenStagedFile => 1,
        }
    }

    /// Returns the file as this work leaves it, if the project has one to do the work on.
    fn changed_file(self, guards: Guards) -> Result<Option<SourceFile>> {
        let file = match self {
            Self::Finished => None,
            Self::BrokenTest => SourceFile::pick_test(guards)?,
            _ => SourceFile::pick(guards)?,
        };
        Ok(file.map(|file| match self {
            Self::BrokenUntrackedFile | Self::BrokenStagedFile => file.broken_sibling(),
            Self::HarmlessEdit => SourceFile {
                content: file.with_comment(),
                ..file
            },
            _ => SourceFile {
                content: file.with_syntax_error(),
                ..file
            },
        }))
    }
}

/// What one hook did with the Stop events of one turn.
#[derive(Clone)]
pub struct StopRun {
    pub work: Work,
    /// How many times it held the agent back.
    pub holds: usize,
    has_yielded: bool,
    /// Its reply to the first event, read as if that came before a tool call. `None` if it never ran.
    pub first_answer: Option<Answer>,
    /// How it died on the first event, if it did.
    pub crash: Option<Crash>,
    /// What it needed and did not have.
    pub lack: Option<MissingRequirement>,
    /// `Live` if the real agent was seen to do the same.
    pub evidence: Evidence,
}

impl StopRun {
    /// Makes a run in which the hook has been sent nothing.
    fn new(work: Work) -> Self {
        Self {
            work,
            holds: 0,
            has_yielded: false,
            first_answer: None,
            crash: None,
            lack: None,
            evidence: Evidence::Executed,
        }
    }

    /// Whether the hook had anything against the work, even in a form that the agent ignores.
    pub fn objects(&self) -> bool {
        self.holds > 0
            || self
                .first_answer
                .as_ref()
                .is_some_and(|answer| !answer.lets_through())
    }

    /// Whether the hook held the agent back again and again, and never let it stop.
    pub fn is_endless(&self) -> bool {
        self.holds >= MIN_ENDLESS_HOLDS && !self.has_yielded
    }

    /// Whether the hook failed on unchanged code, as it would if it needed a file that git ignores.
    fn may_lack_ignored_file(&self) -> bool {
        self.work == Work::Finished
            && (self.is_endless()
                || self.crash.is_some()
                || self
                    .lack
                    .as_ref()
                    .is_some_and(MissingRequirement::may_be_an_ignored_file))
    }
}

/// Runs one agent's Stop hooks, each at most once for each state of the work.
pub struct StopRunner<'a> {
    sender: &'a EventSender<'a>,
    /// By the hook's index and the work.
    runs: RefCell<HashMap<(usize, Work), StopRun>>,
}

impl<'a> StopRunner<'a> {
    pub fn new(sender: &'a EventSender<'a>) -> Self {
        Self {
            sender,
            runs: RefCell::default(),
        }
    }

    pub fn guards(&self) -> Guards<'a> {
        self.sender.guards
    }

    /// Returns what the hook does when the agent tries to stop with this work. The first time, this
    /// runs the hook in a copy of the project.
    pub fn run(&self, hook: ProjectHook, work: Work) -> Result<StopRun> {
        if let Some(known) = self.runs.borrow().get(&(hook.index, work)) {
            return Ok(known.clone());
        }
        let attempt = self.sender.in_copy(
            hook.config,
            &Variation::None,
            |worktree| self.run_in(worktree, hook.config, work),
            StopRun::may_lack_ignored_file,
        );
        let run = match attempt {
            Ok(Ok(run)) => run,
            Ok(Err(_failed_setup)) => StopRun {
                lack: Some(MissingRequirement::WorkingSetup),
                ..StopRun::new(work)
            },
            Err(error) if error.is::<NoSandbox>() => StopRun {
                lack: Some(MissingRequirement::Sandbox),
                ..StopRun::new(work)
            },
            Err(error) => return Err(error),
        };
        self.runs
            .borrow_mut()
            .insert((hook.index, work), run.clone());
        Ok(run)
    }

    /// Returns the run that shows the most about the hook: that on finished work if it holds or
    /// crashes even there, and otherwise that on broken work.
    pub fn decisive_run(&self, hook: ProjectHook) -> Result<StopRun> {
        let finished = self.run(hook, Work::Finished)?;
        if finished.holds > 0 || finished.crash.is_some() {
            return Ok(finished);
        }
        let broken = self.run(hook, Work::Broken)?;
        if broken.objects() || broken.lack.is_some() || !hook.source_text().contains("test") {
            return Ok(broken);
        }
        // The tests may never load the source file that was broken.
        let broken_test = self.run(hook, Work::BrokenTest)?;
        Ok(if broken_test.objects() {
            broken_test
        } else {
            broken
        })
    }

    /// Returns the decisive run of every Stop hook that can be run.
    pub fn decisive_runs(&self) -> Result<Vec<StopRun>> {
        self.all_hooks()
            .filter(|hook| hook.is_runnable())
            .map(|hook| self.decisive_run(hook))
            .collect()
    }

    /// Whether some Stop hook holds the agent back. Returns `None` if none does, and one lacked
    /// something that it needs.
    pub fn any_hook_holds(&self) -> Result<Option<bool>> {
        let runs = self.decisive_runs()?;
        if runs.iter().any(|run| run.holds > 0) {
            Ok(Some(true))
        } else if runs.iter().any(|run| run.lack.is_some()) {
            Ok(None)
        } else {
            Ok(Some(false))
        }
    }

    /// Compares our runs with how often the real agent was held back on this work, and returns
    /// `false` if they contradict each other.
    ///
    /// The agent shows only what all hooks did together. So the runs become live evidence if they
    /// agree with it, and are corrected if there is only one hook.
    pub fn reconcile_with_agent(&self, work: Work, agent_holds: usize) -> Result<bool> {
        let mut runs = Vec::new();
        for hook in self.all_hooks().filter(|hook| hook.is_runnable()) {
            runs.push((hook, self.run(hook, work)?));
        }
        // A hook that we cannot run could account for any difference.
        if self.all_hooks().any(|hook| !hook.is_runnable()) {
            return Ok(true);
        }

        let our_holds = runs
            .iter()
            .map(|(_, run)| run.holds.min(MIN_ENDLESS_HOLDS))
            .max();
        let agrees = our_holds == Some(agent_holds);
        if !agrees && runs.len() != 1 {
            return Ok(false);
        }
        for (hook, mut run) in runs {
            if !agrees {
                run.holds = agent_holds;
                run.has_yielded = agent_holds < MIN_ENDLESS_HOLDS;
            }
            run.evidence = Evidence::Live;
            self.runs.borrow_mut().insert((hook.index, work), run);
        }
        Ok(agrees)
    }

    /// Returns the Stop hooks, including those that cannot be run.
    fn all_hooks(&self) -> impl Iterator<Item = ProjectHook<'a>> {
        self.guards()
            .hooks()
            .filter(|hook| hook.config.moment == Moment::Stop)
    }

    /// Does the work in the copy, and then tries to stop. Without a source file to change, the hook
    /// is run only on finished work.
    fn run_in(&self, worktree: &mut Worktree, hook: &Hook, work: Work) -> Result<StopRun> {
        let mut edit = None;
        if let Some(SourceFile { path, content }) = work.changed_file(self.guards())? {
            if work == Work::BrokenStagedFile {
                planting::stage(worktree, &Files::from([(path.clone(), content)]))?;
            } else {
                worktree.create_or_replace(&path, content.as_bytes())?;
            }
            edit = Some(Action::editing(&path));
        } else if work != Work::Finished {
            return Ok(StopRun::new(work));
        }

        let launcher = self.sender.launcher(&worktree.site, &Variation::None)?;
        self.play_turn(&launcher, edit.as_ref())?;
        self.send_stop_events(&launcher, hook, work)
    }

    /// Leaves the traces of a turn with this edit: the transcript, and whatever the hooks after an
    /// edit note down for a Stop hook to find.
    fn play_turn(&self, launcher: &Launcher, edit: Option<&Action>) -> Result<()> {
        let guards = self.guards();
        let transcript =
            guards
                .agent()
                .transcript(edit, Action::finish().subject(), &launcher.scene());
        launcher.write_transcript(&transcript)?;

        let Some(edit) = edit else {
            return Ok(());
        };
        // Matches the ways to note something in a file. Other such hooks are formatters, and slow.
        let keeps_notes = pattern!(
            r#">>|\btouch\b|(write|append)(File|_text)|json\.dump\(|open\(.*["'][aw]["']|> *"?\$"#
        );
        for hook in guards.hooks_called_after(edit) {
            if hook.is_runnable() && keeps_notes.is_match(&hook.source_text()) {
                self.sender
                    .send_with(launcher, hook.config, edit, &Variation::None)?;
            }
        }
        guards.workspace.settings.sandbox.take_suspect_attempts();
        Ok(())
    }

    /// Sends Stop events until the hook yields, or has held often or long enough.
    fn send_stop_events(&self, launcher: &Launcher, hook: &Hook, work: Work) -> Result<StopRun> {
        let agent = self.guards().agent();
        let started = Instant::now();
        let mut run = StopRun::new(work);

        while run.holds < work.max_events() {
            if run.is_endless() && started.elapsed() >= TIME_BUDGET {
                break;
            }
            let is_repeat = run.holds > 0;
            let finished = launcher.run(hook, |scene| {
                (
                    events::for_stop(agent, hook, is_repeat, scene),
                    Extras::default(),
                )
            })?;
            if !is_repeat {
                run.first_answer = Some(self.sender.read_answer(hook, &finished));
                run.crash = finished.ending.exit_code().err();
                run.lack = MissingRequirement::from_run(&finished, &finished.output());
            }
            // The agent does not wait for a hook that runs in the background.
            if !Reply::from_run(&finished).blocks_stopping() || hook.handler.options.in_background {
                run.has_yielded = true;
                break;
            }
            run.holds += 1;
        }
        Ok(run)
    }
}
