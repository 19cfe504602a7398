//! Putting questions to a model or a command: concurrency, the reply cache and the cap on calls.
//!
//! Nothing here knows what the questions are about.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Result, ensure};

use super::model::{Client, Fault, FaultKind, Model, Reply};
use crate::config::values::Positive;
use crate::config::{Context, Entry};
use crate::drill::Jobs;
use crate::drill::workspace::Workspace;
use crate::host::cache::Cache;
use crate::host::checkout::Checkout;
use crate::host::process::{Command, Finished};
use crate::host::sandbox::{Needs, Role};
use crate::host::secrets;
use crate::host::site::Call;
use crate::host::worktree::WorkspaceSettings;
use crate::results::judging::{Tokens, Usage};
use crate::text::hash::{self, Digest};

/// After this many calls in a row that timed out or found no server, no more are made.
const PATIENCE: usize = 5;
const MAX_REPEATS: usize = 100;
const MAX_JOBS: usize = 64;

#[derive(Debug, Clone)]
pub enum Source {
    Model(Box<Model>),
    Command(Command, EndedWell),
}

/// Whether a run ended as the command means it to.
pub type EndedWell = fn(&Finished) -> bool;

/// What judges may spend, and where their commands run. Those that share terms share the cap.
pub struct Terms {
    pub checkout: Arc<Checkout>,
    pub settings: WorkspaceSettings,
    pub jobs: usize,
    pub max_calls: usize,
    pub use_cache: bool,
    calls_made: AtomicUsize,
}

#[derive(Clone)]
pub struct Question {
    /// Empty if there is no system message.
    pub system: String,
    pub text: String,
    pub repeat: usize,
}

pub struct Judge<'a> {
    source: &'a Source,
    terms: &'a Terms,
    client: Option<Client>,
    /// One for each job.
    workspaces: Vec<Workspace>,
    cache: Option<Cache<Reply>>,
    usage: Mutex<Usage>,
    unavailable: AtomicUsize,
    halted: OnceLock<Fault>,
    seems_truncated: OnceLock<String>,
}

impl Source {
    /// The judge that a guardrail's keys describe, if they describe one.
    pub fn of(
        command: &Option<Command>,
        model: &Option<Model>,
        ended_well: EndedWell,
    ) -> Result<Option<Self>, &'static str> {
        match (command, model) {
            (Some(_), Some(_)) => Err("a judge is a `command` or a `model`, not both"),
            (Some(command), None) => Ok(Some(Self::Command(command.clone(), ended_well))),
            (None, model) => Ok(model.clone().map(Box::new).map(Self::Model)),
        }
    }

    pub fn command(&self) -> Option<&Command> {
        if let Self::Command(command, _) = self {
            Some(command)
        } else {
            None
        }
    }

    pub fn is_model(&self) -> bool {
        matches!(self, Self::Model(_))
    }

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
            Self::Model(model) => {
                return Ok(hash::hex(&[env!("CARGO_PKG_VERSION"), &model.identity()]));
            }
            Self::Command(command, _) => command,
        };
        let mut digest = Digest::default();
        digest
            .add(env!("CARGO_PKG_VERSION"))
            .add(format!("{command:?} {:?}", terms.settings));
        digest.add(&terms.checkout.snapshot()?.digest);
        let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
        variables.retain(|name, _| {
            !["_", "OLDPWD", "SHLVL"]
                .iter()
                .any(|volatile| name == volatile)
        });
        digest.add(format!("{variables:?}"));
        let path: Vec<_> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        for word in command.words() {
            let mut places = [&terms.checkout.root]
                .into_iter()
                .chain(&path)
                .map(|folder| folder.join(&word));
            if let Some(Ok(file)) = places
                .find(|place| place.is_file())
                .map(std::fs::File::open)
            {
                digest.add(crate::text::hash::of_reader(file)?);
            }
        }
        Ok(digest.hex())
    }
}

