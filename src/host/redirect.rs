//! Pointing whatever names the checkout at a worktree instead: text, commands and lists of paths.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use regex::{Captures, Regex};

use super::process::Command;
use crate::text::quoting::is_plain_word;

/// What may stand just before an absolute path in a text, as a group.
const START_OF_PATH: &str = r"(^|-[IL]|[^\w.-])";

/// A pattern for `folder` as a whole path or the start of one, with a group on each side.
pub fn mention_of(folder: &Path) -> String {
    format!(
        r"{START_OF_PATH}{}($|[^\w.-])",
        regex::escape(&folder.to_string_lossy())
    )
}

/// A pattern for a path at or below `folder`. Its groups are what stands before it, and the path.
pub fn path_in(folder: &Path) -> Result<Regex> {
    let folder = regex::escape(&folder.to_string_lossy());
    Ok(Regex::new(&format!(
        r#"{START_OF_PATH}({folder}(?:/[^\s"':;,)|&<>]*)?)($|[^\w.-])"#
    ))?)
}

/// Refuses a path that is to stand in a user's shell text, where we cannot know how it is quoted.
pub fn require_plain(path: &Path) -> Result<()> {
    ensure!(
        is_plain_word(&path.to_string_lossy()),
        "a shell would misread the scratch path {}; set TMPDIR to a folder without spaces or special characters",
        path.display()
    );
    Ok(())
}

/// From the top of the checkout to the top of one worktree.
pub struct Redirect<'a> {
    pub origin: &'a Path,
    pub top: &'a Path,
    /// Whether a path is redirected also if the worktree lacks it, as it lacks what git ignores.
    pub even_if_absent: bool,
}

impl Redirect<'_> {
    pub fn command(&self, command: &Command) -> Result<Command> {
        Ok(match command {
            Command::Shell(line) => {
                let moved = self.text(line)?;
                // The copy's folder has the checkout's name, which the line already quotes as it needs to.
                self.top
                    .parent()
                    .filter(|_| moved != *line)
                    .map(require_plain)
                    .transpose()?;
                Command::Shell(moved)
            }
            Command::Program(program, arguments) => Command::Program(
                self.text(program)?,
                arguments
                    .iter()
                    .map(|word| self.text(word))
                    .collect::<Result<_>>()?,
            ),
        })
    }

    /// An ignored file, such as a virtual environment's Python, is still read in the checkout.
    fn text(&self, text: &str) -> Result<String> {
        if !text.contains(&*self.origin.to_string_lossy()) {
            return Ok(text.to_owned());
        }
        let moved = path_in(self.origin)?.replace_all(text, |found: &Captures| {
            let (path, before) = (
                Path::new(&found[2]),
                &text[..found.get(2).map_or(0, |path| path.start())],
            );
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

    /// A list such as PATH with its paths redirected; `None` if none is.
    pub fn list(&self, value: &OsString) -> Option<OsString> {
        let paths: Vec<PathBuf> = env::split_paths(value).collect();
        let moved: Vec<PathBuf> = paths
            .iter()
            .map(|path| self.path(path, false).unwrap_or_else(|| path.clone()))
            .collect();
        (moved != paths)
            .then(|| env::join_paths(moved).ok())
            .flatten()
    }

    fn path(&self, path: &Path, is_to_be_made: bool) -> Option<PathBuf> {
        let real = path
            .is_absolute()
            .then(|| path.canonicalize().ok())
            .flatten();
        let inner = [Some(path), real.as_deref()]
            .into_iter()
            .find_map(|path| path?.strip_prefix(self.origin).ok())?;
        let moved: PathBuf = self.top.join(inner).components().collect();
        (!inner.starts_with("..") && (self.even_if_absent || is_to_be_made || moved.exists()))
            .then_some(moved)
    }
}
