//! The parts of a prompt that can be removed one at a time.

use std::collections::HashMap;
use std::ops::Range;

use crate::text::pattern;

#[derive(Debug)]
pub struct Section {
    /// From the title, so that it survives edits elsewhere.
    pub id: String,
    pub title: String,
    pub line: usize,
    bytes: Range<usize>,
}

impl Section {
    pub fn removed_from(&self, prompt: &str) -> String {
        [&prompt[..self.bytes.start], &prompt[self.bytes.end..]].concat()
    }
}

/// Each heading with its own text, each `<example>`, and each stretch of text outside those.
/// A prompt with no heading is split into paragraphs.
pub fn sections(prompt: &str) -> Vec<Section> {
    let heading = pattern!(r"(?m)^#{1,6} +(.*\S)");
    let by_paragraph = !heading.is_match(prompt);
    let mut sections: Vec<Section> = Vec::new();
    let (mut at, mut is_open, mut in_fence, mut in_example) = (0, false, false, false);
    for (index, whole) in prompt.split_inclusive('\n').enumerate() {
        let (line, bytes) = (whole.trim(), at..at + whole.len());
        at = bytes.end;
        let is_structure = !in_fence && !in_example;
        let mut title = heading
            .captures(line)
            .filter(|_| is_structure)
            .map(|found| found[1].to_owned());
        if is_structure
            && let Some(example) = pattern!(r#"^<example(?:\s[^"]*"([^"]*)".*)?>$"#).captures(line)
        {
            title = Some(format!(
                "example {}",
                example.get(1).map_or("", |title| title.as_str())
            ));
            in_example = true;
        } else if is_structure
            && (pattern!(r"^</?[\w-]+>$").is_match(line)
                || (line.is_empty() && (by_paragraph || !is_open)))
        {
            is_open = false;
            continue;
        }
        match sections.last_mut() {
            Some(section) if is_open && title.is_none() => section.bytes.end = bytes.end,
            _ => {
                let title = title.unwrap_or_else(|| {
                    line.split_whitespace()
                        .take(6)
                        .collect::<Vec<_>>()
                        .join(" ")
                });
                sections.push(Section {
                    id: String::new(),
                    title: title.trim().to_owned(),
                    line: index + 1,
                    bytes,
                });
            }
        }
        in_fence ^= line.starts_with("```");
        is_open = !(in_example && line == "</example>");
        in_example &= is_open;
    }
    sections.retain(|section| {
        !heading
            .replace(&prompt[section.bytes.clone()], "")
            .trim()
            .is_empty()
    });
    let mut seen: HashMap<String, usize> = HashMap::new();
    for section in &mut sections {
        section.id = slug(&section.title);
        while let repeat @ 2.. = *seen
            .entry(section.id.clone())
            .and_modify(|times| *times += 1)
            .or_insert(1)
        {
            section.id += &format!("-{repeat}");
        }
    }
    sections
}

/// The first few words, in lower case and joined by `-`.
pub fn slug(title: &str) -> String {
    let words = title
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.take(8).collect::<Vec<_>>().join("-").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_examples_and_loose_text_are_sections() {
        let prompt = "Be wary.\n\n<rules>\n# Empty\n## A\none\n```\n# not one\n```\n## A\ntwo\n</rules>\n\
                      <example title=\"Low\">\n### Verdict\nLOW\n</example>\n";
        let found = sections(prompt);
        let places: Vec<_> = found
            .iter()
            .map(|section| (section.id.as_str(), section.line))
            .collect();
        assert_eq!(
            places,
            [("be-wary", 1), ("a", 5), ("a-2", 10), ("example-low", 13)]
        );
        assert_eq!(
            found[2].removed_from(prompt),
            prompt.replace("## A\ntwo\n", "")
        );
        assert_eq!(sections("One\nrule.\n\nAnother.").len(), 2);
    }
}
