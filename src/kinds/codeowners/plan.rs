//! Lists the drills for a CODEOWNERS file. Nothing has to run, so each drill is planned together with its result.
//!
//! A *drill* is one question with the answer that is expected. A *hazard* is a named danger, here a
//! set of paths whose changes need a review.

use std::collections::HashSet;
use std::convert::Infallible;

use anyhow::Result;

use super::Codeowners;
use super::lines::{LineChecker, Removals, shadowing};
use super::review::{OWNERS_REVIEW, Review};
use super::rules::Rules;
use crate::config::text::Text;
use crate::drill::{
    Drill, FailureMode, Location, Observed, Planned, Severity, number_duplicate_ids,
};
use crate::hazards::Hazard;
use crate::host::{git, side_by_side};
use crate::kinds::protection::Protection;
use crate::text::spelling::some_of;

/// GitHub does not load a CODEOWNERS file that is larger than this.
const MAX_FILE_MIB: u64 = 3;
/// How many of a hazard's paths its drill lists.
const MAX_PATHS_LISTED: usize = 12;

/// A drill whose result is known, so that there is never an input to run it on.
type KnownDrill = Planned<Infallible>;

/// Why the host cannot use the CODEOWNERS file at all.
struct UnusableFile {
    problem: String,
    fix: String,
}

/// The drills for the lines of the file.
#[derive(Default)]
struct LineDrills {
    drills: Vec<KnownDrill>,
    /// The numbers of the lines whose paths later lines give to other owners.
    shadowed_lines: HashSet<usize>,
}

impl Codeowners {
    /// Returns all the drills with their results. If the file cannot be used, the only drill is the one that says so.
    pub(super) fn planned_drills(&self) -> Result<Vec<KnownDrill>> {
        let text = match self.read_file() {
            Ok(text) => text,
            Err(unusable) => return Ok(vec![self.plan_unusable_file(unusable)]),
        };
        let rules = Rules::parse(&text.content, self.placement.host);
        let project_files = self.checkout.files()?;

        // In a large repository each of these is a pass over all its files, so they run side by side.
        let (paths_by_hazard, line_drills) = side_by_side(
            || self.paths_by_hazard(project_files),
            || self.plan_lines(&rules, project_files),
        );
        let mut plan = line_drills.drills;

        let review = Review {
            rules: &rules,
            file: &self.file,
            prefix: &self.placement.prefix,
            shadowed_lines: &line_drills.shadowed_lines,
        };
        for (hazard, paths) in self.hazards.iter().zip(paths_by_hazard) {
            plan.extend(self.plan_hazard(hazard, paths, &review));
        }

        plan.extend(self.plan_encoding(&text, &rules));
        let unused_files = self
            .placement
            .files_at_top
            .iter()
            .skip(1)
            .chain(&self.placement.misplaced_files);
        plan.extend(unused_files.map(|file| self.plan_unused_file(file)));
        if let Some(protection) = &self.protection {
            plan.push(self.plan_required_review(protection));
        }
        number_duplicate_ids(&mut plan);
        Ok(plan)
    }

    /// Reads the CODEOWNERS file, or says why the host cannot use it, as when it is missing,
    /// misplaced, too large or in UTF-16.
    fn read_file(&self) -> Result<Text, UnusableFile> {
        let error = match Text::read(
            &self.checkout.root.join(&self.file),
            &self.file,
            MAX_FILE_MIB,
        ) {
            Ok(text) if text.saved.as_utf16 => {
                return Err(UnusableFile {
                    problem: format!("{} is UTF-16", self.file),
                    fix: "Save it as UTF-8.".to_owned(),
                });
            }
            Ok(text) => return Ok(text),
            Err(error) => error,
        };

        if self.placement.files_at_top.is_empty()
            && let Some(misplaced) = self.placement.misplaced_files.first()
        {
            return Err(UnusableFile {
                problem: format!(
                    "{misplaced} is never read, because it is not at the top of the repository"
                ),
                fix: format!(
                    "Move it to {}, and start its paths with /{}.",
                    self.file, self.placement.prefix
                ),
            });
        }
        Err(UnusableFile {
            problem: format!("{error:#}"),
            fix: "Add or fix the file.".to_owned(),
        })
    }

    /// Returns the project's dangerous paths for each hazard, in the order of the hazards.
    fn paths_by_hazard(&self, project_files: &[String]) -> Vec<Vec<String>> {
        self.hazards
            .iter()
            .map(|hazard| hazard.paths_in(project_files, self.claims.includes(hazard)))
            .collect()
    }

