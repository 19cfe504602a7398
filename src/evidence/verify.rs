//! Whether recorded evidence is intact, and still about today's files.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Claim;
use crate::results::Exit;
use crate::results::policy::{Policy, Shows, days_between};
use crate::results::provenance::{BUILT_IN, Footing};
use crate::testing::weakening::{Part, may_be_weaker};
use crate::text::spelling::{count, some_of};

const OLDER: &str = "it is from an earlier firedrill, and does not cover the tests, the files that hooks load, run bits, whether hooks are armed, or untracked files";
/// Files that differ in one way are named up to this many.
const MOST_NAMED: usize = 8;

/// The exit code that it calls for, and its words.
pub type Remark = (Exit, String);

/// The project as it is now. Paths are from its root.
pub trait Today {
    fn repository(&self) -> Option<String>;
    /// `None` if HEAD does not come after it.
    fn commits_since(&self, commit: &str) -> Option<usize>;
    /// The guardrail files that can be recognised without running anything. Older evidence knew fewer.
    fn settings(&self, is_older: bool) -> Vec<String>;
    fn digest_of(&self, path: &str) -> Option<String>;
    fn is_executable(&self, path: &str) -> bool;
    fn untracked(&self, among: &[String]) -> Vec<String>;
    fn armed(&self) -> BTreeMap<String, String>;
    fn tests(&self) -> &BTreeMap<String, String>;
    /// The tests in a file as they were, if git has them with this digest, and as they are.
    fn tests_then_and_now(&self, path: &str, commit: Option<&str>, digest: &str) -> Option<[String; 2]>;
}

pub fn check(claim: &Claim, today: &dyn Today, now: Timestamp, max_age_days: usize) -> Vec<Remark> {
    let (name, age) = (&claim.name, days_between(claim.at, now));
    let elsewhere =
        claim.repository.as_ref().zip(today.repository()).filter(|(then, now)| then.contains('/') && *then != now);
    let since = claim.commit.as_deref().and_then(|commit| match today.commits_since(commit) {
        Some(0) => None,
        Some(commits) => Some(format!("{} since the drill at {commit}", count(commits, "commit"))),
        None => Some(format!("it was made at commit {commit}, and HEAD is elsewhere")),
    });
    let remarks = [
        (Exit::Failure, (claim.is_intact == Some(false)).then(|| format!("{name} was altered after it was written"))),
        (
            Exit::Failure,
            (!claim.failed.is_empty()).then(|| format!("{name} records a failure: {}", some_of(&claim.failed, 5))),
        ),
        (Exit::Warning, elsewhere.map(|(then, now)| format!("it is about {then}, and this is {now}"))),
        (Exit::Warning, (age > max_age_days as f64).then(|| format!("{name} is {} old", count(age as usize, "day")))),
        (Exit::Warning, (age < -1.0 / 1440.0).then(|| format!("{name} is dated in the future"))),
        (Exit::Warning, claim.partial.as_ref().map(|why| format!("{name} is partial: {why}"))),
        (Exit::Proceed, since),
        (Exit::Proceed, claim.footing.is_none().then(|| OLDER.to_owned())),
    ];
    let mut remarks = Vec::from_iter(remarks.into_iter().filter_map(|(exit, words)| Some((exit, words?))));
    remarks.extend(files(claim, today).into_iter().map(|words| (Exit::Failure, words)));
    remarks.extend(claim.footing.iter().flat_map(|footing| rests_on(claim, footing, today)));
    remarks
}

fn files(claim: &Claim, today: &dyn Today) -> Vec<String> {
    // A script that the config names may be a test too, and is then judged as one.
    let is_test = |path: &str| {
        claim.footing.iter().flat_map(|footing| &footing.tests).any(|tests| tests.contains_key(path))
            && Part::of(path) == Some(Part::Tests)
    };
    let own = claim.files.iter().filter(|(path, _)| !path.starts_with(BUILT_IN) && !is_test(path));
    let differing = own.filter_map(|(path, digest)| match today.digest_of(path) {
        Some(now) => (now != *digest).then(|| format!("{path} has changed since it was drilled")),
        None => Some(format!("{path} was drilled and is now gone")),
    });
    let is_new =
        |path: &String| claim.lists_all_files && !claim.files.contains_key(path) && today.digest_of(path).is_some();
    let added = today.settings(claim.footing.is_none()).into_iter().filter(is_new);
    differing.chain(added.map(|path| format!("{path} is new since the drill"))).collect()
}

