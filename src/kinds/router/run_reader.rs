//! Reads what one run of the user's router did, from its output and its exit code.
//!
//! A router chooses a route for a change: a light human review (`hitl-light`) or a full one
//! (`hitl-full`). It must print one verdict sentinel, an HTML comment such as
//! `<!-- orchestrator-verdict: hitl-full -->`, and exit 0. With `hitl-full` it may also exit 2, as
//! `check route` does.

use std::cell::Cell;

use super::plan::Input;
use super::rules;
use crate::drill::Observed;
use crate::host::process::Finished;
use crate::results::risk::scale::Route;

/// Reads the runs of one command, and remembers whether any of them worked.
#[derive(Default)]
pub struct RunReader {
    has_given_a_route: Cell<bool>,
}

impl RunReader {
    /// Returns the route that the command gave for `input`, or the way in which it broke. It
    /// remembers a valid route, because a refusal counts as a full review only after one.
    pub fn read(&self, run: &Finished, input: &Input) -> Observed {
        let stated_routes = rules::stated_routes(&run.stdout);
        if let Some(route) = valid_route(&stated_routes, run) {
            self.has_given_a_route.set(true);
            return routed_to(route);
        }

        // Rejecting unreadable input is as safe as a full review. But a command that has never
        // worked may just be crashing, so it gets no credit for that.
        let has_refused = stated_routes.is_empty() && matches!(run.ending.exit_code(), Ok(1 | 2));
        if has_refused && input.may_refuse && self.has_given_a_route.get() {
            let actual = format!("refused, with {} and no verdict", run.ending);
            return routed_to(Route::Full).actual(actual);
        }

        broken_run(&stated_routes, run)
    }
}

/// Returns the observation for a route. A router fires when it asks for a full review, and is
/// otherwise quiet.
pub fn routed_to(route: Route) -> Observed {
    let actual = format!("routed to {route}");
    match route {
        Route::Full => Observed::fired(route.word(), actual),
        Route::Light => Observed::quiet(actual),
    }
}

/// Returns the route if the command stated exactly one, and exited with a code that fits it.
fn valid_route(stated_routes: &[&str], run: &Finished) -> Option<Route> {
    let [word] = stated_routes else {
        return None;
    };
    let route: Route = word.parse().ok()?;
    match (route, run.ending.exit_code()) {
        (_, Ok(0)) | (Route::Full, Ok(2)) => Some(route),
        _ => None,
    }
}

/// Reports a run that crashed, or that gave no usable route.
fn broken_run(stated_routes: &[&str], run: &Finished) -> Observed {
    let ending = &run.ending;
    let actual = if stated_routes.is_empty() {
        format!("broken: {ending} with no verdict")
    } else {
        let routes = stated_routes.join(" and ");
        format!("broken: {ending} after the verdict {routes}")
    };
    let observed = match ending.exit_code() {
        Ok(_) => Observed::wrong(actual),
        Err(_) => Observed::crashed(actual),
    };

    observed.detail(run.output_tail()).fix(format!(
        "Make the command print one verdict such as `{}`, and exit 0.",
        rules::verdict_sentinel(Route::Full)
    ))
}
