import { parseBaseUrl } from "../base-url.js";
import type { Variables } from "../variables.js";
import type { Agent } from "./agent.js";

/** For each variable to override: the variable that currently supplies its base URL, and that URL. */
function listBaseUrls(env: Variables): (readonly [variable: string, source: string, url: string])[] {
  const read = (variables: readonly string[], byDefault: string) =>
    variables.map((variable) => {
      const source = [variable, ...variables].find((name) => env[name]) ?? variable;
      return [variable, source, env[source] || byDefault] as const;
    });
  // Azure's client prefers OPENAI_BASE_URL to its own variable, so a new one would send Azure's key to OpenAI.
  const isAzureOnly = env.AZURE_OPENAI_ENDPOINT && !env.OPENAI_BASE_URL;
  return [
    ...(env.AZURE_OPENAI_ENDPOINT ? read(["AZURE_OPENAI_ENDPOINT"], "") : []),
    ...(isAzureOnly ? [] : read(["OPENAI_BASE_URL", "OPENAI_API_BASE"], "https://api.openai.com/v1")),
    ...read(["ANTHROPIC_BASE_URL"], "https://api.anthropic.com"),
    ...read(["GOOGLE_GEMINI_BASE_URL"], "https://generativelanguage.googleapis.com"),
  ];
}

/** A program that is not known gets a base URL for each provider that it might call. */
export const otherProgram = (title: string): Agent => ({
  title,
  prepare({ args, env, gateway }) {
    const entries = listBaseUrls(env).map(([variable, source, url]) => [
      variable,
      gateway.openRoute(parseBaseUrl(url, source)).secretUrl,
    ]);
    return { args, env: Object.fromEntries(entries) };
  },
});
