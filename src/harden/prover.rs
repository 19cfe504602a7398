//! Running the verifier with added tests, and the patch that holds them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::sync::MutexGuard;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result, bail, ensure};

use super::candidate::{self, Addition};
use crate::drill::Jobs;
use crate::host::git;
use crate::host::process::Limits;
use crate::host::secrets::patch::{self, SafePatch};
use crate::host::worktree::Worktree;
use crate::mutate::Mutant;
use crate::testing::command::{Run, TestCommand};
use crate::testing::runners::{self, build_cache::BuildCache};
use crate::testing::workers::{Edit, Workers, edit};

pub struct Prover<'a> {
    workers: Workers<'a>,
    limits: Limits,
    /// The tracked files that the setup and the verifier change by themselves.
    usually_changed: BTreeSet<String>,
    /// The time last given to a new file.
    clock: SystemTime,
    pub runs: usize,
}

/// A run with added tests.
pub struct Checked {
    pub run: Run,
    /// What rejected the code, if that was no test.
    pub unbuilt: Option<String>,
    /// The tracked files that it changed, and that a plain run does not.
    pub changed: Vec<String>,
}

impl Checked {
    pub fn accepted(&self) -> bool {
        self.run.accepted()
    }

    /// Whether a test, and not a compiler, turned the code down.
    pub fn caught(&self) -> bool {
        !self.accepted() && self.unbuilt.is_none()
    }
}

pub fn bug(mutant: &Mutant) -> Option<Edit> {
    Some(edit(mutant))
}

impl<'a> Prover<'a> {
    /// Fails unless the verifier accepts the code as it is.
    pub fn open(tests: &'a TestCommand) -> Result<Self> {
        let seeded =
            BuildCache::of(tests, 1).and_then(|cache| Self::open_with(tests, Some(cache)).ok());
        let mut prover = seeded.map_or_else(|| Self::open_with(tests, None), Ok)?;
        let stopping =
            runners::stopping(&tests.command, &prover.worktree()).filter(|_| tests.build.is_none());
        if stopping.is_some()
            && prover
                .workers
                .attempt_with(stopping.as_ref(), 0, &[], prover.limits)?
                .accepted()
        {
            prover.workers.stopping = stopping;
        }
        Ok(prover)
    }

    fn open_with(tests: &'a TestCommand, cache: Option<BuildCache>) -> Result<Self> {
        let workers = Workers::new(tests, Jobs::QUIET, 1)?;
        workers.worktree(0).watch();
        cache.map(|cache| cache.plant(&workers.worktree(0)));
        if let Some(setup) = &workers.worktree(0).failed_setup {
            bail!(
                "the setup command failed in a fresh worktree: {}\n{}",
                setup.ending,
                setup.output_tail()
            );
        }
        let limits = workers.control_limits();
        let mut prover = Self {
            workers,
            limits,
            usually_changed: BTreeSet::new(),
            clock: SystemTime::now(),
            runs: 0,
        };
        let Checked { run, changed, .. } = prover.run(&[], None)?;
        ensure!(
            run.accepted(),
            "the verifier rejects the unchanged code in a worktree ({}), so no test can be proven; pass the --setup and --copy that the report was made with\n{}",
            run.finished.ending,
            run.finished.output_tail()
        );
        prover.workers.learn(&[run], true);
        prover.usually_changed.extend(changed);
        // A generated test may never end.
        prover.limits = prover.workers.patient_limits();
        Ok(prover)
    }

    fn worktree(&self) -> MutexGuard<'_, Worktree> {
        self.workers.worktree(0)
    }

    pub fn notes(&self) -> Vec<String> {
        self.worktree().notes.clone()
    }

    /// A file's content with `tests` added, or `None` if the path is a folder or leads through a link.
    pub fn content(&self, path: &str, tests: &[Addition]) -> Option<Vec<u8>> {
        let root = self.worktree().root.clone();
        let file = root.join(path);
        let is_linked = file
            .ancestors()
            .take_while(|folder| *folder != root)
            .any(|it| it.is_symlink());
        let existing = match fs::read(file) {
            _ if is_linked => return None,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.ok()?,
        };
        Some(candidate::all_onto(tests, path, existing))
    }

    /// Writes the tests, and returns the paths of their files.
    fn put<'t>(&mut self, tests: &'t [Addition]) -> Result<BTreeSet<&'t str>> {
        let content = |test: &'t Addition| {
            let content = self
                .content(&test.path, tests)
                .with_context(|| format!("cannot add to {}", test.path))?;
            Ok((test.path.as_str(), content))
        };
        let files: BTreeMap<&str, Vec<u8>> = tests.iter().map(content).collect::<Result<_>>()?;
        for (path, content) in &files {
            let file = self.worktree().root.join(path);
            let is_new = !file.exists();
            self.worktree().put(path, content)?;
            if is_new {
                // Candidates share a name, and a cache keyed on time and size must not run one for another.
                self.clock = self.clock.max(SystemTime::now()) + Duration::from_secs(1);
                File::open(file)?.set_modified(self.clock)?;
            }
        }
        Ok(files.into_keys().collect())
    }

    /// Runs the verifier with `tests` and `edit`, and puts the worktree back.
    pub fn run(&mut self, tests: &[Addition], edit: Option<Edit>) -> Result<Checked> {
        self.runs += 1;
        let mut ours = self.put(tests)?;
        let mut worktree = self.worktree();
        if let Some((path, content)) = &edit {
            // A test may be in the very file that is edited.
            worktree.write(path, &candidate::all_onto(tests, path, content.clone()))?;
            ours.insert(path);
        }
        let stopping = self.workers.stopping.as_ref().filter(|_| edit.is_some());
        let run = self
            .workers
            .tests
            .run_as(stopping, false, &worktree, self.limits)?;
        self.workers.tests.require_started(&run)?;
        let changed = git::text(
            &worktree.root,
            &["diff", "--name-only", "-z", "--relative", "HEAD"],
        )?;
        let is_unusual =
            |path: &&str| !ours.contains(path) && !self.usually_changed.contains(*path);
        let changed = changed
            .split_terminator('\0')
            .filter(is_unusual)
            .map(str::to_owned)
            .collect();
        worktree.reset()?;
        let calibration = &self.workers.calibration;
        let passed = || {
            (edit.is_some() && calibration.has_passed_every_test(&run))
                .then(|| "every test passed, and something else rejected it".to_owned())
        };
        Ok(Checked {
            unbuilt: calibration
                .build_failure(&run)
                .or_else(passed)
                .filter(|_| !run.accepted()),
            run,
            changed,
        })
    }

    /// Git's own diff, so that modes, odd names and missing line ends come out as `git apply` wants them.
    pub fn patch(&mut self, tests: &[Addition]) -> Result<SafePatch> {
        let paths: Vec<&str> = self.put(tests)?.into_iter().collect();
        if paths.is_empty() {
            return Ok(SafePatch::default());
        }
        let git = |arguments: &[&str]| {
            git::run(
                &self.worktree().root,
                &[&["--literal-pathspecs"], arguments, &["--"], &paths].concat(),
            )
        };
        git(&["add", "--force"])?;
        let patch = patch::without_secrets(|context| {
            Ok(String::from_utf8(git(&[
                "diff-index",
                "--cached",
                "--patch",
                "--binary",
                context,
                "HEAD",
            ])?)?)
        })?;
        self.worktree().reset()?;
        Ok(patch)
    }
}
