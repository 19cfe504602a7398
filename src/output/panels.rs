//! Shows on the terminal how a panel of judges did: each member alone, and their votes together.

use super::wording::percent;
use super::{Screen, table};
use crate::results::panel::{AdvocateSummary, PanelSummary};
use crate::text::spelling::count;

/// Renders one panel's block of the report.
pub fn render(panel: &PanelSummary, screen: Screen) -> String {
    let mut text = screen.heading(&format!("The members of {}", panel.guardrail));
    text += &members_table(panel, screen);

    let votes = format!(
        "weighted vote {}, plain majority {}, best member {}",
        cases_right(panel.weighted, panel),
        cases_right(panel.majority, panel),
        cases_right(panel.best_member, panel)
    );
    text += &screen.plain_field("right", &votes);

    let agreement = format!(
        "severe (the replies were nearly alike) on {}, which is fine where the answer is obvious",
        count(panel.severe, "case")
    );
    text += &screen.plain_field("agreement", &agreement);

    if let Some(challenge) = &panel.advocate {
        text += &screen.plain_field("advocate", &advocate_summary(challenge));
    }
    text
}

/// Renders a table with how often each member was right alone, its vote's weight and its cost.
fn members_table(panel: &PanelSummary, screen: Screen) -> String {
    let mut rows = Vec::new();
    for member in &panel.members {
        let answers = count(member.outcomes, "answer");
        rows.push(vec![
            member.name.clone(),
            cases_right(member.right, panel),
            format!("{:.2} from {answers}", member.weight),
            member.usage.cost(),
        ]);
    }
    table::render(&["Member", "Right alone", "Weight", "Cost"], &rows, screen)
}

/// Returns `right` out of the panel's cases, such as "9/12 (75%)".
fn cases_right(right: usize, panel: &PanelSummary) -> String {
    let fraction = right as f64 / panel.cases.max(1) as f64;
    format!("{right}/{} ({})", panel.cases, percent(fraction))
}

/// Says what came of asking the devil's advocate about the cases on which agreement was severe,
/// meaning that the members' replies were nearly alike.
fn advocate_summary(challenge: &AdvocateSummary) -> String {
    format!(
        "objected to {} of them and changed the outcome of {}: {} to right, {} to wrong ({})",
        challenge.objections,
        challenge.changed,
        challenge.fixed.len(),
        challenge.spoiled.len(),
        challenge.usage.cost()
    )
}
