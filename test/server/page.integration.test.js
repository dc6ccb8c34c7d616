import { chmodSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { assessQuality, inspect } from "../../src/insight/index.ts";
import { createSnapshot } from "../../src/snapshots/index.ts";
import { MARKUP, region, search, served, shows, useBrowser } from "../support/browser.js";
import { file, folder, threadfold } from "../support/command.js";
import { listen } from "../support/model-server.js";
import { CHROMIUM, until } from "../support/servers.js";
import { send, serving, started } from "../support/serving.js";
import { chatter, png, prose } from "../support/texts.js";
import { chat, reply, user } from "../support/threads.js";

/** With these, the address goes to the program in BROWSER. */
const NO_DESKTOP = { DISPLAY: "", WAYLAND_DISPLAY: "", XDG_CURRENT_DESKTOP: "X-Generic" };

/** 125 turns, and then an output that is too large. It gives the report of each request. */
async function work(memory) {
  const thread = await memory.createThread({ id: "work", project: "shop", budget: 4000, body: { model: "gpt-4.1" } });
  const calls = [{ id: "c1", name: "read", input: {}, output: `${prose(4000)}\nthe needle\n${prose(4000, 1)}` }];
  const history = chat([
    { user: "The refund id is RF-7731." },
    { say: "Noted." },
    ...chatter(124),
    { user: "Read it." },
    { calls },
  ]);
  const reports = [];
  for (const message of history) {
    await thread.append(message);
    if (message.role !== "assistant") reports.push((await thread.context()).report);
  }
  return { thread, reports };
}

describe("the page's data", () => {
  it("has each request as it was sent, and the same standings as inspect", async () => {
    const { api, filled } = await served(work);
    const { requests, compactions, cost } = await api("requests", { id: "work" });
    expect(requests.map(({ tokens }) => tokens)).toEqual(filled.reports.map(({ tokensAfter }) => tokensAfter));
    expect(requests.map(({ tokensUncut }) => tokensUncut)).toEqual(
      filled.reports.map(({ tokensBefore }) => tokensBefore),
    );
    expect(compactions).toHaveLength(filled.reports.at(-1).compactions);
    // gpt-4.1 costs $2 for a million tokens, and a quarter of that from the cache. The last has had no reply.
    const sent = requests
      .slice(0, -1)
      .reduce((sum, { tokens, cachedTokens }) => sum + 2 * tokens - 1.5 * cachedTokens, 0);
    expect(cost.sent).toBeCloseTo(sent / 1e6, 6);
    expect(cost.uncut).toBeGreaterThan(cost.sent);

    const { messages } = await inspect(filled.thread);
    for (const some of [messages.slice(0, 100), messages.slice(100, 200), messages.slice(200)])
      expect(await api("standings", { id: "work", seqs: some.map(({ seq }) => seq) })).toMatchObject(
        some.map(({ role: _, ...rest }) => rest),
      );
  });

  it("charts only the latest requests of a long thread, and passes over abandoned messages", async () => {
    const { api, filled } = await served(async (memory) => {
      const thread = await memory.createThread({ id: "long", budget: 2000 });
      await thread.append(Array.from({ length: 4001 }, (_, at) => (at % 2 ? reply : user)(`Message ${at + 1}.`)));
      await thread.context();
      await thread.rewind(3900, { append: user("Again.") });
      return (await thread.context()).report;
    });
    const { requests, isWhole } = await api("requests", { id: "long" });
    expect(isWhole).toBe(false);
    expect(requests[0].seq).toBeGreaterThan(800);
    expect(requests.slice(-2)).toMatchObject([{ seq: 3899 }, { seq: 4002, tokens: filled.tokensAfter }]);
    expect(await api("log", { id: "long" })).toMatchObject({ page: 40, rows: [{ seq: 4002, excerpt: "Again." }] });
    expect((await api("trends", { id: "long" })).metrics[0].values).toHaveLength(10);
  });

  it("writes nothing, and takes nothing but GET", async () => {
    const { url, token, api, filled } = await served(async (memory) => {
      const thread = await memory.createThread({ id: "due", budget: 1000 });
      await thread.append(chat(chatter(30)));
      return thread;
    });
    for (const route of ["summary", "requests", "trends", "context", "request", "raw", "changes", "branches"])
      expect(await api(route, { id: "due" })).not.toHaveProperty("error");
    expect(await api("trace", { id: "due", seq: 3, reply: 60 })).toMatchObject({ state: "folded" });
    expect((await inspect(filled)).compactions.map(({ at }) => at).filter(Boolean)).toEqual([]);
    expect((await send(url, `/_threadfold/api/threads?token=${token}`, { method: "DELETE" })).status).toBe(404);
    expect((await api("log", { id: "due", page: "x" })).error.message).toMatch(/page must be a whole number/);
  });
});

describe.skipIf(!CHROMIUM)("in a browser", () => {
  const { visit, newContext } = useBrowser();

  it("goes from the list to a thread's figures", async () => {
    const { link, filled } = await served(async (memory) => {
      await memory.createThread({ id: "blank", project: "lab" });
      return work(memory);
    });
    const { health } = await assessQuality(filled.thread);
    const tokens = filled.reports.at(-1).tokensAfter.toLocaleString("en");
    const page = await visit(link);
    await shows(region(page, "shop"), new RegExp(`work\\s+253\\s+${tokens} · \\d+% of budget\\s+${health}`));
    await shows(region(page, "lab"), /blank\s+0\s+0\s+good/);
    await page.getByRole("link", { name: "work" }).click();

    await shows(
      page.locator(".figures"),
      new RegExp(`${tokens}.*Cache hits\\s+\\d\\d%.*Money saved\\s+\\$0\\.\\d+`, "s"),
    );
    await page
      .getByRole("img", { name: /^127 requests/ })
      .locator("canvas")
      .waitFor();
    await page.getByText(/What the \d+ compactions cut/).click();
    await shows(region(page, "Compactions"), /fold #1-\d+: the history took/);
    await shows(region(page, "What is in the context"), /Digest.*Tool outputs.*read/s);
    await shows(region(page, "Quality"), /Trends since message #26/);
    expect(await region(page, "Quality").locator("svg").count()).toBe(5);

    for (const _ of [1, 2]) await assessQuality(filled.thread, { record: true });
    await page.reload();
    await shows(region(page, "Quality"), /as assessQuality recorded/);
  });

  it("sets the log beside the context, and opens originals and searches by keyboard", async () => {
    const page = await visit(`${(await served(work)).link}#thread=work&tab=messages`);
    const [log, context] = [region(page, "Log"), region(page, "Context")];
    await shows(log, /#201.*folded\s+Why: the history took.*#252.*whole.*#253.*clipped\s+Why: /s);
    await shows(context, /digest.*<folded_history>.*RF-7731/s);

    const handle = log.getByRole("link", { name: "#253", exact: true });
    await handle.press("Enter");
    await page.getByRole("button", { name: "Show more" }).press("Enter");
    await shows(page.getByRole("dialog"), /the needle/);
    await page.keyboard.press("Escape");
    await page.locator("dialog").waitFor({ state: "detached" });
    expect(await page.evaluate(() => document.activeElement.textContent)).toBe("#253");

    await log.getByRole("button", { name: "Earlier" }).focus();
    for (const first of ["#101", "#1"]) {
      await page.keyboard.press("Enter");
      await shows(log.locator("li a").first(), new RegExp(`^${first}$`));
    }
    await search(page, "needle");
    await log.getByRole("link", { name: "Show in the log" }).first().press("Enter");
    await shows(log.locator("[aria-current]"), /^#253/);
    await until(async () => expect(await page.evaluate(() => document.activeElement.textContent)).toBe("#253"));
    await search(page, "#999");
    await shows(log.getByRole("alert"), /#999 is not in the log/);
    await search(page, "#150");
    await shows(log.locator("[aria-current]"), /^#150/);
    await search(page, "zebra");
    await shows(log, /Nothing matches/);
    await context.getByRole("link", { name: /^#1-/ }).click();
    await shows(page.getByRole("dialog"), /\[#1 user\]\nThe refund id/);
    await page.getByRole("button", { name: "Close" }).click();
    await page.locator("dialog").waitFor({ state: "detached" });
    await page.goBack();
    await shows(log.locator("[aria-current]"), /^#150/);
  });

  it("shows markup as text everywhere, and fetches no image that is only linked", async () => {
    const { link } = await served(async (memory) => {
      const thread = await memory.createThread({ id: MARKUP, project: MARKUP, budget: 9000, body: { model: MARKUP } });
      await createSnapshot(thread, { id: MARKUP });
      const image = (url) => ({ type: "image_url", image_url: { url } });
      const linked = image(`${(await serving()).url}/picture.png`);
      await thread.append(user([{ type: "text", text: MARKUP }, linked, image(`data:image/png;base64,${png(9, 9)}`)]));
      await thread.append(chat([{ calls: [{ id: "c", name: MARKUP, input: {}, output: MARKUP }] }]));
      await createSnapshot(thread, { id: "later", metadata: { note: MARKUP } });
    });
    const page = await visit(link);
    await page.getByRole("link", { name: MARKUP }).click();
    await shows(region(page, "What is in the context"), MARKUP);
    await page.getByRole("link", { name: "Snapshots" }).click();
    await shows(region(page, "Differences"), /snapshot's note.*onerror.*3 added.*<img src=x/s);
    await page.getByRole("link", { name: "Log and context" }).click();
    for (const name of ["Log", "Context"]) await shows(region(page, name), MARKUP);
    await region(page, "Log").getByRole("link", { name: "#1", exact: true }).click();
    await shows(page.getByRole("dialog"), MARKUP);
    expect(
      await page.locator("body img, body script").evaluateAll((all) => all.map(({ src }) => src.slice(0, 14))),
    ).toEqual(["data:image/png"]);
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
  });

  it("says what to do when there is nothing, or something is wrong", async () => {
    const { url, link, memory, child } = await served(() => {});
    const page = await visit(link);
    await shows(page.locator("main"), /no threads here yet.*x-threadfold-thread.*--store/s);
    await page.goto(`${url}/#thread=gone`);
    await shows(page.getByRole("alert"), /no thread "gone".*Choose one from the list/);
    await (await memory.createThread({ id: "tight", budget: 5 })).append(user(prose(300)));
    await page.goto(`${url}/#thread=tight`);
    await shows(region(page, "Quality"), /No request fits the budget.*[Rr]aise the budget/s);
    await page.getByRole("link", { name: "Snapshots" }).click();
    await shows(page.locator("main"), /no snapshots.*createSnapshot/s);
    child.kill("SIGKILL");
    await page.getByRole("link", { name: "threadfold" }).click();
    await shows(page.getByRole("alert"), /Check that threadfold is still running/);
  });

  it("takes the token out of the address, and keeps it for a reload, a new tab and no other server", async () => {
    const { url, link } = await served((memory) => memory.createThread({ id: "kept" }));
    const context = await newContext();
    const page = await context.newPage();
    await page.goto(url);
    await shows(page.getByRole("alert"), /needs its token. Open the link that threadfold printed/);

    await page.goto(`${link}#thread=kept`);
    await shows(page.locator("main"), /kept.*0 messages/s);
    expect(page.url()).toBe(`${url}/#thread=kept`);
    await page.reload();
    await shows(page.locator("main"), /kept.*0 messages/s);
    const tab = await context.newPage();
    await tab.goto(url);
    await shows(region(tab, "default"), /kept/);

    const seen = [];
    const other = await listen(({ headers }, response) => seen.push(headers) && response.end("Hello."));
    await page.evaluate((address) => location.assign(address), other);
    await until(() => expect(seen).not.toEqual([]));
    expect(seen.filter(({ cookie, referer }) => cookie || referer)).toEqual([]);
  });

  it("follows the system's light or dark scheme, behind a token", async () => {
    const { url } = await served(() => {}, ["--token", "s3same"]);
    const page = await visit(url, { httpCredentials: { username: "", password: "s3same" } });
    await shows(page.locator("main"), /no threads here yet/);
    const brightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    expect(await brightness()).toBeGreaterThan(200);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await brightness()).toBeLessThan(50);
  });

  it("is what inspect --open shows for a stored thread, with no other settings", async () => {
    const store = `sqlite:${folder()}/threads.db`;
    await threadfold(
      ["import", "-", "--id", "kept", "--budget", "2k", "--store", store],
      JSON.stringify(chat(chatter(3))),
    );
    const args = ["inspect", "kept", "--open", "--store", store];
    const { url } = await started(args, { ...NO_DESKTOP, BROWSER: "true" });
    await shows((await visit(url)).locator("main"), /kept.*6 messages.*of a budget of 2,000/s);
    expect(await threadfold([...args, "--budget", "1k"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Leave out --budget"),
    });
  });

  it("is what inspect --open shows for a file", async () => {
    const opener = file("browser", '#!/bin/sh\necho "$1" > "$0.log"\n');
    chmodSync(opener, 0o755);
    const path = file("my chat.json", JSON.stringify(chat(chatter(40))));
    const env = { ...NO_DESKTOP, BROWSER: opener };
    const { url, child, exited } = await started(["inspect", path, "--budget", "2k", "--open"], env);
    await shows(
      (await visit(url)).locator("main"),
      /my chat\.json.*80 messages.*of a budget of 2,000.*through \d simulated compactions/s,
    );
    if (process.platform === "linux") {
      // Other users can read the browser's command line, so the link on it has no token, and works once.
      const opened = await until(() => new URL(readFileSync(`${opener}.log`, "utf8")));
      expect(opened.href).not.toContain(new URL(url).searchParams.get("token"));
      await shows((await visit(opened.href)).locator("main"), /my chat\.json.*80 messages/s);
      await shows((await visit(opened.href)).getByRole("alert"), /needs its token/);
    }
    child.kill("SIGINT");
    expect(await exited).toBe(0);
    expect((await threadfold(["inspect", path, "--open", "--json"])).code).toBe(2);
  });
});
