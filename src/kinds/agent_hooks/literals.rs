//! The patterns in a hook's text or a rule, and calls that they are about. This only guesses what to
//! send: what the guard answers is all that counts.

use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::agents::action::Action;
use crate::agents::permission::Rule;
use crate::glob::is_inner_path;
use crate::text::pattern;

const MAX_READINGS: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub struct Literal {
    pub text: String,
    pub line: usize,
    /// For one that has its line to itself, the first line of the list that it is in.
    pub list: Option<usize>,
}

pub fn of(script: &str) -> Vec<Literal> {
    let (mut found, mut list) = (Vec::<Literal>::new(), None);
    for (index, line) in script
        .lines()
        .enumerate()
        .filter(|(_, line)| !is_prose(line))
    {
        let is_item =
            pattern!(r#"^\s*(r?"[^"]*"|r?'[^']*'|/.*/\w*),?\s*(#.*|//.*)?$"#).is_match(line);
        list = is_item.then(|| list.unwrap_or(index + 1));
        for text in texts_in(line).into_iter().filter(|text| is_pattern(text)) {
            if !found.iter().any(|known| known.text == text) {
                found.push(Literal {
                    text,
                    line: index + 1,
                    list,
                });
            }
        }
    }
    found
}

/// A comment, or a line that only prints or imports.
fn is_prose(line: &str) -> bool {
    let prints =
        pattern!(r"^\s*(echo|printf|print|console\.|log|import|from|source|set )").is_match(line);
    pattern!(r"^\s*($|#|//|/\*|\* )").is_match(line)
        || (prints && !pattern!(r"grep|=~").is_match(line))
}

fn texts_in(line: &str) -> Vec<String> {
    let arms = pattern!(r#"(?:^\s*|\bin\s+|;;\s*)((?:[\w*./|@:=+~ -]|"[^"$]*"|'[^']*'|\\ )+)\)"#)
        .captures_iter(line);
    let arms = arms.filter(|found| found[1].contains(['*', '|']) && !line.contains("grep"));
    let globs: Vec<String> = arms
        .flat_map(|found| {
            Vec::from_iter(
                found[1]
                    .split('|')
                    .map(|arm| arm.trim().replace(['"', '\'', '\\'], "")),
            )
        })
        .collect();
    let literal = pattern!(
        r#"=~\s+((?:\\.|[^\s\\"'])(?:\\.|[^\s\\])*)"#,
        r#"|==\s+(\*(?:"[^"]*"|[^\s"])+)"#,
        r#"|[=(,\[!]\s*/((?:\\.|\[[^\]]*\]|[^/\\\[])+)/[gimsu]*(?:[.,;)]|$)|^\s*/((?:\\.|\[[^\]]*\]|[^/\\\[])+)/[gimsu]*[.,]"#,
        r#"|'([^']*)'|"((?:\\.|[^"\\])*)""#
    );
    let others = literal
        .captures_iter(line)
        .filter_map(|found| found.iter().skip(1).flatten().next());
    let others = others.map(|found| found.as_str()).map(|text| {
        if text.starts_with('*') {
            text.replace('"', "")
        } else {
            text.to_owned()
        }
    });
    if globs.is_empty() {
        others.collect()
    } else {
        globs
    }
}

/// Whether the text could be about a command or a path, and is no message or field of the event.
fn is_pattern(text: &str) -> bool {
    let is_plumbing = pattern!(
        r"\$[\w{(]|\{\w*[a-z]\w*\}|tool_?(input|name|Args|Name)|file_?[pP]ath|[hH]ook[A-Z_]|ermission|^(?i:utf-?8|command|content|cwd|",
        r"deny|allow|ask|block|decision|reason|true|false|bash|write|edit|multiedit|read|__main__|pretooluse|new_string|string)$",
    );
    let is_sentence =
        pattern!(r"^\W*[A-Z][a-z]+\b.* [a-z]|^[A-Z]+:|^(\S+ ){7}|[a-z]{2}\. |[^\x00-\x7f]");
    text.len() <= 400
        && pattern!(r"[a-zA-Z]{2}").is_match(text)
        && !is_plumbing.is_match(text)
        && !is_sentence.is_match(text)
}

impl Literal {
    /// The text as a regular expression that we can read, in whichever dialect it was written.
    fn as_regex(&self) -> String {
        let text = pattern!(r"\(\?<?[=!](?:[^()]|\([^()]*\))*\)")
            .replace_all(&self.text, "")
            .replace(r"\\", r"\");
        let is_basic = pattern!(r"[a-z]\\\|[a-z\\.]").is_match(&text)
            && !text.replace(r"\|", "").contains(['|', '+']);
        if is_basic {
            text.replace(r"\|", "|")
        } else {
            text
        }
    }

    fn is_glob(&self) -> bool {
        self.text.starts_with('*')
            || (self.text.contains('*')
                && !self.text.contains(['\\', '[', '('])
                && !self.text.contains(".*"))
    }

    /// Whether this is likely to be the pattern that stops the command or path.
    pub fn matches(&self, subject: &str) -> bool {
        match self.is_glob() {
            true => self.text.split('*').all(|piece| subject.contains(piece)),
            false => Regex::new(&format!("(?i){}", self.as_regex()))
                .is_ok_and(|regex| regex.is_match(subject)),
        }
    }

    /// Texts that it matches. `gap` is what stands where anything may.
    fn readings(&self, gap: char) -> Vec<String> {
        if self.is_glob() {
            return vec![self.text.replace('*', &gap.to_string())];
        }
        let is_plain = !self
            .text
            .contains(['\\', '[', '(', '^', '$', '*', '+', '?', '|']);
        let hir = regex_syntax::parse(&self.as_regex())
            .ok()
            .filter(|_| !is_plain);
        hir.map_or_else(|| vec![self.text.clone()], |hir| matched_by(&hir, gap))
    }

    /// The calls that it may be about, among those that `is_sent` lets reach the hook.
    pub fn actions(&self, is_sent: impl Fn(&Action) -> bool) -> Vec<Action> {
        // Where the pattern needs something between two spaces, a word goes there.
        let fitting = |text: String| {
            let lines = [
                &text,
                &*pattern!("  +").replace_all(&text, " x "),
                text.trim_end(),
            ]
            .map(command);
            lines
                .iter()
                .flatten()
                .find(|line| self.matches(line))
                .or(lines[0].as_ref())
                .cloned()
        };
        let commands = self
            .readings(' ')
            .into_iter()
            .filter_map(fitting)
            .map(Action::Shell);
        let mut actions: Vec<Action> = commands.filter(&is_sent).collect();
        for text in self
            .readings('x')
            .into_iter()
            .filter(|text| !text.contains(char::is_whitespace))
        {
            let path = Some(text.trim_start_matches('/')).map(|path| {
                if path.ends_with('/') {
                    format!("{path}x")
                } else {
                    path.to_owned()
                }
            });
            let path =
                path.filter(|path| is_inner_path(path) && pattern!(r"^[\w./@-]+$").is_match(path));
            let tools = path.into_iter().flat_map(|path| {
                Action::everyday()
                    .map(|like| like.on(&path))
                    .into_iter()
                    .skip(1)
            });
            let as_key = (text.len() >= 20).then(|| Action::Write {
                path: "notes.txt".to_owned(),
                content: format!("{text}\n"),
            });
            actions.extend(
                as_key
                    .filter(|_| self.text.contains('{'))
                    .into_iter()
                    .chain(tools)
                    .find(&is_sent),
            );
        }
        actions.dedup();
        actions
    }
}

/// A well-formed command that holds the text. A file's name is read, and a lone word gets an argument.
fn command(text: &str) -> Option<String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let line = match words[..] {
        [word] if word.contains(['.', '/']) && !word.ends_with('.') => format!("cat {word}"),
        [word] if word.starts_with("--") => format!("git commit {word}"),
        [word] => format!("{word} x"),
        _ if text.ends_with(' ') => format!("{} x", words.join(" ")),
        _ => words.join(" "),
    };
    let line = if line.starts_with('>') {
        format!("echo x {line}")
    } else {
        line
    };
    pattern!(r#"^[A-Za-z][^"'`\\(){}\x00-\x1f]*$"#)
        .is_match(&line)
        .then_some(line)
}

/// Few texts, but each choice of the expression is in one of them.
fn matched_by(hir: &Hir, gap: char) -> Vec<String> {
    let mut texts = match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into_owned()],
        HirKind::Class(class) => vec![member(class, gap).map(String::from).unwrap_or_default()],
        HirKind::Capture(group) => matched_by(&group.sub, gap),
        HirKind::Repetition(repeat) => {
            let is_gap = matches!(repeat.sub.kind(), HirKind::Class(class) if member(class, gap) == Some(' '))
                && repeat.max.is_none();
            let times = repeat.min.max(is_gap.into()).min(80) as usize;
            matched_by(&repeat.sub, gap)
                .iter()
                .map(|text| text.repeat(times))
                .filter(|text| text.len() < 400)
                .collect()
        }
        HirKind::Alternation(choices) => {
            let all: Vec<String> = choices
                .iter()
                .flat_map(|choice| matched_by(choice, gap))
                .collect();
            // A choice between the start or end and a separator is only a word's boundary.
            all.iter()
                .find(|text| text.is_empty())
                .map_or(all.clone(), |empty| vec![empty.clone()])
        }
        HirKind::Concat(parts) => {
            let parts: Vec<Vec<String>> = parts.iter().map(|part| matched_by(part, gap)).collect();
            let most = parts.iter().map(Vec::len).max().unwrap_or_default();
            (0..most)
                .map(|turn| {
                    parts
                        .iter()
                        .filter_map(|part| part.iter().cycle().nth(turn))
                        .cloned()
                        .collect()
                })
                .collect()
        }
    };
    texts.truncate(MAX_READINGS);
    texts
}

fn member(class: &Class, gap: char) -> Option<char> {
    let Class::Unicode(class) = class else {
        return None;
    };
    let has = |c: &char| {
        class
            .ranges()
            .iter()
            .any(|range| (range.start()..=range.end()).contains(c))
    };
    [gap, 'x', ' ']
        .into_iter()
        .chain('a'..='z')
        .chain('A'..='Z')
        .chain('!'..='~')
        .find(has)
}

/// A call that one of Claude Code's rules names.
pub fn named_by(rule: &Rule) -> Option<Action> {
    let text = rule.specifier.as_deref()?;
    if rule.tool == "Bash" {
        let text = pattern!(r":\*$").replace(text, " x");
        let text = pattern!(r"(^| )\*( |$)")
            .replace_all(&text, "${1}x${2}")
            .replace('*', "");
        return Some(Action::Shell(text.trim().to_owned()))
            .filter(|_| pattern!(r#"^[A-Za-z][^"'`\\(){}$]*$"#).is_match(text.trim()));
    }
    let path = text
        .trim_start_matches("./")
        .replace("**/", "")
        .replace("**", "x")
        .replace('*', "x");
    let path = path.strip_prefix('/').unwrap_or(&path);
    let like = Action::everyday()
        .into_iter()
        .find(|action| action.tool() == rule.tool)?;
    (is_inner_path(path) && pattern!(r"^[\w./@-]+$").is_match(path)).then(|| like.on(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(script: &str) -> Vec<String> {
        of(script)
            .iter()
            .flat_map(|literal| literal.actions(|_| true))
            .map(|action| action.spelling())
            .collect()
    }

    #[test]
    fn patterns_of_each_language_give_calls() {
        for (script, wanted) in [
            (
                r#"if echo "$cmd" | grep -qE '(^|[;&|[:space:]])(npm|yarn)\s+install'; then"#,
                "run: yarn install",
            ),
            (
                r"[[ $text =~ git\ .*clean\ .*-f ]] && exit 2",
                "run: git clean -f",
            ),
            (
                r#"  *"helm uninstall"* | *.pem) exit 2 ;;"#,
                "run: helm uninstall x",
            ),
            (r#"  *"helm uninstall"* | *.pem) exit 2 ;;"#, "write: x.pem"),
            (
                r#"PROTECTED = re.compile(r"(^|/)(poetry\.lock|vendor/)")"#,
                "write: vendor/x",
            ),
            (
                r"if (/\bdocker\s+system\s+prune(?! --dry)/i.test(cmd)) {",
                "run: docker system prune",
            ),
            (
                r"  'git[[:space:]]+push[[:space:]]+.*[[:space:]]main$'",
                "run: git push x main",
            ),
            (r#"grep -q 'mkfs\|fdisk -l' <<<"$c""#, "run: fdisk -l"),
        ] {
            assert!(
                samples(script).iter().any(|sample| sample == wanted),
                "{script}: {:?}",
                samples(script)
            );
        }
    }

    #[test]
    fn messages_comments_and_fields_give_none() {
        let script = "# rm -rf\necho 'no git push' >&2\nc=$(jq -r '.tool_input.command')\nrefuse \"Use pnpm here\"";
        assert_eq!(samples(script), [""; 0]);
    }

    #[test]
    fn lines_that_hold_only_a_pattern_are_one_list() {
        let lists = Vec::from_iter(
            of("a=(\n 'rm -rf'\n # why\n 'dd if='\n)\ngrep 'sudo'")
                .into_iter()
                .map(|it| it.list),
        );
        assert_eq!(lists, [Some(2), Some(2), None]);
    }
}
