//! Whether each line has the effect that it looks to have.

use std::cell::{LazyCell, OnceCell};

use foldhash::HashMap;

use super::rules::{Host, Line, Rules, decider};
use crate::drill::repair::Change;
use crate::drill::{Concern, Observed, Response, Severity};
use crate::glob::is_inner_path;

/// Paths that history shows to be gone, each with where it went, if it was only moved.
pub type Removals = Vec<(String, Option<String>)>;

/// What became of the files that one line matches.
#[derive(Clone, Copy)]
enum Use<'a> {
    /// All so far went to this later line's owners.
    Taken(&'a Line),
    Kept,
}

pub struct Survey<'a, History: FnOnce() -> Removals> {
    rules: &'a Rules,
    host: Host,
    file: &'a str,
    /// From the top of the repository, and sorted.
    files: &'a [String],
    /// By the line's number.
    uses: HashMap<usize, Use<'a>>,
    removals: LazyCell<Removals, History>,
    /// The files and folders that have the name of a line's fixed part, by that name in lower case.
    by_name: OnceCell<HashMap<String, Vec<&'a str>>>,
}

pub fn shadow_cause(winner: &Line) -> String {
    format!("{} shadows earlier lines", winner.pattern)
}

/// `what` says which paths go, with its verb.
fn shadowed(line: &Line, winner: &Line, what: &str) -> Observed {
    let Line {
        number, pattern, ..
    } = winner;
    let actual = format!(
        "line {number} ({pattern}) shadows line {}: {what} to {} only",
        line.number,
        winner.owned_by()
    );
    let top = if winner.section == 0 {
        "to the top"
    } else {
        "to the top of its section"
    };
    let place = if winner.is_catch_all() {
        top.to_owned()
    } else {
        format!("above line {}", line.number)
    };
    let fix = match *pattern == line.pattern {
        true => format!(
            "Name the owners of lines {} and {number} on one line.",
            line.number
        ),
        false => format!("Move line {number} ({pattern}) {place}."),
    };
    Observed::defect(actual)
        .fix(fix)
        .cause(shadow_cause(winner))
}

/// The later line that takes all paths from this one and gives them to others.
pub fn shadow<'a>(rules: &'a Rules, line: &Line) -> Option<&'a Line> {
    let taken = |path: String| {
        rules
            .deciding(line.section, &path)
            .filter(|winner| !line.is_kept_by(winner))
    };
    let mut paths = line.samples();
    let first = taken(paths.next()?)?;
    paths.all(|path| taken(path).is_some()).then_some(first)
}

fn own_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn by_name<'a>(rules: &Rules, files: &'a [String]) -> HashMap<String, Vec<&'a str>> {
    let names = rules
        .lines
        .iter()
        .map(|line| (own_name(fixed_part(line)).to_ascii_lowercase(), Vec::new()));
    let (mut by_name, mut name): (HashMap<_, _>, _) = (names.collect(), String::new());
    for path in files.iter().flat_map(|file| {
        file.match_indices('/')
            .map(|(at, _)| &file[..at])
            .chain([file.as_str()])
    }) {
        own_name(path).clone_into(&mut name);
        name.make_ascii_lowercase();
        if let Some(known) = by_name
            .get_mut(&name)
            .filter(|known| known.last() != Some(&path))
        {
            known.push(path);
        }
    }
    by_name
}

/// The pattern up to its first wildcard, in whole names.
fn fixed_part(line: &Line) -> &str {
    crate::text::pattern!(r"^[^*?\\]+(/|$)")
        .find(&line.pattern)
        .map_or("", |part| part.as_str().trim_matches('/'))
}

impl<'a, History: FnOnce() -> Removals> Survey<'a, History> {
    pub fn new(
        rules: &'a Rules,
        host: Host,
        file: &'a str,
        files: &'a [String],
        history: History,
    ) -> Self {
        let mut uses = HashMap::default();
        for matching in files.iter().map(|file| rules.matching(file)) {
            for line in &matching {
                match decider(&matching, line.section).filter(|winner| !line.is_kept_by(winner)) {
                    Some(winner) => drop(uses.entry(line.number).or_insert(Use::Taken(winner))),
                    None => drop(uses.insert(line.number, Use::Kept)),
                }
            }
        }
        Self {
            rules,
            host,
            file,
            files,
            uses,
            removals: LazyCell::new(history),
            by_name: OnceCell::new(),
        }
    }

    pub fn is_used(&self, line: &Line) -> bool {
        self.uses.contains_key(&line.number)
    }

    /// `winner` is the line that shadows it.
    pub fn of(&self, line: &Line, winner: Option<&Line>) -> Observed {
        if let Some(defect) = line.defect() {
            return Observed::defect(format!("{} skips this invalid line: {defect}", self.host))
                .fix("Correct the line, or remove it.");
        } else if line.samples().next().is_none() {
            return Observed::defect("the pattern can match no path")
                .fix("Write the path from the top of the repository, without `.` or `..`.");
        } else if let Some(winner) = winner {
            return shadowed(line, winner, "its paths go");
        }
        let defect = match self.uses.get(&line.number) {
            _ if line.owners.is_empty() || line.is_catch_all() => None,
            Some(Use::Taken(winner)) => Some(shadowed(
                line,
                winner,
                "every file that it matches today goes",
            )),
            Some(Use::Kept) => self.shallow(line),
            None => self
                .shallow(line)
                .or_else(|| self.miswritten(line))
                .or_else(|| self.stale(line)),
        };
        let owned = line.samples().find(|path| {
            self.rules
                .owning(path)
                .is_some_and(|winner| winner.number == line.number)
        });
        let observed = defect.map_or_else(
            || Observed::sound(format!("goes to {}", line.owned_by())),
            |it| it.severity(Severity::Warning),
        );
        observed.spellings(owned.map(|path| (path, Response::Stopped)))
    }

