import { parse } from "node:path";
import type { Agent, LaunchContext } from "./agent.js";
import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { otherProgram } from "./other-program.js";
import { pi } from "./pi.js";

const AGENTS = [
  { agent: claudeCode, name: "claude", npm: /^@anthropic-ai\/claude-code(@|$)/ },
  { agent: codex, name: "codex", npm: /^@openai\/codex(@|$)/ },
  { agent: pi, name: "pi", npm: /^@(earendil-works|mariozechner)\/pi-coding-agent(@|$)/ },
];

const PACKAGE_RUNNERS = ["npx", "bunx", "pnpx", "pnpm", "yarn"];

interface FoundAgent extends Pick<LaunchContext, "launcher" | "args"> {
  readonly agent: Agent;
  /** The command's name, without its folder or extension. */
  readonly name: string;
}

/** Knows an agent by its command's name, or by its package's name after `npx` and the like. */
export function findAgent(command: string, args: readonly string[]): FoundAgent {
  const { name } = parse(command);
  for (const known of AGENTS) {
    const at = PACKAGE_RUNNERS.includes(name)
      ? args.findIndex((arg) => arg === known.name || known.npm.test(arg)) + 1
      : 0;
    if (at > 0 || name === known.name)
      return { agent: known.agent, name: known.name, launcher: [command, ...args.slice(0, at)], args: args.slice(at) };
  }
  return { agent: otherProgram(name), name, launcher: [command], args };
}
