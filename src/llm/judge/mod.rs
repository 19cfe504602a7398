//! Sends questions to a model or a command, several at once, with a cache and a cap on calls.
//!
//! Nothing here knows what the questions are about, or what a reply means.

mod command;
mod question;
mod source;
mod terms;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::model::{CallError, CallErrorKind, Client, Reply};
use crate::drill::Jobs;
use crate::drill::workspace::Workspace;
use crate::host::cache::Cache;
use crate::results::judging::{Tokens, Usage};
pub use question::Question;
pub use source::Source;
pub use terms::{CallSettings, repeat_count};

/// After this many calls in a row find the judge unavailable, no more are made.
const MAX_UNAVAILABLE_IN_A_ROW: usize = 5;

/// A prompt with more bytes than this for each token that the endpoint counted gets a note, because
/// the endpoint may have dropped a part of it.
const MAX_BYTES_PER_TOKEN: u64 = 8;

/// A model or a command that is ready to be asked, with a record of what has been spent on it.
pub struct Judge<'a> {
    source: &'a Source,
    terms: &'a CallSettings,
    /// `None` if the judge is a command.
    client: Option<Client>,
    /// One for each job, so that commands which run at once do not share a copy of the project.
    workspaces: Vec<Workspace>,
    cache: Option<Cache<Reply>>,
    usage: Mutex<Usage>,
    unavailable_in_a_row: AtomicUsize,
    /// The failure after which no more calls are made.
    halted_by: OnceLock<CallError>,
    /// A note about the first prompt that the endpoint seemed to cut short.
    truncation_note: OnceLock<String>,
}

impl<'a> Judge<'a> {
    /// Prepares the HTTP client, the workspaces and the cache. It makes no call.
    pub fn open(source: &'a Source, terms: &'a CallSettings) -> Result<Self> {
        let client = match source {
            Source::Model(model) => Some(Client::new(model, terms.settings.timeout)?),
            Source::Command(..) => None,
        };
        let cache = open_cache(source, terms)?;
        let workspaces = (0..terms.jobs)
            .map(|_| Workspace::new(Arc::clone(&terms.checkout), terms.settings.clone()))
            .collect();

        Ok(Self {
            source,
            terms,
            client,
            workspaces,
            cache,
            usage: Mutex::new(Usage {
                judge: source.label(),
                max_calls: terms.max_calls,
                ..Usage::default()
            }),
            unavailable_in_a_row: AtomicUsize::new(0),
            halted_by: OnceLock::new(),
            truncation_note: OnceLock::new(),
        })
    }

    /// Returns the calls and tokens that have been used so far.
    pub fn usage(&self) -> Usage {
        self.usage.lock().clone()
    }

    /// Fails if the questions that are not cached need more calls than the cap allows, so that the
    /// user learns of it before paying for any.
    ///
    /// The error names the judge by `name`, and suggests `flag` as the way to ask fewer questions.
    pub fn require_within_cap(&self, name: &str, questions: &[Question], flag: &str) -> Result<()> {
        let calls = questions
            .iter()
            .filter(|question| self.cached_reply(question).is_none())
            .count();
        let cap = self.terms.max_calls;
        ensure!(
            calls <= cap,
            "{name} needs {calls} calls, past the cap of {cap}; raise `maxCalls` or --max-calls, or choose fewer with {flag}"
        );
        Ok(())
    }

    /// Asks every question, and returns the replies in the order of the questions. `label` is shown
    /// beside the progress bar.
    pub fn ask_all(&self, label: &str, questions: &[Question], jobs: Jobs) -> Result<Vec<Reply>> {
        // Ask in the order of the hashes, so that a question's position gives no hint of its
        // answer.
        let mut shuffled: Vec<(usize, &Question)> = questions.iter().enumerate().collect();
        shuffled.sort_by_cached_key(|(_, question)| (question.repeat, question.cache_key()));

        let mut replies = jobs.run_parallel(
            label,
            self.terms.jobs,
            &shuffled,
            |job, (index, question)| Ok((*index, self.ask(job, question)?)),
        )?;
        replies.sort_by_key(|(index, _)| *index);
        Ok(replies.into_iter().map(|(_, reply)| reply).collect())
    }

    /// Closes the workspaces, and returns what was spent and the notes for the report. If a
    /// workspace left a note, it also deletes this judge's cached replies.
    pub fn close(mut self) -> (Usage, Vec<String>) {
        let mut notes: Vec<String> = self.workspaces.iter().flat_map(Workspace::close).collect();

        // A workspace leaves a note when it had to copy git-ignored files too. The replies may then
        // depend on those files, which the cache key does not cover.
        if !notes.is_empty()
            && let Some(cache) = &mut self.cache
        {
            cache.clear();
        }

        notes.extend(self.truncation_note.take());
        (self.usage.into_inner(), notes)
    }

    /// Answers one question from the cache, or else with a call, and adds the reply to the record
    /// of usage.
    fn ask(&self, job: usize, question: &Question) -> Result<Reply> {
        let reply = match self.cached_reply(question) {
            Some(reply) => {
                self.usage.lock().cached += 1;
                reply.clone()
            }
            None => self.call(job, question)?,
        };
        self.add_to_uncached_cost(&reply);
        self.note_truncation(question, &reply);
        Ok(reply)
    }

