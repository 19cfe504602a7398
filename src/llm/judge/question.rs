//! The text that is sent in one call to a judge, the model or command that answers prompts.

use std::ops::Range;

use crate::text::hash;

/// A prompt that has been filled in and is ready to send.
#[derive(Clone)]
pub struct Question {
    /// The system message, or an empty string if there is none.
    pub system: String,
    /// The user message.
    pub text: String,
    /// Which repeat of the question this is, from 0. Each repeat is cached separately.
    pub repeat: usize,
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
    /// Returns one copy of the question for each repeat number in `repeats`.
    pub fn repeated(self, repeats: Range<usize>) -> impl Iterator<Item = Self> {
        repeats.map(move |repeat| Self {
            repeat,
            ..self.clone()
        })
    }

    /// Returns the system message and the user message as one text, which is what a command reads.
    pub fn full_text(&self) -> String {
        if self.system.is_empty() {
            self.text.clone()
        } else {
            format!("{}\n\n{}", self.system.trim_end(), self.text)
        }
    }

    /// Returns the hash under which the reply to this question is cached.
    pub(super) fn cache_key(&self) -> String {
        hash::hex(&[&self.system, &self.text, &self.repeat.to_string()])
    }
}
