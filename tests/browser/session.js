// A long Claude Code session with every kind of call, made up here.
import { save } from "./support.js";

export const TURNS = 30;
/** The turn with the most tokens in all. Its responses are small, and there are many. */
export const COSTLIEST = 17;
/** Each turn has one failed command, and the sub-agent has one. */
export const FAILED_CALLS = TURNS + 1;
export const COMMAND = `cat <<'END' > "run.py"\nif __name__ == "__main__":\n\tgo()\nEND`;

function recorder(extra = {}) {
  const records = [];
  const pace = { seconds: 2 };
  let [clock, calls] = [Date.UTC(2026, 2, 1, 9), 0];
  const add = (type, seconds, message, more = {}) => {
    clock += seconds * 1000;
    const uuid = `${extra.agentId ?? "main"}-${records.length}`;
    const timestamp = new Date(clock).toISOString();
    records.push({ type, uuid, sessionId: "s", timestamp, message: { role: type, ...message }, ...extra, ...more });
  };
  const respond = (content, stop_reason, cached = 1000) => {
    const usage = { input_tokens: 5, cache_read_input_tokens: cached, output_tokens: 20 };
    add("assistant", pace.seconds, { id: `${extra.agentId}-${records.length}`, model: "m", content, stop_reason, usage });
  };
  const begin = (...made) => {
    const blocks = made.map(([name, input]) => ({ type: "tool_use", id: `${extra.agentId}-call-${calls++}`, name, input }));
    respond(blocks, "tool_use");
    return blocks.map((block) => block.id);
  };
  const finish = (id, content, { is_error = false, seconds = 1, ...more } = {}) =>
    add("user", seconds, { content: [{ type: "tool_result", tool_use_id: id, content, is_error }] }, more);
  return {
    records,
    pace,
    begin,
    finish,
    prompt: (content) => add("user", 600, { content }),
    call: (name, input, result, options) => finish(begin([name, input])[0], result, options),
    answer: (text, cached) => respond([{ type: "text", text }], "end_turn", cached),
  };
}

export function saveSession(folder) {
  const [main, helper] = [recorder(), recorder({ agentId: "a1", isSidechain: true })];
  const lines = (count, word) => Array.from({ length: count }, (_, line) => `${word} ${line}`).join("\n");
  for (let turn = 1; turn <= TURNS; turn++) {
    const file_path = `/srv/${"a-deep-folder/".repeat(12)}part${turn}.py`;
    main.pace.seconds = turn === COSTLIEST ? 0.01 : 2;
    main.prompt(`Task number ${turn}`);
    main.call("Read", { file_path }, lines(40, "source"));
    main.call("Edit", { file_path, old_string: "a = 1\nsize = 10\nz = 2", new_string: "a = 1\nsize = 25\nz = 2" }, "Updated.");
    main.call("Bash", { command: `check ${turn}` }, `Exit code 2\n\x1b[31mbroken\x1b[0m in run ${turn}`, { is_error: true });
    if (turn === 2) {
      main.call("Bash", { command: COMMAND }, `${lines(400, "noise")}\nthe needle\n${lines(400, "noise")}`);
      main.call("Write", { file_path: "/srv/notes.txt", content: "first\nsecond\n" }, "Created.");
      main.call("TodoWrite", { todos: [{ content: "Look", status: "completed" }, { content: "Mend", status: "pending" }] }, "Noted.");
      main.call("mcp__stock__find", { query: 'say "when"', limit: 2 }, '{"found":[{"price":10.0}]}');
      main.call("Bash", { command: "dump" }, `${"x".repeat(150_000)} beyond ${"x".repeat(50_000)} finale`);
    }
    if (turn === 3) {
      const input = { name: "scout", description: "Survey the tests", prompt: "Survey every walrus test." };
      main.call("Agent", input, "One heron is flaky.", { seconds: 60, toolUseResult: { agentId: "a1" } });
      helper.prompt(input.prompt);
      helper.call("Bash", { command: "list" }, "Exit code 1\nno pelican here", { is_error: true });
      helper.answer("One heron is flaky.");
    }
    if (turn === 4) {
      const ids = main.begin(...[1, 2, 3].map((page) => ["WebFetch", { url: `https://example.test/${page}` }]));
      ids.forEach((id) => main.finish(id, "a page", { seconds: 30 }));
    }
    if (turn === COSTLIEST) for (let n = 0; n < 40; n++) main.call("Grep", { pattern: `word${n}` }, "none", { seconds: n === 20 ? 0.9 : 0.1 });
    if (turn < TURNS) main.answer(`Done with **part** \`${turn}\`, in \`__main__\`.`, turn === 9 ? 20_000 : 1000);
    else main.begin(["Bash", { command: "serve --forever" }]);
  }
  save(`${folder}/s/subagents/agent-a1.jsonl`, helper.records);
  return save(`${folder}/s.jsonl`, main.records);
}
