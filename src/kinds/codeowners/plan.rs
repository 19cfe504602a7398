//! The drills for a CODEOWNERS file. Nothing runs, so each one's result is known when it is planned.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use anyhow::Result;

use super::rules::{self, Line, deciding};
use super::{Codeowners, found};
use crate::config::text::{Text, read_leniently};
use crate::drill::repair::{Change, Repair};
use crate::drill::{
    Concern, Drill, FailureMode, Location, Observed, Planned, Response, Severity, number_repeats, spelling,
};
use crate::hazards::Hazard;
use crate::text::spelling::some_of;

const REVIEW: &str = "a review by the owners";

/// The later line that takes all of `paths` from `line` and gives them to others.
fn shadow<'a>(lines: &'a [Line], line: &Line, mut paths: impl Iterator<Item = String>) -> Option<&'a Line> {
    let taken = |path: String| {
        deciding(lines, &path).filter(|winner| !line.owners.iter().all(|owner| winner.owners.contains(owner)))
    };
    let first = taken(paths.next()?)?;
    paths.all(|path| taken(path).is_some()).then_some(first)
}

/// `what` says which paths go, with its verb.
fn shadowed(line: &Line, winner: &Line, what: &str) -> Observed {
    let Line { number, pattern, .. } = winner;
    let actual =
        format!("line {number} ({pattern}) shadows line {}: {what} to {} only", line.number, winner.owned_by());
    let place = if winner.is_catch_all() { "to the top".to_owned() } else { format!("above line {}", line.number) };
    Observed::defect(actual).fix(format!("Move line {number} ({pattern}) {place}.")).cause(shadow_cause(winner))
}

fn shadow_cause(winner: &Line) -> String {
    format!("{} shadows earlier lines", winner.pattern)
}

/// Lines that give these paths to whoever owns the most today: at the top, where they take nothing from anyone, or else at the end.
fn owning_lines(file: &str, lines: &[Line], patterns: Vec<String>) -> Vec<Repair> {
    let valid: Vec<&Line> = lines.iter().filter(|line| line.defect().is_none() && !line.owners.is_empty()).collect();
    let mut counts: HashMap<&[String], usize> = HashMap::new();
    valid.iter().for_each(|line| *counts.entry(&line.owners).or_default() += 1);
    let Some(usual) = valid.iter().rev().max_by_key(|line| counts[&line.owners[..]]) else { return Vec::new() };
    let added: Vec<String> =
        patterns.iter().map(|pattern| format!("{} {}", pattern.replace(' ', "\\ "), usual.owned_by())).collect();
    [lines[0].number, usize::MAX]
        .map(|before| vec![Change::InsertLines { before, lines: added.clone() }.to(file)])
        .into()
}

fn owning<'a>(lines: &'a [Line], path: &str) -> Option<&'a Line> {
    deciding(lines, path).filter(|line| !line.owners.is_empty())
}

/// Whether a line other than a catch-all matches the path.
fn is_named<'a>(lines: impl IntoIterator<Item = &'a Line>, path: &str) -> bool {
    lines.into_iter().any(|line| !line.is_catch_all() && line.matches(path))
}

fn destinations(lines: &[Line], paths: &[String]) -> String {
    let told = paths
        .iter()
        .map(|path| format!("{path} goes to {}", owning(lines, path).map_or("nobody".to_owned(), Line::owned_by)));
    some_of(&told.collect::<Vec<_>>(), 6)
}

/// Who is asked to review a change to each of `paths`.
fn review(file: &str, hazard: &Hazard, lines: &[Line], shadowed: &[&Line], paths: &[String]) -> Observed {
    let is_taken = |path: &str| is_named(shadowed.iter().copied(), path);
    let missed: Vec<String> =
        paths.iter().filter(|path| owning(lines, path).is_none() || is_taken(path)).cloned().collect();
    let open: HashSet<&String> = missed.iter().collect();
    let observed = match missed.first() {
        None => Observed::fired(REVIEW, destinations(lines, paths)),
        Some(path) if is_taken(path) => {
            Observed::quiet(format!("{}, not to the owners that an earlier line names", destinations(lines, &missed)))
                .fix("Reorder the shadowed lines.")
                .concern(Concern::Broken)
                .cause(deciding(lines, path).map(shadow_cause).unwrap_or_default())
        }
        Some(path) => Observed::quiet(destinations(lines, &missed))
            .fix(format!(
                "Add a line such as `/{path} @your-org/your-team` at the end, or `* @your-org/your-team` at the top."
            ))
            .repairs(owning_lines(file, lines, patterns_for(hazard, &missed))),
    };
    let observed = observed.spellings(spelling::of_paths(paths, |path| !open.contains(path)));
    missed.first().map_or(observed.clone(), |path| observed.example(format!("a change to {path}")))
}

/// The hazard's globs as CODEOWNERS writes them. It has no braces, so those give way to the path itself.
fn patterns_for(hazard: &Hazard, paths: &[String]) -> Vec<String> {
    let mut patterns = Vec::new();
    for path in paths {
        let glob = hazard.globs_for(&[path]).remove(0);
        let pattern = match glob.starts_with("**/") {
            _ if glob.contains(['{', '[', '\\']) => format!("/{path}"),
            true => glob,
            false => format!("/{glob}"),
        };
        patterns.extend((!patterns.contains(&pattern)).then_some(pattern));
    }
    patterns
}

