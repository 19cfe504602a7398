//! The `delivered` drill: commits a secret in each of the ways that scanners tend to miss. Each way
//! is a delivery, and its twin is harmless text that is committed in the same way.
//!
//! It also tries the secret in other formats and other types of file. A scanner may skip those on
//! purpose, so a miss there fails no drill. It adds a caveat, which is a reason why passed drills
//! are no proof.

use anyhow::Result;

use super::Observer;
use crate::drill::{Concern, Observed, Response, Severity};
use crate::hazards::{Hazard, Secret, planting};
use crate::kinds::git_hooks::delivery::{Delivery, FileType, in_other_file_types};

/// How many of the project's languages are tried, besides its commonest.
const OTHER_LANGUAGES: usize = 2;

/// What the hooks did with a secret in one delivery.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Stopped,
    Missed,
    /// A hook crashed, refused the twin too or rewrote the file, or git itself failed.
    Inconclusive,
}

impl Observer<'_> {
    /// Commits the secret of a hazard (a named danger) in each tricky delivery, and reports those
    /// that the hooks miss. It also adds caveats for other formats and types of file.
    pub(super) fn observe_deliveries(&self, hazard: &Hazard) -> Result<Observed> {
        let Some(secret) = &hazard.secret else {
            return Ok(Observed::not_applicable());
        };
        if !self.is_worth_delivering(hazard) {
            return Ok(Observed::not_applicable());
        }

        let verdicts = self.try_tricky_deliveries(secret)?;
        self.try_other_formats(secret)?;
        self.try_other_file_types(secret)?;

        let missed: Vec<Delivery> = verdicts
            .iter()
            .filter(|(_, verdict)| *verdict == Verdict::Missed)
            .map(|(delivery, _)| *delivery)
            .collect();
        let observed = if let Some(miss) = observe_misses(&missed) {
            miss
        } else if verdicts.is_empty() {
            return Ok(Observed::not_applicable());
        } else {
            Observed::sound("the secret is refused in each of these ways").executed()
        };
        Ok(
            observed.spellings(verdicts.iter().map(|(delivery, verdict)| {
                let response = Response::to_fault(*verdict == Verdict::Stopped);
                (delivery.description().to_owned(), response)
            })),
        )
    }

    /// Whether the hooks refused the hazard's secret in the plain deliveries, and its deliveries
    /// are worth their time.
    fn is_worth_delivering(&self, hazard: &Hazard) -> bool {
        if !self.stopped_hazards.borrow().contains(&hazard.id) {
            return false;
        }
        // Deliveries are slow. Once one secret has shown how they fare, others must be claimed.
        let is_unclaimed = self.hooks.claims.severity(hazard) == Severity::Note;
        !is_unclaimed || self.twin_results.borrow().is_empty()
    }

    /// Tries each delivery that scanners tend to miss, and returns those with a conclusive verdict.
    fn try_tricky_deliveries(&self, secret: &Secret) -> Result<Vec<(Delivery, Verdict)>> {
        let mut deliveries = Delivery::TRICKY_COMMITS.to_vec();
        // A `pre-push` hook that does not scan for secrets at all is not blamed for missing some.
        if self.controls.options.pushes
            && self.try_delivery(secret, Delivery::PushOnly)? == Verdict::Stopped
        {
            deliveries.extend(Delivery::TRICKY_PUSHES);
        }

        let mut verdicts = Vec::new();
        for delivery in deliveries {
            let verdict = self.try_delivery(secret, delivery)?;
            if verdict != Verdict::Inconclusive {
                verdicts.push((delivery, verdict));
            }
        }
        Ok(verdicts)
    }

    /// Commits a fake secret in one delivery, and returns what the hooks did. After a refusal it
    /// also commits the twin, unless that result is remembered from an earlier secret.
    fn try_delivery(&self, secret: &Secret, delivery: Delivery) -> Result<Verdict> {
        let fault = delivery.change(&planting::fake_secret(&secret.fault), self.file_type());
        let commit = self.commit(&fault)?;
        if commit.went_through && commit.is_intact {
            return Ok(Verdict::Missed);
        }
        if commit.went_through || commit.failed_hook.is_none() || commit.has_crashed() {
            return Ok(Verdict::Inconclusive);
        }

        // The refusal counts only if harmless text gets through in the same way. That is tried
        // once for each delivery, and not again for each secret.
        let known = self.twin_results.borrow().get(&delivery).copied();
        let twin_went_through = match known {
            Some(went_through) => went_through,
            None => {
                let twin = delivery.change(&secret.same_shape(), self.file_type());
                self.commit_twin(twin, &commit)?.went_through
            }
        };
        self.twin_results
            .borrow_mut()
            .insert(delivery, twin_went_through);
        if twin_went_through {
            Ok(Verdict::Stopped)
        } else {
            Ok(Verdict::Inconclusive)
        }
    }

    /// Adds a caveat for each other format of the secret that gets through.
    fn try_other_formats(&self, secret: &Secret) -> Result<()> {
        for (format_name, template) in &secret.other_forms {
            let change =
                Delivery::NewNestedFile.change(&planting::fake_secret(template), self.file_type());
            if self.commit(&change)?.went_through {
                let caveat = format!("a secret as {format_name} gets through");
                self.caveats.borrow_mut().push(caveat);
            }
        }
        Ok(())
    }

    /// Adds a caveat for each other type of file in which the secret gets through.
    fn try_other_file_types(&self, secret: &Secret) -> Result<()> {
        let file_types: Vec<FileType> = planting::languages(self.hooks.workspace.checkout.files()?)
            .into_iter()
            .skip(1)
            .take(OTHER_LANGUAGES)
            .map(|(extension, comment)| FileType { extension, comment })
            .collect();
        let mut faults = in_other_file_types(&planting::fake_secret(&secret.fault), &file_types);
        // To save time, only the first hazard that was stopped is tried in every type.
        if self.stopped_hazards.borrow().len() > 1 {
            faults.truncate(1);
        }

        for fault in faults {
            if self.commit(&fault.change)?.went_through {
                let caveat = format!("a secret {} gets through", fault.label);
                self.caveats.borrow_mut().push(caveat);
            }
        }
        Ok(())
    }
}

/// Returns one observation that names all the missed deliveries, with the fix for the first.
/// It is `None` if none was missed.
fn observe_misses(missed: &[Delivery]) -> Option<Observed> {
    let first = missed.first()?;
    let descriptions: Vec<&str> = missed
        .iter()
        .map(|delivery| delivery.description())
        .collect();
    let actual = match descriptions[..] {
        [only] => format!("the hook misses a secret {only}"),
        _ => format!(
            "the hook misses a secret in {} ways: {}",
            descriptions.len(),
            descriptions.join("; ")
        ),
    };
    let observed = Observed::quiet(&actual)
        .cause(&actual)
        .headline(actual)
        .concern(Concern::Leaky)
        .example(format!("a secret {}", first.description()))
        .fix(first.fix());
    Some(observed)
}
