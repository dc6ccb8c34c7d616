// Each fake reads its flags, settings and variables as the real agent does. bench/agents runs the real ones.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT } from "../support/command.js";
import { recordingUpstream } from "../support/proxying.js";
import { workplace } from "../support/running.js";

const SECRET = /[\da-f]{48}/;

async function setUp(name, source) {
  const place = workplace();
  place.install(name, source);
  const { origin, seen } = await recordingUpstream();
  const server = {
    command: process.execPath,
    args: [join(ROOT, "dist/cli/main.js"), "mcp", "--project", place.project],
  };
  return { ...place, origin, seen, server, urls: () => seen.map(({ url }) => url) };
}

describe("Claude Code", () => {
  const CLAUDE = `
    const path = (flag) => args.findLast((arg) => arg.startsWith(flag + "=")).slice(flag.length + 1);
    const [settings, mcp] = ["--settings", "--mcp-config"].map((flag) => JSON.parse(fs.readFileSync(path(flag))));
    const call = (key, headers) => post(settings.env.ANTHROPIC_BASE_URL + "/v1/messages",
      { model: "claude-haiku-4-5", max_tokens: 99, messages: hello },
      { authorization: key, "x-claude-code-session-id": "s1", ...headers });
    await call("Bearer first");
    await call("Bearer refreshed", { "x-claude-code-agent-id": "a1" });
    report({ args, settings, mcp, mode: fs.statSync(path("--settings")).mode & 0o777 });`;

  const setting = (url) => ({ env: { ANTHROPIC_BASE_URL: url } });

  it("gets the gateway and the recall tool in private files, beside the user's own --settings", async () => {
    const { run, origin, server, listThreads, temporary, project } = await setUp("claude", CLAUDE);
    const own = { model: "haiku", env: { ANTHROPIC_BASE_URL: origin, A: "b" }, permissions: { allow: ["Read"] } };
    const args = ["--store", "sqlite:../threads.db", "--", "claude", "--settings", JSON.stringify(own), "Fix it."];
    const [said] = (await run(args)).said;
    expect(said).toMatchObject({
      mode: 0o600,
      args: [expect.stringMatching(/^--settings=/), expect.stringMatching(/^--mcp-config=/), "Fix it."],
      settings: {
        model: "haiku",
        env: { A: "b" },
        permissions: { allow: ["Read", "mcp__threadfold__recall_history"] },
      },
      mcp: {
        mcpServers: {
          threadfold: { ...server, env: { THREADFOLD_STORE: `sqlite:${join(project, "../threads.db")}` } },
        },
      },
    });
    expect([said.args.join(" ").match(SECRET), readdirSync(temporary)]).toEqual([null, []]);
    const [main, subagent] = await listThreads();
    expect([main.name, subagent.name, subagent.parent, main.project]).toEqual(["s1", "s1/a1", main.id, project]);
  });

  it.each([
    [[], [], "/shell"],
    [[".claude.json"], [], "/.claude.json"],
    [[".claude.json", ".claude/settings.json"], [], "/.claude/settings.json"],
    [[".claude/settings.json", "shop/.claude/settings.json"], ["-p"], "/shop/.claude/settings.json"],
    [["shop/.claude/settings.json", "shop/.claude/settings.local.json"], ["-p"], "/shop/.claude/settings.local.json"],
    [[".claude/settings.json", "shop/.claude/settings.json"], ["--setting-sources", "user"], "/.claude/settings.json"],
  ])("with a base URL in %j and the flags %j, goes on to %s", async (files, flags, start) => {
    const { run, write, home, origin, urls } = await setUp("claude", CLAUDE);
    for (const file of files) write(file, setting(`${origin}/${file}`));
    await run(["--", "claude", ...flags], { ANTHROPIC_BASE_URL: `${origin}/shell` });
    expect(urls()).toEqual(Array(2).fill(`${start}/v1/messages`));
    for (const file of files) expect(JSON.parse(readFileSync(join(home, file)))).toEqual(setting(`${origin}/${file}`));
  });

  it.each(["utf8", "utf16le"])("reads settings that Windows saved as %s with a byte-order mark", async (encoding) => {
    const { run, home, origin, urls } = await setUp("claude", CLAUDE);
    writeFileSync(join(home, ".claude.json"), `\ufeff${JSON.stringify(setting(`${origin}/file`))}\r\n`, encoding);
    await run(["claude"], { ANTHROPIC_BASE_URL: `${origin}/shell` });
    expect(urls()).toEqual(Array(2).fill("/file/v1/messages"));
  });

  it("takes a repository's base URL only once the folder is trusted", async () => {
    const { run, write, home, origin, seen } = await setUp("claude", CLAUDE);
    write("shop/.claude/settings.json", setting(origin));
    expect([(await run(["claude"])).stderr, seen]).toEqual([expect.stringMatching(/trust this folder/), []]);
    write(".claude.json", { projects: { [home]: { hasTrustDialogAccepted: true } } });
    expect([(await run(["claude"])).code, seen.length]).toEqual([0, 2]);
  });

  it("is not started with --settings that are nested too deeply", async () => {
    const { run, write, origin } = await setUp("claude", CLAUDE);
    write("shop/deep.json", `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`);
    const { said, stderr } = await run(["--", "claude", "--settings", "deep.json"], { ANTHROPIC_BASE_URL: origin });
    expect([said, stderr]).toEqual([[], expect.stringMatching(/--settings.* 200 levels/)]);
  });

  it.each([
    [
      "broken settings",
      '{\n"env": {"KEY": "hush",}\n}',
      {},
      /settings\.json cannot be read \(its syntax is wrong at line 2\)/,
    ],
    ["Bedrock with SigV4", "", { CLAUDE_CODE_USE_BEDROCK: "1" }, /AWS_BEARER_TOKEN_BEDROCK/],
    ["Vertex with no base URL", '{"env": {"CLAUDE_CODE_USE_VERTEX": 1}}', {}, /Set ANTHROPIC_VERTEX_BASE_URL/],
  ])("is not started with %s", async (_, settings, env, message) => {
    const { run, write, origin } = await setUp("claude", CLAUDE);
    write(".claude/settings.json", settings);
    const { code, said, stderr } = await run(["claude"], { ANTHROPIC_BASE_URL: origin, ...env });
    expect([code, said, stderr, stderr.includes("hush")]).toEqual([2, [], expect.stringMatching(message), false]);
  });

  it("is known after npx, whose own arguments stay first", async () => {
    const { run, origin } = await setUp("npx", CLAUDE);
    const { said } = await run(["--", "npx", "-y", "@anthropic-ai/claude-code@2", "-c"], {
      ANTHROPIC_BASE_URL: origin,
    });
    expect(said[0].args.map((arg) => arg.split("=")[0])).toEqual([
      "-y",
      "@anthropic-ai/claude-code@2",
      "--settings",
      "--mcp-config",
      "-c",
    ]);
  });
});

