//! The worktree in which the verifier is run with added tests, and the patch that holds them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result, bail, ensure};

use super::candidate::Addition;
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::host::process::{Command, Ending, Finished, Limits};
use crate::host::worktree::{Contents, Recipe, Worktree};
use crate::mutate::Mutant;
use crate::testing::build_failure::Noise;

const LEAST_TIME: Duration = Duration::from_secs(10);

/// All that it takes to run the project's verifier.
pub struct Project<'a> {
    pub checkout: &'a Checkout,
    pub recipe: Recipe,
    pub build: Option<Command>,
    pub verifier: Command,
}

pub struct Bench<'a> {
    project: &'a Project<'a>,
    worktree: Worktree,
    limits: Limits,
    noise: Noise,
    /// The tracked files that the setup and the verifier change by themselves.
    usually_changed: BTreeSet<String>,
    /// The time last given to a new file.
    clock: SystemTime,
    pub runs: usize,
}

/// A source file, by its path from the root, with other content.
pub type Edit<'a> = (&'a str, Vec<u8>);

pub struct Run {
    pub finished: Finished,
    /// Why the code did not build, if it did not.
    pub unbuilt: Option<String>,
    /// The tracked files that it changed, and that a plain run does not.
    pub changed: Vec<String>,
}

impl Run {
    pub fn accepted(&self) -> bool {
        self.finished.succeeded()
    }

    /// Whether a test, and not a compiler, turned the code down.
    pub fn caught(&self) -> bool {
        !self.accepted() && self.unbuilt.is_none()
    }
}

pub fn bug(mutant: &Mutant) -> Option<Edit<'_>> {
    Some((&mutant.source.path, mutant.applied()))
}

impl<'a> Bench<'a> {
    /// Fails unless the verifier accepts the code as it is.
    pub fn open(project: &'a Project) -> Result<Self> {
        let Project { checkout, recipe, .. } = project;
        let worktree = Worktree::new(checkout, recipe, Contents::Prepared, 0)?;
        if let Some(setup) = &worktree.failed_setup {
            bail!("the setup command failed in a fresh worktree: {}\n{}", setup.ending, setup.last_words());
        }
        let (limits, noise, usually_changed) = (Limits::of(recipe.timeout), Noise::default(), BTreeSet::new());
        let mut bench = Self { project, worktree, limits, noise, usually_changed, clock: SystemTime::now(), runs: 0 };
        let Run { finished, changed, .. } = bench.run(&[], None)?;
        ensure!(
            finished.succeeded(),
            "the verifier rejects the unchanged code in a worktree ({}), so no test can be proven; pass the --setup and --copy that the report was made with\n{}",
            finished.ending,
            finished.last_words()
        );
        bench.noise.learn(&finished.output());
        bench.usually_changed.extend(changed);
        // A generated test may never end.
        bench.limits.time = (finished.elapsed * 5).max(LEAST_TIME).min(recipe.timeout);
        Ok(bench)
    }

    pub fn notes(&self) -> &[String] {
        &self.worktree.notes
    }

    /// A file's content with `tests` added, or `None` if the path is a folder or leads through a link.
    pub fn content(&self, path: &str, tests: &[Addition]) -> Option<Vec<u8>> {
        let file = self.worktree.root.join(path);
        let is_linked = file.ancestors().take_while(|folder| *folder != self.worktree.root).any(|it| it.is_symlink());
        let existing = match fs::read(file) {
            _ if is_linked => return None,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.ok()?,
        };
        Some(tests.iter().filter(|test| test.path == path).fold(existing, |content, test| test.onto(&content)))
    }

    /// Writes the tests, and returns the paths of their files.
    fn put<'t>(&mut self, tests: &'t [Addition]) -> Result<BTreeSet<&'t str>> {
        let content = |test: &'t Addition| {
            let content = self.content(&test.path, tests).with_context(|| format!("cannot add to {}", test.path))?;
            Ok((test.path.as_str(), content))
        };
        let files: BTreeMap<&str, Vec<u8>> = tests.iter().map(content).collect::<Result<_>>()?;
        for (path, content) in &files {
            let file = self.worktree.root.join(path);
            let is_new = !file.exists();
            self.worktree.put(path, content)?;
            if is_new {
                // Candidates share a name, and a cache keyed on time and size must not run one for another.
                self.clock = self.clock.max(SystemTime::now()) + Duration::from_secs(1);
                File::open(file)?.set_modified(self.clock)?;
            }
        }
        Ok(files.into_keys().collect())
    }

    /// Runs the verifier with `tests` and `edit`, and puts the worktree back.
    pub fn run(&mut self, tests: &[Addition], edit: Option<Edit>) -> Result<Run> {
        let mut ours = self.put(tests)?;
        if let Some((path, content)) = &edit {
            self.worktree.write(path, content)?;
            ours.insert(path);
        }
        let (finished, in_build) = self.verify()?;
        let complaint = self.noise.build_failure(&finished.output()).map(|it| format!("{} rejected it", it.tool));
        let unbuilt = complaint.or(in_build.then(|| "the build command failed".to_owned()));
        let changed = git::text(&self.worktree.root, &["diff", "--name-only", "-z", "--relative", "HEAD"])?;
        let is_unusual = |path: &&str| !ours.contains(path) && !self.usually_changed.contains(*path);
        let changed = changed.split_terminator('\0').filter(is_unusual).map(str::to_owned).collect();
        self.worktree.reset()?;
        Ok(Run { unbuilt: unbuilt.filter(|_| !finished.succeeded()), finished, changed })
    }

    /// The last command's run, and whether that was the build.
    fn verify(&mut self) -> Result<(Finished, bool)> {
        self.runs += 1;
        let run = |command: &Command| match self.worktree.run(command, self.limits)? {
            Finished { ending: Ending::NotStarted(why), .. } => bail!("`{command}` could not be started: {why}"),
            finished => Ok(finished),
        };
        match self.project.build.as_ref().map(run).transpose()? {
            Some(build) if !build.succeeded() => Ok((build, true)),
            built => {
                let mut finished = run(&self.project.verifier)?;
                finished.elapsed += built.map_or(Duration::ZERO, |build| build.elapsed);
                Ok((finished, false))
            }
        }
    }

    /// Git's own diff, so that modes, odd names and missing line ends come out as `git apply` wants them.
    pub fn patch(&mut self, tests: &[Addition]) -> Result<String> {
        let paths: Vec<&str> = self.put(tests)?.into_iter().collect();
        if paths.is_empty() {
            return Ok(String::new());
        }
        let git = |arguments: &[&str]| {
            git::run(&self.worktree.root, &[&["--literal-pathspecs"], arguments, &["--"], &paths].concat())
        };
        git(&["add", "--force"])?;
        let patch = git(&["diff-index", "--cached", "--patch", "--binary", "HEAD"])?;
        self.worktree.reset()?;
        Ok(String::from_utf8(patch)?)
    }
}
