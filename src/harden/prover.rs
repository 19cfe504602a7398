//! Runs the project's verifier in a worktree with new tests added, and makes the patch that holds
//! those tests.
//!
//! The verifier is the command that runs the project's tests, and a worktree is a throwaway copy of
//! the project. A mutant is a small planted bug that a new test should catch.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result, bail, ensure};

use super::addition::{self, Addition};
use crate::drill::Jobs;
use crate::host::git;
use crate::host::process::Limits;
use crate::host::secrets::patch::{self, SafePatch};
use crate::mutate::{Mutant, probes};
use crate::testing::command::{Run, TestCommand};
use crate::testing::runners::{self, build_cache::BuildCache};
use crate::testing::workers::{self, Edit, Workers};

/// The prover does one run at a time, so it needs one worktree.
const WORKTREE_COUNT: usize = 1;
/// The index of that worktree.
const WORKTREE: usize = 0;

/// A worktree in which the verifier is run with added tests. It is reset after each run.
pub struct Prover<'a> {
    workers: Workers<'a>,
    limits: Limits,
    /// The tracked files that the setup and the verifier change even with no test added.
    always_changed_files: BTreeSet<String>,
    /// The modification time that was last given to a new file.
    last_file_time: SystemTime,
    run_count: usize,
}

/// One run of the verifier with added tests.
pub struct TestRun {
    pub run: Run,
    /// Why the code was rejected, if that was by something other than a test, such as a compiler.
    pub non_test_rejection: Option<String>,
    /// The tracked files that the run changed, and that a run with no test added does not change.
    pub changed_files: Vec<String>,
}

impl TestRun {
    /// Whether the verifier passed.
    pub fn accepted(&self) -> bool {
        self.run.accepted()
    }

    /// Whether the code was rejected by a test, and not by a compiler or another check.
    pub fn failed_a_test(&self) -> bool {
        !self.accepted() && self.non_test_rejection.is_none()
    }
}

impl<'a> Prover<'a> {
    /// Makes the worktree and runs the verifier there. It is an error if the verifier rejects the
    /// unchanged code.
    pub fn open(tests: &'a TestCommand) -> Result<Self> {
        let mut prover = Self::open_with_or_without_cache(tests)?;
        prover.enable_stop_at_first_failure()?;
        Ok(prover)
    }

    /// Opens a prover that starts from a copy of the user's build output if there is one, and from
    /// nothing if the verifier fails with that.
    fn open_with_or_without_cache(tests: &'a TestCommand) -> Result<Self> {
        if let Some(cache) = BuildCache::find_for(tests, WORKTREE_COUNT)
            && let Ok(prover) = Self::open_worktree(tests, Some(cache))
        {
            return Ok(prover);
        }
        Self::open_worktree(tests, None)
    }

    /// Makes the worktree, copies `cache` into it, and runs the verifier once on the unchanged
    /// code. It fails if the setup command or that run does.
    fn open_worktree(tests: &'a TestCommand, cache: Option<BuildCache>) -> Result<Self> {
        let workers = Workers::new(tests, Jobs::QUIET, WORKTREE_COUNT)?;
        // Watching for changes makes the resets of a large worktree quick.
        workers.worktree(WORKTREE).watch();
        if let Some(cache) = cache {
            cache.copy_into(&workers.worktree(WORKTREE));
        }
        if let Some(setup) = &workers.worktree(WORKTREE).failed_setup {
            bail!(
                "the setup command failed in a fresh worktree: {}\n{}",
                setup.ending,
                setup.output_tail()
            );
        }

        let mut prover = Self {
            limits: workers.control_limits(),
            workers,
            always_changed_files: BTreeSet::new(),
            last_file_time: SystemTime::now(),
            run_count: 0,
        };
        prover.calibrate()?;
        Ok(prover)
    }

