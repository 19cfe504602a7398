//! Pointing whatever names the checkout at a worktree instead: text, commands and lists of paths.
//!
//! The checkout is the user's own project folder, and a worktree is a throwaway copy of it.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use regex::{Captures, Regex};

use super::process::Command;
use crate::text::quoting::is_plain_word;

/// What may stand just before an absolute path in a text, as a group.
const START_OF_PATH: &str = r"(^|-[IL]|[^\w.-])";

/// Returns a regular expression for `folder` as a whole path or the start of one, with a group on
/// each side.
pub fn mention_of(folder: &Path) -> String {
    format!(
        r"{START_OF_PATH}{}($|[^\w.-])",
        regex::escape(&folder.to_string_lossy())
    )
}

/// Returns a regular expression for a path at or below `folder`. Its groups are the text just
/// before the path, the path, and the text just after it.
pub fn path_in(folder: &Path) -> Result<Regex> {
    let folder = regex::escape(&folder.to_string_lossy());
    Ok(Regex::new(&format!(
        r#"{START_OF_PATH}({folder}(?:/[^\s"':;,)|&<>]*)?)($|[^\w.-])"#
    ))?)
}

/// Fails if a path has characters that need quoting. The path is to stand in a user's shell text,
/// where we cannot know how it is quoted.
pub fn require_plain(path: &Path) -> Result<()> {
    ensure!(
        is_plain_word(&path.to_string_lossy()),
        "a shell would misread the scratch path {}; set TMPDIR to a folder without spaces or special characters",
        path.display()
    );
    Ok(())
}

/// Turns paths in the checkout, `origin`, into the same paths in one worktree, `top`.
pub struct Redirect<'a> {
    pub origin: &'a Path,
    pub top: &'a Path,
    /// Whether a path is redirected also if the worktree lacks it, as it lacks what git ignores.
    pub even_if_absent: bool,
}

impl Redirect<'_> {
    /// Returns the command with the checkout's paths redirected.
    pub fn command(&self, command: &Command) -> Result<Command> {
        match command {
            Command::Shell(line) => {
                let moved = self.text(line)?;
                // The copy's own folder has the checkout's name, which the line already quotes as it needs to.
                // So only the folders above it must be safe in a shell.
                if moved != *line
                    && let Some(parent) = self.top.parent()
                {
                    require_plain(parent)?;
                }
                Ok(Command::Shell(moved))
            }
            Command::Program(program, arguments) => {
                let arguments = arguments
                    .iter()
                    .map(|word| self.text(word))
                    .collect::<Result<_>>()?;
                Ok(Command::Program(self.text(program)?, arguments))
            }
        }
    }

    /// Redirects each of the checkout's paths in a text. An ignored file, such as a virtual
    /// environment's Python, is not in the worktree and so keeps its path.
    fn text(&self, text: &str) -> Result<String> {
        if !text.contains(&*self.origin.to_string_lossy()) {
            return Ok(text.to_owned());
        }
        let moved = path_in(self.origin)?.replace_all(text, |found: &Captures| {
            let path = Path::new(&found[2]);
            let before = &text[..found.get(2).map_or(0, |path| path.start())];
            let is_output = before.trim_end_matches([' ', '"', '\'']).ends_with('>');
            let moved = self
                .path(path, is_output || !path.exists())
                .unwrap_or_else(|| path.to_owned());
            let slash = if found[2].ends_with('/') { "/" } else { "" };
            format!(
                "{}{}{slash}{}",
                &found[1],
                moved.display().to_string().trim_end_matches('/'),
                &found[3]
            )
        });
        Ok(moved.into_owned())
    }

    /// Returns a list such as PATH with its paths redirected, or `None` if none of them changes.
    pub fn list(&self, value: &OsString) -> Option<OsString> {
        let paths: Vec<PathBuf> = env::split_paths(value).collect();
        let moved: Vec<PathBuf> = paths
            .iter()
            .map(|path| self.path(path, false).unwrap_or_else(|| path.clone()))
            .collect();
        if moved == paths {
            return None;
        }
        env::join_paths(moved).ok()
    }

    /// Returns the worktree's version of a path in the checkout, or `None` if the path should stay
    /// as it is. `is_to_be_made` says that a command will create the file, so it need not exist
    /// yet.
    fn path(&self, path: &Path, is_to_be_made: bool) -> Option<PathBuf> {
        let inner = self.path_from_origin(path)?;
        let moved: PathBuf = self.top.join(&inner).components().collect();
        if !inner.starts_with("..") && (self.even_if_absent || is_to_be_made || moved.exists()) {
            return Some(moved);
        }
        None
    }

    /// Returns the path from the top of the checkout, also if `path` gets there through a link.
    fn path_from_origin(&self, path: &Path) -> Option<PathBuf> {
        if let Ok(inner) = path.strip_prefix(self.origin) {
            return Some(inner.to_owned());
        }
        if !path.is_absolute() {
            return None;
        }
        Some(
            path.canonicalize()
                .ok()?
                .strip_prefix(self.origin)
                .ok()?
                .to_owned(),
        )
    }
}
