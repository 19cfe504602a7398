//! The one reader of unified diffs. It takes one that is cut short, or whose hunks miscount their
//! lines, and loses no line of it: a risk judge must see all that is there.

use std::ops::Range;

use super::pattern;
use super::quoting::unquote;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Operation {
    #[default]
    Modified,
    Added,
    Removed,
    Renamed,
}

/// One file's part of a diff. Lines are without their `+` or `-`.
#[derive(Debug, Default)]
pub struct Patch<'a> {
    /// Empty for hunks that come with no header.
    pub name: String,
    pub old_name: String,
    pub operation: Operation,
    /// Git shows none of its lines.
    pub is_binary: bool,
    pub added: Vec<&'a str>,
    /// For each added line, how many unchanged lines come before it. Neighbours have the same number.
    pub places: Vec<usize>,
    pub removed: Vec<&'a str>,
    /// The lines of the new file that each hunk covers, from 1.
    pub hunks: Vec<Range<usize>>,
    /// Unchanged lines and hunk headers.
    pub context: Vec<&'a str>,
}

/// The text of a diff that git wrote, file by file.
pub fn file_parts(diff: &str) -> Vec<&str> {
    let starts = diff
        .match_indices("\ndiff --git ")
        .map(|(at, _)| at + 1)
        .chain([diff.len()]);
    starts
        .scan(0, |done, end| {
            Some(&diff[std::mem::replace(done, end)..end])
        })
        .collect()
}

pub fn patches(diff: &str) -> Vec<Patch<'_>> {
    let mut patches = Vec::new();
    let mut patch = Patch::default();
    // Within a hunk, a line such as `--- x` is content.
    let (mut old_left, mut new_left) = (0_usize, 0_usize);
    let mut in_git_header = false;
    let mut lines = diff.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            patches.push(std::mem::take(&mut patch));
            patch.name = second_name(names);
            (old_left, new_left, in_git_header) = (0, 0, true);
        } else if let Some(old) = line
            .strip_prefix("--- ")
            .filter(|_| old_left + new_left == 0)
            && let Some(new) = lines.next_if(|next| next.starts_with("+++ "))
        {
            if !std::mem::take(&mut in_git_header) {
                patches.push(std::mem::take(&mut patch));
            }
            patch.read_names(old, &new[4..]);
        } else if line.starts_with("@@") {
            let [old, new] = ranges(line).unwrap_or_default();
            (old_left, new_left, in_git_header) = (old.len(), new.len(), false);
            patch.hunks.push(new);
            patch.context.push(line);
        } else if let Some(text) = line.strip_prefix('+') {
            patch.added.push(text);
            patch.places.push(patch.context.len());
            new_left = new_left.saturating_sub(1);
        } else if let Some(text) = line.strip_prefix('-') {
            patch.removed.push(text);
            old_left = old_left.saturating_sub(1);
        } else if in_git_header {
            patch.read_header(line);
        } else if !line.starts_with('\\') {
            patch.context.push(line);
            (old_left, new_left) = (old_left.saturating_sub(1), new_left.saturating_sub(1));
        }
    }
    patches.push(patch);
    patches
}

/// The old and the new lines of a hunk header such as `@@ -3,2 +4 @@`.
fn ranges(header: &str) -> Option<[Range<usize>; 2]> {
    let found = pattern!(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@").captures(header)?;
    let number = |at| {
        found.get(at).map_or(1, |digits| {
            digits.as_str().parse::<u32>().unwrap_or(0) as usize
        })
    };
    Some([1, 3].map(|at| number(at)..number(at) + number(at + 1)))
}

impl Patch<'_> {
    fn read_names(&mut self, old: &str, new: &str) {
        match (name(old), name(new)) {
            (old, new) if new == "/dev/null" => {
                (self.name, self.operation) = (old, Operation::Removed)
            }
            (old, new) if old == "/dev/null" => {
                (self.name, self.operation) = (new, Operation::Added)
            }
            (_, new) => self.name = new,
        }
    }

    fn read_header(&mut self, line: &str) {
        if line.starts_with("new file mode") {
            self.operation = Operation::Added;
        } else if line.starts_with("deleted file mode") {
            self.operation = Operation::Removed;
        } else if line.starts_with("Binary files") {
            self.is_binary = true;
        } else if let Some(old) = line.strip_prefix("rename from ") {
            (self.old_name, self.operation) = (unquote(old), Operation::Renamed);
        } else if let Some(new) = line.strip_prefix("rename to ") {
            self.name = unquote(new);
        }
    }
}

/// A path from a `---` or `+++` line.
fn name(text: &str) -> String {
    let path = unquote(text.split('\t').next().unwrap_or(text));
    path.strip_prefix("a/")
        .or(path.strip_prefix("b/"))
        .unwrap_or(&path)
        .to_owned()
}

/// The second path of `a/x y b/x y`. Both are the same unless a `rename to` line follows.
fn second_name(names: &str) -> String {
    name(names.get(names.len() / 2 + 1..).unwrap_or_default())
}
