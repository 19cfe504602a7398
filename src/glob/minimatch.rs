//! Tests our globs against the real minimatch, on generated pairs of a glob and a path.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{Glob, near_misses};
use crate::text::pattern;
use crate::text::test_data::{config, made_of};

const PAIRS: usize = 100_000;

/// A script that prints minimatch's answer for each pair on its stdin. The answer is null where
/// minimatch throws, which loop-gate, the tool whose globs we imitate, does not survive either.
const ORACLE: &str = "
    const { minimatch } = require('./target/tools/node_modules/minimatch');
    const answer = ([glob, path]) => { try { return minimatch(path, glob, { dot: true }) } catch { return null } };
    console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0, 'utf8')).map(answer)));";

/// The pieces that globs and paths are generated from.
const WELL_FORMED: &str = "a¦b¦ab¦.¦.md¦-¦é¦😀¦/¦/¦/¦*¦*¦?¦**¦**/¦/**¦[ab]¦[!a]¦[^.]¦[a-c]¦[]a]¦[[:alpha:]]¦{a,b}¦{,a/}¦{1..3}¦{a,{b,*}}\
                           ¦@(a|b)¦?(a)¦*(a|b)¦+(ab|?)¦!(a)¦!(*.md|b)¦\\*¦\\[¦(a)¦!";
const LOOSE: &str = "a¦b¦.¦..¦/¦*¦?¦[¦]¦!¦^¦-¦{¦}¦,¦(¦)¦|¦@(¦+(¦!(¦\\¦$¦#¦ ¦1";
const NAMES: &str = "a¦b¦c¦ab¦1¦.¦.md¦/¦/¦é¦😀¦*¦(a)";

/// Whether minimatch's answer for this pair is an accident of its regular expressions, which we do
/// not copy.
fn is_known_to_differ(glob: &str, path: &str) -> bool {
    let empty_extglob_or_escaped_bar = pattern!(r"[@+!]\(\)|\\\|");
    let extglob_after_open_class = pattern!(r"\[[!^]?\]?[^\]]*[@+!*?]\([^\]]*$");
    path.split('/').any(|name| name == "." || name == "..")
        || empty_extglob_or_escaped_bar.is_match(glob)
        || extglob_after_open_class.is_match(glob)
}

struct Pair {
    glob: String,
    path: String,
    /// `None` for a glob that we refuse.
    ours: Option<bool>,
}

/// Generates the pairs to compare, each with our answer. Half of the globs are made of whole
/// constructs, and half of their loose characters. A random path seldom matches, so each glob also
/// gets paths made by filling in its wildcards, and paths one small edit away from the first.
fn pairs() -> Vec<Pair> {
    let mut runner = TestRunner::new(config());
    let strategy = (
        prop_oneof![made_of(WELL_FORMED, 6), made_of(LOOSE, 8)],
        made_of(NAMES, 5),
    );
    let mut pairs = Vec::new();
    while pairs.len() < PAIRS {
        let (text, random) = strategy.new_tree(&mut runner).unwrap().current();
        let glob = Glob::new(&text).ok();
        let spellings = glob.iter().flat_map(|glob| glob.spellings().take(4));
        let mut paths: Vec<String> = spellings.chain([random, text.clone()]).collect();
        paths.extend(near_misses(&paths[0]).into_iter().step_by(3).take(2));
        paths.retain(|path| !path.trim_matches('/').is_empty() && !is_known_to_differ(&text, path));
        paths.sort();
        paths.dedup();
        for path in paths {
            pairs.push(Pair {
                ours: glob.as_ref().map(|glob| glob.matches(&path)),
                glob: text.clone(),
                path,
            });
        }
    }
    pairs.truncate(PAIRS);
    pairs
}

#[test]
#[ignore = "needs Node.js and minimatch"]
fn minimatch_gives_the_same_answers() {
    let pairs = pairs();
    let texts: Vec<_> = pairs.iter().map(|pair| (&pair.glob, &pair.path)).collect();
    let output = duct::cmd!("node", "-e", ORACLE)
        .stdin_bytes(serde_json::to_vec(&texts).unwrap())
        .read()
        .unwrap();
    let answers: Vec<Option<bool>> = serde_json::from_str(&output).unwrap();
    let matches = answers
        .iter()
        .filter(|answer| **answer == Some(true))
        .count();
    assert!(
        answers.len() == PAIRS && (PAIRS / 4..PAIRS * 3 / 4).contains(&matches),
        "{matches} match"
    );
    let differing: Vec<String> = (pairs.iter().zip(answers))
        .filter(|(pair, answer)| pair.ours != *answer)
        .map(|(pair, answer)| format!("{}\t{}\t{answer:?}", pair.glob, pair.path))
        .collect();
    assert!(
        differing.is_empty(),
        "{} differ; minimatch says:\n{}",
        differing.len(),
        differing.join("\n")
    );
}
