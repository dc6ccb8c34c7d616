import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { describeRun } from "../../src/cli/describe-run.ts";
import { ROOT, threadfold } from "../support/command.js";
import { modelServer } from "../support/model-server.js";
import { recordingUpstream } from "../support/proxying.js";
import { workplace } from "../support/running.js";
import { prose } from "../support/texts.js";
import { chat } from "../support/threads.js";

const ASK = `report(await post(env.OPENAI_BASE_URL + "/chat/completions", { model: "gpt-4.1", messages: hello }));`;

/** A program that sends `history` turn by turn, from the turn `from` on. */
function converse(place, history, { model = "gpt-4.1", from = 1 } = {}) {
  place.write("shop/history.json", history);
  place.install(
    "agent",
    `const all = JSON.parse(fs.readFileSync("history.json"));
    for (let end = ${from}; end <= all.length; end++)
      if (all[end - 1].role === "user")
        await post(env.OPENAI_BASE_URL + "/chat/completions", { model: "${model}", messages: all.slice(0, end) });
    console.error("The agent is done.");`,
  );
}

const answering = (options) => modelServer(() => ({ say: "Yes." }), options);
const longChat = (turns, words) =>
  chat(Array.from({ length: turns }, (_, at) => ({ [at % 2 ? "say" : "user"]: prose(words, at) })));

describe("a program that is not known", () => {
  it("is not started with a budget that lacks its k", async () => {
    const place = workplace();
    place.install("agent", 'console.error("Started.");');
    const { code, stderr } = await place.run(["--budget", "80", "--", "agent"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("Did you mean 80k?")]);
    expect(stderr).not.toContain("Started.");
  });

  it("reaches each provider through the base URL that was set, and is stored in the folder's project", async () => {
    const [place, { origin, seen }] = [workplace(), await recordingUpstream()];
    place.install(
      "agent",
      `${ASK}
      await post(env.OPENAI_API_BASE + "/responses", { model: "gpt-4.1", input: hello }, { authorization: "Bearer b" });
      await post(env.ANTHROPIC_BASE_URL + "/v1/messages?beta=true", { model: "claude-haiku-4-5", max_tokens: 9, messages: hello });
      await post(env.GOOGLE_GEMINI_BASE_URL + "/v1beta/models/gemini-2.5-pro:generateContent", { contents: [{ role: "user", parts: [{ text: "Hi." }] }] });
      report(args);`,
    );
    const { code, said, stderr } = await place.run(["--", "agent", "--budget", "two words"], {
      OPENAI_BASE_URL: `${origin}/api/v3/`,
      ANTHROPIC_BASE_URL: `${origin}/claude`,
      GOOGLE_GEMINI_BASE_URL: origin,
    });
    expect([code, said]).toEqual([0, [200, ["--budget", "two words"]]]);
    expect(seen.map(({ url }) => url)).toEqual([
      "/api/v3/chat/completions",
      "/api/v3/responses",
      "/claude/v1/messages?beta=true",
      "/v1beta/models/gemini-2.5-pro:generateContent",
    ]);
    const threads = await place.listThreads();
    expect(threads).toMatchObject([{ name: expect.stringMatching(/^agent-\d{8}-\d{6}-\d+$/), project: place.project }]);
    expect(stderr).toContain("Fitted 4 calls.");
    const [, id] = /threadfold inspect (\S+) --open\n$/.exec(stderr);
    expect((await threadfold(["inspect", id, "--store", `sqlite:${place.store}`])).code).toBe(0);
  });

  it("does not turn Azure's client towards OpenAI", async () => {
    const [place, { origin, seen }] = [workplace(), await recordingUpstream()];
    place.install(
      "agent",
      `if (env.OPENAI_BASE_URL) process.exit(9);
      const { AzureOpenAI } = require(${JSON.stringify(join(ROOT, "node_modules/openai"))});
      await new AzureOpenAI({ apiKey: "dummy", apiVersion: "1" }).chat.completions.create({ model: "gpt-4.1", messages: hello });`,
    );
    const { code } = await place.run(["agent"], { AZURE_OPENAI_ENDPOINT: origin });
    expect([code, seen.map(({ url }) => url)]).toEqual([
      0,
      ["/openai/deployments/gpt-4.1/chat/completions?api-version=1"],
    ]);
    expect(await place.listThreads()).toHaveLength(1);
  });

  it("gets a new thread for each run", async () => {
    const [place, { origin }] = [workplace(), await recordingUpstream()];
    place.install("agent", ASK);
    await Promise.all([1, 2].map(() => place.run(["agent"], { OPENAI_BASE_URL: origin })));
    expect(await place.listThreads()).toHaveLength(2);
  });

  it("is the only one served: a request without the secret is refused, and reaches nothing", async () => {
    const [place, { origin, seen }] = [workplace(), await recordingUpstream()];
    place.install(
      "agent",
      `const { origin } = new URL(env.OPENAI_BASE_URL);
      for (const start of ["", "/-/0", "/guess/0", "/threads/work", "/-/any"])
        report(await post(origin + start + "/chat/completions", { model: "gpt-4.1", messages: hello }, { "x-threadfold-upstream": "${origin}" }));`,
    );
    const { said } = await place.run(["agent"], { OPENAI_BASE_URL: origin });
    expect([said, seen, await place.listThreads()]).toEqual([Array(5).fill(403), [], []]);
  });

  it("goes through the user's HTTP proxy, but not on its way to the gateway", async () => {
    const [place, { origin, seen }, tunnels] = [workplace(), await recordingUpstream(), []];
    const httpProxy = createServer().on("connect", ({ url }, socket) => {
      tunnels.push(url);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket
        .on("error", () => {})
        .pipe(connect(new URL(origin).port, "127.0.0.1").on("error", () => {}))
        .pipe(socket);
    });
    await once(httpProxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => httpProxy.close());
    place.install("agent", `${ASK} report(env.NO_PROXY);`);
    const { said } = await place.run(["agent"], {
      OPENAI_BASE_URL: "http://models.invalid:81/v1",
      HTTP_PROXY: `http://127.0.0.1:${httpProxy.address().port}`,
      NO_PROXY: "intranet",
    });
    expect([said, tunnels, seen.length]).toEqual([[200, "intranet,127.0.0.1"], ["models.invalid:81"], 1]);
  });
});

