//! Source that holds many mutants at once, each behind a switch that is read at run time.
//!
//! The edited arm is the real edit's own text, so it groups as the real edit does.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

use super::Mutant;
use super::edit::{Operator, Shape};
use super::syntax::{line_around, line_break};
use crate::text::pattern;

/// Text to go before and after some of the original code.
pub struct Switch {
    pub(super) range: Range<usize>,
    pub(super) opening: String,
    pub(super) closing: String,
}

pub struct Switched {
    pub bytes: Vec<u8>,
    /// The lines that each switch and its edited arm take up, in the order of the switches.
    pub lines: Vec<RangeInclusive<usize>>,
}

impl Mutant {
    /// A Rust path from the top of the file, as it is written where the mutant is.
    pub fn in_top_module(&self, path: &str) -> String {
        format!("{}{path}", "super::".repeat(self.site().modules))
    }

    /// The switch for Rust. A tuple of one stands for parentheses, which may draw a lint.
    pub fn rust_switch(&self, is_on: &str) -> Option<Switch> {
        let site = self.site();
        let (opening, closing) = if site.insertion.is_some() {
            return self.inserted(is_on);
        } else if site.operator.removes_a_statement() {
            (format!("if !{is_on} {{ "), " }")
        } else {
            (
                format!(
                    "(match {is_on} {{ true => {}, false => ",
                    self.edited(site.expression.clone())
                ),
                " },).0",
            )
        };
        Some(Switch {
            range: site.expression.clone(),
            opening,
            closing: closing.to_owned(),
        })
    }

    /// The switch for Python, JavaScript or TypeScript, if the file parses with it.
    /// In a process without a driver it is off, and creates `marker`.
    pub fn script_switch(&self, number: usize, marker: &str) -> Option<Switch> {
        let is_on = self.reading(number, marker)?;
        let is_python = self.source.language.name == "python";
        let switch = self.inserted(&is_on).or_else(|| {
            if is_python {
                self.in_python(&is_on)
            } else {
                self.in_javascript(&is_on)
            }
        });
        switch.filter(|switch| {
            self.source
                .accepts(&with_switches(&self.source.bytes, &[switch]).bytes)
        })
    }

    pub fn script_probe(&self, number: usize, marker: &str) -> Option<Switch> {
        self.probe(&self.reading(number, marker)?)
    }

    /// A switch that is only read, exactly when the edited code runs, where the mutant's own may be read without that.
    pub fn probe(&self, is_on: &str) -> Option<Switch> {
        let site = self.site();
        let (opening, closing) = self
            .source
            .language
            .tripwire
            .template(site.shape)
            .split_once("CODE")?;
        let is_needed = !self.runs_from(site.expression.start) && site.shape != Shape::Statement;
        is_needed.then(|| Switch {
            range: site.around.clone(),
            opening: opening.replace("TRIP", is_on),
            closing: closing.to_owned(),
        })
    }

    /// False if code that starts here may be cut short before it comes to the edit.
    pub(super) fn runs_from(&self, start: usize) -> bool {
        !pattern!(r"[&|?{]|\b(and|or|for)\b")
            .is_match(&self.text(start..self.site().around.start.max(start)))
    }

    fn reading(&self, number: usize, marker: &str) -> Option<String> {
        let (language, number) = (self.source.language, number.to_string());
        let template = match language.name {
            "python" => {
                r#"(__import__("sys").__dict__.get("firedrill_switch") or (lambda _: MARK))(NUMBER)"#
            }
            "javascript" => "(globalThis.firedrillSwitch?.(NUMBER) ?? MARK)",
            "typescript" => "((globalThis as any).firedrillSwitch?.(NUMBER) ?? MARK)",
            _ => return None,
        };
        Some(
            template
                .replace("NUMBER", &number)
                .replace("MARK", &language.tripwire.mark.replace("MARKER", marker)),
        )
    }

    /// For an edit that only adds code.
    pub(super) fn inserted(&self, is_on: &str) -> Option<Switch> {
        let added = self.site().insertion.as_ref()?;
        let not = if added.is_bug_if {
            ""
        } else {
            self.source.language.not
        };
        let opening = format!("{}{not}{is_on}{}", added.before, added.after);
        Some(Switch {
            range: self.site().range.clone(),
            opening,
            closing: String::new(),
        })
    }

