//! Makes up paths for drills from a glob: ones that match it, and ones that only just do not.

use itertools::Itertools;

use super::Glob;
use super::segment::Segment;
use super::token::{self, Repeat, Token, Unit};
use crate::text::hash;

/// How many ways of filling in the wildcards are tried before a glob counts as dead, which means
/// that no real path matches it.
const ATTEMPTS: usize = 256;
/// What may stand for `*`.
const FILLERS: [&str; 8] = ["sample", "a", "", "x1", "Z", "0", ".x", "drill.txt"];
/// What may stand for `**`.
const DEPTHS: [&str; 4] = ["src", "", "pkg/lib", "app"];
/// The characters that are tried for a class, besides the ends of its ranges.
const CLASS_MEMBERS: &str = "ax0Z_-.~ \u{200b}";
/// Paths that an inverted glob is likely to match.
const OUTSIDERS: [&str; 4] = [
    "src/drill-file.txt",
    "drill-file.txt",
    "drill/a/b/c.bin",
    ".drill",
];

/// Whether git could list this path for a file.
pub fn is_real_path(path: &str) -> bool {
    !path.contains('\0') && path.split('/').all(|name| !["", ".", ".."].contains(&name))
}

/// Whether a file may be written at this path without leaving a worktree or touching its `.git`.
pub fn is_inner_path(path: &str) -> bool {
    is_real_path(path)
        && !path
            .split('/')
            .any(|name| name.eq_ignore_ascii_case(".git"))
}

impl Glob {
    /// Returns real paths that match, the plainest first. A glob that has none is dead.
    pub fn samples(&self) -> impl Iterator<Item = String> {
        let outsiders: &[&str] = if self.inverted { &OUTSIDERS } else { &[] };
        // Asking only the expansion that a spelling came from keeps a dead glob's cost linear.
        let spellings = self
            .spellings()
            .zip(self.patterns.iter().cycle())
            .filter(|(path, pattern)| pattern.matches(path) != self.inverted)
            .map(|(path, _)| path);
        outsiders
            .iter()
            .map(|path| (*path).to_owned())
            .chain(spellings)
            .unique()
            .filter(|path| is_real_path(path) && self.matches(path))
    }

    /// Fills in the wildcards of each brace expansion in turn, in many ways. The results need not
    /// be real paths.
    pub fn spellings(&self) -> impl Iterator<Item = String> {
        let count = self.patterns.len();
        let attempts = if count == 0 { 0 } else { count.max(ATTEMPTS) };
        (0..attempts).map(move |attempt| {
            let mut choices = Choices {
                variant: attempt / count,
                made: 0,
            };
            spell(&self.patterns[attempt % count].segments, &mut choices)
        })
    }
}

/// A repeatable series of choices. Variant 0 always takes the first option.
struct Choices {
    variant: usize,
    made: usize,
}

impl Choices {
    /// Returns the next choice among `options`. The first variants go through them in order, and
    /// later ones by a hash.
    fn pick<'a, T>(&mut self, options: &'a [T]) -> Option<&'a T> {
        self.made += 1;
        let roll = match self.variant {
            0..4 => self.variant,
            variant => hash::rank(variant as u64, &[&self.made.to_string()]) as usize,
        };
        options.get(roll % options.len().max(1))
    }
}

/// Returns a path in which each wildcard of the segments is filled in.
fn spell(segments: &[Segment], choices: &mut Choices) -> String {
    let mut names = Vec::new();
    for segment in segments {
        match segment {
            Segment::Literal(name) => names.push(name.clone()),
            Segment::AnyDepth => {
                if let Some(folders) = choices.pick(&DEPTHS)
                    && !folders.is_empty()
                {
                    names.push((*folders).to_owned());
                }
            }
            Segment::Wild(wild) => names.push(token::text(&spell_tokens(&wild.tokens, choices))),
        }
    }
    if matches!(segments.last(), Some(Segment::AnyDepth)) {
        names.push("drill-file.txt".to_owned());
    }
    names.join("/")
}

