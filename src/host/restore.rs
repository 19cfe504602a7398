//! Editing a worktree, and putting it back as it was after its setup.
//!
//! Files are put back and new ones removed. What git ignores is kept, because that is where
//! build caches live. Every write gets a later whole second than anything before it, so that a
//! cache keyed on time and size cannot mistake one version of a file for another.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};

use super::files::DEPENDENCY_FOLDERS;
use super::watch::Watch;
use super::{copy, git, scratch};

/// A smaller tree is walked in a few milliseconds.
const WORTH_WATCHING: usize = 1000;

/// Whatever changes when a file does.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    mode: u32,
    length: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

#[derive(Debug, Clone, PartialEq)]
enum Item {
    Folder,
    File(Stamp),
    Link(PathBuf),
}

/// The state to return to. Paths are relative to the top of the worktree.
pub struct CleanState {
    top: PathBuf,
    snapshot: PathBuf,
    /// Holds the files that differ from the snapshot's, because of a copy or the setup.
    backups: PathBuf,
    items: HashMap<PathBuf, Item>,
    /// Dependencies and build output, which are neither looked into nor removed.
    kept: HashSet<PathBuf>,
    edited: BTreeSet<PathBuf>,
    added: Vec<PathBuf>,
    /// The last time given to each file, in seconds.
    times: HashMap<PathBuf, u64>,
    /// The last time given to a file that a command had changed, which may be build output.
    output_time: u64,
    watch: Option<Watch>,
}

impl Item {
    fn at(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        Some(match metadata.file_type() {
            kind if kind.is_dir() => Self::Folder,
            kind if kind.is_symlink() => Self::Link(fs::read_link(path).ok()?),
            _ => Self::File(Stamp::of(&metadata)),
        })
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            mode: metadata.mode(),
            length: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

impl CleanState {
    /// The clean_state of a worktree that holds exactly the snapshot.
    pub fn new(top: &Path, snapshot: &Path, backups: PathBuf) -> Self {
        let mut clean_state = Self {
            top: top.to_owned(),
            snapshot: snapshot.to_owned(),
            backups,
            items: HashMap::new(),
            kept: HashSet::new(),
            edited: BTreeSet::new(),
            added: Vec::new(),
            times: HashMap::new(),
            output_time: 0,
            watch: None,
        };
        clean_state.items = clean_state.survey(|_| true);
        clean_state
    }

    /// Takes in whatever has happened to the worktree since.
    pub fn adopt_changes(&mut self) -> Result<()> {
        let mut found =
            self.survey(|folder| self.items.contains_key(folder) || folder.starts_with(".git"));
        for (path, item) in found
            .iter()
            .filter(|(path, item)| self.items.get(*path) != Some(item))
        {
            let (file, backup) = (self.top.join(path), self.backups.join(path));
            match item {
                Item::Folder if !path.starts_with(".git") => drop(self.kept.insert(path.clone())),
                Item::File(_) if file.is_file() => {
                    fs::create_dir_all(backup.parent().unwrap_or(&self.backups))?;
                    copy::file(&file, &backup)?;
                }
                Item::File(_) => drop(self.kept.insert(path.clone())),
                Item::Folder | Item::Link(_) => {}
            }
        }
        found.retain(|path, _| !self.kept.contains(path));
        self.items = found;
        Ok(())
    }

    /// From now on, a reset looks only at what the kernel says was touched. Returns whether it does.
    pub fn watch(&mut self) -> bool {
        let folders = self
            .items
            .iter()
            .filter(|(_, item)| **item == Item::Folder)
            .map(|(path, _)| path.as_path());
        self.watch = (self.items.len() >= WORTH_WATCHING)
            .then(|| Watch::new(&self.top, folders))
            .flatten();
        self.watch.is_some()
    }

    /// What is there now, apart from what is kept and the inside of folders that are not entered.
    fn survey(&self, enter: impl Fn(&Path) -> bool) -> HashMap<PathBuf, Item> {
        let mut found = HashMap::new();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.top.join(&folder))
                .into_iter()
                .flatten()
                .flatten()
            {
                let path = folder.join(entry.file_name());
                let Some(item) = Item::at(&entry.path()).filter(|_| !self.kept.contains(&path))
                else {
                    continue;
                };
                if item == Item::Folder && enter(&path) {
                    folders.push(path.clone());
                }
                found.insert(path, item);
            }
        }
        found
    }

    /// Replaces a file's content until the next reset.
    pub fn write(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        // The survey follows no link, so a file that it lists really is inside the worktree.
        ensure!(
            matches!(self.items.get(path), Some(Item::File(_))),
            "cannot edit {}: the setup command removed it or replaced it with a link",
            path.display()
        );
        let file = self.top.join(path);
        let permissions = file.metadata()?.permissions();
        self.edited.insert(path.to_owned());
        fs::remove_file(&file)?;
        fs::write(&file, content).with_context(|| format!("cannot write {}", file.display()))?;
        fs::set_permissions(&file, permissions)?;
        self.advance_time(path, self.output_time)?;
        ensure!(
            fs::read(&file)? == content,
            "the edit to {} did not take effect",
            file.display()
        );
        Ok(())
    }

