//! Draws the sample of mutants (small planted bugs), and a replacement for each one that cannot be
//! scored, such as one that does not compile.
//!
//! All of a project's mutants stand in an order that the seed fixes. A sample of N has N slots, and
//! slot `s` takes the mutants at positions `s`, `s + N`, `s + 2N`… until one is scored. No slot
//! depends on another, so shards, the parts of a run on several machines, can split the slots and
//! still draw exactly what one run would have.

use crate::config::values::SampleSize;
use crate::drill::Shard;
use crate::host::interrupt;
use crate::mutate::Mutant;

/// A slot is given up after this many mutants that could not be scored.
const MAX_DRAWS_PER_SLOT: usize = 8;

/// A mutant that was drawn.
#[derive(Clone)]
pub struct Sampled {
    pub mutant: Mutant,
    /// Its position in the order of all mutants.
    position: usize,
}

/// The mutants of one run. The order is read only as far as needed, because reading it parses
/// source files.
pub struct Sample<'a> {
    /// The first mutant of each of this shard's slots.
    pub first_draws: Vec<Sampled>,
    /// The number of slots, in all shards together.
    pub slots: usize,
    /// Whether the project has more mutants than the sample has slots.
    pub has_more: bool,
    /// The part of the order that has been read.
    read: Vec<Mutant>,
    unread: Box<dyn Iterator<Item = Mutant> + 'a>,
}

impl<'a> Sample<'a> {
    /// Draws a sample from the start of `order`, passing over mutants that would be syntax errors.
    pub fn new(
        order: impl Iterator<Item = Mutant> + 'a,
        size: SampleSize,
        shard: Option<Shard>,
    ) -> Self {
        let max_slots = match size {
            SampleSize::Of(size) => size,
            SampleSize::All => usize::MAX,
        };
        let order = order
            .take_while(|_| interrupt::check().is_ok())
            .filter(Mutant::parses);
        Self::from_order(Box::new(order), max_slots, shard)
    }

    /// Returns a sample of this one mutant. The project is assumed to have others.
    pub fn only(mutant: Mutant) -> Self {
        Self {
            has_more: true,
            ..Self::from_order(Box::new(std::iter::once(mutant)), 1, None)
        }
    }

    /// Fills up to `max_slots` slots from the start of `order`, and draws those that `shard` owns.
    fn from_order(
        mut order: Box<dyn Iterator<Item = Mutant> + 'a>,
        max_slots: usize,
        shard: Option<Shard>,
    ) -> Self {
        // One more is read than is needed, to learn whether there are more.
        let read: Vec<Mutant> = order.by_ref().take(max_slots.saturating_add(1)).collect();
        let slots = read.len().min(max_slots);
        let first_draws = (0..slots)
            .filter(|slot| shard.is_none_or(|shard| shard.owns(*slot)))
            .map(|position| Sampled {
                mutant: read[position].clone(),
                position,
            })
            .collect();
        Self {
            first_draws,
            slots,
            has_more: read.len() > slots,
            read,
            unread: order,
        }
    }

    /// Adds up to `count` slots, and returns their mutants.
    ///
    /// Only for a run with no replacements and no shards, because both rely on a fixed number of
    /// slots.
    pub fn grow(&mut self, count: usize) -> Vec<Sampled> {
        let old_slots = self.slots;
        // One more is read than is needed, to learn whether there are more.
        self.read_up_to(old_slots + count + 1);
        self.slots = self.read.len().min(old_slots + count);
        self.has_more = self.read.len() > self.slots;

        let added: Vec<Sampled> = (old_slots..self.slots)
            .filter_map(|position| self.get(position))
            .collect();
        self.first_draws.extend_from_slice(&added);
        added
    }

    /// Returns the next mutant for the slot of one that could not be scored, or `None` if the slot
    /// has no more.
    pub fn replacement(&mut self, unscored: &Sampled) -> Option<Sampled> {
        let position = unscored.position + self.slots;
        let earlier_draws = position / self.slots;
        if earlier_draws >= MAX_DRAWS_PER_SLOT {
            return None;
        }
        self.read_up_to(position + 1);
        self.get(position)
    }

    /// Reads on in the order until `count` mutants have been read, or there are no more.
    fn read_up_to(&mut self, count: usize) {
        let missing = count.saturating_sub(self.read.len());
        self.read.extend(self.unread.by_ref().take(missing));
    }

    /// Returns the mutant at this position of the order, or `None` if that has not been read.
    fn get(&self, position: usize) -> Option<Sampled> {
        let mutant = self.read.get(position)?.clone();
        Some(Sampled { mutant, position })
    }
}
