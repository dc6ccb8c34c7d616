// Two processes do anything to one thread, and after each step it must agree with a plain tree of messages.
import fc from "fast-check";
import { expect, it } from "vitest";
import { ERASED } from "../../src/core/erase-text.ts";
import { countTokens, openMemory } from "../../src/index.ts";
import { createSnapshot, restoreSnapshot } from "../../src/snapshots/index.ts";
import { failure } from "../support/fitting.js";
import { accepted } from "../support/provider.js";
import { check } from "../support/scripts.js";
import { prose } from "../support/texts.js";
import { reply, user, watchedThread } from "../support/threads.js";

const BUDGET = 1200;
const system = (content) => ({ role: "system", content });
const pick = (list, number) => list[number % list.length];

/** Each node has what was `said`, which clients go on resending, and the `message` that erasures have left of it. */
class Tree {
  nodes = [];
  tip = 0;
  version = 0;
  keys = new Map();
  snapshots = [];
  /** The opening system message that was last used at each seq. */
  prompts = new Map();
  #made = 0;

  path(seq = this.tip) {
    return seq === 0 ? [] : [...this.path(this.nodes[seq - 1].parent), this.nodes[seq - 1]];
  }

  get leaves() {
    return this.nodes.filter(({ seq }) => !this.nodes.some(({ parent }) => parent === seq)).map(({ seq }) => seq);
  }

  /** Moves to `seq`, and adds `messages` there. */
  write(seq, messages) {
    this.version += messages.length || Number(seq !== this.tip);
    this.tip = seq;
    for (const said of messages)
      this.tip = this.nodes.push({ seq: this.nodes.length + 1, parent: this.tip, said, message: said });
    return { seq: this.tip, version: this.version };
  }

  /** Messages that the tree has never had. A long output is stored as a piece. */
  invent(kinds) {
    return kinds.flatMap((kind) => {
      const id = `c${++this.#made}`;
      const text = (words) => `Note ${id} has SECRET${this.#made % 7}X. ${prose(words, this.#made)}`;
      if (kind === "user") return user(text(60));
      if (kind === "reply") return reply(text(150));
      return [
        { ...reply(null), tool_calls: [{ id, type: "function", function: { name: "read", arguments: "{}" } }] },
        { role: "tool", tool_call_id: id, content: text(kind === "call" ? 200 : 2000) },
      ];
    });
  }
}

const STEPS = {
  async append(thread, tree, { kinds, a, b }) {
    const messages = tree.invent(["user", ...kinds]);
    const key = a % 2 ? `key${a % 3}` : undefined;
    const isRepeat = tree.path().some(({ seq }) => seq === tree.keys.get(key)?.seq);
    const ifVersion = [undefined, tree.version, tree.version + 1][b % 3];
    const appending = thread.append(messages, { key, ifVersion, pinned: b % 11 === 0 && kinds.length === 0 });
    if (isRepeat) return expect(await appending).toEqual(tree.keys.get(key));
    if (ifVersion > tree.version) return expect((await failure(appending)).code).toBe("conflict");
    const expected = tree.write(tree.tip, messages);
    expect(await appending).toEqual(expected);
    if (key) tree.keys.set(key, expected);
  },

  async resend(thread, tree, { kinds, a, b }) {
    const from = pick([tree.tip, pick([0, ...tree.leaves], b), b % (tree.nodes.length + 1), 0], a);
    const start = tree.path(from);
    const prompt = system(`Be brief. It is ${b % 3} o'clock.`);
    const added = tree.invent(start.length < 2 ? ["user", ...kinds] : kinds);
    const root = tree.nodes.find(({ said }) => said.role === "system");
    const hasPrompt = from === 0 ? b % 2 === 0 : start[0] === root;
    const history = [...(hasPrompt ? [prompt] : []), ...start.slice(Number(hasPrompt)).map(({ said }) => said)];
    const { request } = await thread.fit({
      model: pick(["gpt-4o", "gpt-4.1"], a >> 2),
      messages: [...history, ...added],
    });
    if (from === 0 && hasPrompt) tree.write(root?.seq ?? 0, root ? added : [prompt, ...added]);
    else tree.write(from, added);
    if (hasPrompt) tree.prompts.set(tree.tip, prompt);
    expect(request).toEqual((await thread.context()).request);
  },

  async rewind(thread, tree, { kinds, a, b }) {
    const seq = a % 2 ? pick([0, ...tree.leaves], b) : b % (tree.nodes.length + 1);
    const append = a % 3 ? [] : tree.invent(["user", ...kinds]);
    const ifVersion = tree.version;
    expect(await thread.rewind(seq, { append, ifVersion })).toEqual(tree.write(seq, append));
  },

  async snapshot(thread, tree) {
    if (tree.tip === 0) return;
    const { request } = await thread.context();
    const { id } = await createSnapshot(thread);
    tree.snapshots.push({ id, tip: tree.tip, request, prompt: tree.prompts.get(tree.tip) });
  },

  async restore(thread, tree, { a }) {
    const snapshot = pick(tree.snapshots, a);
    if (!snapshot) return;
    await restoreSnapshot(thread, snapshot.id);
    tree.tip = snapshot.tip;
    tree.version++;
    tree.prompts.set(tree.tip, snapshot.prompt);
    if (snapshot.request) expect((await thread.context()).request).toEqual(snapshot.request);
  },

  async erase(thread, tree, { a, b }) {
    const erasable = tree.nodes.filter(({ said }) => said.role !== "system" && said.content);
    const [text, node] = [`SECRET${b % 7}X`, pick(erasable, b)];
    if (!node) return;
    await thread.erase(a % 2 ? { text } : `#${node.seq}`);
    for (const one of a % 2 ? erasable : [node])
      one.message = { ...one.message, content: a % 2 ? one.message.content.replaceAll(text, ERASED) : ERASED };
    for (const snapshot of tree.snapshots) snapshot.request = undefined;
  },
};