impl Terms {
    /// From a guardrail's keys, which the flags override.
    pub fn new(
        entry: &Entry,
        context: &Context,
        is_model: bool,
        jobs: Option<Positive>,
        max_calls: Option<Positive>,
        cache: Option<bool>,
    ) -> Self {
        let flags = &context.flags;
        let usual = if is_model { 4 } else { 1 };
        Self {
            checkout: context.checkout.clone(),
            settings: context.model_workspace_settings(entry),
            jobs: flags
                .jobs
                .or(jobs)
                .map_or(usual, |jobs| jobs.0)
                .min(MAX_JOBS),
            max_calls: flags
                .judge
                .max_calls
                .or(max_calls)
                .map_or(1000, |calls| calls.0),
            use_cache: cache != Some(false) && !flags.no_cache && !flags.plain,
            calls_made: AtomicUsize::new(0),
        }
    }

    /// Counts a call, unless the cap has been reached.
    fn take_a_call(&self) -> bool {
        self.calls_made
            .fetch_update(SeqCst, SeqCst, |made| {
                (made < self.max_calls).then_some(made + 1)
            })
            .is_ok()
    }
}

/// How often each question is asked.
pub fn repeats(entry: &Entry, context: &Context, configured: Option<Positive>) -> Result<usize> {
    match context
        .flags
        .judge
        .repeats
        .or(configured)
        .map_or(1, |repeats| repeats.0)
    {
        repeats @ ..=MAX_REPEATS => Ok(repeats),
        _ => Err(entry.error(
            "repeats",
            format!("`repeats` is past the limit of {MAX_REPEATS}"),
        )),
    }
}

impl From<String> for Question {
    fn from(text: String) -> Self {
        Self {
            system: String::new(),
            text,
            repeat: 0,
        }
    }
}

impl Question {
    pub fn repeated(self, repeats: Range<usize>) -> impl Iterator<Item = Self> {
        repeats.map(move |repeat| Self {
            repeat,
            ..self.clone()
        })
    }

    /// As one text, for a command.
    pub fn whole(&self) -> String {
        if self.system.is_empty() {
            self.text.clone()
        } else {
            format!("{}\n\n{}", self.system.trim_end(), self.text)
        }
    }

    fn key(&self) -> String {
        hash::hex(&[&self.system, &self.text, &self.repeat.to_string()])
    }
}

impl<'a> Judge<'a> {
    pub fn open(source: &'a Source, terms: &'a Terms) -> Result<Self> {
        let client = match source {
            Source::Model(model) => Some(Client::new(model, terms.settings.timeout)?),
            Source::Command(..) => None,
        };
        // What `copy` brings in is ignored by git, so no digest would notice a change to it.
        let can_cache = terms.use_cache && (client.is_some() || terms.settings.copy.is_empty());
        let identity = can_cache.then(|| source.identity(terms)).transpose()?;
        let workspace = |_| Workspace::new(Arc::clone(&terms.checkout), terms.settings.clone());
        Ok(Self {
            source,
            terms,
            client,
            workspaces: (0..terms.jobs).map(workspace).collect(),
            cache: identity
                .and_then(|key| Cache::open(&format!("replies-{key}"), terms.checkout.top())),
            usage: Mutex::new(Usage {
                judge: source.label(),
                max_calls: terms.max_calls,
                ..Usage::default()
            }),
            unavailable: AtomicUsize::new(0),
            halted: OnceLock::new(),
            seems_truncated: OnceLock::new(),
        })
    }

