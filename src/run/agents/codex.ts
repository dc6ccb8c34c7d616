// Codex takes a base URL only on its command line, which other users can read. So the secret goes in a header instead.
import spawn from "cross-spawn";
import { ThreadfoldError } from "../../core/errors.js";
import { quoted } from "../../core/text.js";
import { parseBaseUrl } from "../base-url.js";
import { SECRET_HEADER } from "../headers.js";
import { type Agent, type Launch, type LaunchContext, type RecallServer, SERVER_NAME } from "./agent.js";
import { CONFIG_FLAG, type CodexConfig, readCodexConfig } from "./codex-config.js";
import { takeFlag } from "./take-flag.js";

const SECRET_VARIABLE = "THREADFOLD_RUN_SECRET";

/** Codex uses the features of ChatGPT's back end only under a base URL that ends like this. */
const CHATGPT_PATH = "/backend-api/codex";

const LOCAL_PORTS: Readonly<Record<string, number>> = { ollama: 11_434, lmstudio: 1234 };

/** Only values that are written the same way in JSON and TOML. */
type Overrides = Readonly<Record<string, string | boolean | readonly string[]>>;

type Redirection = Omit<Launch, "args"> & { readonly overrides: Overrides };

/** Runs `codex login status`, because the login may be in the system's keyring. */
function usesChatGpt({ launcher: [command, ...args], args: own, env, warn }: LaunchContext): boolean {
  if (env.CODEX_API_KEY && own.some((arg) => ["exec", "e", "review"].includes(arg))) return false;
  const { status, stdout, stderr } = spawn.sync(command, [...args, "login", "status"], { encoding: "utf8" });
  if (status !== 0)
    warn(
      "Codex was not logged in at the start, so threadfold assumed an API key. If you have since logged in with ChatGPT, start threadfold run again.",
    );
  return /^Logged in using (?!an API key)/m.test(`${stdout}\n${stderr}`);
}

function findOpenAiUrl(context: LaunchContext, config: CodexConfig): URL {
  const configured = config("openai_base_url");
  if (configured) return parseBaseUrl(configured, "Codex's openai_base_url");
  // OPENAI_BASE_URL may be meant for other programs, so it is never sent the token of a ChatGPT login.
  if (!usesChatGpt(context))
    return parseBaseUrl(context.env.OPENAI_BASE_URL || "https://api.openai.com/v1", "OPENAI_BASE_URL");
  const { origin } = parseBaseUrl(config("chatgpt_base_url") ?? "https://chatgpt.com", "Codex's chatgpt_base_url");
  return new URL(CHATGPT_PATH, origin);
}

function openRoute({ gateway }: LaunchContext, upstream: URL): string {
  const path = upstream.pathname.replace(/\/$/, "");
  if (!path.endsWith(CHATGPT_PATH)) return gateway.openRoute(upstream).publicUrl;
  const start = Object.assign(new URL(upstream), { pathname: path.slice(0, -CHATGPT_PATH.length) });
  return gateway.openRoute(start).publicUrl + CHATGPT_PATH;
}

/**
 * Codex's built-in provider accepts no extra headers, and under a custom provider Codex would not list the user's
 * sessions. It does send OPENAI_PROJECT as a header, so the secret is prefixed to that value. The gateway strips the
 * secret, and the commands that Codex runs see the user's original value.
 */
function redirectOpenAi(context: LaunchContext, config: CodexConfig): Redirection {
  const upstream = findOpenAiUrl(context, config);
  const { OPENAI_PROJECT: project = "" } = context.env;
  const forCommands = "shell_environment_policy.set.OPENAI_PROJECT";
  return {
    upstream,
    env: { OPENAI_PROJECT: context.gateway.secret + project },
    overrides: { openai_base_url: openRoute(context, upstream), [forCommands]: config(forCommands) ?? project },
  };
}

function redirectLocal({ env, gateway }: LaunchContext, port: number): Redirection {
  const baseUrl = env.CODEX_OSS_BASE_URL || `http://localhost:${env.CODEX_OSS_PORT || port}/v1`;
  const upstream = parseBaseUrl(baseUrl, "CODEX_OSS_BASE_URL");
  // Codex takes the /v1 off again, to reach Ollama's own routes.
  const [, start = "", version = ""] = /^(.*?)(\/v1)?\/?$/.exec(upstream.href) ?? [];
  return {
    upstream,
    env: { CODEX_OSS_BASE_URL: gateway.openRoute(new URL(start)).secretUrl + version },
    overrides: {},
  };
}

function redirect(context: LaunchContext): Redirection {
  const config = readCodexConfig(context);
  const id = context.args.includes("--oss")
    ? (takeFlag(context.args, ["--local-provider"]).values.at(-1) ?? config("oss_provider") ?? "ollama")
    : (config("model_provider") ?? "openai");
  if (id === "openai") return redirectOpenAi(context, config);
  const port = Object.hasOwn(LOCAL_PORTS, id) ? LOCAL_PORTS[id] : undefined;
  if (port) return redirectLocal(context, port);
  const provider = `model_providers.${id}`;
  const baseUrl = config(`${provider}.base_url`);
  if (!baseUrl)
    throw new ThreadfoldError(
      "invalid_config",
      `Codex's model_provider ${quoted(id)} has no known address, so its calls cannot be forwarded. Give it a base_url in config.toml.`,
    );
  const upstream = parseBaseUrl(baseUrl, `The base_url of Codex's provider ${quoted(id)}`);
  const overrides = {
    [`${provider}.base_url`]: openRoute(context, upstream),
    [`${provider}.env_http_headers.${SECRET_HEADER}`]: SECRET_VARIABLE,
  };
  return { upstream, env: { [SECRET_VARIABLE]: context.gateway.secret }, overrides };
}

const registerServer = ({ command, args, env }: RecallServer): Overrides => ({
  [`mcp_servers.${SERVER_NAME}.command`]: command,
  [`mcp_servers.${SERVER_NAME}.args`]: args,
  [`mcp_servers.${SERVER_NAME}.env_vars`]: Object.keys(env),
  [`mcp_servers.${SERVER_NAME}.tools.recall_history.approval_mode`]: "approve",
});

/** The last override of a key wins, and the user's may be a whole table. So ours go after all of theirs. */
function addOverrides(args: readonly string[], overrides: Overrides): string[] {
  const { values, rest } = takeFlag(args, CONFIG_FLAG);
  const ours = Object.entries(overrides).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return [...[...values, ...ours].flatMap((override) => ["-c", override]), ...rest];
}

export const codex: Agent = {
  title: "Codex",
  // As measured by bench/agents, on its default model.
  compactsAt: 245_000,
  prepare(context) {
    const { overrides, env, upstream } = redirect(context);
    const { args, recall } = context;
    const all = { ...overrides, ...(recall && registerServer(recall)) };
    return { args: addOverrides(args, all), env: { ...env, ...recall?.env }, upstream };
  },
};