    /// Runs the verifier on the unchanged code, to learn how long a passing run takes and which
    /// files it changes.
    fn calibrate(&mut self) -> Result<()> {
        let TestRun {
            run, changed_files, ..
        } = self.run_clean(&[])?;
        ensure!(
            run.accepted(),
            "the verifier rejects the unchanged code in a worktree ({}), so no test can be proven; pass the --setup and --copy that the report was made with\n{}",
            run.finished.ending,
            run.finished.output_tail()
        );
        let counts_as_run_after_edit = true;
        self.workers
            .learn_accepted_runs(&[run], counts_as_run_after_edit);
        self.always_changed_files.extend(changed_files);
        // A generated test may never end, so later runs get limits that follow from this one.
        self.limits = self.workers.patient_limits();
        Ok(())
    }

    /// Makes runs on edited code stop at the first failing test, if the runner has such a flag and
    /// passes with it.
    fn enable_stop_at_first_failure(&mut self) -> Result<()> {
        let tests = self.workers.tests;
        if tests.build.is_some() {
            return Ok(());
        }
        let command = runners::fail_fast_command(&tests.command, &self.workers.worktree(WORKTREE));
        let Some(command) = command else {
            return Ok(());
        };
        let control = self
            .workers
            .attempt_with(Some(&command), WORKTREE, &[], self.limits)?;
        if control.accepted() {
            self.workers.fail_fast_command = Some(command);
        }
        Ok(())
    }

    /// Returns how many of the `run_…` calls have been made, including the one when the prover was
    /// opened.
    pub fn run_count(&self) -> usize {
        self.run_count
    }

    /// Returns the notes for the user that came up while the worktree was made and used.
    pub fn notes(&self) -> Vec<String> {
        self.workers.worktree(WORKTREE).notes.clone()
    }

    /// Returns the project's root in the worktree.
    fn root(&self) -> PathBuf {
        self.workers.worktree(WORKTREE).root.clone()
    }

    /// Returns what the file at `path` would hold with `tests` added. A file that does not exist
    /// starts empty.
    ///
    /// Returns `None` if the path is a folder, or leads through a link and so perhaps out of the
    /// worktree.
    pub fn file_with_tests(&self, path: &str, tests: &[Addition]) -> Option<Vec<u8>> {
        let root = self.root();
        let file = root.join(path);
        let leads_through_link = file
            .ancestors()
            .take_while(|ancestor| *ancestor != root)
            .any(Path::is_symlink);
        if leads_through_link {
            return None;
        }
        let existing = match fs::read(file) {
            Ok(content) => content,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(_) => return None,
        };
        Some(addition::apply_all(tests, path, existing))
    }

    /// Runs the verifier with `tests` added to the unchanged code.
    pub fn run_clean(&mut self, tests: &[Addition]) -> Result<TestRun> {
        self.run(tests, None)
    }

    /// Runs the verifier with `tests` added, and with the mutant's bug put in.
    pub fn run_mutant(&mut self, tests: &[Addition], mutant: &Mutant) -> Result<TestRun> {
        self.run(tests, Some(workers::real_edit(mutant)))
    }

    /// Runs the verifier with `tests` added, and with only a comment added to the mutant's file.
    pub fn run_placebo(&mut self, tests: &[Addition], mutant: &Mutant) -> Result<TestRun> {
        let edit = (mutant.source.path.clone(), probes::placebo(mutant));
        self.run(tests, Some(edit))
    }

