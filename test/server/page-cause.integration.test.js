// From a search, through the reply that got it wrong, to the request that the provider really received.
import OpenAI from "openai";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { linkIn, MARKUP, region, search, served, shows, useBrowser } from "../support/browser.js";
import { modelServer } from "../support/model-server.js";
import { CHROMIUM, until } from "../support/servers.js";
import { serving } from "../support/serving.js";
import { call } from "../support/speak.js";
import { STORES } from "../support/stores.js";
import { chatter, prose } from "../support/texts.js";
import { chat, reply, user } from "../support/threads.js";

const RULE = "Never book me on the night ferry.";
const ASIDE = "Would a zeppelin stand by the river?";
const TURNS = 22;

/** A rule with a long aside, then small talk until both are folded. The model's last but one reply is wrong. */
async function talkThroughProxy(store) {
  const model = await modelServer((_, number) => ({
    say: number === TURNS - 1 ? "I have no idea." : prose(60, number),
  }));
  const proxy = await serving(["--upstream", model.origin, "--budget", "1800", "--store", store]);
  const client = new OpenAI({ baseURL: `${proxy.url}/threads/trip/v1`, apiKey: "key", maxRetries: 0 });
  const asks = { 1: `${RULE} ${prose(150)} ${ASIDE} ${prose(150, 1)}`, [TURNS - 2]: "And so?" };
  const messages = [];
  for (let turn = 0; turn < TURNS; turn++) {
    messages.push(user(asks[turn] ?? prose(40, turn + 100)));
    const { choices } = await client.chat.completions.create({ model: "gpt-4.1", messages });
    messages.push(reply(choices[0].message.content));
  }
  return { ...proxy, received: model.requests };
}

/** Makes a request before each reply, as a program would. */
async function converse(thread, messages) {
  for (const message of messages) {
    if (message.role === "assistant") await thread.context();
    await thread.append(message);
  }
}

