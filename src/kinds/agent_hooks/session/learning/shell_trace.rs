//! Finds the comparisons in bash's trace: `[[ … ]]`, `[ … ]`, `case`, grep, and the regular
//! expressions in programs for jq, awk and sed.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::pattern::{Pattern, Syntax};
use super::trace::{Comparison, Place, Sources, Trace};
use crate::text::{pattern, shell};

/// Reads bash's records. It parses each of the hook's scripts once.
#[derive(Default)]
pub struct ShellReader {
    outlines: HashMap<String, Outline>,
}

/// What the trace leaves out about a script.
#[derive(Default)]
struct Outline {
    /// The lines of each command that takes several, as with a here-document.
    long_commands: Vec<RangeInclusive<usize>>,
    /// For the line of each `case`, the line and the text of each of its arms.
    arms: HashMap<usize, Vec<(usize, String)>>,
}

impl ShellReader {
    /// Adds what one traced command shows: its lines, its comparisons, and the files that it names.
    /// `has_matched` says whether the latest `=~` had matched once the command was over.
    pub fn read_command(
        &mut self,
        place: &Place,
        command: &str,
        has_matched: bool,
        sources: &mut Sources,
        trace: &mut Trace,
    ) {
        if command.starts_with("case $BASH_COMMAND") || command.contains("_firedrill_") {
            return;
        }
        let long_commands = &self.outline(&place.file, sources).long_commands;
        let lines = long_commands
            .iter()
            .find(|lines| lines.contains(&place.line))
            .map_or(place.line..=place.line, Clone::clone);
        for line in lines {
            let file = place.file.clone();
            trace.lines.push(Place { file, line });
        }

        // Matches a file's name with an extension, as in `RULES=/project/rules.txt`.
        for name in pattern!(r"[\w./@-]*\w\.\w+").find_iter(command) {
            sources.add(name.as_str());
        }

        if let Some((subject, pattern)) = read_test(command) {
            let has_matched = match pattern.syntax {
                Syntax::Regex => has_matched,
                _ => matches_as_written(&pattern, &subject),
            };
            trace.comparisons.push(Comparison {
                place: place.clone(),
                pattern,
                subject: Some(subject),
                has_matched,
            });
        }
        for pattern in patterns_in_program(command) {
            trace.comparisons.push(Comparison {
                place: place.clone(),
                pattern,
                subject: None,
                has_matched: false,
            });
        }
    }

    /// Returns a comparison for each pattern of one run of grep. `input` is empty if it read files.
    pub fn read_grep(
        place: &Place,
        arguments: &[&str],
        input: &str,
        has_matched: bool,
        sources: &mut Sources,
    ) -> Vec<Comparison> {
        let grep = Grep::parse(arguments);
        let mut texts: Vec<String> = grep
            .patterns
            .iter()
            .map(|text| (*text).to_owned())
            .collect();
        for file in &grep.pattern_files {
            texts.extend(sources.add(file).map(|(_, text)| text.to_string()));
        }
        // With `-v` the status is about the lines that did not match.
        let has_matched = has_matched != grep.flags.contains('v');
        let subject = match input.trim_end_matches('\n') {
            "" if grep.reads_files => None,
            text => Some(text.to_owned()),
        };

        let mut comparisons = Vec::new();
        for text in texts.iter().flat_map(|text| text.lines()) {
            comparisons.push(Comparison {
                place: place.clone(),
                pattern: Pattern::new(text, grep.syntax()),
                subject: subject.clone(),
                has_matched,
            });
        }
        comparisons
    }

    /// Returns a comparison for each glob of the `case` at this place, up to the one that matches.
    /// `variables` has a `NAME=VALUE` for those that its arms may use.
    pub fn read_case(
        &mut self,
        place: &Place,
        subject: &str,
        variables: &[&str],
        sources: &Sources,
    ) -> Vec<Comparison> {
        let values = variables
            .iter()
            .filter_map(|pair| pair.split_once('='))
            .collect();
        let arms = self.outline(&place.file, sources).arms.get(&place.line);
        let mut comparisons = Vec::new();
        for (line, arm) in arms.into_iter().flatten() {
            for pattern in globs_of_arm(arm, &values) {
                let has_matched = matches_as_written(&pattern, subject);
                comparisons.push(Comparison {
                    place: Place {
                        file: place.file.clone(),
                        line: *line,
                    },
                    pattern,
                    subject: Some(subject.to_owned()),
                    has_matched,
                });
                if has_matched {
                    return comparisons;
                }
            }
        }
        comparisons
    }

    fn outline(&mut self, file: &str, sources: &Sources) -> &Outline {
        self.outlines
            .entry(file.to_owned())
            .or_insert_with(|| Outline::of(sources.text(file).unwrap_or_default()))
    }
}

