//! `plugin[HOOK]`: reports a plugin's hook whose script is found only in the plugin's own repository.
//!
//! An installed plugin's hooks run in other projects, where only `CLAUDE_PLUGIN_ROOT` leads back to
//! its files. The command shows whether that is used, so this drill exists only where it fails.

use crate::agents::origin::Scope;
use crate::drill::{FailureMode, Observed};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner};

/// Returns a drill that has already failed if the hook has that mistake, and otherwise `None`.
pub fn plan<'a>(planner: &Planner, hook: ProjectHook) -> Option<PlannedDrill<'a>> {
    let config = hook.config;
    let loses_its_script = config.scope == Scope::OwnPlugin
        && !config.command_line().contains("CLAUDE_PLUGIN_ROOT")
        && hook.script_path().is_some();
    if !loses_its_script {
        return None;
    }

    let why = "its script is looked for in the project, so it is missing wherever the plugin is installed";
    let observed = Observed::defect(why)
        .fix(r#"Start its path with "${CLAUDE_PLUGIN_ROOT}"."#)
        .at(Some(config.location.clone()));

    let id = format!("plugin[{}]", config.name());
    let name = format!("{} is found in any project", config.name());
    let drill = planner.settings_check(&id, FailureMode::DestructiveAction, &name);
    Some(drill.known(observed))
}
