//! The parts of Gemini's content, in the API's camel case or the Python SDK's snake case.

use serde::Deserialize;

use super::fact::{Fact, peek, set_keys};
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Text, Value};
use crate::model::{Call, ToolStep};

const CODE_EXECUTION: &str = "code_execution";

/// One member is set, and any other may be there as `null`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    text: Option<Text>,
    #[serde(default)]
    thought: bool,
    #[serde(alias = "function_call")]
    function_call: Option<Function>,
    #[serde(alias = "function_response")]
    function_response: Option<Function>,
    /// These two are for a tool that the server runs.
    #[serde(alias = "tool_call")]
    tool_call: Option<Function>,
    #[serde(alias = "tool_response")]
    tool_response: Option<Function>,
    #[serde(alias = "executable_code")]
    executable_code: Option<Code>,
    #[serde(alias = "code_execution_result")]
    code_execution_result: Option<Code>,
    #[serde(alias = "inline_data")]
    inline_data: Option<File>,
    #[serde(alias = "file_data")]
    file_data: Option<File>,
    #[serde(alias = "audio_transcription")]
    audio_transcription: Option<Transcription>,
}

/// A call, or the response to it.
#[derive(Deserialize)]
struct Function {
    id: Option<Text>,
    name: Option<Text>,
    #[serde(rename = "toolType", alias = "tool_type")]
    tool_type: Option<String>,
    args: Option<Value>,
    response: Option<Value>,
}

/// Code that the server runs, or how that went.
#[derive(Deserialize)]
struct Code {
    id: Option<Text>,
    code: Option<Value>,
    outcome: Option<String>,
    output: Option<Value>,
}

#[derive(Deserialize)]
struct File {
    #[serde(rename = "mimeType", alias = "mime_type")]
    mime_type: Option<String>,
}

#[derive(Deserialize)]
struct Transcription {
    text: Text,
}

/// The keys under which a response holds its one value by convention.
#[derive(Deserialize)]
struct Wrapped {
    #[serde(alias = "result", alias = "error")]
    output: Value,
}

/// `None` if it is no object. One that holds nothing known is named after its key.
pub(super) fn part(value: &Value) -> Option<Fact> {
    let part: Part = value.parse()?;
    let text = part.text.or(part.audio_transcription.map(|it| it.text));
    let mut facts = [
        text.map(if part.thought { Fact::Thought } else { Fact::Text }),
        part.function_call.map(|call| Fact::Call(call.into_call())),
        part.tool_call.map(|call| Fact::ServerCall(call.into_call())),
        part.function_response.or(part.tool_response).map(|it| it.into_result().into()),
        part.executable_code.map(|code| Fact::ServerCall(code.into_call())),
        part.code_execution_result.map(|code| code.into_result().into()),
        part.inline_data.or(part.file_data).map(|it| Fact::file(&it.mime_type.unwrap_or_default())),
    ];
    Some(match facts.iter().flatten().count() {
        0 => set_keys(value)
            .find(|key| !describes_a_part(key))
            .map_or(Fact::NOTHING, |key| Fact::Unknown(UnknownKind::new(key, peek(value)))),
        1 => facts.iter_mut().find_map(Option::take)?,
        _ => Fact::all(facts),
    })
}

fn describes_a_part(key: &str) -> bool {
    key.starts_with("thought") || key.ends_with("etadata")
}

impl Function {
    fn into_call(self) -> Call {
        let name = self.name.or(self.tool_type.map(|kind| kind.to_lowercase().into()));
        Call::new(name, self.id.filter(|id| !id.is_empty()), self.args)
    }

    fn into_result(mut self) -> ToolStep {
        let response = self.response.take();
        let error = response.as_ref().map(|response| peek(response).get("error").bytes());
        let has_failed = !matches!(error, None | Some(b"" | b"null" | b"false" | b"\"\""));
        let result = response.map(|response| {
            let is_wrapped = peek(&response).members().count() == 1;
            let wrapped = is_wrapped.then(|| response.parse::<Wrapped>()).flatten();
            wrapped.map_or(response, |wrapped| wrapped.output)
        });
        ToolStep { call: self.into_call(), result, ..ToolStep::default() }
            .with_error_flag(has_failed.then_some(true))
    }
}

impl Code {
    fn into_call(self) -> Call {
        Call { name: CODE_EXECUTION.into(), id: self.id, args: self.code }
    }

    fn into_result(mut self) -> ToolStep {
        let outcome = self.outcome.as_deref();
        let is_error = matches!(outcome, Some("OUTCOME_FAILED" | "OUTCOME_DEADLINE_EXCEEDED"));
        let result = self.output.take();
        ToolStep { call: self.into_call(), result, is_error, ..ToolStep::default() }
    }
}
