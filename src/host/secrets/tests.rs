//! What is masked and what is not. Tokens are put together at run time, so that no scanner flags this file.

use std::time::Instant;

use proptest::prelude::*;
use serde_json::json;

use super::*;

/// Returns letters and digits that look random, and are the same for each `seed`.
fn random(seed: &str, length: usize) -> String {
    const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    (0..length as u64)
        .map(|position| crate::text::hash::rank(position, &[seed]) as usize)
        .map(|rank| char::from(ALPHABET[rank % ALPHABET.len()]))
        .collect()
}

/// Returns a made-up key in PEM form, with `line_start` before each line.
fn private_key(line_start: &str) -> String {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} RSA PRIVATE KEY-----"));
    [
        begin,
        random("pem 1", 64),
        random("pem 2", 64),
        "AbC1dw==".to_owned(),
        end,
    ]
    .map(|line| format!("{line_start}{line}\n"))
    .concat()
}

#[test]
fn a_secret_is_masked_by_the_name_that_it_is_given() {
    // `@@` marks the place of the secret.
    for line in [
        "API_KEY = \"@@\"",
        "const apiKey: string = '@@';",
        "static DB_PASSWORD: &'static str = \"@@\";",
        "token := \"@@\"",
        "'client_secret' => '@@',",
        r#"{\"password\": \"@@\"}"#,
        "os.environ['SHOP_TOKEN'] = '@@'",
        "  password: @@",
        "DB_PASS=@@ npm test",
        "SHOP_LICENCE=@@",
        "deploy --token @@ --dry-run",
        "deploy --password='@@'",
        "curl -H 'X-Api-Key: @@' -H 'Authorization: Bearer @@'",
        "curl -u me:@@ localhost",
        "https://shop.invalid/a?b=1&access_token=@@&c=2",
        "postgres://app:@@@db.invalid/shop",
        "https://@@@errors.invalid/1",
        "curl https://hooks.invalid/services/T0/B0/@@",
    ] {
        assert_eq!(
            mask(&line.replace("@@", "madeUpShape01")),
            line.replace("@@", MARKER)
        );
    }
    assert_eq!(
        mask("API_KEY = 'made-up-api-key-value'"),
        "API_KEY = '[key]'"
    );
    assert_eq!(
        mask(&format!("TOKEN={} a", random("long", 300))),
        "TOKEN=[key] a"
    );
    assert_eq!(
        mask("PGPASSWORD=swordfish psql redis://a:b@c/0"),
        "PGPASSWORD=[key] psql redis://a:[key]@c/0"
    );
}

#[test]
fn ordinary_text_and_code_stay_as_they_are() {
    for line in [
        "token = next_token()",
        "self.access_token = response.oauth2_token",
        "def sign(self, private_key: ed25519.Ed25519PrivateKey, password: Optional[str]):",
        "    private_key: Ed25519PrivateKey",
        "connect(password=password, token=self.token2, api_key=settings.API_KEY)",
        "let masked = secret::without_keys(&text);",
        "ACCESS_TOKEN = \"access_token\"",
        "revoke(token_type_hint=\"access_token\", PASSWORD_ERROR=\"passwordMismatch\")",
        "\"jsonwebtoken-secret\": \"^9.0.0-beta.1\", TrafficSecret => \"TRAFFIC_SECRET_0\"",
        "STORAGE_KEY = 'settings-v2'",
        "TOKEN_URL = \"https://shop.invalid/oauth2/token\"",
        "if token == \"identifier\" or key == \"utf8-bom\":",
        "PASSWORD_PATTERN = \"^[a-z0-9]{8,}$\"",
        "API_KEY=your-api-key-here SECRET=<secret> TOKEN=${TOKEN} PASSWORD=$DB_PASS MAX_TOKENS=1000000",
        "scan-secrets src --token-budget 90000000 KEY_FILE=/etc/id2.pem --password option",
        "postgres://app:${PASSWORD}@localhost:5432/shop http://localhost:3000/@me git@host.invalid:a/b",
        "https://docs.invalid/en/docs/hooks-guide https://code.invalid/a/webhooks/blob/main/v2.md",
        "COMMIT=cc8ca87e5d1f4b6a9c0d2e3f4a5b6c7d8e9f0a1b task-list-of-long-hyphenated-words",
        "if text.startswith(\"-----BEGIN PRIVATE KEY-----\"):",
    ] {
        assert_eq!(mask(line), line);
    }
}

