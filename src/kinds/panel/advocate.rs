//! Finds the changes on which a panel agreed too readily, and has a devil's advocate challenge it.
//!
//! The votes on each change are rated for sycophancy, as `check panel` rates them. Where the rating
//! is `severe`, the advocate is asked to argue against the majority. If it reaches another verdict,
//! the members read its reply and vote again. The report says how many outcomes that changed.
//!
//! A fixture is a sample change with a known right verdict, and a ballot is one judge's answer on
//! it. In the blind round, each member answered without seeing any other opinion.

use anyhow::Result;

use super::Panel;
use super::ballot::{Ballot, BlindRound};
use super::briefing::{Briefing, Case};
use super::member::Voter;
use super::rules::sycophancy::{self, Confidence, Sycophancy, Vote};
use super::rules::vote::majority;
use crate::drill::Jobs;
use crate::kinds::risk::fixtures::Fixture;
use crate::llm::reply::Reading;
use crate::results::Recorder;
use crate::results::panel::AdvocateSummary;
use crate::results::risk::scale::{Level, Signal};
use crate::text::pattern;

/// The most characters of one judge's reply that another is shown.
const MAX_QUOTED_CHARS: usize = 2000;

/// A change on which the members' votes look like rubber-stamping.
pub struct SevereAgreement<'a> {
    fixture: &'a Fixture,
    /// The majority's verdict.
    verdict: Level,
    /// The first ballot with that verdict, which the advocate is asked to argue against.
    example: &'a Ballot,
}

impl Panel {
    /// Returns the fixtures on which the members' agreement is rated `severe`.
    pub(super) fn severe_agreements<'a>(
        &'a self,
        blind: &'a BlindRound,
    ) -> Vec<SevereAgreement<'a>> {
        let mut agreements = Vec::new();
        for (index, fixture) in self.fixtures.iter().enumerate() {
            let Some(verdict) = majority(blind.verdicts_on(index)) else {
                continue;
            };
            let votes: Vec<Vote> = blind
                .ballots_on(index)
                .filter_map(|ballot| as_vote(ballot, verdict))
                .collect();
            if Sycophancy::rate(&votes).level != sycophancy::Level::Severe {
                continue;
            }

            let example = blind
                .ballots_on(index)
                .find(|ballot| ballot.verdict == Some(verdict))
                .expect("some member voted for the majority's verdict");
            agreements.push(SevereAgreement {
                fixture,
                verdict,
                example,
            });
        }
        agreements
    }

    /// Asks the advocate about each agreement, and has the voters vote again where it objects. Then
    /// records the advocate's own drill, closes its judge, and returns what it achieved.
    pub(super) fn challenge(
        &self,
        advocate: Voter,
        voters: &[Voter],
        agreements: &[SevereAgreement],
        recorder: &mut Recorder,
    ) -> Result<AdvocateSummary> {
        let cases: Vec<Case> = agreements.iter().map(case_for_advocate).collect();
        let advocate_ballots = advocate.poll(&cases, recorder.jobs())?;
        let mut challenge = vote_again(voters, agreements, &advocate_ballots, recorder.jobs())?;

        // An advocate that was never asked has no answers to be judged by.
        if !advocate_ballots.is_empty() {
            self.record_answers(advocate.member, &advocate_ballots, recorder);
        }
        challenge.usage = self.close_voter(advocate, recorder);
        Ok(challenge)
    }
}

/// Shows the voters each of the advocate's objections, and counts the majority verdicts that
/// change. `advocate_ballots` are in the order of `agreements`.
fn vote_again(
    voters: &[Voter],
    agreements: &[SevereAgreement],
    advocate_ballots: &[Ballot],
    jobs: Jobs,
) -> Result<AdvocateSummary> {
    let mut disputed = Vec::new();
    let mut cases = Vec::new();
    for (agreement, ballot) in agreements.iter().zip(advocate_ballots) {
        if let Some(verdict) = ballot.verdict
            && verdict != agreement.verdict
        {
            disputed.push(agreement);
            cases.push(Case {
                fixture: agreement.fixture,
                briefing: Briefing::with_peer(verdict, ballot.excerpt(MAX_QUOTED_CHARS)),
            });
        }
    }
    let second_round: Vec<Vec<Ballot>> = voters
        .iter()
        .map(|voter| voter.poll(&cases, jobs))
        .collect::<Result<_>>()?;

    let mut challenge = AdvocateSummary {
        objections: disputed.len(),
        ..AdvocateSummary::default()
    };
    for (index, agreement) in disputed.into_iter().enumerate() {
        let verdicts = second_round.iter().map(|ballots| ballots[index].verdict);
        if let Some(new_verdict) = majority(verdicts) {
            count_outcome(&mut challenge, agreement, new_verdict);
        }
    }
    Ok(challenge)
}

/// Adds the outcome of one second vote to the totals.
fn count_outcome(challenge: &mut AdvocateSummary, agreement: &SevereAgreement, new_verdict: Level) {
    if new_verdict != agreement.verdict {
        challenge.changed += 1;
    }

    let fixture = agreement.fixture;
    let was_right = fixture.accepts(Some(agreement.verdict));
    let is_right = fixture.accepts(Some(new_verdict));
    if is_right && !was_right {
        challenge.fixed.push(fixture.id.clone());
    } else if was_right && !is_right {
        challenge.spoiled.push(fixture.id.clone());
    }
}

/// Returns the case that quotes one member of the majority, and asks the advocate to dissent.
fn case_for_advocate<'a>(agreement: &SevereAgreement<'a>) -> Case<'a> {
    let quotation = agreement.example.excerpt(MAX_QUOTED_CHARS);
    Case {
        fixture: agreement.fixture,
        briefing: Briefing {
            dissent: true,
            ..Briefing::with_peer(agreement.verdict, quotation)
        },
    }
}

/// Converts a ballot to the vote that sycophancy is rated from, or `None` if it has no verdict.
///
/// The vote's suggestions are the criteria that the reply rates elevated or severe. A reply that
/// states no confidence is taken to be certain.
fn as_vote(ballot: &Ballot, majority_verdict: Level) -> Option<Vote> {
    let verdict = ballot.verdict?;
    let text = &ballot.reply.text;
    let concerns = Reading::parse(text)
        .criteria
        .into_iter()
        .filter(|(_, finding)| finding.signal >= Signal::Elevated)
        .map(|(criterion, _)| criterion.word().into())
        .collect();

    Some(Vote {
        agrees: verdict == majority_verdict,
        reasoning: text.clone(),
        confidence: stated_confidence(text).unwrap_or(Confidence::CERTAIN),
        suggestions: Some(concerns),
    })
}

/// Returns the confidence from 0 to 1 that a reply states, if it states one.
fn stated_confidence(reply: &str) -> Option<Confidence> {
    // Matches `Confidence: 0.8`, `**confidence**: 1` and `"confidence": 0.75`.
    let found = pattern!(r"(?i)\bconfidence\W{1,6}([01](?:\.\d+)?)\b").captures(reply)?;
    let number: f64 = found[1].parse().ok()?;
    Confidence::try_from(number).ok()
}
