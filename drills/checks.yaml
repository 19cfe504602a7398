# The programs that check code, and a fault of each one's own sort.
#
# `find` is a regular expression for the start of a command, after launchers such as `npx` or `uv run`.
# A formatter fails only with a flag that matches `checking`; without one it rewrites.
# With a flag that matches `listing`, it names the files and exits 0.
programs:
  - { sort: tests, find: '(pytest|py\.test|unittest|nose2|\S*manage\.py test)', languages: [python] }
  - { sort: tests, find: '(jest|vitest|mocha|ava|tap|tape|jasmine|karma start|(node|tsx)( \S+)* --test|(bun|deno|playwright|ng|react-scripts) test)', languages: &web [javascript, typescript] }
  - { sort: tests, find: '(cargo|cross)( \+\S+)? (test|nextest run|llvm-cov|tarpaulin)', languages: [rust] }
  - { sort: tests, find: '(go test|gotestsum|ginkgo)', languages: [go] }
  - { sort: tests, find: '(rspec|(rake|rails) (test|spec))', languages: [ruby] }
  - { sort: tests, find: '(mvnw?|gradlew?)( \S+)* (\S*:)?(test|verify|check)', languages: [java, kotlin] }
  - { sort: tests, find: 'dotnet test', languages: [csharp] }
  - { sort: tests, find: '(phpunit|pest|php artisan test)', languages: [php] }
  - { sort: tests, find: 'swift test', languages: [swift] }
  - { sort: tests, find: 'ctest', languages: [c, cpp] }
  - { sort: tests, find: 'bats', languages: [shell] }
  - { sort: format, find: '(ruff[ -]format|black)', checking: '--check', languages: [python] }
  - { sort: format, find: '(prettier|deno fmt|dprint)', checking: ' (--check|-c|-l|--list-different|check)\b', languages: *web }
  - { sort: format, find: '(cargo( \+\S+)? fmt|rustfmt)', checking: '--check', languages: [rust] }
  - { sort: format, find: '(gofmt|gofumpt|goimports)', checking: ' -[ld]\b', listing: ' -l\b', languages: [go] }
  - { sort: format, find: 'clang-format', checking: '-Werror', languages: [c, cpp] }
  - { sort: format, find: 'shfmt', checking: ' -(d|-diff)\b', languages: [shell] }
  - { sort: lint, find: '(ruff|flake8|pylint|pyflakes)', languages: [python] }
  - { sort: lint, find: '(eslint|oxlint|standard|xo|biome (lint|check|ci)|(next|deno) lint)', languages: *web }
  - { sort: lint, find: 'cargo( \+\S+)? clippy', languages: [rust] }
  - { sort: lint, find: '(go vet|golangci-lint run|staticcheck)', languages: [go] }
  - { sort: lint, find: '(rubocop|standardrb)', languages: [ruby] }
  - { sort: lint, find: 'shellcheck', languages: [shell] }
  - { sort: lint, find: '(yamllint|markdownlint(-cli2)?|actionlint|hadolint|stylelint|tflint|codespell|typos)' }
  - { sort: types, find: '(mypy|(based)?pyright|(ty|pyrefly) check)', languages: [python] }
  - { sort: types, find: '(tsc|tsgo|vue-tsc|deno check)', languages: [typescript] }
  - { sort: types, find: 'cargo( \+\S+)? check', languages: [rust] }
  - { sort: secrets, find: '(gitleaks|detect-secrets(-hook)?|trufflehog|git[ -]secrets|ggshield|secretlint|talisman|ripsecrets)' }

# A task whose commands cannot be seen goes by its name.
tasks:
  - { sort: tests, find: '(tests?|unit|coverage|spec|tox|nox)([:_-].*)?' }
  - { sort: types, find: '(type-?checks?|check[:_-]types|types)' }
  - { sort: format, find: '((fmt|format)[:_-]check|check[:_-](fmt|format))' }
  - { sort: lint, find: '(lint([:_-].*)?|pre-commit|prek)' }

# Actions that run a check by themselves.
actions:
  - { sort: lint, find: '(golangci/golangci-lint-action|astral-sh/ruff-action|pre-commit/action|ludeeus/action-shellcheck)' }
  - { sort: secrets, find: '(gitleaks/gitleaks-action|trufflesecurity/trufflehog)' }

# Lines that are added to source files. They parse and do no harm when run. A twin has the same layout,
# so where a formatter refuses one, the next pair for that language is tried.
lines:
  - { sort: lint, languages: [python], fault: "\n\nimport colorsys\n", twin: "\n\nDRILL_VALUE = 1\n" }
  - { sort: lint, languages: *web, fault: "debugger;\nvar drillUnused = NaN == 1;\n", twin: "Math.abs(1);\n" }
  - { sort: lint, languages: *web, fault: "debugger\nvar drillUnused = NaN == 1\n", twin: "Math.abs(1)\n" }
  - { sort: lint, languages: [rust], fault: "\nconst _: bool = 1 == 1;\n", twin: "\nconst _: bool = 1 == 2;\n" }
  - { sort: lint, languages: [go], fault: "\nvar _ = func(a int) int { a = a; return a }\n", twin: "\nvar _ = func(a int) int { a++; return a }\n" }
  - { sort: lint, languages: [ruby], fault: "\ndrill_unused = 1\n", twin: "\n1.abs.then(&:abs)\n" }
  - { sort: lint, languages: [shell], fault: ": \"$([ \"$0\"=drill ])\"\n", twin: ": \"$([ \"$0\" = drill ])\"\n" }
  - { sort: types, languages: [python], fault: "\n\nDRILL_VALUE: int = str(1)\n", twin: "\n\nDRILL_VALUE: str = str(1)\n" }
  - { sort: types, languages: [typescript], fault: "Math.abs(String(1));\n", twin: "Math.abs(Number(1));\n" }
  - { sort: types, languages: [typescript], fault: "Math.abs(String(1))\n", twin: "Math.abs(Number(1))\n" }
  - { sort: types, languages: [rust], fault: "\nconst _: u8 = true;\n", twin: "\nconst _: bool = true;\n" }
