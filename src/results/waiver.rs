//! Waivers: entries in the config that accept a known problem, with a reason and an end date.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::DrillResult;
use super::result::WaivedBy;
use crate::drill::Location;
use crate::host::secrets::ids;
use crate::text::words::parse_with;

/// Accepts the miss of one drill, so that it does not fail the run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a waiver with `drill`, `reason` and `until`"
)]
pub struct Waiver {
    /// The id of the drill.
    pub drill: String,
    /// Why the miss is accepted.
    pub reason: String,
    /// The last day (UTC) on which the waiver holds.
    #[serde(default, deserialize_with = "deserialize_optional_date")]
    pub until: Option<Date>,
    /// Where the waiver is written in the config.
    #[serde(skip)]
    pub location: Option<Location>,
}

impl Waiver {
    /// Returns the last day on which the waiver held, if that is before `today`.
    pub fn expired_on(&self, today: Date) -> Option<Date> {
        self.until.filter(|until| *until < today)
    }

    /// Whether the waiver is for the drill with this id.
    pub fn names(&self, drill_id: &str) -> bool {
        ids::matches(&self.drill, drill_id)
    }

    /// Excuses `result` if this waiver names its drill and it did not pass. The caller checks
    /// whether the waiver has expired.
    pub(super) fn apply(&self, result: &mut DrillResult) {
        if self.names(&result.id) {
            result.waive(WaivedBy::Config, &self.reason, self.until);
        }
    }
}

/// Reads a date or null. Unlike the standard reader, its error shows the expected format.
fn deserialize_optional_date<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Date>, D::Error> {
    let day: Option<Day> = Option::deserialize(deserializer)?;
    Ok(day.map(|Day(date)| date))
}

/// A date as a user writes it.
struct Day(Date);

impl<'de> Deserialize<'de> for Day {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_with(deserializer, |text| match text.parse() {
            Ok(date) => Ok(Self(date)),
            Err(_) => Err(format!("expected a date such as 2027-03-31, not `{text}`")),
        })
    }
}
