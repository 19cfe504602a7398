//! Drawing the sample, and a replacement for each mutant that cannot be scored.
//!
//! A sample of N has N slots. Slot `s` takes the mutants at `s`, `s + N`, `s + 2N`… in the
//! order, until one is scored. No slot depends on another, so shards can split the slots and
//! still draw exactly what one run would have.

use crate::config::values::SampleSize;
use crate::drill::Shard;
use crate::host::interrupt;
use crate::mutate::Mutant;

const DRAWS_PER_SLOT: usize = 8;

#[derive(Clone)]
pub struct Sampled {
    pub mutant: Mutant,
    place: usize,
}

pub struct Sample<'a> {
    /// The first mutant of each of this shard's slots.
    pub first: Vec<Sampled>,
    pub slots: usize,
    /// Whether the order goes on past the sample.
    pub has_more: bool,
    seen: Vec<Mutant>,
    rest: Box<dyn Iterator<Item = Mutant> + 'a>,
}

impl<'a> Sample<'a> {
    pub fn new(
        order: impl Iterator<Item = Mutant> + 'a,
        size: SampleSize,
        shard: Option<Shard>,
    ) -> Self {
        let wanted = match size {
            SampleSize::Of(size) => size,
            SampleSize::All => usize::MAX,
        };
        Self::from_order(
            Box::new(
                order
                    .take_while(|_| interrupt::check().is_ok())
                    .filter(Mutant::parses),
            ),
            wanted,
            shard,
        )
    }

    pub fn only(mutant: Mutant) -> Self {
        Self {
            has_more: true,
            ..Self::from_order(Box::new(std::iter::once(mutant)), 1, None)
        }
    }

    fn from_order(
        mut rest: Box<dyn Iterator<Item = Mutant> + 'a>,
        wanted: usize,
        shard: Option<Shard>,
    ) -> Self {
        let seen: Vec<Mutant> = rest.by_ref().take(wanted.saturating_add(1)).collect();
        let slots = seen.len().min(wanted);
        let own = (0..slots).filter(|slot| shard.is_none_or(|shard| shard.owns(*slot)));
        let first = own
            .map(|place| Sampled {
                mutant: seen[place].clone(),
                place,
            })
            .collect();
        Self {
            first,
            slots,
            has_more: seen.len() > slots,
            seen,
            rest,
        }
    }

    fn see(&mut self, count: usize) {
        let missing = count.saturating_sub(self.seen.len());
        self.seen.extend(self.rest.by_ref().take(missing));
    }

    /// Adds up to so many slots, and gives their mutants. For a run without replacements or shards.
    pub fn grow(&mut self, count: usize) -> Vec<Sampled> {
        self.see(self.slots + count + 1);
        let places = self.slots..self.seen.len().min(self.slots + count);
        (self.slots, self.has_more) = (places.end, self.seen.len() > places.end);
        let added = Vec::from_iter(places.map(|place| Sampled {
            mutant: self.seen[place].clone(),
            place,
        }));
        self.first.extend(added.clone());
        added
    }

    pub fn replacement(&mut self, unscored: &Sampled) -> Option<Sampled> {
        let place = Some(unscored.place + self.slots)
            .filter(|place| place / self.slots < DRAWS_PER_SLOT)?;
        self.see(place + 1);
        Some(Sampled {
            mutant: self.seen.get(place)?.clone(),
            place,
        })
    }
}
