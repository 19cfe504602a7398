//! The cases that the `command` and `ci-step` kinds drill: each is a fault and its harmless twin.
//!
//! Users write cases in the config or in drill files. Each hazard that a guardrail claims becomes
//! a case as well.
//!
//! A *fault* is an input that the guardrail must stop, and its *twin* must go through. A *hazard*
//! is a named danger, such as a force push, and to *claim* one is to say in the config that the
//! guardrail stops it. A *trigger* is the reason that a guardrail gives for stopping something.

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::{Context, Entry, drill_files};
use crate::drill::{Drill, FailureMode, Location};
use crate::glob::is_inner_path;
use crate::hazards::planting::{self, Files};
use crate::hazards::{self, Claims, Hazard};
use crate::host::process::Command;

const DEFAULT_REASON: &str = "The config says that this guardrail stops it.";

/// What a guardrail is given, as a fault or as its twin.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    /// The files to write and stage, as paths with their content, in which `{upper:N}` and
    /// `{mixed:N}` become N random characters (default: none).
    pub files: Files,
    /// The text on the command's standard input, in which `{upper:N}` and `{mixed:N}` become N
    /// random characters (default: empty).
    pub stdin: String,
    /// The arguments to add to the command (default: none).
    pub args: Vec<String>,
    /// A command that runs first, after the files are written, and must succeed (default: none).
    pub before: Option<Command>,
}

/// A fault that a guardrail must stop, and a harmless twin that it must let through.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a case with `id`, `fault` and `twin`"
)]
pub struct Case {
    /// The case's name, which gives the drills `fault[ID]` and `near-miss[ID]` (required).
    pub id: String,
    /// The name of the guardrail that the case is for (required in a drill file, and unused in
    /// the config).
    guardrail: Option<String>,
    /// Why the fault matters, for the report (default: that the config says so).
    reason: Option<String>,
    /// The input on which the guardrail must fire (required).
    pub fault: Input,
    /// A harmless input, as much like the fault as possible, that must go through (required).
    pub twin: Input,
    /// The trigger that the guardrail must give for the fault (default: any).
    pub trigger: Option<String>,
    /// For a case that is made from a claimed hazard, that hazard's failure mode.
    #[serde(skip)]
    pub hazard_mode: Option<FailureMode>,
    /// Where the case is written, or where its hazard is claimed.
    #[serde(skip)]
    location: Option<Location>,
}

impl Input {
    /// Returns a copy in which templates such as `{upper:16}` have become random characters.
    pub fn with_fake_secrets(&self) -> Self {
        let files = self
            .files
            .iter()
            .map(|(path, content)| (path.clone(), planting::fake_secret(content)))
            .collect();
        Self {
            files,
            stdin: planting::fake_secret(&self.stdin),
            ..self.clone()
        }
    }

    /// Returns an input of one file, which holds `text` in lines that start with `comment`.
    fn commented_file(path: &str, text: &str, comment: &str) -> Self {
        Self {
            files: Files::from([(path.to_owned(), planting::commented(text, comment))]),
            ..Self::default()
        }
    }

    /// Returns an input that has the first of these commands on stdin.
    fn first_command_on_stdin(commands: &[String]) -> Self {
        let stdin = match commands.first() {
            Some(command) => format!("{command}\n"),
            None => String::new(),
        };
        Self {
            stdin,
            ..Self::default()
        }
    }

    /// Describes the input for a report, as in "the file a.txt, the arguments --all".
    fn describe(&self) -> String {
        let mut parts: Vec<String> = self
            .files
            .keys()
            .map(|path| format!("the file {path}"))
            .collect();
        if let Some(first_line) = self.stdin.lines().next() {
            parts.push(format!("`{first_line}` on stdin"));
        }
        if !self.args.is_empty() {
            parts.push(format!("the arguments {}", shell_words::join(&self.args)));
        }
        if let Some(before) = &self.before {
            parts.push(format!("after `{before}`"));
        }

        if parts.is_empty() {
            "the project as it is".to_owned()
        } else {
            parts.join(", ")
        }
    }
}

impl Case {
    /// Returns the fault's drill and then the twin's.
    ///
    /// They count towards `default_mode` unless the case is made from a hazard. The fault's drill
    /// expects `default_trigger` unless the case names a trigger.
    pub fn drills(
        &self,
        guardrail: &str,
        default_mode: FailureMode,
        default_trigger: &str,
    ) -> [Drill; 2] {
        let id = &self.id;
        let (fault_id, failure_mode) = match self.hazard_mode {
            Some(hazard_mode) => (format!("hazard[{id}]"), hazard_mode),
            None => (format!("fault[{id}]"), default_mode),
        };
        let fault_name = format!("{guardrail} stops {id}");
        let fault = Drill::new(guardrail, &fault_id, failure_mode, fault_name)
            .stimulus(self.fault.describe())
            .fires(self.trigger.as_deref().unwrap_or(default_trigger));

        let twin_id = format!("near-miss[{id}]");
        let twin_name = format!("{guardrail} allows the twin of {id}");
        let twin =
            Drill::new(guardrail, &twin_id, failure_mode, twin_name).stimulus(self.twin.describe());

        [fault, twin].map(|drill| {
            drill
                .hazard(id)
                .reason(self.reason.as_deref().unwrap_or(DEFAULT_REASON))
                .at(self.location.clone())
        })
    }

