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

/// The stored answers under one key, each with an id of its own.
pub struct Cache<T> {
    path: PathBuf,
    /// Each answer, with its line in the file.
    answers: HashMap<String, (usize, T)>,
}

impl<T: Serialize + DeserializeOwned> Cache<T> {
    /// Loads the answers under `key`, after removing the cache files that are too old. Returns
    /// `None` if there is no place for a cache outside `checkout`.
    pub fn open(key: &str, checkout: &Path) -> Option<Self> {
        let folder = std::path::absolute(cache_folder()?).ok()?.join("verdicts");
        if folder.starts_with(checkout) {
            return None;
        }
        fs::create_dir_all(&folder).ok()?;
        remove_old_files(&folder);

        let path = folder.join(format!("{key}.jsonl"));
        let content = fs::read(&path).unwrap_or_default();
        // A line that a killed run cut off does not parse, and is skipped.
        let entries = content
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok());
        let mut answers = HashMap::new();
        for (position, (id, answer)) in entries.enumerate() {
            answers.insert(id, (position, answer));
        }
        Some(Self { path, answers })
    }

    /// Returns the answer stored under `id` when the cache was opened, paired with its position:
    /// the number of answers that were stored before it.
    pub fn get(&self, id: &str) -> Option<&(usize, T)> {
        self.answers.get(id)
    }

    /// Appends an answer to the file, with its secrets masked. [`Self::get`] does not see it until
    /// the cache is opened again.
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

    /// Forgets all answers under this key, also on disk.
    pub fn clear(&mut self) {
        self.answers.clear();
        let _ = fs::remove_file(&self.path);
    }
}

/// Returns the folder that the user's variables choose for the cache.
fn cache_folder() -> Option<PathBuf> {
    if let Some(folder) = path_in_variable("FIREDRILL_CACHE_DIR") {
        return Some(folder);
    }
    let user_cache = match path_in_variable("XDG_CACHE_HOME") {
        Some(folder) => folder,
        None => env::home_dir()?.join(".cache"),
    };
    Some(user_cache.join("firedrill"))
}

fn path_in_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// Removes the cache files that have not been written to for [`MAX_AGE`].
fn remove_old_files(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified()) else {
            continue;
        };
        let is_old = modified.elapsed().is_ok_and(|age| age > MAX_AGE);
        if is_old
            && path
                .extension()
                .is_some_and(|extension| extension == "jsonl")
        {
            let _ = fs::remove_file(path);
        }
    }
}
