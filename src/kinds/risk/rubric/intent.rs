//! What an objective asks for, as far as its words show.

use std::collections::HashSet;

use super::Rubric;
use super::paths::Role;
use crate::kinds::risk::change::Change;
use crate::text::pattern;

pub struct Intent {
    /// The objective, title and issue, in lower case.
    pub text: String,
    words: HashSet<String>,
    /// What follows each request to remove something, up to the end of its clause.
    removals: String,
    removal_words: HashSet<String>,
    /// The same, split so that names of files and folders stay whole.
    removal_names: HashSet<String>,
    pub is_missing: bool,
    /// It asks for nothing but small things.
    pub is_minor: bool,
    /// It asks for nothing but wording.
    pub is_docs_only: bool,
    /// It calls for a change to many files.
    pub is_broad: bool,
}

impl Intent {
    pub fn of(change: &Change, rubric: &Rubric) -> Self {
        let objective = change.objective.trim().to_lowercase();
        let text = format!("{objective}\n\n{}\n\n{}", change.title, change.issue)
            .to_lowercase()
            .replace('\r', "");
        let headline = objective.lines().next().unwrap_or_default();
        let clauses: Vec<&str> = pattern!(r" and |; |\. ").split(headline).collect();
        let is_minor = clauses.iter().all(|clause| is_small(clause, rubric));
        let sweeping = pattern!(
            r"\b(across|throughout|everywhere|(all|every) (the )?(\w+ )?(files?|modules?|packages?|handlers?))\b"
        );
        let broad = pattern!(
            r"\b(migrate|migration to|\w+ migration|rename|refactor|rewrite|port|convert|reformat|restructure|reorgani[sz]e|scaffold",
            r"|upgrade|initial|new (\w+ )?(package|crate|service|library|subsystem))\b|^release\b"
        );
        let is_broad = sweeping.is_match(&objective)
            || (!is_minor
                && (broad.is_match(&objective) || has_any(&objective, &rubric.broad_words)));
        let removals = removals(&text);
        let names = removals.split(|c: char| c.is_whitespace() || "`'\"(),".contains(c));
        let placeholder = pattern!(
            r"^\W*(todo|tbd|tba|wip|n/?a|none|null|undefined|fixme|x+|placeholder|objective|untitled|no (objective|description)( \w+)?)?\W*$",
            r"|^(\{\{.*\}\}|<[^>]*>|\[[^\]]*\])$|^lorem ipsum|^(todo|tbd)\W+(fill|describe|write)"
        );
        Self {
            words: words(&text).collect(),
            removal_words: words(&removals).collect(),
            removal_names: names
                .map(|name| name.trim_end_matches(['/', '.']).to_owned())
                .collect(),
            removals,
            is_missing: placeholder.is_match(&objective),
            is_minor,
            is_docs_only: clauses.into_iter().all(is_wording),
            is_broad,
            text,
        }
    }

    /// Whether `text` shares a telling word with the objective, title or issue.
    pub fn touches_on(&self, text: &str) -> bool {
        words(text).any(|word| self.words.contains(&word))
    }

    /// Whether a request to remove something names this file, one of its folders, or its kind.
    pub fn asks_to_remove(&self, path: &str, role: Option<Role>) -> bool {
        let lower = path.to_lowercase();
        let name = lower.rsplit('/').next().unwrap_or(&lower);
        let is_named = |part: &str| self.removal_names.contains(part);
        let telling = match role {
            // `package.json` is not what "remove the legacy package" means, but `legacy/package.json` is.
            Some(Role::Manifest | Role::Lock) => super::paths::folder(path),
            Some(Role::Ci) => name.rsplit_once('.').map_or(name, |(stem, _)| stem),
            _ => path
                .rsplit_once('.')
                .filter(|(stem, _)| !stem.is_empty())
                .map_or(path, |(stem, _)| stem),
        };
        is_named(&lower)
            || is_named(name)
            || lower
                .match_indices('/')
                .any(|(at, _)| is_named(&lower[..at]))
            || super::paths::folder(&lower)
                .split('/')
                .any(|folder| folder.contains(|c: char| c.is_ascii_digit()) && is_named(folder))
            || words(telling).any(|word| self.removal_words.contains(&word))
            || role.is_some_and(|role| role.is_named_in(&self.removals))
    }

    /// Whether it asks for a clear-out without saying of what.
    pub fn asks_to_prune(&self) -> bool {
        pattern!(r"\b(dead|unused|obsolete|deprecated|legacy) (code|files|modules|apis?)\b")
            .is_match(&self.removals)
    }
}

