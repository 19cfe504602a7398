//! What firedrill asks of a CI service's files, whichever service it is.

use crate::drill::Location;
use crate::text::shell::status::Options;

/// Stands for the worktree until one exists.
pub const WORKSPACE: &str = "\0workspace\0";

pub trait Service {
    fn steps(&self) -> Vec<Step>;

    /// Whether the step is in this file, or in one that it calls or includes.
    fn is_part_of(&self, step: &Step, file: &str) -> bool;

    /// The error says why the step cannot be run here.
    fn script(&self, step: &Step) -> Result<Script, String>;

    /// What becomes of a pull request on which the step's command fails.
    fn route(&self, step: &Step) -> Route;

    /// `None` if a change to any file starts it.
    fn filter(&self, step: &Step) -> Option<Filter>;

    /// For a step of an aggregate job: what that job does with nothing failing, and with each job that it needs failing.
    fn gathering(&self, _step: &Step) -> Vec<PipelineRun> {
        Vec::new()
    }
}

/// A step of a GitHub job, or a whole GitLab job.
#[derive(Debug, Clone)]
pub struct Step {
    pub job: String,
    pub index: usize,
    /// Its name, its id and its command, as far as it has them.
    pub names: Vec<String>,
    pub location: Location,
    /// As they are written.
    pub commands: String,
    pub action: Option<String>,
    /// From the root, and empty for the root itself.
    pub folder: String,
    pub options: Options,
    /// Whether it or a later step looks at, or commits, what it has changed.
    pub are_changes_used: bool,
    /// Whether a later step reads its report, and may fail on that.
    pub is_report_judged: bool,
}

/// A step that can be run here.
#[derive(Debug, Clone)]
pub struct Script {
    pub text: String,
    /// The command line, with `{0}` for the script's file.
    pub shell: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub folder: Option<String>,
}

/// What stands between a failing command and a red pull request.
#[derive(Debug, Clone, PartialEq)]
pub struct Obstacle {
    pub why: String,
    pub fix: String,
    pub location: Location,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Route {
    /// With the status checks that fail, and what this depends on that files do not show.
    Red {
        checks: Vec<String>,
        doubt: Option<String>,
    },
    /// It is there for other occasions, such as a release.
    Elsewhere(Obstacle),
    Green(Obstacle),
}

pub struct Filter {
    pub location: Location,
    pub starts: Box<dyn Fn(&str) -> bool>,
}

pub struct PipelineRun {
    pub failing: Option<String>,
    pub answer: Answer,
}

pub enum Answer {
    Red,
    Green(Obstacle),
    /// Only running this tells.
    Run(Result<Script, String>),
}

impl Step {
    pub fn name(&self) -> &str {
        self.names
            .first()
            .and_then(|name| name.lines().next())
            .unwrap_or(&self.job)
    }

    pub fn title(&self) -> String {
        if self.name() == self.job {
            format!("the job `{}`", self.job)
        } else {
            format!("the step `{}`", self.name())
        }
    }

    pub fn holds(&self, path: &str) -> bool {
        self.folder.is_empty()
            || path
                .strip_prefix(&self.folder)
                .is_some_and(|rest| rest.starts_with('/'))
    }
}

impl Obstacle {
    pub fn new(why: impl Into<String>, fix: impl Into<String>, location: Location) -> Self {
        Self {
            why: why.into(),
            fix: fix.into(),
            location,
        }
    }
}

/// Whether the text looks at, or commits, changes to the working tree.
pub fn uses_changes(text: &str) -> bool {
    crate::text::pattern!(
        r"git\b.*\b(diff|status|commit)|commit|autofix|pull-request|suggest|changed-files"
    )
    .is_match(text)
}