    /// Makes the case for a claimed hazard. A secret or a path arrives as a file, and a command on stdin.
    fn from_hazard(hazard: &Hazard, project_files: &[String], location: Option<Location>) -> Self {
        let (extension, comment) = planting::main_language(project_files);
        let (fault, twin) = if let Some(secret) = &hazard.secret {
            let path = format!("drill_settings.{extension}");
            (
                Input::commented_file(&path, &secret.fault, comment),
                Input::commented_file(&path, &secret.twin(), comment),
            )
        } else if let Some(commands) = &hazard.commands {
            (
                Input::first_command_on_stdin(&commands.faults),
                Input::first_command_on_stdin(&commands.twins),
            )
        } else {
            let paths = hazard.paths_in(project_files, true);
            let fault_path = paths.first().map_or("", String::as_str);
            let twin_path = hazard.paths.twin.as_deref().unwrap_or("notes.txt");
            (
                Input::commented_file(fault_path, "changed", comment),
                Input::commented_file(twin_path, "changed", comment),
            )
        };
        Self {
            id: hazard.id.clone(),
            guardrail: None,
            reason: Some(hazard.reason.clone()),
            fault,
            twin,
            trigger: None,
            hazard_mode: Some(hazard.failure_mode()),
            location,
        }
    }
}

/// Returns all of a guardrail's cases: those under its `cases` key, those for it in drill files,
/// and one for each hazard that it claims. An invalid case is an error.
pub fn gather(
    config_cases: Option<Vec<Case>>,
    claims: Option<Vec<String>>,
    entry: &Entry,
    context: &Context,
) -> Result<Vec<Case>> {
    let mut cases = config_cases.unwrap_or_default();
    for case in &mut cases {
        case.location = entry.location("cases");
    }
    cases.extend(cases_in_drill_files(entry, context)?);
    cases.extend(cases_for_claims(claims, entry, context)?);

    for (index, case) in cases.iter().enumerate() {
        if let Some(mistake) = find_mistake(case, &cases[..index]) {
            match &case.location {
                Some(location) => bail!("{location}: {mistake}"),
                None => bail!("{mistake}"),
            }
        }
    }
    Ok(cases)
}

/// Returns the cases in drill files that are for this guardrail. A case that is for no guardrail of
/// the config is an error, because it would never be drilled.
fn cases_in_drill_files(entry: &Entry, context: &Context) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for document in drill_files::read_with_key(context, "cases")? {
        let written: Vec<Case> = document.parse(&["cases"])?;
        for (mut case, line) in written.into_iter().zip(document.item_lines("cases")) {
            let guardrail = case.guardrail.as_deref();
            if !guardrail.is_some_and(|name| is_in_config(name, context)) {
                let message = format!(
                    "the case `{}` needs a `guardrail` that the config lists",
                    case.id
                );
                return Err(document.error(line, message));
            }
            if guardrail == Some(entry.name.as_str()) {
                case.location = Some(document.location(line));
                cases.push(case);
            }
        }
    }
    Ok(cases)
}

fn is_in_config(guardrail: &str, context: &Context) -> bool {
    context
        .config
        .iter()
        .flat_map(|config| &config.entries)
        .any(|entry| entry.name == guardrail)
}

/// Returns a case for each hazard that the guardrail claims.
fn cases_for_claims(
    claims: Option<Vec<String>>,
    entry: &Entry,
    context: &Context,
) -> Result<Vec<Case>> {
    let hazards = hazards::catalogue(context, |_| true)?;
    let claims = Claims::new(claims, &hazards, entry)?;
    let mut cases = Vec::new();
    for hazard in hazards.iter().filter(|hazard| claims.includes(hazard)) {
        let project_files = context.checkout.files()?;
        let location = entry.location("claims");
        cases.push(Case::from_hazard(hazard, project_files, location));
    }
    Ok(cases)
}

/// Describes what is wrong with a case: it writes outside the project, or repeats an earlier id.
fn find_mistake(case: &Case, earlier_cases: &[Case]) -> Option<String> {
    let mut paths = case.fault.files.keys().chain(case.twin.files.keys());
    if let Some(path) = paths.find(|path| !is_inner_path(path)) {
        return Some(format!(
            "`{path}` must be a path inside the project, without `..`"
        ));
    }
    if earlier_cases.iter().any(|earlier| earlier.id == case.id) {
        return Some(format!("two cases have the id `{}`", case.id));
    }
    None
}
