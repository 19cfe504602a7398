//! The cache of verdicts. One is used again only if what it depended on is the same.

mod carry;
mod key;

use std::collections::HashMap;
use std::sync::{Arc, Once};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Verifier, survivors};
use crate::host::cache::Cache;
use crate::host::snapshot::Snapshot;
use crate::mutate::Mutant;
use crate::results::mutant::Status;
use crate::testing::verdict::Verdict;
use crate::testing::workers::Workers;
use carry::Since;

#[derive(Serialize, Deserialize)]
struct Entry {
    /// The digest of the snapshot that the verdict holds for.
    snapshot: String,
    verdict: Verdict,
}

pub struct VerdictCache {
    cache: Option<Cache<Entry>>,
    snapshot: Arc<Snapshot>,
    tree_is_kept: Once,
    /// What has changed since each earlier snapshot, if that can be told.
    changes: HashMap<String, Option<Since>>,
}

impl VerdictCache {
    pub fn open(verifier: &Verifier, snapshot: &Arc<Snapshot>) -> Self {
        let cache = verifier
            .use_cache
            .then(|| Cache::open(&key::key(&verifier.tests), &snapshot.origin))
            .flatten();
        Self {
            cache,
            snapshot: Arc::clone(snapshot),
            tree_is_kept: Once::new(),
            changes: HashMap::new(),
        }
    }

    pub fn keep(&self, mutant: &Mutant, verdict: &Verdict) {
        if let Some(cache) = &self.cache {
            self.tree_is_kept
                .call_once(|| carry::keep_tree(&self.snapshot));
            cache.put(
                mutant.key(),
                &Entry {
                    snapshot: self.snapshot.digest.clone(),
                    verdict: verdict.clone(),
                },
            );
        }
    }

    pub fn has_any(&self, mutants: &[&Mutant]) -> bool {
        self.cache.iter().any(|cache| {
            mutants
                .iter()
                .any(|mutant| cache.get(mutant.key()).is_some())
        })
    }

    pub fn clear(&mut self) {
        self.cache.iter_mut().for_each(Cache::clear);
    }

    /// The verdicts that still hold, by key, each with how many were stored before it.
    ///
    /// No key can cover all that a verifier reads. So survivors are tried again together, and the closing control repeats catches.
    pub fn recall(
        &mut self,
        workers: &Workers,
        mutants: &[&Mutant],
    ) -> Result<HashMap<String, (usize, Verdict)>> {
        let Some(cache) = &self.cache else {
            return Ok(HashMap::new());
        };
        let stored: Vec<_> = mutants
            .iter()
            .filter_map(|mutant| Some((*mutant, cache.get(mutant.key())?)))
            .collect();
        // Each earlier snapshot costs a run, so only the one that most verdicts come from is looked into.
        let older = stored
            .iter()
            .map(|(_, (_, entry))| &entry.snapshot)
            .filter(|digest| **digest != self.snapshot.digest);
        let commonest = older
            .clone()
            .max_by_key(|digest| older.clone().filter(|other| other == digest).count());
        if let Some(digest) = commonest.filter(|digest| !self.changes.contains_key(*digest)) {
            self.changes
                .insert(digest.clone(), Since::of(digest, &self.snapshot));
        }
        let mut holding = Vec::new();
        for (mutant, (place, Entry { snapshot, verdict })) in stored {
            let since = self.changes.get_mut(snapshot).and_then(Option::as_mut);
            if *snapshot == self.snapshot.digest
                || since.map_or(Ok(false), |since| since.spares(workers, verdict))?
            {
                holding.push((mutant, *place, verdict, *snapshot != self.snapshot.digest));
            }
        }
        let survivors = holding
            .iter()
            .filter(|(_, _, verdict, _)| verdict.status == Status::Survived)
            .map(|(mutant, ..)| *mutant);
        let confirmed = survivors::confirm(workers, &Vec::from_iter(survivors), &[])?;
        holding.retain(|(mutant, _, verdict, _)| {
            verdict.status != Status::Survived
                || confirmed.iter().any(|it| it.key() == mutant.key())
        });
        holding
            .iter()
            .filter(|(.., is_carried)| *is_carried)
            .for_each(|(mutant, _, verdict, _)| self.keep(mutant, verdict));
        Ok(holding
            .into_iter()
            .map(|(mutant, place, verdict, _)| (mutant.key().to_owned(), (place, verdict.clone())))
            .collect())
    }
}
