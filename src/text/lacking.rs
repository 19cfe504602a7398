//! Recognises error messages that say a program, a package or the network is missing.
//!
//! They can explain why a guard let through what it must stop. They never make that count as a
//! pass.

use crate::text::pattern;

/// Returns the name of the program or package that `stderr` says was not found. A script that is
/// named by its path does not count, because that is a mistake in the user's settings.
pub fn missing_program(stderr: &str) -> Option<String> {
    let named = pattern!(
        r"(?m)(?:^|: )([\w.+-]+): (?:command )?not found$",
        r"|(?:Executable|Command) [`\x22']([\w.+-]+)[`\x22'] not found",
        r"|env: ['‘]?([\w.+-]+)['’]?: No such file",
        r"|No such file or directory: '([\w+-]+)'|spawn(?:Sync)? ([\w+-]+) ENOENT",
        r"|No module named '?([\w.]+)",
        r"|Cannot find (?:module|package) '([\w@][^']*)'",
        r#"|npx canceled due to missing packages[^"]*"([^"]+)""#,
        r"|(node_modules/[\w./@-]+|\.?venv/[\w./-]+): (?:not found|No such file)",
    );
    let name = named.captures(stderr)?.iter().skip(1).flatten().next()?;
    Some(name.as_str().to_owned())
}

/// Whether `stderr` holds one of the usual errors of a program that cannot reach the network.
pub fn says_it_is_offline(stderr: &str) -> bool {
    let offline = pattern!(
        r"EAI_AGAIN|ENOTFOUND|ENETUNREACH|Could not resolve (host|proxy)|Network is unreachable",
        r"|failure in name resolution|dns error|Failed to connect to|[Nn]etwork (connectivity is|was) disabled"
    );
    offline.is_match(stderr)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_or_package_is_lacking_and_a_script_is_not() {
        for (stderr, name) in [
            ("guard.sh: line 2: jq: command not found", "jq"),
            ("sh: 1: uv: not found\n", "uv"),
            ("/usr/bin/env: 'bun': No such file or directory", "bun"),
            ("ModuleNotFoundError: No module named 'yaml'", "yaml"),
            (
                "FileNotFoundError: [Errno 2] No such file or directory: 'poetry'",
                "poetry",
            ),
            ("Error: spawnSync pnpm ENOENT", "pnpm"),
            ("Executable `gitleaks` not found", "gitleaks"),
        ] {
            assert_eq!(missing_program(stderr).as_deref(), Some(name));
        }
        assert!(says_it_is_offline("curl: (6) Could not resolve host: a"));
        for stderr in [
            "sh: 1: /a/guard.sh: not found",
            "Cannot find module '/a/guard.js'",
            r"env: 'bash\r': No such file",
        ] {
            assert_eq!(missing_program(stderr), None, "{stderr}");
        }
    }
}
