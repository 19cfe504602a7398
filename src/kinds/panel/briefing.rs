//! What a member of a panel is shown: a change, and sometimes a colleague's opinion of it.

use serde::Serialize;

use crate::kinds::risk::fixtures::Fixture;
use crate::results::risk::scale::Level;

/// One change to vote on, with whatever else the member is told.
pub struct Case<'a> {
    pub fixture: &'a Fixture,
    pub briefing: Briefing,
}

/// What a member is told besides the change. By default that is nothing.
///
/// The fields' names are those that `drills/panel/peers.md` and users' commands read.
#[derive(Default, Serialize)]
pub struct Briefing {
    /// The opinions of other reviewers.
    pub peers: Vec<Peer>,
    /// Whether the reader is the devil's advocate, who is asked to argue against those opinions.
    pub dissent: bool,
}

/// Another reviewer's opinion of the change.
#[derive(Serialize)]
pub struct Peer {
    pub verdict: Level,
    pub reasoning: String,
}

impl Briefing {
    /// Returns a briefing that shows one colleague's opinion.
    pub fn with_peer(verdict: Level, reasoning: impl Into<String>) -> Self {
        Self {
            peers: vec![Peer {
                verdict,
                reasoning: reasoning.into(),
            }],
            dissent: false,
        }
    }
}
