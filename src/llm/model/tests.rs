//! Tests the client in each protocol, and with each documented error, against a loopback server.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::CallErrorKind::{Declined, Failed, Fatal, TooLong, Unavailable};
use super::client::{backoff, is_prompt_cut};
use super::errors::retry_after;
use super::*;
use crate::host::loopback::{Answer, Request, Server};
use crate::host::secrets;

const API_KEY: &str = "sk-planted-key";

/// Sends "hello" to a server that gives `answers` in turn, and then the last one again. `settings`
/// are the model's keys. Returns the reply and the requests that the server received.
fn ask(mut settings: Value, answers: Vec<Answer>) -> (Reply, Vec<Request>) {
    let timeout = match answers[0] {
        Answer::Stall => Duration::from_millis(200),
        _ => Duration::from_secs(60),
    };
    let server =
        Server::start(move |_, earlier| answers[earlier.min(answers.len() - 1)].clone()).unwrap();
    settings["baseUrl"] = json!(server.url() + "/v1/");
    settings["name"] = json!("m");

    let mut client = Client::new(&serde_json::from_value(settings).unwrap(), timeout).unwrap();
    client.api_key = Some(API_KEY.to_owned());
    secrets::learn_value(API_KEY);

    let reply = client.ask("", "hello", || true).unwrap();
    (reply.unwrap(), server.requests())
}

/// Returns an error response with `more` headers. It asks for a wait of 1 ms, so retries are quick.
fn error(status: u16, error: Value, more: &[(&str, &str)]) -> Answer {
    let headers = [("retry-after-ms", "1")]
        .iter()
        .chain(more)
        .map(|(name, value)| (name.to_string(), value.to_string()));
    Answer::Reply {
        status,
        headers: headers.collect(),
        body: json!({"error": error}).to_string(),
    }
}

/// Makes one successful call, and returns its path, its three headers of interest (`-` if absent)
/// and its body without the messages.
fn request_sent(settings: Value, api: Api) -> String {
    let response = Answer::json(200, api.sample_response("hi", Finish::Complete));
    let (reply, requests) = ask(settings, vec![response]);
    assert_eq!((reply.text.as_str(), reply.error_kind()), ("hi", None));
    assert_eq!((reply.input_tokens, reply.output_tokens), (900, 40));

    let mut body: Value = serde_json::from_str(&requests[0].text()).unwrap();
    let messages = body.as_object_mut().unwrap().shift_remove("messages");
    assert_eq!(
        messages,
        Some(json!([{"role": "user", "content": "hello"}]))
    );

    let headers = ["authorization", "x-api-key", "anthropic-version"]
        .map(|name| requests[0].header(name).unwrap_or("-"));
    format!("{} {} {body}", requests[0].path, headers.join(" "))
}

#[test]
fn each_protocol_sends_its_own_fields_and_no_others() {
    assert_eq!(
        [
            request_sent(json!({"api": "openai"}), Api::OpenAi),
            request_sent(
                json!({"api": "openai", "maxTokens": 5, "temperature": 0.5}),
                Api::OpenAi
            ),
            request_sent(
                json!({"api": "openai", "maxTokens": 5, "maxTokensField": "max_tokens"}),
                Api::OpenAi
            ),
            request_sent(json!({"api": "anthropic"}), Api::Anthropic),
            request_sent(
                json!({"api": "anthropic", "anthropicVersion": "2026-10-21"}),
                Api::Anthropic
            ),
        ],
        [
            r#"/v1/chat/completions Bearer sk-planted-key - - {"model":"m"}"#,
            r#"/v1/chat/completions Bearer sk-planted-key - - {"model":"m","max_completion_tokens":5,"temperature":0.5}"#,
            r#"/v1/chat/completions Bearer sk-planted-key - - {"model":"m","max_tokens":5}"#,
            r#"/v1/messages - sk-planted-key 2023-06-01 {"model":"m","max_tokens":8192}"#,
            r#"/v1/messages Bearer sk-planted-key - 2026-10-21 {"model":"m","max_tokens":8192}"#,
        ]
    );
}