#[test]
fn well_known_tokens_are_masked_anywhere_and_their_stand_ins_keep_the_prefix() {
    // An AWS key id is in Base32, which lacks these four digits.
    let aws = random("aws", 40)
        .to_uppercase()
        .replace(['0', '1', '8', '9'], "")[..16]
        .to_owned();
    for (prefix, rest) in [
        ("ghp_", random("github", 36)),
        ("ghp_", random("cut short", 20)),
        ("sk_live_", random("stripe", 24)),
        ("glpat-", random("gitlab", 20)),
        ("AIza", random("google", 35)),
        ("AKIA", aws),
    ] {
        let line = format!("send(\"{prefix}{rest}\")");
        assert_eq!(mask(&line), "send(\"[key]\")");
        let disguised = disguise(&line);
        assert_eq!(
            disguised,
            format!("send(\"{prefix}{}\")", &FILLER.repeat(5)[..rest.len()])
        );
        assert!(!contains_secret(&disguised), "{disguised}");
    }
}

#[test]
fn a_private_key_keeps_its_lines() {
    let masked = mask(&private_key("+"));
    assert_eq!(
        masked.lines().skip(1).take(3).collect::<Vec<_>>(),
        ["+[key]"; 3]
    );
    assert_eq!(
        mask(&private_key("").replace('\n', "\\n"))
            .matches(MARKER)
            .count(),
        3
    );
}

