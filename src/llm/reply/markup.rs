//! Taking reasoning, quotations and decoration off a reply.

use crate::text::pattern;

/// Drops closed blocks, all before a lone closing tag, and all after an unclosed opening tag.
pub fn without_reasoning(reply: &str) -> String {
    let (mut kept, mut from) = (String::new(), Some(0));
    for tag in pattern!(r"(?i)</?think(ing)?>|\[/?THINK\]").find_iter(reply) {
        match (tag.as_str().contains('/'), from) {
            (false, Some(start)) => kept += &reply[start..tag.start()],
            (true, Some(_)) => kept.clear(),
            (_, None) => {}
        }
        from = tag.as_str().contains('/').then_some(tag.end());
    }
    kept + from.map_or("", |start| &reply[start..])
}

/// A fence's marks and its language.
pub fn fence(line: &str) -> Option<(&str, &str)> {
    let found = pattern!(r"^\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*$").captures(line)?;
    Some((found.get(1)?.as_str(), found.get(2)?.as_str()))
}

/// Whether a fence holds someone else's text: code, or what the line before it presents as a quotation.
fn is_quotation(language: &str, before: Option<&String>) -> bool {
    let presents = pattern!(
        r"(?i)\b(diff|comment|file|code|patch|change)\b.*\b(says|contains|reads|includes|adds|has)\b[^.]*:\s*$"
    );
    pattern!(
        r"(?i)^(diff|patch|[jt]sx?|(java|type)script|py(thon)?|go|rust|java|c|cpp|ruby|php|sql)$"
    )
    .is_match(language)
        || before.is_some_and(|line| presents.is_match(line))
}

pub fn is_unticked(line: &str) -> bool {
    pattern!(r"^[^\p{L}]*(\[ ?\]|☐)").is_match(line)
}

/// The lines that are the judge's own: not its reasoning, a block quote or quoted code.
pub fn own_lines(reply: &str) -> Vec<String> {
    let text = without_reasoning(reply.trim_start_matches('\u{feff}'));
    let (mut lines, mut own) = (
        text.lines()
            .filter(|line| !line.trim_start().starts_with('>')),
        Vec::new(),
    );
    let indent = |line: &str| line.len() - line.trim_start().len();
    // Inside a fence of the judge's own, a bare fence is its end.
    let mut is_fenced = false;
    while let Some(line) = lines.next() {
        let before = own.iter().rfind(|line: &&String| !line.trim().is_empty());
        if let Some((marks, _)) = fence(line).filter(|(_, language)| {
            !(is_fenced && language.is_empty()) && is_quotation(language, before)
        }) {
            // A context line of the quoted diff may itself be a fence, one space further in.
            lines.find(|next| {
                indent(next) <= indent(line)
                    && fence(next)
                        .is_some_and(|(end, info)| end.starts_with(marks) && info.is_empty())
            });
        } else {
            is_fenced ^= fence(line).is_some();
            own.push(line.to_owned());
        }
    }
    own
}

/// A line without heading marks, bullets, numbers, emphasis, brackets, tags and emoji. A table's row reads `first: second`.
pub fn undecorated(line: &str) -> String {
    let line = pattern!(r"(?i)<(verdict|decision|score)>").replace_all(line, "$1: ");
    let line = pattern!(r"(?i)~~.*?~~|<(s|del)>.*?</(s|del)>|</?(b|i|u|p|em|strong|code|span|font|mark|h\d|li|div|summary|details|verdict|decision|score)( [^<>]*)?>|\]\([^()]*\)|:\w+_\w+:|\[x\]").replace_all(&line, "");
    let line = if is_row(&line) {
        cells(&line).join(": ")
    } else {
        line.replace("&nbsp;", " ")
    };
    let plain =
        pattern!(r"[*_`\[\]\p{Extended_Pictographic}\u{fe0f}\u{200d}]").replace_all(&line, "");
    pattern!(r"^[^\p{L}\p{N}]*(\d+[.)]\s+[^\p{L}\p{N}]*)?")
        .replace(&plain, "")
        .trim_end()
        .to_owned()
}

fn is_row(line: &str) -> bool {
    line.trim_start().starts_with('|')
}

fn cells(row: &str) -> Vec<&str> {
    row.trim()
        .trim_matches('|')
        .split('|')
        .map(str::trim)
        .collect()
}

/// A table of one row under its headings becomes a line for each column. Any other keeps its rows, and loses its
/// headings unless they read as a row.
pub fn without_headings(lines: &[&str], is_statement: impl Fn(&str) -> bool) -> Vec<String> {
    let is_rule = |at: usize| {
        lines
            .get(at)
            .is_some_and(|line| pattern!(r"^\s*\|[\s:|-]+$").is_match(line))
    };
    let (mut plain, mut at) = (Vec::new(), 0);
    while let Some(line) = lines.get(at) {
        if !is_row(line) || !is_rule(at + 1) || is_statement(&undecorated(line)) {
            plain.push((*line).to_owned());
        } else if let Some(row) = lines
            .get(at + 2)
            .filter(|row| is_row(row) && !lines.get(at + 3).is_some_and(|next| is_row(next)))
        {
            let columns = cells(line)
                .into_iter()
                .zip(cells(row))
                .map(|(heading, cell)| format!("{heading}: {cell}"));
            plain.extend(columns.filter(|column| is_statement(&undecorated(column))));
        }
        at += 1;
    }
    plain
}
