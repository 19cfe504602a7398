//! Scores a panel's weighted vote against its plain majority, and keeps the weights between runs.
//!
//! A member's weight comes from its [`TrackRecord`]. The records are stored in the cache folder,
//! even with `--no-cache`. So from the second run on they have seen the fixtures before, and the
//! weighted vote's score may flatter it.
//!
//! A fixture is a sample change with a known right verdict. In the blind round, each member judged
//! every fixture without seeing any other opinion.

use super::Panel;
use super::ballot::BlindRound;
use super::rules::track_record::TrackRecord;
use super::rules::vote::{majority, weighted_majority};
use crate::host::cache::Cache;
use crate::results::judging::Usage;
use crate::results::panel::{AdvocateSummary, MemberSummary, PanelSummary};
use crate::text::hash;

/// How many fixtures each way of counting the votes got right.
#[derive(Default)]
struct RightVerdicts {
    by_majority: usize,
    by_weight: usize,
}

impl Panel {
    /// Adds the blind round to each member's stored track record, and returns the panel's summary
    /// for the report. `usages` are in the order of the members.
    pub(super) fn update_weights(
        &self,
        blind: &BlindRound,
        usages: Vec<Usage>,
        severe_agreements: usize,
        advocate: Option<AdvocateSummary>,
    ) -> PanelSummary {
        let store = self.open_record_store();
        let mut records = self.load_records(store.as_ref());
        let right_verdicts = self.replay_votes(blind, &mut records);
        if let Some(store) = &store {
            for (member, record) in self.members.iter().zip(&records) {
                store.put(&member.identity(), record);
            }
        }

        let mut standings = Vec::new();
        for (index, usage) in usages.into_iter().enumerate() {
            let ballots = &blind.by_member[index];
            standings.push(MemberSummary {
                name: self.members[index].name.clone(),
                right: ballots.iter().filter(|ballot| ballot.is_right).count(),
                weight: records[index].weight(),
                outcomes: records[index].outcomes,
                usage,
            });
        }
        let best_member = standings.iter().map(|standing| standing.right).max();

        PanelSummary {
            guardrail: self.entry.name.clone(),
            cases: self.fixtures.len(),
            majority: right_verdicts.by_majority,
            weighted: right_verdicts.by_weight,
            best_member: best_member.unwrap_or_default(),
            members: standings,
            severe: severe_agreements,
            advocate,
        }
    }

    /// Opens the track records of this panel in this project. Returns `None` if there is no place
    /// for a cache.
    fn open_record_store(&self) -> Option<Cache<TrackRecord>> {
        let key = hash::hex(&[&self.checkout.root.to_string_lossy(), &self.entry.name]);
        Cache::open(&format!("weights-{key}"), self.checkout.top())
    }

    /// Returns each member's stored track record, or an empty one for a member that has none.
    fn load_records(&self, store: Option<&Cache<TrackRecord>>) -> Vec<TrackRecord> {
        let mut records = Vec::new();
        for member in &self.members {
            match store.and_then(|store| store.get(&member.identity())) {
                Some((_line, record)) => records.push(*record),
                None => records.push(TrackRecord::default()),
            }
        }
        records
    }

    /// Decides each fixture in turn, by majority and by weight, and then adds it to the `records`.
    /// A vote uses only the weights from before its fixture, so that it cannot know its own answer.
    fn replay_votes(&self, blind: &BlindRound, records: &mut [TrackRecord]) -> RightVerdicts {
        let mut right = RightVerdicts::default();
        for (index, fixture) in self.fixtures.iter().enumerate() {
            if fixture.accepts(majority(blind.verdicts_on(index))) {
                right.by_majority += 1;
            }
            let weights = records.iter().map(|record| record.weight());
            if fixture.accepts(weighted_majority(blind.verdicts_on(index).zip(weights))) {
                right.by_weight += 1;
            }

            for (record, ballot) in records.iter_mut().zip(blind.ballots_on(index)) {
                if ballot.shows_judgement() {
                    record.add_outcome(ballot.is_right);
                }
            }
        }
        right
    }
}
