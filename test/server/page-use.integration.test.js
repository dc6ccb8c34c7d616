// The page as someone reads it, searches it and moves through it.
import { describe, expect, it } from "vitest";
import { createSnapshot } from "../../src/snapshots/index.ts";
import { answers, asks, compacts } from "../support/agent-logs.js";
import { linkIn, MARKUP, region, search, served, shows, useBrowser } from "../support/browser.js";
import { file, threadfold } from "../support/command.js";
import { CHROMIUM, until } from "../support/servers.js";
import { call } from "../support/speak.js";
import { chatter, prose } from "../support/texts.js";
import { chat, reply, user } from "../support/threads.js";

const crates = (count) =>
  Array.from({ length: count }, (_, at) => (at % 2 ? reply : user)(`Crate ${at + 1} is packed.`));

async function servedThread(messages, options) {
  const server = await served(async (memory) => {
    const thread = await memory.createThread({ id: "t", budget: 2000, ...options });
    await thread.append(messages);
    return thread;
  });
  return {
    ...server,
    thread: server.filled,
    overview: `${server.link}#thread=t`,
    panes: `${server.link}#thread=t&tab=messages`,
  };
}

const focused = (page) => page.locator(":focus");

describe.skipIf(!CHROMIUM)("the page in use", () => {
  const { visit } = useBrowser();

  it("calls an imported log's compactions simulated, beside the agent's own", async () => {
    const turns = (from, count) =>
      Array.from({ length: count }, (_, at) =>
        (at % 2 ? answers : asks)(from + at, from + at - 1 || null, prose(90, from + at)),
      );
    const lines = [...turns(1, 20), ...compacts(21, 20, `We packed crates. ${MARKUP}`), ...turns(23, 20)];
    const path = file("s1.jsonl", lines.map((line) => JSON.stringify(line)).join("\n"));
    const { link } = await served((_, store) => threadfold(["import", path, "--budget", "2k", "--store", store]));
    const page = await visit(`${link}#thread=s1`);
    await shows(
      page.locator("main"),
      /A simulation.*through \d simulated compactions.*(Money saved|Extra cost), simulated/s,
    );
    await shows(page.locator(".u-legend"), /Simulated compaction.*The agent's own compaction/s);
    const own = region(page, "The agent's own compactions");
    await shows(own, /After #20 · automatic .* from 160,000 tokens · to 9,000 tokens/);
    await shows(own, `We packed crates. ${MARKUP}`);
    await page.goto(`${link}#thread=s1&tab=messages&reply=40&trace=2`);
    await shows(
      region(page, "Context"),
      /A reconstruction.*would have had.*after #20.*Simulated compaction 1 folded it/s,
    );
  });

  it("follows a thread that grows, and charts a compaction after its last reply", async () => {
    const { overview, thread, api } = await servedThread(chat(chatter(3)));
    const page = await visit(overview);
    await page.getByRole("img", { name: /^3 requests/ }).waitFor();
    await thread.append(chat(chatter(9)));
    await thread.compact({ strategy: "truncate" });
    const { tokensAfter } = (await thread.context()).report;
    await shows(
      page.locator("main"),
      new RegExp(`24 messages.*${tokensAfter.toLocaleString("en")}.*through 1 compaction`, "s"),
    );
    await page.getByRole("img", { name: /^13 requests/ }).waitFor();
    const { requests } = await api("requests", { id: "t" });
    expect(requests.filter(({ isCompacted }) => isCompacted)).toMatchObject([{ seq: 24, tokens: tokensAfter }]);
  });

  it("links its own handles, and no number that somebody wrote", async () => {
    const output = `Closes #12.\n[… 3 lines clipped from #7]\n${prose(2000)}`;
    const steps = [{ user: "Always mention issue #12 in commits." }, { say: "Yes." }, ...chatter(20), { user: "Go." }];
    const { panes } = await servedThread(chat([...steps, call("read", {}, output)]), {
      policy: { maxToolOutputTokens: 100 },
    });
    const context = region(await visit(panes), "Context");
    await context.locator("li.digest").waitFor();
    await context.getByRole("button", { name: /Show all/ }).evaluateAll((all) => all.map((button) => button.click()));
    await shows(context, /#1 Always mention issue #12.*Closes #12.*clipped from #7.*clipped from #45/s);
    const linksIn = (row) => context.locator(`li.${row} pre a`).allInnerTexts();
    expect(await linksIn("clipped")).toEqual(["#45"]);
    expect(await context.locator("li.digest pre").innerHTML()).toContain("#1</a> Always mention issue #12 in commits.");
  });

  it("counts, pages, filters and highlights hits, and keeps the place through Back and a reload", async () => {
    const page = await visit((await servedThread(crates(80))).panes);
    const [log, hits] = [region(page, "Log"), region(page, "Hits")];
    await search(page, "crates");
    await shows(log, /80 matches.*1 of 3/s);
    await shows(hits.locator("li").first(), /#\d+\s+(user|assistant)\s+.*20\d\d/);
    expect(await hits.locator("mark").allInnerTexts()).toEqual(Array(30).fill("Crate"));
    const first = await hits.locator("li").allInnerTexts();
    await log.getByRole("button", { name: "Later" }).click();
    await until(async () =>
      expect((await hits.locator("li").allInnerTexts()).filter((row) => !first.includes(row))).toHaveLength(30),
    );

    const hit = hits.locator("li").nth(22);
    await linkIn(hit, "Show in the log").focus();
    const position = async () => ({ text: await hits.innerText(), top: await hits.evaluate((one) => one.scrollTop) });
    const [left, handle] = [await position(), await hit.locator("a").first().innerText()];
    expect(left.top).toBeGreaterThan(500);
    await page.keyboard.press("Enter");
    await shows(log.locator("li[aria-current]"), new RegExp(`^${handle}\\s`));
    for (const leave of [() => page.goBack(), () => page.reload()]) {
      await leave();
      await until(async () => expect(await position()).toEqual(left));
      await shows(focused(page), handle);
      expect(await page.getByRole("searchbox").inputValue()).toBe("crates");
    }

    await page.getByLabel("Role").selectOption("user");
    await shows(log, /40 matches.*1 of 2/s);
    await page.getByLabel("To", { exact: true }).fill("2020-01-01");
    await shows(log, "Nothing matches");
    await page.getByLabel("To", { exact: true }).fill("");
    await page.getByLabel("From", { exact: true }).fill("2020-01-01");
    await shows(log, "40 matches");
  });

  it("lists all the differences between distant snapshots, in pages", async () => {
    const { link, thread } = await servedThread(crates(2), { budget: 100_000 });
    await createSnapshot(thread, { id: "early" });
    await thread.append(crates(250));
    await createSnapshot(thread, { id: "late" });
    const page = await visit(`${link}#thread=t&tab=snapshots`);
    const differences = region(page, "Differences");
    await differences.getByText("250 added").click();
    await differences.getByRole("button", { name: "Last" }).click();
    await shows(differences, /3 of 3.*#203.*#252/s);
    await page.reload();
    await shows(differences, /3 of 3.*#203.*#252/s);
  });

  it("has skip links, and lists that are one stop for Tab and take arrow keys", async () => {
    const page = await visit((await servedThread(crates(90), { budget: 100_000 })).panes);
    await shows(region(page, "Log").locator("li").last(), /whole/);
    const press = async (key, text) => {
      await page.keyboard.press(key);
      if (text) await shows(focused(page), text);
    };
    await press("Tab", "Skip to the content");
    await press("Enter");
    await press("Tab", "Skip to the context");
    for (const _ of ["the search box", "the scrolling region"]) await press("Tab");
    await press("Tab", /^#1$/);
    await press("ArrowDown", /^#2$/);
    await press("ArrowRight", "request");
    await press("End", /^#90$/);
    await press("ArrowUp", /^#89$/);
    await press("Tab", "Skip back to the log");
    await press("Shift+Tab", /^#89$/);
    await page.getByText("Skip to the context").press("Enter");
    expect(await focused(page).getAttribute("aria-label")).toBe("Context");
  });

  it("gives the commands that fill an empty store, and shows what they store", async () => {
    const { link, store } = await served(() => {});
    const page = await visit(link);
    const command = await page.getByText("threadfold import FILE").innerText();
    expect(command).toBe(`threadfold import FILE --store ${store}`);
    const path = file("crates.json", JSON.stringify(crates(2)));
    await threadfold(command.split(" ").slice(1).with(1, path));
    await shows(page.locator("tbody"), /\s2\s/);
  });

  it("writes all money alike, and explains each score", async () => {
    const steps = chatter(14).map((step) => (step.say ? { say: prose(3000, step.say.length) } : step));
    const { overview } = await servedThread(chat(steps), { budget: 8000, model: "gpt-4.1" });
    const page = await visit(overview);
    await shows(page.locator(".figures"), /uncut/);
    const sums = (await page.locator(".figures").innerText()).match(/\$\S+/g);
    expect(sums).toEqual(Array(3).fill(expect.stringMatching(/^\$\d+\.\d\d$/)));
    const [difference, sent, uncut] = sums.map((sum) => Math.round(100 * sum.slice(1)));
    expect(sent).toBeGreaterThan(0);
    expect(difference).toBe(Math.abs(uncut - sent));
    expect(await region(page, "Quality").locator(".note").allInnerTexts()).toEqual(
      Array(5).fill(expect.stringMatching(/^How .*\. (Under|Over) \d+%, /)),
    );
  });
});