describe("Codex", () => {
  const CODEX = `
    if (args[0] === "login") return console.error("Logged in using " + (env.LOGIN ?? "an API key - sk-***"));
    const pairs = args.filter((_, at) => args[at - 1] === "-c").map((one) => one.split(/=(.*)/));
    const config = Object.fromEntries(pairs.map(([key, value]) => [key, /^["[]/.test(value) ? JSON.parse(value) : value]));
    const own = "model_providers.corp.";
    const headers = config[own + "base_url"]
      ? { "x-threadfold-secret": env[config[own + "env_http_headers.x-threadfold-secret"]] }
      : { "openai-project": env.OPENAI_PROJECT ?? "" };
    const base = config[own + "base_url"] ?? config.openai_base_url ?? env.CODEX_OSS_BASE_URL;
    await post(base + "/responses", { model: "gpt-5", input: hello }, { ...headers, "session-id": "s1", "thread-id": "s1" });
    report({ args, config, base, store: env.THREADFOLD_STORE });`;

  it.each([undefined, "proj_7"])(
    "has no secret on its command line, and the upstream gets the project %s",
    async (project) => {
      const { run, origin, seen, server, store, listThreads } = await setUp("codex", CODEX);
      const env = { OPENAI_BASE_URL: origin, OPENAI_PROJECT: project };
      const [said] = (await run(["--", "codex", "exec", "--", "-c"], env)).said;
      expect([said.args.join(" ").match(SECRET), said.args.slice(-3)]).toEqual([null, ["exec", "--", "-c"]]);
      expect([said.store, said.args.join(" ").includes(store)]).toEqual([`sqlite:${store}`, false]);
      expect(said.config).toMatchObject({
        "mcp_servers.threadfold.command": server.command,
        "mcp_servers.threadfold.args": server.args,
        "mcp_servers.threadfold.env_vars": ["THREADFOLD_STORE"],
        "mcp_servers.threadfold.tools.recall_history.approval_mode": "approve",
        "shell_environment_policy.set.OPENAI_PROJECT": project ?? "",
      });
      expect([seen[0].headers["openai-project"], JSON.stringify(seen[0].headers).match(SECRET)]).toEqual([
        project,
        null,
      ]);
      expect(await listThreads()).toMatchObject([{ name: "s1" }]);
    },
  );

  it("is not started with broken settings, and the error names the line", async () => {
    const { run, write, origin } = await setUp("codex", CODEX);
    write(".codex/config.toml", 'model = "gpt-5"\n\nkey = hush');
    const { code, stderr } = await run(["codex"], { OPENAI_BASE_URL: origin });
    expect([code, stderr, stderr.includes("hush")]).toEqual([
      2,
      expect.stringMatching(/config\.toml.* at line 3/),
      false,
    ]);
  });

  const CORP = '[model_providers.corp]\nname = "Corp"\nbase_url = "URL/corp/v3"';

  it.each([
    ["the variable", "", [], {}, "/shell"],
    ["its settings", 'openai_base_url = "URL/file"', [], {}, "/file"],
    ["a flag", 'openai_base_url = "URL/file"', ["exec", "--config=openai_base_url=URL/flag"], {}, "/flag"],
    ["its own provider", `model_provider = "corp"\n${CORP}`, [], {}, "/corp/v3"],
    ["a profile's provider", CORP, ["-p", "work"], {}, "/corp/v3"],
    ["a local server", "", ["--oss"], { CODEX_OSS_BASE_URL: "URL/local/v1" }, "/local/v1"],
    ["a ChatGPT login", 'chatgpt_base_url = "URL/backend-api/"', [], { LOGIN: "ChatGPT" }, "/backend-api/codex"],
    ["a key that overrides the login", "", ["exec"], { LOGIN: "ChatGPT", CODEX_API_KEY: "dummy" }, "/shell"],
  ])("goes on to the base URL of %s", async (_, config, args, env, start) => {
    const { run, write, origin, urls, listThreads } = await setUp("codex", CODEX);
    const fill = (value) => JSON.parse(JSON.stringify(value).replaceAll("URL/", `${origin}/`));
    write(".codex/config.toml", fill(config));
    write(".codex/work.config.toml", 'model_provider = "corp"');
    const [{ base }] = (await run(["--", "codex", ...fill(args)], fill({ OPENAI_BASE_URL: "URL/shell", ...env }))).said;
    expect([urls(), (await listThreads()).length]).toEqual([[`${start}/responses`], 1]);
    expect(base.endsWith("/backend-api/codex")).toBe(start === "/backend-api/codex");
  });

  it("is not started with a provider whose address is not known", async () => {
    const { run } = await setUp("codex", CODEX);
    const ended = await run(["--", "codex", "-c", "model_provider=amazon-bedrock"]);
    expect(ended).toMatchObject({ code: 2, said: [], stderr: expect.stringMatching(/"amazon-bedrock".*base_url/) });
  });
});