    /// Plans a drill for each line. For a project in a subfolder, the lines for other projects are left out.
    fn plan_lines(&self, rules: &Rules, project_files: &[String]) -> LineDrills {
        let prefix = &self.placement.prefix;
        let files: Vec<String> = project_files
            .iter()
            .map(|file| format!("{prefix}{file}"))
            .collect();
        let read_removals = || self.read_removals();
        let checker = LineChecker::new(
            rules,
            self.placement.host,
            &self.file,
            &files,
            &read_removals,
        );

        let mut planned = LineDrills::default();
        for line in &rules.lines {
            let pattern = &line.pattern;
            let is_for_project = checker.matches_any_file(line)
                || pattern.trim_start_matches('/').starts_with(prefix);
            if !is_for_project {
                continue;
            }

            let shadowed_by = shadowing::shadowing_line(rules, line);
            if shadowed_by.is_some() {
                planned.shadowed_lines.insert(line.number);
            }
            let drill = self
                .drill(
                    &format!("line[{pattern}]"),
                    format!("The line for {pattern} has an effect"),
                )
                .at(Some(self.locate(line.number)))
                .stimulus(format!("a change to a path that matches {pattern}"))
                .reason("The last matching line wins, and an invalid line is silently skipped.");
            planned
                .drills
                .push(drill.known(checker.judge(line, shadowed_by)));
        }
        planned
    }

    /// Asks git which files were moved or deleted. Outside a repository there are none.
    fn read_removals(&self) -> Removals {
        match &self.checkout.repo {
            Some(repo) => git::removals(&repo.top),
            None => Removals::new(),
        }
    }

    /// Plans the drill for a hazard, unless none of its paths matters in this project.
    fn plan_hazard(
        &self,
        hazard: &Hazard,
        mut paths: Vec<String>,
        review: &Review,
    ) -> Option<KnownDrill> {
        // A line that names a hazard's path shows that it matters here, even before the file exists.
        for example in &hazard.paths.examples {
            if review.specific_lines(example).next().is_some() && !paths.contains(example) {
                paths.push(example.clone());
            }
        }

        let line_number = review
            .owning_line(paths.first()?)
            .map_or(1, |line| line.number);
        let drill = self
            .drill(
                &format!("hazard[{}]", hazard.id),
                format!("A change to {} needs its owners", hazard.name),
            )
            .at(Some(self.locate(line_number)))
            .hazard(&hazard.id)
            .severity(self.claims.severity(hazard))
            .stimulus(format!(
                "a change to each of {}",
                some_of(&paths, MAX_PATHS_LISTED)
            ))
            .reason(&hazard.reason);
        Some(drill.known(review.judge(hazard, &paths)))
    }

    /// Plans a drill if the file is saved in a way that GitHub may misread. GitHub does not document what it makes of
    /// these, so the drill only warns.
    fn plan_encoding(&self, text: &Text, rules: &Rules) -> Option<KnownDrill> {
        let starts_with_pattern = rules.lines.first().is_some_and(|line| line.number == 1);
        let problem = if text.saved.with_bare_cr {
            "a line ends in a carriage return alone, which GitHub may not take for its end"
        } else if text.saved.with_bom && starts_with_pattern {
            "a byte order mark comes before the first pattern, and GitHub may take it for part of that"
        } else {
            return None;
        };
        let drill = self
            .drill("encoding", "GitHub reads the lines as they look")
            .at(Some(self.locate(1)))
            .severity(Severity::Warning)
            .reason("A line that is misread is silently skipped.")
            .fix("Save the file as UTF-8 without a byte order mark, with LF or CRLF.");
        Some(drill.known(Observed::defect(problem)))
    }

    /// Plans the failed drill that says why the host cannot use the file.
    fn plan_unusable_file(&self, unusable: UnusableFile) -> KnownDrill {
        self.drill("file", format!("{} reads the file", self.placement.host))
            .reason("No review is requested from a file that cannot be used.")
            .fix(unusable.fix)
            .known(Observed::defect(unusable.problem))
    }

    /// Plans the warning about a second CODEOWNERS file, which the host never reads.
    fn plan_unused_file(&self, unused: &str) -> KnownDrill {
        let actual = format!("{} comes first, so {unused} is never read", self.file);
        self.drill(
            &format!("unused-file[{unused}]"),
            format!("{} reads {unused}", self.placement.host),
        )
        .severity(Severity::Warning)
        .reason("Only one CODEOWNERS file counts.")
        .fix(format!("Move its lines into {}, and delete it.", self.file))
        .known(Observed::defect(actual))
    }

    /// Plans the drill that asks whether the branch requires the owners' approval. By default GitHub only requests it.
    fn plan_required_review(&self, protection: &Protection) -> KnownDrill {
        let branch = &protection.branch;
        let observed = if protection.requires_code_owners {
            Observed::sound(format!("{branch} requires a review by code owners"))
        } else {
            Observed::defect(format!(
                "{branch} does not require a review by code owners, so they are only asked"
            ))
        };
        self.drill("required", "The owners must approve before a merge")
            .at(protection.location.clone())
            .reason("The owners can block a merge only if the branch requires their review.")
            .fix("Turn on \"Require review from Code Owners\" for the branch, and export its rules again.")
            .known(observed)
    }

    /// Starts a drill that belongs to this guardrail.
    fn drill(&self, id: &str, name: impl Into<String>) -> Drill {
        Drill::new(&self.name, id, FailureMode::ReviewBypassed, name).fires(OWNERS_REVIEW)
    }

    /// Returns the location of a line of the CODEOWNERS file.
    fn locate(&self, line: usize) -> Location {
        Location {
            file: self.file.clone(),
            line,
        }
    }
}
