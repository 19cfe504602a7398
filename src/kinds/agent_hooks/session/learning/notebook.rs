//! Keeps what the search has seen of one hook so far, and turns it into [`Learned`]. It runs nothing.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::fields::{self, Field, Link, is_made_up_word};
use super::literals::{self, Literal};
use super::pattern::{Pattern, Syntax};
use super::provenance::Provenance;
use super::rules::{Learned, LearnedRule, Matching, Refusal};
use super::shell_trace::ShellReader;
use super::trace::{Comparison, INLINE, Place, Sources, Trace};
use super::{records, refusals};
use crate::agents::answer::Answer;
use crate::drill::Location;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::text::pattern;

/// A pattern's position among those of its hook.
pub type RuleId = usize;

pub struct Notebook<'a> {
    hook: ProjectHook<'a>,
    sources: Sources<'a>,
    provenance: Provenance,
    shell: ShellReader,
    learned: Learned,
    ids: HashMap<(Place, String, Syntax, Field), RuleId>,
    /// How often calls were made for each pattern.
    tries: HashMap<RuleId, usize>,
    /// The places of the comparisons whose refusal has been watched.
    watched_places: HashSet<Place>,
    /// The files of which some line was seen to run. The others are data.
    code_files: HashSet<String>,
    /// How many files and how many of code there were when the refusals were last looked for.
    files_searched: (usize, usize),
}

impl<'a> Notebook<'a> {
    pub fn new(hook: ProjectHook<'a>) -> Self {
        let files = hook.guards.workspace.checkout.files().unwrap_or_default();
        let is_shared = hook
            .script_path()
            .is_none_or(|script| files.binary_search(&script).is_ok());
        let mut sources = Sources::new(
            hook.guards.root(),
            is_shared.then_some(files),
            &hook.config.command_line(),
        );
        let mut code_files = HashSet::from([INLINE.to_owned()]);
        if let Some(script) = hook.script_path() {
            sources.add(&script);
            code_files.insert(script);
        }
        let mut notebook = Self {
            hook,
            sources,
            provenance: Provenance::default(),
            shell: ShellReader::default(),
            learned: Learned::default(),
            ids: HashMap::new(),
            tries: HashMap::new(),
            watched_places: HashSet::new(),
            code_files,
            files_searched: (0, 0),
        };
        notebook.read_new_files();
        notebook
    }

    pub fn finish(self) -> Learned {
        self.learned
    }

    pub fn rule(&self, id: RuleId) -> &LearnedRule {
        &self.learned.patterns[id]
    }

    pub fn all_rules(&self) -> HashSet<RuleId> {
        (0..self.learned.patterns.len()).collect()
    }

    /// Whether the hook has refused, or the code that it has loaded so far looks as if it could.
    pub fn may_refuse(&self) -> bool {
        let source = &self.learned.source;
        refusals::can_refuse(source)
            || refusals::can_exit_one(source)
            || !self.learned.refusals.is_empty()
            || !self.learned.refused.is_empty()
    }

    pub fn has_tested(&self, field: &Field) -> bool {
        self.learned
            .patterns
            .iter()
            .any(|rule| rule.field == *field)
    }

    /// Whether calls may be made from the pattern.
    fn is_public(&mut self, pattern: &Pattern) -> bool {
        let checkout = &self.hook.guards.workspace.checkout;
        self.provenance.is_public(pattern, &self.sources, checkout)
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.learned.source.contains(word)
    }

    /// Notes that calls are made for the pattern once more, and returns how often that now is.
    pub fn count_try(&mut self, rule: RuleId) -> usize {
        let tries = self.tries.entry(rule).or_default();
        *tries += 1;
        *tries
    }

    /// Reads the records of one watched run.
    pub fn read(&mut self, records: &str) -> Trace {
        let trace = records::parse(records, &mut self.sources, &mut self.shell);
        let files = trace.lines.iter().map(|place| &place.file).dedup();
        self.code_files.extend(files.cloned());
        self.read_new_files();
        trace
    }

