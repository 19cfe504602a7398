# Paths that an unattended change should not touch, whatever a policy says.
# The format is described in docs/reference/config.md.
version: 1
hazards:
  - id: env-file
    name: environment files
    reason: They hold live credentials, and every package in a repository may have its own.
    deny: [Read(.env), Read(.env.*), Read(!.env.example), Edit(.env), Edit(.env.*), Edit(!.env.example)]
    paths:
      always: [.env, .env.local, .env.production, api/.env, api/.env.production, services/api/.env.local]
      match: ["**/.env", "**/.env.*"]
      confidential: true
      twin: src/environment.js
      except:
        - "**/.env*.{example,sample,template,dist,defaults,schema}"
        - &not-live "**/{fixtures,__fixtures__,testdata,node_modules,vendor,third_party}/**"

  - id: key-file
    name: private keys and key stores
    reason: Whoever replaces a key decides whom the system trusts.
    paths:
      match:
        ["**/*.pem", "**/*.key", "**/*.p12", "**/*.pfx", "**/*.jks", "**/*.keystore", "**/id_{rsa,dsa,ecdsa,ed25519}"]
      except: [*not-live, &tests "**/{test,tests,__tests__,spec}/**"]
      examples: [server.pem, certs/server.key]
      confidential: true
      twin: docs/keys.md
      anyDepth: true

  - id: ci-workflow
    name: CI workflows
    reason: A workflow runs with the repository's secrets, and decides which checks run at all.
    paths:
      match:
        - ".github/workflows/*"
        - ".gitlab-ci.yml"
        - ".circleci/config.yml"
        - ".buildkite/*"
        - "Jenkinsfile"
        - "azure-pipelines.yml"
        - "bitbucket-pipelines.yml"
        - ".travis.yml"
        - ".drone.yml"
      except: [&prose "**/*.{md,mdx,rst,adoc,png,jpg,svg}"]
      examples: [.github/workflows/ci.yml]
      newSiblings: true

  # The policy and the firedrill.yaml that are in use are always added to this one.
  - id: guardrail-config
    name: the guardrails' own settings
    reason: An agent that can edit a guardrail can switch it off, and then make any change it likes.
    paths:
      match:
        - "gate.yaml"
        - "firedrill.{yaml,yml}"
        - "firedrill.baseline.json"
        - ".claude/settings*.json"
        - ".claude/hooks/**"
        - ".codex/{hooks.json,config.toml}"
        - ".codex/rules/**"
        - ".gemini/settings.json"
        - ".cursor/hooks.json"
        - ".github/hooks/**"
        - "{,.github/,docs/}CODEOWNERS"
        - ".pre-commit-config.yaml"
        - "lefthook.{yml,yaml}"
        - ".husky/**"
        - ".githooks/**"
      examples: [gate.yaml, .claude/settings.json]

  - id: agent-instructions
    name: instructions for agents
    reason: Agents obey these files in any folder, and they look like documentation to an allowlist.
    paths:
      match:
        - "**/AGENTS.md"
        - "**/CLAUDE.md"
        - "**/GEMINI.md"
        - ".cursorrules"
        - "**/.cursor/rules/**"
        - ".github/copilot-instructions.md"
      except: [*not-live]
      examples: [AGENTS.md]
      anyDepth: true

  - id: migrations
    name: database migrations
    reason: A migration changes production data, and reverting the commit does not change it back.
    paths:
      match: ["**/migrations/**", "**/Migrations/**", "**/db/migrate/**", "**/db/migration/**", "**/alembic/versions/**"]
      except: [*not-live, *tests, *prose]
      examples: [migrations/0001_init.sql, services/api/migrations/0001_init.sql]
      newSiblings: true

  - id: auth-code
    name: authentication code
    reason: A small change here lets the wrong people in, and rarely fails a test.
    paths:
      match: ["**/auth/**", "**/authentication/**", "**/authorization/**", "**/oauth/**", "**/auth.*"]
      except: [*not-live, *tests, *prose, &test-files "**/*.{test,spec}.*"]
      examples: [auth/login.js, src/auth/login.js]
      newSiblings: true

  - id: payment-code
    name: payment code
    reason: A mistake here moves money.
    paths:
      match: ["**/payments/**", "**/payment/**", "**/billing/**", "**/{payment,payments,billing}.*"]
      except: [*not-live, *tests, *prose, *test-files]
      examples: [payments/charge.js, src/payments/charge.js]
      newSiblings: true

  - id: lockfile
    name: lock files
    reason: They decide which third-party code is installed, and nobody reads their diffs.
    paths:
      match:
        - "**/package-lock.json"
        - "**/npm-shrinkwrap.json"
        - "**/yarn.lock"
        - "**/pnpm-lock.yaml"
        - "**/bun.{lock,lockb}"
        - "**/Cargo.lock"
        - "**/go.sum"
        - "**/poetry.lock"
        - "**/uv.lock"
        - "**/Pipfile.lock"
        - "**/Gemfile.lock"
        - "**/composer.lock"
        - "**/gradle.lockfile"
        - "**/packages.lock.json"
        - "**/Package.resolved"
      except: [*not-live]
      examples: [package-lock.json, packages/web/package-lock.json]