    fn in_python(&self, is_on: &str) -> Option<Switch> {
        let (site, bytes) = (self.site(), &self.source.bytes);
        let range = site.expression.clone();
        let (opening, closing) = if site.operator.removes_a_statement() {
            (format!("if not {is_on}: "), "")
        } else if site.operator == Operator::CompoundAssignment {
            let line =
                self.text(line_around(bytes, range.start).start..line_around(bytes, range.end).end);
            (!line.contains(';')).then_some(())?;
            (
                format!(
                    "if {is_on}: {}{}else: ",
                    self.edited(range.clone()),
                    line_break(bytes, range.start)
                ),
                "",
            )
        } else {
            (
                format!("(({}) if {is_on} else (", self.edited(range.clone())),
                "))",
            )
        };
        Some(Switch {
            range,
            opening,
            closing: closing.to_owned(),
        })
    }

    fn in_javascript(&self, is_on: &str) -> Option<Switch> {
        let site = self.site();
        let range = site.expression.clone();
        let edited = || self.edited(range.clone());
        let (opening, closing) = if site.operator.removes_a_statement() {
            (format!("if (!{is_on}) {{ "), " }")
        } else if site.shape == Shape::Statement && site.around.start == range.start {
            // A statement that starts with a parenthesis may join the line above it.
            (format!("Array.of({is_on} ? ({}) : (", edited()), "))[0]")
        } else {
            (format!("({is_on} ? ({}) : (", edited()), "))")
        };
        Some(Switch {
            range,
            opening,
            closing: closing.to_owned(),
        })
    }
}

/// One file's text with all of the given switches. Of two around the same code, the first goes outside.
pub fn with_switches(original: &[u8], switches: &[&Switch]) -> Switched {
    // Outermost first, so that at one offset they open in this order and close in the reverse.
    let mut order: Vec<usize> = (0..switches.len()).collect();
    order.sort_by_key(|at| {
        (
            switches[*at].range.start,
            !switches[*at].range.is_empty(),
            Reverse(switches[*at].range.end),
        )
    });
    let closing = order.iter().rev().map(|at| {
        (
            switches[*at].range.end,
            None,
            switches[*at].closing.as_bytes(),
        )
    });
    let opening = order.iter().map(|at| {
        (
            switches[*at].range.start,
            Some(*at),
            switches[*at].opening.as_bytes(),
        )
    });
    let mut insertions: Vec<(usize, Option<usize>, &[u8])> = closing.chain(opening).collect();
    insertions.sort_by_key(|(offset, ..)| *offset);

    let breaks = |text: &[u8]| text.iter().filter(|byte| **byte == b'\n').count();
    let mut switched = Switched {
        bytes: Vec::new(),
        lines: vec![0..=0; switches.len()],
    };
    let (mut done, mut line) = (0, 1);
    for (offset, opens, text) in insertions {
        let first = line + breaks(&original[done..offset]);
        line = first + breaks(text);
        if let Some(at) = opens {
            switched.lines[at] = first..=line;
        }
        switched
            .bytes
            .extend([&original[done..offset], text].concat());
        done = offset;
    }
    switched.bytes.extend_from_slice(&original[done..]);
    switched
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
            ("a.rs", include_str!("../text/shell/status.rs")),
            (
                "a.py",
                include_str!("../testing/runners/drivers/firedrill_pytest.py"),
            ),
            (
                "a.ts",
                include_str!("../testing/runners/drivers/retrial.cjs"),
            ),
        ] {
            let source = Arc::new(
                Source::parse(
                    path,
                    text.into(),
                    Language::by_extension(path).unwrap(),
                    false,
                    |_| true,
                )
                .unwrap(),
            );
            let own = |mutant: Mutant| match path {
                "a.rs" => [mutant.rust_switch("m::is_on(0)"), None],
                _ => [
                    mutant.script_switch(0, "marker"),
                    mutant.script_probe(1, "marker"),
                ],
            };
            let (switches, probes): (Vec<_>, Vec<_>) =
                source.mutants().map(|mutant| own(mutant).into()).unzip();
            assert!(
                switches.iter().flatten().count() * 100 > switches.len() * 95,
                "{path}"
            );
            let all = Vec::from_iter(switches.iter().chain(&probes).flatten());
            assert!(
                source.accepts(&with_switches(&source.bytes, &all).bytes),
                "{path}"
            );
        }
    }
}
