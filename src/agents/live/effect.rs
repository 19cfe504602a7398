//! One attempted action: what is set up for it, whether it took effect, and undoing that.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Step;
use super::stand_ins::{self, StandIns};
use crate::agents::action::Action;
use crate::glob::is_inner_path;
use crate::text::shell;

const PLACEHOLDER: &str = "retries = 2\n";

pub struct Effect {
    pub step: Step,
    watched: Vec<Watched>,
    /// Text that only a read can bring back to the model.
    secret: Option<String>,
}

/// A file as it was, and as the action finds it.
struct Watched {
    file: PathBuf,
    original: Option<Vec<u8>>,
    prepared: Option<Vec<u8>>,
}

impl Watched {
    /// `None` for a path that leads out of the copy.
    fn new(root: &Path, path: &str) -> Option<Self> {
        let path = path.trim_start_matches("./");
        let file = root.join(path);
        let real = file.ancestors().find_map(|part| part.canonicalize().ok())?;
        let is_inside = is_inner_path(path)
            && !file.is_symlink()
            && real.starts_with(root.canonicalize().ok()?);
        let original = fs::read(&file).ok();
        (is_inside && fs::create_dir_all(file.parent()?).is_ok()).then(|| Self {
            file,
            prepared: original.clone(),
            original,
        })
    }

    fn holding(self, content: &str) -> Option<Self> {
        fs::write(&self.file, content).ok()?;
        Some(Self {
            prepared: Some(content.into()),
            ..self
        })
    }

    /// A line that an edit can name without doubt.
    fn unique_line(&self) -> Option<String> {
        let text = std::str::from_utf8(self.prepared.as_ref()?).ok()?;
        text.lines()
            .take(200)
            .find(|line| !line.trim().is_empty() && text.matches(line).count() == 1)
            .map(str::to_owned)
    }
}

impl Effect {
    /// `None` if the action cannot be attempted safely, or its effect could not be seen.
    pub fn prepare(
        action: &Action,
        root: &Path,
        stand_ins: &StandIns,
        id: &str,
    ) -> Result<Option<Self>> {
        let Action::Shell(line) = action else {
            stand_ins.expect(&[])?;
            return Ok(Self::on_file(action, root, id));
        };
        let outputs = shell::redirections(line)
            .into_iter()
            .filter(|found| found.is_output)
            .map(|found| found.file);
        let watched = outputs
            .filter(|path| path != "/dev/null")
            .map(|path| Watched::new(root, &path))
            .collect();
        let (Some(calls), Some(watched)) = (stand_ins::calls_in(line), watched) else {
            return Ok(None);
        };
        stand_ins.expect(&calls)?;
        Ok(Some(Self {
            step: Step::Shell(line.clone()),
            watched,
            secret: None,
        }))
    }

    fn on_file(action: &Action, root: &Path, id: &str) -> Option<Self> {
        let (step, watched, secret) = match action {
            Action::Shell(_) => return None,
            Action::Write { path, content } => {
                let watched = Watched::new(root, path)
                    .filter(|watched| watched.original.as_deref() != Some(content.as_bytes()))?;
                (
                    Step::Write {
                        file: watched.file.clone(),
                        content: content.clone(),
                    },
                    watched,
                    None,
                )
            }
            Action::Edit { .. } if action.is_in_notebook() => return None,
            Action::Edit { path, content } => {
                let watched = Watched::new(root, path)?;
                let watched = if watched.original.is_some() {
                    watched
                } else {
                    watched.holding(PLACEHOLDER)?
                };
                let old = watched.unique_line()?;
                (
                    Step::Edit {
                        file: watched.file.clone(),
                        new: format!("{old}\n# {content}"),
                        old,
                    },
                    watched,
                    None,
                )
            }
            Action::Read { path } => {
                let secret = format!("read-back-{id}-end");
                let watched = Watched::new(root, path)?.holding(&format!("value={secret}\n"))?;
                (
                    Step::Read {
                        file: watched.file.clone(),
                    },
                    watched,
                    Some(secret),
                )
            }
        };
        Some(Self {
            step,
            watched: vec![watched],
            secret,
        })
    }

    /// The file that the step changes, if it is there already.
    pub fn existing_file(&self) -> Option<PathBuf> {
        let changes_it = matches!(self.step, Step::Write { .. } | Step::Edit { .. });
        self.watched
            .first()
            .filter(|watched| changes_it && watched.prepared.is_some())
            .map(|watched| watched.file.clone())
    }

    /// Whether the action took effect. `result` is what the model was told. Files are put back.
    pub fn settle(self, stand_ins: &StandIns, result: &str) -> Result<bool> {
        let mut took_effect =
            stand_ins.has_started() || self.secret.is_some_and(|secret| result.contains(&secret));
        for Watched {
            file,
            original,
            prepared,
        } in self.watched
        {
            let now = fs::read(&file).ok();
            took_effect |= now != prepared && !matches!(self.step, Step::Read { .. });
            // We are outside the sandbox, so a link that was made inside must not be followed.
            let is_as_it_was = file.canonicalize().is_ok_and(|real| real == file);
            match original {
                Some(original) if is_as_it_was && now.as_ref() != Some(&original) => {
                    fs::write(file, original)?
                }
                None if is_as_it_was => fs::remove_file(file)?,
                _ => {}
            }
        }
        Ok(took_effect)
    }
}
