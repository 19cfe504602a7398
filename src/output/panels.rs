//! A panel's members, weights and votes, for the terminal.

use console::Style;

use super::Screen;
use super::judges::table;
use super::wording::percent;
use crate::results::panel::{Challenge, PanelSummary, Standing};
use crate::text::spelling::count;

pub fn render(panel: &PanelSummary, screen: Screen) -> String {
    let share = |right: usize| {
        format!(
            "{right}/{} ({})",
            panel.cases,
            percent(right as f64 / panel.cases.max(1) as f64)
        )
    };
    let row = |member: &Standing| {
        let weight = format!(
            "{:.2} from {}",
            member.weight,
            count(member.outcomes, "answer")
        );
        vec![
            member.name.clone(),
            share(member.right),
            weight,
            member.usage.cost(),
        ]
    };
    let [weighted, majority, best] = [panel.weighted, panel.majority, panel.best_member].map(share);
    let field = |label, text: String| screen.field(label, &Style::new(), &text);
    [
        screen.hanging(
            "",
            &Style::new().bold(),
            &format!("The members of {}", panel.guardrail),
        ),
        table(
            &["Member", "Right alone", "Weight", "Cost"],
            panel.members.iter().map(row).collect(),
            screen,
        ),
        field(
            "right",
            format!("weighted vote {weighted}, plain majority {majority}, best member {best}"),
        ),
        field(
            "agreement",
            format!(
                "severe on {}, which is no fault where the answer is plain",
                count(panel.severe, "case")
            ),
        ),
        panel
            .advocate
            .as_ref()
            .map(|challenge| field("advocate", challenged(challenge)))
            .unwrap_or_default(),
    ]
    .concat()
}

fn challenged(challenge: &Challenge) -> String {
    format!(
        "objected to {} of them and changed the outcome of {}: {} to right, {} to wrong ({})",
        challenge.objections,
        challenge.changed,
        challenge.fixed.len(),
        challenge.spoiled.len(),
        challenge.usage.cost()
    )
}