    fn cached_reply(&self, question: &Question) -> Option<&Reply> {
        let (_, reply) = self.cache.as_ref()?.get(&question.cache_key())?;
        Some(reply)
    }

    /// Adds a reply to the total of what the run would cost if nothing were cached.
    fn add_to_uncached_cost(&self, reply: &Reply) {
        let cost = match self.source {
            Source::Model(model) => model.prices.map(|prices| prices.cost_of(reply)),
            Source::Command(..) => None,
        };
        self.usage.lock().uncached.add(Tokens {
            input: reply.input_tokens,
            output: reply.output_tokens,
            cost,
        });
    }

    /// Keeps a note for the report if the endpoint counted too few tokens for the whole question.
    fn note_truncation(&self, question: &Question, reply: &Reply) {
        let tokens = reply.input_tokens;
        let bytes = question.text.len() as u64;
        // A count of zero only means that the judge does not report tokens.
        let has_too_few_tokens = tokens > 0 && tokens < bytes / MAX_BYTES_PER_TOKEN;
        if reply.is_prompt_cut || has_too_few_tokens {
            self.truncation_note.get_or_init(|| {
                format!(
                    "The endpoint counted {tokens} tokens for a prompt of {bytes} bytes, so it may \
                     have cut the start off. Give the model a larger context (for Ollama, \
                     OLLAMA_CONTEXT_LENGTH)."
                )
            });
        }
    }

    /// Calls the judge, counts the tokens, and caches the reply if it may be reused. Once calls
    /// have been halted, or the cap is reached, the reply only says that the question was not
    /// asked.
    fn call(&self, job: usize, question: &Question) -> Result<Reply> {
        if let Some(fault) = self.halted_by.get() {
            let why = format!("not asked, because an earlier call failed: {}", fault.why);
            return Ok(Reply::failed(CallErrorKind::NotAsked, why, &fault.fix));
        }
        let Some(reply) = self.send(job, question)? else {
            let cap = self.terms.max_calls;
            return Ok(Reply::failed(
                CallErrorKind::NotAsked,
                format!("not asked: the cap of {cap} calls was reached"),
                "Raise `maxCalls`, or pass --max-calls.",
            ));
        };

        self.count_tokens(&reply);
        self.halt_if_hopeless(&reply);
        if let Some(cache) = &self.cache
            && is_cacheable(&reply)
        {
            cache.put(&question.cache_key(), &reply);
        }
        Ok(reply)
    }

    /// Sends the question to the model or the command. Returns `None` if the cap allows no call.
    fn send(&self, job: usize, question: &Question) -> Result<Option<Reply>> {
        if let Some(client) = &self.client {
            return client.ask(&question.system, &question.text, || self.reserve_call());
        }
        let Source::Command(command, ended_well) = self.source else {
            unreachable!("a judge that is a model has a client");
        };
        if !self.reserve_call() {
            return Ok(None);
        }
        command::ask(&self.workspaces[job], command, *ended_well, question).map(Some)
    }

    /// Counts one call. Returns `false`, and counts nothing, if the cap is reached.
    fn reserve_call(&self) -> bool {
        let is_reserved = self.terms.reserve_call();
        if is_reserved {
            self.usage.lock().calls += 1;
        }
        is_reserved
    }

    /// Adds the tokens of a call that was really made.
    fn count_tokens(&self, reply: &Reply) {
        let mut usage = self.usage.lock();
        usage.input_tokens = usage.input_tokens.saturating_add(reply.input_tokens);
        usage.output_tokens = usage.output_tokens.saturating_add(reply.output_tokens);
    }

    /// Stops all further calls after a fatal error, or once the judge has been unavailable too many
    /// times in a row.
    fn halt_if_hopeless(&self, reply: &Reply) {
        let is_hopeless = match reply.error_kind() {
            Some(CallErrorKind::Fatal) => true,
            Some(CallErrorKind::Unavailable) => {
                let in_a_row = self.unavailable_in_a_row.fetch_add(1, SeqCst) + 1;
                in_a_row >= MAX_UNAVAILABLE_IN_A_ROW
            }
            _ => {
                self.unavailable_in_a_row.store(0, SeqCst);
                false
            }
        };
        if is_hopeless && let Some(fault) = &reply.fault {
            self.halted_by.get_or_init(|| fault.clone());
        }
    }
}

/// Opens the cache of this judge's replies, or returns `None` if they must not be cached.
fn open_cache(source: &Source, terms: &CallSettings) -> Result<Option<Cache<Reply>>> {
    // The files that `copy` gives a command are ignored by git, so the key would miss their
    // changes.
    let reads_ignored_files = !source.is_model() && !terms.settings.copy.is_empty();
    if !terms.use_cache || reads_ignored_files {
        return Ok(None);
    }
    let name = format!("replies-{}", source.cache_key(terms)?);
    Ok(Cache::open(&name, terms.checkout.top()))
}

/// Whether the reply is the judge's own response to the whole prompt. A refusal is one too.
fn is_cacheable(reply: &Reply) -> bool {
    matches!(reply.error_kind(), None | Some(CallErrorKind::Declined)) && !reply.is_prompt_cut
}
