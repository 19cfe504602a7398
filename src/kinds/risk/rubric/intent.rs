//! Works out what a change's objective asks for, from its words alone: how large a change it
//! justifies, and what it wants removed.
//!
//! The objective is the task that the change's author was given.

use std::collections::HashSet;

use super::Rubric;
use super::paths::{Role, file_name, folder};
use crate::kinds::risk::change::Change;
use crate::text::pattern;

/// Shorter words, and shorter stems, match too much to tell anything.
const MIN_KEYWORD_LENGTH: usize = 3;

/// What a change's objective, title and issue ask for.
pub struct Intent {
    /// The objective, title and issue, in lower case.
    pub text: String,
    /// The keywords of `text`.
    keywords: HashSet<String>,
    removals: Removals,
    size: TaskSize,
    /// Whether the objective is blank, or a placeholder such as "TODO".
    pub is_objective_missing: bool,
    /// Whether the objective calls for a change to many files, as a migration does.
    pub is_broad: bool,
}

/// How small a task the objective's first line describes.
#[derive(Clone, Copy, PartialEq)]
enum TaskSize {
    /// Only wording or documentation, such as a typo.
    WordingOnly,
    /// Only small things, such as a one-line fix.
    Minor,
    Ordinary,
}

/// What the objective, title and issue ask to have removed.
struct Removals {
    /// The object of each request, one to a line, such as "the billing module".
    text: String,
    keywords: HashSet<String>,
    /// The words of `text`, split so that paths such as `src/v1` stay whole.
    names: HashSet<String>,
}

impl Intent {
    /// Works out the intent from the change's objective, title and issue. `rubric` supplies the
    /// user's own words for minor and broad tasks.
    pub fn read(change: &Change, rubric: &Rubric) -> Self {
        let objective = change.objective.trim().to_lowercase();
        let text = format!("{objective}\n\n{}\n\n{}", change.title, change.issue)
            .to_lowercase()
            .replace('\r', "");
        let size = task_size(&objective, rubric);

        // "Fix a typo everywhere" is both minor and broad. "Fix a typo in the upgrade guide" is not
        // made broad by the word "upgrade".
        let is_broad = spans_many_files(&objective)
            || (size == TaskSize::Ordinary && names_broad_task(&objective, rubric));

        Self {
            keywords: keywords(&text).collect(),
            removals: Removals::find_in(&text),
            size,
            is_objective_missing: is_placeholder(&objective),
            is_broad,
            text,
        }
    }

    /// Whether the objective asks for nothing but small things, of which wording is one.
    pub fn is_minor(&self) -> bool {
        self.size != TaskSize::Ordinary
    }

    /// Whether the objective asks for nothing but wording or documentation.
    pub fn is_wording_only(&self) -> bool {
        self.size == TaskSize::WordingOnly
    }

    /// Whether `text` shares a keyword with the objective, title or issue.
    pub fn shares_keyword_with(&self, text: &str) -> bool {
        keywords(text).any(|word| self.keywords.contains(&word))
    }

    /// Whether a request to remove something names this file, one of its folders, or its role as a
    /// critical file, as "the lock file" does.
    pub fn asks_to_remove(&self, path: &str, role: Option<Role>) -> bool {
        let removals = &self.removals;
        removals.names_path(&path.to_lowercase())
            || keywords(&descriptive_part(path, role)).any(|word| removals.keywords.contains(&word))
            || role.is_some_and(|role| role.is_mentioned_in(&removals.text))
    }

    /// Whether the objective, title or issue asks for a clear-out without naming files, as "Remove
    /// dead code" does.
    pub fn asks_to_prune(&self) -> bool {
        pattern!(r"\b(dead|unused|obsolete|deprecated|legacy) (code|files|modules|apis?)\b")
            .is_match(&self.removals.text)
    }
}

impl Removals {
    /// Finds the requests to remove something in lower-case `text`.
    fn find_in(text: &str) -> Self {
        // Matches the end of a sentence or paragraph, the start of a list item, and ", but ".
        let clause_end = pattern!(r"[.;!?](\s|$)|\n\s*[\n*-]|, but ");
        let mut objects = String::new();
        for clause in clause_end.split(text) {
            let clause = clause.replace('\n', " ");
            if let Some(object) = object_of_removal(&clause)
                && !is_smaller_than_a_file(object)
            {
                objects += object;
                objects.push('\n');
            }
        }

        let names = objects
            .split(|c: char| c.is_whitespace() || "`'\"(),".contains(c))
            .map(|name| name.trim_end_matches(['/', '.']).to_owned())
            .collect();
        Self {
            keywords: keywords(&objects).collect(),
            names,
            text: objects,
        }
    }

