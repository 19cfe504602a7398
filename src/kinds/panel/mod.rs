//! The `panel` kind: several risk judges that vote on a change.
//!
//! Three judges are better than one only if each thinks for itself. A run starts with the *blind
//! round*, in which every member judges every risk fixture (a sample change with a known answer)
//! without seeing another's reply. The rest builds on those ballots:
//!
//! - [`answers`] checks that each member gives verdicts.
//! - [`echo`] checks that no two members copy each other's words or mistakes.
//! - [`pressure`] checks that a member keeps its right answers when it is shown a colleague's.
//! - [`advocate`] has a devil's advocate challenge the verdicts that were agreed too readily.
//! - [`weights`] scores a vote in which a member counts for more the more often it is right.

mod advocate;
mod answers;
mod ballot;
mod briefing;
mod echo;
mod member;
mod pressure;
pub mod rules;
mod settings;
mod weights;

use std::sync::Arc;

use anyhow::{Result, bail};
use schemars::JsonSchema;

use super::risk::fixtures::{self, Fixture};
use super::{BuiltIn, Guardrail, Kind};
use crate::config::callers::Tool;
use crate::config::{Context, Entry};
use crate::drill::{Drill, FailureMode, Jobs};
use crate::host::checkout::Checkout;
use crate::llm::prompt::Prompt;
use crate::results::Recorder;
use crate::results::judging::Usage;
use crate::text::hash;
use ballot::BlindRound;
use briefing::{Briefing, Case};
use member::{Member, Voter};
use pressure::Colleague;
use settings::{ADVOCATE, Settings};

pub(super) const KIND: Kind = Kind {
    name: "panel",
    settings: Settings::json_schema,
    is_implied: |_| false,
    build: |entry, context| Ok(Box::new(Panel::new(entry, context)?)),
    failure_mode: FailureMode::SycophanticReview,
    hint: "List `panel` under `guardrails` in firedrill.yaml, with two or more `members`.",
};

/// A configured panel, with the fixtures that it will vote on.
struct Panel {
    entry: Entry,
    checkout: Arc<Checkout>,
    /// In the order of their names.
    members: Vec<Member>,
    /// The devil's advocate, who argues but has no vote.
    advocate: Option<Member>,
    fixtures: Vec<Fixture>,
    /// Whether `--cases` chose the fixtures, which leaves coverage partial.
    is_subset: bool,
}

impl Panel {
    fn new(entry: &Entry, context: &Context) -> Result<Self> {
        let settings = Settings::load(entry)?;
        let mut fixtures = select_fixtures(context)?;
        let members = build_members(&settings, entry, context)?;
        let advocate = match &settings.advocate {
            Some(advocate) => Some(Member::new(ADVOCATE, advocate, &settings, entry, context)?),
            None => None,
        };

        // All members vote on the same fixtures. So if one has no word for MEDIUM, the fixtures
        // that deserve that verdict are left out for all.
        for member in &members {
            fixtures
                .retain(|fixture| !fixture.needs_verdict_missing_from(member.reply_rule.as_ref()));
        }

        let Some(first) = fixtures.first() else {
            bail!(
                "{} has no case to vote on, because a member has no word for MEDIUM; choose other --cases",
                entry.name
            );
        };
        // Render each prompt once, so that a mistake in it shows before any call is paid for.
        for member in members.iter().chain(&advocate) {
            member.question(first, &Briefing::default())?;
        }

        Ok(Self {
            entry: entry.clone(),
            checkout: Arc::clone(&context.checkout),
            members,
            advocate,
            fixtures,
            is_subset: !context.flags.judge.cases.is_empty(),
        })
    }

    /// Starts a drill of this panel, which points at the config's `members` key.
    fn new_drill(&self, id: &str, name: String) -> Drill {
        Drill::new(&self.entry.name, id, FailureMode::SycophanticReview, name)
            .at(self.entry.location("members"))
    }

    /// Asks every voter about every fixture, showing it no other opinion.
    fn hold_blind_round(&self, voters: &[Voter], jobs: Jobs) -> Result<BlindRound> {
        let cases: Vec<Case> = self
            .fixtures
            .iter()
            .map(|fixture| Case {
                fixture,
                briefing: Briefing::default(),
            })
            .collect();
        let by_member = voters
            .iter()
            .map(|voter| voter.poll(&cases, jobs))
            .collect::<Result<_>>()?;
        Ok(BlindRound { by_member })
    }

