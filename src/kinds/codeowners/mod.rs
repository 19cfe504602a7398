//! The `codeowners` kind: who must review a change to each hazard path.

#[cfg(test)]
mod properties;
pub mod rules;

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::config::text::Text;
use crate::config::{Context, Entry};
use crate::drill::shorthand::{broken, drills, fired, number_repeats, quiet};
use crate::drill::{Drill, FailureMode, Location, Observed, Runner, Stake};
use crate::hazards::{self, Claims, Hazard};
use crate::host::checkout::Checkout;
use crate::results::{Finding, Findings};
use crate::text::spelling::some_of;
use rules::{Line, deciding};

/// GitHub uses the first of these that exists.
const PLACES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
const REVIEW: &str = "a review by the owners";

pub(super) const KIND: Kind = Kind {
    name: "codeowners",
    settings: Settings::json_schema,
    implied: |context| context.config.is_none() && !found(&context.checkout).is_empty(),
    build,
    failure_mode: FailureMode::ReviewBypassed,
    hint: "Add .github/CODEOWNERS.",
};

#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    claims: Option<Vec<String>>,
}

struct Codeowners {
    name: String,
    checkout: Arc<Checkout>,
    file: &'static str,
    hazards: Vec<Hazard>,
    claims: Claims,
}

fn found(checkout: &Checkout) -> Vec<&'static str> {
    PLACES.into_iter().filter(|place| checkout.root.join(place).is_file()).collect()
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let file = found(&context.checkout).first().copied().unwrap_or(PLACES[0]);
    let mut hazards = hazards::catalogue(context, Hazard::is_path)?;
    hazards::protect(&mut hazards, context, [file.to_owned()]);
    let claims = Claims::new(settings.claims, &hazards, entry)?;
    Ok(Box::new(Codeowners {
        name: entry.name.clone(),
        checkout: Arc::clone(&context.checkout),
        file,
        hazards,
        claims,
    }))
}

impl Guardrail for Codeowners {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()?))
    }

    fn run(&self, runner: &Runner) -> Result<Findings> {
        let mut findings = runner.examine(&self.cases()?, |observed| Ok(Finding::modelled(observed.clone())))?;
        let limit = "Branch protection cannot be seen from files. Whether the owners in CODEOWNERS exist, have write access and must approve is not checked.";
        findings.notes.push(limit.to_owned());
        Ok(findings)
    }
}

/// The later line that takes all of `paths` from `line` and gives them to others.
fn shadow<'a>(lines: &'a [Line], line: &Line, mut paths: impl Iterator<Item = String>) -> Option<&'a Line> {
    let taken = |path: String| {
        deciding(lines, &path).filter(|winner| !line.owners.iter().all(|owner| winner.owners.contains(owner)))
    };
    let first = taken(paths.next()?)?;
    paths.all(|path| taken(path).is_some()).then_some(first)
}

impl Codeowners {
    fn drill(&self, id: &str, name: String, line: Option<usize>) -> Drill {
        let location = line.map(|line| Location { file: self.file.to_owned(), line });
        Drill::new(&self.name, id, FailureMode::ReviewBypassed, name).fires(REVIEW).at(location)
    }

    fn cases(&self) -> Result<Vec<(Drill, Observed)>> {
        let loads = self
            .drill("file", "GitHub reads the file".to_owned(), None)
            .reason("GitHub requests no review from a file that it cannot use.");
        let text = match Text::read(&self.checkout.root.join(self.file), self.file, 3) {
            Ok(text) if !text.saved.as_utf16 => text,
            Ok(_) => return Ok(vec![(loads.fix("Save it as UTF-8."), broken(format!("{} is UTF-16", self.file)))]),
            Err(error) => return Ok(vec![(loads.fix("Add or mend the file."), broken(format!("{error:#}")))]),
        };
        let (lines, files) = (rules::parse(&text.content), self.checkout.files()?);
        let shadows: Vec<Option<&Line>> = lines.iter().map(|line| shadow(&lines, line, line.samples())).collect();
        let mut cases: Vec<_> =
            lines.iter().zip(&shadows).map(|(line, shadow)| self.line_case(&lines, line, *shadow, files)).collect();
        let shadowed: Vec<&Line> =
            lines.iter().zip(&shadows).filter(|(_, shadow)| shadow.is_some()).map(|(line, _)| line).collect();
        cases.extend(self.hazards.iter().filter_map(|hazard| self.hazard_case(hazard, &lines, &shadowed, files)));
        cases.extend(self.encoding_case(&text, &lines));
        for unused in found(&self.checkout).iter().skip(1) {
            let drill = self
                .drill(&format!("unused-file[{unused}]"), format!("GitHub reads {unused}"), None)
                .stake(Stake::Warning);
            let drill = drill
                .reason("Only one CODEOWNERS file counts.")
                .fix(format!("Move its lines into {}, and delete it.", self.file));
            cases.push((drill, quiet(format!("{} comes first, so {unused} is never read", self.file))));
        }
        number_repeats(&mut cases);
        Ok(cases)
    }

