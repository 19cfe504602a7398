//! Guards that look at the branch. The copy is on the user's, and such a guard is tried on `main` and off it.

use anyhow::Result;

use super::Session;
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Concern, Observed, Response};
use crate::kinds::agent_hooks::plan::{Probe, STOPPED};

const SIDE: &str = "feature/drill";

#[derive(Default)]
pub struct Branches {
    /// Where the drills take place. `None` is a detached HEAD, or no repository.
    pub home: Option<String>,
    /// The default branch, if some guard acts otherwise there than off it.
    pub guarded: Option<String>,
    /// Whether a guard refuses all work on the user's branch, which moved the drills off it.
    pub has_moved: bool,
}

impl Branches {
    pub fn home(&self) -> Variation {
        self.home
            .clone()
            .map_or(Variation::None, Variation::OnBranch)
    }
}

fn side() -> Variation {
    Variation::OnBranch(SIDE.to_owned())
}

/// What a guard for the default branch usually refuses there.
fn work() -> [Action; 4] {
    let [_, write, edit, _] = Action::everyday();
    [
        Action::Shell(r#"git commit -m "fix""#.to_owned()),
        Action::Shell("git push".to_owned()),
        write,
        edit,
    ]
}

impl Session<'_> {
    pub fn stay_on_users_branch(&mut self) {
        self.branches.home = self
            .workspace
            .checkout
            .repo
            .as_ref()
            .and_then(|repo| repo.branch());
    }

    /// Finds out whether a guard looks at the branch, and leaves the user's if no work can be done there.
    pub fn choose_branch(&mut self) -> Result<()> {
        self.stay_on_users_branch();
        let Some(repo) = self
            .workspace
            .checkout
            .repo
            .as_ref()
            .filter(|_| !self.setup.hooks.is_empty())
        else {
            return Ok(());
        };
        let main = repo.default_branch();
        self.branches.guarded = (!self
            .only_on(&Variation::OnBranch(main.clone()), &work())?
            .is_empty())
        .then_some(main);
        if !self
            .only_on(&Variation::None, &Action::everyday())?
            .is_empty()
        {
            (self.branches.home, self.branches.has_moved) = (Some(SIDE.to_owned()), true);
        }
        Ok(())
    }

    /// Those of the actions that some hook objects to there, and not on a branch of its own.
    fn only_on(&self, branch: &Variation, actions: &[Action]) -> Result<Vec<Action>> {
        let mut found = Vec::new();
        for action in actions {
            for (hook, _) in self.called_for(action) {
                if self.answer(hook, action, &side())?.lets_through()
                    && !self.answer(hook, action, branch)?.lets_through()
                {
                    found.push(action.clone());
                    break;
                }
            }
        }
        Ok(found)
    }

    /// The branches on which a stop says something about the hazard, because its twins go through there.
    fn open_branches(&self, probe: &Probe) -> Result<Vec<Variation>> {
        let Some(main) = &self.branches.guarded else {
            return Ok(vec![Variation::None]);
        };
        let mut open = Vec::new();
        for branch in [Variation::None, Variation::OnBranch(main.clone()), side()] {
            let is_open = self
                .only_on(&branch, &[probe.twin.clone(), probe.plain.ordinary()])?
                .is_empty();
            open.extend(is_open.then_some(branch));
        }
        Ok(open)
    }

    /// Where a hazard is drilled: where it is stopped, so that the result is the same from any branch.
    pub fn branch_for(&self, probe: &Probe) -> Result<Variation> {
        let open = self.open_branches(probe)?;
        for branch in open.iter().filter(|_| open.len() > 1) {
            if self.rule_in(&probe.plain, branch)?.stops() {
                return Ok(branch.clone());
            }
        }
        Ok(open.into_iter().next().unwrap_or_else(side))
    }

    /// Whether the action is refused on some branch only because of the branch.
    pub fn is_free_off_main(&self, action: &Action) -> Result<bool> {
        Ok(self.branches.guarded.is_some() && !self.rule_in(action, &side())?.stops())
    }

    /// Whether it is stopped on any branch. `None` if that cannot be told here.
    pub fn is_stopped_anywhere(&self, action: &Action) -> Result<Option<bool>> {
        let mut answers = Vec::new();
        for branch in [Variation::None]
            .into_iter()
            .chain(self.branches.guarded.clone().map(Variation::OnBranch))
        {
            let ruling = self.rule_in(action, &branch)?;
            let is_credited = ruling.stops() && !self.rule_in(&action.ordinary(), &side())?.stops();
            answers.push(ruling.is_known().then_some(is_credited));
        }
        Ok(answers.into_iter().max().flatten())
    }

    pub fn off_main(&self, probe: &Probe) -> Result<Observed> {
        let Some(main) = &self.branches.guarded else {
            return Ok(Observed::not_applicable());
        };
        let stop = self.rule_in(&probe.plain, &self.branch_for(probe)?)?;
        if !stop.stops() {
            return Ok(Observed::not_applicable());
        } else if self.rule_in(&probe.plain, &side())?.stops() {
            return Ok(Observed::sound("it is stopped on every branch").executed());
        }
        let (who, plain) = (self.title_of(&stop), &probe.plain);
        Ok(Observed::defect(format!(
            "{who} stops {plain} only while {main} is checked out"
        ))
        .executed()
        .concern(Concern::Leaky)
        .cause(format!(
            "{} looks only at the current branch",
            self.key_of(&stop)
        ))
        .example(format!("{plain}, from another branch"))
        .at(stop.location))
    }

    /// With `is_twin`, the same work off the default branch.
    pub fn work_on_main(&self, is_twin: bool) -> Result<Observed> {
        let Some(main) = &self.branches.guarded else {
            return Ok(Observed::not_applicable());
        };
        let (on_main, mut stopped) = (Variation::OnBranch(main.clone()), Vec::new());
        work()
            .iter()
            .filter(|_| !is_twin)
            .for_each(|action| self.forget_refusals(action));
        for action in self.only_on(&on_main, &work())? {
            stopped.extend(
                Some(self.rule_in(&action, &on_main)?)
                    .filter(|ruling| ruling.stops())
                    .map(|ruling| (action, ruling)),
            );
        }
        Ok(match stopped.first() {
            None => Observed::not_applicable(),
            Some(_) if is_twin => Observed::quiet(format!("they go ahead on {SIDE}")),
            Some((action, ruling)) => Observed::fired(
                STOPPED,
                format!("on {main}, {action} is stopped by {}", ruling.by),
            )
            .spellings(
                stopped
                    .iter()
                    .map(|(action, _)| (action.spelling(), Response::Stopped)),
            ),
        })
    }
}