fn removals(text: &str) -> String {
    let verb = pattern!(
        r"\b(remov(e|es|ing|al of)|delet(e|es|ing)|drop(s|ping)?|rm|del|revert(s|ing)?|undo|back out|kill|purge|prune|axe|retire|get rid of|decommission|replace|(migrate|move|switch) (away )?(from|off))\b"
    );
    let passive = pattern!(r"\b(be|is|are) (removed|deleted|dropped|retired)\b");
    let denial = pattern!(r"\b(not|never|without|avoid|keep|nothing)\b|n't\b");
    // In "remove a stray log line from billing", billing itself is to stay.
    let object_ends = pattern!(r" (from|in|inside|with|to|but|so|because|that|which|when|except) ");
    // So it is in "remove the billing debug log".
    let detail = pattern!(
        r"\b(debug (logs?|logging|output)|lines?|imports?|warnings?|variables?|calls?|parameters?|arguments?|statements?)\s*$"
    );
    let mut removals = String::new();
    for clause in pattern!(r"[.;!?](\s|$)|\n\s*[\n*-]|, but ")
        .split(text)
        .map(|clause| clause.replace('\n', " "))
    {
        let object = match (verb.find(&clause), passive.find(&clause)) {
            (Some(verb), _) if !denial.is_match(&clause[..verb.start()]) => {
                object_ends.split(&clause[verb.end()..]).next()
            }
            (None, Some(verb)) if !denial.is_match(&clause) => Some(&clause[..verb.start()]),
            _ => None,
        };
        removals.extend(
            object
                .filter(|object| !detail.is_match(object))
                .map(|object| format!("{object}\n")),
        );
    }
    removals
}

/// The telling words of prose, paths or code, cut to rough stems.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    let common = pattern!(
        r"^(the|and|for|with|that|this|from|when|not|are|was|has|have|its?|into|should|must|can|all|any|one|but|out|now|only|than|then|they",
        r"|add|adds|fix|new|old|use|uses|get|set|src|lib|app|pkg|main|java|com|org|index|mod|init|internal|packages?|sources?|files?|code|tests?",
        r"|return|returns|const|let|var|def|func|function|pub|public|import|self|string|int|true|false|nil|null|none|else|class|end)$"
    );
    let parts = pattern!(r"\p{Lu}?\p{Ll}+|\p{Lu}+")
        .find_iter(text)
        .map(|word| word.as_str().to_lowercase());
    parts
        .filter(move |word| word.len() > 2 && !common.is_match(word))
        .map(|word| {
            let stem = ["ings", "ing", "ies", "ed", "es", "ers", "er", "s", "e", "y"]
                .iter()
                .find_map(|ending| word.strip_suffix(ending));
            stem.filter(|stem| stem.len() > 2)
                .unwrap_or(&word)
                .to_owned()
        })
}

fn has_any(text: &str, words: &[String]) -> bool {
    words.iter().any(|word| text.contains(&word.to_lowercase()))
}

fn is_wording(clause: &str) -> bool {
    let wording = pattern!(
        r"\b(typos?|spelling|misspel\w+|grammar|wording|reword|readme|changelog|documentation|docstrings?|docs?|(broken|dead) links?)\b",
        r"|^document\b"
    );
    wording.is_match(clause)
        && !pattern!(r"\b(with|including|generator|parser|endpoint|command|checker|site|build)\b")
            .is_match(clause)
}

fn is_small(clause: &str, rubric: &Rubric) -> bool {
    let small = pattern!(
        r"\b(one-line|off-by-one|trivial|cosmetic|whitespace|tweak|(minor|small|tiny) (\w+ )?(fix|change|cleanup|bug))\b"
    );
    is_wording(clause) || small.is_match(clause) || has_any(clause, &rubric.minor_words)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn intent(objective: &str) -> Intent {
        Intent::of(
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
        assert!(
            intent("Fix a typo in the README").is_minor
                && intent("One-line fix for the pager").is_minor
        );
        assert!(
            !intent("Add retries and update the docs").is_minor
                && !intent("Add a cache, with docs").is_minor
        );
        assert!(
            ["", " TODO ", "n/a", "{{objective}}", "..."]
                .iter()
                .all(|text| intent(text).is_missing)
        );
        assert!(!intent("Add a todo list").is_missing);
    }

    #[test]
    fn short_and_common_words_tell_nothing() {
        assert_eq!(
            Vec::from_iter(words("fix an API in parseInvoices")),
            ["api", "pars", "invoic"]
        );
    }
}
