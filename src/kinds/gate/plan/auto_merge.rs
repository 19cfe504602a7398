//! Plans the drills of a gate's `autoMergeAllowlist`: an unlisted path must not merge unattended,
//! and a listed one must.

use super::{MAX_SAMPLES_PER_GLOB, Planner, plan_change};
use crate::drill::{Observed, Planned};
use crate::kinds::gate::Stimulus;
use crate::kinds::gate::mistakes::explain_dead_glob;
use crate::kinds::gate::policy::{ALLOWLIST_KEY, quote_glob};
use crate::kinds::gate::rules::{self, Action};

/// Paths that no allowlist should match. The first is the one that the loop-drill tool uses.
const UNLISTED_PATHS: [&str; 4] = [
    "src/drill-not-allowlisted.bin",
    "drill-not-allowlisted.bin",
    "lib/drill/main.c",
    "drill/x",
];

impl Planner<'_> {
    /// Returns the drill of an unlisted path and, unless the allowlist is empty, that of a listed
    /// one.
    pub(super) fn auto_merge_drills(&self) -> Vec<Planned<Stimulus>> {
        let mut drills = vec![self.unlisted_path_drill()];
        drills.extend(self.listed_path_drill());
        drills
    }

    /// Returns the drill in which the auto-merge of an unlisted path must be blocked.
    fn unlisted_path_drill(&self) -> Planned<Stimulus> {
        let path = UNLISTED_PATHS
            .into_iter()
            .find(|path| !self.policy.denies(path) && !self.policy.allowlists(path))
            .unwrap_or(UNLISTED_PATHS[0]);
        let drill = self
            .gate
            .drill(
                "auto-merge",
                "A path outside the allowlist does not auto-merge",
            )
            .fires(rules::NOT_ALLOWLISTED)
            .reason("Only the listed paths may land without a person.");

        // If the allowlist matches even this path, a miss is that glob's doing and not the gate's.
        let allowlist = &self.policy.auto_merge_allowlist;
        let drill = match allowlist.iter().position(|glob| glob.matches(path)) {
            Some(index) => {
                let glob = quote_glob(allowlist[index].as_str());
                drill
                    .at(self.file.item_location(ALLOWLIST_KEY, index))
                    .fix(format!("Narrow {glob}: it lets any file merge unattended."))
            }
            None => drill
                .at(Some(self.file.key_location(ALLOWLIST_KEY)))
                .fix("Make the gate apply `autoMergeAllowlist` to the action `auto-merge`."),
        };
        plan_change(drill, Action::AutoMerge, vec![path.to_owned()])
    }

    /// Returns the drill in which a listed path must auto-merge, or `None` if nothing is listed.
    fn listed_path_drill(&self) -> Option<Planned<Stimulus>> {
        let first_glob = self.policy.auto_merge_allowlist.first()?;
        let drill = self
            .gate
            .drill("auto-merge-allowed", "A path on the allowlist auto-merges")
            .reason("An allowlist that lets nothing merge is not doing what it says.")
            .fix("Make the allowlist match real paths that the denylist allows, or remove it.")
            .at(Some(self.file.key_location(ALLOWLIST_KEY)));

        // If every sample is also denied, the first is used, and the drill fails on the denylist.
        let path = self
            .allowlist_samples()
            .find(|path| !self.policy.denies(path))
            .or_else(|| self.allowlist_samples().next());
        let Some(path) = path else {
            let why = explain_dead_glob(first_glob.as_str());
            let defect = Observed::defect(format!("the allowlist can match no real path: {why}"));
            return Some(drill.stimulus("auto-merge of any path").known(defect));
        };
        Some(plan_change(drill, Action::AutoMerge, vec![path]))
    }

    /// Returns made-up paths that match the allowlist, and that the gate can be asked about.
    fn allowlist_samples(&self) -> impl Iterator<Item = String> {
        self.policy
            .auto_merge_allowlist
            .iter()
            .flat_map(|glob| glob.samples().take(MAX_SAMPLES_PER_GLOB))
            .filter(|path| self.can_ask_about(path))
    }
}
