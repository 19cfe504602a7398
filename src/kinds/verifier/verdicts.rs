//! One verdict per mutant: from the cache, or from running the verifier on it.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Verifier;
use super::sample::Drawn;
use super::shortcuts::Shortcuts;
use crate::host::cache::Cache;
use crate::host::process::Ending;
use crate::mutate::{Mutant, probes};
use crate::results::canary::{Reach, Status};
use crate::testing::workers::{Lab, Run};
use crate::text::hash::Digest;

/// Variables that differ between two runs of the same job, and that no test should depend on.
const VOLATILE: [&str; 22] = [
    "_",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "TMPDIR",
    "TERM",
    "COLOR",
    "NO_COLOR",
    "COLUMNS",
    "LINES",
    "SSH_",
    "TMUX",
    "WINDOW",
    "XDG_",
    "HOSTNAME",
    "GITHUB_",
    "RUNNER_",
    "ACTIONS_",
    "CI_",
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "FIREDRILL_",
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub why: String,
}

pub struct Trial {
    pub drawn: Drawn,
    pub verdict: Verdict,
    /// For a verdict from the cache, how many were stored before it.
    pub cached: Option<usize>,
    pub by_shortcut: bool,
    pub reach: Option<Reach>,
}

#[derive(Default)]
pub struct Verdicts {
    pub cache: Option<Cache<Verdict>>,
    /// For each compiled language, whether this verifier's build failures look like failing tests.
    builds_silently: HashMap<&'static str, bool>,
}

impl Verifier {
    /// Covers all that a verdict depends on, as far as it can be seen from here.
    pub fn cache_key(&self, snapshot_digest: &str) -> String {
        let mut digest = Digest::default();
        digest.add(env!("CARGO_PKG_VERSION")).add(snapshot_digest);
        digest.add(format!("{:?} {:?} {:?} {:?}", self.command, self.build, self.recipe, self.max_memory));
        let mut variables: Vec<_> = std::env::vars_os().collect();
        variables.retain(|(name, _)| !VOLATILE.iter().any(|start| name.as_bytes().starts_with(start.as_bytes())));
        variables.sort();
        for (name, value) in variables {
            digest.add(name.as_bytes()).add(value.as_bytes());
        }
        // The snapshot holds neither what is copied nor a script outside the repository.
        let words = self.commands().chain(&self.recipe.setup).flat_map(|command| command.words());
        let scripts =
            words.filter(|word| word.starts_with('/')).map(std::path::PathBuf::from).filter(|path| path.is_file());
        for script in scripts.filter(|path| path.extension().is_none_or(|ending| ending != "log")) {
            let _ = std::fs::File::open(script).and_then(|file| digest.add_reader(file));
        }
        let copies = self.recipe.copy.iter().filter_map(|path| self.checkout.root.join(path).canonicalize().ok());
        let mut copied: Vec<_> = copies
            .flat_map(|path| WalkDir::new(path).into_iter().flatten())
            .map(|entry| entry.path().to_owned())
            .collect();
        copied.sort();
        for (path, file) in copied
            .iter()
            .filter_map(|path| Some((path, path.symlink_metadata().ok()?)))
            .filter(|(_, file)| !file.is_dir())
        {
            digest.add(path.as_os_str().as_bytes()).add(format!(
                "{} {}.{}",
                file.len(),
                file.mtime(),
                file.mtime_nsec()
            ));
        }
        digest.hex()
    }
}

impl Verdicts {
    pub fn new(cache: Option<Cache<Verdict>>) -> Self {
        Self { cache, ..Self::default() }
    }

    fn cached(&self, mutant: &Mutant) -> Option<&(usize, Verdict)> {
        self.cache.as_ref()?.get(mutant.key())
    }

