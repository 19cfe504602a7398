//! Finding and reading a project's CI files.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Error, Result};

use super::github::{self, Branches, GitHub};
use super::gitlab::{self, GitLab};
use super::service::{Service, Step};
use crate::config::text::{Text, YAML_LIMIT_MIB, read_leniently};
use crate::config::yaml::Document;
use crate::glob::{Glob, is_inner_path};
use crate::host::checkout::Checkout;
use crate::testing::checks::{self, Check, Reader};

const MAX_INCLUDED: usize = 150;

/// A step, with its service and what it does.
#[derive(Clone)]
pub struct Found {
    pub service: Rc<dyn Service>,
    pub step: Step,
    pub checks: Vec<Check>,
    pub deploys: bool,
}

#[derive(Default)]
pub struct Files {
    pub steps: Vec<Found>,
    /// By the file's name.
    pub errors: Vec<(String, Error)>,
    /// The files that make up GitLab's pipeline.
    of_gitlab: Vec<String>,
}

fn workflows(root: &Path) -> Vec<String> {
    let entries = fs::read_dir(root.join(github::FOLDER))
        .into_iter()
        .flatten()
        .flatten();
    let mut files: Vec<String> = entries
        .map(|entry| format!("{}/{}", github::FOLDER, entry.file_name().display()))
        .collect();
    files.retain(|file| file.ends_with(".yml") || file.ends_with(".yaml"));
    files.sort();
    files
}

pub fn has_any(root: &Path) -> bool {
    !workflows(root).is_empty() || root.join(gitlab::FILE).is_file()
}

/// The path of a file that the config names, which may be only its name.
pub fn path_of(root: &Path, file: &Path) -> String {
    let file = file.strip_prefix(".").unwrap_or(file);
    if root.join(file).exists() {
        file.to_owned()
    } else {
        Path::new(github::FOLDER).join(file)
    }
    .display()
    .to_string()
}

impl Files {
    /// `named` may be a workflow outside the usual folder.
    pub fn read(checkout: &Checkout, named: Option<&str>) -> Result<Self> {
        let mut files = Self::default();
        let gitlab = files.gitlab(checkout)?;
        let mut names = workflows(&checkout.root);
        names.extend(
            named
                .map(str::to_owned)
                .filter(|name| !names.contains(name) && !files.of_gitlab.contains(name)),
        );
        let documents = names
            .into_iter()
            .filter_map(|name| files.document(checkout, name))
            .collect();
        let branches = checkout.repo.as_ref().map(|repo| Branches {
            default: repo.default_branch(),
            all: repo.branches(),
        });
        let github = GitHub::new(
            documents,
            branches.unwrap_or(Branches {
                default: "main".to_owned(),
                all: Vec::new(),
            }),
        );
        for service in [
            Rc::new(github) as Rc<dyn Service>,
            Rc::new(GitLab::new(gitlab)),
        ] {
            files.steps.extend(
                service
                    .steps()
                    .into_iter()
                    .map(|step| Found::new(&service, step, &checkout.root)),
            );
        }
        Ok(files)
    }

    fn document(&mut self, checkout: &Checkout, name: String) -> Option<Document> {
        let text = Text::read(&checkout.root.join(&name), &name, YAML_LIMIT_MIB);
        let document = text.and_then(|text| match self.of_gitlab.contains(&name) {
            true => Document::new(Text {
                content: gitlab::without_header(&text.content),
                ..text
            }),
            false => Document::new(text),
        });
        document
            .map_err(|error| self.errors.push((name, error)))
            .ok()
    }

    fn gitlab(&mut self, checkout: &Checkout) -> Result<Vec<Document>> {
        self.of_gitlab.extend(
            checkout
                .root
                .join(gitlab::FILE)
                .is_file()
                .then(|| gitlab::FILE.to_owned()),
        );
        let (mut documents, mut next) = (Vec::new(), 0);
        while let Some(name) = self
            .of_gitlab
            .get(next)
            .filter(|_| next < MAX_INCLUDED)
            .cloned()
        {
            next += 1;
            let Some(document) = self.document(checkout, name) else {
                continue;
            };
            for glob in gitlab::included(&document)
                .iter()
                .filter_map(|text| Glob::new(text).ok())
            {
                let is_new = |file: &&String| glob.matches(file) && !self.of_gitlab.contains(file);
                let new: Vec<String> = checkout.files()?.iter().filter(is_new).cloned().collect();
                self.of_gitlab.extend(new);
            }
            documents.push(document);
        }
        Ok(documents)
    }
}

impl Found {
    pub fn is_part_of(&self, file: &str) -> bool {
        self.service.is_part_of(&self.step, file)
    }

    fn new(service: &Rc<dyn Service>, step: Step, root: &Path) -> Self {
        let read = |file: &str| {
            let path = root.join(&step.folder).join(file);
            (is_inner_path(file) && path.is_file()).then(|| read_leniently(&path))
        };
        let Reader {
            mut checks,
            deploys,
            ..
        } = Reader::of(&step.commands, step.options, &read);
        checks.extend(step.action.as_deref().and_then(checks::of_action));
        Self {
            service: Rc::clone(service),
            step,
            checks,
            deploys,
        }
    }
}