    /// Whether a request spells out the lower-case `path`, its file name, or a folder that holds
    /// it.
    fn names_path(&self, path: &str) -> bool {
        if self.names.contains(path) || self.names.contains(file_name(path)) {
            return true;
        }
        let mut ancestors = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        if ancestors.any(|ancestor| self.names.contains(ancestor)) {
            return true;
        }
        // Keywords have no digits, so a folder such as `v1` has to be matched by its name.
        folder(path)
            .split('/')
            .any(|name| name.contains(|c: char| c.is_ascii_digit()) && self.names.contains(name))
    }
}

/// Returns what a clause asks to have removed: "billing" in both "remove billing" and "billing is
/// removed". Returns `None` if it asks for no removal, or forbids one.
fn object_of_removal(clause: &str) -> Option<&str> {
    let active_verb = pattern!(
        r"\b(remov(e|es|ing|al of)|delet(e|es|ing)|drop(s|ping)?|rm|del|revert(s|ing)?|undo|back out|kill|purge|prune|axe|retire|get rid of|decommission|replace|(migrate|move|switch) (away )?(from|off))\b"
    );
    let passive_verb = pattern!(r"\b(be|is|are) (removed|deleted|dropped|retired)\b");
    let denial = pattern!(r"\b(not|never|without|avoid|keep|nothing)\b|n't\b");
    // In "remove a stray log line from billing", billing itself is to stay.
    let end_of_object =
        pattern!(r" (from|in|inside|with|to|but|so|because|that|which|when|except) ");

    if let Some(verb) = active_verb.find(clause) {
        if denial.is_match(&clause[..verb.start()]) {
            return None;
        }
        return end_of_object.split(&clause[verb.end()..]).next();
    }
    let verb = passive_verb.find(clause)?;
    if denial.is_match(clause) {
        return None;
    }
    Some(&clause[..verb.start()])
}

/// Whether the thing to remove is only a detail of a file. "The billing debug log" is, so that
/// request does not cover deleting billing.
fn is_smaller_than_a_file(object: &str) -> bool {
    let detail = pattern!(
        r"\b(debug (logs?|logging|output)|lines?|imports?|warnings?|variables?|calls?|parameters?|arguments?|statements?)\s*$"
    );
    detail.is_match(object)
}

/// Returns the part of a path whose words say what the file is about.
fn descriptive_part(path: &str, role: Option<Role>) -> String {
    match role {
        // "Remove the legacy package" does not mean `package.json`, but does mean
        // `legacy/package.json`.
        Some(Role::Manifest | Role::Lock) => folder(path).to_owned(),
        // All workflows share one folder, so only the file's name tells them apart.
        Some(Role::Ci) => {
            let name = file_name(path);
            name.rsplit_once('.')
                .map_or(name, |(stem, _)| stem)
                .to_lowercase()
        }
        // The extension is dropped, unless it is the whole name, as in `.npmrc`.
        _ => match path.rsplit_once('.') {
            Some((stem, _)) if !stem.is_empty() => stem.to_owned(),
            _ => path.to_owned(),
        },
    }
}

/// Returns the distinctive words of prose, a path or code, in lower case and cut to rough stems.
/// "fix parseInvoices" gives "pars" and "invoic".
pub fn keywords(text: &str) -> impl Iterator<Item = String> {
    // Matches each part of `parseInvoices`, `parse_invoices` and `PARSE`.
    let word = pattern!(r"\p{Lu}?\p{Ll}+|\p{Lu}+");
    word.find_iter(text)
        .map(|word| word.as_str().to_lowercase())
        .filter(|word| word.len() >= MIN_KEYWORD_LENGTH && !is_common_word(word))
        .map(|word| without_suffix(&word).to_owned())
}

/// Whether the word is so common in English, in paths or in code that sharing it means nothing.
fn is_common_word(word: &str) -> bool {
    let common = pattern!(
        r"^(the|and|for|with|that|this|from|when|not|are|was|has|have|its?|into|should|must|can|all|any|one|but|out|now|only|than|then|they",
        r"|add|adds|fix|new|old|use|uses|get|set|src|lib|app|pkg|main|java|com|org|index|mod|init|internal|packages?|sources?|files?|code|tests?",
        r"|return|returns|const|let|var|def|func|function|pub|public|import|self|string|int|true|false|nil|null|none|else|class|end)$"
    );
    common.is_match(word)
}

/// Strips an English ending, so that "exporters" and "export" become the same word.
fn without_suffix(word: &str) -> &str {
    const SUFFIXES: [&str; 10] = ["ings", "ing", "ies", "ed", "es", "ers", "er", "s", "e", "y"];
    match SUFFIXES.iter().find_map(|suffix| word.strip_suffix(suffix)) {
        Some(stem) if stem.len() >= MIN_KEYWORD_LENGTH => stem,
        _ => word,
    }
}

/// Sizes the task by its largest clause, so that "Add retries and update the docs" is ordinary.
fn task_size(objective: &str, rubric: &Rubric) -> TaskSize {
    let first_line = objective.lines().next().unwrap_or_default();
    let mut size = TaskSize::WordingOnly;
    for clause in pattern!(r" and |; |\. ").split(first_line) {
        if is_about_wording(clause) {
            continue;
        }
        if !is_small_fix(clause, rubric) {
            return TaskSize::Ordinary;
        }
        size = TaskSize::Minor;
    }
    size
}

