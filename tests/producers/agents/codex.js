// Runs `codex exec`, in code mode and with plain calls.
import path from "node:path";
import { packageFolder } from "../install.js";
import { responses } from "../servers/responses.js";

const config = `
model_provider = "scripted"
approval_policy = "never"
# The commands are the scenarios' own, and Codex's sandbox cannot start in every container.
sandbox_mode = "danger-full-access"
allow_login_shell = false
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.apps = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 1
stream_max_retries = 1
`;

/** @param {string[]} flags @returns {Omit<import("../record.js").Agent, "call">} */
const codexWith = (flags) => ({
  name: "codex",
  protocol: responses,
  sessions: ".codex/sessions",
  homeFiles: {
    ".codex/config.toml": config,
    ".codex/rules/default.rules": 'prefix_rule(pattern = ["rm"], decision = "forbidden")\n',
  },
  command: (url, prompt, resume) => ({
    program: process.execPath,
    args: [
      path.join(packageFolder("@openai/codex"), "bin/codex.js"),
      ...["exec", "--json", "--skip-git-repo-check", "-c", `model_providers.scripted.base_url="${url}/v1"`, ...flags],
      ...(resume ? ["resume", "--last"] : []),
      prompt,
    ],
    env: { SCRIPTED_API_KEY: "placeholder" },
  }),
});

/**
 * The default model runs commands from a script.
 * @type {import("../record.js").Agent}
 */
export const codex = {
  ...codexWith([]),
  call({ run, delegate }) {
    const script = `text(await tools.exec_command(${JSON.stringify({ cmd: run })}));`;
    if (run) return { name: "exec", input: script, runs: "exec_command" };
    const namespace = "collaboration";
    if (delegate) return { namespace, name: "spawn_agent", input: { task_name: "stock", message: delegate } };
    return { namespace, name: "wait_agent", input: {} };
  },
};

/**
 * A model that Codex does not know gets plain function calls, and the earlier tools for sub-agents.
 * @type {import("../record.js").Agent}
 */
export const codexPlain = {
  ...codexWith(["--model", "scripted"]),
  mode: "plain",
  call({ run, delegate }, lastResult) {
    if (run) return { name: "exec_command", input: { cmd: run } };
    const namespace = "multi_agent_v1";
    if (delegate) return { namespace, name: "spawn_agent", input: { message: delegate } };
    return { namespace, name: "wait_agent", input: { targets: lastResult?.match(/[0-9a-f-]{36}/) } };
  },
};
