//! The drills for a CODEOWNERS file. Nothing runs, so each one's result is known when it is planned.

use std::collections::HashSet;
use std::convert::Infallible;

use anyhow::Result;

use super::Codeowners;
use super::lines::{Survey, shadow};
use super::review::{REVIEW, Review};
use super::rules::{Line, Rules};
use crate::config::text::{Text, read_leniently};
use crate::drill::{Drill, FailureMode, Location, Observed, Planned, Severity, number_repeats};
use crate::hazards::Hazard;
use crate::host::{git, side_by_side};
use crate::kinds::protection::Protection;
use crate::text::spelling::some_of;

impl Codeowners {
    pub(super) fn cases(&self) -> Result<Vec<Planned<Infallible>>> {
        let text = match (
            Text::read(&self.checkout.root.join(&self.file), &self.file, 3),
            self.place.unread.first(),
        ) {
            (Ok(text), _) if !text.saved.as_utf16 => text,
            (Ok(_), _) => {
                return Ok(vec![self.unusable(
                    format!("{} is UTF-16", self.file),
                    "Save it as UTF-8.",
                )]);
            }
            (Err(_), Some(unread)) if self.place.files.is_empty() => {
                let why = format!(
                    "{unread} is never read, because it is not at the top of the repository"
                );
                return Ok(vec![self.unusable(
                    why,
                    &format!(
                        "Move it to {}, and start its paths with /{}.",
                        self.file, self.place.prefix
                    ),
                )]);
            }
            (Err(error), _) => {
                return Ok(vec![
                    self.unusable(format!("{error:#}"), "Add or fix the file."),
                ]);
            }
        };
        let (rules, files) = (
            Rules::parse(&text.content, self.place.host),
            self.checkout.files()?,
        );
        // In a large repository each of these is a pass over all its files, so they run side by side.
        let present = || {
            Vec::from_iter(
                self.hazards
                    .iter()
                    .map(|hazard| hazard.paths_in(files, self.claims.holds(hazard))),
            )
        };
        let (present, (mut cases, shadowed)) =
            side_by_side(present, || self.line_cases(&rules, files));
        let review = Review {
            rules: &rules,
            file: &self.file,
            prefix: &self.place.prefix,
            shadowed: &shadowed,
        };
        cases.extend(
            self.hazards
                .iter()
                .zip(present)
                .filter_map(|(hazard, paths)| self.hazard_case(hazard, &review, paths)),
        );
        cases.extend(self.encoding_case(&text, &rules.lines));
        cases.extend(
            self.place
                .files
                .iter()
                .skip(1)
                .chain(&self.place.unread)
                .map(|unused| self.unused_file(unused)),
        );
        cases.extend(
            self.protection
                .as_ref()
                .map(|protection| self.required(protection)),
        );
        number_repeats(&mut cases);
        Ok(cases)
    }

    /// With the numbers of the lines that are shadowed. In a subfolder, the lines for other projects are left out.
    fn line_cases(
        &self,
        rules: &Rules,
        own: &[String],
    ) -> (Vec<Planned<Infallible>>, HashSet<usize>) {
        let prefix = &self.place.prefix;
        let files: Vec<String> = own.iter().map(|file| format!("{prefix}{file}")).collect();
        let history = || {
            self.checkout
                .repo
                .as_ref()
                .map(|repo| git::removals(&repo.top))
                .unwrap_or_default()
        };
        let survey = Survey::new(rules, self.place.host, &self.file, &files, history);
        let (mut cases, mut shadowed) = (Vec::new(), HashSet::new());
        for line in rules.lines.iter().filter(|line| {
            survey.is_used(line) || line.pattern.trim_start_matches('/').starts_with(prefix)
        }) {
            let (winner, pattern) = (shadow(rules, line), &line.pattern);
            shadowed.extend(winner.map(|_| line.number));
            let drill = (self.drill(
                &format!("line[{pattern}]"),
                format!("The line for {pattern} has an effect"),
                Some(line.number),
            ))
            .stimulus(format!("a change to a path that matches {pattern}"))
            .reason("The last matching line wins, and an invalid line is skipped without a word.");
            cases.push(drill.known(survey.of(line, winner)));
        }
        (cases, shadowed)
    }

