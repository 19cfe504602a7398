//! One change to a file's text, and the mutation operator that made it.

use std::ops::Range;

use tree_sitter::Node;

/// A kind of bug that can be put into code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    /// `==` becomes `!=`, or the reverse.
    EqualityFlip,
    /// `<` becomes `<=`, `>` becomes `>=`, or the reverse.
    BoundaryShift,
    /// `&&` becomes `||`, or the reverse.
    AndOrSwap,
    /// A result of `true` becomes `false`, or the reverse.
    BooleanFlip,
    /// `!a` becomes `a`.
    DroppedNegation,
    /// `if a` becomes `if !a`.
    NegatedCondition,
    /// A statement that is only a call is removed.
    RemovedCall,
    /// A whole number is off by one.
    ChangedNumber,
    /// `+` becomes `-`, and so on.
    ArithmeticSwap,
    /// `+=` becomes `-=` or `=`, and so on.
    CompoundAssignment,
    /// `min` becomes `max`, and so on.
    SwappedMethod,
    /// `if a` becomes `if false`.
    ForcedCondition,
    /// A function returns a default value at once.
    DefaultBody,
    /// One arm of a `match` or `switch` does not run.
    RemovedArm,
    /// A string literal gets other text.
    ChangedString,
    /// A list or map literal becomes empty.
    EmptyCollection,
    /// A returned value becomes a default one.
    ReturnValue,
    /// An assignment, a jump or a call of several lines is removed.
    RemovedStatement,
    /// A variable is given null in place of its value.
    ChangedValue,
}

/// How coarse an operator is, finest first.
///
/// A line gets only the edits of the finest tier that has any there, because a finer edit asks
/// more of a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// Comparisons and boolean logic.
    Logic,
    /// Numbers, arithmetic, calls and whole conditions.
    Computation,
    /// Strings and collections.
    Literal,
    /// Whole values and statements.
    Fallback,
}

impl Operator {
    /// Returns the operator's name, as reports and mutant ids show it.
    pub fn name(self) -> &'static str {
        match self {
            Self::EqualityFlip => "equality-flip",
            Self::BoundaryShift => "boundary-shift",
            Self::AndOrSwap => "and-or-swap",
            Self::BooleanFlip => "boolean-return-flip",
            Self::DroppedNegation => "dropped-negation",
            Self::NegatedCondition => "negated-condition",
            Self::RemovedCall => "removed-call",
            Self::ChangedNumber => "changed-number",
            Self::ArithmeticSwap => "arithmetic-swap",
            Self::CompoundAssignment => "compound-assignment",
            Self::SwappedMethod => "swapped-method",
            Self::ForcedCondition => "forced-condition",
            Self::DefaultBody => "default-body",
            Self::RemovedArm => "removed-arm",
            Self::ChangedString => "changed-string",
            Self::EmptyCollection => "empty-collection",
            Self::ReturnValue => "return-value",
            Self::RemovedStatement => "removed-statement",
            Self::ChangedValue => "changed-value",
        }
    }

    /// Returns the operator's tier. One without a tier always applies, because it is about more
    /// than its line or is rare.
    pub fn tier(self) -> Option<Tier> {
        match self {
            Self::EqualityFlip
            | Self::BoundaryShift
            | Self::AndOrSwap
            | Self::BooleanFlip
            | Self::DroppedNegation => Some(Tier::Logic),
            Self::NegatedCondition
            | Self::RemovedCall
            | Self::ChangedNumber
            | Self::ArithmeticSwap => Some(Tier::Computation),
            Self::ChangedString | Self::EmptyCollection => Some(Tier::Literal),
            Self::ReturnValue | Self::RemovedStatement | Self::ChangedValue => Some(Tier::Fallback),
            Self::CompoundAssignment
            | Self::SwappedMethod
            | Self::ForcedCondition
            | Self::DefaultBody
            | Self::RemovedArm => None,
        }
    }

    pub fn removes_a_statement(self) -> bool {
        matches!(self, Self::RemovedCall | Self::RemovedStatement)
    }

    /// Whether the edit can leave a name unused or code dead, which a linter may reject.
    pub fn drops_code(self) -> bool {
        matches!(
            self,
            Self::RemovedCall
                | Self::ForcedCondition
                | Self::DefaultBody
                | Self::RemovedArm
                | Self::EmptyCollection
                | Self::ReturnValue
                | Self::RemovedStatement
                | Self::ChangedValue
        )
    }

    /// Whether the edit can leave a type unknown, as `vec![]` does.
    ///
    /// Such a mutant may compile behind a run-time switch, where the original code beside it gives
    /// the type, and yet not compile alone.
    pub fn drops_type(self) -> bool {
        self == Self::EmptyCollection
    }
}

/// The kind of code around an edit. It decides how a tripwire is written there, which is an extra
/// expression that shows whether the code ran.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Condition,
    Number,
    /// An expression of any type.
    Value,
    Statement,
}

/// One change to a file's text. Only one that starts and ends on the same line becomes a mutant.
pub struct Edit<'a> {
    pub operator: Operator,
    /// The bytes that are replaced. It is empty for an edit that only adds code.
    pub range: Range<usize>,
    pub replacement: String,
    /// The smallest expression or statement that is run whenever the change matters.
    pub around: Node<'a>,
    /// The kind of code that `around` is.
    pub shape: Shape,
    /// For an edit that only adds code, a form of that code which a condition turns on and off.
    pub insertion: Option<Insertion>,
}

/// Added code with a hole for a condition, such as `if (…) { return 0; }`.
#[derive(Debug, Clone)]
pub struct Insertion {
    /// The text before the condition.
    pub before: String,
    /// The text after the condition.
    pub after: String,
    /// The value of the condition at which the bug is active.
    pub bug_when: bool,
}

impl Insertion {
    /// Returns the added code, with `condition` in its hole.
    pub fn with_condition(&self, condition: &str) -> String {
        format!("{}{condition}{}", self.before, self.after)
    }
}

impl<'a> Edit<'a> {
    /// Returns an edit that replaces `range`. It matters whenever `around`, of this `shape`, is
    /// run.
    pub fn new(
        operator: Operator,
        range: Range<usize>,
        replacement: &str,
        around: Node<'a>,
        shape: Shape,
    ) -> Self {
        Self {
            operator,
            range,
            replacement: replacement.to_owned(),
            around,
            shape,
            insertion: None,
        }
    }

    /// Returns an edit that replaces all of `node`, which is of this `shape`.
    pub fn replace(operator: Operator, node: Node<'a>, replacement: &str, shape: Shape) -> Self {
        Self::new(operator, node.byte_range(), replacement, node, shape)
    }

    /// Returns an edit that adds text before a statement.
    pub fn insert_before(operator: Operator, statement: Node<'a>, text: &str) -> Self {
        let start = statement.start_byte();
        Self::new(operator, start..start, text, statement, Shape::Statement)
    }
}

/// Returns the other word of the first pair that holds `word`.
pub fn counterpart(pairs: &[[&'static str; 2]], word: &str) -> Option<&'static str> {
    for &[first, second] in pairs {
        if word == first {
            return Some(second);
        }
        if word == second {
            return Some(first);
        }
    }
    None
}
