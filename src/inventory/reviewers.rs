//! Finds the prompts, subagents and services that review a change.

use std::path::Path;

use super::file_name;
use crate::agents::declared::front_matter;
use crate::config::Context;
use crate::config::text::read_leniently;
use crate::drill::FailureMode;
use crate::results::inventory::{Item, ItemDefect, ItemKind};
use crate::text::pattern;

/// Returns an item for each reviewer. One is exercised if it is the prompt of a `risk` guardrail.
pub fn discover(context: &Context, files: &[&str]) -> Vec<Item> {
    let root = &context.checkout.root;
    let drilled_prompts = drilled_prompts(context);
    let mut items = Vec::new();
    for path in files {
        let Some(what) = describe(root, path) else {
            continue;
        };
        let item = Item::file(ItemKind::Reviewer, path, what)
            .bearing_on(&[FailureMode::RiskMisjudged])
            .with_defect(defect(root, path));
        items.push(if drilled_prompts.iter().any(|prompt| prompt == path) {
            item.exercised()
        } else {
            item.not_exercised("no judge in firedrill.yaml has it as its `prompt`")
        });
    }
    items
}

/// Returns the prompt files of the config's judges.
fn drilled_prompts(context: &Context) -> Vec<String> {
    let mut prompts = Vec::new();
    for entry in context.config.iter().flat_map(|config| &config.entries) {
        if let Some(prompt) = entry.value::<String>("prompt")
            && entry.is_chosen_by(&context.flags.only)
        {
            prompts.push(prompt.trim_start_matches("./").to_owned());
        }
    }
    prompts
}

/// Says what sort of reviewer the file is, or returns `None` if it is none.
fn describe(root: &Path, path: &str) -> Option<String> {
    let service_config = pattern!(
        r"(?i)^(\.coderabbit\.ya?ml|\.pr_agent\.toml|greptile\.json|\.greptile/config\.json|\.sourcery\.ya?ml|ellipsis\.ya?ml|cubic\.ya?ml",
        r"|\.gemini/(config\.ya?ml|styleguide\.md)|REVIEW\.md)$|(^|/)\.cursor/BUGBOT\.md$",
    );
    if service_config.is_match(path) {
        return Some(format!("the review settings in {}", file_name(path)));
    }

    if pattern!(r"^\.github/workflows/[^/]+\.ya?ml$").is_match(path) {
        if is_review_workflow(path, &read_leniently(&root.join(path))) {
            return Some(format!("the review workflow {}", file_name(path)));
        }
        return None;
    }

    // Captures the name of a skill, of a file in a folder such as `.claude/agents/`, or of a file
    // anywhere that calls itself a prompt.
    let prompt_file = pattern!(
        r"(?i)([^/]+)/SKILL\.md$",
        r"|(?:^|/)(?:agents?|subagents|commands?|prompts?|chatmodes|instructions|workflows|droids)/(?:[^/]+/)*([^/]+?)(?:\.agent|\.prompt)?\.(?:md|toml|txt|ya?ml|prompt)$",
        r"|([^/]*prompt[^/]*)\.(?:md|txt)$",
    );
    let found = prompt_file.captures(path)?;
    let name = found.get(1).or(found.get(2)).or(found.get(3))?.as_str();
    // A skill's other files are its references, apart from the subagents that it brings along.
    let is_part_of_a_skill =
        found.get(1).is_none() && path.contains("skills/") && !path.contains("/agents/");
    if is_part_of_a_skill || path.starts_with("docs/") {
        return None;
    }
    if is_named_like_a_reviewer(name)
        || is_described_as_a_reviewer(&read_leniently(&root.join(path)))
    {
        return Some(format!("the reviewer {name}"));
    }
    None
}

/// Whether a workflow asks a model to review. One that merely answers mentions may be triggered by
/// review comments, so the names of events do not count.
fn is_review_workflow(path: &str, text: &str) -> bool {
    let asks_a_model = pattern!(
        r"(?i)claude|codex|gemini|copilot|openai|anthropic|cursor-agent|pr-agent|coderabbit|opencode|ai-inference"
    );
    let text =
        pattern!(r"(?m)^\s*#.*|pull_request_review\w*|event\.review\S*").replace_all(text, "");
    asks_a_model.is_match(&text)
        && (path.contains("review") || pattern!(r"(?i)\breview").is_match(&text))
}

fn is_named_like_a_reviewer(name: &str) -> bool {
    pattern!(r"(?i)(^|[^p])review|verif|audit|validat|critic|judge|approv|inspect|(^|[-_.])(check(er|s)?|qa|gate(keeper)?|guard(ian)?)([-_.]|$)")
        .is_match(name)
}

/// Whether the start of the file's `description` says that it reviews something.
fn is_described_as_a_reviewer(text: &str) -> bool {
    pattern!(r#"(?im)^description\s*[:=][\s>|"'-]*(\S+\s+){0,6}?(review(s|er|ing)?|verif(y|ies)|audit(s|or|ing)?|validates?|critiques?|guards|checks)\b"#)
        .is_match(text)
}

/// Returns what keeps the reviewer from doing anything, if that shows in its file.
fn defect(root: &Path, path: &str) -> Option<ItemDefect> {
    // A file may be missing from a sparse checkout, or be a link to one.
    let file = root.join(path);
    if !file.is_file() {
        return None;
    }
    let text = read_leniently(&file);
    let fix = "Restore its instructions, or delete the file.";
    if text.trim().is_empty() {
        return Some(ItemDefect::failure(
            format!("{path} is empty, so it reviews nothing"),
            fix,
        ));
    }

    let is_subagent = path.starts_with(".claude/agents/") && path.ends_with(".md");
    if !is_subagent {
        return None;
    }
    let Some((header, instructions)) = front_matter(&text) else {
        let why =
            format!("{path} has no front matter, so Claude Code does not load it as a subagent");
        let fix = "Start it with `name` and `description` between two lines of `---`.";
        return Some(ItemDefect::warning(why, fix));
    };
    if instructions.trim().is_empty() && !header.contains("skills:") {
        return Some(ItemDefect::failure(
            format!("{path} has no instructions, so it reviews nothing"),
            fix,
        ));
    }
    None
}
