// A stand-in for an embedding model. Each topic is a dimension, so texts can be close without sharing a word.
import { onTestFinished } from "vitest";
import { currentBranch } from "../../src/log/branch.ts";
import { readHead } from "../../src/log/heads.ts";
import { SeqLine } from "../../src/search/seq-line.ts";
import { openStore } from "../../src/stores/open-store.ts";
import { makeServices } from "../../src/threads/services.ts";
import { opened, user } from "../support/threads.js";

const TOPICS = [/puppy|hound/i, /sedan|automobile/i, /risotto|supper/i, /drizzle|storm/i, /cello|melody/i];

/** With another `shift` it is another model of the same size. */
export function vectorFor(text, shift = 0) {
  const topics = TOPICS.map((topic) => Number(topic.test(text)));
  const vector = [...topics, topics.includes(1) ? 0.1 : 1];
  return vector.map((_, at) => vector[(at + shift) % vector.length]);
}

/** The one at `#1` is about a hound, `#2` an automobile, `#3` supper and `#4` a storm. */
export const TEXTS = ["Our puppy barks.", "The sedan stalls.", "Risotto at eight.", "Drizzle all week."];

/** `embedder.calls` has the texts of each call without its probe. `embedder.answer` may be replaced. */
export function standIn({ shift = 0, model } = {}) {
  const embedder = async (texts, options) => {
    embedder.calls.push(texts.slice(1));
    return embedder.answer(texts, options);
  };
  const answerWell = (texts) => texts.map((text) => vectorFor(text, shift));
  return Object.assign(embedder, {
    model,
    calls: [],
    answerWell,
    answer: answerWell,
    /** Those of `texts` that it has been sent, as often as it was. */
    saw: (texts = TEXTS) => embedder.calls.flat().filter((text) => texts.includes(text)),
  });
}

/** Holds the first call that has `text` until `release`. `reached` resolves when that call has been made. */
export function holdCall(embedder, text) {
  const held = {};
  const released = new Promise((resolve) => Object.assign(held, { release: resolve }));
  held.reached = new Promise((resolve) => {
    embedder.answer = async (texts, { signal }) => {
      if (texts.includes(text)) {
        embedder.answer = embedder.answerWell;
        resolve(signal);
        await released;
      }
      return embedder.answerWell(texts);
    };
  });
  return held;
}

/** The thread "t" as one process has it. `failures` fills with the errors that `onEvent` is told of. */
export async function openAs(source, embedder, texts) {
  const failures = [];
  const onEvent = ({ type, error }) => type === "failure" && failures.push(error);
  const memory = await opened(source, { embedder, onEvent });
  const thread = await memory.openThread("t", { budget: 8000 });
  if (texts) await thread.append(texts.map(user));
  return { memory, thread, failures };
}

/** Another process, which asks the vectors of the thread "t" alone, with no words beside them. */
export async function openReader(source, embedder = standIn(), id = "t") {
  const failures = [];
  const store = await openStore(source);
  const { finder, sessions } = makeServices(store, { embedder, onEvent: ({ error }) => failures.push(error) });
  const { vectors } = finder;
  onTestFinished(() => vectors.close().then(() => store.close()));
  const nearest = async (text, options) => {
    const branch = await sessions.run(await readHead(store, id), ({ log }) => currentBranch(log));
    const [query, line] = [await vectors.embedQuery(id, text, 60_000), new SeqLine(await branch.runs())];
    return vectors.nearest(branch.log, branch.head, query, { line, limit: 10, isDryRun: true, ...options });
  };
  const nameOf = async (name) => `${(await readHead(store, id)).life}/${name}`;
  return {
    vectors,
    failures,
    nearest,
    find: async (text, options) => (await nearest(text, options)).map(({ seq }) => seq),
    /** Which of `seqs` have a vector in the thread's records. */
    async stored(seqs = [1, 2, 3, 4]) {
      const texts = await store.readRecords(id, await Promise.all(seqs.map((seq) => nameOf(`vector/${seq}`))));
      return seqs.filter((_, at) => texts[at]?.includes('"vector"'));
    },
    async overwrite(name, text) {
      const [{ revision, project, order }, head] = [await readHead(store, id), await store.readHead(id)];
      const records = new Map([[await nameOf(name), text]]);
      await store.write(id, { expected: revision, revision, head, records, project, order });
    },
  };
}
