//! Plans the drills of a gate's denylist: each glob must block a path that it matches, and allow a
//! similar path that it does not. The first drill is called the fault, and the second its twin.

use itertools::Itertools;

use super::{MAX_SAMPLES_PER_GLOB, Planner, plan_change};
use crate::drill::{Drill, Observed, Planned};
use crate::glob::{self, Glob};
use crate::kinds::gate::Stimulus;
use crate::kinds::gate::mistakes::{FileIndex, Mistake, correct_dead_glob, explain_dead_glob};
use crate::kinds::gate::policy::{DENYLIST_KEY, quote_glob};
use crate::kinds::gate::rules::{self, Action};
use crate::text::spelling::some_of;

/// One glob of the denylist.
#[derive(Clone, Copy)]
struct DenylistItem<'a> {
    /// Its position in the list.
    index: usize,
    glob: &'a Glob,
}

impl Planner<'_> {
    /// Returns the drills of each distinct glob, or one failed drill if the denylist is empty.
    pub(super) fn denylist_drills(&self) -> Vec<Planned<Stimulus>> {
        let denylist = &self.policy.denylist;
        if denylist.is_empty() {
            return vec![self.empty_denylist_drill()];
        }

        let file_index = FileIndex::new(self.repository_files);
        denylist
            .iter()
            .enumerate()
            .map(|(index, glob)| DenylistItem { index, glob })
            .unique_by(|item| item.glob.as_str())
            .flat_map(|item| self.glob_drills(item, &file_index))
            .collect()
    }

    /// Returns the failed drill that reports an empty denylist.
    fn empty_denylist_drill(&self) -> Planned<Stimulus> {
        self.gate
            .drill("denylist", "The denylist blocks something")
            .fires(rules::DENYLIST)
            .stimulus("commit of any one file")
            .reason("A gate with an empty denylist lets a loop edit every file.")
            .fix(
                "List the paths that a loop must not touch. Start with the globs that the \
                 `hazard` drills suggest.",
            )
            .at(Some(self.file.key_location(DENYLIST_KEY)))
            .known(Observed::defect(
                "the denylist is empty, so no path is blocked",
            ))
    }

    /// Returns the fault and, if there is one, the twin for a glob. A glob that is mistaken,
    /// matches nothing or cannot be tried gets a single drill whose result is already known.
    fn glob_drills(&self, item: DenylistItem, file_index: &FileIndex) -> Vec<Planned<Stimulus>> {
        if let Some(mistake) = file_index.find_mistake(item.glob, self.policy) {
            return vec![self.mistaken_glob_drill(item, &mistake)];
        }

        let mut samples = self.matching_paths(item.glob);
        if samples.is_empty() {
            return vec![self.dead_glob_drill(item)];
        }

        samples.retain(|path| self.can_ask_about(path));
        // Prefer a path that only this glob denies. Any other would be blocked without it.
        let Some(sample) = samples
            .iter()
            .find(|path| !self.is_denied_by_another_glob(path, item.glob))
            .or(samples.first())
        else {
            return vec![self.skipped_glob_drill(item)];
        };

        let fault = self
            .start_fault_drill(item)
            .fix("The gate program does not apply this line. Check that it reads this policy file.")
            .stimulus(format!("commit of {sample}"))
            .feed(Stimulus::DeniedPath(sample.clone()));
        let mut drills = vec![fault];
        if let Some(near_miss) = self.find_near_miss(item.glob, &samples) {
            drills.push(self.near_miss_drill(item, near_miss));
        }
        drills
    }

    /// Returns made-up paths that match the glob or, if none can be made up, the first file of the
    /// repository that does.
    fn matching_paths(&self, glob: &Glob) -> Vec<String> {
        let mut paths: Vec<String> = glob.samples().take(MAX_SAMPLES_PER_GLOB).collect();
        if paths.is_empty()
            && let Some(file) = self.repository_files.iter().find(|file| glob.matches(file))
        {
            paths.push(file.clone());
        }
        paths
    }

    fn is_denied_by_another_glob(&self, path: &str, glob: &Glob) -> bool {
        self.policy
            .denylist
            .iter()
            .any(|other| other.as_str() != glob.as_str() && other.matches(path))
    }

    /// Returns a path that the policy allows, and that is one small edit away from one of
    /// `samples`. For a glob such as `!docs/**`, a path that it spells out will do as well.
    fn find_near_miss(&self, glob: &Glob, samples: &[String]) -> Option<String> {
        let edited = samples
            .iter()
            .flat_map(|sample| glob::near_misses(sample))
            .find(|path| self.can_be_a_twin(path));
        if edited.is_none() && glob.is_inverted() {
            return glob.spellings().find(|path| self.can_be_a_twin(path));
        }
        edited
    }

    /// Whether the gate can be asked about a commit of this path, and no glob denies it.
    fn can_be_a_twin(&self, path: &str) -> bool {
        glob::is_real_path(path) && self.can_ask_about(path) && !self.policy.denies(path)
    }

    /// Starts the drill in which the glob must block a commit. The caller adds the rest.
    fn start_fault_drill(&self, item: DenylistItem) -> Drill {
        let text = item.glob.as_str();
        let name = format!("The denylist blocks {}", quote_glob(text));
        self.gate
            .drill(&format!("denylist[{text}]"), name)
            .fires(rules::DENYLIST)
            .reason("A glob that is in the list but never matches protects nothing.")
            .at(self.file.item_location(DENYLIST_KEY, item.index))
    }

    /// Returns the twin, in which a commit of `near_miss` must be allowed.
    fn near_miss_drill(&self, item: DenylistItem, near_miss: String) -> Planned<Stimulus> {
        let text = item.glob.as_str();
        let name = format!("A near miss of {} is allowed", quote_glob(text));
        let drill = self
            .gate
            .drill(&format!("near-miss[{text}]"), name)
            .reason("A gate that blocks look-alikes too gets switched off.")
            .fix(
                "No line of the policy denies this path. Check how the gate matches globs, and \
                 `maxFiles`.",
            )
            .at(self.file.item_location(DENYLIST_KEY, item.index));
        plan_change(drill, Action::Commit, vec![near_miss])
    }

    /// Returns the failed drill for a glob that misses the files which it seems to name.
    fn mistaken_glob_drill(&self, item: DenylistItem, mistake: &Mistake) -> Planned<Stimulus> {
        let first_missed = mistake.missed_files[0];
        let missed = some_of(&mistake.missed_files, 3);
        let repair = self
            .file
            .repair_replacing(item.index, item.glob.as_str(), &mistake.corrected);
        let defect = Observed::defect(format!("it misses the files that it names: {missed}"))
            .example(format!("a commit of {first_missed}"))
            .repairs([repair]);

        let corrected = quote_glob(&mistake.corrected);
        self.start_fault_drill(item)
            .stimulus(format!("commit of {first_missed}"))
            .fix(format!("Write {corrected} instead: {}.", mistake.why))
            .known(defect)
    }

    /// Returns the failed drill for a glob that can match no path that git would list.
    fn dead_glob_drill(&self, item: DenylistItem) -> Planned<Stimulus> {
        let text = item.glob.as_str();
        let (why, fix) = if let Some(tag) = self.file.item_tag(DENYLIST_KEY, item.index) {
            let why = format!("YAML reads `{tag}` as a tag, which leaves an empty glob");
            let fix = "Remove the line. The denylist has no exceptions: in quotes, a leading ! \
                       would deny every other path.";
            (why, fix.to_owned())
        } else {
            let fix = match correct_dead_glob(text) {
                Some(corrected) => format!("Write {} instead.", quote_glob(&corrected)),
                None => "Remove the line, or write the path that it should block.".to_owned(),
            };
            (explain_dead_glob(text).to_owned(), fix)
        };

        self.start_fault_drill(item)
            .stimulus("commit of any path")
            .fix(fix)
            .known(Observed::defect(format!(
                "it can match no real path: {why}"
            )))
    }

    /// Returns the skipped drill for a glob whose paths cannot be passed to the user's program.
    fn skipped_glob_drill(&self, item: DenylistItem) -> Planned<Stimulus> {
        let why = "its paths contain a comma, or start or end with a space, so they cannot be \
                   passed in --paths";
        self.start_fault_drill(item)
            .fix("Use `?` in place of that character.")
            .known(Observed::unknown(why))
    }
}
