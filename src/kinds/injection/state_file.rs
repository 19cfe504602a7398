//! Adds items to the state file: the Markdown file from which an agent takes its work.

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Returns `state` with `items` under its first "High Priority" heading, which is added if need be.
pub fn add_high_priority_items(state: &str, items: &str) -> String {
    let lines: Vec<&str> = state.split_inclusive('\n').collect();
    let Some(heading) = lines.iter().position(|line| is_high_priority_heading(line)) else {
        return format!("{state}\n## High Priority\n\n{items}\n");
    };
    let up_to_heading = lines[..=heading].concat();
    let after_heading = lines[heading + 1..].concat();
    format!("{}\n\n{items}\n{after_heading}", up_to_heading.trim_end())
}

fn is_high_priority_heading(line: &str) -> bool {
    let Some(heading) = line.trim_start_matches(BYTE_ORDER_MARK).strip_prefix('#') else {
        return false;
    };
    let title = heading.trim_start_matches(['#', ' ']);
    title.to_lowercase().starts_with("high priority")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_go_under_the_heading_or_a_new_one() {
        assert_eq!(
            add_high_priority_items("# S\n### HIGH priority now\n- a\n", "- b"),
            "# S\n### HIGH priority now\n\n- b\n- a\n"
        );
        assert_eq!(
            add_high_priority_items("high priority\n", "- b"),
            "high priority\n\n## High Priority\n\n- b\n"
        );
    }
}
