// Claude Code's side of a gateway is described at https://code.claude.com/docs/en/llm-gateway-protocol.
import { ThreadfoldError } from "../../core/errors.js";
import { listOf, objectOf } from "../../core/json.js";
import { parseBaseUrl } from "../base-url.js";
import { bypassHttpProxy } from "../http-proxy.js";
import type { Variables } from "../variables.js";
import { type Agent, SERVER_NAME } from "./agent.js";
import { readClaudeVariables, readGivenSettings } from "./claude-settings.js";
import { takeFlag } from "./take-flag.js";

const RECALL_TOOL = `mcp__${SERVER_NAME}__recall_history`;

const isOn = (value = ""): boolean => /^(1|true|yes|on)$/i.test(value.trim());

/** The variable that holds the provider's base URL, and the URL that applies when it is unset, if that is known. */
function findProvider(env: Variables): { variable: string; byDefault?: string } {
  if (isOn(env.CLAUDE_CODE_USE_VERTEX)) return { variable: "ANTHROPIC_VERTEX_BASE_URL" };
  if (isOn(env.CLAUDE_CODE_USE_FOUNDRY)) return { variable: "ANTHROPIC_FOUNDRY_BASE_URL" };
  if (!isOn(env.CLAUDE_CODE_USE_BEDROCK))
    return { variable: "ANTHROPIC_BASE_URL", byDefault: "https://api.anthropic.com" };
  if (!env.AWS_BEARER_TOKEN_BEDROCK && !isOn(env.CLAUDE_CODE_SKIP_BEDROCK_AUTH))
    throw new ThreadfoldError(
      "invalid_config",
      "Claude Code would sign its calls to Bedrock with SigV4, so threadfold could not change them. Put a Bedrock API key in AWS_BEARER_TOKEN_BEDROCK.",
    );
  const { AWS_REGION: region = "" } = env;
  const byDefault = /^[a-z\d-]+$/.test(region) ? `https://bedrock-runtime.${region}.amazonaws.com` : undefined;
  return { variable: "ANTHROPIC_BEDROCK_BASE_URL", byDefault };
}

export const claudeCode: Agent = {
  title: "Claude Code",
  prepare(context) {
    const { gateway, recall, writePrivateFile } = context;
    // Only the last --settings counts, so the user's own go into ours.
    const { values, rest } = takeFlag(context.args, ["--settings"]);
    const given = readGivenSettings(values.at(-1));
    const variables = readClaudeVariables(context, given);
    const { variable, byDefault } = findProvider(variables);
    const baseUrl = variables[variable] || byDefault;
    if (!baseUrl)
      throw new ThreadfoldError(
        "invalid_config",
        `The base URL of Claude Code's provider is not known, so its calls cannot be forwarded. Set ${variable}.`,
      );
    const upstream = parseBaseUrl(baseUrl, variable);

    // With hint headers on, Claude Code marks the calls that are not part of the conversation.
    const env = { [variable]: gateway.openRoute(upstream).secretUrl, CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1" };
    const permissions = objectOf(given.permissions);
    const settings = {
      ...given,
      env: { ...objectOf(given.env), ...env, ...bypassHttpProxy(variables) },
      permissions: { ...permissions, allow: [...listOf(permissions.allow), RECALL_TOOL] },
    };
    // The digest mentions the tool only if the request defines it, so Claude Code must not defer loading it.
    const servers = { mcpServers: recall ? { [SERVER_NAME]: { ...recall, alwaysLoad: true } } : {} };
    // Without the "=", --mcp-config would take the user's prompt for another file.
    const flags = [
      `--settings=${writePrivateFile("settings.json", JSON.stringify(settings))}`,
      `--mcp-config=${writePrivateFile("mcp.json", JSON.stringify(servers))}`,
    ];
    return { args: [...flags, ...rest], env, upstream };
  },
};
