//! How Claude Code compares a `Read(…)` or `Edit(…)` rule with a path.
//!
//! A pattern works like a line of a `.gitignore` in the project's root. One that starts with `//`
//! is absolute instead, and one that starts with `~/` is in the home folder.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The two sorts of rule for paths.
#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Edit,
}

impl Access {
    /// Returns the tool name with which such a rule is written.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Read => "Read",
            Self::Edit => "Edit",
        }
    }
}

/// The folders from which patterns and paths start, as absolute paths.
pub struct Folders {
    /// The project's root.
    pub root: String,
    pub home: String,
}

impl Folders {
    /// Returns the folders for the project at `root` and the current user.
    pub fn for_project(root: &Path) -> Self {
        // With no home folder, any made-up one lets a `~/` pattern match a `~/` path.
        let home = std::env::home_dir().unwrap_or_else(|| "/~".into());
        Self {
            root: root.to_string_lossy().into_owned(),
            home: home.to_string_lossy().into_owned(),
        }
    }

    /// Returns the absolute form of a path that is written in `working_folder`. This goes by the
    /// text alone, and follows no link.
    pub(super) fn resolve(&self, working_folder: &str, path: &str) -> String {
        let (start, rest) = match path.split_once('/').unwrap_or((path, "")) {
            ("", rest) => ("", rest),
            ("~" | "$HOME", rest) => (self.home.as_str(), rest),
            ("$PWD", rest) => (working_folder, rest),
            _ => (working_folder, path),
        };

        let mut components = Vec::new();
        for component in start.split('/').chain(rest.split('/')) {
            match component {
                "" | "." => {}
                ".." => {
                    components.pop();
                }
                name => components.push(name),
            }
        }
        format!("/{}", components.join("/"))
    }
}

/// Shortens `keys/**` to `keys`, as Claude Code does in deny and ask rules. With no slash left, the
/// pattern then matches a folder of that name at any depth.
pub fn without_recursive_suffix(pattern: &str) -> &str {
    match pattern.strip_suffix("/**") {
        None | Some("" | "/" | "." | "~") => pattern,
        Some(folder) => folder,
    }
}

/// Whether the pattern matches the path, or a folder that the path is in. `exceptions` are patterns
/// with a leading `!`, which take paths out again.
pub fn matches(pattern: &str, exceptions: &[String], path: &str, folders: &Folders) -> bool {
    let (base, line) = to_gitignore_line(pattern, folders);
    let absolute = folders.resolve(&folders.root, path);
    let Ok(relative) = Path::new(&absolute).strip_prefix(base) else {
        return false;
    };

    // Claude Code applies no exception to a pattern that is anchored to a folder.
    let exceptions = if line.starts_with('/') {
        &[]
    } else {
        exceptions
    };
    let Some(gitignore) = compile(&line, exceptions) else {
        return false;
    };

    relative
        .ancestors()
        .filter(|ancestor| !ancestor.as_os_str().is_empty())
        .any(|ancestor| {
            let is_folder = ancestor != relative;
            gitignore.matched(ancestor, is_folder).is_ignore()
        })
}

/// Returns the folder that a pattern starts in, and the pattern as a line of a `.gitignore` there.
fn to_gitignore_line<'a>(pattern: &str, folders: &'a Folders) -> (&'a str, String) {
    if let Some(rest) = pattern.strip_prefix("//") {
        ("/", format!("/{rest}"))
    } else if let Some(rest) = pattern.strip_prefix("~/") {
        (&folders.home, format!("/{rest}"))
    } else {
        let line = pattern.strip_prefix("./").unwrap_or(pattern);
        (&folders.root, line.to_owned())
    }
}

/// Compiles the line and its exceptions. Like Claude Code, this ignores letter case. Returns `None`
/// if one of them is not a valid pattern.
fn compile(line: &str, exceptions: &[String]) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new("");
    builder.case_insensitive(true).ok()?;
    builder.add_line(None, &escape_braces(line)).ok()?;
    for exception in exceptions {
        let exception = exception.replacen("!./", "!", 1);
        builder.add_line(None, &escape_braces(&exception)).ok()?;
    }
    builder.build().ok()
}

/// Escapes the braces in a pattern. The `ignore` crate would expand `*.{pem,key}`, but to Claude
/// Code braces are plain characters.
fn escape_braces(line: &str) -> String {
    line.replace('{', r"\{").replace('}', r"\}")
}