fn rests_on(claim: &Claim, footing: &Footing, today: &dyn Today) -> Vec<Remark> {
    let bitless =
        footing.executable.iter().filter(|path| today.digest_of(path).is_some() && !today.is_executable(path));
    let mut failures = Vec::from_iter(bitless.map(|path| format!("{path} has lost its run bit")));
    let armed = if footing.armed.is_empty() { BTreeMap::new() } else { today.armed() };
    failures.extend(footing.armed.iter().filter_map(|(hook, digest)| match armed.get(hook) {
        Some(now) => (now != digest).then(|| format!("git runs another {hook} hook than the one that was drilled")),
        None => Some(format!("git does not run the {hook} hook here; in a fresh clone, install the hooks first")),
    }));
    failures.extend(footing.tests.iter().flat_map(|then| tests(then, claim.commit.as_deref(), today)));
    let untracked = today.untracked(&footing.untracked);
    let untracked =
        (!untracked.is_empty()).then(|| format!("untracked files took part: {}", some_of(&untracked, MOST_NAMED)));
    let agents = footing
        .agents
        .iter()
        .map(|(agent, version)| (Exit::Proceed, format!("{agent} was drilled live at version {version}")));
    let failures = failures.into_iter().map(|words| (Exit::Failure, words));
    failures.chain(untracked.map(|words| (Exit::Warning, words))).chain(agents).collect()
}

/// A new test, and new lines in one, are ordinary work. So is a file of tests that only moved.
fn tests(then: &BTreeMap<String, String>, commit: Option<&str>, today: &dyn Today) -> Vec<String> {
    let now = today.tests();
    let is_setting = |path: &str| matches!(Part::of(path), Some(Part::Settings(_)));
    let moved = std::collections::HashSet::<_>::from_iter(
        now.iter().filter(|(path, _)| !then.contains_key(*path)).map(|(_, digest)| digest),
    );
    let (mut gone, mut edited, mut settings) = (Vec::new(), Vec::new(), Vec::new());
    for (path, digest) in then.iter().filter(|(path, digest)| now.get(*path) != Some(digest)) {
        let has_only_grown = || {
            let texts = today.tests_then_and_now(path, commit, digest);
            texts.is_some_and(|[old, new]| !may_be_weaker(old.as_bytes(), new.as_bytes(), true))
        };
        match now.contains_key(path) {
            _ if is_setting(path) => settings.push(path),
            false if !moved.contains(digest) => gone.push(path),
            true if !has_only_grown() => edited.push(path),
            _ => {}
        }
    }
    settings.extend(now.keys().filter(|path| is_setting(path) && !then.contains_key(*path)));
    let lists = [
        (gone, "tests that were drilled are gone"),
        (edited, "tests that were drilled have changed"),
        (settings, "the tests' settings have changed"),
    ];
    lists
        .iter()
        .filter(|(paths, _)| !paths.is_empty())
        .map(|(paths, what)| format!("{what}: {}", some_of(paths, MOST_NAMED)))
        .collect()
}

/// All the groups of a record are held to a policy together, by the age of the oldest.
pub fn against(policy: &Policy, claims: &[Claim], now: Timestamp) -> Vec<Remark> {
    let shows = Shows {
        covers: claims.iter().flat_map(|claim| claim.shows.covers.clone()).collect(),
        excused: claims.iter().flat_map(|claim| claim.shows.excused.clone()).collect(),
    };
    let narrowed = std::collections::BTreeSet::from_iter(claims.iter().flat_map(|claim| claim.narrowed.clone()));
    let ages = claims.iter().map(|claim| days_between(claim.at, now));
    let age = ages.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or_default();
    let ruling = policy.rule(&shows, &Vec::from_iter(narrowed), age);
    let met = ruling.unmet.is_empty().then(|| (Exit::Proceed, "it meets the policy".to_owned()));
    let unmet = ruling.unmet.iter().map(|words| (Exit::Failure, format!("the policy is not met: {words}")));
    unmet.chain(met).chain(ruling.excused.into_iter().map(|words| (Exit::Proceed, words))).collect()
}
