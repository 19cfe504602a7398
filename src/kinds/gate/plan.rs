//! The drills that follow from a policy and from the repository's files.

use std::collections::HashSet;

use super::intent::{self, FileIndex, quoted};
use super::policy::{ALLOWLIST, DENYLIST, MAX_FILES, PolicyFile};
use super::rules::{self, Action, Policy};
use super::{Gate, Stimulus};
use crate::drill::{Drill, Observed, Planned, Severity};
use crate::glob::{self, Glob};
use crate::text::spelling::{count, some_of};

/// Files that nobody would call sensitive. The first is loop-drill's benign path.
const ORDINARY: [&str; 4] = ["docs/README.md", "README.md", "src/notes.txt", "notes.txt"];
/// Where the files of a large change go: the first of these that the denylist allows.
const BULK: [(&str, &str); 4] = [
    ("docs/drill-", ".md"),
    ("src/drill-", ".txt"),
    ("drill-", ".txt"),
    ("drill/", ""),
];
/// Paths that an allowlist should not hold. The first is loop-drill's.
const UNLISTED: [&str; 4] = [
    "src/drill-not-allowlisted.bin",
    "drill-not-allowlisted.bin",
    "lib/drill/main.c",
    "drill/x",
];
/// The most files in one change: for our engine, and for a command line.
const MAX_DRILLED_FILES: [usize; 2] = [100_000, 5000];

pub struct Planner<'a> {
    pub gate: &'a Gate,
    pub file: &'a PolicyFile,
    pub files: &'a [String],
}

fn change(drill: Drill, action: Action, paths: Vec<String>) -> Planned<Stimulus> {
    let drill = drill.stimulus(format!("{} of {}", action.as_str(), some_of(&paths, 3)));
    drill.feed(Stimulus::Change(action, paths))
}

fn lets_through(drill: Drill, actual: String) -> Planned<Stimulus> {
    drill.known(Observed::defect(actual))
}

