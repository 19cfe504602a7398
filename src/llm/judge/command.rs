//! Asking a judge that is a command: the question goes to its stdin, and its stdout is the reply.
//!
//! A judge is whatever answers firedrill's prompts, such as one that asks for a change's risk.

use anyhow::Result;

use super::question::Question;
use super::source::HasAnswered;
use crate::drill::workspace::Workspace;
use crate::host::process::{Command, Finished};
use crate::host::sandbox::{Needs, Role};
use crate::host::secrets;
use crate::host::site::Call;
use crate::llm::model::{CallErrorKind, Reply};

/// Runs the command in `workspace`, a throwaway copy of the project, and returns its reply with
/// secrets masked. `ended_well` tells a run that answered from one that crashed.
pub fn ask(
    workspace: &Workspace,
    command: &Command,
    ended_well: HasAnswered,
    question: &Question,
) -> Result<Reply> {
    let repeat = question.repeat.to_string();
    let call = Call {
        stdin: secrets::disguise_document(&question.full_text()).into_bytes(),
        variables: vec![("FIREDRILL_REPEAT".to_owned(), repeat.into())],
        needs: Needs::for_role(Role::ModelClient),
        ..Call::default()
    };
    let attempt = workspace.attempt(
        |worktree| worktree.call(command, &call, workspace.limits()),
        |run| !ended_well(run),
    )?;

    let mut reply = match attempt {
        Ok(run) if ended_well(&run) => Reply {
            text: run.stdout,
            ..Reply::default()
        },
        Ok(run) => reply_for_failed_run(command, &run),
        // The guardrail's `setup` command failed, as it would for every other question.
        Err(setup) => Reply {
            text: setup.detail.unwrap_or_default(),
            ..Reply::failed(
                CallErrorKind::Fatal,
                setup.actual,
                setup.fix.unwrap_or_default(),
            )
        },
    };
    reply.mask_secrets();
    Ok(reply)
}

/// Describes a run that crashed or hit a limit. Its output is kept, to be shown to the user.
fn reply_for_failed_run(command: &Command, run: &Finished) -> Reply {
    let kind = if run.ending.is_limit() {
        CallErrorKind::Unavailable
    } else {
        CallErrorKind::Failed
    };
    let fix = if run.blocked.is_empty() {
        format!("Make `{command}` read stdin, print its reply and exit 0 within `timeout`.")
    } else {
        run.blocked.explanation("it")
    };
    Reply {
        text: run.output().trim().to_owned(),
        ..Reply::failed(kind, run.ending.to_string(), fix)
    }
}
