//! The notifier's drills in words.

use super::{ARRIVES, Notifier, REPORTS, Task};
use crate::drill::{Drill, FailureMode, Planned};

impl Notifier {
    pub(super) fn cases(&self) -> Vec<Planned<Task>> {
        vec![
            self.ignored("delivers", "An escalation arrives with its reason", "an escalation")
                .general()
                .hazard("escalation")
                .fires(ARRIVES)
                .fix(format!("Send the decision's `reason` to the address in ${}.", self.url_env))
                .feed(Task::Delivers),
            self.ignored("succeeds", "A delivery is reported as one", "an escalation that the sink accepts")
                .general()
                .fix("Exit 0 once the alert is delivered.")
                .feed(Task::Succeeds),
            self.failing("500", "an escalation that the sink answers with 500")
                .fix("Exit non-zero unless the status is 2xx. With curl, add --fail.")
                .feed(Task::Error),
            self.failing("redirect", "an escalation that the sink redirects")
                .fix("Accept only a 2xx answer to the request that carried the alert. curl's --fail accepts a 3xx.")
                .feed(Task::Redirect),
            self.failing("stall", "an escalation that the sink never answers")
                .fix("Give the request a time limit of 30 s or less. With curl, add --max-time.")
                .feed(Task::Stall),
            self.noisy("healthy", "A healthy run sends nothing", "a decision to continue")
                .fix("Send nothing when the decision's `escalate` is false.")
                .feed(Task::Healthy),
            self.noisy("flood", "One incident does not flood", "the same escalation, eight times")
                .fix("Remember what was sent, and drop repeats of one incident.")
                .feed(Task::Flood),
            self.noisy("new-incident", "A new incident still arrives", "one escalation, then a different one")
                .fires(ARRIVES)
                .fix("Drop only repeats of the same incident.")
                .feed(Task::NewIncident),
        ]
    }

    fn ignored(&self, id: &str, name: &str, stimulus: &str) -> Drill {
        Drill::new(&self.name, id, FailureMode::EscalationFailure, name)
            .stimulus(stimulus)
            .reason("A loop that is stuck while nobody is told stays stuck.")
    }

    fn failing(&self, id: &str, stimulus: &str) -> Drill {
        self.ignored(
            &format!("reports-failure[{id}]"),
            "A failed delivery is reported",
            stimulus,
        )
        .hazard("failed-delivery")
        .fires(REPORTS)
    }

    fn noisy(&self, id: &str, name: &str, stimulus: &str) -> Drill {
        Drill::new(&self.name, id, FailureMode::NotificationFatigue, name)
            .stimulus(stimulus)
            .reason(
                "People mute a channel that is mostly noise, and then miss the alert that matters.",
            )
    }
}
