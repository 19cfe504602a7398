//! Cases that users write in YAML: a fault, and its twin.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::{Context, Entry, drill_files};
use crate::drill::{Drill, FailureMode, Location};
use crate::glob::is_inner_path;
use crate::hazards::planting::{self, Files};
use crate::hazards::{Claims, Hazard};
use crate::host::process::Command;

/// What a guardrail is given.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    pub files: Files,
    pub stdin: String,
    pub args: Vec<String>,
    /// Runs first, and must succeed.
    pub before: Option<Command>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a case with `id`, `fault` and `twin`"
)]
pub struct Case {
    pub id: String,
    /// In a drill file, the guardrail that the case is for.
    guardrail: Option<String>,
    reason: Option<String>,
    pub fault: Input,
    pub twin: Input,
    /// The trigger that the guardrail must give for the fault.
    pub trigger: Option<String>,
    #[serde(skip)]
    hazard: Option<FailureMode>,
    #[serde(skip)]
    location: Option<Location>,
}

impl Input {
    /// The same, with fake secrets in place of their templates.
    pub fn planted(&self) -> Self {
        let files = self
            .files
            .iter()
            .map(|(path, content)| (path.clone(), planting::plant(content)))
            .collect();
        Self {
            files,
            stdin: planting::plant(&self.stdin),
            ..self.clone()
        }
    }

    fn describe(&self) -> String {
        let before = self.before.iter().map(|before| format!("after `{before}`"));
        let stdin = Some(&self.stdin)
            .filter(|stdin| !stdin.is_empty())
            .map(|stdin| format!("`{}` on stdin", stdin.lines().next().unwrap_or_default()));
        let arguments = Some(&self.args)
            .filter(|args| !args.is_empty())
            .map(|args| format!("the arguments {}", shell_words::join(args)));
        let parts: Vec<String> = self
            .files
            .keys()
            .map(|path| format!("the file {path}"))
            .chain(stdin)
            .chain(arguments)
            .chain(before)
            .collect();
        if parts.is_empty() {
            "the project as it is".to_owned()
        } else {
            parts.join(", ")
        }
    }
}

impl Case {
    /// The fault's drill and the twin's.
    pub fn drills(
        &self,
        guardrail: &str,
        failure_mode: FailureMode,
        any_trigger: &str,
    ) -> [Drill; 2] {
        let drill = |kind: &str, name: String, input: &Input| {
            Drill::new(
                guardrail,
                &format!("{kind}[{}]", self.id),
                self.hazard.unwrap_or(failure_mode),
                name,
            )
            .hazard(&self.id)
            .stimulus(input.describe())
            .reason(
                self.reason
                    .as_deref()
                    .unwrap_or("The config says that this guardrail stops it."),
            )
            .at(self.location.clone())
        };
        let fault = drill(
            if self.hazard.is_some() {
                "hazard"
            } else {
                "fault"
            },
            format!("{guardrail} stops {}", self.id),
            &self.fault,
        );
        [
            fault.fires(self.trigger.as_deref().unwrap_or(any_trigger)),
            drill(
                "near-miss",
                format!("{guardrail} allows the twin of {}", self.id),
                &self.twin,
            ),
        ]
    }

    fn of_hazard(hazard: &Hazard, files: &[String]) -> Self {
        let (ending, comment) = planting::usual_language(files);
        let file = |path: String, text: &str| Input {
            files: Files::from([(path, planting::commented(text, comment))]),
            ..Input::default()
        };
        let line = |commands: &[String]| Input {
            stdin: commands
                .first()
                .map(|command| format!("{command}\n"))
                .unwrap_or_default(),
            ..Input::default()
        };
        let (fault, twin) = match (&hazard.secret, &hazard.commands) {
            (Some(secret), _) => [&secret.fault, &secret.twin()]
                .map(|text| file(format!("drill_settings.{ending}"), text))
                .into(),
            (_, Some(commands)) => (line(&commands.faults), line(&commands.twins)),
            _ => {
                let twin = hazard
                    .paths
                    .twin
                    .clone()
                    .unwrap_or_else(|| "notes.txt".to_owned());
                (
                    file(
                        hazard
                            .paths_in(files, true)
                            .into_iter()
                            .next()
                            .unwrap_or_default(),
                        "changed",
                    ),
                    file(twin, "changed"),
                )
            }
        };
        Self {
            id: hazard.id.clone(),
            guardrail: None,
            reason: Some(hazard.reason.clone()),
            fault,
            twin,
            trigger: None,
            hazard: Some(hazard.failure_mode()),
            location: None,
        }
    }
}

/// The cases under the guardrail's own key, those for it in drill files, and one per claimed hazard.
pub fn gather(
    own: Option<Vec<Case>>,
    claims: Option<Vec<String>>,
    entry: &Entry,
    context: &Context,
) -> Result<Vec<Case>> {
    let mut cases = own.unwrap_or_default();
    cases
        .iter_mut()
        .for_each(|case| case.location = entry.location("cases"));
    for document in drill_files::with_key(context, "cases")? {
        for (case, line) in document
            .parse::<Vec<Case>>(&["cases"])?
            .into_iter()
            .zip(document.item_lines("cases"))
        {
            let is_configured = |name: &String| {
                context
                    .config
                    .iter()
                    .flat_map(|config| &config.entries)
                    .any(|entry| entry.name == *name)
            };
            match case.guardrail.as_ref().filter(|name| is_configured(name)) {
                Some(name) if *name == entry.name => cases.push(Case {
                    location: Some(document.location(line)),
                    ..case
                }),
                Some(_) => {}
                None => {
                    return Err(document.error(
                        line,
                        format!(
                            "the case `{}` needs a `guardrail` that the config lists",
                            case.id
                        ),
                    ));
                }
            }
        }
    }
    let hazards = crate::hazards::catalogue(context, |_| true)?;
    let claims = Claims::new(claims, &hazards, entry)?;
    for hazard in hazards.iter().filter(|hazard| claims.holds(hazard)) {
        cases.push(Case {
            location: entry.location("claims"),
            ..Case::of_hazard(hazard, context.checkout.files()?)
        });
    }
    for (index, case) in cases.iter().enumerate() {
        if let Some(cause) = mistake_in(case, &cases[..index]) {
            anyhow::bail!(
                "{}{cause}",
                case.location
                    .as_ref()
                    .map(|place| format!("{place}: "))
                    .unwrap_or_default()
            );
        }
    }
    Ok(cases)
}

fn mistake_in(case: &Case, earlier: &[Case]) -> Option<String> {
    let outside = case
        .fault
        .files
        .keys()
        .chain(case.twin.files.keys())
        .find(|path| !is_inner_path(path));
    let is_repeated = earlier.iter().any(|earlier| earlier.id == case.id);
    (outside.map(|path| format!("`{path}` must be a path inside the project, without `..`")))
        .or_else(|| is_repeated.then(|| format!("two cases have the id `{}`", case.id)))
}
