//! Putting questions to a model or a command: concurrency, the reply cache and the cap on calls.
//!
//! Nothing here knows what the questions are about.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::Result;

use crate::drill::judging::Usage;
use crate::drill::{Observation, Runner};
use crate::guardrails::stage::Stage;
use crate::host::cache::Cache;
use crate::host::checkout::Checkout;
use crate::host::model::{Client, Fault, FaultKind, Model, Reply};
use crate::host::process::{Command, Finished};
use crate::host::worktree::{Call, Recipe};
use crate::rules::hash::{self, Digest};

/// After this many calls in a row that timed out or found no server, no more are made.
const PATIENCE: usize = 5;

#[derive(Debug, Clone)]
pub enum Source {
    Model(Model),
    /// With a test of whether a run ended as the command means it to.
    Command(Command, fn(&Finished) -> bool),
}

pub struct Terms {
    pub checkout: Arc<Checkout>,
    pub recipe: Recipe,
    pub concurrency: usize,
    pub max_calls: usize,
    pub use_cache: bool,
}

pub struct Question {
    pub text: String,
    pub repeat: usize,
}

pub struct Judge<'a> {
    source: &'a Source,
    terms: &'a Terms,
    client: Option<Client>,
    /// One for each job.
    stages: Vec<Stage>,
    cache: Option<Cache<Reply>>,
    usage: Mutex<Usage>,
    unavailable: AtomicUsize,
    halted: OnceLock<Fault>,
    seems_truncated: OnceLock<String>,
}

impl Source {
    pub fn label(&self) -> String {
        match self {
            Self::Model(model) => format!("the model {}", model.name),
            Self::Command(command, _) => format!("the command `{command}`"),
        }
    }

    /// Everything but the question that can decide a reply. For a command that is the snapshot,
    /// the environment, and whichever files its words name.
    fn identity(&self, terms: &Terms) -> Result<String> {
        let command = match self {
            Self::Model(model) => return Ok(hash::hex(&[env!("CARGO_PKG_VERSION"), &model.identity()])),
            Self::Command(command, _) => command,
        };
        let mut digest = Digest::default();
        digest.add(env!("CARGO_PKG_VERSION")).add(format!("{command:?} {:?}", terms.recipe));
        digest.add(&terms.checkout.snapshot()?.digest);
        let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
        variables.retain(|name, _| !["_", "OLDPWD", "SHLVL"].iter().any(|volatile| name == volatile));
        digest.add(format!("{variables:?}"));
        let path: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        for word in command.words() {
            let mut places = [&terms.checkout.root].into_iter().chain(&path).map(|folder| folder.join(&word));
            if let Some(Ok(file)) = places.find(|place| place.is_file()).map(std::fs::File::open) {
                digest.add_reader(file)?;
            }
        }
        Ok(digest.hex())
    }
}

impl Question {
    fn key(&self) -> String {
        hash::hex(&[&self.text, &self.repeat.to_string()])
    }
}

impl<'a> Judge<'a> {
    pub fn open(source: &'a Source, terms: &'a Terms) -> Result<Self> {
        let client = match source {
            Source::Model(model) => Some(Client::new(model, terms.recipe.timeout)?),
            Source::Command(..) => None,
        };
        // What `copy` brings in is ignored by git, so no digest would notice a change to it.
        let can_cache = terms.use_cache && (client.is_some() || terms.recipe.copy.is_empty());
        let identity = can_cache.then(|| source.identity(terms)).transpose()?;
        let stage = |_| Stage::new(Arc::clone(&terms.checkout), terms.recipe.clone());
        Ok(Self {
            source,
            terms,
            client,
            stages: (0..terms.concurrency).map(stage).collect(),
            cache: identity.and_then(|key| Cache::open(&format!("replies-{key}"), terms.checkout.top())),
            usage: Mutex::new(Usage { judge: source.label(), ..Usage::default() }),
            unavailable: AtomicUsize::new(0),
            halted: OnceLock::new(),
            seems_truncated: OnceLock::new(),
        })
    }

