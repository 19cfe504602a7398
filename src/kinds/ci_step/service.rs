//! What firedrill asks about a project's CI files, in terms that fit both GitHub Actions and GitLab CI.
//!
//! "Pull request" stands for GitLab's merge request too. One is *red* if one of its status checks fails, and *green*
//! otherwise.

use std::fmt;

use crate::drill::Location;
use crate::glob::is_inner_path;
use crate::text::pattern;
use crate::text::shell::status::Options;

/// A placeholder for the path of the checkout, which is replaced once there is a worktree to run the step in.
pub const WORKSPACE_PLACEHOLDER: &str = "\0workspace\0";

/// A model of one CI service, loaded with the project's files for that service.
pub trait Service {
    /// Returns every step of every file.
    fn steps(&self) -> Vec<Step>;

    /// Whether the step is in this file, or in one that it calls or includes.
    fn is_part_of(&self, step: &Step, file: &str) -> bool;

    /// Returns the step as a script to run. The error says why the step cannot be run outside CI.
    fn script(&self, step: &Step) -> Result<Script, String>;

    /// Works out what happens to an ordinary pull request on which the step's command fails.
    fn route(&self, step: &Step) -> FailureEffect;

    /// Returns the filter on changed paths that decides whether the step runs, or `None` if any change starts it.
    fn path_filter(&self, step: &Step) -> Option<PathFilter>;

    /// If the step belongs to an aggregate job, returns what that job does when nothing fails, and when each job that it
    /// needs fails. Otherwise returns nothing. An aggregate job only reports the results of other jobs.
    fn aggregate_scenarios(&self, _step: &Step) -> Vec<Scenario> {
        Vec::new()
    }
}

/// A step of a GitHub job, or a whole GitLab job.
#[derive(Debug, Clone)]
pub struct Step {
    /// The id of its job.
    pub job: String,
    /// Its position among the job's steps, from 0.
    pub index: usize,
    /// What the config may call it: its name, id, command and action, as far as it has them.
    pub names: Vec<String>,
    pub location: Location,
    /// Its shell commands, for reading. [`Service::script`] gives them in a form that can be run.
    pub commands: String,
    /// The GitHub action that it `uses`.
    pub action: Option<String>,
    /// Its working directory, relative to the project's root. It is empty for the root itself.
    pub folder: String,
    /// The options that its shell starts with, such as `-e` and `pipefail`.
    pub shell_options: Options,
    /// Whether it or a later step inspects or commits the files that it changed, as `git diff --exit-code` does.
    pub are_changes_used: bool,
    /// Whether a later step reads its test report, and may fail on that.
    pub is_report_judged: bool,
}

impl Step {
    /// Returns the first line of its first name, or its job's id if it has no name.
    pub fn name(&self) -> &str {
        self.names
            .first()
            .and_then(|name| name.lines().next())
            .unwrap_or(&self.job)
    }

    /// Whether this is its name, id, command or action.
    pub fn has_name(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    /// Returns how messages refer to it, such as "the step `Test`".
    pub fn title(&self) -> String {
        if self.name() == self.job {
            format!("the job `{}`", self.job)
        } else {
            format!("the step `{}`", self.name())
        }
    }

    /// Whether both are one step. The location alone does not tell, since YAML allows several steps on a line.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.location == other.location && self.job == other.job && self.index == other.index
    }

    /// Whether the path is inside the step's working directory.
    pub fn folder_contains(&self, path: &str) -> bool {
        self.folder.is_empty()
            || path
                .strip_prefix(&self.folder)
                .is_some_and(|rest| rest.starts_with('/'))
    }
}

/// A step in a form that can be run. Its text, variables and folder may contain [`WORKSPACE_PLACEHOLDER`].
#[derive(Debug, Clone)]
pub struct Script {
    pub text: String,
    /// The shell's command line, with `{0}` for the script's file, as in GitHub's `shell` key.
    pub shell: Vec<String>,
    /// Environment variables. Of two with the same name, the later one wins.
    pub variables: Vec<(String, String)>,
    /// The working directory, if the step sets one.
    pub folder: Option<String>,
}

impl Script {
    /// Returns the command line of a shell that stops at the first command that fails, even inside a pipe.
    pub fn strict_shell() -> Vec<String> {
        ["bash", "-eo", "pipefail", "{0}"].map(str::to_owned).into()
    }
}

