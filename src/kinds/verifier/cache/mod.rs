//! Stores mutants' verdicts between runs, and reuses one only if nothing that it depends on has
//! changed.
//!
//! A mutant is a small planted bug. Its verdict says whether the verifier (the test command) caught
//! it or let it survive. A snapshot is the copy of the project's files that one run works from.

mod changes;
mod key;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Once};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Verifier, survivors};
use crate::host::cache::Cache;
use crate::host::snapshot::Snapshot;
use crate::mutate::Mutant;
use crate::results::mutant::Status;
use crate::testing::verdict::Verdict;
use crate::testing::workers::Workers;
use changes::Changes;

/// What is stored for one mutant.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// The digest of the snapshot that the verdict holds for.
    snapshot: String,
    verdict: Verdict,
}

/// An entry that was found in the cache. It may be out of date.
struct Hit<'a> {
    mutant: &'a Mutant,
    /// How many entries were stored before this one.
    position: usize,
    entry: &'a Entry,
}

impl Hit<'_> {
    fn is_survivor(&self) -> bool {
        self.entry.verdict.status == Status::Survived
    }
}

/// The stored verdicts of one verifier.
pub struct VerdictCache {
    /// `None` if caching is off, or there is no place for a cache.
    cache: Option<Cache<Entry>>,
    /// The project's files in this run.
    snapshot: Arc<Snapshot>,
    listing_stored: Once,
    /// By the digest of an earlier snapshot, what has changed since. `None` if that rules out all
    /// of its verdicts.
    changes_since: HashMap<String, Option<Changes>>,
}

impl VerdictCache {
    /// Opens the cache for this verifier's commands and environment. If caching is off, the result
    /// stores and finds nothing.
    pub fn open(verifier: &Verifier, snapshot: &Arc<Snapshot>) -> Self {
        let cache = if verifier.use_cache {
            Cache::open(&key::key(&verifier.tests), &snapshot.origin)
        } else {
            None
        };
        Self {
            cache,
            snapshot: Arc::clone(snapshot),
            listing_stored: Once::new(),
            changes_since: HashMap::new(),
        }
    }

    /// Stores a verdict for later runs.
    pub fn store(&self, mutant: &Mutant, verdict: &Verdict) {
        let Some(cache) = &self.cache else {
            return;
        };
        self.listing_stored
            .call_once(|| changes::store_listing(&self.snapshot));
        let entry = Entry {
            snapshot: self.snapshot.digest.clone(),
            verdict: verdict.clone(),
        };
        cache.put(mutant.key(), &entry);
    }

    /// Whether a verdict is stored for any of these mutants, even one that no longer holds.
    pub fn has_any(&self, mutants: &[&Mutant]) -> bool {
        let Some(cache) = &self.cache else {
            return false;
        };
        mutants
            .iter()
            .any(|mutant| cache.get(mutant.key()).is_some())
    }

    /// Deletes all of this verifier's stored verdicts.
    pub fn clear(&mut self) {
        if let Some(cache) = &mut self.cache {
            cache.clear();
        }
    }

    /// Returns the stored verdicts that still hold, by the mutant's key. Each is paired with its
    /// position in the cache. Those from an earlier snapshot are stored again for this one.
    ///
    /// This may run the tests. No key can cover all that a verifier reads, so the survivors are
    /// tried again together here, and the control at the end of the run repeats some of the
    /// catches.
    pub fn valid_verdicts(
        &mut self,
        workers: &Workers,
        mutants: &[&Mutant],
    ) -> Result<HashMap<String, (usize, Verdict)>> {
        let Some(cache) = &self.cache else {
            return Ok(HashMap::new());
        };
        let hits = look_up(cache, mutants);
        let current_digest = &self.snapshot.digest;

        // Each earlier snapshot costs a test run, so only the one that most verdicts come from is
        // compared with this one.
        if let Some(digest) = most_common_earlier_snapshot(&hits, current_digest) {
            self.changes_since
                .entry(digest.to_owned())
                .or_insert_with(|| Changes::since(digest, &self.snapshot));
        }

        let mut valid = Vec::new();
        for hit in hits {
            let still_holds = match self.changes_since.get_mut(&hit.entry.snapshot) {
                Some(Some(changes)) => changes.preserve(workers, &hit.entry.verdict)?,
                _ => hit.entry.snapshot == *current_digest,
            };
            if still_holds {
                valid.push(hit);
            }
        }
        drop_unconfirmed_survivors(workers, &mut valid)?;

        let mut verdicts = HashMap::new();
        for Hit {
            mutant,
            position,
            entry,
        } in valid
        {
            // Storing it for this snapshot spares the next run the comparison.
            if entry.snapshot != *current_digest {
                self.store(mutant, &entry.verdict);
            }
            verdicts.insert(mutant.key().to_owned(), (position, entry.verdict.clone()));
        }
        Ok(verdicts)
    }
}

/// Returns the stored entry of each mutant that has one, whether or not it still holds.
fn look_up<'a>(cache: &'a Cache<Entry>, mutants: &[&'a Mutant]) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    for mutant in mutants {
        if let Some((position, entry)) = cache.get(mutant.key()) {
            hits.push(Hit {
                mutant,
                position: *position,
                entry,
            });
        }
    }
    hits
}

/// Returns the digest of the snapshot, other than the current one, that most of the hits come from.
fn most_common_earlier_snapshot<'a>(hits: &[Hit<'a>], current_digest: &str) -> Option<&'a str> {
    let earlier = hits
        .iter()
        .map(|hit| hit.entry.snapshot.as_str())
        .filter(|digest| *digest != current_digest);
    let counts = earlier.clone().counts();
    earlier.max_by_key(|digest| counts[digest])
}

/// Runs the tests on the cached survivors, and removes those that do not survive again.
fn drop_unconfirmed_survivors(workers: &Workers, hits: &mut Vec<Hit>) -> Result<()> {
    let cached_survivors: Vec<&Mutant> = hits
        .iter()
        .filter(|hit| hit.is_survivor())
        .map(|hit| hit.mutant)
        .collect();
    let confirmed: HashSet<&str> = survivors::confirm(workers, &cached_survivors, &[])?
        .into_iter()
        .map(Mutant::key)
        .collect();
    hits.retain(|hit| !hit.is_survivor() || confirmed.contains(hit.mutant.key()));
    Ok(())
}
