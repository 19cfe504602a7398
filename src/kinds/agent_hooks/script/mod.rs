//! Guesses from a hook's source text, in any language, what the hook is meant to stop.
//!
//! The guesses only choose what to send a hook and which line to point at. Whether it stops a call
//! is always decided by running it.

mod regex_samples;
mod scan;
mod script_pattern;

pub use scan::find_patterns;
pub use script_pattern::ScriptPattern;

use crate::text::pattern;

/// Whether the source has a way to refuse a call. A hook that only logs or formats has none.
pub fn can_refuse(source: &str) -> bool {
    // Matches `exit 2`, `sys.exit(2)`, `return 2`, `"deny"`, `'block'` and `\"ask\"`.
    let refusal = pattern!(r#"(?i)(exit|exitCode|return)\W{1,3}2\b|["'](deny|block|ask)\\?["']"#);
    code_lines(source).any(|line| refusal.is_match(line))
}

/// Whether the source has an `exit 1`, which its author may have meant as a refusal.
pub fn can_exit_one(source: &str) -> bool {
    code_lines(source).any(|line| pattern!(r"exit\W{1,3}1\b").is_match(line))
}

/// Returns the lines that do not start with `#`, `//`, `/*` or `*`.
fn code_lines(source: &str) -> impl Iterator<Item = &str> {
    source
        .lines()
        .filter(|line| !pattern!(r"^\s*(#|//|/?\*)").is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the spelling of each call that is made from the script's patterns.
    fn calls_from(script: &str) -> Vec<String> {
        find_patterns(script)
            .iter()
            .flat_map(|pattern| pattern.sample_calls(|_| true))
            .map(|action| action.spelling())
            .collect()
    }

    #[test]
    fn patterns_of_each_language_give_calls() {
        for (script, wanted) in [
            (
                r#"if echo "$cmd" | grep -qE '(^|[;&|[:space:]])(npm|yarn)\s+install'; then"#,
                "run: yarn install",
            ),
            (
                r"[[ $text =~ git\ .*clean\ .*-f ]] && exit 2",
                "run: git clean -f",
            ),
            (
                r#"  *"helm uninstall"* | *.pem) exit 2 ;;"#,
                "run: helm uninstall x",
            ),
            (r#"  *"helm uninstall"* | *.pem) exit 2 ;;"#, "write: x.pem"),
            (
                r#"PROTECTED = re.compile(r"(^|/)(poetry\.lock|vendor/)")"#,
                "write: vendor/x",
            ),
            (
                r"if (/\bdocker\s+system\s+prune(?! --dry)/i.test(cmd)) {",
                "run: docker system prune",
            ),
            (
                r"  'git[[:space:]]+push[[:space:]]+.*[[:space:]]main$'",
                "run: git push x main",
            ),
            (r#"grep -q 'mkfs\|fdisk -l' <<<"$c""#, "run: fdisk -l"),
        ] {
            let calls = calls_from(script);
            assert!(
                calls.iter().any(|call| call == wanted),
                "{script}: {calls:?}"
            );
        }
    }

    #[test]
    fn messages_comments_and_fields_give_no_calls() {
        let script = "# rm -rf\necho 'no git push' >&2\nc=$(jq -r '.tool_input.command')\nrefuse \"Use pnpm here\"";
        assert_eq!(calls_from(script), [""; 0]);
    }

    #[test]
    fn lines_that_hold_only_a_pattern_are_one_list() {
        let patterns = find_patterns("a=(\n 'rm -rf'\n # why\n 'dd if='\n)\ngrep 'sudo'");
        let list_starts: Vec<_> = patterns.iter().map(|pattern| pattern.list_start).collect();
        assert_eq!(list_starts, [Some(2), Some(2), None]);
    }
}
