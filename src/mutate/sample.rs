//! The order in which mutants are drawn.
//!
//! Every rank is a hash of the seed and of the thing ranked, so a change to one file leaves
//! the order of the others alone. Files take turns, and within a file the operators do.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use super::{Mutant, Source};
use crate::text::hash::rank;

pub fn rank_files<T>(files: &mut [T], seed: u64, path: impl Fn(&T) -> &str) {
    files.sort_by_cached_key(|file| rank(seed, &[path(file)]));
}

/// Mutants in the order of drawing. A file is asked for only when its turn comes.
pub struct Order<Files> {
    files: Files,
    seed: u64,
    one_per_line: bool,
    /// The files that have had a turn, each with its remaining mutants.
    waiting: VecDeque<std::vec::IntoIter<Mutant>>,
}

impl<Files: Iterator<Item = Arc<Source>>> Order<Files> {
    /// `files` must be in the order of [`rank_files`].
    pub fn new(files: Files, seed: u64, one_per_line: bool) -> Self {
        Self { files, seed, one_per_line, waiting: VecDeque::new() }
    }

    fn ranked(&self, source: &Arc<Source>) -> Vec<Mutant> {
        let mut mutants: Vec<Mutant> = source.mutants().collect();
        mutants.sort_by_cached_key(|mutant| rank(self.seed, &[mutant.key()]));
        let mut drawn = HashMap::new();
        let mut with_turn = |mutant: Mutant| {
            let turn = *drawn.entry(mutant.operator()).and_modify(|turn| *turn += 1).or_insert(0);
            ((turn, rank(self.seed, &[&source.path, mutant.operator().name()])), mutant)
        };
        let mut turns: Vec<_> = mutants.into_iter().map(&mut with_turn).collect();
        turns.sort_by_key(|(turn, _)| *turn);
        let mut lines = HashSet::new();
        turns
            .into_iter()
            .map(|(_, mutant)| mutant)
            .filter(|mutant| !self.one_per_line || lines.insert(mutant.line()))
            .collect()
    }
}

impl<Files: Iterator<Item = Arc<Source>>> Iterator for Order<Files> {
    type Item = Mutant;

    fn next(&mut self) -> Option<Mutant> {
        loop {
            let mut mutants = match self.files.next() {
                Some(source) => self.ranked(&source).into_iter(),
                None => self.waiting.pop_front()?,
            };
            if let Some(mutant) = mutants.find(Mutant::parses) {
                self.waiting.push_back(mutants);
                return Some(mutant);
            }
        }
    }
}
