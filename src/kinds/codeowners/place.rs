//! Which host reads the repository, and which CODEOWNERS file it takes.

use super::rules::Host;
use crate::host::checkout::Checkout;
use crate::host::git;

/// Each host uses the first of its own that exists, at the top of the repository.
const ON_GITHUB: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
const ON_GITLAB: [&str; 3] = ["CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];

pub struct Place {
    pub host: Host,
    /// The project's folder from the top, with a `/` at its end unless it is the top.
    pub prefix: String,
    /// The files that the host would read, the one that it does first. They are named from the project's folder.
    pub files: Vec<String>,
    /// Those in the project's own folder, if that is not the top.
    pub unread: Vec<String>,
}

fn host(checkout: &Checkout) -> Host {
    let has = |file: &str| checkout.top().join(file).is_file();
    let is_like_gitlab = has(ON_GITLAB[2]) || has(".gitlab-ci.yml");
    let origin = || {
        checkout
            .repo
            .as_ref()
            .and_then(|repo| git::text(&repo.top, &["config", "remote.origin.url"]).ok())
            .unwrap_or_default()
    };
    match has(ON_GITHUB[0]) {
        false
            if has(ON_GITLAB[2])
                || (is_like_gitlab && !origin().contains("github"))
                || origin().contains("gitlab") =>
        {
            Host::GitLab
        }
        _ => Host::GitHub,
    }
}

impl Place {
    pub fn of(checkout: &Checkout) -> Self {
        let host = host(checkout);
        let folder = checkout
            .root
            .strip_prefix(checkout.top())
            .map(|folder| folder.display().to_string())
            .unwrap_or_default();
        let prefix = if folder.is_empty() {
            folder
        } else {
            folder + "/"
        };
        let names = if host == Host::GitHub {
            ON_GITHUB
        } else {
            ON_GITLAB
        };
        let present = |up: &str| {
            Vec::from_iter(
                names
                    .iter()
                    .map(|name| format!("{up}{name}"))
                    .filter(|file| checkout.root.join(file).is_file()),
            )
        };
        let files = present(&"../".repeat(prefix.matches('/').count()));
        Self {
            host,
            files,
            unread: if prefix.is_empty() {
                Vec::new()
            } else {
                present("")
            },
            prefix,
        }
    }

    /// The file that counts, or where it would be.
    pub fn file(&self) -> String {
        let usual = if self.host == Host::GitHub {
            ON_GITHUB[0]
        } else {
            ON_GITLAB[0]
        };
        self.files
            .first()
            .cloned()
            .unwrap_or_else(|| "../".repeat(self.prefix.matches('/').count()) + usual)
    }
}
