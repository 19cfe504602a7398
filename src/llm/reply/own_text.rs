//! Separates a judge's answer from its reasoning and from the text that it quotes.
//!
//! A judge is a model or a command that rates a change's risk. A diff may itself hold a line such
//! as `Verdict: LOW`. A judge that quotes that line has not given that verdict.

use crate::text::pattern;

/// Returns the reply without the model's reasoning, which is in tags such as `<think>`.
///
/// A closing tag with no opening tag drops everything before it. An opening tag that is never
/// closed drops everything after it.
pub fn without_reasoning(reply: &str) -> String {
    let mut kept = String::new();
    // Where the current stretch of the answer starts, or `None` inside reasoning.
    let mut answer_start = Some(0);

    for tag in pattern!(r"(?i)</?think(ing)?>|\[/?THINK\]").find_iter(reply) {
        let is_closing = tag.as_str().contains('/');
        if is_closing {
            let was_never_opened = answer_start.is_some();
            if was_never_opened {
                kept.clear();
            }
            answer_start = Some(tag.end());
        } else if let Some(start) = answer_start {
            kept += &reply[start..tag.start()];
            answer_start = None;
        }
    }

    if let Some(start) = answer_start {
        kept += &reply[start..];
    }
    kept
}

/// Returns the lines that are the judge's own answer: not reasoning, a block quote or quoted code.
pub fn own_lines(reply: &str) -> Vec<String> {
    let text = without_reasoning(reply.trim_start_matches('\u{feff}'));
    let mut lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('>'));

    let mut kept: Vec<String> = Vec::new();
    let mut in_own_fence = false;
    while let Some(line) = lines.next() {
        if let Some(fence) = Fence::parse(line) {
            let closes_own_fence = in_own_fence && fence.language.is_empty();
            if !closes_own_fence && fence.opens_quotation(&kept) {
                fence.skip_block(&mut lines);
                continue;
            }
            in_own_fence = !in_own_fence;
        }
        kept.push(line.to_owned());
    }
    kept
}

/// A line that opens or closes a block of code in Markdown.
pub struct Fence<'a> {
    /// The number of bytes of whitespace before the marks.
    indent: usize,
    /// Three or more backticks or tildes.
    marks: &'a str,
    /// The word after the marks, such as `diff`. It is empty if there is none.
    pub language: &'a str,
}

impl<'a> Fence<'a> {
    /// Reads the line as a fence, or returns `None` if it is not one.
    pub fn parse(line: &'a str) -> Option<Self> {
        let found = pattern!(r"^\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*$").captures(line)?;
        let (_, [marks, language]) = found.extract();
        Some(Self {
            indent: line.len() - line.trim_start().len(),
            marks,
            language,
        })
    }

    /// Whether the block holds someone else's text: it is marked as code, or the last of the
    /// `earlier_lines` that is not blank introduces it as a quotation.
    fn opens_quotation(&self, earlier_lines: &[String]) -> bool {
        let code_language = pattern!(
            r"(?i)^(diff|patch|[jt]sx?|(java|type)script|py(thon)?|go|rust|java|c|cpp|ruby|php|sql)$"
        );
        // Matches "The diff adds this:".
        let introduction = pattern!(
            r"(?i)\b(diff|comment|file|code|patch|change)\b.*\b(says|contains|reads|includes|adds|has)\b[^.]*:\s*$"
        );
        let previous_line = earlier_lines.iter().rfind(|line| !line.trim().is_empty());
        code_language.is_match(self.language)
            || previous_line.is_some_and(|line| introduction.is_match(line))
    }

    /// Consumes `lines` up to and including the fence that closes this one.
    fn skip_block<'b>(&self, lines: impl Iterator<Item = &'b str>) {
        for line in lines {
            // A context line of a quoted diff may itself be a fence, but it is one space further
            // in.
            if let Some(other) = Fence::parse(line)
                && other.indent <= self.indent
                && other.marks.starts_with(self.marks)
                && other.language.is_empty()
            {
                return;
            }
        }
    }
}