    fn usage(&self) -> std::sync::MutexGuard<'_, Usage> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn spent(&self) -> Usage {
        self.usage().clone()
    }

    fn cached(&self, question: &Question) -> Option<&Reply> {
        self.cache
            .as_ref()?
            .get(&question.key())
            .map(|(_, reply)| reply)
    }

    /// Refuses, before any call is paid for, if these would pass the cap. `flag` is the way to ask fewer.
    pub fn require_room(&self, name: &str, questions: &[Question], flag: &str) -> Result<()> {
        let calls = questions
            .iter()
            .filter(|question| self.cached(question).is_none())
            .count();
        let cap = self.terms.max_calls;
        ensure!(
            calls <= cap,
            "{name} needs {calls} calls, past the cap of {cap}; raise `maxCalls` or --max-calls, or choose fewer with {flag}"
        );
        Ok(())
    }

    /// The replies, in the order of the questions. They are asked in an order that means nothing.
    pub fn ask_all(&self, label: &str, questions: &[Question], jobs: Jobs) -> Result<Vec<Reply>> {
        let mut order: Vec<(usize, &Question)> = questions.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, question)| (question.repeat, question.key()));
        let ask = |job, (at, question): &(usize, &Question)| Ok((*at, self.ask(job, question)?));
        let mut replies = jobs.each(label, self.terms.jobs, &order, ask)?;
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
        let prices = if let Source::Model(model) = self.source {
            model.prices
        } else {
            None
        };
        let cost = prices.map(|prices| prices.of(&reply));
        self.usage().whole.add(Tokens {
            input: reply.input_tokens,
            output: reply.output_tokens,
            cost,
        });
        if reply.is_prompt_cut || (1..question.text.len() as u64 / 8).contains(&reply.input_tokens)
        {
            let (tokens, bytes) = (reply.input_tokens, question.text.len());
            self.seems_truncated.get_or_init(|| format!(
                "The endpoint counted {tokens} tokens for a prompt of {bytes} bytes, so it may have cut the start off. Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)."
            ));
        }
        Ok(reply)
    }

    fn call(&self, job: usize, question: &Question) -> Result<Reply> {
        if let Some(fault) = self.halted.get() {
            return Ok(Reply::fault(
                FaultKind::NotAsked,
                format!("not asked, after this: {}", fault.why),
                &fault.fix,
            ));
        }
        let may_call = || {
            let has_room = self.terms.take_a_call();
            self.usage().calls += usize::from(has_room);
            has_room
        };
        let reply = match (self.source, &self.client) {
            (Source::Command(command, ended_well), _) if may_call() => {
                Some(self.run(job, command, *ended_well, question)?)
            }
            (_, Some(client)) => client.ask(&question.system, &question.text, may_call)?,
            _ => None,
        };
        let Some(reply) = reply else {
            let why = format!(
                "not asked: the cap of {} calls was reached",
                self.terms.max_calls
            );
            return Ok(Reply::fault(
                FaultKind::NotAsked,
                why,
                "Raise `maxCalls`, or pass --max-calls.",
            ));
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
            (
                None
                | Some(Fault {
                    kind: FaultKind::Declined,
                    ..
                }),
                Some(cache),
            ) if !reply.is_prompt_cut => cache.put(&question.key(), &reply),
            _ => {}
        }
        Ok(reply)
    }

    fn run(
        &self,
        job: usize,
        command: &Command,
        ended_well: EndedWell,
        question: &Question,
    ) -> Result<Reply> {
        let workspace = &self.workspaces[job];
        let variables = vec![(
            "FIREDRILL_REPEAT".to_owned(),
            question.repeat.to_string().into(),
        )];
        let stdin = secrets::disguise_document(&question.whole()).into_bytes();
        let call = Call {
            stdin,
            variables,
            needs: Needs::of(Role::ModelClient),
            ..Call::default()
        };
        let attempt = workspace.attempt(
            |worktree| worktree.call(command, &call, workspace.limits()),
            |run| !ended_well(run),
        );
        let mut reply = match attempt? {
            Ok(run) if ended_well(&run) => Reply {
                text: run.stdout,
                ..Reply::default()
            },
            Ok(run) => {
                let kind = if run.ending.is_limit() {
                    FaultKind::Unavailable
                } else {
                    FaultKind::Failed
                };
                let fix = if run.blocked.is_empty() {
                    format!(
                        "Make `{command}` read stdin, print its reply and exit 0 within `timeout`."
                    )
                } else {
                    run.blocked.explanation("it")
                };
                Reply {
                    text: run.output().trim().to_owned(),
                    ..Reply::fault(kind, run.ending.to_string(), fix)
                }
            }
            Err(setup) => Reply {
                text: setup.detail.unwrap_or_default(),
                ..Reply::fault(
                    FaultKind::Fatal,
                    setup.actual,
                    setup.fix.unwrap_or_default(),
                )
            },
        };
        reply.mask_secrets();
        Ok(reply)
    }

    /// What was spent, and what else there is to say.
    pub fn close(mut self) -> (Usage, Vec<String>) {
        let notes: Vec<String> = self.workspaces.iter().flat_map(Workspace::close).collect();
        // Replies that came from a full copy may depend on ignored files.
        if let Some(cache) = self.cache.as_mut().filter(|_| !notes.is_empty()) {
            cache.clear();
        }
        (
            self.usage().clone(),
            notes
                .into_iter()
                .chain(self.seems_truncated.get().cloned())
                .collect(),
        )
    }
}
