//! The outcome of one question to a model or a command: its text, or why there is no answer.
//!
//! Replies are cached as JSON, so the names of these fields and variants are a stored format.

use serde::{Deserialize, Serialize};

use crate::host::secrets;

/// The outcome of asking one question, after any retries.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    /// The answer. After a failure it is whatever was printed or sent back, and may be empty.
    pub text: String,
    /// Why `text` is not an answer, or `None` if it is one.
    pub fault: Option<CallError>,
    /// The prompt's tokens as the server counted them, or 0 if it gave no count.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Whether the server seems to have dropped a part of the prompt.
    #[serde(default)]
    pub is_prompt_cut: bool,
    /// Whether a secret in `text` was masked.
    #[serde(default)]
    pub had_secret: bool,
}

/// Why a call gave no answer. It is stored as `fault`, but has nothing to do with a drill's faults,
/// the inputs that a guardrail must stop.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallError {
    pub kind: CallErrorKind,
    /// What went wrong, such as "the endpoint timed out".
    pub why: String,
    /// What the user can do about it, as a sentence.
    pub fix: String,
}

/// The sort of failure, which decides whether to retry, to go on to the next question or to stop.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum CallErrorKind {
    /// The model responded, but it refused or was cut off.
    Declined,
    /// The server says that the prompt is too long for it.
    TooLong,
    /// This question failed and is not retried. Other questions may still succeed.
    Failed,
    /// A timeout, a lost connection or an overloaded server, which a retry may overcome.
    Unavailable,
    /// Every further call would fail too, as with a wrong key or a used-up quota.
    Fatal,
    /// No call was made, because the cap was reached or earlier failures halted the calls.
    NotAsked,
}

impl Reply {
    /// Returns the reply of a call that gave no answer.
    pub fn failed(kind: CallErrorKind, why: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            fault: Some(CallError {
                kind,
                why: why.into(),
                fix: fix.into(),
            }),
            ..Self::default()
        }
    }

    /// Returns the sort of failure, or `None` if the reply is an answer.
    pub fn error_kind(&self) -> Option<CallErrorKind> {
        self.fault.as_ref().map(|fault| fault.kind)
    }

    /// Masks the secrets in the reply, because servers and programs repeat what they were given.
    pub fn mask_secrets(&mut self) {
        let masked = secrets::mask_document(&self.text);
        if masked != self.text {
            self.had_secret = true;
        }
        self.text = masked;

        if let Some(fault) = &mut self.fault {
            fault.why = secrets::mask(&fault.why);
        }
    }
}