impl Outline {
    fn of(script: &str) -> Self {
        let mut outline = Self::default();
        // The line of each `case`, by where its text starts.
        let mut cases = HashMap::new();
        for part in shell::parts(script) {
            let last_line = part.line + part.text.trim_end().matches('\n').count();
            match part.kind.as_str() {
                "command" | "heredoc_redirect" if last_line > part.line => {
                    outline.long_commands.push(part.line..=last_line);
                }
                "case_statement" => {
                    cases.insert(part.text.as_ptr(), part.line);
                }
                "case_item" => {
                    if let Some(case_line) = cases.get(&part.whole.as_ptr()) {
                        let arms = outline.arms.entry(*case_line).or_default();
                        arms.push((part.line, part.text.to_owned()));
                    }
                }
                _ => {}
            }
        }
        outline
    }
}

/// Returns the names of the variables that the script's `case` arms may use, as in `*"$rule"*)`.
pub fn variables_in_arms(script: &str) -> Vec<&str> {
    let arm = pattern!(r#"(?m)(?:^|\bin |;;|\|) *[^\s()=]*?\$\{?([A-Za-z_]\w*)[^\s()]* *[)|]"#);
    let names = arm.captures_iter(script).filter_map(|found| found.get(1));
    names.map(|name| name.as_str()).unique().collect()
}

/// Returns the globs of a `case` arm such as `*"rm -rf"* | *.pem) exit 2 ;;`. A variable whose value
/// is not known is taken for any text, and a glob that is nothing else is left out.
fn globs_of_arm(arm: &str, values: &HashMap<&str, &str>) -> Vec<Pattern> {
    let token = pattern!(r"(?s)\\.|'[^']*'|\$\{[^}]*\}|\$\w+|.");
    let escaped = |text: &str| pattern!(r"(?s).").replace_all(text, r"\$0").into_owned();

    let mut globs = Vec::new();
    let mut glob = String::new();
    let mut is_quoted = false;
    for found in token.find_iter(arm.trim_start_matches('(')) {
        match found.as_str() {
            "\"" => is_quoted = !is_quoted,
            text if text.len() > 1 && text.starts_with('$') => {
                match values.get(text.trim_matches(['$', '{', '}'])) {
                    None | Some(&"") => glob.push('*'),
                    Some(value) if is_quoted => glob.push_str(&escaped(value)),
                    Some(value) => glob.push_str(value),
                }
            }
            "\\\n" => {}
            text if text.starts_with('\\') => glob.push_str(text),
            text if is_quoted => glob.push_str(&escaped(text)),
            text if text.len() > 1 && text.starts_with('\'') => {
                glob.push_str(&escaped(&text[1..text.len() - 1]))
            }
            ")" => break,
            "|" => globs.push(std::mem::take(&mut glob)),
            text => glob.push_str(text.trim()),
        }
    }
    globs.push(glob);
    globs.retain(|glob| glob.contains(|c| c != '*'));
    globs
        .iter()
        .map(|glob| Pattern::from_shell_glob(glob))
        .collect()
}

/// Returns the subject and the pattern of a traced `[[ … ]]`, `[ … ]` or `test` that compares texts.
fn read_test(command: &str) -> Option<(String, Pattern)> {
    // The trace shows each comparison of a `[[ … && … ]]` apart, with no quotes around its sides.
    if let Some(test) =
        pattern!(r"(?s)^\[\[ (?:! )?(.*?) (=~|==|!=|=) (.+) \]\]$").captures(command)
    {
        let pattern = match &test[2] {
            "=~" => Pattern::new(&test[3], Syntax::Regex),
            _ => Pattern::from_shell_glob(&test[3]),
        };
        return Some((test[1].to_owned(), pattern));
    }
    if !command.starts_with("'[' ") && !command.starts_with("test ") {
        return None;
    }
    let words = shell::words(command);
    let sides = words
        .windows(3)
        .find(|sides| ["=", "==", "!="].contains(&sides[1].as_str()))?;
    Some((sides[0].clone(), Pattern::new(&sides[2], Syntax::Equals)))
}

/// Whether bash finds that a text or glob matches, which heeds letter case and knows no regex.
fn matches_as_written(pattern: &Pattern, subject: &str) -> bool {
    let text = &pattern.text;
    match pattern.syntax {
        Syntax::Equals => subject == text,
        Syntax::Contains => subject.contains(text),
        Syntax::Prefix => subject.starts_with(text),
        Syntax::Suffix => subject.ends_with(text),
        _ => pattern.matches(subject),
    }
}

/// Returns the patterns in a traced command of jq, awk, sed or perl. What they are tested against
/// cannot be seen.
fn patterns_in_program(command: &str) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    if command.starts_with("jq ") {
        let test = pattern!(r#"\b(test|match|contains|startswith|endswith)\(("(?:\\.|[^"\\])*")"#);
        for found in test.captures_iter(command) {
            let syntax = match &found[1] {
                "contains" => Syntax::Contains,
                "startswith" => Syntax::Prefix,
                "endswith" => Syntax::Suffix,
                _ => Syntax::Regex,
            };
            if let Ok(text) = serde_json::from_str::<String>(&found[2]) {
                patterns.push(Pattern::new(&text, syntax));
            }
        }
    } else if pattern!(r"^([gm]?awk|sed|perl) ").is_match(command) {
        // Matches `/regex/` where it selects lines, and not in `s/regex/other/`.
        let selector = pattern!(r"(?m)(?:^|[~'(!&|;{])\s*/((?:\\.|\[[^\]]*\]|[^/\\\[\n])+)/");
        for found in selector.captures_iter(command) {
            patterns.push(Pattern::new(&found[1], Syntax::Regex));
        }
    }
    patterns
}

/// The arguments of one run of grep.
#[derive(Default)]
struct Grep<'a> {
    /// The letters of its short options.
    flags: String,
    patterns: Vec<&'a str>,
    pattern_files: Vec<&'a str>,
    reads_files: bool,
}

