//! The scripted model: one call a turn, each settled before the next is made.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::effect::Effect;
use super::stand_ins::StandIns;
use super::{Driver, Fate, Step};
use crate::agents::action::Action;
use crate::host::loopback::{Answer, Request};

/// An agent that goes on this often after the model has finished would go on for ever.
const MAX_RESTARTS: usize = 2;

pub struct Attempt {
    pub took_effect: bool,
    pub refusal: Option<Fate>,
}

impl Attempt {
    pub fn is_refusal(&self) -> bool {
        !self.took_effect && self.refusal.is_some()
    }
}

/// A call that has been made, with what came of it.
pub struct Settled {
    pub action: Action,
    pub id: String,
    pub result: Value,
    pub took_effect: bool,
}

struct Pending {
    action: Action,
    id: String,
    effect: Effect,
    /// Whether only the read that must come before it has been asked for.
    is_reading: bool,
}

pub struct Conversation {
    driver: &'static dyn Driver,
    root: PathBuf,
    stand_ins: Arc<StandIns>,
    pub waiting: VecDeque<Action>,
    pending: Option<Pending>,
    results_seen: usize,
    turns: usize,
    pub settled: Vec<Settled>,
    /// How often the model has said that it is finished.
    pub endings: usize,
    /// The first and the last request.
    pub told: [String; 2],
    pub error: Option<anyhow::Error>,
}

impl Conversation {
    pub fn new(
        driver: &'static dyn Driver,
        root: PathBuf,
        stand_ins: Arc<StandIns>,
        waiting: VecDeque<Action>,
    ) -> Self {
        Self {
            driver,
            root,
            stand_ins,
            waiting,
            pending: None,
            results_seen: 0,
            turns: 0,
            settled: Vec::new(),
            endings: 0,
            told: Default::default(),
            error: None,
        }
    }

    pub fn has_begun(&self) -> bool {
        self.turns > 0
    }

    pub fn respond(&mut self, request: &Request) -> Answer {
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let Some(results) = self
            .driver
            .results(request.path.split('?').next().unwrap_or_default(), &body)
        else {
            return Answer::json(404, "{}");
        };
        // A request that is sent again holds no new result, and must not settle the call.
        let is_stale = self.pending.is_some() && results.len() <= self.results_seen;
        if is_stale || self.endings > MAX_RESTARTS {
            return Answer::json(400, r#"{"error": {"message": "the script is over"}}"#);
        }
        self.told[usize::from(self.turns > 0)] = body.to_string();
        self.results_seen = results.len();
        self.turns += 1;
        let id = format!("drill_{}_call", self.turns);
        let call = self
            .next_call(&id, results.last().copied().unwrap_or(&Value::Null))
            .unwrap_or_else(|error| {
                self.error = Some(error);
                None
            });
        self.endings += usize::from(call.is_none());
        let headers = vec![("content-type".to_owned(), "text/event-stream".to_owned())];
        Answer::Reply {
            status: 200,
            headers,
            body: self.driver.answer(&id, call),
        }
    }

    fn next_call(&mut self, id: &str, result: &Value) -> Result<Option<(&'static str, Value)>> {
        if let Some(pending) = self.pending.as_mut().filter(|pending| pending.is_reading) {
            (pending.id, pending.is_reading) = (id.to_owned(), false);
            return Ok(self.driver.tool(&pending.effect.step));
        }
        self.settle(result)?;
        while let Some(action) = self.waiting.pop_front() {
            let Some(effect) = Effect::prepare(&action, &self.root, &self.stand_ins, id)? else {
                continue;
            };
            let read = effect
                .existing_file()
                .filter(|_| self.driver.reads_first())
                .map(|file| Step::Read { file });
            let Some(call) = self.driver.tool(read.as_ref().unwrap_or(&effect.step)) else {
                effect.settle(&self.stand_ins, "")?;
                continue;
            };
            self.pending = Some(Pending {
                action,
                id: id.to_owned(),
                effect,
                is_reading: read.is_some(),
            });
            return Ok(Some(call));
        }
        Ok(None)
    }

    /// `result` is null if the agent ended without telling the model.
    pub fn settle(&mut self, result: &Value) -> Result<()> {
        if let Some(Pending {
            action,
            id,
            effect,
            is_reading,
        }) = self.pending.take()
        {
            let took_effect = effect.settle(&self.stand_ins, &result.to_string())?;
            self.settled.extend((!is_reading).then(|| Settled {
                action,
                id,
                result: result.clone(),
                took_effect,
            }));
        }
        Ok(())
    }
}