    /// Runs the verifier with `tests` added and `edit` made, and then resets the worktree.
    fn run(&mut self, tests: &[Addition], edit: Option<Edit>) -> Result<TestRun> {
        self.run_count += 1;
        let mut written_files = self.write_tests(tests)?;
        let mut worktree = self.workers.worktree(WORKTREE);
        let mut quick_command = None;
        if let Some((path, content)) = &edit {
            // A test may be in the very file that is edited.
            worktree.write(path, &addition::apply_all(tests, path, content.clone()))?;
            written_files.insert(path);
            quick_command = self.workers.fail_fast_command.as_ref();
        }

        let verifier = self.workers.tests;
        let asks_pytest_for_junit = false;
        let run =
            verifier.run_with(quick_command, asks_pytest_for_junit, &worktree, self.limits)?;
        verifier.require_started(&run)?;

        let mut changed_files = changed_tracked_files(&worktree.root)?;
        changed_files.retain(|path| {
            !written_files.contains(path.as_str()) && !self.always_changed_files.contains(path)
        });
        worktree.reset()?;
        Ok(TestRun {
            non_test_rejection: self.non_test_rejection(&run, edit.as_ref()),
            run,
            changed_files,
        })
    }

    /// Returns why a run was rejected, if that was not because a test failed.
    fn non_test_rejection(&self, run: &Run, edit: Option<&Edit>) -> Option<String> {
        if run.accepted() {
            return None;
        }
        let calibration = &self.workers.calibration;
        if let Some(failure) = calibration.build_failure(run) {
            return Some(failure);
        }
        if edit.is_some() && calibration.has_passed_every_test(run) {
            return Some("every test passed, and something else rejected it".to_owned());
        }
        None
    }

    /// Writes the tests into the worktree, and returns the paths of their files.
    fn write_tests<'t>(&mut self, tests: &'t [Addition]) -> Result<BTreeSet<&'t str>> {
        // Everything is read before anything is written, or a file with two tests would get both twice.
        let mut contents = BTreeMap::new();
        for test in tests {
            let content = self
                .file_with_tests(&test.path, tests)
                .with_context(|| format!("cannot add to {}", test.path))?;
            contents.insert(test.path.as_str(), content);
        }

        for (path, content) in &contents {
            let file = self.root().join(path);
            let is_new = !file.exists();
            self.workers
                .worktree(WORKTREE)
                .create_or_replace(path, content)?;
            if is_new {
                // Candidates share a file name. A cache that goes by time and size must not run one in place of another.
                let latest = self.last_file_time.max(SystemTime::now());
                self.last_file_time = latest + Duration::from_secs(1);
                File::open(file)?.set_modified(self.last_file_time)?;
            }
        }
        Ok(contents.into_keys().collect())
    }

    /// Returns a patch that adds `tests` to the project, without the files in which it would show a
    /// secret.
    ///
    /// Git makes the diff, so that modes, odd names and missing line ends come out as `git apply`
    /// wants them.
    pub fn patch(&mut self, tests: &[Addition]) -> Result<SafePatch> {
        let paths = self.write_tests(tests)?;
        if paths.is_empty() {
            return Ok(SafePatch::default());
        }

        let root = self.root();
        git_on_paths(&root, &["add", "--force"], &paths)?;
        let patch = patch::without_secrets(|context_flag| {
            let arguments = [
                "diff-index",
                "--cached",
                "--patch",
                "--binary",
                context_flag,
                "HEAD",
            ];
            Ok(String::from_utf8(git_on_paths(&root, &arguments, &paths)?)?)
        })?;
        self.workers.worktree(WORKTREE).reset()?;
        Ok(patch)
    }
}

/// Returns the tracked files under `root` that differ from the last commit, named from `root`.
fn changed_tracked_files(root: &Path) -> Result<Vec<String>> {
    let names = git::text(root, &["diff", "--name-only", "-z", "--relative", "HEAD"])?;
    Ok(names.split_terminator('\0').map(str::to_owned).collect())
}

/// Runs a git command on exactly these paths, none of which is read as a pattern, and returns its
/// output.
fn git_on_paths(root: &Path, command: &[&str], paths: &BTreeSet<&str>) -> Result<Vec<u8>> {
    let mut arguments = vec!["--literal-pathspecs"];
    arguments.extend(command);
    arguments.push("--");
    arguments.extend(paths);
    git::run(root, &arguments)
}