    pub fn try_all(&mut self, lab: &mut Lab, shortcuts: &mut Shortcuts, batch: Vec<Drawn>) -> Result<Vec<Trial>> {
        let fresh: Vec<&Mutant> =
            batch.iter().map(|drawn| &drawn.mutant).filter(|mutant| self.cached(mutant).is_none()).collect();
        for mutant in &fresh {
            self.calibrate(lab, mutant)?;
        }
        let quick = shortcuts.take(lab, &fresh, &|lab, job, mutant, run| self.judge(lab, job, mutant, run, false))?;
        let lab = &*lab;
        let try_each = |what, jobs, mutants: Vec<&Mutant>, limits, is_retry| -> Result<Vec<(String, Verdict)>> {
            lab.each(what, jobs, &mutants, |job, mutant| {
                let run = lab.attempt_mutant(job, mutant, limits)?;
                Ok((mutant.key().to_owned(), self.judge(lab, job, mutant, &run, is_retry)?))
            })
        };
        let mut verdicts = quick.clone();
        let rest = fresh.iter().copied().filter(|mutant| !quick.contains_key(mutant.key())).collect();
        verdicts.extend(try_each("mutants", lab.jobs(), rest, lab.mutant_limits(), false)?);
        // Load can make any run slow, so a limit counts only when it is passed again with nothing else running.
        let stopped = fresh.iter().copied().filter(|mutant| verdicts[mutant.key()].status == Status::Timeout).collect();
        verdicts.extend(try_each("retrying timeouts", 1, stopped, lab.patient_limits(), true)?);
        let trial = |drawn: &Drawn| {
            let key = drawn.mutant.key();
            let (cached, verdict) = match self.cached(&drawn.mutant) {
                Some((place, verdict)) => (Some(*place), verdict.clone()),
                None => (None, verdicts[key].clone()),
            };
            let reach = shortcuts.reach(&drawn.mutant).filter(|_| verdict.status == Status::Survived);
            Trial { drawn: drawn.clone(), verdict, cached, by_shortcut: quick.contains_key(key), reach }
        };
        Ok(batch.iter().map(trial).collect())
    }

    /// Breaks the build on purpose, once per language, to see whether we would notice.
    fn calibrate(&mut self, lab: &Lab, mutant: &Mutant) -> Result<()> {
        let source = &mutant.source;
        let is_due = source.language.is_compiled && lab.verifier.build.is_none() && !mutant.is_conditional();
        if is_due && !self.builds_silently.contains_key(source.language.name) {
            let run = lab.attempt(0, &[(source.path.clone(), probes::unbuildable(source))], lab.patient_limits())?;
            // An acceptance shows only that this one file is not built.
            if !run.accepted() {
                self.builds_silently.insert(source.language.name, lab.build_failure(&run).is_none());
            }
        }
        Ok(())
    }

    /// What a run shows about a mutant. The verdict is cached too.
    fn judge(&self, lab: &Lab, job: usize, mutant: &Mutant, run: &Run, is_retry: bool) -> Result<Verdict> {
        let is_silent = self.builds_silently.get(mutant.source.language.name) == Some(&true);
        let (status, why) = match &run.finished.ending {
            Ending::NotStarted(why) => bail!("`{}` could no longer be started: {why}", lab.verifier.command),
            _ if run.accepted() => (Status::Survived, "accepted".to_owned()),
            ending if ending.is_limit() && !(run.in_build && is_retry) => {
                (Status::Timeout, format!("{ending}, also when run alone"))
            }
            _ => match lab.build_failure(run) {
                Some(why) => (Status::Unviable, why),
                None if is_silent && !lab.runs_when_mutated(job, mutant)? => {
                    (Status::Unviable, "rejected before its line was run".to_owned())
                }
                None => (Status::Caught, format!("rejected: {}", run.ending())),
            },
        };
        let verdict = Verdict { status, why };
        if let Some(cache) = self.cache.as_ref().filter(|_| is_retry || status != Status::Timeout) {
            cache.put(mutant.key(), &verdict);
        }
        Ok(verdict)
    }

    pub fn notes(&self) -> Option<String> {
        self.builds_silently.values().any(|silent| *silent).then(|| {
            "This verifier's build failures cannot be told from failing tests, so a catch counted only if a second run reached the mutated line. \
             Name the build step with --build to save those runs, or pass --build true if the verifier judges code without running it."
                .to_owned()
        })
    }
}
