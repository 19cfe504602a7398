//! Answers kept between runs, outside the checkout: one file of JSON lines per key.
//!
//! The cache is only ever a saving, so a file that cannot be read or written is no error.

use std::collections::HashMap;
use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::secrets;

const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 3600);

pub struct Cache<T> {
    path: PathBuf,
    /// Each answer, with its line in the file.
    answers: HashMap<String, (usize, T)>,
}

impl<T: Serialize + DeserializeOwned> Cache<T> {
    /// `None` when there is no place for a cache outside `checkout`.
    pub fn open(key: &str, checkout: &Path) -> Option<Self> {
        let set = |name| {
            env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let usual = || {
            Some(
                set("XDG_CACHE_HOME")
                    .or_else(|| Some(env::home_dir()?.join(".cache")))?
                    .join("firedrill"),
            )
        };
        let folder = std::path::absolute(set("FIREDRILL_CACHE_DIR").or_else(usual)?)
            .ok()?
            .join("verdicts");
        if folder.starts_with(checkout) {
            return None;
        }
        fs::create_dir_all(&folder).ok()?;
        prune(&folder);
        let path = folder.join(format!("{key}.jsonl"));
        let content = fs::read(&path).unwrap_or_default();
        let lines = content
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok());
        Some(Self {
            answers: lines
                .enumerate()
                .map(|(line, (id, answer))| (id, (line, answer)))
                .collect(),
            path,
        })
    }

    /// An answer from an earlier run, and how many were stored before it.
    pub fn get(&self, id: &str) -> Option<&(usize, T)> {
        self.answers.get(id)
    }

    /// Stores an answer, with its secrets masked.
    pub fn put(&self, id: &str, answer: &T) {
        let Ok(mut answer) = serde_json::to_value(answer) else {
            return;
        };
        secrets::mask_json(&mut answer);
        if let Ok(line) = serde_json::to_string(&(id, answer))
            && let Ok(mut file) = File::options().create(true).append(true).open(&self.path)
        {
            // One write, so that two runs do not mix their lines. The leading break ends a line cut off by a kill.
            let _ = file.write_all(format!("\n{line}").as_bytes());
        }
    }

    pub fn clear(&mut self) {
        self.answers.clear();
        let _ = fs::remove_file(&self.path);
    }
}

fn prune(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry
            .metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > MAX_AGE)
            && entry
                .path()
                .extension()
                .is_some_and(|ending| ending == "jsonl")
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