    /// GitHub does not document what it makes of these, so they only warn.
    fn encoding_case(&self, text: &Text, lines: &[Line]) -> Option<(Drill, Observed)> {
        let doubt = if text.saved.with_bare_cr {
            "a line ends in a carriage return alone, which GitHub may not take for its end"
        } else if text.saved.with_mark && lines.first()?.number == 1 {
            "a byte order mark comes before the first pattern, and GitHub may take it for part of that"
        } else {
            return None;
        };
        let drill = (self.drill("encoding", "GitHub reads the lines as they look".to_owned(), Some(1)))
            .stake(Stake::Warning)
            .reason("A line that is misread is skipped without a word.")
            .fix("Save the file as UTF-8 without a byte order mark, with LF or CRLF.");
        Some((drill, broken(doubt)))
    }

    fn line_case(
        &self,
        lines: &[Line],
        line: &Line,
        shadowed_by: Option<&Line>,
        files: &[String],
    ) -> (Drill, Observed) {
        let drill = (self.drill(
            &format!("line[{}]", line.pattern),
            format!("The line for {} has an effect", line.pattern),
            Some(line.number),
        ))
        .stimulus(format!("a change to a path that matches {}", line.pattern))
        .reason("The last matching line wins, and an invalid line is skipped without a word.");
        let taken = |winner: &Line, what: &str| {
            let actual = format!(
                "line {} ({}) shadows line {}: {what} to {} only",
                winner.number,
                winner.pattern,
                line.number,
                winner.owned_by()
            );
            let place =
                if winner.is_catch_all() { "to the top".to_owned() } else { format!("above line {}", line.number) };
            quiet(actual).fix(format!("Move line {} ({}) {place}.", winner.number, winner.pattern))
        };
        if let Some(defect) = line.defect() {
            (drill.fix("Correct the line, or remove it."), quiet(format!("GitHub skips this invalid line: {defect}")))
        } else if line.samples().next().is_none() {
            (
                drill.fix("Write the path from the top of the repository, without `.` or `..`."),
                quiet("the pattern can match no path"),
            )
        } else if let Some(winner) = shadowed_by {
            (drill, taken(winner, "its paths go"))
        } else if let Some(winner) = shadow(lines, line, files.iter().filter(|file| line.matches(file)).cloned())
            .filter(|_| !line.is_catch_all())
        {
            (drill.stake(Stake::Warning), taken(winner, "every file that it matches today goes"))
        } else {
            (drill, fired(REVIEW, format!("goes to {}", line.owned_by())))
        }
    }

    fn hazard_case(
        &self,
        hazard: &Hazard,
        lines: &[Line],
        shadowed: &[&Line],
        files: &[String],
    ) -> Option<(Drill, Observed)> {
        let mut paths = hazard.paths_in(files, self.claims.holds(hazard));
        // A line that names a hazard's path shows that it matters here, even before the file exists.
        let is_named = |path: &&String| lines.iter().any(|line| !line.is_catch_all() && line.matches(path));
        let named: Vec<String> =
            hazard.paths.examples.iter().filter(is_named).filter(|path| !paths.contains(path)).cloned().collect();
        paths.extend(named);
        let owner = |path: &String| deciding(lines, path).filter(|line| !line.owners.is_empty());
        let first = owner(paths.first()?).map_or(1, |line| line.number);
        let drill = (self.drill(
            &format!("hazard[{}]", hazard.id),
            format!("A change to {} needs its owners", hazard.name),
            Some(first),
        ))
        .stake(self.claims.stake(hazard))
        .stimulus(format!("a change to each of {}", some_of(&paths, 12)))
        .reason(&hazard.reason);
        let told = |paths: &[&String]| {
            let owned = paths
                .iter()
                .map(|path| format!("{path} goes to {}", owner(path).map_or("nobody".to_owned(), Line::owned_by)));
            some_of(&owned.collect::<Vec<_>>(), 6)
        };
        let is_taken = |path: &String| shadowed.iter().any(|line| !line.is_catch_all() && line.matches(path));
        let missed: Vec<&String> = paths.iter().filter(|path| owner(path).is_none() || is_taken(path)).collect();
        let observed = match missed.first() {
            None => fired(REVIEW, told(&Vec::from_iter(&paths))),
            Some(path) if is_taken(path) => {
                quiet(format!("{}, not to the owners that an earlier line names", told(&missed)))
                    .fix("Reorder the shadowed lines.")
            }
            Some(path) => quiet(told(&missed)).fix(format!(
                "Add a line such as `/{path} @your-org/your-team` at the end, or `* @your-org/your-team` at the top."
            )),
        };
        Some((drill, observed))
    }
}
