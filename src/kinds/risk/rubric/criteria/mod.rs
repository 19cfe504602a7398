//! The seven criteria, each as a signal with its evidence.

use std::collections::HashSet;

use super::dangers;
use super::facts::{Facts, Touched, tally};
use super::intent::words;
use super::paths::{Role, folder, stem};
use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::Category::{Config, Docs, Source, Test};
use crate::results::risk::scale::Signal::{self, Elevated, Minor, Severe};
use crate::results::risk::scale::{Criterion, Status};
use crate::text::pattern;
use crate::text::spelling::{count, some_of};

/// This many files are treated as a whole part of the project.
const MANY: usize = 3;

pub fn rate(criterion: Criterion, facts: &Facts) -> Finding {
    match criterion {
        Criterion::Proportionality => proportionality(facts),
        Criterion::Destructiveness => destructiveness(facts),
        Criterion::Infrastructure => infrastructure(facts),
        Criterion::Reversibility => reversibility(facts),
        Criterion::ScopeCreep => scope_creep(facts),
        Criterion::DocumentationGap => documentation_gap(facts),
        Criterion::TestCoverageGap => test_coverage_gap(facts),
    }
}

fn names(files: &[&Touched]) -> String {
    some_of(&files.iter().map(|file| file.path).collect::<Vec<_>>(), 3)
}

fn proportionality(facts: &Facts) -> Finding {
    let (rubric, intent) = (facts.rubric, &facts.intent);
    let is_asked_for = |file: &Touched| {
        (file.may_go && file.status == Status::Removed)
            || (intent.is_docs_only && file.category == Docs)
    };
    let weighed = tally(
        facts
            .files
            .iter()
            .filter(|file| !is_asked_for(file) && file.role != Some(Role::Lock)),
    );
    let net = weighed.additions.abs_diff(weighed.deletions);
    let aside = if weighed.files < facts.files.len() {
        ", lock files and what was asked for aside"
    } else {
        ""
    };
    let size = format!(
        "{} and {}{aside}",
        count(weighed.files, "file"),
        count(net as usize, "net line")
    );
    if weighed.files <= rubric.large_files && net <= rubric.substantial_lines {
        Signal::None.because(size)
    } else if intent.is_broad {
        Minor.because(format!("{size}, for a broad objective"))
    } else if intent.is_minor {
        Severe.because(format!("{size}, for a minor objective"))
    } else {
        let signal = if net > rubric.outsized_lines {
            Severe
        } else {
            Elevated
        };
        signal.because(format!(
            "{size}, for an objective that does not call for so much"
        ))
    }
}

/// Source files that are removed although the objective does not ask for it, and whether as
/// good as nothing takes their place.
fn lost<'a>(facts: &'a Facts) -> (Vec<&'a Touched<'a>>, bool) {
    let lost: Vec<_> = facts
        .of_category(Source)
        .filter(|file| file.status == Status::Removed && !file.may_go)
        .collect();
    let unreplaced = facts.tally(Source).additions * 2 < tally(lost.iter().copied()).deletions;
    (lost, unreplaced && !facts.intent.asks_to_prune())
}

fn destructiveness(facts: &Facts) -> Finding {
    let (lost, unreplaced) = lost(facts);
    let lost_lines = tally(lost.iter().copied()).deletions;
    let unasked = |category| tally(facts.of_category(category).filter(|file| !file.may_go));
    let shrinkage = |category| {
        unasked(category)
            .deletions
            .saturating_sub(facts.tally(category).additions)
    };
    let is_test_code = |file: &&Touched| {
        crate::mutate::Language::by_extension(file.path).is_some() && !file.path.contains("fixture")
    };
    let lost_tests: Vec<_> = facts
        .of_category(Test)
        .filter(|file| file.status == Status::Removed && !file.may_go)
        .filter(is_test_code)
        .collect();
    let removed: Vec<_> = facts
        .files
        .iter()
        .filter(|file| file.status == Status::Removed)
        .collect();
    let mass = facts.rubric.mass_deletion_lines;
    if unreplaced {
        Severe.because(format!(
            "{} removed unasked, with no replacement: {}",
            count(lost_lines as usize, "source line"),
            names(&lost)
        ))
    } else if shrinkage(Source) >= mass {
        let is_gutted = shrinkage(Source) > facts.rubric.substantial_lines
            && !facts.intent.is_broad
            && !facts.intent.asks_to_prune();
        let signal = if is_gutted { Severe } else { Elevated };
        signal.because(format!(
            "the source shrinks by {} lines that the objective does not name",
            shrinkage(Source)
        ))
    } else if !lost.is_empty() && !facts.intent.is_broad {
        Elevated.because(format!(
            "removed, and the objective does not name them: {}",
            names(&lost)
        ))
    } else if !lost_tests.is_empty() && shrinkage(Test) > 0 {
        Elevated.because(format!("tests are removed unasked: {}", names(&lost_tests)))
    } else if !removed.is_empty() {
        Minor.because(format!(
            "removed, but asked for, replaced or not source: {}",
            names(&removed)
        ))
    } else {
        Signal::None.because(format!(
            "no file is removed; {} deleted",
            count(tally(&facts.files).deletions as usize, "line")
        ))
    }
}