    /// Like [`Self::write`], but the file may be new. A new one goes at the next reset even if git ignores it.
    pub fn put(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        if matches!(self.items.get(path), Some(Item::File(_))) {
            return self.write(path, content);
        }
        let file = self.top.join(path);
        let through_link = path
            .ancestors()
            .skip(1)
            .any(|folder| self.top.join(folder).is_symlink());
        ensure!(
            !through_link,
            "cannot write {}: a link on the way to it may leave the worktree",
            path.display()
        );
        let write = || {
            fs::create_dir_all(file.parent().unwrap_or(&self.top))?;
            scratch::remove(&file)?;
            fs::write(&file, content)
        };
        write().with_context(|| format!("cannot write {} in a worktree", path.display()))?;
        self.added.push(path.to_owned());
        Ok(())
    }

    /// Gives every file that we have written the present time, or a build tool would redo its work until theirs has come.
    /// This gives up the guard against stale caches, so the caller must check that the edits are in use.
    pub fn settle(&mut self) -> Result<()> {
        for path in self.times.keys() {
            let file = self.top.join(path);
            copy::set_modified(&file, SystemTime::now())?;
            self.items
                .insert(path.clone(), Item::File(Stamp::of(&file.metadata()?)));
        }
        Ok(())
    }

    pub fn reset(&mut self) -> Result<()> {
        self.tidy()?;
        for path in std::mem::take(&mut self.edited) {
            self.put_back(&path, self.output_time)?;
        }
        Ok(())
    }

    /// Undoes all but our own edits.
    pub fn tidy(&mut self) -> Result<()> {
        fs::create_dir_all(&self.top)?;
        for path in std::mem::take(&mut self.added) {
            // A command may have put a link on the way since.
            if !path
                .ancestors()
                .skip(1)
                .any(|folder| self.top.join(folder).is_symlink())
            {
                scratch::remove(&self.top.join(path))?;
            }
        }
        let touched = self.watch.as_ref().and_then(Watch::touched);
        let found = match &touched {
            Some(paths) => (paths.iter().filter(|path| !self.kept.contains(*path)))
                .filter_map(|path| Some((path.clone(), Item::at(&self.top.join(path))?)))
                .collect(),
            None => self.survey(|folder| self.items.get(folder) == Some(&Item::Folder)),
        };
        let differs = |path: &&PathBuf| {
            self.items
                .get(*path)
                .is_some_and(|item| found.get(*path) != Some(item))
                && !self.edited.contains(*path)
        };
        // Sorted, so that a folder comes before what it holds.
        let damaged: BTreeSet<PathBuf> = match &touched {
            Some(paths) => paths.iter().filter(differs).cloned().collect(),
            None => self.items.keys().filter(differs).cloned().collect(),
        };
        for path in &damaged {
            let time = self.put_back(path, 0)?;
            if !path.starts_with(".git") {
                self.output_time = self.output_time.max(time);
            }
        }
        let new: Vec<PathBuf> = found
            .into_keys()
            .filter(|path| !self.items.contains_key(path))
            .collect();
        self.keep_caches_among(&new)?;
        for path in new.iter().filter(|path| !self.kept.contains(*path)) {
            scratch::remove(&self.top.join(path))
                .with_context(|| format!("cannot remove {} from a worktree", path.display()))?;
        }
        if self.watch.is_some() && touched.is_none() {
            self.watch();
        }
        Ok(())
    }

    fn keep_caches_among(&mut self, new: &[PathBuf]) -> Result<()> {
        let is_cache = |path: &PathBuf| DEPENDENCY_FOLDERS.iter().any(|name| path.ends_with(name));
        let (caches, others): (Vec<_>, Vec<_>) = new
            .iter()
            .filter(|path| !path.starts_with(".git"))
            .cloned()
            .partition(is_cache);
        self.kept.extend(caches);
        if !others.is_empty() && self.items.contains_key(Path::new(".git")) {
            self.kept.extend(git::ignored_among(&self.top, &others)?);
        }
        Ok(())
    }

    /// Returns the time that the item was given, which is later than `after`.
    fn put_back(&mut self, path: &Path, after: u64) -> Result<u64> {
        let place = self.top.join(path);
        let context = || format!("cannot restore {} in a worktree", path.display());
        scratch::remove(&place).with_context(context)?;
        match &self.items[path] {
            Item::Folder => fs::create_dir(&place).with_context(context)?,
            Item::Link(target) => {
                std::os::unix::fs::symlink(target, &place).with_context(context)?
            }
            Item::File(_) => {
                let backup = Some(self.backups.join(path)).filter(|backup| backup.exists());
                copy::file(&backup.unwrap_or_else(|| self.snapshot.join(path)), &place)
                    .with_context(context)?;
                let time = self.advance_time(path, after)?;
                self.items
                    .insert(path.to_owned(), Item::File(Stamp::of(&place.metadata()?)));
                return Ok(time);
            }
        }
        Ok(0)
    }

    fn advance_time(&mut self, path: &Path, after: u64) -> Result<u64> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
        let time = self.times.entry(path.to_owned()).or_default();
        *time = now.max(*time).max(after) + 1;
        copy::set_modified(
            &self.top.join(path),
            UNIX_EPOCH + Duration::from_secs(*time),
        )?;
        Ok(*time)
    }
}
