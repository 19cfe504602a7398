//! Writes source that holds many mutants at once, each behind a switch that is read at run time.
//!
//! One build or one test process can then try them all, by turning on one switch at a time. A
//! switch chooses between the original code and a copy with the mutant's real edit in it, so its
//! operators group as they do in the real edit.
//!
//! Each method that writes a switch takes `is_on`: the code of an expression that reads it.

mod go;
mod rust;
mod script;

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

use super::Mutant;
use super::edit::Shape;
use super::syntax::count_newlines;
use crate::text::pattern;

/// Text to go before and after some of the original code.
pub struct Switch {
    /// The original code, which stays as it is.
    range: Range<usize>,
    opening: String,
    closing: &'static str,
}

/// A file with switches in it.
pub struct Switched {
    pub bytes: Vec<u8>,
    /// The lines, from 1, that each switch and its edited code take up, in the order of the
    /// switches.
    pub lines: Vec<RangeInclusive<usize>>,
}

impl Mutant {
    /// Returns a switch that changes nothing, and is read exactly when the edited code runs.
    ///
    /// In `a && b < c`, the mutant's own switch goes around the whole expression, so it is read
    /// even if `b < c` does not run. This is `None` where no such probe is needed or can be
    /// written.
    pub fn reach_probe(&self, is_on: &str) -> Option<Switch> {
        let site = self.site();
        let template = self.source.language.tripwire.template(site.shape)?;
        let (opening, closing) = template.split_once("CODE")?;
        if site.shape == Shape::Statement || self.is_always_reached_from(site.expression.start) {
            return None;
        }
        Some(Switch {
            range: site.around.clone(),
            opening: opening.replace("TRIP", is_on),
            closing,
        })
    }

    /// Whether running the code at offset `start` always goes on to run the edited code.
    fn is_always_reached_from(&self, start: usize) -> bool {
        let between = self.source.text(start..self.site().around.start.max(start));
        // Anything that may short-circuit, branch or loop, such as `&&`, `?` or a block.
        !pattern!(r"[&|?{]|\b(and|or|for)\b").is_match(&between)
    }

    /// Returns the switch for an edit that only adds code, and `None` for any other edit.
    fn insertion_switch(&self, is_on: &str) -> Option<Switch> {
        let site = self.site();
        let insertion = site.insertion.as_ref()?;
        let opening = if insertion.bug_when {
            insertion.with_condition(is_on)
        } else {
            let not = self.source.language.negation?;
            insertion.with_condition(&format!("{not}{is_on}"))
        };
        Some(Switch {
            range: site.range.clone(),
            opening,
            closing: "",
        })
    }

    /// Returns a switch that puts this text around the mutant's whole expression.
    fn expression_switch(&self, opening: String, closing: &'static str) -> Switch {
        Switch {
            range: self.site().expression.clone(),
            opening,
            closing,
        }
    }

    /// Returns the mutant's whole expression, with the edit made.
    fn edited_expression(&self) -> String {
        self.edited_text(self.site().expression.clone())
    }
}

/// The opening or the closing of one switch.
struct Piece<'a> {
    /// Where it goes in the original file.
    offset: usize,
    text: &'a str,
    /// The index of the switch, if this is its opening.
    opens: Option<usize>,
}

/// Returns one file's text with all of the given switches. Of two around the same code, the first
/// goes outside.
pub fn with_switches(original: &[u8], switches: &[&Switch]) -> Switched {
    let mut bytes = Vec::new();
    let mut lines = vec![0..=0; switches.len()];
    let mut copied_to = 0;
    let mut line = 1;
    for piece in pieces_in_order(switches) {
        let unchanged = &original[copied_to..piece.offset];
        bytes.extend_from_slice(unchanged);
        bytes.extend_from_slice(piece.text.as_bytes());
        copied_to = piece.offset;

        let first_line = line + count_newlines(unchanged);
        line = first_line + count_newlines(piece.text.as_bytes());
        if let Some(index) = piece.opens {
            lines[index] = first_line..=line;
        }
    }
    bytes.extend_from_slice(&original[copied_to..]);
    Switched { bytes, lines }
}

/// Returns the openings and closings of the switches in the order of the file, properly nested.
fn pieces_in_order<'a>(switches: &[&'a Switch]) -> Vec<Piece<'a>> {
    // At one offset, added code comes first and then the outermost switch.
    let mut outermost_first: Vec<(usize, &Switch)> = switches.iter().copied().enumerate().collect();
    outermost_first.sort_by_key(|(_, switch)| {
        let range = &switch.range;
        (range.start, !range.is_empty(), Reverse(range.end))
    });

    let closings = outermost_first.iter().rev().map(|&(_, switch)| Piece {
        offset: switch.range.end,
        text: switch.closing,
        opens: None,
    });
    let openings = outermost_first.iter().map(|&(index, switch)| Piece {
        offset: switch.range.start,
        text: &switch.opening,
        opens: Some(index),
    });

    // The sort is stable, so at one offset switches close, innermost first, before others open.
    let mut pieces: Vec<Piece> = closings.chain(openings).collect();
    pieces.sort_by_key(|piece| piece.offset);
    pieces
}

#[cfg(test)]
#[cfg(all(feature = "python", feature = "rust", feature = "typescript"))]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::mutate::{Language, Source};

    #[test]
    fn every_mutant_of_real_code_gets_a_switch_and_they_parse_together() {
        for (path, text) in [
            ("a.rs", include_str!("../../text/shell/status.rs")),
            (
                "a.py",
                include_str!("../../testing/runners/drivers/firedrill_pytest.py"),
            ),
            (
                "a.ts",
                include_str!("../../testing/runners/drivers/retrial.cjs"),
            ),
        ] {
            let language = Language::by_extension(path).unwrap();
            let source = Source::parse(path, text.into(), language, false, |_| true);
            let source = Arc::new(source.unwrap());

            let mut switches = Vec::new();
            let mut probes = Vec::new();
            for mutant in source.mutants() {
                if language.name == "rust" {
                    switches.extend(mutant.rust_switch("m::is_on(0)"));
                } else {
                    switches.extend(mutant.script_switch(0, "marker"));
                    probes.extend(mutant.script_probe(1, "marker"));
                }
            }
            assert!(
                switches.len() * 100 > source.mutants().count() * 95,
                "{path}"
            );

            let all: Vec<&Switch> = switches.iter().chain(&probes).collect();
            let switched = with_switches(&source.bytes, &all);
            assert!(source.still_parses(&switched.bytes), "{path}");
        }
    }
}
