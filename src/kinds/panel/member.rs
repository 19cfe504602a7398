//! One member of a panel: writes its questions, asks them, and reads a ballot from each reply.
//!
//! A question is about a fixture, which is a sample change with a known right verdict. Its briefing
//! holds the colleagues' opinions that the member is shown, if any.

use anyhow::Result;
use serde_json::json;

use super::ballot::Ballot;
use super::briefing::{Briefing, Case};
use super::settings::{MemberSettings, Settings};
use crate::config::{Context, Entry};
use crate::drill::Jobs;
use crate::kinds::risk::fixtures::Fixture;
use crate::kinds::risk::settings as risk;
use crate::llm::judge::{CallSettings, Judge, Question, Source};
use crate::llm::model::Reply;
use crate::llm::prompt::Prompt;
use crate::llm::reply::rule::ReplyRule;
use crate::text::hash;

/// The template that shows colleagues' opinions. It renders as nothing if there are none.
const PEERS_TEMPLATE: &str = include_str!("../../../drills/panel/peers.md");

/// A model or a command on the panel, as the config describes it.
pub struct Member {
    pub name: String,
    source: Source,
    /// Without a prompt, a command is given the change as JSON.
    pub prompt: Option<Prompt>,
    /// How to read its replies, if they are not in our own format.
    pub reply_rule: Option<ReplyRule>,
    /// The settings for its calls, such as the cap on them and the use of the cache.
    terms: CallSettings,
    /// How many earlier members are the same judge. It is used as the questions' repeat number, so
    /// that the copies do not share cached replies and seem to echo each other.
    pub copy_number: usize,
}

/// A member whose judge has been opened, so that it can be asked.
pub struct Voter<'a> {
    pub member: &'a Member,
    pub judge: Judge<'a>,
}

impl Member {
    /// Builds a member from its own keys, and those that the `panel` gives to all its members.
    pub fn new(
        name: &str,
        settings: &MemberSettings,
        panel: &Settings,
        entry: &Entry,
        context: &Context,
    ) -> Result<Self> {
        let as_risk_judge = risk::Settings {
            command: settings.command.clone(),
            model: settings.model.clone(),
            prompt: settings.prompt.clone().or(panel.prompt.clone()),
            system: settings.system.clone(),
            template: settings.template,
            reply: settings.reply.clone(),
            variables: panel.variables.clone(),
            ..risk::Settings::default()
        };
        let source = as_risk_judge
            .source()
            .and_then(|source| source.ok_or("a member needs a `command` or a `model`"))
            .map_err(|cause| entry.error("members", format!("`{name}`: {cause}")))?;
        let prompt = as_risk_judge.prompt(entry, context)?;
        let terms = CallSettings::new(
            entry,
            context,
            source.is_model(),
            panel.jobs,
            panel.max_calls,
            panel.cache,
        );

        Ok(Self {
            name: name.to_owned(),
            source,
            prompt,
            reply_rule: as_risk_judge.reply,
            terms,
            copy_number: 0,
        })
    }

    /// Returns the key under which the member's track record is stored. It hashes the name, the
    /// command or the model's name, and the prompt, so that a changed member starts afresh.
    pub fn identity(&self) -> String {
        hash::hex(&[&self.name, &self.source.label(), &self.prompt_text()])
    }

    /// Whether it is a model that gets firedrill's prompt, and not one of the user's.
    pub fn has_built_in_prompt(&self) -> bool {
        self.prompt.as_ref().is_some_and(Prompt::is_built_in)
    }

    /// Whether both have the same command or model name, and the same prompt.
    pub fn is_same_judge_as(&self, other: &Self) -> bool {
        self.source.label() == other.source.label() && self.prompt_text() == other.prompt_text()
    }

    /// Returns the templates of the system message and the prompt, joined.
    fn prompt_text(&self) -> String {
        self.prompt
            .iter()
            .flat_map(Prompt::parts)
            .map(|part| part.text.as_str())
            .collect()
    }

    /// Returns the question that asks this member for its verdict on a fixture.
    pub fn question(&self, fixture: &Fixture, briefing: &Briefing) -> Result<Question> {
        let mut question = match &self.prompt {
            Some(prompt) => {
                let mut question = prompt.render(&fixture.change)?;
                // The colleagues' opinions go first, because a prompt ends with the diff.
                question.text = self.render_briefing(briefing, prompt)? + &question.text;
                question
            }
            None => json_question(fixture, briefing),
        };
        question.repeat = self.copy_number;
        Ok(question)
    }

    /// Renders a briefing as text. Each verdict is in this member's own word for it, such as
    /// `APPROVE` for LOW.
    fn render_briefing(&self, briefing: &Briefing, prompt: &Prompt) -> Result<String> {
        let mut facts = json!(briefing);
        for (index, peer) in briefing.peers.iter().enumerate() {
            let word = self
                .reply_rule
                .as_ref()
                .and_then(|rule| rule.word_for(peer.verdict))
                .unwrap_or(peer.verdict.word());
            facts["peers"][index]["verdict"] = json!(word);
        }
        Prompt::built_in(PEERS_TEMPLATE, &prompt.variables)?.fill(facts)
    }

    /// Opens the member's judge, without making a call. Fails if asking once about each of
    /// `fixtures` would already pass its cap on calls.
    pub fn open(&self, fixtures: &[Fixture]) -> Result<Voter<'_>> {
        let judge = Judge::open(&self.source, &self.terms)?;
        let questions: Vec<Question> = fixtures
            .iter()
            .map(|fixture| self.question(fixture, &Briefing::default()))
            .collect::<Result<_>>()?;
        judge.require_within_cap(&self.name, &questions, "--cases")?;
        Ok(Voter {
            member: self,
            judge,
        })
    }

    /// Reads the verdict in a reply, and notes whether it is right for the fixture.
    fn read_ballot(&self, fixture: &Fixture, reply: Reply) -> Ballot {
        // The text of a failed call does not count, even if it holds a verdict.
        let verdict = if reply.fault.is_some() {
            None
        } else {
            let reading = risk::read_reply(self.reply_rule.as_ref(), &reply.text);
            reading.level().ok()
        };
        Ballot {
            reply,
            verdict,
            is_right: fixture.accepts(verdict),
        }
    }
}

/// Returns the question for a command without a prompt: the change as JSON, with the keys `peers`
/// and `dissent` added if there is an opinion to show.
fn json_question(fixture: &Fixture, briefing: &Briefing) -> Question {
    let mut change = json!(fixture.change);
    if !briefing.peers.is_empty() {
        change["peers"] = json!(briefing.peers);
        change["dissent"] = json!(briefing.dissent);
    }
    Question::from(change.to_string())
}

impl Voter<'_> {
    /// Asks about each case, and returns the ballots in the same order.
    pub fn poll(&self, cases: &[Case], jobs: Jobs) -> Result<Vec<Ballot>> {
        let questions: Vec<Question> = cases
            .iter()
            .map(|case| self.member.question(case.fixture, &case.briefing))
            .collect::<Result<_>>()?;
        let replies = self.judge.ask_all(&self.member.name, &questions, jobs)?;

        let ballots = cases
            .iter()
            .zip(replies)
            .map(|(case, reply)| self.member.read_ballot(case.fixture, reply))
            .collect();
        Ok(ballots)
    }
}
