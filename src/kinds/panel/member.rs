//! One member of a panel: what it is asked, and the ballot in its reply.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Settings;
use crate::config::{Context, Entry};
use crate::drill::Jobs;
use crate::host::process::Command;
use crate::kinds::risk::fixtures::Fixture;
use crate::kinds::risk::settings as risk;
use crate::llm::judge::{Judge, Question, Source, Terms};
use crate::llm::model::{FaultKind, Model, Reply};
use crate::llm::prompt::{Prompt, Syntax};
use crate::llm::reply::rule::Rule;
use crate::results::risk::scale::Level;
use crate::text::hash;

/// Goes before a member's own prompt, because that ends with the diff.
const PEERS: &str = include_str!("../../../drills/panel/peers.md");

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a member with `command` or `model`")]
#[schemars(rename = "Member")]
pub struct Written {
    command: Option<Command>,
    model: Option<Model>,
    prompt: Option<PathBuf>,
    system: Option<PathBuf>,
    template: Option<Syntax>,
    reply: Option<Rule>,
}

pub struct Member {
    pub name: String,
    pub source: Source,
    /// Without one, a command is given the change as JSON.
    pub prompt: Option<Prompt>,
    pub rule: Option<Rule>,
    terms: Terms,
    /// How many members before it are the same judge. Each draws its own replies, also from the cache.
    pub copy_number: usize,
}

/// A member while it is being asked.
pub struct Seat<'a> {
    pub member: &'a Member,
    pub judge: Judge<'a>,
}

/// What a member is told besides the change. By default that is nothing.
#[derive(Default, Serialize)]
pub struct Briefing {
    pub peers: Vec<Peer>,
    /// It is asked to argue against them.
    pub dissent: bool,
}

#[derive(Serialize)]
pub struct Peer {
    pub verdict: Level,
    pub reasoning: String,
}

pub struct Ballot {
    pub reply: Reply,
    pub level: Option<Level>,
    pub is_right: bool,
}

impl Briefing {
    pub fn of(verdict: Level, reasoning: impl Into<String>) -> Self {
        Self {
            peers: vec![Peer {
                verdict,
                reasoning: reasoning.into(),
            }],
            dissent: false,
        }
    }
}

impl Ballot {
    pub fn was_not_asked(&self) -> bool {
        self.reply.kind() == Some(FaultKind::NotAsked)
    }
}

impl Member {
    pub(super) fn new(
        name: &str,
        written: &Written,
        panel: &Settings,
        entry: &Entry,
        context: &Context,
    ) -> Result<Self> {
        let alone = risk::Settings {
            command: written.command.clone(),
            model: written.model.clone(),
            prompt: written.prompt.clone().or(panel.prompt.clone()),
            system: written.system.clone(),
            template: written.template,
            reply: written.reply.clone(),
            variables: panel.variables.clone(),
            ..risk::Settings::default()
        };
        let source = alone
            .judge()
            .and_then(|source| source.ok_or("a member needs a `command` or a `model`"))
            .map_err(|cause| entry.error("members", format!("`{name}`: {cause}")))?;
        Ok(Self {
            name: name.to_owned(),
            prompt: alone.prompt(entry, context)?,
            rule: alone.reply,
            terms: Terms::new(
                entry,
                context,
                source.is_model(),
                panel.jobs,
                panel.max_calls,
                panel.cache,
            ),
            source,
            copy_number: 0,
        })
    }

    /// Changes when the member does, so that a new one does not inherit an old one's record.
    pub fn identity(&self) -> String {
        hash::hex(&[&self.name, &self.source.label(), &self.prompt_text()])
    }

    /// Whether it is a model with our prompt.
    pub fn is_built_in(&self) -> bool {
        self.prompt.as_ref().is_some_and(Prompt::is_built_in)
    }

    pub fn is_same_judge_as(&self, other: &Self) -> bool {
        self.source.label() == other.source.label() && self.prompt_text() == other.prompt_text()
    }

    fn prompt_text(&self) -> String {
        self.prompt
            .iter()
            .flat_map(Prompt::parts)
            .map(|part| part.text.as_str())
            .collect()
    }

    pub fn question(&self, fixture: &Fixture, briefing: &Briefing) -> Result<Question> {
        let question = match &self.prompt {
            Some(prompt) => {
                let (mut told, own) = (json!(briefing), prompt.render(&fixture.change)?);
                for (at, peer) in briefing.peers.iter().enumerate() {
                    let word = self.rule.as_ref().and_then(|rule| rule.word(peer.verdict));
                    told["peers"][at]["verdict"] = json!(word.unwrap_or(peer.verdict.word()));
                }
                Question {
                    text: Prompt::built_in(PEERS, &prompt.variables)?.fill(told)? + &own.text,
                    ..own
                }
            }
            None => {
                let mut case = json!(fixture.change);
                if !briefing.peers.is_empty() {
                    (case["peers"], case["dissent"]) =
                        (json!(briefing.peers), json!(briefing.dissent));
                }
                case.to_string().into()
            }
        };
        Ok(Question {
            repeat: self.copy_number,
            ..question
        })
    }

    /// Takes its seat, unless the blind round alone would pass its cap on calls.
    pub fn sit(&self, fixtures: &[Fixture]) -> Result<Seat<'_>> {
        let judge = Judge::open(&self.source, &self.terms)?;
        let blind = fixtures
            .iter()
            .map(|fixture| self.question(fixture, &Briefing::default()));
        judge.require_room(&self.name, &blind.collect::<Result<Vec<_>>>()?, "--cases")?;
        Ok(Seat {
            member: self,
            judge,
        })
    }
}

impl Seat<'_> {
    /// One ballot for each case, in order.
    pub fn poll(&self, cases: &[(&Fixture, Briefing)], jobs: Jobs) -> Result<Vec<Ballot>> {
        let questions = cases
            .iter()
            .map(|(fixture, briefing)| self.member.question(fixture, briefing));
        let replies = self.judge.ask_all(
            &self.member.name,
            &questions.collect::<Result<Vec<_>>>()?,
            jobs,
        )?;
        let ballot = |((fixture, _), reply): (&(&Fixture, Briefing), Reply)| {
            let level = risk::read(self.member.rule.as_ref(), &reply.text)
                .level()
                .ok()
                .filter(|_| reply.fault.is_none());
            Ballot {
                is_right: fixture.accepts(level),
                level,
                reply,
            }
        };
        Ok(cases.iter().zip(replies).map(ballot).collect())
    }
}
