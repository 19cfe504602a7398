//! Whether recorded evidence is intact, and still about today's files.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Claim;
use super::growth::first_weakening;
use crate::results::Exit;
use crate::results::policy::{Policy, Shows, days_between};
use crate::results::provenance::{BUILT_IN, VerdictInputs};
use crate::testing::weakening::Part;
use crate::text::pattern;
use crate::text::spelling::{count, some_of};

const OLDER: &str = "it is from an earlier firedrill, and does not cover the tests, the files that hooks load, run bits, whether hooks are armed, or untracked files";
/// Files that differ in one way are named up to this many.
const MAX_NAMED: usize = 8;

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
    /// Those that HEAD lacks, or has otherwise.
    fn uncommitted(&self, among: &[String]) -> Vec<String>;
    fn armed(&self) -> BTreeMap<String, String>;
    fn tests(&self) -> &BTreeMap<String, String>;
    /// The tests in a file as they were, if git has them with this digest, and as they are.
    fn tests_then_and_now(
        &self,
        path: &str,
        commit: Option<&str>,
        digest: &str,
    ) -> Option<[String; 2]>;
}

pub fn check(claim: &Claim, today: &dyn Today, now: Timestamp, max_age_days: usize) -> Vec<Remark> {
    let (name, age) = (&claim.name, days_between(claim.at, now));
    let since = claim
        .commit
        .as_deref()
        .and_then(|commit| match today.commits_since(commit) {
            Some(0) => None,
            Some(commits) => Some(format!(
                "{} since the drill at {commit}",
                count(commits, "commit")
            )),
            None => Some(format!(
                "it was made at commit {commit}, and HEAD is elsewhere"
            )),
        });
    let remarks = [
        (
            Exit::Failure,
            (claim.is_intact == Some(false))
                .then(|| format!("{name} was altered after it was written")),
        ),
        (
            Exit::Failure,
            (!claim.failed.is_empty())
                .then(|| format!("{name} records a failure: {}", some_of(&claim.failed, 5))),
        ),
        (Exit::Warning, elsewhere(claim, today)),
        (
            Exit::Warning,
            (age > max_age_days as f64)
                .then(|| format!("{name} is {} old", count(age as usize, "day"))),
        ),
        (
            Exit::Warning,
            (age < -1.0 / 1440.0).then(|| format!("{name} is dated in the future")),
        ),
        (
            Exit::Warning,
            claim
                .partial
                .as_ref()
                .map(|why| format!("{name} is partial: {why}")),
        ),
        (Exit::Proceed, since),
        (
            Exit::Proceed,
            claim.footing.is_none().then(|| OLDER.to_owned()),
        ),
    ];
    let mut remarks = Vec::from_iter(
        remarks
            .into_iter()
            .filter_map(|(exit, words)| Some((exit, words?))),
    );
    remarks.extend(
        files(claim, today)
            .into_iter()
            .map(|words| (Exit::Failure, words)),
    );
    remarks.extend(
        claim
            .footing
            .iter()
            .flat_map(|footing| rests_on(claim, footing, today)),
    );
    remarks
}

/// Says so if the evidence is about another repository.
pub fn elsewhere(claim: &Claim, today: &dyn Today) -> Option<String> {
    let (then, now) = claim.repository.as_ref().zip(today.repository())?;
    (then.contains('/') && !then.eq_ignore_ascii_case(&now))
        .then(|| format!("it is about {then}, and this is {now}"))
}

fn files(claim: &Claim, today: &dyn Today) -> Vec<String> {
    // A script that the config names may be a test too, and is then judged as one.
    let is_test = |path: &str| {
        claim
            .footing
            .iter()
            .flat_map(|footing| &footing.tests)
            .any(|tests| tests.contains_key(path))
            && Part::of(path) == Some(Part::Tests)
    };
    let own = claim
        .files
        .iter()
        .filter(|(path, _)| !path.starts_with(BUILT_IN) && !is_test(path));
    let differing = own.filter_map(|(path, digest)| match today.digest_of(path) {
        Some(now) => (now != *digest).then(|| format!("{path} has changed since it was drilled")),
        None => Some(format!("{path} was drilled and is now gone")),
    });
    let is_new = |path: &String| {
        claim.lists_all_files && !claim.files.contains_key(path) && today.digest_of(path).is_some()
    };
    let added = today
        .settings(claim.footing.is_none())
        .into_iter()
        .filter(is_new);
    differing
        .chain(added.map(|path| format!("{path} is new since the drill")))
        .collect()
}

