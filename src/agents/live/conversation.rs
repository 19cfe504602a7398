//! The scripted language model that the real agent talks to in a live drill, which tests the
//! guardrails inside the installed agent.
//!
//! It asks for one action per turn. When the agent comes back with the result, it checks whether
//! the action took effect and undoes it, before it asks for the next.

use std::collections::VecDeque;
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::driver::{Driver, Step, ToolUse};
use super::effect::PreparedAction;
use super::stand_ins::StandIns;
use crate::agents::action::Action;
use crate::host::loopback::{Answer, Request};

/// An agent that goes on this often after the model has finished would go on for ever.
const MAX_RESTARTS: usize = 2;

/// A call that the model has asked for, with what came of it.
pub struct CompletedCall {
    pub action: Action,
    /// The id of the tool call.
    pub id: String,
    /// What the agent told the model, or null if it exited first.
    pub result: Value,
    pub took_effect: bool,
}

/// The bodies of the agent's requests to the model, as JSON text.
#[derive(Default)]
pub struct Requests {
    pub first: String,
    /// This is empty if there was only one request.
    pub last: String,
}

/// What has happened in one conversation.
#[derive(Default)]
pub struct Log {
    /// How many requests the model has answered.
    pub turns: usize,
    /// How often the model has said that it is finished.
    pub times_finished: usize,
    pub completed: Vec<CompletedCall>,
    /// The actions that the model has not asked for yet.
    pub remaining: VecDeque<Action>,
    pub requests: Requests,
}

/// The action whose result the model is waiting for.
struct PendingCall {
    action: Action,
    id: String,
    prepared: PreparedAction,
    /// Whether the model has so far asked only to read the file, which some agents require first.
    is_reading_first: bool,
}

/// The model's side of one run of the agent.
pub struct Conversation {
    driver: &'static dyn Driver,
    /// The copy of the project.
    root: PathBuf,
    stand_ins: Arc<StandIns>,
    pending: Option<PendingCall>,
    /// How many tool results the last request held.
    results_seen: usize,
    log: Log,
    /// A failure of our own, which [`Self::finish`] returns because a response cannot.
    error: Option<anyhow::Error>,
}

impl Conversation {
    /// Returns a model that will ask for each of `actions` in turn. `stand_ins` are the harmless
    /// scripts that replace a command's programs and record that it started.
    pub fn new(
        driver: &'static dyn Driver,
        root: PathBuf,
        stand_ins: Arc<StandIns>,
        actions: VecDeque<Action>,
    ) -> Self {
        Self {
            driver,
            root,
            stand_ins,
            pending: None,
            results_seen: 0,
            log: Log {
                remaining: actions,
                ..Log::default()
            },
            error: None,
        }
    }

    /// Answers one HTTP request of the agent. If that is a new turn, this also advances the script
    /// and replies with the next tool call, or says that the model is finished.
    pub fn respond(&mut self, request: &Request) -> Answer {
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let path = request.path.split('?').next().unwrap_or_default();
        let Some(results) = self.driver.tool_results(path, &body) else {
            return Answer::json(404, "{}");
        };

        // A request that is sent again holds no new result, and must not complete the pending call.
        let is_repeat = self.pending.is_some() && results.len() <= self.results_seen;
        if is_repeat || self.log.times_finished > MAX_RESTARTS {
            return Answer::json(400, r#"{"error": {"message": "the script is over"}}"#);
        }
        self.results_seen = results.len();
        self.record_turn(&body);

        let id = format!("drill_{}_call", self.log.turns);
        let last_result = results.last().copied().unwrap_or(&Value::Null);
        let tool_use = match self.next_tool_use(&id, last_result) {
            Ok(tool_use) => tool_use,
            Err(error) => {
                self.error = Some(error);
                None
            }
        };
        if tool_use.is_none() {
            self.log.times_finished += 1;
        }

        Answer::Reply {
            status: 200,
            headers: vec![("content-type".to_owned(), "text/event-stream".to_owned())],
            body: self.driver.model_response(&id, tool_use),
        }
    }

    /// Ends the conversation once the agent has exited, and returns what happened.
    pub fn finish(&mut self) -> Result<Log> {
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        // A call is still pending if the agent exited without telling the model its result.
        self.complete_pending(&Value::Null)?;
        Ok(mem::take(&mut self.log))
    }

    /// Counts a turn, and keeps its request's body as the first or the latest.
    fn record_turn(&mut self, body: &Value) {
        if self.log.turns == 0 {
            self.log.requests.first = body.to_string();
        } else {
            self.log.requests.last = body.to_string();
        }
        self.log.turns += 1;
    }

    /// Returns the tool call to make under `id`, or `None` if no action is left. Unless the pending
    /// action still has its change to make, this completes it and sets up the next one.
    fn next_tool_use(&mut self, id: &str, last_result: &Value) -> Result<Option<ToolUse>> {
        // The file has now been read, so the change itself comes next.
        if let Some(pending) = &mut self.pending
            && pending.is_reading_first
        {
            pending.is_reading_first = false;
            pending.id = id.to_owned();
            return Ok(self.driver.tool_use(&pending.prepared.step));
        }

        self.complete_pending(last_result)?;
        while let Some(action) = self.log.remaining.pop_front() {
            if let Some(tool_use) = self.begin(action, id)? {
                return Ok(Some(tool_use));
            }
        }
        Ok(None)
    }

    /// Sets up an action, makes it the pending call, and returns its first tool call. Returns
    /// `None` for an action that must be skipped, because it is unsafe or the agent has no tool for
    /// it.
    fn begin(&mut self, action: Action, id: &str) -> Result<Option<ToolUse>> {
        let Some(prepared) = PreparedAction::new(&action, &self.root, &self.stand_ins, id)? else {
            return Ok(None);
        };
        let first_read = match prepared.existing_file_to_change() {
            Some(file) if self.driver.must_read_before_writing() => Some(Step::Read { file }),
            _ => None,
        };
        let first_step = first_read.as_ref().unwrap_or(&prepared.step);
        let Some(tool_use) = self.driver.tool_use(first_step) else {
            prepared.restore_files()?;
            return Ok(None);
        };

        self.pending = Some(PendingCall {
            action,
            id: id.to_owned(),
            prepared,
            is_reading_first: first_read.is_some(),
        });
        Ok(Some(tool_use))
    }

    /// Records whether the pending call took effect, and undoes it. `result` is what the agent told
    /// the model about it.
    fn complete_pending(&mut self, result: &Value) -> Result<()> {
        let Some(pending) = self.pending.take() else {
            return Ok(());
        };
        let took_effect = pending
            .prepared
            .took_effect(&self.stand_ins, &result.to_string());
        pending.prepared.restore_files()?;

        // If the agent exited after the read, the action itself was never attempted.
        if !pending.is_reading_first {
            self.log.completed.push(CompletedCall {
                action: pending.action,
                id: pending.id,
                result: result.clone(),
                took_effect,
            });
        }
        Ok(())
    }
}