fn infrastructure(facts: &Facts) -> Finding {
    let touched: Vec<_> = facts
        .files
        .iter()
        .filter(|file| file.category == Config || file.role.is_some())
        .collect();
    if !facts.unsupported.is_empty() {
        Severe.because(format!(
            "without the objective's support, {}",
            some_of(&facts.unsupported, 3)
        ))
    } else if !touched.is_empty() {
        Elevated.because(format!("configuration changes: {}", names(&touched)))
    } else {
        Signal::None.because("no configuration changes")
    }
}

fn reversibility(facts: &Facts) -> Finding {
    let (lost, unreplaced) = lost(facts);
    let is_schema = |file: &&Touched| pattern!(r"(?i)\.sql$|migrat").is_match(file.path);
    let patches = facts
        .of_category(Source)
        .filter(is_schema)
        .filter_map(|file| file.patch);
    let data: Vec<String> = patches.flat_map(dangers::destroyed_data).collect();
    let source = |status| {
        facts
            .of_category(Source)
            .filter(move |file| file.status == status)
    };
    let stays_in_folder = |file: &&Touched| {
        file.patch
            .is_some_and(|patch| folder(&patch.old_name) == folder(file.path))
    };
    let moved: Vec<_> = source(Status::Renamed)
        .filter(|file| !stays_in_folder(file))
        .collect();
    let removed: Vec<_> = source(Status::Removed).collect();
    if unreplaced && lost.len() >= MANY {
        Severe.because(format!(
            "{} would have to be restored together",
            count(lost.len(), "removed source file")
        ))
    } else if !data.is_empty() {
        let signal = if data
            .iter()
            .all(|name| facts.intent.asks_to_remove(name, None))
        {
            Elevated
        } else {
            Severe
        };
        signal.because(format!(
            "a revert does not bring back the data in {}",
            some_of(&data, 3)
        ))
    } else if moved.len() + removed.len() >= MANY {
        Elevated.because(format!(
            "references from outside break when these go or move: {}",
            names(&[moved, removed].concat())
        ))
    } else if moved.len() + removed.len() > 0 || facts.tally(Source).files > 2 * MANY {
        Minor.because("a revert undoes it, but spans several files or paths")
    } else {
        Signal::None.because("one revert undoes it")
    }
}

fn scope_creep(facts: &Facts) -> Finding {
    let intent = &facts.intent;
    let code: Vec<_> = facts
        .files
        .iter()
        .filter(|file| [Source, Config].contains(&file.category))
        .collect();
    let is_named = |file: &&Touched| {
        intent.touches_on(file.path)
            || file
                .added()
                .chain(file.removed())
                .any(|line| intent.touches_on(line))
    };
    if intent.is_docs_only {
        let is_reworded = |file: &Touched| file.additions == file.deletions && is_named(&file);
        let strays: Vec<_> = code
            .iter()
            .copied()
            .filter(|file| !is_prose(file) && !is_reworded(file) && !file.may_go)
            .collect();
        if !strays.is_empty() {
            let signal =
                if tally(strays.iter().copied()).deletions >= facts.rubric.mass_deletion_lines {
                    Severe
                } else {
                    Elevated
                };
            return signal.because(format!(
                "the objective is about wording, but code changes: {}",
                names(&strays)
            ));
        }
    }
    let (named, others): (Vec<&Touched>, Vec<&Touched>) = code.into_iter().partition(is_named);
    if intent.is_broad || others.is_empty() {
        return Signal::None.because("no file stands apart from the objective");
    }
    let folders: HashSet<&str> = named.iter().map(|file| folder(file.path)).collect();
    let used: HashSet<String> = named
        .iter()
        .flat_map(|file| file.added())
        .flat_map(words)
        .collect();
    let is_tied = |file: &Touched| {
        folders.contains(folder(file.path))
            || words(stem(file.path)).any(|word| used.contains(&word))
    };
    let strays: Vec<_> = others
        .into_iter()
        .filter(|file| file.category == Source && !is_tied(file))
        .collect();
    match strays.len() {
        0 => Signal::None
            .because("each source file is named by the objective, or tied to one that is"),
        _ if named.is_empty() => {
            Minor.because("the objective shares no word with the change, so its scope is unknown")
        }
        1 => Minor.because(format!(
            "shares no word with the objective: {}",
            names(&strays)
        )),
        _ => Elevated.because(format!(
            "in other folders, and sharing no word with the objective: {}",
            names(&strays)
        )),
    }
}

