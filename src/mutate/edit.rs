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
}

/// What kind of code a tripwire has to fit around.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Condition,
    Number,
    Statement,
}

/// One change to the text.
pub struct Edit<'a> {
    pub operator: Operator,
    pub range: Range<usize>,
    pub replacement: String,
    /// The smallest expression or statement that holds the change.
    pub around: Node<'a>,
    pub shape: Shape,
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
        }
    }

    /// Whether the operator is used only on lines where the first five find nothing.
    pub fn is_fallback(self) -> bool {
        matches!(self, Self::NegatedCondition | Self::RemovedCall | Self::ChangedNumber | Self::ArithmeticSwap)
    }
}

impl<'a> Edit<'a> {
    /// Replaces `token`, which is part of the condition `around`.
    pub fn of(operator: Operator, token: Node, replacement: &str, around: Node<'a>) -> Self {
        Self {
            operator,
            range: token.byte_range(),
            replacement: replacement.to_owned(),
            around,
            shape: Shape::Condition,
        }
    }
}