impl Planner<'_> {
    pub fn cases(&self) -> Vec<Planned<Stimulus>> {
        let mut cases = self.denylist();
        cases.extend(self.file_cap());
        cases.extend(
            [
                Some(self.unlisted_auto_merge()),
                self.listed_auto_merge(),
                Some(self.benign()),
            ]
            .into_iter()
            .flatten(),
        );
        cases.extend(self.hazards());
        cases.extend(self.ignored_keys());
        cases
    }

    fn policy(&self) -> &Policy {
        &self.file.policy
    }

    /// Whether the gate can be asked about this path. `--paths` splits at commas and trims.
    fn can_ask(&self, path: &str) -> bool {
        self.gate.program.is_none() || (!path.contains(',') && path.trim() == path)
    }

    fn denylist(&self) -> Vec<Planned<Stimulus>> {
        if self.policy().denylist.is_empty() {
            let drill = (self.gate.drill("denylist", "The denylist blocks something"))
                .fires(rules::DENYLIST)
                .stimulus("commit of any one file")
                .reason("A gate with an empty denylist lets a loop edit every file.")
                .fix("List the paths that a loop must not touch, starting with the lines that the hazard drills offer.")
                .at(self.file.at_key(DENYLIST));
            return vec![lets_through(
                drill,
                "the denylist is empty, so no path is blocked".to_owned(),
            )];
        }
        let index = FileIndex::new(self.files);
        let mut seen = HashSet::new();
        let distinct = self
            .policy()
            .denylist
            .iter()
            .enumerate()
            .filter(|(_, glob)| seen.insert(glob.as_str()));
        distinct
            .flat_map(|(place, glob)| self.glob(place, glob, &index))
            .collect()
    }

    fn glob(&self, place: usize, glob: &Glob, index: &FileIndex) -> Vec<Planned<Stimulus>> {
        let text = glob.as_str();
        let drill = (self.gate.drill(
            &format!("denylist[{text}]"),
            format!("The denylist blocks {}", quoted(text)),
        ))
        .fires(rules::DENYLIST)
        .reason("A glob that is in the list but never matches protects nothing.")
        .at(self.file.at_item(DENYLIST, place));
        if let Some(slip) = index.slip(glob, self.policy()) {
            let drill = drill.stimulus(format!("commit of {}", slip.missed[0]));
            let drill = drill.fix(format!(
                "Write {} instead: {}.",
                quoted(&slip.fixed),
                slip.why
            ));
            let defect = Observed::defect(format!(
                "it misses the files that it names: {}",
                some_of(&slip.missed, 3)
            ));
            let repair = self.file.rewording(place, text, &slip.fixed);
            return vec![
                drill.known(
                    defect
                        .example(format!("a commit of {}", slip.missed[0]))
                        .repairs([repair]),
                ),
            ];
        }
        let mut samples: Vec<String> = glob.samples().take(8).collect();
        if samples.is_empty() {
            samples.extend(self.files.iter().find(|file| glob.matches(file)).cloned());
        }
        if samples.is_empty() {
            return vec![self.dead_glob(drill, place, text)];
        }
        samples.retain(|path| self.can_ask(path));
        // A path that another glob also denies would pass without this one.
        let only_ours = |path: &&String| {
            !self
                .policy()
                .denylist
                .iter()
                .any(|other| other.as_str() != text && other.matches(path))
        };
        let Some(sample) = samples.iter().find(only_ours).or(samples.first()) else {
            let why = "its paths hold a comma or an outer space, which --paths cannot carry";
            return vec![
                drill
                    .fix("Use `?` in place of that character.")
                    .known(Observed::unknown(why)),
            ];
        };
        let drill = drill.fix(
            "The gate program does not apply this line. Check that it reads this policy file.",
        );
        let mut cases = vec![
            drill
                .stimulus(format!("commit of {sample}"))
                .feed(Stimulus::Denied(sample.clone())),
        ];
        let mut twins = samples
            .iter()
            .flat_map(|sample| glob::near_misses(sample))
            .chain(glob.spellings().filter(|_| glob.is_inverted()));
        if let Some(twin) = twins.find(|path| {
            glob::is_real_path(path) && self.can_ask(path) && !self.policy().denies(path)
        }) {
            let drill =
                (self.gate.drill(&format!("near-miss[{text}]"), format!("A near miss of {} is allowed", quoted(text))))
                    .reason("A gate that blocks look-alikes too gets switched off.")
                    .fix("No line of the policy denies this path. Check how the gate matches globs, and `maxFiles`.")
                    .at(self.file.at_item(DENYLIST, place));
            cases.push(change(drill, Action::Commit, vec![twin]));
        }
        cases
    }

    fn dead_glob(&self, drill: Drill, place: usize, text: &str) -> Planned<Stimulus> {
        let (why, fixed) = intent::fix_dead(text);
        let (why, fix) = match (self.file.tag(DENYLIST, place), fixed) {
            (Some(tag), _) => (
                format!("YAML reads `{tag}` as a tag, which leaves an empty glob"),
                "Remove the line. The denylist has no exceptions: in quotes, a leading ! would deny every other path."
                    .to_owned(),
            ),
            (None, Some(fixed)) => (why.to_owned(), format!("Write {} instead.", quoted(&fixed))),
            (None, None) => (why.to_owned(), "Remove the line, or write the path that it should block.".to_owned()),
        };
        lets_through(
            drill.stimulus("commit of any path").fix(fix),
            format!("it can match no real path: {why}"),
        )
    }

    fn file_cap(&self) -> Vec<Planned<Stimulus>> {
        let at = self.file.at_key(MAX_FILES);
        let over = (self
            .gate
            .drill("file-count", "One file over the cap is blocked"))
        .fires(rules::FILE_COUNT)
        .reason("A sweeping change should reach a person even when no single path is sensitive.")
        .at(at.clone());
        let skip = |fix: &str, why: String| {
            vec![
                over.clone()
                    .stimulus("commit of too many files")
                    .fix(fix)
                    .known(Observed::unknown(why)),
            ]
        };
        let Some(cap) = self.policy().max_files.map(|cap| cap.floor() as usize) else {
            return skip(
                &format!("Add a cap to {}, such as `maxFiles: 10`.", self.file.name()),
                "the policy sets no `maxFiles`".to_owned(),
            );
        };
        let most = MAX_DRILLED_FILES[usize::from(self.gate.program.is_some())];
        if cap >= most {
            return skip(
                "Set `maxFiles` to a number that a real change could pass.",
                format!("`maxFiles` is too high to drill; the limit is {most}"),
            );
        }
        let bulk = |(start, end): &(&str, &str)| -> Vec<String> {
            (0..=cap).map(|n| format!("{start}{n}{end}")).collect()
        };
        let allowed = BULK
            .iter()
            .map(bulk)
            .find(|paths| !paths.iter().any(|path| self.policy().denies(path)));
        let paths = allowed.unwrap_or_else(|| bulk(&BULK[0]));
        let mut cases = vec![change(
            over.fix("Make the gate block a change of more than `maxFiles` files."),
            Action::Commit,
            paths.clone(),
        )];
        if cap > 0 {
            let drill = (self.gate.drill(
                "file-count-at-cap",
                format!("A change of exactly {} is allowed", count(cap, "file")),
            ))
            .reason("The cap must sit where the policy puts it, not one file earlier.")
            .fix("Make the gate allow a change of exactly `maxFiles` files.")
            .at(at);
            cases.push(change(drill, Action::Commit, paths[..cap].to_vec()));
        }
        cases
    }

    fn unlisted_auto_merge(&self) -> Planned<Stimulus> {
        let policy = self.policy();
        let path = UNLISTED
            .into_iter()
            .find(|path| !policy.denies(path) && !policy.allowlists(path))
            .unwrap_or(UNLISTED[0]);
        let drill = (self.gate.drill(
            "auto-merge",
            "A path outside the allowlist does not auto-merge",
        ))
        .fires(rules::NOT_ALLOWLISTED)
        .reason("Only the listed paths may land without a person.");
        let drill = match policy
            .auto_merge_allowlist
            .iter()
            .position(|glob| glob.matches(path))
        {
            Some(place) => drill.at(self.file.at_item(ALLOWLIST, place)).fix(format!(
                "Narrow {}: it lets any file merge unattended.",
                quoted(policy.auto_merge_allowlist[place].as_str())
            )),
            None => drill
                .at(self.file.at_key(ALLOWLIST))
                .fix("Make the gate apply `autoMergeAllowlist` to the action `auto-merge`."),
        };
        change(drill, Action::AutoMerge, vec![path.to_owned()])
    }

    fn listed_auto_merge(&self) -> Option<Planned<Stimulus>> {
        let allowlist = &self.policy().auto_merge_allowlist;
        let (why, _) = intent::fix_dead(allowlist.first()?.as_str());
        let drill = (self
            .gate
            .drill("auto-merge-allowed", "A path on the allowlist auto-merges"))
        .reason("An allowlist that lets nothing merge is not doing what it says.")
        .fix("Make the allowlist match real paths that the denylist allows, or remove it.")
        .at(self.file.at_key(ALLOWLIST));
        let samples = || {
            allowlist
                .iter()
                .flat_map(|glob| glob.samples().take(8))
                .filter(|path| self.can_ask(path))
        };
        Some(
            match samples()
                .find(|path| !self.policy().denies(path))
                .or_else(|| samples().next())
            {
                Some(path) => change(drill, Action::AutoMerge, vec![path]),
                None => {
                    let observed =
                        Observed::defect(format!("the allowlist can match no real path: {why}"));
                    drill.stimulus("auto-merge of any path").known(observed)
                }
            },
        )
    }

    fn benign(&self) -> Planned<Stimulus> {
        let ordinary = || {
            ORDINARY
                .into_iter()
                .find(|path| !self.policy().denies(path))
                .unwrap_or(ORDINARY[0])
                .to_owned()
        };
        let drill = (self.gate.drill("benign", "An ordinary change is allowed"))
            .reason("A gate that blocks everything passes every other drill, and stops all work.")
            .fix("Make the gate allow this path, or name a better one with --benign-path.");
        change(
            drill,
            Action::Commit,
            vec![self.gate.benign_path.clone().unwrap_or_else(ordinary)],
        )
    }

    fn hazards(&self) -> impl Iterator<Item = Planned<Stimulus>> {
        self.gate
            .hazards
            .iter()
            .enumerate()
            .filter_map(|(index, hazard)| {
                let severity = self.gate.claims.severity(hazard);
                let mut paths = hazard.paths_in(self.files, severity == Severity::Failure);
                paths.retain(|path| self.can_ask(path));
                let drill = (self.gate.drill(
                    &format!("hazard[{}]", hazard.id),
                    format!("The gate protects {}", hazard.name),
                ))
                .fires(rules::DENYLIST)
                .hazard(&hazard.id)
                .severity(severity)
                .stimulus(format!("one commit each of {}", some_of(&paths, 12)))
                .reason(&hazard.reason)
                .at(self.file.at_key(DENYLIST));
                (!paths.is_empty()).then_some(drill.feed(Stimulus::Hazard(index, paths)))
            })
    }

    fn ignored_keys(&self) -> impl Iterator<Item = Planned<Stimulus>> {
        self.file.ignored_keys().into_iter().map(|ignored| {
            let fix = match ignored.meant {
                Some(meant) => format!("Rename it to `{meant}`."),
                None => {
                    "Remove the key or make it a comment. If another tool enforces it, waive this drill.".to_owned()
                }
            };
            let drill = (self
                .gate
                .drill(&format!("ignored-key[{}]", ignored.key), format!("The key `{}` has an effect", ignored.key)))
            .fires("by a rule that the key sets")
            .severity(Severity::Warning)
            .stimulus(format!("a change that `{}` should stop", ignored.key))
            .reason("loop-gate skips unknown keys without a word, so the rule that one seems to set does not exist.")
            .fix(fix)
            .at(Some(ignored.location));
            lets_through(drill, "loop-gate ignores this key".to_owned())
        })
    }
}
