//! Finds and reads a project's CI files, and lists their steps with the checks that each one runs.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Error, Result};

use super::github::{self, Branches, GitHub};
use super::gitlab::{self, GitLab};
use super::service::{Service, Step};
use crate::config::text::{MAX_TEXT_MIB, Text, read_leniently};
use crate::config::yaml::Document;
use crate::glob::{Glob, is_inner_path};
use crate::host::checkout::Checkout;
use crate::testing::checks::{self, Check, CheckKind, ScriptChecks};

/// How many files of a GitLab pipeline are read. GitLab's default limit on includes is the same number.
const MAX_GITLAB_FILES: usize = 150;

/// A step that was found in a CI file, with what its commands do.
#[derive(Clone)]
pub struct FoundStep {
    /// The CI service that would run the step, and that answers questions about it.
    pub service: Rc<dyn Service>,
    pub step: Step,
    /// The test runners, linters and similar programs that it runs, directly or through the project's scripts.
    pub checks: Vec<Check>,
    /// Whether it publishes or deploys something.
    pub deploys: bool,
}

/// What a project's CI files contain.
pub struct CiFiles {
    /// GitHub's steps, and then GitLab's.
    pub steps: Vec<FoundStep>,
    pub errors: Vec<LoadError>,
}

/// A CI file that is unreadable, or is not valid YAML.
pub struct LoadError {
    pub file: String,
    pub cause: Error,
}

/// The files that make up a GitLab pipeline: `.gitlab-ci.yml`, and then those that it includes.
#[derive(Default)]
struct GitLabFiles {
    /// Their paths, including those of files that did not load.
    paths: Vec<String>,
    documents: Vec<Document>,
}

/// Whether the project has a GitHub workflow or a GitLab pipeline.
pub fn has_ci_files(root: &Path) -> bool {
    !ci_file_paths(root).is_empty()
}

/// Returns the paths of the GitHub workflows, and of GitLab's main file if there is one.
pub fn ci_file_paths(root: &Path) -> Vec<String> {
    let mut paths = workflow_paths(root);
    if root.join(gitlab::MAIN_FILE).is_file() {
        paths.push(gitlab::MAIN_FILE.to_owned());
    }
    paths
}

/// Returns the path of a `workflow` in the config. A file that is not where the config says is taken to be in GitHub's
/// workflow folder, so `ci.yml` is enough.
pub fn resolve_workflow_path(root: &Path, file: &Path) -> String {
    let file = file.strip_prefix(".").unwrap_or(file);
    if root.join(file).exists() {
        file.display().to_string()
    } else {
        Path::new(github::WORKFLOW_FOLDER)
            .join(file)
            .display()
            .to_string()
    }
}

/// Returns the sorted paths of the GitHub workflows. GitHub reads only the YAML files directly in its workflow folder.
fn workflow_paths(root: &Path) -> Vec<String> {
    let Ok(entries) = fs::read_dir(root.join(github::WORKFLOW_FOLDER)) else {
        return Vec::new();
    };
    let mut paths: Vec<String> = entries
        .flatten()
        .map(|entry| {
            format!(
                "{}/{}",
                github::WORKFLOW_FOLDER,
                entry.file_name().display()
            )
        })
        .filter(|path| path.ends_with(".yml") || path.ends_with(".yaml"))
        .collect();
    paths.sort();
    paths
}

impl CiFiles {
    /// Reads every CI file of the project. `named_file` is read too, as a GitHub workflow, if it is not among them.
    pub fn read(checkout: &Checkout, named_file: Option<&str>) -> Result<Self> {
        let mut errors = Vec::new();
        let gitlab_files = read_gitlab_files(checkout, &mut errors)?;

        let mut paths = workflow_paths(&checkout.root);
        if let Some(named) = named_file.map(str::to_owned)
            && !paths.contains(&named)
            && !gitlab_files.paths.contains(&named)
        {
            paths.push(named);
        }
        let mut workflows = Vec::new();
        for file in paths {
            match read_text(checkout, &file)
                .map(github::unquote_timeouts)
                .and_then(Document::new)
            {
                Ok(document) => workflows.push(document),
                Err(cause) => errors.push(LoadError { file, cause }),
            }
        }

        let services: [Rc<dyn Service>; 2] = [
            Rc::new(GitHub::new(workflows, branches(checkout))),
            Rc::new(GitLab::new(gitlab_files.documents)),
        ];
        let mut steps = Vec::new();
        for service in &services {
            for step in service.steps() {
                steps.push(FoundStep::new(service, step, &checkout.root));
            }
        }
        Ok(Self { steps, errors })
    }
}

