//! One change to the text, and the operator that made it.

use std::ops::Range;

use tree_sitter::Node;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    EqualityFlip,
    BoundaryShift,
    AndOrSwap,
    BooleanFlip,
    DroppedNegation,
    NegatedCondition,
    RemovedCall,
    ChangedNumber,
    ArithmeticSwap,
    CompoundAssignment,
    SwappedMethod,
    ForcedCondition,
    DefaultBody,
    RemovedArm,
    ChangedString,
    EmptyCollection,
    ReturnValue,
    RemovedStatement,
    ChangedValue,
}

/// What kind of code a tripwire has to fit around.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Condition,
    Number,
    /// An expression of any type.
    Value,
    Statement,
}

/// One change to the text. It starts and ends on one line.
pub struct Edit<'a> {
    pub operator: Operator,
    pub range: Range<usize>,
    pub replacement: String,
    /// The smallest expression or statement that is run whenever the change matters.
    pub around: Node<'a>,
    pub shape: Shape,
    /// For an edit that only adds code, that code under a condition.
    pub insertion: Option<Insertion>,
}

/// The text before and after a condition.
#[derive(Debug, Clone)]
pub struct Insertion {
    pub before: String,
    pub after: String,
    /// Whether the bug is in when the condition holds, or when it does not.
    pub is_bug_if: bool,
}

impl Operator {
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

    /// A line gets the edits of the lowest tier that has any there, because the finer edit asks more of a test.
    /// Those without a tier are about more than their line, or are rare, and always apply.
    pub fn tier(self) -> Option<u8> {
        match self {
            Self::EqualityFlip
            | Self::BoundaryShift
            | Self::AndOrSwap
            | Self::BooleanFlip
            | Self::DroppedNegation => Some(0),
            Self::NegatedCondition
            | Self::RemovedCall
            | Self::ChangedNumber
            | Self::ArithmeticSwap => Some(1),
            Self::ChangedString | Self::EmptyCollection => Some(2),
            Self::ReturnValue | Self::RemovedStatement | Self::ChangedValue => Some(3),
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

    /// Whether it can leave a name unused or code dead, which a linter may reject.
    pub fn drops_code(self) -> bool {
        self.tier() == Some(3)
            || matches!(
                self,
                Self::RemovedCall
                    | Self::ForcedCondition
                    | Self::DefaultBody
                    | Self::RemovedArm
                    | Self::EmptyCollection
            )
    }

    /// Whether the edit can leave a type unknown, as `vec![]` does, which its switch takes from the original.
    pub fn drops_type(self) -> bool {
        self == Self::EmptyCollection
    }
}

impl<'a> Edit<'a> {
    /// Replaces `token`, which is part of the condition `around`.
    pub fn of(operator: Operator, token: Node, replacement: &str, around: Node<'a>) -> Self {
        let (range, replacement) = (token.byte_range(), replacement.to_owned());
        Self {
            operator,
            range,
            replacement,
            around,
            shape: Shape::Condition,
            insertion: None,
        }
    }

    /// Replaces a whole expression.
    pub fn of_value(operator: Operator, value: Node<'a>, replacement: &str) -> Self {
        Self {
            shape: Shape::Value,
            ..Self::of(operator, value, replacement, value)
        }
    }

    /// Adds text before a statement.
    pub fn before(operator: Operator, statement: Node<'a>, text: &str) -> Self {
        let start = statement.start_byte();
        Self {
            range: start..start,
            shape: Shape::Statement,
            ..Self::of(operator, statement, text, statement)
        }
    }
}
