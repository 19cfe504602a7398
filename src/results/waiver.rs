//! Waivers: known problems that someone has accepted, with a reason and an end.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::DrillResult;
use crate::drill::Location;
use crate::host::secrets::ids;
use crate::text::words::parse_with;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a waiver with `drill`, `reason` and `until`"
)]
pub struct Waiver {
    pub drill: String,
    pub reason: String,
    /// The last day (UTC) on which it holds.
    #[serde(default, deserialize_with = "last_day")]
    pub until: Option<Date>,
    #[serde(skip)]
    pub location: Option<Location>,
}

fn last_day<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct Day(#[serde(deserialize_with = "day")] Date);

    fn day<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Date, D::Error> {
        parse_with(deserializer, |text| {
            text.parse()
                .map_err(|_| format!("expected a date such as 2027-03-31, not `{text}`"))
        })
    }

    Ok(Option::deserialize(deserializer)?.map(|Day(date)| date))
}

impl Waiver {
    pub fn has_expired(&self, today: Date) -> bool {
        self.until.is_some_and(|until| until < today)
    }

    /// Waives `result` if it is the problem that this waiver names.
    pub(super) fn apply(&self, result: &mut DrillResult) {
        if ids::matches(&self.drill, &result.id) {
            result.waive(&self.reason, self.until);
        }
    }
}