    /// Looks for refusals again, if the hook has loaded further files.
    fn read_new_files(&mut self) {
        let counts = (self.sources.files.len(), self.code_files.len());
        if counts == std::mem::replace(&mut self.files_searched, counts) {
            return;
        }
        let mut code = self.sources.files.clone();
        code.retain(|(path, _)| self.code_files.contains(path));
        let texts: Vec<&str> = code.iter().map(|(_, text)| &**text).collect();
        self.learned.source = texts.join("\n");

        let known = std::mem::take(&mut self.learned.refusals);
        for ((file, _), ranges) in code.iter().zip(refusals::find(&texts)) {
            for lines in ranges {
                let before = known
                    .iter()
                    .find(|old| old.file == *file && old.lines == lines);
                self.learned.refusals.push(Refusal {
                    location: self.location(file, *lines.start()),
                    file: file.clone(),
                    lines,
                    fired_on: before.and_then(|old| old.fired_on.clone()),
                });
            }
        }
    }

    /// Notes the untouched hook's answer to a call, which was made for `rule` if there is one.
    pub fn record_answer(&mut self, rule: Option<RuleId>, input: &HookInput, answer: &Answer) {
        if let Some(rule) = rule {
            let rule = &mut self.learned.patterns[rule];
            rule.sent.push(input.clone());
            if !answer.lets_through() {
                rule.fired_on.push(input.clone());
            }
        }
        let calls = match answer {
            Answer::Denies(_) | Answer::Asks(_) => &mut self.learned.refused,
            Answer::Ignored { .. } => &mut self.learned.ignored,
            _ => return,
        };
        if !calls.contains(input) {
            calls.push(input.clone());
        }
    }

    /// Notes what a watched run compared and where it refused. Returns one link for each pattern
    /// that was tested against the call.
    pub fn record_trace(
        &mut self,
        input: &HookInput,
        answer: &Answer,
        trace: &Trace,
    ) -> Vec<(RuleId, Link)> {
        if !answer.lets_through() {
            self.record_last_refusal(input, trace);
        }

        let mut links: Vec<(RuleId, Link)> = Vec::new();
        let mut positions = HashMap::new();
        for comparison in &trace.comparisons {
            for link in fields::links(comparison, input) {
                if !self.is_public(&link.comparison.pattern) {
                    continue;
                }
                let rule = self.id_for(
                    &link.comparison.place,
                    &link.comparison.pattern,
                    &link.field,
                );
                if link.comparison.has_matched {
                    self.learned.patterns[rule].evidence = Matching::Matches;
                }
                let position = *positions.entry(rule).or_insert(links.len());
                if position == links.len() {
                    links.push((rule, link));
                } else if usefulness(&link) >= usefulness(&links[position].1) {
                    links[position].1 = link;
                }
            }
        }
        links
    }

    /// Marks the last refusal that ran. In a shell, the lines of earlier ones run too, for their tests.
    fn record_last_refusal(&mut self, input: &HookInput, trace: &Trace) {
        for place in trace.lines.iter().rev() {
            let mut refusals = self.learned.refusals.iter_mut();
            if let Some(refusal) =
                refusals.find(|each| each.file == place.file && each.lines.contains(&place.line))
            {
                refusal.fired_on.get_or_insert_with(|| input.clone());
                return;
            }
        }
    }

    /// Notes whether a pattern failed on a call that was made for it, though it got to see that call.
    pub fn record_own_call(&mut self, id: RuleId, input: &HookInput, links: &[(RuleId, Link)]) {
        let rule = &mut self.learned.patterns[id];
        let Some((_, link)) = links.iter().find(|(each, _)| *each == id) else {
            return;
        };
        let Some(subject) = &link.comparison.subject else {
            return;
        };
        let value = fields::value(input, &rule.field);
        // A hook that splits a command at its pipes never shows a pattern both sides of one.
        let was_split = link.piece.is_some() && value.contains('|') && rule.pattern.matches(value);
        // Inside other text, as in JSON, `(/|$)` needs the separator, which our call left out.
        let is_followed = subject.contains(value) && !subject.trim_end().ends_with(value);
        if is_followed && rule.pattern.has_optional_separator() && !rule.pattern.matches(subject) {
            return;
        }
        if subject.contains(value) || rule.pattern.matches(subject) || was_split {
            rule.evidence = rule.evidence.max(Matching::MissesItsOwnCalls);
        }
    }

    /// Whether watching a call that the pattern has refused may show a refusal that has not fired yet.
    pub fn may_show_new_refusal(&mut self, id: RuleId) -> bool {
        let rule = &self.learned.patterns[id];
        let written = Place {
            file: rule.location.file.clone(),
            line: rule.location.line,
        };
        let is_before_unfired = self.learned.refusals.iter().any(|refusal| {
            refusal.fired_on.is_none()
                && (refusal.closely_follows(&rule.place) || refusal.closely_follows(&written))
        });
        self.watched_places.insert(rule.place.clone())
            || (is_before_unfired && rule.fired_on.len() == 1)
    }

