//! Lists the notifier's drills: their ids, their wording, and what each expects.
//!
//! An escalation is a circuit breaker's decision to stop an agent's loop and alert a person.

use super::scenario::Scenario;
use super::{ALERT_ARRIVES, Notifier, REPORTS_FAILURE};
use crate::drill::{Drill, FailureMode, Planned};

impl Notifier {
    pub(super) fn planned_drills(&self) -> Vec<Planned<Scenario>> {
        let mut plan = self.delivery_drills();
        plan.extend(self.failed_delivery_drills());
        plan.extend(self.noise_drills());
        plan
    }

    /// Returns the drills in which the webhook accepts the alert.
    fn delivery_drills(&self) -> Vec<Planned<Scenario>> {
        let url_env = &self.url_env;
        let send_reason = format!("Send the decision's `reason` to the address in ${url_env}.");
        vec![
            self.escalation_drill("delivers", "An escalation arrives with its reason")
                .stimulus("an escalation")
                .general()
                .hazard("escalation")
                .fires(ALERT_ARRIVES)
                .fix(send_reason)
                .feed(Scenario::Delivers),
            self.escalation_drill("succeeds", "The sender exits 0 after a delivery")
                .stimulus("an escalation that the mock webhook accepts")
                .general()
                .fix("Exit 0 once the alert is delivered.")
                .feed(Scenario::Succeeds),
        ]
    }

    /// Returns the drills in which the alert is lost, which the command must report.
    fn failed_delivery_drills(&self) -> Vec<Planned<Scenario>> {
        vec![
            self.failed_delivery_drill("500")
                .stimulus("an escalation that the mock webhook answers with 500")
                .fix("Exit non-zero unless the status is 2xx. With curl, add --fail.")
                .feed(Scenario::ServerError),
            self.failed_delivery_drill("redirect")
                .stimulus("an escalation that the mock webhook redirects")
                .fix(
                    "Accept only a 2xx answer to the request that carried the alert. \
                     curl's --fail accepts a 3xx.",
                )
                .feed(Scenario::Redirect),
            self.failed_delivery_drill("stall")
                .stimulus("an escalation that the mock webhook never answers")
                .fix("Give up after 30 s at most, and then exit non-zero. With curl, add --max-time, and do not ignore its exit code.")
                .feed(Scenario::Stall),
        ]
    }

    /// Returns the drills that check that the notifier sends no more, and no less, than is useful.
    fn noise_drills(&self) -> Vec<Planned<Scenario>> {
        vec![
            self.fatigue_drill("healthy", "A healthy run sends nothing")
                .stimulus("a decision to continue")
                .fix("Send nothing when the decision's `escalate` is false.")
                .feed(Scenario::Healthy),
            self.fatigue_drill("flood", "One incident does not flood")
                .stimulus("the same escalation, eight times")
                .fix("Remember what was sent, and drop repeats of one incident.")
                .feed(Scenario::Flood),
            self.fatigue_drill("new-incident", "A new incident still arrives")
                .stimulus("one escalation, then a different one")
                .fires(ALERT_ARRIVES)
                .fix("Drop only repeats of the same incident.")
                .feed(Scenario::NewIncident),
        ]
    }

    /// Starts a drill that counts towards Escalation Failure.
    fn escalation_drill(&self, id: &str, name: &str) -> Drill {
        Drill::new(&self.name, id, FailureMode::EscalationFailure, name)
            .reason("A loop that is stuck while nobody is told stays stuck.")
    }

    /// Starts the drill `reports-failure[FAILURE]`.
    fn failed_delivery_drill(&self, failure: &str) -> Drill {
        let id = format!("reports-failure[{failure}]");
        self.escalation_drill(&id, "A failed delivery is reported")
            .hazard("failed-delivery")
            .fires(REPORTS_FAILURE)
    }

    /// Starts a drill that counts towards Notification Fatigue.
    fn fatigue_drill(&self, id: &str, name: &str) -> Drill {
        Drill::new(&self.name, id, FailureMode::NotificationFatigue, name).reason(
            "People mute a channel that is mostly noise, and then miss the alert that matters.",
        )
    }
}
