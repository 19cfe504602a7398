//! One round on one mutant: the generators' replies are read, screened, grouped and tried.

use std::collections::HashSet;

use anyhow::Result;

use super::candidate::{self, Addition};
use super::prover::Prover;
use super::screen::{self, Tested};
use super::{duplicates, inline};
use crate::host::secrets;
use crate::inspect::Subject;
use crate::llm::model::Reply;
use crate::mutate::Mutant;
use crate::results::hardening::{CandidateResult, Outcome};

/// The trial of candidates for one mutant, over all of its rounds.
pub struct Contest<'a> {
    mutant: &'a Mutant,
    tested: Tested<'a>,
    test_file: &'a str,
    /// The tests that are in the patch already.
    earlier: Vec<Addition>,
    /// The candidates that have been run, without their spacing.
    tried: HashSet<String>,
}

pub struct Entrant {
    pub additions: Vec<Addition>,
    pub ruling: CandidateResult,
}

impl Entrant {
    fn code(&self) -> String {
        self.additions
            .iter()
            .map(|addition| addition.text.as_str())
            .collect()
    }

    /// Indentation is left in, because in Python it is meaning.
    fn identity(&self) -> String {
        let lines = self
            .additions
            .iter()
            .flat_map(|it| [it.path.as_str()].into_iter().chain(it.text.lines()));
        lines
            .map(str::trim_end)
            .filter(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl<'a> Contest<'a> {
    pub fn new(
        mutant: &'a Mutant,
        root: &std::path::Path,
        test_file: &'a str,
        earlier: Vec<Addition>,
    ) -> Self {
        let source = &mutant.source;
        let subject = Subject::parse(
            &root.join(&source.path).to_string_lossy(),
            &String::from_utf8_lossy(&source.bytes),
        );
        Self {
            mutant,
            tested: Tested {
                path: &source.path,
                subject: subject.ok(),
            },
            test_file,
            earlier,
            tried: HashSet::new(),
        }
    }

    /// Rules on each reply. At most one is kept.
    pub fn round(&mut self, replies: &[Reply], prover: &mut Prover) -> Result<Vec<Entrant>> {
        let (mut entrants, mut admitted, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        for (at, reply) in replies.iter().enumerate() {
            let mut entrant = Entrant {
                additions: Vec::new(),
                ruling: Outcome::NotNeeded.because("another test killed the mutant first"),
            };
            match self.admit(reply, &mut entrant.additions, prover) {
                Ok(assertions) => {
                    admitted.push(at);
                    sizes.push((entrant.code(), assertions));
                }
                Err(ruling) => entrant.ruling = ruling,
            }
            entrants.push(entrant);
        }
        // A near-duplicate waits behind its group's first, and is tried only if that fails:
        // the one digit in which they differ may be the boundary.
        for group in duplicates::groups(&sizes) {
            let mut is_won = false;
            for at in group.into_iter().map(|place| admitted[place]) {
                let entrant = &mut entrants[at];
                entrant.ruling = if is_won {
                    Outcome::Duplicate.because("it is nearly the same as the test that was kept")
                } else if !self.tried.insert(entrant.identity()) {
                    Outcome::Duplicate.because("it is the same as a test that was turned down")
                } else {
                    prover.prove(
                        &[&self.earlier[..], &entrant.additions].concat(),
                        self.mutant,
                    )?
                };
                is_won |= entrant.ruling.outcome == Outcome::Kept;
            }
            if is_won {
                break;
            }
        }
        Ok(entrants)
    }

    /// Fills in what the reply offers, and returns its number of assertions if it is fit to be run.
    fn admit(
        &self,
        reply: &Reply,
        additions: &mut Vec<Addition>,
        prover: &Prover,
    ) -> Result<usize, CandidateResult> {
        if let Some(fault) = &reply.fault {
            return Err(Outcome::NoAnswer.because(format!("{}. {}", fault.why, fault.fix)));
        }
        *additions = candidate::read(&reply.text, self.test_file)
            .map_err(|why| Outcome::NoAnswer.because(why))?;
        if reply.had_secret
            && additions
                .iter()
                .any(|addition| addition.text.contains(secrets::MARKER))
        {
            let why =
                "it holds a secret, or what looks like one; import the value, or use a plain word";
            return Err(Outcome::ShowsASecret.because(why));
        }
        let is_inline = |addition: &&Addition| {
            addition.path == self.tested.path && inline::holds_its_tests(&addition.path)
        };
        additions
            .iter()
            .filter(|addition| !is_inline(addition))
            .try_for_each(|addition| screen::check_path(&addition.path))?;
        let (mut before, mut assertions) = (self.earlier.clone(), 0);
        for addition in additions {
            let is_nested = |a: &str, b: &str| a.starts_with(&format!("{b}/"));
            let collides = before.iter().any(|it| {
                is_nested(&it.path, &addition.path) || is_nested(&addition.path, &it.path)
            });
            let existing = prover
                .content(&addition.path, &before)
                .and_then(|bytes| String::from_utf8(bytes).ok());
            let existing = existing.filter(|_| !collides).ok_or_else(|| {
                Outcome::NotOnlyTests.because(format!(
                    "{} is a link, a folder or not UTF-8",
                    addition.path
                ))
            })?;
            // Asked to add to a file, a model often gives all of it back.
            let echoed = existing
                .trim_start_matches('\u{feff}')
                .replace("\r\n", "\n");
            if let Some(rest) = addition
                .text
                .strip_prefix(&format!("{}\n", echoed.trim_end()))
            {
                addition.text = rest.trim_start_matches('\n').to_owned();
            }
            assertions += screen::check_code(addition, &existing, &self.tested)?;
            before.push(addition.clone());
        }
        Ok(assertions)
    }
}
