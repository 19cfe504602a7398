//! Translates a CODEOWNERS pattern into globs. GitHub and GitLab give the same pattern different meanings.

use crate::glob::Glob;

/// Returns the globs for a pattern on GitHub, or why GitHub rejects it. GitHub follows most of the rules of `.gitignore`.
pub fn for_github(pattern: &str) -> Result<Vec<Glob>, String> {
    // These are the three features of `.gitignore` that GitHub documents as not working.
    let has_range = pattern
        .match_indices('[')
        .any(|(position, _)| !pattern[..position].ends_with('\\'));
    if pattern.starts_with('!') || pattern.starts_with("\\#") || has_range {
        return Err("CODEOWNERS does not support `!`, `[ ]` or `\\#`".to_owned());
    }
    if pattern == "/" {
        return Ok(vec![compile("**")?]);
    }

    // Braces and parentheses are ordinary characters to GitHub. A `/` anywhere but at the end ties the pattern to the top.
    let escaped = escape(pattern, "{}()");
    let body = escaped.trim_end_matches('/');
    let path = if body.contains('/') {
        body.trim_start_matches('/').to_owned()
    } else {
        format!("**/{body}")
    };
    let contents = format!("{path}/**/*");

    if pattern.ends_with('/') {
        // `docs/` matches only a folder, with all that it holds.
        Ok(vec![compile(&contents)?])
    } else if pattern.ends_with("/*") {
        // Unlike in `.gitignore`, `docs/*` does not reach into subfolders.
        Ok(vec![compile(&path)?])
    } else {
        // `docs` matches a folder or a file of that name.
        Ok(vec![compile(&contents)?, compile(&path)?])
    }
}

/// Returns the globs for a pattern on GitLab. There, only a leading `/` ties a pattern to the top, and only a trailing `/`
/// takes in what a folder holds. Braces list alternatives.
pub fn for_gitlab(pattern: &str) -> Result<Vec<Glob>, String> {
    let escaped = escape(pattern, "()");
    let mut glob = match escaped.strip_prefix('/') {
        Some(from_top) => from_top.to_owned(),
        None => format!("**/{escaped}"),
    };
    if pattern.ends_with('/') {
        glob.push_str("**/*");
    }
    Ok(vec![compile(&glob)?])
}

/// Puts a backslash before each of the `special` characters, so that a glob matches them literally.
fn escape(pattern: &str, special: &str) -> String {
    let mut escaped = String::with_capacity(pattern.len());
    for character in pattern.chars() {
        if special.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn compile(glob: &str) -> Result<Glob, String> {
    // In `/!notes` and `/#notes`, these are part of a name. At the start of a glob they are not.
    let glob = if glob.starts_with(['!', '#']) {
        &format!("\\{glob}")
    } else {
        glob
    };
    Glob::new(glob).map_err(|error| error.to_string())
}
