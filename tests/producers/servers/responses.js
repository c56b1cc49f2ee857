// OpenAI's Responses API, streamed.

/** @param {import("./scripted.js").Response} response @returns {object} */
function outputItem({ id, text, call }) {
  if (!call) {
    const content = [{ type: "output_text", text }];
    return { type: "message", id: `msg_${id}`, role: "assistant", phase: "final_answer", content };
  }
  const named = { call_id: call.id, name: call.name, namespace: call.namespace, status: "completed" };
  return typeof call.input === "string"
    ? { type: "custom_tool_call", id: `ctc_${id}`, ...named, input: call.input }
    : { type: "function_call", id: `fc_${id}`, ...named, arguments: JSON.stringify(call.input) };
}

const tooLong = { code: "context_length_exceeded", message: "The input is larger than the model can read." };
const tooFast = { type: "requests", code: "rate_limit_exceeded", message: "This key has made too many requests." };

/** @type {import("./scripted.js").Protocol} */
export const responses = {
  path: "/v1/responses",
  isSubAgent: (headers) => "x-openai-subagent" in headers,

  results: (/** @type {{ input: any[] }} */ request) =>
    request.input.filter((item) => item.type?.endsWith("_call_output")).map((item) => [item.call_id, item.output]),

  // Here the input count includes what was cached.
  usage: ({ fresh, cacheRead, cacheWrite, output }) => ({
    inputTokens: fresh + cacheRead + cacheWrite,
    outputTokens: output,
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite,
  }),

  respond(response) {
    const id = `resp_${response.id}`;
    const item = outputItem(response);
    const counts = responses.usage(response.tokens);
    const usage = {
      input_tokens: counts.inputTokens,
      input_tokens_details: { cached_tokens: counts.cacheReadTokens, cache_write_tokens: counts.cacheWriteTokens },
      output_tokens: counts.outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: counts.inputTokens + counts.outputTokens,
    };
    return {
      events: [
        { type: "response.created", response: { id } },
        { type: "response.output_item.added", output_index: 0, item },
        { type: "response.output_item.done", output_index: 0, item },
        { type: "response.completed", response: { id, status: "completed", usage } },
      ],
    };
  },

  refusals: {
    "rate-limit": { status: 429, body: { error: tooFast } },
    overflow: {
      events: [{ type: "response.failed", response: { id: "resp_failed", status: "failed", error: tooLong } }],
    },
  },
};
