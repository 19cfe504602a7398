//! Each member's weight, kept between runs, and how a vote by those weights does.

use super::rules::track_record::TrackRecord;
use super::rules::vote::{majority, weighted};
use super::{Panel, Round};
use crate::host::cache::Cache;
use crate::llm::model::FaultKind;
use crate::results::judging::Usage;
use crate::results::panel::{Challenge, PanelSummary, Standing};
use crate::text::hash;

impl Panel {
    /// Each case is decided by the weights from before it, so that no vote knows its own answer.
    pub(super) fn weigh(
        &self,
        blind: &Round,
        usages: Vec<Usage>,
        severe: usize,
        advocate: Option<Challenge>,
    ) -> PanelSummary {
        let key = hash::hex(&[&self.checkout.root.to_string_lossy(), &self.entry.name]);
        let store: Option<Cache<TrackRecord>> =
            Cache::open(&format!("weights-{key}"), self.checkout.top());
        let stored = |identity: String| Some(store.as_ref()?.get(&identity)?.1);
        let mut records: Vec<TrackRecord> = self
            .members
            .iter()
            .map(|member| stored(member.identity()).unwrap_or_default())
            .collect();
        let (mut by_majority, mut by_weight) = (0, 0);
        for (case, fixture) in self.fixtures.iter().enumerate() {
            let levels = blind.iter().map(|ballots| ballots[case].level);
            by_majority += usize::from(fixture.accepts(majority(levels.clone())));
            by_weight += usize::from(
                fixture.accepts(weighted(levels.zip(records.iter().map(|it| it.weight())))),
            );
            for (record, ballots) in records.iter_mut().zip(blind) {
                // A call that never got through says nothing about the member's judgement.
                if ballots[case]
                    .reply
                    .kind()
                    .is_none_or(|kind| kind == FaultKind::Declined)
                {
                    record.record(ballots[case].is_right);
                }
            }
        }
        let mut members = Vec::new();
        for (((member, record), ballots), usage) in
            self.members.iter().zip(records).zip(blind).zip(usages)
        {
            store
                .iter()
                .for_each(|store| store.put(&member.identity(), &record));
            let right = ballots.iter().filter(|ballot| ballot.is_right).count();
            members.push(Standing {
                name: member.name.clone(),
                right,
                weight: record.weight(),
                outcomes: record.outcomes,
                usage,
            });
        }
        PanelSummary {
            guardrail: self.entry.name.clone(),
            cases: self.fixtures.len(),
            majority: by_majority,
            weighted: by_weight,
            best_member: members
                .iter()
                .map(|member| member.right)
                .max()
                .unwrap_or_default(),
            members,
            severe,
            advocate,
        }
    }
}
