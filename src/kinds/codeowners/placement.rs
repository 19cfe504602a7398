//! Works out whether GitHub or GitLab hosts the repository, and which CODEOWNERS file that host reads.

use super::rules::Host;
use crate::host::checkout::Checkout;
use crate::host::git;

const ONLY_ON_GITHUB: &str = ".github/CODEOWNERS";
const ONLY_ON_GITLAB: &str = ".gitlab/CODEOWNERS";

/// Where a project's CODEOWNERS files are. All of them are given as paths from the project's folder.
pub struct Placement {
    pub host: Host,
    /// The project's folder from the top of the repository, ending in `/`. It is empty if the project is at the top.
    pub prefix: String,
    /// The files that exist where the host looks. It reads only the first.
    pub files_at_top: Vec<String>,
    /// The files in a project that is a subfolder of its repository. No host reads them.
    pub misplaced_files: Vec<String>,
}

impl Placement {
    /// Guesses the repository's host, and looks for the CODEOWNERS files that exist.
    pub fn find(checkout: &Checkout) -> Self {
        let host = detect_host(checkout);
        let prefix = project_prefix(checkout);
        let files_at_top = existing_files(checkout, host, &path_to_top(&prefix));
        let misplaced_files = if prefix.is_empty() {
            Vec::new()
        } else {
            existing_files(checkout, host, "")
        };
        Self {
            host,
            prefix,
            files_at_top,
            misplaced_files,
        }
    }

    pub fn is_project_at_top(&self) -> bool {
        self.prefix.is_empty()
    }

    /// Returns the file that the host reads. If there is none, returns the first place where it would look.
    pub fn effective_file(&self) -> String {
        match self.files_at_top.first() {
            Some(file) => file.clone(),
            None => path_to_top(&self.prefix) + search_order(self.host)[0],
        }
    }
}

/// Returns where a host looks for the file, from the top of the repository. It uses the first that exists.
fn search_order(host: Host) -> [&'static str; 3] {
    match host {
        Host::GitHub => [ONLY_ON_GITHUB, "CODEOWNERS", "docs/CODEOWNERS"],
        Host::GitLab => ["CODEOWNERS", "docs/CODEOWNERS", ONLY_ON_GITLAB],
    }
}

/// Guesses the host from the repository's files and from the address of `origin`. The default is GitHub.
fn detect_host(checkout: &Checkout) -> Host {
    let top = checkout.top();
    if top.join(ONLY_ON_GITHUB).is_file() {
        return Host::GitHub;
    }
    if top.join(ONLY_ON_GITLAB).is_file() {
        return Host::GitLab;
    }

    // A repository on GitHub may have a GitLab pipeline for a mirror.
    let origin = origin_url(checkout).unwrap_or_default();
    let has_gitlab_pipeline = top.join(".gitlab-ci.yml").is_file();
    if origin.contains("gitlab") || (has_gitlab_pipeline && !origin.contains("github")) {
        Host::GitLab
    } else {
        Host::GitHub
    }
}

fn origin_url(checkout: &Checkout) -> Option<String> {
    let repo = checkout.repo.as_ref()?;
    git::text(&repo.top, &["config", "remote.origin.url"]).ok()
}

/// Returns the project's folder from the top of the repository, such as `apps/shop/`.
fn project_prefix(checkout: &Checkout) -> String {
    match checkout.root.strip_prefix(checkout.top()) {
        Ok(folder) if !folder.as_os_str().is_empty() => format!("{}/", folder.display()),
        _ => String::new(),
    }
}

/// Returns the way back from the project's folder to the top: `../../` for the prefix `apps/shop/`.
fn path_to_top(prefix: &str) -> String {
    "../".repeat(prefix.matches('/').count())
}

/// Returns those of the host's CODEOWNERS files that exist in `folder`, which is empty or ends in `/`.
fn existing_files(checkout: &Checkout, host: Host, folder: &str) -> Vec<String> {
    search_order(host)
        .iter()
        .map(|name| format!("{folder}{name}"))
        .filter(|file| checkout.root.join(file).is_file())
        .collect()
}
