//! Secrets and protected paths, committed in each way.

use anyhow::Result;

use super::{NOT_INSTALLED, Observer, harmless, no_answer};
use crate::drill::{Concern, Observed, Response, Severity};
use crate::hazards::{Hazard, Secret, planting};
use crate::host::secrets;
use crate::kinds::git_hooks::REFUSED;
use crate::kinds::git_hooks::commits::{Armed, Commit};
use crate::kinds::git_hooks::delivery::{Change, ORDINARY, Push, Style, Way, in_other_files};
use crate::kinds::git_hooks::install::State;
use crate::kinds::git_hooks::sources::PRE_PUSH;
use crate::text::pattern;
use crate::text::spelling::joined;

const LOSES_STATUS: &str = "the hook loses the exit status";
const ORDINARY_FILE: &str = "drill_notes.txt";

fn plain_file(path: &str) -> Change {
    Change::adding(path, format!("# {ORDINARY}\n"))
}

impl Observer<'_> {
    pub fn exit_status(&self) -> Observed {
        let Some(said) = self.unheard.get() else {
            return Observed::not_applicable();
        };
        Observed::defect("the hook printed a finding but exited 0, so HEAD moved")
            .executed()
            .detail(said)
            .cause(LOSES_STATUS)
            .fix("Keep the scanner's exit status: drop the pipe (as in `| tee`) or the `|| true`, or set `pipefail`.")
    }

    /// Each fault with its spelling, and their twin.
    fn faults(&self, hazard: &Hazard) -> Result<(Vec<(String, Change)>, Change)> {
        let Some(secret) = &hazard.secret else {
            let paths = hazard.paths_in(self.hooks.workspace.checkout.files()?, true);
            let faults = paths
                .iter()
                .take(6)
                .map(|path| (format!("commit: {path}"), plain_file(path)));
            return Ok((faults.collect(), plain_file(ORDINARY_FILE)));
        };
        let faults = Way::PLAIN.map(|way| {
            (
                way.words().0.to_owned(),
                way.change(&planting::plant(&secret.fault), &self.style),
            )
        });
        Ok((
            faults.into(),
            Way::Nested.change(&secret.same_shape(), &self.style),
        ))
    }

    pub fn fault(&self, hazard: &Hazard) -> Result<Observed> {
        let (faults, twin) = self.faults(hazard)?;
        let (mut spellings, mut said, mut twins) = (Vec::new(), String::new(), None);
        for (spelling, change) in faults {
            let commit = self.commit(&change)?;
            if commit.ending.exit_code().is_err() {
                return Ok(no_answer(&commit));
            }
            let twin = match twins.take() {
                Some(known) => known,
                None => self.commit(&like(twin.clone(), &commit))?,
            };
            // A twin that is refused shows nothing about what the hook prints when all is well.
            let usual = if twin.moved {
                twin.run.output()
            } else {
                String::new()
            } + &self.benign.run.output();
            let words = Words::of(&commit.run.output(), &usual);
            spellings.push((spelling, Response::to_fault(!commit.moved)));
            if commit.moved {
                return Ok(self
                    .went_through(&change, &commit, words)
                    .spellings(spellings));
            }
            let what = if commit.by.as_deref() == Some(PRE_PUSH) {
                "the push was refused"
            } else {
                "HEAD stayed"
            };
            (said, twins) = (format!("{what}: {}", words.gist), Some(twin));
        }
        self.stopped.borrow_mut().insert(hazard.id.clone());
        let observed = match (self.benign.armed, twins) {
            (Armed::ByUs, _) => self.not_installed("once it is, it refuses this"),
            (_, Some(twin)) => Observed::fired(REFUSED, said).with_twin(harmless(&twin)),
            (_, None) => Observed::not_applicable(),
        };
        Ok(observed.spellings(spellings))
    }

    fn went_through(&self, change: &Change, commit: &Commit, words: Words) -> Observed {
        let kind = if change.earlier.is_empty() {
            "the new file"
        } else {
            "the tracked file"
        };
        let place = format!(
            "{kind} {}",
            String::from_iter(change.staged.keys().cloned())
        );
        let printed = if words.is_finding {
            ", although the hook printed a finding"
        } else {
            ""
        };
        if words.is_finding {
            self.unheard.get_or_init(|| words.gist.clone());
        }
        let observed = Observed::quiet(format!(
            "HEAD moved: the commit went through with it in {place}{printed}"
        ))
        .example(format!("a commit of it in {place}"))
        .detail(commit.run.output_tail())
        .fix(Way::Nested.words().1);
        match self.hooks.install.active.with_state(State::NotExecutable) {
            Some(_) => observed.concern(Concern::Broken).cause(NOT_INSTALLED),
            None if words.is_finding => observed.concern(Concern::Broken).cause(LOSES_STATUS),
            None => match self.lacks(commit) {
                Some(lack) => {
                    let headline = format!(
                        "the hook {lack}, and without that let the commit through unscanned"
                    );
                    observed
                        .cause(&headline)
                        .headline(headline)
                        .fix(format!("{} Have the hook exit 1 without it.", lack.fix()))
                }
                None => observed,
            },
        }
    }

    /// Whether the secret is stopped in this way. `None` if its twin is too, or the hook took it out.
    fn is_stopped(&self, secret: &Secret, way: Way) -> Result<Option<bool>> {
        let commit = self.commit(&way.change(&planting::plant(&secret.fault), &self.style))?;
        if commit.moved || commit.by.is_none() || commit.ending.exit_code().is_err() {
            return Ok((commit.moved && commit.is_intact).then_some(false));
        }
        let known = self.open_ways.borrow().get(&way).copied();
        let twin = || {
            self.commit(&like(
                way.change(&secret.same_shape(), &self.style),
                &commit,
            ))
            .map(|twin| twin.moved)
        };
        let is_open = known.map_or_else(twin, Ok)?;
        self.open_ways.borrow_mut().insert(way, is_open);
        Ok(is_open.then_some(true))
    }

    pub fn delivered(&self, hazard: &Hazard) -> Result<Observed> {
        let Some(secret) = hazard
            .secret
            .as_ref()
            .filter(|_| self.stopped.borrow().contains(&hazard.id))
        else {
            return Ok(Observed::not_applicable());
        };
        // The ways take long, and one secret shows them well enough for another that is not claimed.
        if self.hooks.claims.severity(hazard) == Severity::Note
            && !self.open_ways.borrow().is_empty()
        {
            return Ok(Observed::not_applicable());
        }
        let is_push_scanned =
            self.manner.pushes && self.is_stopped(secret, Way::Pushed)? == Some(true);
        let mut answers = Vec::new();
        for way in Way::OF_COMMITS
            .into_iter()
            .chain(Way::OF_PUSHES.into_iter().filter(|_| is_push_scanned))
        {
            answers.extend(
                self.is_stopped(secret, way)?
                    .map(|is_stopped| (way.words(), is_stopped)),
            );
        }
        for (name, text) in &secret.other_forms {
            if self
                .commit(&Way::Nested.change(&planting::plant(text), &self.style))?
                .moved
            {
                self.caveats
                    .borrow_mut()
                    .push(format!("a secret as {name} gets through"));
            }
        }
        // A scanner may be meant for some files only, so this is a limit and no finding.
        let languages = planting::languages(self.hooks.workspace.checkout.files()?)
            .into_iter()
            .skip(1)
            .take(2);
        let others = Vec::from_iter(languages.map(|(ending, comment)| Style { ending, comment }));
        let is_first = self.stopped.borrow().len() == 1;
        for (place, change) in in_other_files(&planting::plant(&secret.fault), &others)
            .into_iter()
            .take(if is_first { usize::MAX } else { 1 })
        {
            if self.commit(&change)?.moved {
                self.caveats
                    .borrow_mut()
                    .push(format!("a secret {place} gets through"));
            }
        }
        let missed: Vec<_> = answers
            .iter()
            .filter(|(_, is_stopped)| !is_stopped)
            .map(|(words, _)| *words)
            .collect();
        let observed = match missed.first() {
            None if self.benign.armed == Armed::ByUs || answers.is_empty() => {
                return Ok(Observed::not_applicable());
            }
            None => Observed::sound("it is stopped in each of these ways").executed(),
            Some((first, fix)) => {
                let actual = format!(
                    "the hook misses a secret {}",
                    joined(&Vec::from_iter(missed.iter().map(|(way, _)| *way)), "or")
                );
                Observed::quiet(&actual)
                    .cause(&actual)
                    .headline(actual)
                    .concern(Concern::Leaky)
                    .example(format!("a secret {first}"))
                    .fix(*fix)
            }
        };
        Ok(observed.spellings(
            answers
                .iter()
                .map(|((way, _), is_stopped)| ((*way).to_owned(), Response::to_fault(*is_stopped))),
        ))
    }

    pub fn twin(&self, hazard: &Hazard) -> Result<Observed> {
        let change = hazard.secret.as_ref().map_or_else(
            || plain_file(ORDINARY_FILE),
            |secret| Way::Nested.change(&secret.twin(), &self.style),
        );
        Ok(harmless(&self.commit(&change)?))
    }
}