fn read_text(checkout: &Checkout, file: &str) -> Result<Text> {
    Text::read(&checkout.root.join(file), file, MAX_TEXT_MIB)
}

/// Returns the repository's branches. Outside a repository, the default branch is taken to be `main`.
fn branches(checkout: &Checkout) -> Branches {
    match &checkout.repo {
        Some(repo) => Branches {
            default: repo.default_branch(),
            all: repo.branches(),
        },
        None => Branches {
            default: "main".to_owned(),
            all: Vec::new(),
        },
    }
}

/// Reads `.gitlab-ci.yml` and follows its local includes. Files that do not load are added to `errors`.
fn read_gitlab_files(checkout: &Checkout, errors: &mut Vec<LoadError>) -> Result<GitLabFiles> {
    let mut files = GitLabFiles::default();
    if checkout.root.join(gitlab::MAIN_FILE).is_file() {
        files.paths.push(gitlab::MAIN_FILE.to_owned());
    }

    // The list of paths grows during the loop, as each file names those that it includes.
    for index in 0..MAX_GITLAB_FILES {
        let Some(file) = files.paths.get(index).cloned() else {
            break;
        };
        match read_gitlab_document(checkout, &file) {
            Ok(document) => {
                add_included_paths(&document, checkout, &mut files.paths)?;
                files.documents.push(document);
            }
            Err(cause) => errors.push(LoadError { file, cause }),
        }
    }
    Ok(files)
}

fn read_gitlab_document(checkout: &Checkout, file: &str) -> Result<Document> {
    let mut text = read_text(checkout, file)?;
    text.content = gitlab::blank_out_spec_header(&text.content);
    Document::new(text)
}

/// Adds the project's files that a GitLab document includes to `paths`, unless they are there already.
fn add_included_paths(
    document: &Document,
    checkout: &Checkout,
    paths: &mut Vec<String>,
) -> Result<()> {
    for include in gitlab::local_includes(document) {
        let Ok(glob) = Glob::new(&include) else {
            continue;
        };
        for file in checkout.files()? {
            if glob.matches(file) && !paths.contains(file) {
                paths.push(file.clone());
            }
        }
    }
    Ok(())
}

impl FoundStep {
    /// Works out which checks the step runs, following its commands into the project's scripts.
    fn new(service: &Rc<dyn Service>, step: Step, root: &Path) -> Self {
        let folder = root.join(&step.folder);
        let ScriptChecks {
            mut checks,
            deploys,
            ..
        } = ScriptChecks::read(&step.commands, step.shell_options, &|file| {
            read_script(&folder, file)
        });
        checks.extend(step.action.as_deref().and_then(checks::check_run_by_action));
        Self {
            service: Rc::clone(service),
            step,
            checks,
            deploys,
        }
    }

    /// Whether the step is in this file, or in one that it calls or includes.
    pub fn is_part_of(&self, file: &str) -> bool {
        self.service.is_part_of(&self.step, file)
    }

    /// Whether the step runs any check that firedrill recognises.
    pub fn is_check(&self) -> bool {
        !self.checks.is_empty()
    }

    /// Whether the step runs a check of this sort, such as a linter.
    pub fn has_check(&self, sort: CheckKind) -> bool {
        self.checks.iter().any(|check| check.sort == sort)
    }
}

/// Returns the text of a file that a step's commands refer to, if it is inside the step's folder.
fn read_script(folder: &Path, file: &str) -> Option<String> {
    let path = folder.join(file);
    if is_inner_path(file) && path.is_file() {
        Some(read_leniently(&path))
    } else {
        None
    }
}