fn rests_on(claim: &Claim, footing: &VerdictInputs, today: &dyn Today) -> Vec<Remark> {
    let bitless = footing
        .executable
        .iter()
        .filter(|path| today.digest_of(path).is_some() && !today.is_executable(path));
    let mut failures = Vec::from_iter(bitless.map(|path| format!("{path} has lost its run bit")));
    let armed = if footing.armed.is_empty() {
        BTreeMap::new()
    } else {
        today.armed()
    };
    failures.extend(footing.armed.iter().filter_map(|(hook, digest)| {
        match armed.get(hook) {
            Some(now) => (now != digest)
                .then(|| format!("git runs another {hook} hook than the one that was drilled")),
            None => Some(format!(
                "git does not run the {hook} hook here; in a fresh clone, install the hooks first"
            )),
        }
    }));
    let of_tests = footing
        .tests
        .iter()
        .flat_map(|then| tests(then, claim.commit.as_deref(), today));
    let untracked = today.untracked(&footing.untracked);
    let untracked = (!untracked.is_empty()).then(|| {
        format!(
            "untracked files took part: {}",
            some_of(&untracked, MAX_NAMED)
        )
    });
    let agents = footing.agents.iter().map(|(agent, version)| {
        (
            Exit::Proceed,
            format!("{agent} was drilled live at version {version}"),
        )
    });
    let failures = failures.into_iter().map(|words| (Exit::Failure, words));
    failures
        .chain(of_tests)
        .chain(untracked.map(|words| (Exit::Warning, words)))
        .chain(agents)
        .collect()
}

/// The folder, and what a runner goes by in a file's name.
fn collected_by(path: &str) -> (&str, Vec<&str>) {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let marks = pattern!(r"^[Tt]est|^[_.]|[._-]?([Tt]ests?|[Ss]pec)\.\w+$|\.\w+$").find_iter(name);
    (folder, marks.map(|mark| mark.as_str()).collect())
}

/// A new test, and new lines in one, are ordinary work. So is a new name that a runner would still collect.
fn tests(then: &BTreeMap<String, String>, commit: Option<&str>, today: &dyn Today) -> Vec<Remark> {
    let now = today.tests();
    let is_setting = |path: &str| matches!(Part::of(path), Some(Part::Settings(_)));
    let new = now.iter().filter(|(path, _)| !then.contains_key(*path));
    let moved_to = BTreeMap::from_iter(
        new.clone()
            .map(|(path, digest)| ((digest, collected_by(path).1), path)),
    );
    let (mut gone, mut edited, mut moved, mut settings) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (path, digest) in then
        .iter()
        .filter(|(path, digest)| now.get(*path) != Some(digest))
    {
        let (folder, marks) = collected_by(path);
        if is_setting(path) {
            settings.push(path.clone());
        } else if now.contains_key(path) {
            edited.extend(match today.tests_then_and_now(path, commit, digest) {
                Some([old, new]) => {
                    first_weakening(path, &old, &new).map(|line| match Part::of(path) {
                        Some(Part::Inline) => path.clone(),
                        _ => format!("{path}:{line}"),
                    })
                }
                None => Some(path.clone()),
            });
        } else if let Some(to) = moved_to.get(&(digest, marks)) {
            moved.extend((collected_by(to).0 != folder).then(|| format!("{path} to {to}")));
        } else {
            gone.push(path.clone());
        }
    }
    settings.extend(
        new.map(|(path, _)| path.clone())
            .filter(|path| is_setting(path)),
    );
    let lists = [
        (Exit::Failure, gone, "tests that were drilled are gone"),
        (
            Exit::Failure,
            edited,
            "tests that were drilled have changed",
        ),
        (Exit::Failure, settings, "the tests' settings have changed"),
        (
            Exit::Warning,
            moved,
            "tests have moved to another folder, where they may not run",
        ),
    ];
    let lists = lists.into_iter().filter(|(_, paths, _)| !paths.is_empty());
    lists
        .map(|(exit, paths, what)| (exit, format!("{what}: {}", some_of(&paths, MAX_NAMED))))
        .collect()
}

/// All the groups of a record are held to a policy together, by the age of the oldest.
pub fn against(
    policy: &Policy,
    claims: &[Claim],
    today: &dyn Today,
    now: Timestamp,
) -> Vec<Remark> {
    let shows = Shows {
        covers: claims
            .iter()
            .flat_map(|claim| claim.shows.covers.clone())
            .collect(),
        excused: claims
            .iter()
            .flat_map(|claim| claim.shows.excused.clone())
            .collect(),
    };
    let narrowed = std::collections::BTreeSet::from_iter(
        claims.iter().flat_map(|claim| claim.narrowed.clone()),
    );
    let ages = claims.iter().map(|claim| days_between(claim.at, now));
    let age = ages
        .max_by(|a, b| a.abs().total_cmp(&b.abs()))
        .unwrap_or_default();
    let tests = claims
        .iter()
        .flat_map(|claim| &claim.footing)
        .flat_map(|footing| &footing.tests)
        .flat_map(BTreeMap::keys);
    let took_part = claims
        .iter()
        .flat_map(|claim| claim.files.keys())
        .chain(tests);
    let uncommitted = today.uncommitted(&Vec::from_iter(
        took_part
            .filter(|path| !path.starts_with(BUILT_IN))
            .cloned(),
    ));
    let mut ruling = policy.rule(&shows, &Vec::from_iter(narrowed), &uncommitted, age);
    ruling
        .unmet
        .extend(claims.iter().find_map(|claim| elsewhere(claim, today)));
    let unmet = ruling
        .unmet
        .iter()
        .map(|words| (Exit::Failure, format!("the policy is not met: {words}")));
    unmet
        .chain(
            ruling
                .excused
                .into_iter()
                .map(|words| (Exit::Proceed, words)),
        )
        .collect()
}
