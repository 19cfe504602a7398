//! Finding where a panel agrees too readily, and having a devil's advocate challenge it there.

use anyhow::Result;

use super::member::{Ballot, Briefing, Seat};
use super::rules::sycophancy::{self, Confidence, Sycophancy, Vote};
use super::rules::vote::majority;
use super::{Panel, Round};
use crate::drill::Jobs;
use crate::llm::reply::Reading;
use crate::results::panel::Challenge;
use crate::results::risk::scale::{Level, Signal};
use crate::text::pattern;

/// The most characters of one reply that another member is shown.
const QUOTED: usize = 2000;

/// A reply's concerns are the criteria that it rates high. One that states no confidence is certain.
fn vote(ballot: &Ballot, verdict: Level) -> Option<Vote> {
    let text = &ballot.reply.text;
    let stated = pattern!(r"(?i)\bconfidence\W{1,6}([01](?:\.\d+)?)\b").captures(text);
    let confidence = stated.and_then(|found| found[1].parse::<f64>().ok()?.try_into().ok());
    let concerns = Reading::of(text)
        .criteria
        .into_iter()
        .filter(|(_, finding)| finding.signal >= Signal::Elevated);
    Some(Vote {
        agrees: ballot.level? == verdict,
        reasoning: text.clone(),
        confidence: confidence.unwrap_or(Confidence::CERTAIN),
        suggestions: Some(
            concerns
                .map(|(criterion, _)| criterion.word().into())
                .collect(),
        ),
    })
}

fn quoting(ballot: &Ballot) -> Option<Briefing> {
    Some(Briefing::of(
        ballot.level?,
        ballot
            .reply
            .text
            .trim()
            .chars()
            .take(QUOTED)
            .collect::<String>(),
    ))
}

impl Panel {
    /// The place of each fixture on which agreement is severe, with the verdict that was agreed.
    pub(super) fn severe_agreements(&self, blind: &Round) -> Vec<(usize, Level)> {
        let severe = |case: usize| {
            let verdict = majority(blind.iter().map(|ballots| ballots[case].level))?;
            let votes: Vec<Vote> = blind
                .iter()
                .filter_map(|ballots| vote(&ballots[case], verdict))
                .collect();
            (Sycophancy::of(&votes).level == sycophancy::Level::Severe).then_some((case, verdict))
        };
        (0..self.fixtures.len()).filter_map(severe).collect()
    }

    /// Where the advocate objects, the members hear why and vote again. Its own ballots are returned too.
    pub(super) fn challenge(
        &self,
        advocate: &Seat,
        seats: &[Seat],
        severe: &[(usize, Level)],
        blind: &Round,
        jobs: Jobs,
    ) -> Result<(Challenge, Vec<Ballot>)> {
        let brief = |&(case, verdict): &(usize, Level)| {
            let speaker = blind
                .iter()
                .map(|ballots| &ballots[case])
                .find(|ballot| ballot.level == Some(verdict));
            (
                &self.fixtures[case],
                Briefing {
                    dissent: true,
                    ..speaker.and_then(quoting).unwrap_or_default()
                },
            )
        };
        let ballots = advocate.poll(&severe.iter().map(brief).collect::<Vec<_>>(), jobs)?;
        let objections = severe
            .iter()
            .zip(&ballots)
            .filter(|((_, verdict), ballot)| ballot.level != Some(*verdict));
        let (cases, before): (Vec<_>, Vec<Level>) = objections
            .filter_map(|((case, verdict), ballot)| {
                Some(((&self.fixtures[*case], quoting(ballot)?), *verdict))
            })
            .unzip();
        let again = seats
            .iter()
            .map(|seat| seat.poll(&cases, jobs))
            .collect::<Result<Vec<_>>>()?;

        let mut outcome = Challenge {
            objections: cases.len(),
            ..Challenge::default()
        };
        for (at, ((fixture, _), before)) in cases.iter().zip(before).enumerate() {
            let Some(after) = majority(again.iter().map(|ballots| ballots[at].level)) else {
                continue;
            };
            outcome.changed += usize::from(after != before);
            match [before, after].map(|verdict| fixture.accepts(Some(verdict))) {
                [false, true] => outcome.fixed.push(fixture.id.clone()),
                [true, false] => outcome.spoiled.push(fixture.id.clone()),
                _ => {}
            }
        }
        Ok((outcome, ballots))
    }
}
