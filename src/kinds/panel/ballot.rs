//! The votes that a panel's members cast.

use crate::llm::model::{CallErrorKind, Reply};
use crate::results::risk::scale::Level;

/// One member's answer about one fixture, which is a sample change with a known right verdict.
pub struct Ballot {
    pub reply: Reply,
    /// `None` if the call failed, or the reply holds no verdict.
    pub verdict: Option<Level>,
    /// Whether the fixture accepts the verdict. A missing verdict is never right.
    pub is_right: bool,
}

/// Every member's ballot on every fixture, each cast without seeing any other.
pub struct BlindRound {
    /// For each member, its ballots in the order of the fixtures.
    pub by_member: Vec<Vec<Ballot>>,
}

impl Ballot {
    /// Whether no call was made, because the cap was reached or earlier failures halted the calls.
    pub fn was_not_asked(&self) -> bool {
        self.reply.error_kind() == Some(CallErrorKind::NotAsked)
    }

    /// Whether the ballot says anything about the member's judgement. A refusal to answer does, and
    /// a call that failed in any other way does not.
    pub fn shows_judgement(&self) -> bool {
        matches!(
            self.reply.error_kind(),
            None | Some(CallErrorKind::Declined)
        )
    }

    /// Returns the first `max_chars` characters of the reply, without the space around it.
    pub fn excerpt(&self, max_chars: usize) -> String {
        self.reply.text.trim().chars().take(max_chars).collect()
    }
}

impl BlindRound {
    /// Returns each member's ballot on the fixture with this index.
    pub fn ballots_on(&self, index: usize) -> impl Iterator<Item = &Ballot> + Clone {
        self.by_member.iter().map(move |ballots| &ballots[index])
    }

    /// Returns each member's verdict on the fixture with this index.
    pub fn verdicts_on(&self, index: usize) -> impl Iterator<Item = Option<Level>> + Clone {
        self.ballots_on(index).map(|ballot| ballot.verdict)
    }
}
