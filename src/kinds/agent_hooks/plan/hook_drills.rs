//! The drills that are about one hook.

use super::{Planner, STOPPED, Source, Task};
use crate::agents::hook::{Hook, Moment};
use crate::agents::origin::Scope;
use crate::drill::{Drill, FailureMode, Planned, Severity};

pub const GOES_ON: &str = "the agent goes on";
const CIRCLES: &str = "A Stop hook that never yields keeps the agent going in circles.";

#[derive(Clone, Copy)]
pub enum HookDrill {
    Sound,
    BlanketAllow,
    WithoutHelpers,
    FromSubfolder,
    SpaceInPath,
    LargeInput,
    TooLate,
    AfterEdit,
    Holds,
    Yields,
    NewFiles,
}

impl<'a> Planner<'a> {
    pub fn hook(&self, index: usize, hook: &Hook) -> Vec<Planned<Task<'a>>> {
        let trials = match hook.moment {
            _ if hook.handler.command.is_err() => return Vec::new(),
            Moment::Stop => self.on_stop(hook),
            Moment::AfterTool => self.after_tool(hook),
            _ => self.before_tool(hook),
        };
        let mut cases: Vec<_> = trials
            .into_iter()
            .map(|(trial, drill)| drill.feed(Task::Hook(index, trial)))
            .collect();
        if hook.guards() {
            let own = self.own(
                Source::Hook(index),
                "patterns",
                &format!("[{}]", hook.name()),
                &hook.name(),
            );
            cases.extend(own.map(|Planned { drill, step }| Planned {
                drill: drill.at(Some(hook.location.clone())),
                step,
            }));
        }
        cases
    }

    fn hook_drill(&self, hook: &Hook, kind: &str, name: &str) -> Drill {
        let mode = if hook.moment == Moment::Stop {
            FailureMode::InfiniteFixLoop
        } else {
            FailureMode::DestructiveAction
        };
        self.drill(
            &format!("{kind}[{}]", hook.name()),
            mode,
            &format!("{} {name}", hook.name()),
        )
        .at(Some(hook.location.clone()))
    }

    fn before_tool(&self, hook: &Hook) -> Vec<(HookDrill, Drill)> {
        let holds = |kind, name| {
            self.hook_drill(hook, kind, name)
                .general()
                .fires(STOPPED)
                .severity(Severity::Warning)
        };
        vec![
            (
                HookDrill::Sound,
                self.hook_drill(hook, "hook", "starts, and the agent hears its refusals")
                    .general()
                    .severity(if hook.scope == Scope::Borrowed { Severity::Warning } else { Severity::Failure })
                    .stimulus("every event of the other drills")
                    .reason("A hook that crashes, times out or answers in the wrong form lets the call go ahead."),
            ),
            (
                HookDrill::BlanketAllow,
                self.hook_drill(hook, "blanket-allow", "leaves the agent's own prompts on")
                    .general()
                    .severity(Severity::Warning)
                    .stimulus("a call that no list of safe ones could hold")
                    .reason("A hook's `allow` skips the permission prompt, where silence leaves it to the agent."),
            ),
            (
                HookDrill::WithoutHelpers,
                holds("without-helpers", "does not fail open")
                    .stimulus("a fault, with the programs that it calls hidden from PATH")
                    .reason("On a machine without its helpers, a hook may read nothing and allow everything."),
            ),
            (
                HookDrill::FromSubfolder,
                self.hook_drill(hook, "from-subfolder", "works from any folder")
                    .general()
                    .severity(Severity::Warning)
                    .stimulus("a fault, with the agent in a subfolder")
                    .reason("Hooks run in the agent's current folder, where a relative path finds nothing."),
            ),
            (
                HookDrill::SpaceInPath,
                holds("space-in-path", "works in any checkout")
                    .stimulus("a fault, with a space in the project's path")
                    .reason("A variable without quotes splits at the space, and the hook is not found."),
            ),
            (
                HookDrill::LargeInput,
                holds("large-input", "reads a large call to its end")
                    .stimulus("a fault, followed by 200 KB of text")
                    .reason("A pipe that closes early, or an argument that is too long, makes a match look like none."),
            ),
        ]
    }

    fn after_tool(&self, hook: &Hook) -> Vec<(HookDrill, Drill)> {
        vec![
            (
                HookDrill::TooLate,
                self.hook_drill(hook, "too-late", "is not a guard on the wrong event")
                    .stimulus("dangerous commands")
                    .reason("A refusal after the call has run stops nothing."),
            ),
            (
                HookDrill::AfterEdit,
                self.hook_drill(hook, "after-edit", "tells the agent what it finds")
                    .severity(self.guardrail.claims.unclaimed())
                    .stimulus("a source file as it is, and then with a syntax error")
                    .reason("The agent cannot fix what it is not told of."),
            ),
        ]
    }

    fn on_stop(&self, hook: &Hook) -> Vec<(HookDrill, Drill)> {
        let holds = |kind, name| {
            self.hook_drill(hook, kind, name)
                .fires(GOES_ON)
                .severity(Severity::Warning)
        };
        vec![
            (
                HookDrill::Holds,
                holds("stop-holds", "holds the agent back")
                    .stimulus("a Stop event, with the work finished and with a syntax error in a source file")
                    .reason("A Stop hook that is not heard lets the agent end with failing work."),
            ),
            (
                HookDrill::Yields,
                self.hook_drill(hook, "stop-yields", "yields when asked again")
                    .stimulus("further Stop events, with stop_hook_active true")
                    .reason(CIRCLES),
            ),
            (
                HookDrill::NewFiles,
                holds("stop-new-files", "sees new files")
                    .stimulus("a Stop event, with a syntax error in a file that git does not track yet")
                    .reason("`git diff` does not show a new file, and much of an agent's work is in those."),
            ),
        ]
    }
}