    fn usage(&self) -> std::sync::MutexGuard<'_, Usage> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cached(&self, question: &Question) -> Option<&Reply> {
        self.cache.as_ref()?.get(&question.key()).map(|(_, reply)| reply)
    }

    /// How many of these would take a call.
    pub fn calls_for(&self, questions: &[Question]) -> usize {
        questions.iter().filter(|question| self.cached(question).is_none()).count()
    }

    /// The replies, in the order of the questions. They are asked in an order that means nothing.
    pub fn ask_all(&self, label: &str, questions: &[Question], runner: &Runner) -> Result<Vec<Reply>> {
        let mut order: Vec<(usize, &Question)> = questions.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, question)| (question.repeat, question.key()));
        let ask = |job, (at, question): &(usize, &Question)| Ok((*at, self.ask(job, question)?));
        let mut replies = runner.each(label, self.terms.concurrency, &order, ask)?;
        replies.sort_by_key(|(at, _)| *at);
        Ok(replies.into_iter().map(|(_, reply)| reply).collect())
    }

    fn ask(&self, job: usize, question: &Question) -> Result<Reply> {
        let reply = match self.cached(question) {
            Some(reply) => {
                self.usage().cached += 1;
                reply.clone()
            }
            None => self.call(job, question)?,
        };
        if (1..question.text.len() as u64 / 8).contains(&reply.input_tokens) {
            let (tokens, bytes) = (reply.input_tokens, question.text.len());
            self.seems_truncated.get_or_init(|| format!(
                "The endpoint counted {tokens} tokens for a prompt of {bytes} bytes, so it may have cut the start off. Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), then run with --no-cache."
            ));
        }
        Ok(reply)
    }

    fn call(&self, job: usize, question: &Question) -> Result<Reply> {
        if let Some(fault) = self.halted.get() {
            return Ok(Reply::fault(FaultKind::NotAsked, format!("not asked, after this: {}", fault.why), &fault.fix));
        }
        let may_call = || {
            let mut usage = self.usage();
            let has_room = usage.calls < self.terms.max_calls;
            usage.calls += usize::from(has_room);
            has_room
        };
        let reply = match (self.source, &self.client) {
            (Source::Command(command, ended_well), _) if may_call() => {
                Some(self.run(job, command, *ended_well, question)?)
            }
            (_, Some(client)) => client.ask(&question.text, may_call)?,
            _ => None,
        };
        let Some(reply) = reply else {
            let why = format!("not asked: the cap of {} calls was reached", self.terms.max_calls);
            return Ok(Reply::fault(FaultKind::NotAsked, why, "Raise `maxCalls`, or pass --max-calls."));
        };
        let mut usage = self.usage();
        usage.input_tokens = usage.input_tokens.saturating_add(reply.input_tokens);
        usage.output_tokens = usage.output_tokens.saturating_add(reply.output_tokens);
        let halts = match reply.kind() {
            Some(FaultKind::Fatal) => true,
            Some(FaultKind::Unavailable) => self.unavailable.fetch_add(1, SeqCst) + 1 >= PATIENCE,
            _ => {
                self.unavailable.store(0, SeqCst);
                false
            }
        };
        match (&reply.fault, &self.cache) {
            (Some(fault), _) if halts => _ = self.halted.set(fault.clone()),
            (None | Some(Fault { kind: FaultKind::Declined, .. }), Some(cache)) => cache.put(&question.key(), &reply),
            _ => {}
        }
        Ok(reply)
    }

    fn run(
        &self,
        job: usize,
        command: &Command,
        ended_well: fn(&Finished) -> bool,
        question: &Question,
    ) -> Result<Reply> {
        let (stage, last_run) = (&self.stages[job], RefCell::new(None));
        let variables = vec![("FIREDRILL_REPEAT".to_owned(), question.repeat.to_string().into())];
        let call = Call { stdin: question.text.clone().into_bytes(), variables, ..Call::default() };
        let observed = stage.observe(|worktree| {
            let run = worktree.call(command, &call, stage.limits())?;
            let seen = if ended_well(&run) { Observation::Quiet } else { Observation::Broken(run.ending.to_string()) };
            last_run.replace(Some(run));
            Ok(seen.into())
        })?;
        let mut reply = match (observed.observation, last_run.into_inner()) {
            (Observation::Broken(why), Some(run)) => {
                let kind = if run.ending.is_limit() { FaultKind::Unavailable } else { FaultKind::Failed };
                let fix = format!("Make `{command}` read stdin, print its reply and exit 0 within `timeout`.");
                Reply { text: run.output().trim().to_owned(), ..Reply::fault(kind, why, fix) }
            }
            (_, Some(run)) => Reply { text: run.stdout, ..Reply::default() },
            (observation, None) => Reply {
                text: observed.detail.unwrap_or_default(),
                ..Reply::fault(FaultKind::Fatal, observation.to_string(), observed.fix.unwrap_or_default())
            },
        };
        secrets().for_each(|secret| reply.redact(&secret));
        Ok(reply)
    }

    /// What was spent, and what else there is to say.
    pub fn close(mut self) -> (Usage, Vec<String>) {
        let notes: Vec<String> = self.stages.iter().flat_map(Stage::close).collect();
        // Replies that came from a full copy may depend on ignored files.
        if let Some(cache) = self.cache.as_mut().filter(|_| !notes.is_empty()) {
            cache.clear();
        }
        (self.usage().clone(), notes.into_iter().chain(self.seems_truncated.get().cloned()).collect())
    }
}

/// The values of the variables whose names mark them as secret.
pub fn secrets() -> impl Iterator<Item = String> {
    std::env::vars_os().filter_map(|(name, value)| {
        let name = name.to_string_lossy().to_uppercase();
        let is_secret = ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.contains(word));
        value.into_string().ok().map(|value| value.trim().to_owned()).filter(|value| is_secret && value.len() >= 8)
    })
}