async function expectSameTree(thread, tree, number) {
  const [path, stored] = [tree.path(), await thread.messages()];
  // Where no request has ended, a branch may have any of the system messages that passed through.
  const prompt = (tree.leaves.includes(tree.tip) && tree.prompts.get(tree.tip)) || stored[0]?.message;
  tree.prompts.set(tree.tip, prompt);
  expect(stored.map(({ seq, message }) => [seq, message])).toEqual(
    path.map(({ seq, message }) => [seq, message.role === "system" ? prompt : message]),
  );
  expect(await thread.info()).toMatchObject({ version: tree.version, messageCount: path.length });
  const tips = tree.nodes.length > 0 ? [...new Set([...tree.leaves, tree.tip])] : [];
  expect((await thread.branches()).map((one) => [one.tip, one.messageCount, one.isCurrent]).sort()).toEqual(
    tips.map((tip) => [tip, tree.path(tip).length, tip === tree.tip]).sort(),
  );
  const { seq, message } = pick(tree.nodes, number) ?? {};
  if (message?.content && message.role !== "system")
    expect((await thread.recall(`#${seq}`)).text).toContain(message.content);
  expect((await failure(thread.recall(`#${tree.nodes.length + 1}`))).code).toBe("not_found");
}

async function expectSoundContext(thread, tree, store) {
  const context = await thread.context();
  const body = Array.isArray(context.request) ? { messages: context.request } : context.request;
  expect((await countTokens(context.request)).total).toBeLessThanOrEqual(BUDGET);
  await accepted("openai-chat", body);
  const text = JSON.stringify(body);
  expect(text).not.toContain("ThreadfoldPiece");
  // Nothing that was erased, and nothing from another branch.
  const said = JSON.stringify(tree.path().map(({ message }) => message));
  for (const note of text.match(/Note c\d+ has SECRET\dX/g) ?? []) expect(said).toContain(note);
  const fresh = await openMemory(store);
  expect(await (await fresh.getThread(thread.id)).context()).toEqual(context);
  await fresh.close();
}

const step = fc.record({
  name: fc.constantFrom("append", "append", "resend", "resend", "resend", "rewind", ...Object.keys(STEPS)),
  process: fc.nat(1),
  kinds: fc.array(fc.constantFrom("user", "reply", "reply", "call", "long call"), { maxLength: 4 }),
  a: fc.noBias(fc.nat(1000)),
  b: fc.noBias(fc.nat(1000)),
});

it("agrees with a model of the tree, whatever two processes do", () =>
  check(
    fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (steps) => {
      const { thread, store, elsewhere } = await watchedThread({ budget: BUDGET });
      const [threads, tree] = [[thread, await elsewhere()], new Tree()];
      for (const one of steps) {
        await STEPS[one.name](threads[one.process], tree, one);
        const reader = pick(threads, one.a + one.b);
        await expectSameTree(reader, tree, one.a);
        if (tree.tip > 0 && one.b % 4 > 0) await expectSoundContext(reader, tree, store);
      }
    }),
    10,
  ));
