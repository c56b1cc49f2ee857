// Anthropic's Messages API, streamed.

/** @param {number} status @param {string} type @param {string} message */
const refusal = (status, type, message) => ({ status, body: { type: "error", error: { type, message } } });

/** @type {import("./scripted.js").Protocol} */
export const messages = {
  path: "/v1/messages",
  isSubAgent: (headers) => "x-claude-code-agent-id" in headers,

  results: (/** @type {{ messages: { content: any }[] }} */ request) =>
    request.messages
      .flatMap((message) => message.content)
      .filter((block) => block.type === "tool_result")
      .map((block) => [block.tool_use_id, block.content]),

  usage: ({ fresh, cacheRead, cacheWrite, output }) => ({
    inputTokens: fresh,
    outputTokens: output,
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite,
  }),

  respond({ id, model, tokens, text, call }) {
    // As in the real API, the output count is a placeholder until `message_delta`.
    const usage = {
      input_tokens: tokens.fresh,
      cache_read_input_tokens: tokens.cacheRead,
      cache_creation_input_tokens: tokens.cacheWrite,
      output_tokens: 1,
    };
    const message = {
      id: `msg_${id}`,
      type: "message",
      role: "assistant",
      model,
      content: [],
      stop_reason: null,
      usage,
    };
    const block = call ? { type: "tool_use", id: call.id, name: call.name, input: {} } : { type: "text", text: "" };
    const delta = call
      ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
      : { type: "text_delta", text };
    const ending = { stop_reason: call ? "tool_use" : "end_turn", stop_sequence: null };
    return {
      events: [
        { type: "message_start", message },
        { type: "content_block_start", index: 0, content_block: block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: ending, usage: { output_tokens: tokens.output } },
        { type: "message_stop" },
      ],
    };
  },

  refusals: {
    "rate-limit": refusal(429, "rate_limit_error", "This key has made too many requests in the last minute."),
    overflow: refusal(400, "invalid_request_error", "prompt is too long: 1200345 tokens > 1000000 maximum"),
  },
};
