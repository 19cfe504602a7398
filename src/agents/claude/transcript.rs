//! Writes the transcript of a short session in Claude Code's format, for Stop hooks that read it to
//! see what the agent has done.

use serde_json::{Value, json};

use crate::agents::events::{Scene, ToolCall};

/// Returns the lines of one turn: the user's prompt, the tool call with its result if there is one,
/// and the agent's last message.
pub fn one_turn(call: Option<ToolCall>, last_message: &str, scene: &Scene) -> String {
    let mut messages = vec![("user", json!("Make the change."))];
    if let Some(ToolCall { tool, input, .. }) = call {
        let id = "toolu_01";
        let request = json!([{ "type": "tool_use", "id": id, "name": tool, "input": input }]);
        let result = json!([{ "type": "tool_result", "tool_use_id": id, "content": "Done." }]);
        messages.extend([("assistant", request), ("user", result)]);
    }
    messages.push((
        "assistant",
        json!([{ "type": "text", "text": last_message }]),
    ));

    let mut lines = String::new();
    let mut parent = Value::Null;
    for (number, (role, content)) in messages.into_iter().enumerate() {
        let uuid = format!("00000000-0000-4000-8000-{number:012}");
        let entry = json!({
            "parentUuid": parent,
            "isSidechain": false,
            "type": role,
            "message": { "role": role, "content": content },
            "uuid": uuid,
            "timestamp": jiff::Timestamp::now(),
            "cwd": scene.folder,
            "sessionId": scene.session_id,
        });
        lines += &format!("{entry}\n");
        parent = uuid.into();
    }
    lines
}
