//! A mutant: one edit to one source file, and the ways to show or apply it.

use std::ops::Range;
use std::sync::Arc;

use super::edit::Operator;
use super::sites::Site;
use super::source::Source;
use super::splice::Change;
use super::syntax::line_around;

/// One edit to one file, which puts a small bug into it. It is cheap to clone.
#[derive(Clone)]
pub struct Mutant {
    pub source: Arc<Source>,
    /// Its position among the source's sites, which are the places in the file that are mutated.
    index: usize,
}

impl Source {
    /// Returns every mutant of the file, in source order.
    pub fn mutants(self: &Arc<Self>) -> impl Iterator<Item = Mutant> {
        (0..self.sites.len()).map(|index| Mutant {
            source: Arc::clone(self),
            index,
        })
    }
}

impl Mutant {
    /// Returns where the edit is, and what is known about the code there.
    pub(super) fn site(&self) -> &Site {
        &self.source.sites[self.index]
    }

    /// Returns the mutant's id, `FILE:OPERATOR:HASH`, which edits to other lines do not change.
    pub fn key(&self) -> &str {
        &self.site().key
    }

    /// Returns the number of the edited line, from 1.
    pub fn line(&self) -> usize {
        self.site().line
    }

    pub fn operator(&self) -> Operator {
        self.site().operator
    }

    /// Whether a condition on the platform or on features may leave this code out of a build.
    pub fn is_conditional(&self) -> bool {
        self.site().is_conditional
    }

    /// Returns the bytes that the edit replaces, and their replacement.
    pub(super) fn change(&self) -> Change {
        let site = self.site();
        (site.range.clone(), site.replacement.clone())
    }

    /// Returns the whole file with the edit made. No other byte changes.
    pub fn edited_file(&self) -> Vec<u8> {
        self.edited_bytes(0..self.source.bytes.len())
    }

    /// Returns the text of `range` with the edit made. The range must hold the edit.
    pub(super) fn edited_text(&self, range: Range<usize>) -> String {
        String::from_utf8_lossy(&self.edited_bytes(range)).into_owned()
    }

    /// Returns the bytes of `range` with the edit made. The range must hold the edit.
    fn edited_bytes(&self, range: Range<usize>) -> Vec<u8> {
        let site = self.site();
        let before = &self.source.bytes[range.start..site.range.start];
        let after = &self.source.bytes[site.range.end..range.end];
        [before, site.replacement.as_bytes(), after].concat()
    }

    /// Returns the edited line before and after the edit. The edit may have made it two lines.
    pub fn line_before_and_after(&self) -> [String; 2] {
        let line = line_around(&self.source.bytes, self.site().range.start);
        [self.source.text(line.clone()), self.edited_text(line)]
    }

    /// Returns the columns of the first character that is replaced and of the first one after it
    /// that is not. Columns count characters, from 1.
    pub fn columns(&self) -> [usize; 2] {
        let range = &self.site().range;
        let line_start = line_around(&self.source.bytes, range.start).start;
        [range.start, range.end].map(|at| self.source.text(line_start..at).chars().count() + 1)
    }

    /// Whether the edit adds no syntax error to the file.
    pub fn parses(&self) -> bool {
        self.source.still_parses(&self.edited_file())
    }
}
