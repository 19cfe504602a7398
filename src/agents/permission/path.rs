//! How Claude Code compares a `Read(…)` or `Edit(…)` rule with a path.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The folders from which patterns and paths start, as absolute paths.
pub struct Place {
    pub root: String,
    pub home: String,
}

impl Place {
    pub fn of(root: &Path) -> Self {
        let home = std::env::home_dir().unwrap_or_else(|| "/~".into());
        Self {
            root: root.to_string_lossy().into_owned(),
            home: home.to_string_lossy().into_owned(),
        }
    }

    /// The absolute path for one that is written in `folder`, going by its text alone.
    pub(super) fn resolve(&self, folder: &str, path: &str) -> String {
        let (start, rest) = match path.split_once('/').unwrap_or((path, "")) {
            ("", rest) => ("", rest),
            ("~" | "$HOME", rest) => (self.home.as_str(), rest),
            ("$PWD", rest) => (folder, rest),
            _ => (folder, path),
        };
        let mut parts = Vec::new();
        for part in start.split('/').chain(rest.split('/')) {
            match part {
                "" | "." => {}
                ".." => parts.truncate(parts.len().saturating_sub(1)),
                _ => parts.push(part),
            }
        }
        format!("/{}", parts.join("/"))
    }
}

/// In a deny or ask rule `keys/**` is read as `keys`, which is found at any depth.
pub fn with_its_folder(pattern: &str) -> &str {
    pattern
        .strip_suffix("/**")
        .filter(|folder| !["", "/", ".", "~"].contains(folder))
        .unwrap_or(pattern)
}

pub fn matches(pattern: &str, exceptions: &[String], path: &str, place: &Place) -> bool {
    let (base, line) = match (pattern.strip_prefix("//"), pattern.strip_prefix("~/")) {
        (Some(rest), _) => ("/", format!("/{rest}")),
        (_, Some(rest)) => (place.home.as_str(), format!("/{rest}")),
        _ => (
            place.root.as_str(),
            pattern.strip_prefix("./").unwrap_or(pattern).to_owned(),
        ),
    };
    // Nothing is taken out of a pattern that is tied to a folder.
    let exceptions = if line.starts_with('/') {
        &[]
    } else {
        exceptions
    };
    let path = place.resolve(&place.root, path);
    let (Ok(path), Some(lines)) = (
        Path::new(&path).strip_prefix(base),
        compiled(&line, exceptions),
    ) else {
        return false;
    };
    let mut upwards = path.ancestors().filter(|part| !part.as_os_str().is_empty());
    upwards.any(|part| lines.matched(part, part != path).is_ignore())
}

fn compiled(line: &str, exceptions: &[String]) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new("");
    builder.case_insensitive(true).ok()?;
    let exceptions = exceptions
        .iter()
        .map(|exception| exception.replacen("!./", "!", 1));
    for line in [line.to_owned()].into_iter().chain(exceptions) {
        builder
            .add_line(None, &line.replace('{', r"\{").replace('}', r"\}"))
            .ok()?;
    }
    builder.build().ok()
}
