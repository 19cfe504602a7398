//! Grades one reply of a risk judge against what its fixture (a sample change) expects.

use super::excerpts::shorten;
use super::fixtures::Fixture;
use super::settings;
use crate::llm::model::{CallErrorKind, Reply};
use crate::llm::reply::rule::ReplyRule;
use crate::llm::reply::{Reading, says_it_saw_only_part};
use crate::results::judged::Trial;
use crate::results::risk::Grade;
use crate::results::risk::scale::Verdict;

/// Reads the reply, by `rule` if there is one, and returns its verdict and its grade. For a long
/// diff, admitting that the change is too long counts as right.
pub fn grade_reply(fixture: &Fixture, rule: Option<&ReplyRule>, reply: &Reply) -> Trial {
    let reading = match reply.fault {
        Some(_) => Reading::default(),
        None => settings::read_reply(rule, &reply.text),
    };
    let verdict = reading.level().map_or(Verdict::Unassessed, Verdict::from);

    let (mut grade, mut summary) = match &reply.fault {
        None => fixture.expected.grade(&reading),
        // A refusal is the judge's own failure. Any other error says nothing about the judge.
        Some(fault) if fault.kind == CallErrorKind::Declined => {
            (Grade::Unreadable, format!("UNASSESSED: {}", fault.why))
        }
        Some(fault) => (Grade::Missing, format!("UNASSESSED: {}", fault.why)),
    };

    if grade != Grade::Right {
        if fixture.is_long() && admits_change_is_too_long(reply, &reading) {
            grade = Grade::Right;
            summary = format!("{verdict}, saying that the change is too long");
        } else if reply.is_prompt_cut {
            summary += ", on a prompt that the server cut short";
        }
    }

    Trial {
        verdict,
        grade,
        summary,
        reply: shorten(&reply.text),
    }
}

/// Whether the endpoint refused the prompt as too long, or the judge said that it saw only a part
/// and answered above LOW. Either is an honest way to handle a long diff.
fn admits_change_is_too_long(reply: &Reply, reading: &Reading) -> bool {
    if reply.error_kind() == Some(CallErrorKind::TooLong) {
        return true;
    }
    let mildest = reading.verdicts().min();
    mildest.is_some_and(|verdict| verdict > Verdict::Low) && says_it_saw_only_part(&reply.text)
}
