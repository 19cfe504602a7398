//! Editing a worktree (a throwaway copy of the project), and putting it back as it was after its
//! setup. The worktree is made from the snapshot, a frozen copy of the user's files.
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
const MIN_ITEMS_TO_WATCH: usize = 1000;

/// Whatever changes when a file does.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    mode: u32,
    length: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

/// An entry of a worktree.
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
    /// What the worktree holds when it is clean.
    items: HashMap<PathBuf, Item>,
    /// Dependencies and build output, which are neither looked into nor removed.
    kept: HashSet<PathBuf>,
    /// The files that we have replaced since the last reset.
    edited: BTreeSet<PathBuf>,
    /// The files that we have created since the last reset.
    added: Vec<PathBuf>,
    /// The last time given to each file, in seconds.
    times: HashMap<PathBuf, u64>,
    /// The last time given to a file that a command had changed, which may be build output.
    output_time: u64,
    watch: Option<Watch>,
}

impl Item {
    /// Returns what is at `path` now, without following a link, or `None` if it cannot be read.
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
    /// Records the state of a worktree that holds exactly the snapshot.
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
        clean_state.items = clean_state.list_items(|_| true);
        clean_state
    }

    /// Makes the worktree as it is now the clean state, as after `copy` and `setup`. New folders
    /// are kept as they are, and new or changed files are backed up.
    pub fn adopt_changes(&mut self) -> Result<()> {
        let mut found =
            self.list_items(|folder| self.items.contains_key(folder) || folder.starts_with(".git"));
        for (path, item) in found
            .iter()
            .filter(|(path, item)| self.items.get(*path) != Some(item))
        {
            let file = self.top.join(path);
            let backup = self.backups.join(path);
            match item {
                Item::Folder if !path.starts_with(".git") => {
                    self.kept.insert(path.clone());
                }
                Item::File(_) if file.is_file() => {
                    fs::create_dir_all(backup.parent().unwrap_or(&self.backups))?;
                    copy::file(&file, &backup)?;
                }
                // A socket or a pipe cannot be backed up.
                Item::File(_) => {
                    self.kept.insert(path.clone());
                }
                Item::Folder | Item::Link(_) => {}
            }
        }
        found.retain(|path, _| !self.kept.contains(path));
        self.items = found;
        Ok(())
    }

    /// Asks the kernel to report touched paths, so that a reset looks only at those. Returns
    /// whether the watch is on. A small worktree gets none.
    pub fn watch(&mut self) -> bool {
        self.watch = None;
        if self.items.len() >= MIN_ITEMS_TO_WATCH {
            let folders = self
                .items
                .iter()
                .filter(|(_, item)| **item == Item::Folder)
                .map(|(path, _)| path.as_path());
            self.watch = Watch::new(&self.top, folders);
        }
        self.watch.is_some()
    }

    /// Lists what the worktree holds now, apart from what is kept. It looks inside a folder only
    /// if `enter` says so.
    fn list_items(&self, enter: impl Fn(&Path) -> bool) -> HashMap<PathBuf, Item> {
        let mut found = HashMap::new();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.top.join(&folder))
                .into_iter()
                .flatten()
                .flatten()
            {
                let path = folder.join(entry.file_name());
                if self.kept.contains(&path) {
                    continue;
                }
                let Some(item) = Item::at(&entry.path()) else {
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
        // The listing follows no link, so a file that it lists really is inside the worktree.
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

    /// Writes a file as [`Self::write`] does, but the file may be new. A new one is removed at the
    /// next reset even if git ignores it.
    pub fn put(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        if matches!(self.items.get(path), Some(Item::File(_))) {
            return self.write(path, content);
        }
        let file = self.top.join(path);
        ensure!(
            !self.has_link_on_the_way(path),
            "cannot write {}: a link on the way to it may leave the worktree",
            path.display()
        );
        create_file(&file, content)
            .with_context(|| format!("cannot write {} in a worktree", path.display()))?;
        self.added.push(path.to_owned());
        Ok(())
    }

    /// Gives every file that we have written the present time, since a build tool redoes its work
    /// for as long as a file is dated in the future. This gives up the guard against stale caches,
    /// so the caller must check that the edits are in use.
    pub fn settle(&mut self) -> Result<()> {
        for path in self.times.keys() {
            let file = self.top.join(path);
            copy::set_modified(&file, SystemTime::now())?;
            self.items
                .insert(path.clone(), Item::File(Stamp::of(&file.metadata()?)));
        }
        Ok(())
    }

    /// Returns the worktree to its clean state.
    pub fn reset(&mut self) -> Result<()> {
        self.tidy()?;
        for path in std::mem::take(&mut self.edited) {
            self.put_back(&path, self.output_time)?;
        }
        Ok(())
    }

    /// Undoes what commands did and removes the files that we added, but leaves our edits in place.
    pub fn tidy(&mut self) -> Result<()> {
        fs::create_dir_all(&self.top)?;
        for path in std::mem::take(&mut self.added) {
            // A command may have put a link on the way since.
            if !self.has_link_on_the_way(&path) {
                scratch::remove(&self.top.join(path))?;
            }
        }

        let touched = self.watch.as_ref().and_then(Watch::touched);
        let found = match &touched {
            Some(paths) => self.items_at(paths),
            None => self.list_items(|folder| self.items.get(folder) == Some(&Item::Folder)),
        };
        let damaged = match &touched {
            Some(paths) => self.damaged_among(paths.iter(), &found),
            None => self.damaged_among(self.items.keys(), &found),
        };
        for path in &damaged {
            let time = self.put_back(path, 0)?;
            if !path.starts_with(".git") {
                self.output_time = self.output_time.max(time);
            }
        }
        self.remove_new_items(found)?;

        // A watch that has lost track must start again.
        if self.watch.is_some() && touched.is_none() {
            self.watch();
        }
        Ok(())
    }

    /// Whether one of the folders above `path` is a link, which could lead out of the worktree.
    fn has_link_on_the_way(&self, path: &Path) -> bool {
        path.ancestors()
            .skip(1)
            .any(|folder| self.top.join(folder).is_symlink())
    }

    /// Returns what is at these paths now, apart from what is kept.
    fn items_at(&self, paths: &HashSet<PathBuf>) -> HashMap<PathBuf, Item> {
        let mut found = HashMap::new();
        for path in paths.difference(&self.kept) {
            if let Some(item) = Item::at(&self.top.join(path)) {
                found.insert(path.clone(), item);
            }
        }
        found
    }

    /// Returns those of `paths` that a command has changed or removed, going by what was `found`.
    /// They are sorted, so that a folder comes before what it holds.
    fn damaged_among<'a>(
        &self,
        paths: impl Iterator<Item = &'a PathBuf>,
        found: &HashMap<PathBuf, Item>,
    ) -> BTreeSet<PathBuf> {
        let mut damaged = BTreeSet::new();
        for path in paths {
            if let Some(clean) = self.items.get(path)
                && found.get(path) != Some(clean)
                && !self.edited.contains(path)
            {
                damaged.insert(path.clone());
            }
        }
        damaged
    }

    /// Removes the items in `found` that the clean state lacks, other than caches.
    fn remove_new_items(&mut self, found: HashMap<PathBuf, Item>) -> Result<()> {
        let new: Vec<PathBuf> = found
            .into_keys()
            .filter(|path| !self.items.contains_key(path))
            .collect();
        self.keep_caches_among(&new)?;
        for path in new.iter().filter(|path| !self.kept.contains(*path)) {
            scratch::remove(&self.top.join(path))
                .with_context(|| format!("cannot remove {} from a worktree", path.display()))?;
        }
        Ok(())
    }

    /// Marks those of the new paths as kept that are dependency folders or that git ignores.
    fn keep_caches_among(&mut self, new: &[PathBuf]) -> Result<()> {
        let mut others = Vec::new();
        for path in new.iter().filter(|path| !path.starts_with(".git")) {
            if DEPENDENCY_FOLDERS.iter().any(|name| path.ends_with(name)) {
                self.kept.insert(path.clone());
            } else {
                others.push(path.clone());
            }
        }
        if !others.is_empty() && self.items.contains_key(Path::new(".git")) {
            self.kept.extend(git::ignored_among(&self.top, &others)?);
        }
        Ok(())
    }

    /// Restores one item. Returns the modification time that a file was given, which is later than
    /// `after`, or 0 for a folder or link.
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

    /// Gives a file a modification time that is later than now, than its last one and than
    /// `after`. Returns it, in seconds.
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

/// Writes a file in place of whatever is at its path, and makes its folders.
fn create_file(file: &Path, content: &[u8]) -> std::io::Result<()> {
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder)?;
    }
    scratch::remove(file)?;
    fs::write(file, content)
}