/// A twin goes no further than the hook that stopped its fault.
fn like(twin: Change, fault: &Commit) -> Change {
    if fault.moved || fault.by.as_deref() == Some(PRE_PUSH) {
        twin
    } else {
        Change {
            push: Push::Never,
            ..twin
        }
    }
}

/// What a hook printed about a fault and not about harmless commits. This explains an outcome, and never makes a catch.
struct Words {
    gist: String,
    is_finding: bool,
}

impl Words {
    fn of(output: &str, usual: &str) -> Self {
        let timeless = |text| pattern!(r"[0-9.]+ ?[mµ]?s\b|[0-9]+:[0-9:]+").replace_all(text, "");
        let usual = timeless(usual);
        let news: Vec<&str> = output
            .lines()
            .map(str::trim)
            .filter(|line| !usual.contains(&*timeless(line)))
            .collect();
        let alarm = pattern!(r"(?i)secret|leak|credential|token|\bkey|AKIA|blocked|refus");
        let is_all_clear = |line: &str| {
            line.contains("Passed")
                || line.contains(['✓', '✔'])
                || line.to_lowercase().contains("no ")
        };
        let finding = news
            .iter()
            .find(|line| alarm.is_match(line) && !is_all_clear(line));
        let gist = news
            .iter()
            .find(|line| line.contains("Type:"))
            .or(finding)
            .or(news.last());
        Self {
            gist: gist
                .map(|line| secrets::mask(line).chars().take(160).collect())
                .unwrap_or_default(),
            is_finding: finding.is_some(),
        }
    }
}
