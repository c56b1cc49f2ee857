// Works out what a recording must show, from the server's log and the scenario alone.

/**
 * @typedef {import("./servers/scripted.js").Served} Served
 * @typedef {{ name: string, command?: string, ends: "ok" | "failed" | "interrupted" }} ExpectedCall
 *
 * @typedef {object} ExpectedTurn
 * @property {string} status
 * @property {string | null} reason
 * @property {string} [answer]
 * @property {ExpectedCall[]} calls
 * @property {Record<string, number>} tokens Empty if none were recorded.
 * @property {boolean} outputIsLowerBound
 *
 * @typedef {{ verdict: string, findings: string[], conversations: ExpectedTurn[][] }} Expected
 */

/** @param {Served} served @param {import("./scenarios.js").Form} form @returns {ExpectedCall[]} */
function callsOf({ call, reply }, form) {
  if (!call) return [];
  const command = reply.run;
  /** @type {ExpectedCall["ends"]} */
  const ends = reply.ends === "denied" ? "failed" : (reply.ends ?? "ok");
  if (!call.runs) return [{ name: call.name, command, ends }];

  // A script survives a command that fails, and throws at one that may not start. A stream lists no scripts.
  /** @type {ExpectedCall} */
  const script = { name: call.name, command, ends: reply.ends === "failed" ? "ok" : ends };
  const started = reply.ends === "denied" ? [] : [{ name: call.runs, command, ends }];
  return form === "stream" ? started : [...started, script];
}

/** @param {Served[]} served @returns {Record<string, number>} */
function addTokens(served) {
  /** @type {Record<string, number>} */
  const sum = {};
  for (const [key, count] of served.flatMap(({ usage }) => Object.entries(usage ?? {})))
    sum[key] = (sum[key] ?? 0) + count;
  return sum;
}

/**
 * @param {import("./scenarios.js").Scenario} scenario
 * @param {Served[]} log
 * @param {import("./scenarios.js").Form} form
 * @param {import("./scenarios.js").Gap} [gap]
 * @returns {Expected}
 */
export function expected(scenario, log, form, gap) {
  const { verdict, findings, status, reason } = gap?.outcome ?? scenario.outcome;
  const omits = gap?.omits ?? [];
  const scripts =
    scenario.subAgent && !omits.includes("sub-agent") ? [scenario.turns, scenario.subAgent] : [scenario.turns];
  const conversations = scripts.map((turns, conversation) =>
    turns.map((_, turn) => {
      const served = log.filter((entry) => entry.conversation === conversation && entry.turn === turn);
      const endsTheRun = conversation === 0 && turn === turns.length - 1;
      return {
        ...(endsTheRun ? { status, reason } : { status: "completed", reason: "completed" }),
        answer: served.at(-1)?.reply.say,
        calls: omits.includes("calls") ? [] : served.flatMap((entry) => callsOf(entry, form)),
        tokens: omits.includes("tokens") ? {} : addTokens(served),
        outputIsLowerBound: conversation > 0 && omits.includes("sub-agent output tokens"),
      };
    }),
  );
  return { verdict, findings, conversations };
}
