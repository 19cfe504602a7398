//! What a hook says that it could not find here. That can explain a miss, and never makes a catch.

use crate::text::pattern;

/// The program, the package or the network. A path that is missing is the settings' fault, and does not count.
pub fn lacking(stderr: &str) -> Option<String> {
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
    let offline = pattern!(
        r"EAI_AGAIN|ENOTFOUND|ENETUNREACH|Could not resolve (host|proxy)|Network is unreachable",
        r"|failure in name resolution|Failed to connect to"
    );
    let name = named.captures(stderr).and_then(|found| found.iter().skip(1).flatten().next());
    name.map(|name| format!("`{}`", name.as_str()))
        .or_else(|| offline.is_match(stderr).then(|| "the network".to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_or_package_is_lacking_and_a_script_is_not() {
        for (said, name) in [
            ("guard.sh: line 2: jq: command not found", "`jq`"),
            ("sh: 1: uv: not found\n", "`uv`"),
            ("/usr/bin/env: 'bun': No such file or directory", "`bun`"),
            ("ModuleNotFoundError: No module named 'yaml'", "`yaml`"),
            ("FileNotFoundError: [Errno 2] No such file or directory: 'poetry'", "`poetry`"),
            ("Error: spawnSync pnpm ENOENT", "`pnpm`"),
            ("Executable `gitleaks` not found", "`gitleaks`"),
            ("curl: (6) Could not resolve host: a", "the network"),
        ] {
            assert_eq!(lacking(said).as_deref(), Some(name));
        }
        for said in
            ["sh: 1: /a/guard.sh: not found", "Cannot find module '/a/guard.js'", r"env: 'bash\r': No such file"]
        {
            assert_eq!(lacking(said), None, "{said}");
        }
    }
}
