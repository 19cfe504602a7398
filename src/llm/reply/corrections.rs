//! Detects a judge (a model or a command that rates a change's risk) that changes its verdict in
//! passing, without a second `Verdict:` line.

use crate::text::pattern;

/// Whether the line arrives at `word` as its conclusion, as in "Wait, make that CRITICAL." or
/// "Verdict: LOW -> CRITICAL".
pub fn concludes_with(line: &str, word: &str) -> bool {
    let Some((before, after)) = line.rsplit_once(word) else {
        return false;
    };

    // Matches text that ends in "->", "but" or "this is".
    let lead_in = pattern!(
        r"(?i)(->|→|=>|\bbut|\b(this|it|that) is|\banswer:|\bactually|\bmake (it|that))\s*$"
    );
    let end_of_sentence = pattern!(r"^\s*($|[.!])");
    // Matches a negation, a condition or a question, as in "I do not think that this is CRITICAL."
    let hedge =
        pattern!(r"(?i)\b(not|no|none|nothing|never|if|unless|when|whether|would|only)\b|n't|\?");

    lead_in.is_match(before) && end_of_sentence.is_match(after) && !hedge.is_match(line)
}
