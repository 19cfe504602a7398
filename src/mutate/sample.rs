//! The order in which mutants are drawn: a seeded shuffle of them all, so that each is as likely as
//! any other.
//!
//! Mutants are drawn by rank, lowest first. A mutant's rank is a hash of the seed, of its line's
//! text and of its position among that line's mutants. So edits elsewhere leave it alone, and the
//! lowest rank that a file can hold is known without parsing it.

use std::collections::{BTreeMap, HashMap};
use std::iter::Peekable;
use std::sync::Arc;

use super::{Mutant, Source};
use crate::text::hash;

/// Any line of code is expected to hold up to this many mutants, and more if it is long.
const BASE_MUTANTS_PER_LINE: usize = 3;
/// Each run of this many bytes in a line makes room for one more mutant.
const BYTES_PER_EXTRA_MUTANT: usize = 16;

/// What decides the ranks of one line's mutants. The default is for a line without code.
#[derive(Default)]
struct LineSeed {
    hash: u64,
    /// How many mutants the line is expected to hold at most.
    max_mutants: usize,
}

impl LineSeed {
    /// Returns the rank of the line's mutant at `position`, from 0.
    ///
    /// This is the SplitMix64 generator, seeded with the line's hash.
    fn rank(&self, position: usize) -> u64 {
        let step = 0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(position as u64 + 1);
        let value = self.hash.wrapping_add(step);
        let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        value ^ (value >> 31)
    }
}

/// Returns a seed for each line of a file.
///
/// Equal lines are told apart by their heading, which is the last unindented line that starts with
/// a letter, and then by how many came before under that heading.
fn line_seeds(seed: u64, path: &str, bytes: &[u8]) -> Vec<LineSeed> {
    let text = String::from_utf8_lossy(bytes);
    let mut heading = "";
    let mut occurrences: HashMap<(&str, &str), usize> = HashMap::new();
    let mut seeds = Vec::new();
    for line in text.trim_start_matches('\u{feff}').split('\n') {
        let code = line.trim();
        if !has_code(code) {
            seeds.push(LineSeed::default());
            continue;
        }
        if line.starts_with(char::is_alphabetic) {
            heading = code;
        }
        let occurrence = occurrences.entry((heading, code)).or_default();
        seeds.push(LineSeed {
            hash: hash::rank(seed, &[code, &occurrence.to_string(), heading, path]),
            max_mutants: BASE_MUTANTS_PER_LINE + code.len() / BYTES_PER_EXTRA_MUTANT,
        });
        *occurrence += 1;
    }
    seeds
}

/// Whether a trimmed line is more than punctuation or a comment.
fn has_code(line: &str) -> bool {
    let is_punctuation = line.chars().all(|c| "{}()[];,".contains(c));
    let is_comment = line.starts_with("//") || line.starts_with("# ");
    !is_punctuation && !is_comment
}

/// Returns the lowest rank that any mutant of this file can have, without parsing the file.
pub fn lowest_rank(seed: u64, path: &str, bytes: &[u8]) -> u64 {
    line_seeds(seed, path, bytes)
        .iter()
        .flat_map(|line| (0..line.max_mutants).map(|position| line.rank(position)))
        .min()
        .unwrap_or(u64::MAX)
}

/// An iterator over the mutants of many files, in the order in which they are drawn.
///
/// A file is parsed only when it may hold the next mutant.
pub struct DrawOrder<Files: Iterator> {
    unparsed: Peekable<Files>,
    seed: u64,
    /// The mutants of parsed files that have not been drawn, by rank and then by id.
    queue: BTreeMap<(u64, String), Mutant>,
}

impl<Parse, Files> DrawOrder<Files>
where
    Parse: FnOnce() -> Option<Arc<Source>>,
    Files: Iterator<Item = (u64, Parse)>,
{
    /// Starts a draw from `files`, each given as its [`lowest_rank`] and a function that parses it.
    /// They must be sorted by that rank.
    pub fn new(files: Files, seed: u64) -> Self {
        Self {
            unparsed: files.peekable(),
            seed,
            queue: BTreeMap::new(),
        }
    }

    /// Ranks the mutants of a file and adds them to the queue. `earliest` is the file's
    /// [`lowest_rank`].
    fn enqueue(&mut self, source: &Arc<Source>, earliest: u64) {
        let lines = line_seeds(self.seed, &source.path, &source.bytes);
        let mut positions: HashMap<usize, usize> = HashMap::new();
        for mutant in source.mutants() {
            let position = positions.entry(mutant.line()).or_default();
            // A line may hold more mutants than expected, and none may rank below the file's bound.
            let rank = lines[mutant.line() - 1].rank(*position).max(earliest);
            *position += 1;
            self.queue.insert((rank, mutant.key().to_owned()), mutant);
        }
    }

    /// Takes the next unparsed file, if it may hold a mutant that is drawn before all those queued.
    fn next_file_due(&mut self) -> Option<(u64, Parse)> {
        let lowest_queued = self
            .queue
            .first_key_value()
            .map_or(u64::MAX, |((rank, _), _)| *rank);
        self.unparsed
            .next_if(|(earliest, _)| *earliest <= lowest_queued)
    }
}

impl<Parse, Files> Iterator for DrawOrder<Files>
where
    Parse: FnOnce() -> Option<Arc<Source>>,
    Files: Iterator<Item = (u64, Parse)>,
{
    type Item = Mutant;

    fn next(&mut self) -> Option<Mutant> {
        while let Some((earliest, parse)) = self.next_file_due() {
            if let Some(source) = parse() {
                self.enqueue(&source, earliest);
            }
        }
        self.queue.pop_first().map(|(_, mutant)| mutant)
    }
}
