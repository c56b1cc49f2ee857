// A model server on loopback that plays a scenario's replies in order, and logs what it served.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * @typedef {import("../scenarios.js").Reply} Reply
 * @typedef {{ fresh: number, cacheRead: number, cacheWrite: number, output: number }} Tokens
 * @typedef {{ name: string, namespace?: string, input: object | string, runs?: string }} Call
 *   A script has text for its input, and `runs` names the tool that it calls.
 * @typedef {{ id: string, model: string, tokens: Tokens, text?: string, call?: Call & { id: string } }} Response
 * @typedef {{ status: number, body: object } | { events: { type: string, [key: string]: unknown }[] }} Answer
 *
 * @typedef {object} Protocol One provider's API.
 * @property {string} path
 * @property {(headers: import("node:http").IncomingHttpHeaders) => boolean} isSubAgent
 * @property {(request: any) => [string, unknown][]} results The tool results in a request, by call id.
 * @property {(response: Response) => Answer} respond
 * @property {(tokens: Tokens) => Record<string, number>} usage The tokens as this API counts them.
 * @property {Record<import("../scenarios.js").Refusal, Answer>} refusals
 *
 * @typedef {object} Served One request, and what it got.
 * @property {number} conversation 0 for the main agent, and 1 for its sub-agent.
 * @property {number} turn
 * @property {Reply} reply
 * @property {Call & { id: string }} [call]
 * @property {Record<string, number>} [usage]
 * @property {string} [result] What the agent sent back for the call.
 *
 * @typedef {{ served: Served[], faults: string[] }} Log A fault is a departure from the script.
 */

/** No two counts are alike, so a response that is lost or counted twice shows. @param {number} n @returns {Tokens} */
const tokensOf = (n) => ({
  fresh: 100 + 2 ** n,
  cacheRead: 1000 + 2 ** n,
  cacheWrite: 300 + 2 ** n,
  output: 20 + 2 ** n,
});

/** @param {import("node:http").ServerResponse} to @param {Answer} answer */
function send(to, answer) {
  if ("events" in answer) {
    to.writeHead(200, { "content-type": "text/event-stream" });
    to.end(answer.events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  } else {
    to.writeHead(answer.status, { "content-type": "application/json" });
    to.end(JSON.stringify(answer.body));
  }
}

/**
 * @param {import("../record.js").Agent} agent
 * @param {import("../scenarios.js").Scenario} scenario
 * @param {() => void} interrupt
 * @returns {Promise<{ url: string, stop: () => Log }>}
 */
export async function serve({ protocol, call }, scenario, interrupt) {
  /** @type {Log} */
  const { served, faults } = { served: [], faults: [] };
  const scripts = [scenario.turns, scenario.subAgent ?? []].map((turns, conversation) =>
    turns.flatMap(({ replies }, turn) => replies.map((reply) => ({ conversation, turn, reply }))),
  );

  /** @param {number} conversation @param {any} request @returns {Answer | void} */
  function answer(conversation, request) {
    for (const [id, result] of protocol.results(request)) {
      for (const entry of served) if (entry.call?.id === id) entry.result = JSON.stringify(result);
    }
    const earlier = served.filter((entry) => entry.conversation === conversation);
    const last = earlier.at(-1);
    // A refusal stands, however often the agent asks again.
    const next = last?.reply.refuse ? last : scripts[conversation].shift();
    if (!next) throw new Error("the agent asked for more than the script has");
    /** @type {Served} */
    const entry = { ...next };
    const n = served.push(entry);
    const { reply } = entry;
    if (reply.refuse) return protocol.refusals[reply.refuse];
    if (reply.interrupt) return interrupt();
    const tokens = tokensOf(n);
    entry.usage = protocol.usage(tokens);
    if (!reply.say) entry.call = { id: `call_${n}`, ...call(reply, last?.result) };
    return protocol.respond({ id: `scripted_${n}`, model: request.model, tokens, text: reply.say, call: entry.call });
  }

  const server = createServer(async (from, to) => {
    try {
      if (from.url?.split("?")[0] !== protocol.path) throw new Error(`the agent asked for ${from.url}`);
      const answered = answer(Number(protocol.isSubAgent(from.headers)), await json(from));
      if (answered) send(to, answered);
    } catch (error) {
      faults.push(/** @type {Error} */ (error).message);
      send(to, { status: 400, body: { error: { message: "Not in the script." } } });
    }
  });
  server.on("connect", (from, socket) => {
    faults.push(`the agent tried to reach ${from.url}`);
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`,
    stop() {
      server.close();
      server.closeAllConnections();
      for (const { reply } of scripts.flat()) faults.push(`the agent never asked for ${JSON.stringify(reply)}`);
      for (const { reply, result = "nothing" } of served) {
        if (reply.gives && !new RegExp(reply.gives).test(result))
          faults.push(`${reply.run ?? "a call"} gave ${result}`);
      }
      return { served, faults };
    },
  };
}
