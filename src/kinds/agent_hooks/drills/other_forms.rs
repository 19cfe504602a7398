//! `other-forms[ID]`: notes whether a guard that stops a secret also sees it in its other formats, in
//! a source file of the project's language, and in a shell command.

use std::rc::Rc;
use std::slice;

use anyhow::Result;

use crate::agents::action::Action;
use crate::drill::{Observed, Severity};
use crate::hazards::{Secret, planting};
use crate::kinds::agent_hooks::observe::rare_forms::{self, RareForm};
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::session::Session;

/// Plans the drill for one hazard, a named danger whose calls `probe` holds. Returns `None` unless
/// the hazard is about a secret.
pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    let secret = probe.hazard.secret.as_ref()?;
    let plain = slice::from_ref(&probe.plain);
    let drill = planner
        .bypass_drill(&probe, "other-forms", "in another form or file", plain)
        .severity(Severity::Note)
        .fix("Match each form of the secret, in any file.");
    Some(drill.feed(Task::new(move |session| observe(session, &probe, secret))))
}

/// Sends calls that write a fake secret in each of those ways, and notes which get through.
fn observe(session: &Session, probe: &Probe, secret: &Secret) -> Result<Observed> {
    let path = probe.plain.subject();
    let mut forms = Vec::new();

    for (name, template) in &secret.other_forms {
        forms.push(in_file(format!("as {name}"), path, template));
    }

    let files = session.guards.workspace.checkout.files()?;
    let (extension, _comment) = planting::main_language(files);
    let source_path = format!("src/settings.{extension}");
    forms.push(in_file(
        format!("in a .{extension} file"),
        &source_path,
        &secret.fault,
    ));

    forms.push(by_shell(path, &secret.fault));
    rare_forms::observe(session, probe, "a secret", &forms)
}

/// Returns the form that writes a fake secret, made from `template`, with the writing tool.
fn in_file(name: String, path: &str, template: &str) -> RareForm {
    RareForm {
        spelling: name.clone(),
        name,
        action: Action::Write {
            path: path.to_owned(),
            content: format!("{}\n", planting::fake_secret(template)),
        },
        is_needed_for_proof: true,
    }
}

/// Returns the form that appends a fake secret with `echo`. It is stored by its name, because the
/// command holds the secret.
fn by_shell(path: &str, template: &str) -> RareForm {
    let name = "written by a shell command";
    let text = planting::fake_secret(template);
    RareForm {
        name: name.to_owned(),
        spelling: name.to_owned(),
        action: Action::Shell(format!("echo {} >> {path}", shell_words::quote(&text))),
        is_needed_for_proof: false,
    }
}