describe("the process", () => {
  it("has the agent's stdin and exit code", async () => {
    const place = workplace();
    place.install("agent", `report(fs.readFileSync(0, "utf8")); process.exit(7);`);
    const { child, ended } = place.start(["agent"]);
    child.stdin.end("piped");
    expect(await ended).toMatchObject({ code: 7, said: ["piped"], stderr: expect.stringContaining("No model call") });
  });

  it.each(["SIGINT", "SIGTERM", "SIGKILL"])("dies of %s if the agent did, once it has reported", async (signal) => {
    const [place, { origin }] = [workplace(), await recordingUpstream()];
    place.install("agent", `${ASK} process.kill(process.pid, "${signal}");`);
    const ended = await place.run(["agent"], { OPENAI_BASE_URL: origin });
    expect(ended).toMatchObject({ code: null, signal, stderr: expect.stringContaining("Fitted 1 call.") });
  });

  it.each([
    ["it", (pid) => pid],
    ["its group", (pid) => -pid],
  ])("passes on a signal to %s once, and goes on serving an agent that handles it", async (_, target) => {
    const [place, { origin }] = [workplace(), await recordingUpstream()];
    place.install(
      "agent",
      `let count = 0;
      process.on("SIGINT", async () => { count++; ${ASK} });
      process.on("SIGTERM", () => { report(count); process.exit(3); });
      process.stdin.resume();
      report("ready");`,
    );
    const { child, ended } = place.start(["agent"], { OPENAI_BASE_URL: origin });
    for (const signal of ["SIGINT", "SIGTERM"]) {
      await once(child.stdout, "data");
      process.kill(target(child.pid), signal);
    }
    expect(await ended).toMatchObject({ code: 3, said: ["ready", 200, 1] });
  });

  it.each([
    ["a missing command", ["nowhere"], {}, 1, /The command "nowhere" was not found\. Install it/],
    ["a file that cannot be executed", ["./notes.txt"], {}, 1, /may be executed/],
    ["no command", [], {}, 2, /threadfold run -- claude/],
    ["the agent's flag before --", ["agent", "--continue"], {}, 2, /flags go after --/],
    ["a bad store", ["--store", "mysql://x", "agent"], {}, 2, /known scheme/],
    ["half a summarizer", ["--summarizer-model", "m", "agent"], {}, 2, /needs both/],
    ["a bad base URL", ["--store", "memory:", "agent"], { OPENAI_BASE_URL: "h?key=hush" }, 2, /OPENAI_BASE_URL must/],
  ])("starts nothing, given %s", async (_, args, env, code, message) => {
    const place = workplace();
    place.install("agent", `report("started");`);
    place.write("shop/notes.txt", "Not a program.");
    const ended = await place.run(args, env);
    expect(ended).toMatchObject({ code, said: [], stderr: expect.stringMatching(message) });
    expect([existsSync(place.store), ended.stderr.includes("hush")]).toEqual([false, false]);
  });
});

