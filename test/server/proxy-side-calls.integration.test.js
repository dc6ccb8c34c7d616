import { describe, expect, it } from "vitest";
import { proxyHere } from "../support/proxy-here.js";
import { recordingUpstream } from "../support/proxying.js";
import { send } from "../support/serving.js";
import { prose } from "../support/texts.js";
import { chat, user } from "../support/threads.js";

const HISTORY = chat(Array.from({ length: 39 }, (_, at) => ({ [at % 2 ? "say" : "user"]: prose(100, at) })));

async function proxying() {
  const { origin, seen } = await recordingUpstream();
  const { url, memory } = await proxyHere(origin, { budget: 3000 });
  /** Gives the messages that went upstream. */
  const ask = async (messages, { headers, fields } = {}) => {
    const body = { model: "gpt-4.1", messages, ...fields };
    await send(url, "/threads/work/v1/chat/completions", { body, headers: { "session-id": "s1", ...headers } });
    return seen.at(-1).json().messages;
  };
  const thread = async () => memory.getThread((await memory.listThreads()).threads[0].id);
  const current = async () => (await (await thread()).messages()).map(({ message }) => message);
  return { ask, thread, current };
}

describe.each([
  ["Claude Code's auxiliary call", { headers: { "x-claude-code-request-class": "auxiliary" } }],
  ["Codex's compaction", { headers: { "x-codex-turn-metadata": '{"request_kind":"compaction"}' } }],
  ["a call for one token", { fields: { max_tokens: 1 } }],
])("%s", (_, side) => {
  it("is neither cut nor stored when it stands alone", async () => {
    const { ask, thread } = await proxying();
    await ask(HISTORY);
    const check = [user(`Is the last command safe? ${prose(5000)}`)];
    expect(await ask(check, side)).toEqual(check);
    expect(await (await thread()).branches()).toHaveLength(1);
  });

  it("shares the conversation's cache when it goes on from it, but never becomes its branch", async () => {
    const [{ ask, current, thread }, undisturbed] = [await proxying(), await proxying()];
    const before = HISTORY.slice(0, -2);
    const [sent] = [await ask(before), await undisturbed.ask(before)];
    for (const question of ["Next?", "Title?"]) {
      const aside = await ask([...HISTORY.slice(0, -1), user(question)], side);
      expect([aside.slice(0, sent.length), await current()]).toEqual([sent, before]);
    }
    expect(await ask(HISTORY)).toEqual(await undisturbed.ask(HISTORY));
    expect([await current(), (await (await thread()).branches()).length]).toEqual([HISTORY, 3]);
  });
});
