//! Splits a prompt into the sections that `--mutate-prompt` removes one at a time.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use regex::Regex;

use crate::text::pattern;

/// A section that has no heading takes this many of its first words as its title.
const TITLE_WORDS: usize = 6;
const SLUG_WORDS: usize = 8;

/// A run of whole lines in a prompt.
#[derive(Debug)]
pub struct Section {
    /// Unique in the prompt. It comes from the title, so that edits elsewhere do not change it.
    pub id: String,
    pub title: String,
    /// The section's first line, counted from 1.
    pub line: usize,
    bytes: Range<usize>,
}

impl Section {
    /// Returns the prompt without this section.
    pub fn removed_from(&self, prompt: &str) -> String {
        [&prompt[..self.bytes.start], &prompt[self.bytes.end..]].concat()
    }
}

/// Returns the sections of a prompt: each Markdown heading with its own text, each `<example>`
/// block, and each stretch of text outside those. A prompt with no heading is split into
/// paragraphs.
pub fn split_into_sections(prompt: &str) -> Vec<Section> {
    let mut splitter = Splitter {
        sections: Vec::new(),
        splits_paragraphs: !heading().is_match(prompt),
        state: State::BetweenSections,
        in_code_fence: false,
    };
    let mut offset = 0;
    for (index, line) in prompt.split_inclusive('\n').enumerate() {
        splitter.add_line(line.trim(), index + 1, offset..offset + line.len());
        offset += line.len();
    }

    let mut sections = splitter.sections;
    sections.retain(|section| has_text_besides_heading(&prompt[section.bytes.clone()]));
    assign_ids(&mut sections);
    sections
}

/// Returns the first few words of `title`, in lower case and joined by `-`.
pub fn slug(title: &str) -> String {
    title
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(SLUG_WORDS)
        .join("-")
        .to_lowercase()
}

/// Builds the sections line by line.
struct Splitter {
    sections: Vec<Section>,
    /// Whether a blank line ends a section.
    splits_paragraphs: bool,
    state: State,
    in_code_fence: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    BetweenSections,
    InSection,
    /// In a section that is an `<example>` block, which only `</example>` ends.
    InExample,
}

/// What a line does to the sections.
enum LineRole {
    /// Starts a section with this title.
    Heading(String),
    /// Starts an example with this title.
    ExampleStart(String),
    /// Ends the current section, and belongs to none.
    Separator,
    Text,
}

impl Splitter {
    /// Adds a trimmed `line`, which has this number and covers these bytes of the prompt.
    fn add_line(&mut self, line: &str, number: usize, bytes: Range<usize>) {
        match self.role_of(line) {
            LineRole::Separator => self.state = State::BetweenSections,
            LineRole::Heading(title) => self.start_section(&title, number, bytes),
            LineRole::ExampleStart(title) => {
                self.start_section(&title, number, bytes);
                self.state = State::InExample;
            }
            LineRole::Text if self.state == State::BetweenSections => {
                let title = line.split_whitespace().take(TITLE_WORDS).join(" ");
                self.start_section(&title, number, bytes);
            }
            LineRole::Text => {
                if let Some(section) = self.sections.last_mut() {
                    section.bytes.end = bytes.end;
                }
            }
        }

        if line.starts_with("```") {
            self.in_code_fence = !self.in_code_fence;
        }
        if self.state == State::InExample && line == "</example>" {
            self.state = State::BetweenSections;
        }
    }

    /// Decides what a trimmed `line` does to the sections, given the lines before it.
    fn role_of(&self, line: &str) -> LineRole {
        // A heading in a code fence or an example is only a part of what that shows.
        if self.in_code_fence || self.state == State::InExample {
            return LineRole::Text;
        }
        if let Some(found) = heading().captures(line) {
            return LineRole::Heading(found[1].to_owned());
        }
        // Matches `<example>` and `<example title="Low">`, and captures the title.
        if let Some(found) = pattern!(r#"^<example(?:\s[^"]*"([^"]*)".*)?>$"#).captures(line) {
            let title = found.get(1).map_or("", |title| title.as_str());
            return LineRole::ExampleStart(format!("example {title}"));
        }

        // A tag such as `<rules>` or `</rules>` stays in the prompt when the text in it is removed.
        let is_lone_tag = pattern!(r"^</?[\w-]+>$").is_match(line);
        let is_gap =
            line.is_empty() && (self.splits_paragraphs || self.state == State::BetweenSections);
        if is_lone_tag || is_gap {
            LineRole::Separator
        } else {
            LineRole::Text
        }
    }

    fn start_section(&mut self, title: &str, line: usize, bytes: Range<usize>) {
        self.sections.push(Section {
            id: String::new(),
            title: title.trim().to_owned(),
            line,
            bytes,
        });
        self.state = State::InSection;
    }
}

/// Matches a Markdown heading such as `## Evidence`, and captures its title.
fn heading() -> &'static Regex {
    pattern!(r"(?m)^#{1,6} +(.*\S)")
}

fn has_text_besides_heading(section: &str) -> bool {
    !heading().replace(section, "").trim().is_empty()
}

/// Gives each section the slug of its title. A slug that is taken gets a number, as in `rules-2`.
fn assign_ids(sections: &mut [Section]) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for section in sections {
        section.id = slug(&section.title);
        // The numbered id may itself be taken, by a section with a title such as "Rules 2".
        loop {
            let count = uses.entry(section.id.clone()).or_default();
            *count += 1;
            if *count == 1 {
                break;
            }
            section.id += &format!("-{count}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_examples_and_loose_text_are_sections() {
        let prompt = "Be wary.\n\n<rules>\n# Empty\n## A\none\n```\n# not one\n```\n## A\ntwo\n</rules>\n\
                      <example title=\"Low\">\n### Verdict\nLOW\n</example>\n";
        let found = split_into_sections(prompt);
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
        assert_eq!(split_into_sections("One\nrule.\n\nAnother.").len(), 2);
    }
}