    /// Whether each of these paths, from the top of the repository, has an owner.
    pub(super) fn are_owned(
        &self,
        paths: impl Iterator<Item = Option<String>>,
    ) -> Vec<Option<bool>> {
        let rules = Rules::parse(
            &read_leniently(&self.checkout.root.join(&self.file)),
            self.place.host,
        );
        paths
            .map(|path| Some(rules.owning(&path?).is_some()))
            .collect()
    }

    fn required(
        &self,
        Protection {
            branch,
            needs_owners,
            location,
            ..
        }: &Protection,
    ) -> Planned<Infallible> {
        let observed = match needs_owners {
            true => Observed::sound(format!("{branch} requires it")),
            false => Observed::defect(format!(
                "{branch} does not require a review by code owners, so they are only asked"
            )),
        };
        (self.drill("required", "The owners must approve before a merge", None).at(location.clone()))
            .reason("Owners bind only when the branch requires their review.")
            .fix("Turn on \"Require review from Code Owners\" for the branch, and export its rules again.")
            .known(observed)
    }

    fn drill(&self, id: &str, name: impl Into<String>, line: Option<usize>) -> Drill {
        let location = line.map(|line| Location {
            file: self.file.clone(),
            line,
        });
        Drill::new(&self.name, id, FailureMode::ReviewBypassed, name)
            .fires(REVIEW)
            .at(location)
    }

    fn unusable(&self, why: String, fix: &str) -> Planned<Infallible> {
        self.drill("file", format!("{} reads the file", self.place.host), None)
            .reason("No review is requested from a file that cannot be used.")
            .fix(fix)
            .known(Observed::defect(why))
    }

    fn unused_file(&self, unused: &str) -> Planned<Infallible> {
        self.drill(
            &format!("unused-file[{unused}]"),
            format!("{} reads {unused}", self.place.host),
            None,
        )
        .severity(Severity::Warning)
        .reason("Only one CODEOWNERS file counts.")
        .fix(format!("Move its lines into {}, and delete it.", self.file))
        .known(Observed::defect(format!(
            "{} comes first, so {unused} is never read",
            self.file
        )))
    }

    /// GitHub does not document what it makes of these, so they only warn.
    fn encoding_case(&self, text: &Text, lines: &[Line]) -> Option<Planned<Infallible>> {
        let doubt = if text.saved.with_bare_cr {
            "a line ends in a carriage return alone, which GitHub may not take for its end"
        } else if text.saved.with_mark && lines.first()?.number == 1 {
            "a byte order mark comes before the first pattern, and GitHub may take it for part of that"
        } else {
            return None;
        };
        let drill = (self.drill("encoding", "GitHub reads the lines as they look", Some(1)))
            .severity(Severity::Warning)
            .reason("A line that is misread is skipped without a word.")
            .fix("Save the file as UTF-8 without a byte order mark, with LF or CRLF.");
        Some(drill.known(Observed::defect(doubt)))
    }

    fn hazard_case(
        &self,
        hazard: &Hazard,
        review: &Review,
        mut paths: Vec<String>,
    ) -> Option<Planned<Infallible>> {
        // A line that names a hazard's path shows that it matters here, even before the file exists.
        for example in &hazard.paths.examples {
            if review.naming(example).next().is_some() && !paths.contains(example) {
                paths.push(example.clone());
            }
        }
        let line = review.owning(paths.first()?).map_or(1, |line| line.number);
        let name = format!("A change to {} needs its owners", hazard.name);
        let drill = (self.drill(&format!("hazard[{}]", hazard.id), name, Some(line)))
            .hazard(&hazard.id)
            .severity(self.claims.severity(hazard))
            .stimulus(format!("a change to each of {}", some_of(&paths, 12)))
            .reason(&hazard.reason);
        Some(drill.known(review.of(hazard, &paths)))
    }
}