    /// Returns the patterns that stand in the hook's files and that no comparison has shown. While
    /// every refusal has fired, only those in lists are worth a call.
    pub fn unseen_literals(&mut self) -> Vec<Literal> {
        let refusals = &self.learned.refusals;
        let is_all_found = self.learned.patterns.iter().any(LearnedRule::has_fired)
            && refusals.iter().all(|refusal| refusal.fired_on.is_some());
        let seen: Vec<String> = self.ids.keys().map(|(_, text, ..)| letters(text)).collect();

        let mut found = Vec::new();
        for (file, text) in &self.sources.files {
            let is_code = self.code_files.contains(file);
            for literal in literals::find(file, text, is_code) {
                let letters = letters(&literal.pattern.text);
                let is_seen = seen.iter().any(|text| text.contains(&letters));
                if !is_seen && (literal.list_start.is_some() || !is_all_found) {
                    found.push(literal);
                }
            }
        }
        found.retain(|literal| self.is_public(&literal.pattern));
        found
    }

    /// Adds a literal as a pattern that may be about this field.
    pub fn record_literal(&mut self, literal: &Literal, field: &Field) -> (RuleId, Link) {
        let place = Place {
            file: literal.place.file.clone(),
            line: literal.list_start.unwrap_or(literal.place.line),
        };
        let id = self.id_for(&place, &literal.pattern, field);
        self.learned.patterns[id].location = self.location(&place.file, literal.place.line);
        if literal.list_start.is_some() {
            self.learned.patterns[id].evidence = Matching::OnlyListed;
        }
        let comparison = Comparison {
            place,
            pattern: literal.pattern.clone(),
            subject: None,
            has_matched: false,
        };
        let link = Link {
            comparison,
            field: field.clone(),
            piece: None,
        };
        (id, link)
    }

    /// Returns the id of a pattern, and adds it if it is new.
    fn id_for(&mut self, place: &Place, pattern: &Pattern, field: &Field) -> RuleId {
        let key = (
            place.clone(),
            pattern.text.clone(),
            pattern.syntax,
            field.clone(),
        );
        if let Some(id) = self.ids.get(&key) {
            return *id;
        }
        let id = self.learned.patterns.len();
        self.ids.insert(key, id);
        self.learned.patterns.push(LearnedRule {
            pattern: pattern.clone(),
            field: field.clone(),
            location: self.where_written(pattern, place),
            place: place.clone(),
            sent: Vec::new(),
            fired_on: Vec::new(),
            evidence: Matching::Untested,
        });
        id
    }

    /// Returns the line that has the pattern's text: that of the comparison, or else the closest
    /// in its file, or else the first in another file.
    fn where_written(&self, pattern: &Pattern, compared: &Place) -> Location {
        // Quoting doubles backslashes, and a shell's trace drops some.
        let wanted = pattern
            .text
            .lines()
            .next()
            .unwrap_or_default()
            .replace('\\', "");
        let mut found = Vec::new();
        for (file, text) in &self.sources.files {
            for (line, number) in text.lines().zip(1_usize..) {
                let is_comment =
                    line.trim_start().starts_with(['#', '*']) && number != compared.line;
                if !is_comment
                    && line.len() >= wanted.len()
                    && line.replace('\\', "").contains(&wanted)
                {
                    found.push((
                        *file != compared.file,
                        number.abs_diff(compared.line),
                        file,
                        number,
                    ));
                }
            }
        }
        match found.into_iter().min() {
            Some((_, _, file, line)) => self.location(file, line),
            None => self.location(&compared.file, compared.line),
        }
    }

    fn location(&self, file: &str, line: usize) -> Location {
        if file == INLINE {
            return self.hook.config.location.clone();
        }
        let file = file.to_owned();
        Location { file, line }
    }
}

/// Ranks the comparisons of one pattern in one run, as with each word of a command. One that matched
/// shows the most, and a made-up word is the safest to replace.
fn usefulness(link: &Link) -> (bool, bool) {
    let is_free = link.piece.as_deref().is_none_or(is_made_up_word);
    (link.comparison.has_matched, is_free)
}

/// Returns the letters and digits of a pattern, which stay the same however it is quoted.
fn letters(text: &str) -> String {
    pattern!(r"[^a-zA-Z0-9]").replace_all(text, "").into_owned()
}