#[test]
fn a_variable_is_judged_by_its_name_and_its_value() {
    for (name, value, secret) in [
        ("db_password", "hunter2", "hunter2"),
        ("DB_PASS", "correct horse battery", "correct horse battery"),
        ("SHOP_LICENCE", "madeUpValue01", "madeUpValue01"),
        ("Authorization", "Bearer made-up-value", "made-up-value"),
        (
            "DATABASE_URL",
            "postgres://app:p%40ssw0rd99@db/shop",
            "p@ssw0rd99",
        ),
        ("BROKER", "amqp://app:made/Up+03@queue/shop", "made/Up+03"),
        (
            "SENTRY_DSN",
            "https://madeUpDsn04@errors.invalid/1",
            "madeUpDsn04",
        ),
        (
            "ALERT_WEBHOOK_URL",
            "https://chat.invalid/in/madeUp05",
            "madeUp05",
        ),
        (
            "ACCOUNT",
            r#"{"type": "service_account", "private_key": "madeUp06"}"#,
            "madeUp06",
        ),
    ] {
        assert!(
            variables::secrets_in(name, value)
                .iter()
                .any(|found| found == secret),
            "{name}"
        );
    }
    for (name, value) in [
        ("DB_PASSWORD", "postgres"),
        ("KEY_FILE", "/etc/id.pem"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Ab12Cd34Ef56/agent.1"),
        ("PWD", "/home/me/shop2"),
        ("USE_TOKEN", "true"),
        ("PORT", "54321"),
        ("DATABASE_URL", "postgres://localhost:5432/shop_development"),
        ("AUTH_URL", "https://login.invalid/oauth/authorize"),
        ("RELEASE", "cc8ca87e5d1f4b6a9c0d2e3f4a5b6c7d8e9f0a1b"),
        ("CACHE_KEY", "linux-node22-main"),
        ("LLM", "Meta-Llama-3.1-8B-Instruct"),
        ("API_KEY", "your-api-key-here"),
        ("GIT_AUTHOR_EMAIL", "someone1@shop.invalid"),
        ("TOKEN_TTL", "86400000"),
    ] {
        assert_eq!(variables::secrets_in(name, value), [""; 0], "{name}");
    }
}

#[test]
fn a_known_value_is_masked_when_it_is_escaped_or_cut() {
    learn_variable("PASSWORD", "a/b+c\"d<e=1");
    assert_eq!(
        mask(r#"a/b+c"d<e=1 a/b+c\"d<e=1 a%2Fb%2Bc%22d%3Ce%3D1 a/b+c&quot;d&lt;e=1"#),
        "[key] [key] [key] [key]"
    );
    let key = random("cut", 40);
    learn_variable("KEY", &key);
    assert_eq!(
        mask(&format!("{}… …{} {}", &key[..30], &key[5..], &key[..5])),
        format!("[key]… …[key] {}", &key[..5])
    );
}

#[test]
fn a_value_that_names_a_file_of_the_project_is_no_secret() {
    learn_variable("DB_PASSWORD", "made_up_backend");
    allow_file_names(["made_up_backend/main.py"].into_iter());
    assert_eq!(mask("made_up_backend/main.py"), "made_up_backend/main.py");
}

#[test]
fn masked_ids_stay_distinct_and_match_their_real_ones() {
    let real = ["hooks.matcher[madeUpInId01]", "hooks.matcher[madeUpInId02]"];
    learn_value("madeUpInId01");
    learn_value("madeUpInId02");
    let masked = real.map(ids::mask);
    assert!(masked[0] != masked[1] && !masked[0].contains("madeUp"));
    assert!(ids::matches(&masked[0], real[0]) && !ids::matches(&masked[0], real[1]));
    let mut value = json!({"id": real[0], real[1]: [real[1]]});
    mask_json(&mut value);
    assert_eq!(
        value,
        json!({"id": masked[0], &masked[1]: ["hooks.matcher[[key]]"]})
    );
    assert!(!mask_json(&mut value));
}

#[test]
fn json_stays_valid_when_a_secret_is_also_a_number_in_it() {
    learn_variable("PASSWORD", "918273645");
    let masked = mask_document(r#"{"count": 918273645, "said": "pin 918273645"}"#);
    assert_eq!(masked, r#"{"count":918273645,"said":"pin [key]"}"#);
}

#[test]
fn time_does_not_grow_with_the_number_of_secrets_or_with_the_square_of_a_line() {
    let mut known = KnownValues::default();
    for number in 0..20_000 {
        known.add_secret(&format!("madeUpMany{number:05}"));
    }
    let started = Instant::now();
    assert_eq!(known.find(&"madeUpMany00007 ".repeat(50_000)).len(), 50_000);
    for piece in [
        "token=",
        "token='",
        "a:",
        "://",
        "--token ",
        "-----BEGIN PRIVATE KEY-----",
        "curl -u a:b ",
    ] {
        mask(&piece.repeat(20_000));
    }
    assert!(started.elapsed().as_secs() < 60);
}

proptest! {
    #[test]
    fn masking_keeps_the_lines_of_any_text(
        text in "(TOKEN|password|--key|Bearer|://|-----BEGIN PRIVATE KEY-----|a1B2c3D4|hooks|str|[=: \"'@/\\\\\n\ré€]){0,40}"
    ) {
        prop_assert_eq!(mask(&text).matches('\n').count(), text.matches('\n').count());
        disguise(&text);
        variables::secrets_in("TOKEN", &text);
    }
}

#[test]
fn a_password_after_a_one_letter_flag_is_known_by_its_program() {
    for line in [
        "mysql -uroot -pWinter2o26x shop",
        "redis-cli -a 'Winter2o26x' ping",
        "curl -u me:Winter2o26x h",
    ] {
        assert_eq!(mask(line), line.replace("Winter2o26x", MARKER));
    }
    for line in [
        "mkdir -p build2026x",
        "mysql -p shop",
        "docker run -p 3306:3306 mysql",
        "mysql -p$DB_PASSWORD",
    ] {
        assert_eq!(mask(line), line);
    }
}
