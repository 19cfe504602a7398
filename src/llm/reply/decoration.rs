//! Strips Markdown, HTML and emoji from a line of a judge's reply, so that only its words are left.
//!
//! A judge is a model or a command that rates a change's risk.

use crate::text::pattern;

/// Returns the line without heading marks, bullets, list numbers, emphasis, brackets, tags and
/// emoji. A table row such as `| Verdict | LOW |` becomes `Verdict: LOW`.
pub fn undecorated(line: &str) -> String {
    // A tag such as `<verdict>` serves as a label.
    let line = pattern!(r"(?i)<(verdict|decision|score)>").replace_all(line, "$1: ");

    let markup = pattern!(
        // Text that is struck out, such as `~~LOW~~`.
        r"(?i)~~.*?~~|<(s|del)>.*?</(s|del)>",
        // Tags such as `<b>` and `</span>`.
        r"|</?(b|i|u|p|em|strong|code|span|font|mark|h\d|li|div|summary|details|verdict|decision|score)( [^<>]*)?>",
        // A link's target, an emoji code such as `:red_circle:`, and a ticked box.
        r"|\]\([^()]*\)|:\w+_\w+:|\[x\]"
    );
    let line = markup.replace_all(&line, "");

    let line = if is_table_row(&line) {
        table_cells(&line).join(": ")
    } else {
        line.replace("&nbsp;", " ")
    };

    let emphasis_and_emoji = pattern!(r"[*_`\[\]\p{Extended_Pictographic}\u{fe0f}\u{200d}]");
    let line = emphasis_and_emoji.replace_all(&line, "");

    // Matches the `### ` or `- 9. ` before the first word.
    let leading_marks = pattern!(r"^[^\p{L}\p{N}]*(\d+[.)]\s+[^\p{L}\p{N}]*)?");
    leading_marks.replace(&line, "").trim_end().to_owned()
}

/// Whether the line is a choice that was not ticked, such as `- [ ] LOW`.
pub fn is_unticked(line: &str) -> bool {
    pattern!(r"^[^\p{L}]*(\[ ?\]|☐)").is_match(line)
}

pub fn is_table_row(line: &str) -> bool {
    line.trim_start().starts_with('|')
}

pub fn table_cells(row: &str) -> Vec<&str> {
    row.trim()
        .trim_matches('|')
        .split('|')
        .map(str::trim)
        .collect()
}