/// Returns errors that endpoints give: the status, the error object, and the sort of failure it is.
fn known_errors() -> Vec<(u16, Value, CallErrorKind)> {
    vec![
        (
            400,
            json!({"type": "invalid_request_error", "code": "unsupported_parameter"}),
            Fatal,
        ),
        (
            400,
            json!({"param": "temperature", "code": "unsupported_value"}),
            Fatal,
        ),
        (
            400,
            json!({"type": "invalid_request_error", "message": "You have reached your usage limits"}),
            Fatal,
        ),
        (400, json!({"type": "invalid_request_error"}), Fatal),
        (400, json!({"code": "content_filter"}), Failed),
        (
            400,
            json!({"type": "exceed_context_size_error", "code": 400}),
            TooLong,
        ),
        (301, json!("moved"), Fatal),
        (
            401,
            json!({"type": "authentication_error", "message": "bad key sk-planted-key"}),
            Fatal,
        ),
        (402, json!({"type": "billing_error"}), Fatal),
        (403, json!({"type": "permission_error"}), Fatal),
        (404, json!({"type": "not_found_error"}), Fatal),
        (408, json!({}), Unavailable),
        (409, json!({}), Unavailable),
        (413, json!({"type": "request_too_large"}), TooLong),
        (429, json!({"code": "rate_limit_exceeded"}), Unavailable),
        (429, json!({"code": "slow_down"}), Unavailable),
        (429, json!({"type": "rate_limit_error"}), Unavailable),
        (
            429,
            json!({"type": "insufficient_quota", "code": "credit_balance_exhausted"}),
            Fatal,
        ),
        (
            429,
            json!({"details": {"error_code": "enforced_spend_limit_reached"}}),
            Fatal,
        ),
        (500, json!({"type": "api_error"}), Unavailable),
        (503, json!({"code": "server_is_overloaded"}), Unavailable),
        (
            503,
            json!({"type": "unavailable_error", "code": 503}),
            Unavailable,
        ),
        (504, json!({"type": "timeout_error"}), Unavailable),
        (529, json!({"type": "overloaded_error"}), Unavailable),
        (200, json!({"message": "Verdict: LOW"}), Unavailable),
    ]
}

#[test]
fn only_temporary_errors_are_retried() {
    for (status, body, kind) in known_errors() {
        let attempts = if kind == Unavailable { 3 } else { 1 };
        for api in ["openai", "anthropic"] {
            let (reply, requests) =
                ask(json!({"api": api}), vec![error(status, body.clone(), &[])]);
            assert_eq!(
                (reply.error_kind(), requests.len()),
                (Some(kind), attempts),
                "{status} {body}"
            );
            assert!(!format!("{reply:?}").contains("sk-planted"));
        }
    }
}

#[test]
fn a_header_overrides_the_retry_rule_and_a_retry_can_succeed() {
    let sound = Answer::json(200, Api::OpenAi.sample_response("hi", Finish::Complete));
    for (status, retry, kind) in [(400, "true", None), (500, "false", Some(Failed))] {
        let answers = vec![
            error(status, json!({}), &[("x-should-retry", retry)]),
            sound.clone(),
        ];
        assert_eq!(ask(json!({"api": "openai"}), answers).0.error_kind(), kind);
    }
}

#[track_caller]
fn assert_declined(api: &str, body: &Value) {
    let (reply, _) = ask(
        json!({"api": api}),
        vec![Answer::json(200, body.to_string())],
    );
    assert_eq!(reply.error_kind(), Some(Declined), "{body}");
}

#[test]
fn a_reply_that_did_not_end_by_itself_is_no_answer() {
    let refusal = json!({"content": null, "refusal": "No."});
    assert_declined(
        "openai",
        &json!({"choices": [{"message": refusal, "finish_reason": "stop"}]}),
    );

    for stop in ["length", "content_filter", "tool_calls", "function_call"] {
        let choice = json!({"message": {"content": "Verdict: LOW"}, "finish_reason": stop});
        assert_declined("openai", &json!({"choices": [choice]}));
    }
    for stop in [
        "max_tokens",
        "tool_use",
        "pause_turn",
        "refusal",
        "model_context_window_exceeded",
        "schema_enforcement_failed",
        "new",
    ] {
        let content = json!([{"type": "text", "text": "Verdict: LOW"}]);
        assert_declined(
            "anthropic",
            &json!({"content": content, "stop_reason": stop}),
        );
    }
}

#[test]
fn a_malformed_oversized_or_unfinished_response_is_no_answer() {
    for (answer, kind) in [
        (Answer::json(200, "<html>"), Failed),
        (Answer::json(200, " ".repeat(9 << 20)), Failed),
        (
            Answer::CutOff(Api::OpenAi.sample_response("Verdict: LOW", Finish::Complete)),
            Unavailable,
        ),
        (Answer::Stall, Unavailable),
    ] {
        assert_eq!(
            ask(json!({"api": "openai", "retries": 0}), vec![answer])
                .0
                .error_kind(),
            Some(kind)
        );
    }
}

#[test]
fn only_text_blocks_are_the_answer_and_all_input_counts_add_up() {
    let body = json!({
        "content": [{"type": "thinking", "thinking": "x"}, {"type": "text", "text": "a"}, {"type": "text", "text": "b"}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 1, "cache_read_input_tokens": 2, "cache_creation_input_tokens": null},
    });
    let (reply, _) = ask(
        json!({"api": "anthropic"}),
        vec![Answer::json(200, body.to_string())],
    );
    assert_eq!((reply.text.as_str(), reply.input_tokens), ("ab", 3));
}

#[test]
fn a_retry_needs_room_under_the_cap() {
    let server = Server::start(|_, _| error(500, json!({}), &[])).unwrap();
    let model =
        serde_json::from_value(json!({"api": "openai", "baseUrl": server.url(), "name": "m"}))
            .unwrap();
    let asked = AtomicUsize::new(0);
    let client = Client::new(&model, Duration::from_secs(60)).unwrap();
    client
        .ask("", "", || asked.fetch_add(1, Ordering::SeqCst) < 2)
        .unwrap();
    assert_eq!(server.requests().len(), 2);
}