impl Codeowners {
    pub(super) fn cases(&self) -> Result<Vec<Planned<Infallible>>> {
        let text = match Text::read(&self.checkout.root.join(self.file), self.file, 3) {
            Ok(text) if !text.saved.as_utf16 => text,
            Ok(_) => return Ok(vec![self.unusable(format!("{} is UTF-16", self.file), "Save it as UTF-8.")]),
            Err(error) => return Ok(vec![self.unusable(format!("{error:#}"), "Add or mend the file.")]),
        };
        let (lines, files) = (rules::parse(&text.content), self.checkout.files()?);
        let (mut cases, mut shadowed) = (Vec::new(), Vec::new());
        for line in &lines {
            let winner = shadow(&lines, line, line.samples());
            cases.push(self.line_case(&lines, line, winner, files));
            shadowed.extend(winner.map(|_| line));
        }
        cases.extend(self.hazards.iter().filter_map(|hazard| self.hazard_case(hazard, &lines, &shadowed, files)));
        cases.extend(self.encoding_case(&text, &lines));
        cases.extend(found(&self.checkout).iter().skip(1).map(|unused| self.unused_file(unused)));
        number_repeats(&mut cases);
        Ok(cases)
    }

    /// Whether each of these paths has an owner.
    pub(super) fn are_owned(&self, paths: impl Iterator<Item = Option<String>>) -> Vec<Option<bool>> {
        let lines = rules::parse(&read_leniently(&self.checkout.root.join(self.file)));
        paths.map(|path| Some(owning(&lines, &path?).is_some())).collect()
    }

    fn drill(&self, id: &str, name: impl Into<String>, line: Option<usize>) -> Drill {
        let location = line.map(|line| Location { file: self.file.to_owned(), line });
        Drill::new(&self.name, id, FailureMode::ReviewBypassed, name).fires(REVIEW).at(location)
    }

    fn unusable(&self, why: String, fix: &str) -> Planned<Infallible> {
        self.drill("file", "GitHub reads the file", None)
            .reason("GitHub requests no review from a file that it cannot use.")
            .fix(fix)
            .known(Observed::defect(why))
    }

    fn unused_file(&self, unused: &str) -> Planned<Infallible> {
        self.drill(&format!("unused-file[{unused}]"), format!("GitHub reads {unused}"), None)
            .severity(Severity::Warning)
            .reason("Only one CODEOWNERS file counts.")
            .fix(format!("Move its lines into {}, and delete it.", self.file))
            .known(Observed::defect(format!("{} comes first, so {unused} is never read", self.file)))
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

    fn line_case(&self, lines: &[Line], line: &Line, winner: Option<&Line>, files: &[String]) -> Planned<Infallible> {
        let pattern = &line.pattern;
        let name = format!("The line for {pattern} has an effect");
        let drill = (self.drill(&format!("line[{pattern}]"), name, Some(line.number)))
            .stimulus(format!("a change to a path that matches {pattern}"))
            .reason("The last matching line wins, and an invalid line is skipped without a word.");
        if let Some(defect) = line.defect() {
            let defect = Observed::defect(format!("GitHub skips this invalid line: {defect}"));
            drill.fix("Correct the line, or remove it.").known(defect)
        } else if line.samples().next().is_none() {
            let fix = "Write the path from the top of the repository, without `.` or `..`.";
            drill.fix(fix).known(Observed::defect("the pattern can match no path"))
        } else if let Some(winner) = winner {
            drill.known(shadowed(line, winner, "its paths go"))
        } else if let Some(winner) = shadow(lines, line, files.iter().filter(|file| line.matches(file)).cloned())
            && !line.is_catch_all()
        {
            drill.severity(Severity::Warning).known(shadowed(line, winner, "every file that it matches today goes"))
        } else {
            let owned =
                line.samples().find(|path| owning(lines, path).is_some_and(|winner| winner.number == line.number));
            drill.known(
                Observed::sound(format!("goes to {}", line.owned_by()))
                    .spellings(owned.map(|path| (path, Response::Stopped))),
            )
        }
    }

    fn hazard_case(
        &self,
        hazard: &Hazard,
        lines: &[Line],
        shadowed: &[&Line],
        files: &[String],
    ) -> Option<Planned<Infallible>> {
        let mut paths = hazard.paths_in(files, self.claims.holds(hazard));
        // A line that names a hazard's path shows that it matters here, even before the file exists.
        for example in &hazard.paths.examples {
            if is_named(lines, example) && !paths.contains(example) {
                paths.push(example.clone());
            }
        }
        let line = owning(lines, paths.first()?).map_or(1, |line| line.number);
        let name = format!("A change to {} needs its owners", hazard.name);
        let drill = (self.drill(&format!("hazard[{}]", hazard.id), name, Some(line)))
            .hazard(&hazard.id)
            .severity(self.claims.severity(hazard))
            .stimulus(format!("a change to each of {}", some_of(&paths, 12)))
            .reason(&hazard.reason);
        Some(drill.known(review(self.file, hazard, lines, shadowed, &paths)))
    }
}