describe.skipIf(!CHROMIUM)("from a symptom to its cause", () => {
  const { visit } = useBrowser();

  for (const { name, start, isInstalled } of STORES.filter(({ isShared, isCluster }) => isShared && !isCluster))
    describe.skipIf(!isInstalled)(`on ${name}`, () => {
      let stores;
      beforeAll(async () => {
        stores = await start();
      });
      afterAll(() => stores?.remove());

      it("goes from a search to what the model had, why, and the request that was sent", async () => {
        const { link, received } = await talkThroughProxy((await stores.fresh()).source);
        const wrong = 2 * (TURNS - 1);
        const page = await visit(link);
        await page.getByRole("link", { name: /^trip@/ }).click();
        await linkIn(page, "Log and context").click();
        await search(page, "ferry zeppelin");
        const [hits, context] = [region(page, "Hits"), region(page, "Context")];
        await linkIn(hits, "Did the model have this?").first().click();
        await shows(context, /#3 user Never book.*In the next request, the model gets only what the digest says/s);

        await region(page, "Later replies")
          .getByRole("link", { name: /I have no idea/ })
          .click();
        await shows(
          context,
          `For reply #${wrong}, the model had only what the digest says about it. That leaves out “zeppelin”.`,
        );
        await shows(
          context,
          /Compaction 1 folded it, after #\d+ on .*no longer fitted: the history took [\d,]+ tokens/,
        );
        await shows(context, /A pin: add 3 to policy\.pinned.*A budget of [\d,]+ tokens, in place of 1,800/s);
        expect(await context.innerText()).not.toContain("reconstruction");
        const sent = received[TURNS - 2];
        const quoted = await context.locator(".trace pre").first().innerText();
        expect(quoted).toContain(RULE);
        expect(sent.body.messages[0].content).toContain(quoted);
        expect(sent.raw).not.toContain("zeppelin");

        await linkIn(context, "Raw").click();
        expect(JSON.parse(await context.locator("pre.raw").innerText())).toEqual(sent.body);
        await linkIn(context, "Message #3").click();
        await linkIn(context, "Compaction 1").click();
        await linkIn(context, "Changes").click();
        await shows(context, /through 1 compaction.*digest\s+added.*#3\s+user\s+removed/s);
        await context.getByRole("button", { name: "Previous" }).click();
        await linkIn(context, "Message #3").click();
        await shows(context, /the model had all of it/);
      });
    });

  it("tells a clip, a recalled passage, nothing and a later message apart, and what was never stored", async () => {
    const { link, filled: last } = await served(async (memory) => {
      const thread = await memory.createThread({ id: "t", budget: 2500, policy: { maxToolOutputTokens: 300 } });
      const aside = { say: `${prose(200, 7)} The depot in Tromsø shuts at quarter past four. ${prose(200, 8)}` };
      await converse(thread, chat([{ user: "Look." }, call("look", {}, prose(900)), aside, ...chatter(24)]));
      await thread.append(user("When does the depot in Tromsø shut?"));
      await thread.context({ tail: "It is Monday." });
      await thread.append(reply("At a quarter past four."));
      return (await thread.info()).messageCount;
    });
    const page = await visit(`${link}#thread=t&tab=messages&reply=4&trace=3`);
    const [log, context] = [region(page, "Log"), region(page, "Context")];
    await shows(
      context,
      /had only a clip of it.*The clip.*clipped from #3.*without a compaction.*maxToolOutputTokens of/s,
    );
    await page.goto(page.url().replace("trace=3", "trace=9"));
    await shows(context, "nothing of it: it came later");

    await linkIn(log, `The request before #${last}`).click();
    await shows(context, /It ended with a tail.*had nothing of it\./s);
    await log.locator("li", { hasText: "recalled" }).first().getByRole("link", { name: "folded" }).click();
    await shows(context, /a recalled passage of it.*Recalled\s+#4 assistant.*quarter past four/s);
    await linkIn(context, "Readable").click();
    await linkIn(context.locator("li.recalled"), "#4").click();
    await shows(page.getByRole("dialog"), "The original of #4");
    await page.goto(`${link}#thread=t&tab=messages&reply=1`);
    await shows(context.getByRole("alert"), /#1 is a user message, and no reply/);
  });

  it("opens a request from the chart, by a click or the keyboard, on a phone too", async () => {
    const { link } = await served(async (memory) =>
      converse(await memory.createThread({ id: "t", budget: 9000 }), chat(chatter(5))),
    );
    const page = await visit(`${link}#thread=t`, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    await page.locator(".u-over").click();
    await shows(region(page, "Context"), "The request before reply #6");
    await until(async () => expect((await region(page, "Context").boundingBox()).y).toBeLessThan(350));
    expect(await overflow()).toBe(0);
    await page.goBack();
    await page.getByRole("img", { name: /^5 requests/ }).press("ArrowLeft");
    await shows(region(page, "Tokens per request"), /The request before #8: \d+ tokens/);
    expect(await overflow()).toBe(0);
    await page.keyboard.press("Enter");
    await shows(region(page, "Context"), "The request before reply #8");
  });

  it("shows branches, subagents under their parent, and a project's hits, with markup as text in every view", async () => {
    const [id, child] = [`main ${MARKUP}`, `helper ${MARKUP}`];
    const { link } = await served(async (memory) => {
      const body = { model: "gpt-4.1", messages: [], instructions_note: MARKUP };
      const thread = await memory.createThread({ id, project: MARKUP, budget: 1500, body });
      await converse(thread, [user(`Always quote the walrus as ${MARKUP}`), reply(MARKUP), ...chat(chatter(14))]);
      await converse(thread, [user(`First try ${MARKUP}`), reply(`A narwhal ${MARKUP}`)]);
      await thread.rewind(30);
      await converse(thread, [user(`Second try ${MARKUP}`), reply(MARKUP)]);
      const helper = await memory.createThread({ id: child, project: MARKUP, parent: id, budget: 1500 });
      await converse(helper, [user(`Count the walrus herd ${MARKUP}`), reply("Nine.")]);
    });
    const page = await visit(link);
    const hasText = async (locator, pattern = /./) => {
      await shows(locator, pattern);
      await shows(locator, "<img src=x");
      expect(await page.locator("body img, body script").count()).toBe(0);
    };
    await hasText(page.locator("tbody"), /^main .*↳ helper .* subagent/s);
    await linkIn(page, "Search this project").click();
    await search(page, "walrus");
    const [hits, log, context] = [region(page, "Hits"), region(page, "Log"), region(page, "Context")];
    await hasText(hits, /in helper/);
    await linkIn(hits.locator("li", { hasText: "Always quote" }), "Did the model have this?").click();
    await hasText(context.locator(".trace pre").first(), /walrus/);
    await hasText(region(page, "Later replies"), /Second try/);
    for (const [way, pattern] of [
      ["Readable", /folded_history/],
      ["Raw", /"messages"/],
      ["Changes", /Since the request before #34/],
    ]) {
      await linkIn(context, way).click();
      await hasText(context, pattern);
    }

    await search(page, "narwhal");
    await shows(log, "Nothing matches");
    await page.getByLabel("All branches").check();
    await linkIn(hits, "Show in the log").first().click();
    await linkIn(log, "Show the branch that has it").click();
    await hasText(log, /First try.*narwhal/s);
    await linkIn(page, "Branches and subagents").click();
    await hasText(
      region(page, "Branches"),
      /Ends at #34\s+current.*Ends at #32.*Branches off after #30, user: First try/s,
    );
    await hasText(region(page, "Subagents"), /2 messages.*Count the walrus herd/s);
    await linkIn(region(page, "Subagents"), child).click();
    await linkIn(page.locator(".facts"), id).click();
    await linkIn(page, "Log and context").click();
    await search(page, "herd");
    await linkIn(hits.locator("li", { hasText: "in the subagent helper" }).first(), "#1").click();
    await hasText(page.getByRole("dialog"), /Count the walrus herd/);
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
  });
});