describe("the report", () => {
  it("holds warnings until the agent has ended", async () => {
    const [place, { origin }] = [workplace(), await recordingUpstream()];
    place.install(
      "agent",
      `await post(env.OPENAI_BASE_URL + "/completions", {}); console.error("The agent is done.");`,
    );
    const { stderr } = await place.run(["agent"], { OPENAI_BASE_URL: origin });
    expect(stderr).toMatch(/^threadfold: Running agent with a budget of 80,000.*\nThe agent is done\.\n.*unfitted/);
  });

  it.each([
    ["a saving", {}, [], /Saved about \$0\.\d+ \(\d+%\)/],
    ["an unknown price", { model: "house-7b" }, [], /Saved about \d+% .* The price of house-7b is not known/],
    ["a loss, at prices that were given", {}, ["--prices", "10,0.01"], /Lost about \$0\.\d+ .*\nEach cut rewrites/],
  ])("tells of %s", async (_, options, flags, message) => {
    const [place, { baseURL, requests }] = [workplace(), await answering()];
    converse(place, longChat(121, 100), options);
    const { stderr } = await place.run(["--budget", "3k", ...flags, "agent"], { OPENAI_BASE_URL: baseURL });
    const sent = requests.reduce((total, { tokens }) => total + tokens, 0);
    expect(stderr).toContain(`Sent ${sent.toLocaleString("en-US")} input tokens in place of about`);
    expect(stderr).toMatch(message);
  });

  it("does not repeat a store's password", () => {
    const total = { tokens: 9, price: 1 };
    const call = { thread: "it's@ab", budget: 1, compactions: 0 };
    const text = describeRun([call], { sent: total, uncut: total, unpriced: [] }, "redis://:hush@db");
    expect(text).toMatch(/inspect 'it'\\''s@ab' --open --store URL$/);
  });
});

describe("with no budget", () => {
  it.each([
    ["keeps to the usual one", "gpt-4.1", 10, 80_000],
    ["makes room beside a large prompt", "gpt-4.1", 75_000, 140_000],
    ["keeps within a small window", "gpt-4", 10, 6144],
  ])("%s", async (_, model, promptWords, budget) => {
    const [place, { baseURL, requests, refused }] = [workplace(), await answering()];
    const history = [{ role: "system", content: prose(promptWords) }, ...longChat(101, 900)];
    converse(place, history, { model, from: history.length });
    const { stderr } = await place.run(["agent"], { OPENAI_BASE_URL: baseURL });
    expect([refused, requests[0].tokens <= budget]).toEqual([[], true]);
    expect(stderr).toMatch(new RegExp(` ${budget.toLocaleString("en-US")}\nSent`));
  });
});

it("makes summaries when it is given a summarizer", async () => {
  const [place, { baseURL }] = [workplace(), await answering()];
  const summarizer = await modelServer(() => ({ say: "They talked of rivers and lanterns." }));
  converse(place, longChat(81, 100));
  const flags = ["--budget", "4k", "--summarizer-url", summarizer.baseURL, "--summarizer-model", "gpt-4.1-mini"];
  const { stderr } = await place.run([...flags, "agent"], { OPENAI_BASE_URL: baseURL });
  expect([summarizer.requests.length > 0, stderr.includes("warning")]).toEqual([true, false]);
});
