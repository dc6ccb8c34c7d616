// The part of Codex's configuration that says where its calls go: https://developers.openai.com/codex/config-reference.
import { homedir } from "node:os";
import { join } from "node:path";
import { parse } from "smol-toml";
import { objectOf, stringOf } from "../../core/json.js";
import type { LaunchContext } from "./agent.js";
import { readConfig } from "./read-config.js";
import { takeFlag } from "./take-flag.js";

export const CONFIG_FLAG = ["-c", "--config"];

const SYSTEM_FILE = "/etc/codex/config.toml";

/** Returns the text at a dotted key. */
export type CodexConfig = (key: string) => string | undefined;

/** Codex takes a value that is not TOML for a string. */
function parseOverride(override: string): unknown {
  const [key = "", ...value] = override.split("=");
  const text = value.join("=").trim();
  const nest = (inner: unknown) => key.split(".").reduceRight((all, name) => ({ [name.trim()]: all }), inner);
  try {
    return nest(parse(`value = ${text}`).value);
  } catch {
    return nest(text.replace(/^["']|["']$/g, ""));
  }
}

const lookUp = (layer: unknown, key: string): unknown =>
  key.split(".").reduce((inner, name) => objectOf(inner)[name], layer);

/** A repository's own `.codex` folder is not read, so that it cannot choose where the user's key goes. */
export function readCodexConfig({ args, env }: LaunchContext): CodexConfig {
  const home = env.CODEX_HOME || join(homedir(), ".codex");
  const profile = takeFlag(args, ["-p", "--profile"]).values.at(-1);
  const userFiles = ["config.toml", ...(profile ? [`${profile}.config.toml`] : [])].map((name) => join(home, name));
  const layers = [
    ...[SYSTEM_FILE, ...(args.includes("--ignore-user-config") ? [] : userFiles)].map((path) =>
      readConfig(path, (text) => JSON.parse(JSON.stringify(parse(text)))),
    ),
    ...takeFlag(args, CONFIG_FLAG).values.map(parseOverride),
  ];
  return (key) => layers.map((layer) => stringOf(lookUp(layer, key))).findLast(Boolean);
}