describe("pi", () => {
  const PI = `
    if (args[0] !== "--extension") return report(args);
    const [handlers, servers] = [{}, {}];
    globalThis.WebSocket = class {};
    const { default: extension } = await import(args[1]);
    const api = { on: (name, handler) => (handlers[name] = handler), registerMcpServer: (name, one) => (servers[name] = one) };
    for (const _ of ["start", "reload"]) extension(api);
    const model = { api: "anthropic-messages", compat: { supportsMessageThreads: true } };
    const headersFor = (session, isTurn) => {
      const headers = {};
      if (isTurn) handlers.context();
      handlers.before_provider_headers({ headers }, { model, sessionManager: { getSessionId: () => session } });
      return headers;
    };
    const body = { model: "gpt-4.1", messages: hello };
    await post(env.FIRST + "/v1/chat/completions?v=1", body, headersFor("s1", true));
    await fetch(new Request(env.SECOND + "/chat/completions", { method: "POST", body: JSON.stringify(body), headers: headersFor("s2", true) }));
    await post(env.FIRST + "/v1/chat/completions", body, headersFor("summary", false));
    await post(env.FIRST + "/tool/chat/completions", body);
    const opens = (headers) => { try { return Boolean(new WebSocket("ws://127.0.0.1:1", { headers })); } catch { return false; } };
    report({ servers, model, sockets: [opens(headersFor("s1", true)), opens({})] });`;

  it("sends each model's calls through the gateway to its own provider, under the session's thread", async () => {
    const [{ run, origin, urls, server, listThreads }, second] = [await setUp("pi", PI), await recordingUpstream()];
    const { said, stderr } = await run(["pi"], { FIRST: origin, SECOND: second.origin });
    expect(said).toMatchObject([
      {
        servers: { threadfold: { ...server, exposure: "direct" } },
        model: { compat: { supportsMessageThreads: false } },
        sockets: [false, true],
      },
    ]);
    expect(urls()).toEqual(["/v1/chat/completions?v=1", "/v1/chat/completions", "/tool/chat/completions"]);
    expect(Object.keys(second.seen[0].headers).filter((name) => name.includes("threadfold"))).toEqual([]);
    expect([(await listThreads()).map(({ name }) => name), /Fitted \d+/.exec(stderr)[0]]).toEqual([
      ["s1", "s2"],
      "Fitted 3",
    ]);
  });

  it("keeps a subcommand first, where it would otherwise be a prompt", async () => {
    const { run } = await setUp("pi", PI);
    expect((await run(["pi", "install", "npm:tools"])).said).toEqual([["install", "npm:tools"]]);
  });
});
