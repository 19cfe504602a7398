//! The order in which mutants are drawn: a seeded shuffle of them all, so that each is as likely as any other.
//!
//! A mutant's rank is a hash of the seed, of its line's text and of its place on that line. So edits
//! elsewhere leave it alone, and the earliest rank that a file can hold is known without parsing it.

use std::collections::{BTreeMap, HashMap};
use std::iter::Peekable;
use std::sync::Arc;

use super::{Mutant, Source};
use crate::text::hash::rank;

/// Each line's own seed, and how many mutants it is expected to hold at most.
fn lines(seed: u64, path: &str, bytes: &[u8]) -> Vec<(u64, usize)> {
    let text = String::from_utf8_lossy(bytes);
    let (mut heading, mut repeats) = ("", HashMap::new());
    let lines = text.trim_start_matches('\u{feff}').split('\n').map(|line| {
        let code = line.trim();
        if !code.contains(|c: char| !"{}()[];,".contains(c))
            || code.starts_with("//")
            || code.starts_with("# ")
        {
            return (0, 0);
        } else if line.starts_with(char::is_alphabetic) {
            heading = code;
        }
        let repeat: &mut usize = repeats
            .entry((heading, code))
            .and_modify(|count| *count += 1)
            .or_default();
        (
            rank(seed, &[code, &repeat.to_string(), heading, path]),
            3 + code.len() / 16,
        )
    });
    lines.collect()
}

/// The finaliser of SplitMix64.
fn mixed(line: u64, place: usize) -> u64 {
    let value = line.wrapping_add(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(place as u64 + 1));
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

/// No mutant of this file has an earlier rank.
pub fn earliest(seed: u64, path: &str, bytes: &[u8]) -> u64 {
    let ranks = lines(seed, path, bytes)
        .into_iter()
        .flat_map(|(line, room)| (0..room).map(move |place| mixed(line, place)));
    ranks.min().unwrap_or(u64::MAX)
}

/// Mutants in the order of drawing. A file is parsed only when it may hold the next one.
pub struct Order<Files: Iterator> {
    files: Peekable<Files>,
    seed: u64,
    waiting: BTreeMap<(u64, String), Mutant>,
}

impl<Parse: FnOnce() -> Option<Arc<Source>>, Files: Iterator<Item = (u64, Parse)>> Order<Files> {
    /// `files` come with their [`earliest`] rank, and in its order.
    pub fn new(files: Files, seed: u64) -> Self {
        Self {
            files: files.peekable(),
            seed,
            waiting: BTreeMap::new(),
        }
    }

    fn add(&mut self, source: &Arc<Source>, earliest: u64) {
        let (lines, mut places) = (
            lines(self.seed, &source.path, &source.bytes),
            HashMap::new(),
        );
        for mutant in source.mutants() {
            let place = *places
                .entry(mutant.line())
                .and_modify(|place| *place += 1)
                .or_default();
            let rank = mixed(lines[mutant.line() - 1].0, place).max(earliest);
            self.waiting.insert((rank, mutant.key().to_owned()), mutant);
        }
    }
}

impl<Parse: FnOnce() -> Option<Arc<Source>>, Files: Iterator<Item = (u64, Parse)>> Iterator
    for Order<Files>
{
    type Item = Mutant;

    fn next(&mut self) -> Option<Mutant> {
        loop {
            let best = self
                .waiting
                .first_key_value()
                .map_or(u64::MAX, |((rank, _), _)| *rank);
            let Some((earliest, parse)) = self.files.next_if(|(earliest, _)| *earliest <= best)
            else {
                return self.waiting.pop_first().map(|(_, mutant)| mutant);
            };
            parse().inspect(|source| self.add(source, earliest));
        }
    }
}
