//! A fault for a check of each sort. All of them parse, because a syntax error fails any check and proves none.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::Sort;
use super::catalogue::CATALOGUE;
use crate::config::text::read_leniently;
use crate::host::checkout::Checkout;
use crate::mutate::classify::{self, MAX_SOURCE_BYTES};
use crate::mutate::{Language, Mutant, Source, combine, emptying, probes};

/// The operators that seldom make a loop endless, and then the others.
const ROUNDS: [&[&str]; 2] = [
    &["equality-flip", "boundary-shift", "boolean-return-flip"],
    &[
        "arithmetic-swap",
        "and-or-swap",
        "dropped-negation",
        "changed-number",
    ],
];
const MAX_PER_FILE: usize = 20;
const MAX_FILES: usize = 400;

/// Paths from the root, and their content.
type Files = BTreeMap<String, String>;

pub struct Pair {
    pub fault: Files,
    pub twin: Files,
}

/// Whether a path is code of the product, in one of these languages. With none, any will do.
pub fn is_source(path: &str, languages: &[&str]) -> bool {
    let is_wanted =
        |language: &Language| languages.is_empty() || languages.contains(&language.name);
    Language::by_extension(path).is_some_and(is_wanted) && classify::by_path(path).is_none()
}

/// Those of the project's files that are wanted, or an even spread of them.
pub fn sources(checkout: &Checkout, is_wanted: impl Fn(&str) -> bool) -> Result<Files> {
    let is_small_file = |path: &&String| {
        checkout
            .root
            .join(path)
            .symlink_metadata()
            .is_ok_and(|file| file.is_file() && file.len() <= MAX_SOURCE_BYTES)
    };
    let paths: Vec<&String> = checkout
        .files()?
        .iter()
        .filter(|path| is_wanted(path))
        .filter(is_small_file)
        .collect();
    let spread = paths.iter().step_by(paths.len().div_ceil(MAX_FILES).max(1));
    Ok(spread
        .map(|path| ((*path).clone(), read_leniently(&checkout.root.join(path))))
        .collect())
}

/// Faults to try in turn, each in every one of the sources that it fits.
pub fn pairs(sort: Sort, sources: &Files) -> Vec<Pair> {
    let with = |languages: &[String], lines: &str| -> Files {
        let fits = |path: &str| {
            Language::by_extension(path).is_some_and(|it| {
                languages.is_empty() || languages.iter().any(|name| name == it.name)
            })
        };
        let sources = sources
            .iter()
            .filter(|(path, text)| fits(path) && text.ends_with('\n') && !path.ends_with(".d.ts"));
        sources
            .map(|(path, text)| (path.clone(), format!("{text}{lines}")))
            .collect()
    };
    let mut pairs: Vec<Pair> = match sort {
        Sort::Tests => {
            let mutants = mutants(sources);
            ROUNDS
                .iter()
                .filter_map(|operators| bugs(&mutants, operators))
                .chain([emptied(sources)])
                .collect()
        }
        // Every formatter takes these off, and nothing else minds them.
        Sort::Format => vec![Pair {
            fault: with(&[], "\n\n\n\n"),
            twin: Files::new(),
        }],
        _ => {
            let lines = CATALOGUE.lines.iter().filter(|lines| lines.sort == sort);
            lines
                .map(|it| Pair {
                    fault: with(&it.languages, &it.fault),
                    twin: with(&it.languages, &it.twin),
                })
                .collect()
        }
    };
    pairs.retain(|pair| !pair.fault.is_empty());
    pairs
}

fn mutants(sources: &Files) -> Vec<Vec<Mutant>> {
    let parse = |(path, text): (&String, &String)| {
        Source::parse(
            path,
            text.clone().into_bytes(),
            Language::by_extension(path)?,
            false,
            |_| true,
        )
    };
    sources
        .iter()
        .filter_map(parse)
        .map(|source| Arc::new(source).mutants().collect())
        .collect()
}

/// The twin has a comment where the fault has its first bug.
fn bugs(by_file: &[Vec<Mutant>], operators: &[&str]) -> Option<Pair> {
    let is_wanted = |mutant: &&Mutant| operators.contains(&mutant.operator().name());
    let chosen: Vec<&Mutant> = by_file
        .iter()
        .flat_map(|mutants| mutants.iter().filter(is_wanted).take(MAX_PER_FILE))
        .collect();
    let round = combine::rounds(&chosen).into_iter().next()?;
    let comments = combine::by_file(&round)
        .into_iter()
        .map(|(path, mutants)| (path.to_owned(), probes::placebo(mutants[0])));
    Some(Pair {
        fault: as_files(combine::applied_together(&round)),
        twin: as_files(comments),
    })
}

fn emptied(sources: &Files) -> Pair {
    let mut pair = Pair {
        fault: Files::new(),
        twin: Files::new(),
    };
    for (path, text) in sources {
        if let Some(language) = Language::by_extension(path)
            && let Some(fault) = emptying::emptied(text, language)
        {
            pair.fault.insert(path.clone(), fault);
            pair.twin.insert(
                path.clone(),
                format!("{}\n{} Checked.\n", text.trim_end(), language.comment),
            );
        }
    }
    pair
}

fn as_files(edits: impl IntoIterator<Item = (String, Vec<u8>)>) -> Files {
    edits
        .into_iter()
        .map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned()))
        .collect()
}
