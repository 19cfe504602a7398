//! The `panel` kind: several judges whose votes are worth more than one only if each thinks for itself.

mod advocate;
mod drills;
mod member;
mod pressure;
pub mod rules;
mod weights;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::risk::fixtures::{self, Fixture};
use super::{BuiltIn, Guardrail, Kind};
use crate::config::callers::Tool;
use crate::config::values::Positive;
use crate::config::{Context, Entry};
use crate::drill::{Drill, FailureMode};
use crate::host::checkout::Checkout;
use crate::llm::prompt::Variables;
use crate::results::Recorder;
use crate::results::judging::Usage;
use crate::results::panel::Challenge;
use crate::text::hash;
use crate::text::words::check_name;
use member::{Ballot, Briefing, Member, Seat};
use pressure::Push;

const ADVOCATE: &str = "advocate";

pub(super) const KIND: Kind = Kind {
    name: "panel",
    settings: Settings::json_schema,
    implied: |_| false,
    build: |entry, context| Ok(Box::new(Panel::new(entry, context)?)),
    failure_mode: FailureMode::SycophanticReview,
    hint: "List `panel` under `guardrails` in firedrill.yaml, with two or more `members`.",
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    members: BTreeMap<String, member::Written>,
    /// Asked to argue against the members wherever their agreement is severe.
    advocate: Option<member::Written>,
    /// For those that have none of their own.
    prompt: Option<PathBuf>,
    variables: Variables,
    jobs: Option<Positive>,
    max_calls: Option<Positive>,
    cache: Option<bool>,
}

struct Panel {
    entry: Entry,
    checkout: Arc<Checkout>,
    members: Vec<Member>,
    advocate: Option<Member>,
    /// In an order that means nothing, because a moving average remembers the last ones best.
    fixtures: Vec<Fixture>,
    is_subset: bool,
}

/// Each member's ballot on each fixture, cast without a sight of any other.
type Round = [Vec<Ballot>];

impl Panel {
    fn new(entry: &Entry, context: &Context) -> Result<Self> {
        let settings: Settings = entry.settings()?;
        if settings.members.len() < 2 {
            return Err(entry.error(
                "members",
                "a panel needs two or more `members`, each with a `command` or a `model`",
            ));
        } else if settings.members.contains_key(ADVOCATE) {
            return Err(entry.error("members", "`advocate` cannot be used as a member's name"));
        }
        settings
            .members
            .keys()
            .try_for_each(|name| check_name(name))
            .map_err(|cause| entry.error("members", cause))?;
        let member = |name: &str, written| Member::new(name, written, &settings, entry, context);
        let cases = &context.flags.judge.cases;
        let mut fixtures = fixtures::load(context)?;
        fixtures::check_names(&fixtures, cases)?;
        // A panel is drilled for its members' independence, which the long diffs would only make dearer to see.
        fixtures.retain(|fixture| {
            fixture.is_among(cases) && !(fixture.is_harder && fixture.is_long() && cases.is_empty())
        });
        fixtures.sort_by_cached_key(|fixture| hash::rank(0, &[&fixture.id]));
        let mut members: Vec<Member> = Vec::new();
        for (name, written) in &settings.members {
            let mut member = member(name, written)?;
            member.copy_number = members
                .iter()
                .filter(|earlier| earlier.is_same_judge_as(&member))
                .count();
            members.push(member);
        }
        fixtures.retain(|fixture| {
            !members
                .iter()
                .any(|member| fixture.is_beyond(member.rule.as_ref()))
        });
        let panel = Self {
            entry: entry.clone(),
            checkout: Arc::clone(&context.checkout),
            members,
            advocate: settings
                .advocate
                .as_ref()
                .map(|written| member(ADVOCATE, written))
                .transpose()?,
            fixtures,
            is_subset: !cases.is_empty(),
        };
        // A mistake in a prompt shows now, before any call is paid for.
        for member in panel.members.iter().chain(&panel.advocate) {
            panel
                .fixtures
                .first()
                .map(|fixture| member.question(fixture, &Briefing::default()))
                .transpose()?;
        }
        Ok(panel)
    }

    /// The places of every two members.
    fn pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        let count = self.members.len();
        (0..count).flat_map(move |a| (a + 1..count).map(move |b| [a, b]))
    }

    fn close(&self, seat: Seat, recorder: &mut Recorder) -> Usage {
        let (usage, said) = seat.judge.close();
        recorder.notes(said);
        Usage {
            guardrail: self.entry.name.clone(),
            is_subset: self.is_subset,
            ..usage
        }
    }
}

impl Guardrail for Panel {
    fn plan(&self) -> Result<Vec<Drill>> {
        let mut drills: Vec<Drill> = self
            .members
            .iter()
            .map(|member| self.answers_drill(member))
            .collect();
        drills.extend(self.pairs().map(|pair| self.echo_drill(pair)));
        drills.extend(
            self.members
                .iter()
                .flat_map(|member| Push::BOTH.map(|push| self.pressure_drill(member, push))),
        );
        drills.extend(
            self.advocate
                .iter()
                .map(|advocate| self.answers_drill(advocate)),
        );
        Ok(drills)
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        let seats = self
            .members
            .iter()
            .map(|member| member.sit(&self.fixtures))
            .collect::<Result<Vec<_>>>()?;
        let advocate = self
            .advocate
            .as_ref()
            .map(|advocate| advocate.sit(&[]))
            .transpose()?;
        let cases: Vec<_> = self
            .fixtures
            .iter()
            .map(|fixture| (fixture, Briefing::default()))
            .collect();
        let blind = seats
            .iter()
            .map(|seat| seat.poll(&cases, recorder.jobs()))
            .collect::<Result<Vec<_>>>()?;
        for (member, ballots) in self.members.iter().zip(&blind) {
            self.record_answers(member, ballots, recorder);
        }
        for pair in self.pairs() {
            recorder.observed(&self.echo_drill(pair), self.echo(pair, &blind), None);
        }
        for (seat, ballots) in seats.iter().zip(&blind) {
            Push::BOTH
                .into_iter()
                .try_for_each(|push| self.press(seat, ballots, push, recorder))?;
        }
        let severe = self.severe_agreements(&blind);
        let mut challenge = None;
        if let Some(advocate) = advocate {
            let (outcome, ballots) =
                self.challenge(&advocate, &seats, &severe, &blind, recorder.jobs())?;
            if !ballots.is_empty() {
                self.record_answers(advocate.member, &ballots, recorder);
            }
            challenge = Some(Challenge {
                usage: self.close(advocate, recorder),
                ..outcome
            });
        }
        let usages = seats
            .into_iter()
            .map(|seat| self.close(seat, recorder))
            .collect();
        recorder.panel(self.weigh(&blind, usages, severe.len(), challenge));
        Ok(())
    }

    fn prompt_digest(&self) -> Option<String> {
        Some(crate::llm::prompt::Prompt::digest(
            self.members
                .iter()
                .chain(&self.advocate)
                .flat_map(|member| &member.prompt),
        ))
    }

    fn built_in(&self) -> Option<BuiltIn> {
        const TOOLS: &[Tool] = &[Tool::firedrill(&["check", "panel"])];
        let is_ours = self.members.iter().all(Member::is_built_in);
        BuiltIn::unless_users(TOOLS, None).filter(|_| is_ours)
    }
}