/// Whether a clause is like "fix a typo" or "update the docs".
fn is_about_wording(clause: &str) -> bool {
    let wording = pattern!(
        r"\b(typos?|spelling|misspel\w+|grammar|wording|reword|readme|changelog|documentation|docstrings?|docs?|(broken|dead) links?)\b",
        r"|^document\b"
    );
    // "Add a cache, with docs" and "fix the docs generator" are about code after all.
    let code =
        pattern!(r"\b(with|including|generator|parser|endpoint|command|checker|site|build)\b");
    wording.is_match(clause) && !code.is_match(clause)
}

/// Whether a clause is like "one-line fix for the pager", or has one of the user's `minorWords`.
fn is_small_fix(clause: &str, rubric: &Rubric) -> bool {
    let small = pattern!(
        r"\b(one-line|off-by-one|trivial|cosmetic|whitespace|tweak|(minor|small|tiny) (\w+ )?(fix|change|cleanup|bug))\b"
    );
    small.is_match(clause) || contains_any(clause, &rubric.minor_words)
}

/// Whether the objective has words such as "everywhere" or "all the handlers".
fn spans_many_files(objective: &str) -> bool {
    let everywhere = pattern!(
        r"\b(across|throughout|everywhere|(all|every) (the )?(\w+ )?(files?|modules?|packages?|handlers?))\b"
    );
    everywhere.is_match(objective)
}

/// Whether the objective is a task such as a refactoring, or has one of the user's `broadWords`.
fn names_broad_task(objective: &str, rubric: &Rubric) -> bool {
    let broad_task = pattern!(
        r"\b(migrate|migration to|\w+ migration|rename|refactor|rewrite|port|convert|reformat|restructure|reorgani[sz]e|scaffold",
        r"|upgrade|initial|new (\w+ )?(package|crate|service|library|subsystem))\b|^release\b"
    );
    broad_task.is_match(objective) || contains_any(objective, &rubric.broad_words)
}

/// Whether the objective is blank, or is like "todo", "n/a" or an unfilled `{{objective}}`.
fn is_placeholder(objective: &str) -> bool {
    let placeholder = pattern!(
        r"^\W*(todo|tbd|tba|wip|n/?a|none|null|undefined|fixme|x+|placeholder|objective|untitled|no (objective|description)( \w+)?)?\W*$",
        r"|^(\{\{.*\}\}|<[^>]*>|\[[^\]]*\])$|^lorem ipsum|^(todo|tbd)\W+(fill|describe|write)"
    );
    placeholder.is_match(objective)
}

/// Whether the lower-case `text` contains one of `words`, whatever their case.
fn contains_any(text: &str, words: &[String]) -> bool {
    words.iter().any(|word| text.contains(&word.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn intent(objective: &str) -> Intent {
        Intent::read(
            &Change {
                objective: objective.to_owned(),
                ..Change::default()
            },
            &Rubric::default(),
        )
    }

    #[test]
    fn a_removal_must_be_asked_for_by_name() {
        for (objective, asked) in [
            ("Remove the billing module", true),
            ("Delete src/ entirely", true),
            ("The invoices should be removed.", true),
            ("Speed up search, but do not remove billing", false),
            ("Remove a log line from billing", false),
            ("Remove the old search. Billing stays.", false),
            ("Remove the billing debug log", false),
            ("Fix billing", false),
            ("Rm billing", true),
            ("Revert \"Add billing\"", true),
            ("Revert \"Add search\"", false),
        ] {
            assert_eq!(
                intent(objective).asks_to_remove("src/billing/invoice.js", None),
                asked,
                "{objective}"
            );
        }
        assert!(intent("Remove the v1 API").asks_to_remove("src/v1/users.js", None));
        assert!(intent("Remove the old exporters").asks_to_remove("src/export/csv.js", None));
        assert!(
            !intent("Remove the legacy package")
                .asks_to_remove("package.json", Some(Role::Manifest))
        );
    }

    #[test]
    fn an_objective_is_minor_only_if_all_of_it_is() {
        assert!(intent("Fix a typo in the README").is_minor());
        assert!(intent("One-line fix for the pager").is_minor());
        assert!(!intent("Add retries and update the docs").is_minor());
        assert!(!intent("Add a cache, with docs").is_minor());
    }

    #[test]
    fn a_placeholder_is_no_objective() {
        for objective in ["", " TODO ", "n/a", "{{objective}}", "..."] {
            assert!(intent(objective).is_objective_missing, "{objective}");
        }
        assert!(!intent("Add a todo list").is_objective_missing);
    }

    #[test]
    fn short_and_common_words_are_not_keywords() {
        assert_eq!(
            keywords("fix an API in parseInvoices").collect::<Vec<_>>(),
            ["api", "pars", "invoic"]
        );
    }
}
