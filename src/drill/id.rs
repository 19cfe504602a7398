//! A drill's id: `GUARDRAIL.DRILL`, or `GUARDRAIL.DRILL[CASE]`.
//!
//! A drill is one input for one guardrail, with the answer that is expected. The case tells apart
//! drills of one name, such as one for each glob.

use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct DrillId {
    pub guardrail: String,
    pub drill: String,
    pub case: Option<String>,
}

impl DrillId {
    /// Builds an id from a guardrail's name and `rest`, which is `DRILL` or `DRILL[CASE]`. A case
    /// may hold any text, such as a glob.
    pub fn new(guardrail: &str, rest: &str) -> Self {
        let (drill, case) = rest
            .strip_suffix(']')
            .and_then(|rest| rest.split_once('['))
            .unzip();
        Self {
            guardrail: guardrail.to_owned(),
            drill: drill.unwrap_or(rest).to_owned(),
            case: case.map(str::to_owned),
        }
    }

    /// Splits a whole id into its parts. Text without a dot is taken as a guardrail's name alone.
    pub fn parse(id: &str) -> Self {
        let (guardrail, rest) = id.split_once('.').unwrap_or((id, ""));
        Self::new(guardrail, rest)
    }

    /// Returns the key of the mutant (a small planted bug) if the id is `GUARDRAIL.mutant[KEY]`.
    pub fn mutant(&self) -> Option<&str> {
        self.case.as_deref().filter(|_| self.drill == "mutant")
    }
}

impl fmt::Display for DrillId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.drill.is_empty() { "" } else { "." };
        write!(f, "{}{dot}{}", self.guardrail, self.drill)?;
        self.case.iter().try_for_each(|case| write!(f, "[{case}]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_taken_apart_and_put_together_again() {
        let id = DrillId::parse("gate.denylist[app/[id].js]");
        assert_eq!(
            (&*id.guardrail, &*id.drill, id.case.as_deref()),
            ("gate", "denylist", Some("app/[id].js"))
        );
        assert_eq!(
            (id.mutant(), DrillId::parse("v.mutant[a:b]").mutant()),
            (None, Some("a:b"))
        );
        for text in [
            "gate",
            "gate.benign",
            "gate.denylist[]",
            "gate.denylist[a]b]",
            "gate.open[a",
        ] {
            assert_eq!(DrillId::parse(text).to_string(), text);
        }
    }
}
