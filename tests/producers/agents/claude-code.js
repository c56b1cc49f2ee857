// Runs the Claude Code program that comes with the Agent SDK.
import path from "node:path";
import { packageFolder } from "../install.js";
import { messages } from "../servers/messages.js";

const program = path.join(
  packageFolder(`@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}`),
  "claude",
);

/** @type {import("../record.js").Agent} */
export const claudeCode = {
  name: "claude-code",
  protocol: messages,
  sessions: ".claude/projects",
  homeFiles: {},

  command: (url, prompt, resume) => ({
    program,
    args: [
      ...["-p", prompt, "--output-format", "stream-json", "--verbose"],
      ...(resume ? ["--continue"] : []),
      // Any other command needs approval, which nobody is there to give.
      ...["--permission-mode", "default", "--allowedTools", "Bash(cat *)", "Bash(sh *)"],
    ],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "placeholder",
      CLAUDE_CODE_MAX_RETRIES: "1",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_TELEMETRY: "1",
    },
  }),

  call({ run, delegate, background = false }) {
    if (run) return { name: "Bash", input: { command: run } };
    return { name: "Agent", input: { description: "Read the stock", prompt: delegate, run_in_background: background } };
  },
};
