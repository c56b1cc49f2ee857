// What the model says in each run, and what turnscribe must make of it.

/**
 * @typedef {"rate-limit" | "overflow"} Refusal
 * @typedef {"stream" | "session"} Form
 *
 * @typedef {object} Reply What one request gets.
 * @property {string} [say] Answer with this text.
 * @property {string} [run] Run this command.
 * @property {string} [delegate] Start a sub-agent with this task.
 * @property {boolean} [background] Let that sub-agent outlast the turn.
 * @property {boolean} [wait] Wait for the sub-agent.
 * @property {Refusal} [refuse] Refuse this request and all later ones.
 * @property {boolean} [interrupt] Send nothing, and press Ctrl-C.
 * @property {"failed" | "denied" | "interrupted"} [ends] How the call ends, unless it succeeds.
 * @property {string} [gives] A pattern for the call's result, which shows that it did end so.
 *
 * @typedef {{ prompt?: string, replies: Reply[] }} Turn The agent itself starts one that has no prompt.
 *
 * @typedef {object} Outcome
 * @property {string} verdict
 * @property {string[]} findings The rules that fire at any severity. `tool-error` may come with them.
 * @property {string} status Of the main agent's last turn. All other turns complete.
 * @property {string | null} reason That turn's termination category.
 *
 * @typedef {object} Gap Something that a producer does not record.
 * @property {string} why
 * @property {("tokens" | "calls" | "sub-agent" | "sub-agent output tokens")[]} omits
 * @property {Outcome} [outcome] What the rest of the recording shows.
 *
 * @typedef {object} Scenario
 * @property {string} name
 * @property {"claude-code" | "codex"} [only]
 * @property {Turn[]} turns
 * @property {Turn[]} [subAgent]
 * @property {Outcome} outcome
 * @property {Partial<Record<`${"claude-code" | "codex"} ${Form}`, Gap>>} [gaps]
 */

/** Ctrl-C is pressed when this file appears in the project. */
export const interruptFile = "interrupt-now";

export const projectFiles = {
  "stock.txt": "14 lanterns\n",
  "orders.txt": "3 open orders\n",
  "audit.sh": "echo 'the ledger does not balance' >&2\nexit 3\n",
  // Slow, so that the parent has moved on before its sub-agent ends.
  "count.sh": "sleep 3\ncat stock.txt\n",
  // The pause lets the agent record that the command has started.
  "hang.sh": `sleep 2\ntouch ${interruptFile}\nsleep 20\n`,
};

const prompt = "How many lanterns are in stock?";
const readStock = { run: "cat stock.txt", gives: "14 lanterns" };
const readOrders = { run: "cat orders.txt", gives: "3 open orders" };
const answer = { say: "There are 14 lanterns." };
const delegate = "Count the lanterns.";
const subAgent = [{ replies: [{ run: "sh count.sh", gives: "14 lanterns" }, { say: "I counted 14." }] }];

const ok = { verdict: "ok", findings: [], status: "completed", reason: "completed" };
const failed = { verdict: "failed", findings: ["turn-failed"], status: "failed" };
const cancelled = { verdict: "ok", findings: ["cancelled"], status: "cancelled", reason: "cancelled" };
const incomplete = { status: "incomplete", reason: null };

/** @type {Gap} */
const noTokensOnFailure = { why: "only turn.completed has tokens, and turn.failed has none", omits: ["tokens"] };
/** @type {Gap} */
const noEnding = { why: "it just stops at Ctrl-C, with no ending and no tokens", omits: ["tokens"] };
/** @type {Gap} */
const placeholderOutput = {
  why: "a sub-agent's messages have a placeholder for output tokens; the true sum is only in the process's total",
  omits: ["sub-agent output tokens"],
};

/** @type {Scenario[]} */
export const scenarios = [
  {
    name: "healthy",
    turns: [{ prompt, replies: [readStock, readOrders, answer] }],
    outcome: ok,
  },
  {
    name: "failing-command",
    turns: [
      {
        prompt: "Run the audit.",
        replies: [{ run: "sh audit.sh", ends: "failed", gives: "does not balance" }, { say: "The ledger is off." }],
      },
    ],
    outcome: { ...ok, findings: ["tool-error"] },
  },
  {
    name: "denial",
    turns: [
      {
        prompt: "Remove the stock list.",
        replies: [
          { run: "rm stock.txt", ends: "denied", gives: "approval|policy forbids" },
          { say: "The list stays." },
        ],
      },
    ],
    outcome: { ...ok, verdict: "suspect", findings: ["permission-denied"] },
    gaps: { "codex stream": { why: "a command that never starts gets no item", omits: ["calls"], outcome: ok } },
  },
  {
    name: "rate-limit",
    turns: [{ prompt, replies: [readStock, { refuse: "rate-limit" }] }],
    outcome: { ...failed, reason: "rate_limited" },
    gaps: { "codex stream": noTokensOnFailure },
  },
  {
    name: "overflow",
    turns: [{ prompt, replies: [readStock, { refuse: "overflow" }] }],
    outcome: { ...failed, reason: "context_overflow" },
    gaps: { "codex stream": noTokensOnFailure },
  },
  {
    name: "interrupt",
    turns: [{ prompt, replies: [readStock, { interrupt: true }] }],
    outcome: cancelled,
    gaps: { "codex stream": { ...noEnding, outcome: { ...incomplete, verdict: "suspect", findings: ["cut-off"] } } },
  },
  {
    name: "interrupt-command",
    turns: [{ prompt, replies: [readStock, { run: "sh hang.sh", ends: "interrupted" }] }],
    outcome: cancelled,
    gaps: {
      "codex stream": { ...noEnding, outcome: { ...incomplete, verdict: "failed", findings: ["call-never-returned"] } },
    },
  },
  {
    name: "resume",
    turns: [
      { prompt, replies: [readStock, answer] },
      { prompt: "And how many orders are open?", replies: [readOrders, { say: "Three orders are open." }] },
    ],
    outcome: ok,
  },
  {
    name: "sub-agent",
    only: "claude-code",
    turns: [{ prompt, replies: [{ delegate, gives: "I counted 14" }, answer] }],
    subAgent,
    outcome: ok,
    gaps: { "claude-code stream": placeholderOutput },
  },
  {
    name: "sub-agent",
    only: "codex",
    turns: [{ prompt, replies: [{ delegate }, { wait: true, gives: "timed_out\\W+false" }, answer] }],
    subAgent,
    outcome: ok,
    gaps: { "codex stream": { why: "it has the events and tokens of the main thread alone", omits: ["sub-agent"] } },
  },
  {
    name: "background-sub-agent",
    only: "claude-code",
    turns: [
      { prompt, replies: [{ delegate, background: true }, { say: "The count has started." }] },
      { replies: [answer] },
    ],
    subAgent,
    outcome: ok,
    gaps: { "claude-code stream": placeholderOutput },
  },
];