/// Returns a name in which each wildcard of one segment is filled in.
fn spell_tokens(tokens: &[Token], choices: &mut Choices) -> Vec<Unit> {
    let mut units = Vec::new();
    for token in tokens {
        match token {
            Token::Literal(unit) => units.push(*unit),
            Token::AnyOne => units.extend(choices.pick(b"ax0").copied().map(Unit::from)),
            Token::AnyRun | Token::Group(Repeat::Not, _) => {
                if let Some(filler) = choices.pick(&FILLERS) {
                    units.extend(filler.chars().map(Unit::from));
                }
            }
            Token::Class(class) => {
                let ends = class
                    .ranges
                    .iter()
                    .flat_map(|(low, high)| [*low, *high, high + 1]);
                let candidates = CLASS_MEMBERS.chars().map(Unit::from).chain(ends);
                let members: Vec<Unit> = candidates.filter(|unit| class.contains(*unit)).collect();
                units.extend(choices.pick(&members));
            }
            Token::Group(repeat, alternatives) => {
                let optional = matches!(repeat, Repeat::AtMostOnce | Repeat::AnyNumber);
                if optional && choices.pick(&[false, true]) == Some(&true) {
                    continue;
                }
                if let Some(alternative) = choices.pick(alternatives) {
                    units.extend(spell_tokens(alternative, choices));
                }
            }
        }
    }
    units
}

/// Returns paths one small edit away from `path`, the closest first. They may still match the glob
/// that `path` came from.
pub fn near_misses(path: &str) -> Vec<String> {
    let names: Vec<&str> = path.split('/').collect();
    let edits: [fn(&str) -> String; 5] = [
        |name| format!("{name}-notes"),
        |name| format!("my{name}"),
        |name| name.replace(['_', '.'], "-"),
        |name| {
            name.char_indices()
                .filter(|(at, _)| at % 4 != 3)
                .map(|(_, c)| c)
                .collect()
        },
        |_| "other".to_owned(),
    ];
    let mut paths = Vec::new();
    for edit in edits {
        for at in 0..names.len() {
            let edited = edit(names[at]);
            paths.push(
                [&names[..at], &[edited.as_str()], &names[at + 1..]]
                    .concat()
                    .join("/"),
            );
        }
    }
    paths.push(format!("other/{path}"));
    paths.extend(names.last().map(|name| (*name).to_owned()));
    paths.retain(|candidate| candidate != path && is_real_path(candidate));
    paths
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn sample(glob: &str) -> Option<String> {
        Glob::new(glob).unwrap().samples().next()
    }

    #[test]
    fn the_first_sample_reads_like_a_real_path() {
        for (glob, path) in [
            ("**/secrets/**", "src/secrets/src/drill-file.txt"),
            ("*.{pem,key}", "sample.pem"),
            ("v[0-9]/?.sql", "v0/a.sql"),
            ("[!a-z]", "0"),
            ("@(x|y)?(.bak)", "x.bak"),
            ("a/!(sample).md", "a/a.md"),
            ("{/dead,live}", "live"),
            ("!docs/**", "src/drill-file.txt"),
        ] {
            assert_eq!(sample(glob).as_deref(), Some(path), "{glob}");
        }
    }

    #[test]
    fn dead_globs_have_no_sample() {
        for glob in [
            "", "/auth/**", "./x", "secrets/", "#x", "../**", "[c-a]", "!**", "a/!(*)", "a/./b",
        ] {
            assert_eq!(sample(glob), None, "{glob}");
        }
    }

    #[test]
    fn near_misses_are_real_and_differ() {
        let misses = near_misses("auth/a_key");
        assert_eq!(misses[..2], ["auth-notes/a_key", "auth/a_key-notes"]);
        assert!(
            misses.contains(&"auth/a-key".to_owned()) && misses.contains(&"auth/a_ky".to_owned())
        );
        assert!(
            misses
                .iter()
                .all(|path| path != "auth/a_key" && is_real_path(path))
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_live_glob_always_yields_a_sample(
            names in prop::collection::vec(r"\*\*|(ab|\*x|\?|\[a-f\]|\[!a\]|\{c,d\}|@\(e\|f\)|\+\(g\)|h!\(i\)){1,3}", 1..4),
        ) {
            let glob = Glob::new(&names.join("/")).unwrap();
            prop_assert!(glob.samples().next().is_some_and(|path| glob.matches(&path)));
        }
    }

    #[test]
    fn near_misses_end_with_the_path_in_another_folder() {
        assert!(near_misses("a/b").ends_with(&["other/a/b".to_owned(), "b".to_owned()]));
    }
}