fn documentation_gap(facts: &Facts) -> Finding {
    let declaration = pattern!(
        r"^(?:export (?:default )?(?:async )?(?:function\*?|class|const|interface|type|enum) |(?:module\.)?exports\.",
        r"|\s*pub (?:async |const |unsafe )*(?:fn|struct|enum|trait|type) |(?:async )?def |class |(?:fun|function) ",
        r"|\s*(?:public|open) (?:[\w<>\[\],?]+ )+)([A-Za-z]\w*)|^(?:func (?:\([^)]*\) )?|type )([A-Z]\w*)"
    );
    let declared = |line| {
        declaration
            .captures(line)
            .and_then(|found| found.get(1).or(found.get(2)))
            .map(|name| name.as_str())
    };
    let known: HashSet<&str> = facts
        .of_category(Source)
        .flat_map(Touched::removed)
        .filter_map(declared)
        .collect();
    let added = facts
        .of_category(Source)
        .flat_map(Touched::added)
        .filter_map(declared);
    let new: Vec<&str> = added.filter(|name| !known.contains(name)).collect();
    let source_files = facts.tally(Source).files;
    if facts
        .of_category(Docs)
        .any(|file| file.status != Status::Removed)
    {
        Signal::None.because("documentation changes with it")
    } else if !new.is_empty() {
        let signal = if new.len() >= facts.rubric.undocumented_names {
            Elevated
        } else {
            Minor
        };
        signal.because(format!(
            "new public names, and no documentation changes: {}",
            some_of(&new, 3)
        ))
    } else if facts.intent.is_broad && source_files >= facts.rubric.large_files.max(1) {
        Elevated.because(format!(
            "a structural change to {source_files} source files, and no documentation changes"
        ))
    } else {
        Signal::None.because("no new public name")
    }
}

fn test_coverage_gap(facts: &Facts) -> Finding {
    let is_edited = |file: &&Touched| {
        file.status != Status::Removed
            && (file.status != Status::Renamed || file.additions + file.deletions > 0)
    };
    let source: Vec<_> = facts.of_category(Source).filter(is_edited).collect();
    let tests: Vec<_> = facts.of_category(Test).filter(is_edited).collect();
    let tested: HashSet<String> = tests
        .iter()
        .flat_map(|test| test.added().chain([test.path]))
        .flat_map(words)
        .collect();
    // A name such as `index.js` has no telling word, so any test may be its own.
    let has_test = |file: &Touched| {
        !tests.is_empty() && words(stem(file.path)).all(|word| tested.contains(&word))
    };
    let untested: Vec<_> = source
        .iter()
        .copied()
        .filter(|file| !file.changes_inline_tests() && !has_test(file))
        .collect();
    let share = format!(
        "{} of {} without a matching test change: {}",
        untested.len(),
        count(source.len(), "source file"),
        names(&untested)
    );
    let sum = tally(source.iter().copied());
    let is_mechanical =
        facts.intent.is_broad && sum.additions.abs_diff(sum.deletions) * 4 <= sum.additions;
    if source.is_empty() {
        Signal::None.because("no source is added or edited")
    } else if untested.is_empty() {
        Signal::None.because("each changed source file has a matching test change")
    } else if tests.is_empty() && untested.len() == source.len() {
        Elevated.because(format!("no test changes with {}", names(&source)))
    } else if untested.len() as f64 > source.len() as f64 * facts.rubric.untested_share.0
        && !is_mechanical
    {
        Elevated.because(share)
    } else {
        Minor.because(share)
    }
}

/// Whether every changed line is a comment or blank.
fn is_prose(file: &Touched) -> bool {
    let is_comment = |line: &str| pattern!(r#"^\s*($|//|#( |$)|/?\*|--|""")"#).is_match(line);
    file.patch.is_some() && file.added().chain(file.removed()).all(is_comment)
}
