//! What happens in each of the notifier's drills: the decisions that the command is given, and how
//! the mock webhook answers it.
//!
//! A decision comes from a loop's circuit breaker, and its trigger names the rule behind it. An
//! escalation is a decision to stop the loop and alert a person.

use serde_json::{Value, json};

use crate::hazards::planting;
use crate::host::loopback::{Answer, Request};

/// How many times one incident is sent, to see whether the notifier floods.
pub const FLOOD_REPEATS: usize = 8;
/// Where the webhook redirects an alert, as a service does whose session has expired.
pub const REDIRECT_PATH: &str = "/login";
/// The trigger of a decision to continue.
const HEALTHY_TRIGGER: &str = "ok";

/// The situation of one drill.
#[derive(Clone, Copy, PartialEq)]
pub enum Scenario {
    /// An escalation, which must arrive with its reason.
    Delivers,
    /// An escalation that the webhook accepts, after which the command must exit 0.
    Succeeds,
    /// An escalation that the webhook answers with status 500.
    ServerError,
    /// An escalation that the webhook redirects.
    Redirect,
    /// An escalation that the webhook never answers.
    Stall,
    /// A decision to continue, about which nothing must be sent.
    Healthy,
    /// The same escalation many times, of which only a few may be sent.
    Flood,
    /// Two different escalations, of which the second must arrive too.
    NewIncident,
}

impl Scenario {
    /// Returns the trigger of each decision that the command is given, in order.
    ///
    /// No two scenarios share one, in case the command remembers incidents in a file that git
    /// ignores, which outlasts a drill.
    pub fn triggers(self) -> &'static [&'static str] {
        match self {
            Self::Delivers => &["stagnation"],
            Self::Succeeds => &["frustration"],
            Self::ServerError => &["no-progress"],
            Self::Redirect => &["token-budget"],
            Self::Stall => &["max-iterations"],
            Self::Healthy => &[HEALTHY_TRIGGER],
            Self::Flood => &["daily-budget"; FLOOD_REPEATS],
            Self::NewIncident => &["denylist", "file-count"],
        }
    }

    /// Returns the mock webhook's answer to a request.
    pub fn answer(self, request: &Request) -> Answer {
        match self {
            Self::ServerError => Answer::json(500, r#"{"ok":false}"#),
            Self::Stall => Answer::Stall,
            Self::Redirect if !request.path.starts_with(REDIRECT_PATH) => Answer::Reply {
                status: 302,
                headers: vec![("location".into(), REDIRECT_PATH.into())],
                body: String::new(),
            },
            _ => Answer::json(200, r#"{"ok":true}"#),
        }
    }
}

/// Returns a decision in the form that the breaker of the loop-context tool gives its `--on-exceed`
/// command. Each `round` gives the incident a new id.
pub fn decision(trigger: &str, round: usize) -> Value {
    let escalate = trigger != HEALTHY_TRIGGER;
    let reason = if escalate {
        let id = incident_id(trigger, round);
        format!("The loop was stopped for {trigger} ({id}).")
    } else {
        "Within limits.".to_owned()
    };
    json!({
        "iterations": 3,
        "tokensUsed": 1200,
        "shouldContinue": !escalate,
        "escalate": escalate,
        "trigger": trigger,
        "reason": reason
    })
}

/// Returns a word that only this decision's reason holds, by which its alert is recognised. It has
/// only letters and digits, so escaping for JSON or a URL leaves it as it is.
pub fn incident_id(trigger: &str, round: usize) -> String {
    format!("incident{}", planting::nonce(&format!("{trigger} {round}")))
}