/// Something in a CI file that keeps a failing command from turning the pull request red.
///
/// It is displayed as `what`, followed by its clause: "the path filter, which leaves out lib/b.sh".
#[derive(Debug, Clone, PartialEq)]
pub struct Obstacle {
    /// What is in the way, worded to follow "because of". For an aggregate job it is what the job does wrong, such as
    /// "stays green". Misses with the same `what` and `location` have one cause, and become one finding.
    pub what: String,
    /// Words that follow "which". They may differ between misses that have the same cause.
    pub which_clause: Option<String>,
    /// What the user should change, as a sentence.
    pub fix: String,
    pub location: Location,
}

impl Obstacle {
    pub fn new(what: impl Into<String>, fix: impl Into<String>, location: Location) -> Self {
        Self {
            what: what.into(),
            which_clause: None,
            fix: fix.into(),
            location,
        }
    }

    /// Sets the words that follow "which", in place of any earlier ones.
    pub fn which(self, clause: impl Into<String>) -> Self {
        Self {
            which_clause: Some(clause.into()),
            ..self
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.which_clause {
            Some(clause) => write!(f, "{}, which {clause}", self.what),
            None => f.write_str(&self.what),
        }
    }
}

/// What happens to an ordinary pull request on which a step's command fails.
#[derive(Debug, Clone, PartialEq)]
pub enum FailureEffect {
    /// The pull request turns red, or may.
    Red {
        /// The names of the status checks that fail. It is empty where they are not known, and always on GitLab.
        failed_checks: Vec<String>,
        /// Something that could keep it green and that the files do not show, worded to follow "depends on".
        depends_on: Option<String>,
    },
    /// The step does not run for pull requests, but is meant for other occasions, such as a release.
    NotForPullRequests(Obstacle),
    /// The pull request stays green, because the step's failure is ignored or the step never runs at all.
    Green(Obstacle),
}

impl FailureEffect {
    /// Returns an effect that is certainly red, and names no status check.
    pub fn red() -> Self {
        Self::Red {
            failed_checks: Vec::new(),
            depends_on: None,
        }
    }

    /// Returns an effect that is red or not depending on something that the files do not show.
    pub fn red_depending_on(unknown: impl Into<String>) -> Self {
        Self::Red {
            failed_checks: Vec::new(),
            depends_on: Some(unknown.into()),
        }
    }

    /// Whether the pull request turns red, or may.
    pub fn is_red(&self) -> bool {
        matches!(self, Self::Red { .. })
    }
}

/// A filter on the paths that a pull request changes: GitHub's `paths` and `paths-ignore`, or GitLab's `changes`.
pub struct PathFilter {
    pub location: Location,
    /// Tells whether a change to a path starts the step.
    pub admits: Box<dyn Fn(&str) -> bool>,
}

/// One situation that an aggregate job has to report on, and what the job then does.
pub struct Scenario {
    /// The needed job that fails, or `None` if all of them pass.
    pub failing_job: Option<String>,
    pub result: AggregateResult,
}

/// How an aggregate job ends in one [`Scenario`].
pub enum AggregateResult {
    Red,
    /// It passes or is skipped. The obstacle says why, if reading the file showed that.
    Green(Option<Obstacle>),
    /// This script decides, so it has to be run.
    NeedsRun(Script),
    /// The step that decides cannot be run outside CI, or crashed.
    Unknown,
}

/// Whether the text of a step suggests that it inspects or commits changes to the working tree.
pub fn uses_changes(text: &str) -> bool {
    // Matches `git diff --exit-code`, and actions such as `autofix-ci/action` or `peter-evans/create-pull-request`.
    pattern!(r"git\b.*\b(diff|status|commit)|commit|autofix|pull-request|suggest|changed-files")
        .is_match(text)
}

/// Returns a step's working directory relative to the project's root, or `None` if it is not a folder inside the project.
pub fn relative_folder(working_directory: &str) -> Option<&str> {
    let folder = working_directory
        .trim_start_matches(WORKSPACE_PLACEHOLDER)
        .trim_start_matches("./")
        .trim_matches('/');
    if is_inner_path(folder) {
        Some(folder)
    } else {
        None
    }
}

/// Words a key that our model of a service does not know, to follow "depends on".
pub fn describe_unknown_key(key: &str) -> String {
    format!("the key `{key}`, which firedrill does not know")
}