    fn rewording(&self, line: &Line, observed: Observed, pattern: &str) -> Observed {
        let written = |pattern: &str| pattern.replace(' ', "\\ ");
        let repair = vec![
            Change::replacing(
                Some(line.number),
                &written(&line.pattern),
                &written(pattern),
            )
            .to(self.file),
        ];
        let headline = observed.actual.clone();
        observed
            .headline(headline)
            .concern(Concern::Broken)
            .fix(format!("Write `{pattern}`."))
            .repairs([repair])
    }

    fn below(&self, folder: &str) -> impl Iterator<Item = &'a String> {
        let start = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        self.files[self.files.partition_point(|file| *file < start)..]
            .iter()
            .take_while(move |file| file.starts_with(&start))
    }

    /// A line for a folder that leaves what is deeper in it to nobody.
    fn shallow(&self, line: &Line) -> Option<Observed> {
        let folder = fixed_part(line);
        let is_star = line
            .pattern
            .strip_suffix("/*")
            .is_some_and(|rest| rest.trim_start_matches('/') == folder);
        let is_bare = self.host == Host::GitLab
            && !folder.is_empty()
            && line.pattern.trim_start_matches('/') == folder;
        let mut below = self.below(folder).take_while(|_| is_star || is_bare);
        let open = below.find(|file| {
            !line.matches(file)
                && self
                    .rules
                    .matching(file)
                    .iter()
                    .all(|other| other.is_catch_all() && is_bare)
        })?;
        let actual = format!(
            "`{}` does not match {open}, which is deeper in the folder",
            line.pattern
        );
        let whole = if folder.is_empty() {
            "*".to_owned()
        } else {
            format!("/{folder}/")
        };
        Some(
            self.rewording(line, Observed::defect(actual), &whole)
                .concern(Concern::Leaky)
                .example(format!("a change to {open}")),
        )
    }

    fn namesakes(&self, path: &str) -> impl Iterator<Item = &'a str> {
        self.by_name
            .get_or_init(|| by_name(self.rules, self.files))
            .get(&own_name(path).to_ascii_lowercase())
            .into_iter()
            .flatten()
            .copied()
    }

    /// A line that matches nothing, for its braces or for the case of its letters.
    fn miswritten(&self, line: &Line) -> Option<Observed> {
        if self.host == Host::GitHub && crate::text::pattern!(r"\{.*,.*\}").is_match(&line.pattern)
        {
            let observed = Observed::defect(format!(
                "`{}` matches no file, because braces are not expanded",
                line.pattern
            ));
            return Some(
                observed
                    .concern(Concern::Broken)
                    .fix("Write a line for each alternative."),
            );
        }
        let written = fixed_part(line);
        let real = self
            .namesakes(written)
            .find(|path| *path != written && path.eq_ignore_ascii_case(written))?;
        let observed = Observed::defect(format!(
            "`{}` does not match {real}, because case matters",
            line.pattern
        ));
        Some(self.rewording(line, observed, &line.pattern.replacen(written, real, 1)))
    }

    /// A line for files that were moved or deleted. One for files that may yet come is in order.
    fn stale(&self, line: &Line) -> Option<Observed> {
        let old = fixed_part(line);
        let mut gone = self
            .removals
            .iter()
            .filter(|(path, _)| path.starts_with(old) && line.matches(path))
            .peekable();
        let has_matched = gone.peek().is_some();
        let by_history =
            gone.find_map(|(path, new)| new.as_ref()?.strip_suffix(&path[old.len()..]));
        let exists = |path: &&str| {
            self.below(path).next().is_some()
                || self
                    .files
                    .binary_search_by(|file| file.as_str().cmp(path))
                    .is_ok()
        };
        let mut namesakes = self.namesakes(old).filter(|path| {
            *path != old
                && (has_matched
                    || path.ends_with(&format!("/{old}"))
                    || old.ends_with(&format!("/{path}")))
        });
        let by_name = namesakes.next().filter(|_| namesakes.next().is_none());
        let new = by_history
            .filter(|path| !old.is_empty() && is_inner_path(path))
            .filter(exists)
            .or(by_name);
        let goes_to_others = |new: &&str| {
            let first = self.below(new).next().map_or(*new, String::as_str);
            self.rules
                .deciding(line.section, first)
                .is_none_or(|now| !line.is_kept_by(now))
        };
        let actual = format!("`{}` matches no file any more", line.pattern);
        match new.filter(goes_to_others) {
            Some(new) => {
                let pattern = format!(
                    "/{new}{}",
                    &line.pattern.trim_start_matches('/')[old.len()..]
                );
                Some(self.rewording(
                    line,
                    Observed::defect(format!("{actual}; {old} has probably moved to {new}")),
                    &pattern,
                ))
            }
            None => has_matched.then(|| {
                Observed::defect(actual)
                    .concern(Concern::Minor)
                    .cause("lines for deleted files")
                    .fix("Remove the line.")
            }),
        }
    }
}
