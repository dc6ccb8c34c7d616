// Claude Code's settings. Their `env` overrides the environment, so they may hold the base URL that it really uses.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ThreadfoldError } from "../../core/errors.js";
import { isObject, type JsonObject, objectOf, scalarText, tryParseJson } from "../../core/json.js";
import { quoted } from "../../core/text.js";
import { measure } from "../../core/values.js";
import type { Variables } from "../variables.js";
import type { LaunchContext } from "./agent.js";
import { listFoldersUp, readConfig } from "./read-config.js";
import { takeFlag } from "./take-flag.js";

const readJson = (path: string): JsonObject => readConfig(path, JSON.parse);

const variablesIn = ({ env }: JsonObject): Variables =>
  Object.fromEntries(Object.entries(objectOf(env)).map(([name, value]) => [name, scalarText(value)]));

/** The value of `--settings`, which is JSON or the path of a file. */
export function readGivenSettings(given: string | undefined): JsonObject {
  if (given === undefined) return {};
  const inline = tryParseJson(given);
  if (isObject(inline) || existsSync(given)) {
    const settings = isObject(inline) ? inline : readJson(given);
    // They are written out again, which would overflow the stack if they were nested deeply.
    measure(settings, "Claude Code's --settings");
    return settings;
  }
  const shown = given.includes("{") ? "its value" : quoted(given);
  throw new ThreadfoldError(
    "invalid_config",
    `Claude Code's --settings takes a file or JSON, and ${shown} is neither.`,
  );
}

/** A folder's settings may come with a stranger's repository, so they get the user's key only once the user trusts it. */
function checkTrust(path: string, { args, folder }: LaunchContext, { projects }: JsonObject): void {
  const isTrusted = (one: string) => objectOf(objectOf(projects)[one.replaceAll("\\", "/")]).hasTrustDialogAccepted;
  // Claude Code itself skips the trust prompt in print mode.
  if (args.includes("-p") || args.includes("--print") || listFoldersUp(folder).some(isTrusted)) return;
  throw new ThreadfoldError(
    "invalid_config",
    `${path} sets a base URL, and you have not told Claude Code to trust this folder. If you do trust it, run claude here once without threadfold, and accept its trust prompt.`,
  );
}

/** The environment as Claude Code would have it, once it has applied each of its settings in turn. */
export function readClaudeVariables(context: LaunchContext, given: JsonObject): Variables {
  const { args, env, folder } = context;
  const state = readJson(join(env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json"));
  const userFile = resolve(env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json");
  const repository = listFoldersUp(folder).find((one) => existsSync(join(one, ".git"))) ?? folder;
  const files = [
    ["user", userFile],
    ["project", join(folder, ".claude", "settings.json")],
    ["local", join(folder, ".claude", "settings.local.json")],
    ["local", join(repository, ".claude", "settings.local.json")],
  ] as const;
  const sources = takeFlag(args, ["--setting-sources"]).values.at(-1)?.split(",");
  const layers = files
    .filter(([source]) => sources?.some((one) => one.trim() === source) ?? true)
    .map(([, path]) => {
      const variables = variablesIn(readJson(path));
      const setsUrl = Object.keys(variables).some((name) => /^ANTHROPIC_(\w+_)?BASE_URL$/.test(name));
      if (setsUrl && path !== userFile) checkTrust(path, context, state);
      return variables;
    });
  return Object.assign({}, env, variablesIn(state), ...layers, variablesIn(given));
}