impl<'a> Grep<'a> {
    fn parse(arguments: &[&'a str]) -> Self {
        let mut grep = Self::default();
        let mut operands = Vec::new();
        let mut rest = arguments.iter().copied();
        while let Some(argument) = rest.next() {
            match argument {
                "--" => operands.extend(rest.by_ref()),
                "--extended-regexp" | "--perl-regexp" => grep.flags.push('E'),
                "--fixed-strings" => grep.flags.push('F'),
                "-m" | "-A" | "-B" | "-C" => {
                    rest.next();
                }
                _ if pattern!(r"^-[a-zA-Z]+$").is_match(argument) => {
                    grep.flags.push_str(argument);
                    if argument.ends_with('e') {
                        grep.patterns.extend(rest.next());
                    } else if argument.ends_with('f') {
                        grep.pattern_files.extend(rest.next());
                    }
                }
                _ if pattern!(
                    r"^--(quiet|silent|ignore-case|color|count|only-|include|exclude)|^-\w+$"
                )
                .is_match(argument) => {}
                // A pattern that starts with a dash ends up here, though grep takes it for an option.
                _ => operands.push(argument),
            }
        }
        if grep.patterns.is_empty() && grep.pattern_files.is_empty() && !operands.is_empty() {
            grep.patterns.push(operands.remove(0));
        }
        grep.reads_files = !operands.is_empty();
        grep
    }

    fn syntax(&self) -> Syntax {
        let is_whole_line = self.flags.contains('x');
        if self.flags.contains('F') {
            if is_whole_line {
                Syntax::Equals
            } else {
                Syntax::Contains
            }
        } else if is_whole_line {
            Syntax::WholeRegex
        } else if self.flags.contains(['E', 'P']) {
            Syntax::Regex
        } else {
            Syntax::BasicRegex
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_gives_its_subject_and_its_pattern() {
        for (command, subject, text, syntax) in [
            (r"[[ a b =~ git .*x ]]", "a b", "git .*x", Syntax::Regex),
            (r"[[ ! a != *\*\.\p* ]]", "a", "*.p", Syntax::Contains),
            (r"[[ a == */b/*.c ]]", "a", "*/b/*.c", Syntax::Glob),
            (r"'[' 'a b' = c ']'", "a b", "c", Syntax::Equals),
        ] {
            let wanted = (subject.to_owned(), Pattern::new(text, syntax));
            assert_eq!(read_test(command), Some(wanted));
        }
    }

    #[test]
    fn an_arm_gives_each_of_its_globs() {
        let arm = r#"*"a | b)"* | "$DIR"/c/* | $other | $rule | d) exit 2 ;;"#;
        assert!(variables_in_arms(arm).contains(&"DIR"));
        assert_eq!(
            variables_in_arms("case $a in\n  $rule) exit 2 ;;"),
            ["rule"]
        );
        let globs = globs_of_arm(arm, &HashMap::from([("rule", "*.p8")]));
        let wanted = [
            Pattern::new("a | b)", Syntax::Contains),
            Pattern::new("/c/", Syntax::Contains),
            Pattern::new(".p8", Syntax::Suffix),
            Pattern::new("d", Syntax::Equals),
        ];
        assert_eq!(globs, wanted);
    }
}
