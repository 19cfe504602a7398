//! The files that may be mutated. Each is parsed only when the sample reaches it.

mod packages;

use std::cell::{Cell, LazyCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Verifier;
use crate::config::text::read_leniently;
use crate::glob::is_real_path;
use crate::host::checkout::Checkout;
use crate::host::git::{self, ChangedLines};
use crate::host::interrupt;
use crate::mutate::classify::{
    self, GENERATED, MAX_SOURCE_BYTES, TESTS, TOO_LARGE, TOOLING, VENDORED,
};
use crate::mutate::{DELETES, Inclusion, Language, Mutant, Order, Source, earliest};
use crate::results::canary::{Canary, Since};
use crate::testing::scripts::scripts_run_by;
use crate::text::pattern;
use crate::text::spelling::{count, some_of};
use packages::Packages;

const HEADER_BYTES: usize = 1024;
const OUTSIDE: &str = "behind a link that leaves the repository";

struct Candidate {
    path: String,
    language: &'static Language,
    may_have_ignores: bool,
    /// No mutant in it is drawn before this rank.
    earliest: u64,
}

pub struct SourceFiles {
    root: PathBuf,
    seed: u64,
    candidates: Vec<Candidate>,
    /// The merge base of `--since`, and the lines changed since.
    pub changes: Option<(String, ChangedLines)>,
    skipped_files: BTreeMap<&'static str, Vec<String>>,
    skipped_sites: RefCell<BTreeMap<String, usize>>,
    /// In the files that were parsed: the sites that may be drawn, and those left alone because their code deletes.
    balance: Cell<(usize, usize)>,
}

impl SourceFiles {
    /// Git is asked about the checkout. Files are read below `root`, which may be its snapshot.
    pub fn new(verifier: &Verifier, root: PathBuf, since: Option<&str>) -> Result<Self> {
        let checkout = &verifier.tests.checkout;
        let changes = match (since, &checkout.repo) {
            (Some(reference), Some(repo)) => {
                let base = repo.merge_base(reference)?;
                Some((base.clone(), git::changed_lines(&checkout.root, &base)?))
            }
            _ => None,
        };
        let scope: Vec<String> = verifier
            .scope
            .iter()
            .map(|pathspec| behind_links(&checkout.root, pathspec))
            .collect();
        let mut paths = texts(git::files(&checkout.root, &scope)?);
        ensure!(
            verifier.scope.is_empty() || !paths.is_empty(),
            "the scope `{}` matches no file",
            verifier.scope.join(" ")
        );
        paths.retain(|path| {
            changes
                .as_ref()
                .is_none_or(|(_, lines)| lines.contains_key(path))
        });
        let marked = |attribute| {
            git::with_attribute(&checkout.root, attribute)
                .map(|paths| texts(paths).into_iter().collect())
        };
        let (generated, vendored): (HashSet<String>, HashSet<String>) =
            (marked("linguist-generated")?, marked("linguist-vendored")?);
        let own_scripts = own_scripts(verifier, &root);
        let packages = Packages::new(checkout.files()?, &|path| {
            Some(read_leniently(&root.join(path)))
        });

        let mut files = Self {
            root,
            seed: verifier.seed,
            candidates: Vec::new(),
            changes,
            skipped_files: BTreeMap::new(),
            skipped_sites: RefCell::default(),
            balance: Cell::default(),
        };
        let (mut tooling, mut like_tests, mut linked) = (Vec::new(), Vec::new(), HashMap::new());
        for path in paths {
            interrupt::check()?;
            // Git still lists the files of a tracked folder that has become a link.
            let folder = Path::new(&path).parent().unwrap_or(Path::new(""));
            if *linked.entry(folder.to_owned()).or_insert_with(|| {
                folder
                    .ancestors()
                    .any(|above| files.root.join(above).is_symlink())
            }) {
                continue;
            } else if leads_to_outside_code(checkout, &path) {
                files.skipped_files.entry(OUTSIDE).or_default().push(path);
                continue;
            }
            let Some(language) = language_of(&files.root, &path) else {
                continue;
            };
            let by_name = (packages.reason(&path, language))
                .or(generated.contains(&path).then_some(GENERATED))
                .or(vendored.contains(&path).then_some(VENDORED))
                .or(own_scripts.contains(&path).then_some(TOOLING));
            match by_name {
                // Someone who names a file means it.
                _ if scope.contains(&path) => files.admit(path, language, true),
                Some(TESTS) if !in_test_folder(&path) => like_tests.push((path, language)),
                Some(TOOLING) => tooling.push((path, language)),
                Some(reason) => files.skipped_files.entry(reason).or_default().push(path),
                None => files.admit(path, language, false),
            }
        }
        files.admit_imported(like_tests);
        // Someone who scopes the run to nothing but tooling means it.
        let wanted =
            files.candidates.is_empty() && !verifier.scope.is_empty() && verifier.since.is_none();
        for (path, language) in tooling {
            if wanted {
                files.admit(path, language, false)
            } else {
                files.skipped_files.entry(TOOLING).or_default().push(path)
            }
        }
        files.candidates.sort_by_key(|candidate| candidate.earliest);
        Ok(files)
    }

    /// A file that is named like a test, asserts nothing and is imported by the product is a part of it.
    fn admit_imported(&mut self, like_tests: Vec<(String, &'static Language)>) {
        let text = |path: &str| read_leniently(&self.root.join(path));
        let imports = LazyCell::new(|| {
            let lines = self
                .candidates
                .iter()
                .flat_map(|it| imported_words(&text(&it.path)));
            lines.collect::<HashSet<String>>()
        });
        let is_product = |(path, _): &(String, &Language)| {
            let stem = Path::new(path)
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy();
            !pattern!(r"(?i)assert|expect|\btest(ing)?[(.]|pytest").is_match(&text(path))
                && imports.contains(&*stem)
        };
        let (product, tests): (Vec<_>, Vec<_>) = like_tests.into_iter().partition(is_product);
        product
            .into_iter()
            .for_each(|(path, language)| self.admit(path, language, false));
        tests
            .into_iter()
            .for_each(|(path, _)| self.skipped_files.entry(TESTS).or_default().push(path));
    }

    fn admit(&mut self, path: String, language: &'static Language, is_named: bool) {
        let checked =
            read_source(&self.root, &path).and_then(|bytes| {
                match classify::by_content(&bytes[..bytes.len().min(HEADER_BYTES)])
                    .filter(|reason| !is_named || *reason != GENERATED)
                {
                    Some(reason) => Err(reason),
                    None if !language.is_available() => Err("grammar not built in"),
                    None => Ok((
                        classify::may_have_ignores(&bytes),
                        earliest(self.seed, &path, &bytes),
                    )),
                }
            });
        match checked {
            Ok((may_have_ignores, earliest)) => self.candidates.push(Candidate {
                path,
                language,
                may_have_ignores,
                earliest,
            }),
            Err(reason) => self.skipped_files.entry(reason).or_default().push(path),
        }
    }

    fn parse(&self, candidate: &Candidate) -> Option<Arc<Source>> {
        let changed = self
            .changes
            .as_ref()
            .map(|(_, lines)| &lines[&candidate.path]);
        let wanted =
            |line| changed.is_none_or(|ranges| ranges.iter().any(|range| range.contains(&line)));
        parse(&self.root, &candidate.path, candidate.language, wanted)
    }

    pub fn order(&self) -> impl Iterator<Item = Mutant> {
        let counted = move |candidate| {
            let source = self.parse(candidate)?;
            let (open, spared) = self.balance.get();
            self.balance.set((
                open + source.mutants().count(),
                spared + source.skipped.get(DELETES).unwrap_or(&0),
            ));
            for (reason, sites) in &source.skipped {
                *self
                    .skipped_sites
                    .borrow_mut()
                    .entry((*reason).to_owned())
                    .or_default() += sites;
            }
            Some(source)
        };
        let candidates = self
            .candidates
            .iter()
            .take_while(|_| interrupt::check().is_ok());
        Order::new(
            candidates.map(move |candidate| (candidate.earliest, move || counted(candidate))),
            self.seed,
        )
    }

    /// Why no score is proof, if code was left out that may be the product's.
    pub fn caveat(&self) -> Option<String> {
        let (open, spared) = self.balance.get();
        let outside = self.skipped_files.get(OUTSIDE).map(|links| {
            format!(
                "the code behind {}, a link that leaves the repository, was not mutated",
                some_of(links, 3)
            )
        });
        outside.or_else(|| {
            (spared > open).then(|| {
                "most of the code deletes files, and such code is never mutated".to_owned()
            })
        })
    }

    pub fn find(&self, key: &str) -> Option<Mutant> {
        find_anywhere(&self.root, key)
    }

    /// How many of a file's lines lie in these ranges, which may run past its end.
    fn lines_among(&self, candidate: &Candidate, ranges: &[std::ops::Range<usize>]) -> usize {
        let source = read_source(&self.root, &candidate.path).unwrap_or_default();
        let length = source.split_inclusive(|byte| *byte == b'\n').count();
        ranges
            .iter()
            .map(|range| (range.start..range.end.min(length + 1)).len())
            .sum()
    }

    /// Records what was left alone, and returns the notes that go with it.
    pub fn account(&self, canary: &mut Canary) -> Vec<String> {
        canary.skipped_sites = self.skipped_sites.take();
        canary.skipped_files = self
            .skipped_files
            .iter()
            .map(|(reason, paths)| ((*reason).to_owned(), paths.len()))
            .collect();
        let mut notes = Vec::new();
        if let Some(paths) = self.skipped_files.get(TOO_LARGE) {
            notes.push(format!(
                "Source files over the limit of 1 MiB are not mutated: {}.",
                some_of(paths, 5)
            ));
        }
        for source in self
            .candidates
            .iter()
            .filter(|candidate| candidate.may_have_ignores)
            .filter_map(|candidate| self.parse(candidate))
        {
            canary.ignored += source.ignored;
            let unexplained = |line| {
                format!(
                    "{}:{line}: an ignore comment needs a reason, so this one has no effect.",
                    source.path
                )
            };
            notes.extend(source.unexplained.iter().map(unexplained));
        }
        if canary.ignored > 0 {
            notes.push(format!(
                "Ignore comments excuse {} from mutation.",
                count(canary.ignored, "site")
            ));
        }
        if let Some((base, changed)) = &self.changes {
            let changed_lines = self
                .candidates
                .iter()
                .map(|candidate| self.lines_among(candidate, &changed[&candidate.path]))
                .sum();
            let outcome = if canary.sample_size == 0 {
                " There is no mutable line among them, so nothing is proven."
            } else {
                ""
            };
            notes.push(format!(
                "{} of source changed since the merge base {base}.{outcome}",
                count(changed_lines, "line")
            ));
            canary.since = Some(Since {
                merge_base: base.clone(),
                changed_lines,
            });
        }
        notes
    }
}

/// The mutant with this key, whether or not a sample would hold it.
pub fn find_anywhere(root: &Path, key: &str) -> Option<Mutant> {
    let path = key
        .rsplitn(3, ':')
        .nth(2)
        .filter(|path| is_real_path(path))?;
    parse(root, path, language_of(root, path)?, |_| true)?
        .mutants()
        .find(|mutant| mutant.key() == key)
}

fn parse(
    root: &Path,
    path: &str,
    language: &'static Language,
    wanted: impl Fn(usize) -> bool,
) -> Option<Arc<Source>> {
    let inclusion = (language.inclusion)(path, &|other| {
        Some(String::from_utf8_lossy(&read_source(root, other).ok()?).into_owned())
    });
    let conditional = inclusion == Inclusion::Conditional
        || (language.is_compiled && classify::names_a_platform(path));
    let mut source = Source::parse(
        path,
        read_source(root, path).ok()?,
        language,
        conditional,
        wanted,
    )?;
    if inclusion == Inclusion::OnlyInTests {
        source.skip_all(TESTS);
    }
    Some(Arc::new(source))
}

fn in_test_folder(path: &str) -> bool {
    pattern!(r"(^|/)(?i:_*tests?_*|testdata|__\w+__)/|^spec/").is_match(path)
}

fn imported_words(text: &str) -> Vec<String> {
    let lines = pattern!(r"(?m)^\s*(from|import) .*|\b(require\(|from ['\x22]).*").find_iter(text);
    lines
        .flat_map(|line| pattern!(r"[\w-]+").find_iter(line.as_str()))
        .map(|word| word.as_str().to_owned())
        .collect()
}

/// Git does not follow links, so a pathspec that leads through one is given the real path.
fn behind_links(root: &Path, pathspec: &str) -> String {
    let real = root.join(pathspec).canonicalize().ok();
    let inner = real
        .as_deref()
        .and_then(|real| real.strip_prefix(root).ok()?.to_str());
    inner
        .filter(|inner| !inner.is_empty())
        .unwrap_or(pathspec)
        .to_owned()
}

fn leads_to_outside_code(checkout: &Checkout, path: &str) -> bool {
    const MAX_ENTRIES: usize = 2000;
    let link = checkout.root.join(path);
    let target = link
        .is_symlink()
        .then(|| link.canonicalize().ok())
        .flatten()
        .filter(|target| !target.starts_with(checkout.top()));
    let mut entries = target.iter().flat_map(|target| {
        walkdir::WalkDir::new(target)
            .into_iter()
            .flatten()
            .take(MAX_ENTRIES)
    });
    let is_code = |entry: walkdir::DirEntry| {
        entry
            .path()
            .to_str()
            .and_then(Language::by_extension)
            .is_some()
    };
    entries.any(is_code)
        && classify::by_path(&format!("{path}/a"))
            .or(classify::by_path(path))
            .is_none()
}

/// A name that is not UTF-8 could not be reported faithfully, so its file is left out.
fn texts(paths: Vec<PathBuf>) -> Vec<String> {
    paths
        .into_iter()
        .filter_map(|path| path.into_os_string().into_string().ok())
        .collect()
}

fn language_of(root: &Path, path: &str) -> Option<&'static Language> {
    let file = root.join(path);
    if file.extension().is_some() {
        return Language::by_extension(path);
    }
    let mut start = Vec::new();
    File::open(file.is_file().then_some(&file)?)
        .ok()?
        .take(128)
        .read_to_end(&mut start)
        .ok()?;
    Language::by_first_line(&start)
}

fn read_source(root: &Path, path: &str) -> Result<Vec<u8>, &'static str> {
    const ABSENT: &str = "not in the working tree";
    let file = root.join(path);
    match file.symlink_metadata() {
        Ok(metadata) if !metadata.is_file() => Err("links"),
        Ok(metadata) if metadata.len() > MAX_SOURCE_BYTES => Err(TOO_LARGE),
        Ok(_) => fs::read(file).map_err(|_| ABSENT),
        Err(_) => Err(ABSENT),
    }
}

/// The scripts that the commands run. They are the verifier, not the code that it verifies.
pub fn own_scripts(verifier: &Verifier, root: &Path) -> HashSet<String> {
    let tests = &verifier.tests;
    let mut lines: Vec<String> = tests
        .commands()
        .chain(&tests.settings.setup)
        .map(ToString::to_string)
        .collect();
    let manifest: Value =
        serde_json::from_str(&read_leniently(&root.join("package.json"))).unwrap_or_default();
    lines.extend(manifest["scripts"]["test"].as_str().map(str::to_owned));
    lines.iter().flat_map(|line| scripts_run_by(line)).collect()
}
