//! Writes the run-time switch that turns a Python, JavaScript or TypeScript mutant on and off.
//!
//! A switch asks a global function whether it is on. Our driver inside the test runner defines that
//! function. In a process without the driver, every switch is off and creates a marker file
//! instead.

use super::{Switch, with_switches};
use crate::mutate::Mutant;
use crate::mutate::edit::{Operator, Shape};
use crate::mutate::syntax::{line_around, line_break};

impl Mutant {
    /// Returns the mutant's switch, if its language has one and the file parses with it.
    ///
    /// The driver knows the switch by `number`. Without a driver, reading it creates `marker`.
    pub fn script_switch(&self, number: usize, marker: &str) -> Option<Switch> {
        let is_on = self.read_switch(number, marker)?;
        let switch = if self.site().insertion.is_some() {
            self.insertion_switch(&is_on)?
        } else if self.source.language.name == "python" {
            self.python_switch(&is_on)?
        } else {
            self.javascript_switch(&is_on)
        };

        let switched = with_switches(&self.source.bytes, &[&switch]);
        if !self.source.still_parses(&switched.bytes) {
            return None;
        }
        Some(switch)
    }

    /// Returns the mutant's [`reach_probe`](Self::reach_probe), a switch that only shows whether
    /// the edited code runs. The driver knows it by `number`.
    pub fn script_probe(&self, number: usize, marker: &str) -> Option<Switch> {
        self.reach_probe(&self.read_switch(number, marker)?)
    }

    /// Returns the code of an expression that tells whether switch `number` is on.
    fn read_switch(&self, number: usize, marker: &str) -> Option<String> {
        let language = self.source.language;
        let mark = language.tripwire.mark_at(marker);
        match language.name {
            "python" => Some(format!(
                r#"(__import__("sys").__dict__.get("firedrill_switch") or (lambda _: {mark}))({number})"#
            )),
            "javascript" => Some(format!(
                "(globalThis.firedrillSwitch?.({number}) ?? {mark})"
            )),
            "typescript" => Some(format!(
                "((globalThis as any).firedrillSwitch?.({number}) ?? {mark})"
            )),
            _ => None,
        }
    }

    /// Returns Python that runs the mutant when the expression `is_on` holds, and otherwise the
    /// original code. It is `None` where none can be written.
    fn python_switch(&self, is_on: &str) -> Option<Switch> {
        match self.operator() {
            operator if operator.removes_a_statement() => {
                Some(self.expression_switch(format!("if not {is_on}: "), ""))
            }
            Operator::CompoundAssignment => self.python_statement_switch(is_on),
            _ => {
                let edited = self.edited_expression();
                Some(self.expression_switch(format!("(({edited}) if {is_on} else ("), "))"))
            }
        }
    }

    /// Returns an `if` and `else` that choose between the edited statement and the original one.
    fn python_statement_switch(&self, is_on: &str) -> Option<Switch> {
        let bytes = &self.source.bytes;
        let statement = &self.site().expression;

        // Another statement on the same line would become part of a branch.
        let start = line_around(bytes, statement.start).start;
        let end = line_around(bytes, statement.end).end;
        if bytes[start..end].contains(&b';') {
            return None;
        }

        let edited = self.edited_expression();
        let line_break = line_break(bytes, statement.start);
        Some(self.expression_switch(format!("if {is_on}: {edited}{line_break}else: "), ""))
    }

    /// Returns JavaScript or TypeScript that runs the mutant when the expression `is_on` holds, and
    /// otherwise the original code.
    fn javascript_switch(&self, is_on: &str) -> Switch {
        let site = self.site();
        if site.operator.removes_a_statement() {
            return self.expression_switch(format!("if (!{is_on}) {{ "), " }");
        }

        let edited = self.edited_expression();
        let starts_statement =
            site.shape == Shape::Statement && site.around.start == site.expression.start;
        if starts_statement {
            // A statement that starts with a parenthesis may join the line above it.
            self.expression_switch(format!("Array.of({is_on} ? ({edited}) : ("), "))[0]")
        } else {
            self.expression_switch(format!("({is_on} ? ({edited}) : ("), "))")
        }
    }
}
