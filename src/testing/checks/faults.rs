//! Edits a project's source files so that one sort of check must reject them.
//!
//! Every fault still parses, because a syntax error fails any check and so proves none.
//!
//! Such an edit is a *fault*, and its *twin* is a harmless edit that the check must accept. A
//! *mutant* is one small planted bug, and its *operator* is the rule that made it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::CheckKind;
use super::catalogue::CATALOGUE;
use crate::config::text::read_leniently;
use crate::host::checkout::Checkout;
use crate::mutate::classify::{self, MAX_SOURCE_BYTES};
use crate::mutate::{Language, Mutant, Source, combine, emptying, probes};

/// The mutation operators to try first, because they seldom make a loop endless.
const SAFE_OPERATORS: &[&str] = &["equality-flip", "boundary-shift", "boolean-return-flip"];
const OTHER_OPERATORS: &[&str] = &[
    "arithmetic-swap",
    "and-or-swap",
    "dropped-negation",
    "changed-number",
];
const MAX_MUTANTS_PER_FILE: usize = 20;
const MAX_FILES: usize = 400;
/// Every formatter removes these from the end of a file, and no other check objects to them.
const BLANK_LINES: &str = "\n\n\n\n";

/// The content of files, by their paths from the root.
type Files = BTreeMap<String, String>;

/// Two versions of the same change.
#[derive(Default)]
pub struct Pair {
    /// The edited files that the check must reject.
    pub fault: Files,
    /// Harmless edits that the check must accept.
    pub twin: Files,
}

/// Whether a path is the product's own code, in one of these languages. An empty list allows any
/// language.
pub fn is_source(path: &str, languages: &[&str]) -> bool {
    is_written_in(path, languages) && classify::skip_reason_by_path(path).is_none()
}

/// Whether a path has the extension of one of these languages. An empty list allows any that we
/// know.
fn is_written_in(path: &str, languages: &[impl AsRef<str>]) -> bool {
    let Some(language) = Language::by_extension(path) else {
        return false;
    };
    languages.is_empty() || languages.iter().any(|name| name.as_ref() == language.name)
}

/// Reads the project's files that `is_wanted` accepts. Of too many, it takes an evenly spaced
/// sample.
pub fn sources(checkout: &Checkout, is_wanted: impl Fn(&str) -> bool) -> Result<Files> {
    let paths: Vec<&String> = checkout
        .files()?
        .iter()
        .filter(|path| is_wanted(path) && is_small_file(&checkout.root.join(path)))
        .collect();
    let step = paths.len().div_ceil(MAX_FILES).max(1);
    Ok(paths
        .into_iter()
        .step_by(step)
        .map(|path| (path.clone(), read_leniently(&checkout.root.join(path))))
        .collect())
}

/// Whether the path is a regular file, and not a link, of at most [`MAX_SOURCE_BYTES`].
fn is_small_file(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_SOURCE_BYTES)
}

/// Returns the faults, with their twins, to try in turn on one sort of check. Each edits every one
/// of the sources that it fits.
pub fn pairs(sort: CheckKind, sources: &Files) -> Vec<Pair> {
    let mut pairs = match sort {
        CheckKind::Tests => pairs_for_tests(sources),
        CheckKind::Format => vec![Pair {
            fault: with_appended(sources, &[], BLANK_LINES),
            twin: Files::new(),
        }],
        CheckKind::Lint | CheckKind::Types | CheckKind::Secrets => {
            pairs_from_catalogue(sort, sources)
        }
    };
    pairs.retain(|pair| !pair.fault.is_empty());
    pairs
}

/// Returns a pair for each built-in snippet of this sort, made by appending it to the sources.
fn pairs_from_catalogue(sort: CheckKind, sources: &Files) -> Vec<Pair> {
    CATALOGUE
        .snippets
        .iter()
        .filter(|snippet| snippet.sort == sort)
        .map(|snippet| Pair {
            fault: with_appended(sources, &snippet.languages, &snippet.fault),
            twin: with_appended(sources, &snippet.languages, &snippet.twin),
        })
        .collect()
}

/// Returns the sources in these languages with `lines` added at their end.
fn with_appended(sources: &Files, languages: &[String], lines: &str) -> Files {
    let mut edited = Files::new();
    for (path, text) in sources {
        // The lines must start on a line of their own, and a TypeScript declaration file allows no statements.
        if is_written_in(path, languages) && text.ends_with('\n') && !path.ends_with(".d.ts") {
            edited.insert(path.clone(), format!("{text}{lines}"));
        }
    }
    edited
}

/// Returns up to two sets of small bugs and, as a last resort, functions that return at once.
fn pairs_for_tests(sources: &Files) -> Vec<Pair> {
    let mutants_by_file: Vec<Vec<Mutant>> = sources
        .iter()
        .filter_map(|(path, text)| mutants_of(path, text))
        .collect();

    let mut pairs = Vec::new();
    pairs.extend(pair_with_bugs(&mutants_by_file, SAFE_OPERATORS));
    pairs.extend(pair_with_bugs(&mutants_by_file, OTHER_OPERATORS));
    pairs.push(pair_with_early_returns(sources));
    pairs
}

/// Returns every mutant of a file, or `None` if its language is unknown or it cannot be parsed.
fn mutants_of(path: &str, text: &str) -> Option<Vec<Mutant>> {
    let language = Language::by_extension(path)?;
    let is_conditionally_built = false;
    let source = Source::parse(
        path,
        text.as_bytes().to_vec(),
        language,
        is_conditionally_built,
        |_| true,
    )?;
    Some(Arc::new(source).mutants().collect())
}

/// Applies many mutants of these operators at once. In each file, the twin adds a comment at the
/// first of them.
fn pair_with_bugs(mutants_by_file: &[Vec<Mutant>], operators: &[&str]) -> Option<Pair> {
    let mut chosen = Vec::new();
    for mutants in mutants_by_file {
        let matching = mutants
            .iter()
            .filter(|mutant| operators.contains(&mutant.operator().name()));
        chosen.extend(matching.take(MAX_MUTANTS_PER_FILE));
    }

    // Mutants on one line could overlap, so only the first group that shares no line is used.
    let compatible = combine::rounds(&chosen).into_iter().next()?;
    let commented = combine::by_file(&compatible)
        .into_iter()
        .map(|(path, mutants)| (path.to_owned(), probes::placebo(mutants[0])));
    Some(Pair {
        fault: as_text(combine::applied_together(&compatible)),
        twin: as_text(commented),
    })
}

/// Makes functions return at once, in the languages that allow it. The twin adds a comment to the
/// same files.
fn pair_with_early_returns(sources: &Files) -> Pair {
    let mut pair = Pair::default();
    for (path, text) in sources {
        if let Some(language) = Language::by_extension(path)
            && let Some(emptied) = emptying::empty_functions(text, language)
        {
            let commented = format!("{}\n{} Checked.\n", text.trim_end(), language.comment);
            pair.fault.insert(path.clone(), emptied);
            pair.twin.insert(path.clone(), commented);
        }
    }
    pair
}

/// Converts edited files from bytes to text, replacing any invalid UTF-8.
fn as_text(edits: impl IntoIterator<Item = (String, Vec<u8>)>) -> Files {
    edits
        .into_iter()
        .map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned()))
        .collect()
}