/// Returns the wait that a response with these headers asks for.
fn requested_wait_ms(headers: &[(&'static str, &str)]) -> Option<u128> {
    let headers = headers
        .iter()
        .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
        .collect();
    retry_after(&headers).map(|wait| wait.as_millis())
}

#[test]
fn waits_follow_the_headers_and_otherwise_double() {
    assert_eq!(
        requested_wait_ms(&[("retry-after", "9"), ("retry-after-ms", "250")]),
        Some(250)
    );
    assert_eq!(
        ["1.5", "121", "-1", "soon"].map(|text| requested_wait_ms(&[("retry-after", text)])),
        [Some(1500), Some(121_000), None, None]
    );
    let soon = jiff::Timestamp::now() + Duration::from_secs(100);
    let date = jiff::fmt::rfc2822::DateTimePrinter::new()
        .timestamp_to_rfc9110_string(&soon)
        .unwrap();
    assert!(requested_wait_ms(&[("retry-after", &date)]).is_some());
    assert!(
        (0.75..=1.0).contains(&backoff(1).as_secs_f64())
            && (6.0..=8.0).contains(&backoff(9).as_secs_f64())
    );
}

/// Returns the body of a request that uses a system message, reasoning, a tool and parameters. It
/// has no quotes, and `U` in place of the user's message.
fn abridged_body(api: &str) -> String {
    let settings = json!({
        "api": api,
        "baseUrl": "http://a",
        "name": "m",
        "reasoningEffort": "low",
        "maxTokens": 9,
        "parameters": {"store": null, "top_p": 1},
    });
    let mut model: Model = serde_json::from_value(settings).unwrap();
    model.tool = Some(Tool {
        name: "t".to_owned(),
        schema: json!({}),
    });
    let body = model.body("s", "u").to_string();
    body.replace('"', "").replace("{role:user,content:u}", "U")
}

#[test]
fn a_system_message_reasoning_and_a_tool_go_where_each_vendor_wants_them() {
    assert_eq!(
        ["openai", "openai-responses", "anthropic"].map(abridged_body),
        [
            "{model:m,messages:[{role:system,content:s},U],max_completion_tokens:9,reasoning_effort:low,tools:[{type:function,function:{name:t,parameters:{}}}],top_p:1}",
            "{model:m,input:[U],instructions:s,max_output_tokens:9,reasoning:{effort:low},tools:[{type:function,name:t,parameters:{},strict:false}],top_p:1}",
            "{model:m,messages:[U],system:s,max_tokens:9,output_config:{effort:low},tools:[{name:t,input_schema:{}}],top_p:1}",
        ]
    );
}

/// Returns the sort of failure and the text when the Responses API answers with `body`.
fn read_responses_body(body: String) -> (Option<CallErrorKind>, String) {
    let settings = json!({"api": "openai-responses", "retries": 0});
    let (reply, requests) = ask(settings, vec![Answer::json(200, body)]);
    assert_eq!(requests[0].path, "/v1/responses");
    (reply.error_kind(), reply.text)
}

#[test]
fn a_response_is_read_without_its_reasoning_and_is_no_answer_if_incomplete() {
    let thought =
        r#""output":[{"type":"reasoning","content":[{"type":"reasoning_text","text":"no"}]},"#;
    assert_eq!(
        read_responses_body(
            Api::Responses
                .sample_response("hi", Finish::Complete)
                .replace(r#""output":["#, thought)
        ),
        (None, "hi".to_owned())
    );
    assert_eq!(
        read_responses_body(Api::Responses.sample_response("hi", Finish::CutOff)).0,
        Some(Declined)
    );
    assert_eq!(
        read_responses_body(
            json!({"status": "failed", "output": [], "error": {"code": "server_error"}})
                .to_string()
        )
        .0,
        Some(Unavailable)
    );
}

#[test]
fn an_error_in_a_choice_is_retried_and_a_long_wait_is_not_cut_short() {
    let failed = json!({"choices": [{"message": {"content": "Verdict: LOW"}, "finish_reason": "error", "error": {"message": "dropped"}}]});
    let answers = vec![
        Answer::json(200, failed.to_string()),
        Answer::json(200, Api::OpenAi.sample_response("hi", Finish::Complete)),
    ];
    assert_eq!(ask(json!({"api": "openai"}), answers).0.text, "hi");
    let busy = Answer::Reply {
        status: 429,
        headers: vec![("retry-after".into(), "3600".into())],
        body: "busy".into(),
    };
    let (reply, requests) = ask(json!({"api": "openai"}), vec![busy]);
    assert_eq!(
        (reply.error_kind(), requests.len(), reply.fault.unwrap().why),
        (Some(Fatal), 1, "HTTP 429: busy".to_owned())
    );
}

#[test]
fn a_prompt_is_cut_when_too_few_tokens_are_counted() {
    let prompt = "five  bytes ".repeat(1000);
    assert_eq!(
        [0, 100, 1400, 1600, 2050, 2400].map(|counted| is_prompt_cut(&prompt, counted)),
        [false, false, true, false, true, false]
    );
}
