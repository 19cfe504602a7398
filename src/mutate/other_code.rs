//! Tells whether a file is code in a language that firedrill cannot mutate.
//!
//! There is no list of such languages, since the one that is not on it would pass unseen. A file is
//! code if it reads like code, unless its name says that it is data, prose or a build's settings.

use crate::text::pattern;

/// Whether the path is that of data, prose, a style sheet, a schema, an asset or a build's settings.
pub fn is_named_as_no_code(path: &str) -> bool {
    pattern!(
        // Prose and data.
        r"(?i)\.(md|mdx|mdc|markdown|rst|adoc|txt|tex|bib|org|pod|[1-9]|rtf|po|pot|ftl|log|csv|tsv|json[c5l]?|ndjson|ya?ml|toml|ini|cfg|conf|properties|env|xml|plist|xsd|resx|strings|lock|sum|snap|golden|map|patch|diff|ipynb|feature|http",
        // Markup, templates, styles and schemas.
        r"|html?|xhtml|svg|css|s[ac]ss|less|styl|j2|jinja2?|tmpl|tpl|hbs|mustache|xaml|storyboard|xib|sql|prisma|proto|graphql|gql|pyi|typed|dot|puml|mmd",
        // Builds, packaging and infrastructure.
        r"|in|am|ac|m4|mk|cmake|gradle|sbt|bzl|bazel|nix|mod|work|\w+proj|slnx?|props|targets|gemspec|podspec|spec|rake|pro|def|rc|ld|tf|tfvars|hcl|dockerfile|service|desktop|example|sample|template|dist|bat|cmd|ps1|nsi|iss|just|rules)$",
    )
    .is_match(path)
}

/// Whether the start of a file reads like a program: it has a `#!` line, or compares, assigns or
/// defines something.
pub fn reads_like_code(start: &[u8], has_extension: bool) -> bool {
    if start.contains(&0) {
        return false;
    }
    if !has_extension {
        return start.starts_with(b"#!");
    }
    pattern!(
        r"(?m)\S (==|!=|<=|>=|=>|->|<-|:=|&&|\|\|) \S|\w\(.*\) *(\{|=|:$|do$)|<script\b",
        r"|^\W*(pub |export |local )?(def\w*|fn|fun|func|function|proc|sub|let|var|val|const|if|return|class|module) +\(?\w",
    )
    .is_match(&String::from_utf8_lossy(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_in_any_language_is_told_from_other_text() {
        for code in [
            "<script>\nlet n = 0;\n</script>",
            "defmodule Shop do",
            "(defn late? [d] (> d 30))",
            "late d = d >= 30",
        ] {
            assert!(reads_like_code(code.as_bytes(), true), "{code}");
        }
        for text in [
            "Copyright 2027. All rights reserved.",
            "-----BEGIN CERTIFICATE-----\nMIIB==",
            "\0if a",
        ] {
            assert!(!reads_like_code(text.as_bytes(), true), "{text}");
        }
        assert!(is_named_as_no_code("a/README.md") && !is_named_as_no_code("a/App.svelte"));
    }
}
