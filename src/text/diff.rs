//! Reads unified diffs.
//!
//! It accepts a diff that is cut short, or whose hunks miscount their lines, and loses no line of
//! it: whatever rates a change's risk must see all that is there.

use std::ops::Range;

use super::pattern;
use super::quoting::unquote;

/// What a diff does to a file.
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
    /// For each added line, how many lines of `context` come before it. Neighbours have the same
    /// number.
    pub places: Vec<usize>,
    pub removed: Vec<&'a str>,
    /// The lines of the new file that each hunk covers, from 1.
    pub hunks: Vec<Range<usize>>,
    /// Unchanged lines and hunk headers.
    pub context: Vec<&'a str>,
}

/// Splits the text of a diff that git wrote into one part for each file.
pub fn file_parts(diff: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (newline, _) in diff.match_indices("\ndiff --git ") {
        parts.push(&diff[start..=newline]);
        start = newline + 1;
    }
    parts.push(&diff[start..]);
    parts
}

/// Parses a diff into one patch for each file. The first patch has no name, and holds whatever
/// comes before the first file's header.
pub fn patches(diff: &str) -> Vec<Patch<'_>> {
    let mut patches = Vec::new();
    let mut patch = Patch::default();
    // How many lines of the old and the new file the current hunk still promises. Until both are used up,
    // a line such as `--- x` is content and no header.
    let mut old_left: usize = 0;
    let mut new_left: usize = 0;
    let mut in_git_header = false;
    let mut lines = diff.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            patches.push(std::mem::take(&mut patch));
            patch.name = second_name(names);
            old_left = 0;
            new_left = 0;
            in_git_header = true;
        } else if old_left + new_left == 0
            && let Some(old_name) = line.strip_prefix("--- ")
            && let Some(next_line) = lines.next_if(|next| next.starts_with("+++ "))
        {
            // Without a `diff --git` line before them, these two lines are what starts a file.
            if !in_git_header {
                patches.push(std::mem::take(&mut patch));
            }
            in_git_header = false;
            patch.read_names(old_name, &next_line["+++ ".len()..]);
        } else if line.starts_with("@@") {
            let (old_lines, new_lines) = hunk_ranges(line).unwrap_or_default();
            old_left = old_lines.len();
            new_left = new_lines.len();
            in_git_header = false;
            patch.hunks.push(new_lines);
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
            old_left = old_left.saturating_sub(1);
            new_left = new_left.saturating_sub(1);
        }
    }
    patches.push(patch);
    patches
}

/// Returns the old and the new lines of a hunk header such as `@@ -3,2 +4 @@`.
fn hunk_ranges(header: &str) -> Option<(Range<usize>, Range<usize>)> {
    let found = pattern!(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@").captures(header)?;
    Some((
        line_range(&found[1], found.get(2)),
        line_range(&found[3], found.get(4)),
    ))
}

/// Returns `count` lines from `start`. A header leaves out a count of 1. A number that is too large
/// is read as 0.
fn line_range(start: &str, count: Option<regex::Match>) -> Range<usize> {
    let start = start.parse::<u32>().unwrap_or(0) as usize;
    let count = count.map_or(1, |digits| {
        digits.as_str().parse::<u32>().unwrap_or(0) as usize
    });
    start..start + count
}

impl Patch<'_> {
    /// Takes the file's name from its `---` and `+++` lines, where `/dev/null` stands for a side
    /// that does not exist.
    fn read_names(&mut self, old: &str, new: &str) {
        let old = path_in_header(old);
        let new = path_in_header(new);
        if new == "/dev/null" {
            self.name = old;
            self.operation = Operation::Removed;
        } else if old == "/dev/null" {
            self.name = new;
            self.operation = Operation::Added;
        } else {
            self.name = new;
        }
    }

    /// Reads one of the lines that git puts between `diff --git` and the first hunk.
    fn read_header(&mut self, line: &str) {
        if line.starts_with("new file mode") {
            self.operation = Operation::Added;
        } else if line.starts_with("deleted file mode") {
            self.operation = Operation::Removed;
        } else if line.starts_with("Binary files") {
            self.is_binary = true;
        } else if let Some(old) = line.strip_prefix("rename from ") {
            self.old_name = unquote(old);
            self.operation = Operation::Renamed;
        } else if let Some(new) = line.strip_prefix("rename to ") {
            self.name = unquote(new);
        }
    }
}

/// Returns the path of a `---` or `+++` line, without its quotes, its date and its `a/` or `b/`.
fn path_in_header(text: &str) -> String {
    let path = unquote(text.split('\t').next().unwrap_or(text));
    path.strip_prefix("a/")
        .or(path.strip_prefix("b/"))
        .unwrap_or(&path)
        .to_owned()
}

/// Returns the second path of `a/x y b/x y`. It splits in the middle, because both paths are the
/// same unless a `rename to` line follows.
fn second_name(names: &str) -> String {
    path_in_header(names.get(names.len() / 2 + 1..).unwrap_or_default())
}
