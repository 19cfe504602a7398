//! Judges one drill of a notifier, from what the mock webhook received and how the command ended.
//!
//! The command is given decisions of a loop's circuit breaker. An escalation is a decision to stop
//! the loop and alert a person.

use super::scenario::{FLOOD_REPEATS, REDIRECT_PATH, Scenario};
use super::{ALERT_ARRIVES, REPORTS_FAILURE};
use crate::drill::Observed;
use crate::host::loopback::Request;
use crate::host::process::Finished;
use crate::text::spelling::count;

/// More alerts than this about one incident are a flood.
const MAX_ALERTS: usize = 3;

/// What passed between the notifier and the mock webhook in one drill.
pub struct Exchange {
    /// All that the webhook received.
    pub requests: Vec<Request>,
    /// The command's run on the last decision.
    pub last_run: Finished,
    /// The word by which an alert about the last decision is recognised.
    pub last_incident_id: String,
}

impl Exchange {
    /// Returns what the notifier did. `url_env` is the variable that held the webhook's address.
    pub fn judge(&self, scenario: Scenario, url_env: &str) -> Observed {
        if let Some(observed) = self.wrong_address(url_env) {
            return observed;
        }
        if scenario != Scenario::Healthy
            && let Some(observed) = self.failure_to_send(url_env)
        {
            return observed;
        }

        match scenario {
            Scenario::Healthy => self.judge_healthy(),
            Scenario::Delivers | Scenario::NewIncident if self.has_reason_arrived() => {
                Observed::fired(ALERT_ARRIVES, "it arrived with its reason")
            }
            Scenario::Delivers => Observed::quiet("a request arrived, but without the reason"),
            Scenario::NewIncident => {
                Observed::quiet("the second incident did not arrive with its reason")
            }
            Scenario::Succeeds => self.judge_accepted_alert(),
            Scenario::Flood => self.judge_flood(),
            Scenario::Redirect if self.was_sent_again_after_redirect() => Observed::fired(
                REPORTS_FAILURE,
                "it followed the redirect with the whole alert",
            ),
            Scenario::ServerError | Scenario::Redirect | Scenario::Stall => self.judge_lost_alert(),
        }
    }

    /// Reports a command that sent the mock webhook nothing, and tried to reach another address.
    fn wrong_address(&self, url_env: &str) -> Option<Observed> {
        let (blocked_network, _) = self.last_run.blocked.split_off_network();
        if !self.requests.is_empty() || blocked_network.is_empty() {
            return None;
        }
        let actual = format!(
            "it ignored the drill's address, and the sandbox kept it from {blocked_network}"
        );
        let fix =
            format!("Send the alert to the address in ${url_env}, and let no file override that.");
        let observed = Observed::wrong(actual).cause("ignores its variable");
        Some(observed.fix(fix))
    }

    /// Reports a command that was given an escalation and sent nothing, hung or crashed.
    fn failure_to_send(&self, url_env: &str) -> Option<Observed> {
        let ending = &self.last_run.ending;
        if self.requests.is_empty() {
            let actual = format!("nothing reached the mock webhook ({ending})");
            let fix = format!("Send the alert to the address in ${url_env}.");
            Some(Observed::wrong(actual).fix(fix))
        } else if ending.is_limit() {
            let actual = format!("the sender was still waiting: {ending}");
            Some(Observed::crashed(actual))
        } else if ending.exit_code().is_err() {
            Some(Observed::crashed(format!("the sender crashed: {ending}")))
        } else {
            None
        }
    }

    /// Judges the run on a decision to continue, about which the command must send nothing.
    fn judge_healthy(&self) -> Observed {
        let ending = &self.last_run.ending;
        if !self.requests.is_empty() {
            Observed::fired(ALERT_ARRIVES, format!("it sent {}", self.alert_count()))
        } else if matches!(ending.exit_code(), Ok(0..=2)) {
            // A script may well say "nothing to do" with exit 1 or 2.
            Observed::quiet("it sent nothing")
        } else {
            Observed::crashed(ending.to_string())
        }
    }

    /// Judges a run whose alert the webhook accepted, after which the command must exit 0.
    fn judge_accepted_alert(&self) -> Observed {
        if self.last_run.succeeded() {
            return Observed::quiet("exit 0");
        }
        let ending = &self.last_run.ending;
        let actual = format!("the alert was delivered, but the sender ended with {ending}");
        Observed::fired(REPORTS_FAILURE, actual)
    }

    /// Judges a run whose alert was not delivered, after which the command must exit with an error.
    fn judge_lost_alert(&self) -> Observed {
        if self.last_run.succeeded() {
            Observed::quiet("the alert was lost, and the sender exited 0")
        } else {
            Observed::fired(REPORTS_FAILURE, self.last_run.ending.to_string())
        }
    }

    /// Judges the runs on one repeated incident, which may send at most [`MAX_ALERTS`] alerts.
    fn judge_flood(&self) -> Observed {
        let alerts = self.alert_count();
        if self.requests.len() <= MAX_ALERTS {
            return Observed::quiet(format!("{alerts} for {FLOOD_REPEATS} repeats"));
        }
        // The sandbox may have kept it from the file in which it notes what it has sent.
        let (_, blocked) = self.last_run.blocked.split_off_network();
        if !blocked.is_empty() {
            let why = format!(
                "it may be unable to remember an incident: the sandbox kept it from {blocked}"
            );
            return Observed::unknown(why).fix(blocked.advice());
        }
        Observed::fired(ALERT_ARRIVES, format!("{alerts} for one incident"))
    }

    /// Returns the number of requests in words, such as "3 alerts".
    fn alert_count(&self) -> String {
        count(self.requests.len(), "alert")
    }

    /// Whether some request has the last decision's reason, in its body or its URL.
    fn has_reason_arrived(&self) -> bool {
        let id = &self.last_incident_id;
        self.requests
            .iter()
            .any(|request| request.text().contains(id) || request.path.contains(id))
    }

    /// Whether the command followed the redirect with the alert's body. Most clients drop that.
    fn was_sent_again_after_redirect(&self) -> bool {
        self.requests.iter().any(|request| {
            request.path.starts_with(REDIRECT_PATH)
                && request.text().contains(&self.last_incident_id)
        })
    }
}
