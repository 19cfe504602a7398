//! Edge cases worth suggesting to a generator, ranked by how they have done.

use serde::{Deserialize, Serialize};

const PICKED: usize = 3;
const MIN_CONFIDENCE: f64 = 0.5;
const LEARNED: &str = "killed-here";
const MAX_LEARNED: usize = 50;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    tag: String,
    description: String,
    confidence: f64,
    /// The mutation operators that it suits. Without any, it suits all.
    #[serde(default)]
    operators: Vec<String>,
    /// The mutants that it was suggested for, and how many of them were killed.
    #[serde(default)]
    uses: usize,
    #[serde(default)]
    kills: usize,
}

#[derive(Debug)]
pub struct Patterns(pub Vec<Pattern>);

impl Pattern {
    fn success_rate(&self) -> f64 {
        self.kills as f64 / self.uses.max(1) as f64
    }

    fn rank(&self) -> f64 {
        0.5 * self.success_rate() + 0.3 * self.confidence + 0.02 * (self.uses as f64 + 1.0).ln()
    }
}

impl Patterns {
    /// The shipped ones with their records from earlier runs, and those that earlier runs learned.
    pub fn new(mut shipped: Vec<Pattern>, remembered: &[Pattern]) -> Self {
        for earlier in remembered {
            match shipped
                .iter_mut()
                .find(|known| known.tag == earlier.tag && known.tag != LEARNED)
            {
                Some(known) => (known.uses, known.kills) = (earlier.uses, earlier.kills),
                None => shipped.extend((earlier.tag == LEARNED).then(|| earlier.clone())),
            }
        }
        Self(shipped)
    }

    /// The best three for a mutant of this operator. Of equals, the earlier comes first.
    pub fn best(&self, operator: &str) -> Vec<Pattern> {
        let suits = |pattern: &&Pattern| {
            pattern.operators.is_empty() || pattern.operators.iter().any(|it| it == operator)
        };
        let mut fitting: Vec<&Pattern> = self
            .0
            .iter()
            .filter(suits)
            .filter(|it| it.confidence >= MIN_CONFIDENCE)
            .collect();
        fitting.sort_by(|a, b| b.rank().total_cmp(&a.rank()));
        fitting.into_iter().take(PICKED).cloned().collect()
    }

    pub fn record(&mut self, suggested: &[Pattern], killed: bool) {
        let was_suggested = |known: &&mut Pattern| {
            suggested
                .iter()
                .any(|it| it.description == known.description)
        };
        for pattern in self.0.iter_mut().filter(was_suggested) {
            pattern.uses += 1;
            pattern.kills += usize::from(killed);
        }
    }

    /// Remembers what killed a mutant. Past the limit, the oldest such pattern is forgotten.
    pub fn learn(&mut self, operator: &str, description: String) {
        self.0.retain(|known| known.description != description);
        let mut learned = (0..self.0.len()).filter(|at| self.0[*at].tag == LEARNED);
        if let Some(oldest) = learned
            .next()
            .filter(|_| learned.count() + 1 >= MAX_LEARNED)
        {
            self.0.remove(oldest);
        }
        let (tag, operators) = (LEARNED.to_owned(), vec![operator.to_owned()]);
        self.0.push(Pattern {
            tag,
            description,
            confidence: 0.9,
            operators,
            uses: 1,
            kills: 1,
        });
    }
}

/// The start of a prompt.
pub fn preface(patterns: &[Pattern]) -> String {
    let line = |(pattern, number): (&Pattern, usize)| {
        let has_failed = pattern.uses > 0 && pattern.success_rate() < 0.5;
        let caution = if has_failed {
            " By itself this has mostly not been enough here."
        } else {
            ""
        };
        format!(
            "{number}. [{}] {}{caution}\n",
            pattern.tag, pattern.description
        )
    };
    format!(
        "Edge cases to consider:\n{}\n",
        patterns.iter().zip(1..).map(line).collect::<String>()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shipped() -> Vec<Pattern> {
        let pattern = |(tag, confidence): (&str, f64)| Pattern {
            tag: tag.to_owned(),
            description: tag.to_uppercase(),
            confidence,
            operators: Vec::new(),
            uses: 0,
            kills: 0,
        };
        [("a", 0.6), ("b", 0.6), ("c", 0.8), ("d", 0.5), ("e", 0.4)]
            .map(pattern)
            .into()
    }

    fn tags(patterns: &Patterns, operator: &str) -> String {
        patterns
            .best(operator)
            .iter()
            .map(|pattern| pattern.tag.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn kills_outrank_confidence_and_are_remembered() {
        let mut patterns = Patterns::new(shipped(), &[]);
        assert_eq!(tags(&patterns, "x"), "c a b");
        patterns.record(&shipped()[3..], true);
        patterns.learn("x", "at 18".to_owned());
        let later = Patterns::new(shipped(), &patterns.0);
        assert_eq!(
            [tags(&later, "x"), tags(&later, "y")],
            ["killed-here d c", "d c a"]
        );
        assert_eq!(format!("{:.6}", later.0[3].rank()), "0.663863");
    }

    #[test]
    fn only_the_latest_lessons_are_kept() {
        let mut patterns = Patterns::new(Vec::new(), &[]);
        (0..60).for_each(|number| patterns.learn("x", number.to_string()));
        assert_eq!(
            (patterns.0.len(), patterns.0[0].description.as_str()),
            (MAX_LEARNED, "10")
        );
    }
}