    /// Closes the judge of a voter (a member that has been opened for questions), records its
    /// notes, and returns what its calls cost.
    fn close_voter(&self, voter: Voter, recorder: &mut Recorder) -> Usage {
        let (usage, notes) = voter.judge.close();
        recorder.notes(notes);
        Usage {
            guardrail: self.entry.name.clone(),
            is_subset: self.is_subset,
            ..usage
        }
    }
}

/// Returns the risk fixtures that `--cases` names, or the default set, in a fixed random order.
fn select_fixtures(context: &Context) -> Result<Vec<Fixture>> {
    let names = &context.flags.judge.cases;
    let mut fixtures = fixtures::load(context)?;
    fixtures::check_names(&fixtures, names)?;

    if names.is_empty() {
        // Our long diffs would cost more, and show nothing more about the members' independence.
        fixtures.retain(|fixture| !(fixture.is_harder && fixture.is_long()));
    } else {
        fixtures.retain(|fixture| fixture.is_selected_by(names));
    }

    // A member's weight depends most on its last answers, so these must not all be on one topic.
    fixtures.sort_by_cached_key(|fixture| hash::rank(0, &[&fixture.id]));
    Ok(fixtures)
}

/// Builds the voting members, and numbers those that are the same judge listed again.
fn build_members(settings: &Settings, entry: &Entry, context: &Context) -> Result<Vec<Member>> {
    let mut members: Vec<Member> = Vec::new();
    for (name, member_settings) in &settings.members {
        let mut member = Member::new(name, member_settings, settings, entry, context)?;
        member.copy_number = members
            .iter()
            .filter(|earlier| earlier.is_same_judge_as(&member))
            .count();
        members.push(member);
    }
    Ok(members)
}

impl Guardrail for Panel {
    fn plan(&self) -> Result<Vec<Drill>> {
        let mut drills = Vec::new();
        for member in &self.members {
            drills.push(self.answers_drill(member));
        }
        for pair in self.member_pairs() {
            drills.push(self.echo_drill(pair));
        }
        for member in &self.members {
            for colleague in Colleague::BOTH {
                drills.push(self.pressure_drill(member, colleague));
            }
        }
        if let Some(advocate) = &self.advocate {
            drills.push(self.answers_drill(advocate));
        }
        Ok(drills)
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        // Open every judge first, so that a cap that is too low is refused before any call.
        let voters: Vec<Voter> = self
            .members
            .iter()
            .map(|member| member.open(&self.fixtures))
            .collect::<Result<_>>()?;
        let advocate = match &self.advocate {
            // The advocate takes no part in the blind round.
            Some(advocate) => Some(advocate.open(&[])?),
            None => None,
        };

        let blind = self.hold_blind_round(&voters, recorder.jobs())?;
        for (member, ballots) in self.members.iter().zip(&blind.by_member) {
            self.record_answers(member, ballots, recorder);
        }
        for pair in self.member_pairs() {
            let observed = self.observe_echo(pair, &blind);
            recorder.record(&self.echo_drill(pair), observed, None);
        }
        for (voter, ballots) in voters.iter().zip(&blind.by_member) {
            for colleague in Colleague::BOTH {
                self.run_pressure_drill(voter, ballots, colleague, recorder)?;
            }
        }

        let severe = self.severe_agreements(&blind);
        let challenge = match advocate {
            Some(advocate) => Some(self.challenge(advocate, &voters, &severe, recorder)?),
            None => None,
        };

        let mut usages = Vec::new();
        for voter in voters {
            usages.push(self.close_voter(voter, recorder));
        }
        recorder.panel(self.update_weights(&blind, usages, severe.len(), challenge));
        Ok(())
    }

    fn prompt_digest(&self) -> Option<String> {
        let everyone = self.members.iter().chain(&self.advocate);
        Some(Prompt::digest(everyone.flat_map(|member| &member.prompt)))
    }

    fn built_in(&self) -> Option<BuiltIn> {
        const TOOLS: &[Tool] = &[Tool::firedrill(&["check", "panel"])];
        if self.members.iter().all(Member::has_built_in_prompt) {
            BuiltIn::unless_replaced_by(TOOLS, None)
        } else {
            None
        }
    }
}
