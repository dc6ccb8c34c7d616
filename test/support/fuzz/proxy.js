// Targets for the proxy: a client's body at each route, and the upstream's reply. They call its fitter, with no sockets.
import assert from "node:assert/strict";
import { brotliCompressSync, constants, deflateSync, gzipSync } from "node:zlib";
import { zstd } from "../archives.js";
import { asText, mutate, mutateBytes } from "../mutate.js";
import { BUDGETS } from "./checks.js";
import { ROUTES } from "./proxy-seeds.js";

const ENCODERS = {
  gzip: gzipSync,
  deflate: deflateSync,
  br: (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
  zstd,
};

const THREAD = { id: "chat", project: "shop" };

/** A crash in a reply's reader is caught and reported as a fault, so only its wording shows what it was. */
const CRASH =
  /is not (a function|iterable)|Cannot (read|convert|destructure)|call stack|out of range|Invalid \w+ length/;

function compressSometimes(bytes, encodings, random) {
  if (!random.oneIn(3)) return { bytes };
  const encoding = random.pick(encodings);
  return { bytes: ENCODERS[encoding](bytes), headers: { "content-encoding": encoding } };
}

export function proxyTargets({ library, seeds, attempt, twoMemories, useThread }) {
  async function startProxy(budget) {
    const { memory, elsewhere } = await twoMemories();
    const learned = library.createLearnedBudgets();
    const fitter = new library.LocalFitter({ budget, maxBodyBytes: 1e7, learned, findMemory: async () => memory });
    const caller = { upstream: "http://upstream.invalid", credentials: [], hangUp: new Int32Array(1) };
    const open = (path, { bytes, headers = {} }, thread) =>
      fitter.open(1, { ...caller, path, headers, thread, body: bytes });
    return { fitter, open, memory, elsewhere };
  }

  const listSeeds = (name, format) => seeds(name).filter((seed) => format && seed.format === format);

  return {
    /** Every `ThreadfoldError` that is allowed here becomes a status of 4xx. */
    async bodies(random) {
      const route = random.pick(ROUTES);
      const { body } = random.pick([route, ...listSeeds("BODIES", route.format)]);
      const isBytes = random.oneIn(4);
      const text = asText(isBytes ? body : mutate(body, random));
      const { bytes, headers } = compressSometimes(Buffer.from(text), Object.keys(ENCODERS), random);
      const { open, memory, elsewhere } = await startProxy(random.pick(BUDGETS));
      const sent = { bytes: isBytes ? mutateBytes(bytes, random) : bytes, headers };
      const fitted = await attempt(open(route.path, sent, random.oneIn(2) ? THREAD : undefined));
      if (fitted && !fitted.report) assert.equal(fitted.body, sent.bytes, "an unfitted body was changed");
      if (!fitted?.report) return false;
      assert.ok(fitted.report.tokensAfter <= fitted.report.budget, "the request is over its budget");
      if (!fitted.isAsGiven) JSON.parse(Buffer.from(fitted.body));
      if (fitted.isStored) await useThread(await memory.getThread(THREAD.id), elsewhere, random);
      return true;
    },

    /** Accepted here means that a reply was stored. */
    async streams(random) {
      const route = random.pick(ROUTES);
      const recorded = listSeeds("STREAMS", route.format).map(({ events }) => events);
      const events = random.pick([...route.replies, ...recorded]);
      const isBytes = random.oneIn(3);
      const reply = random.pick(route.framings)(isBytes ? events : [mutate(events, random)].flat());
      const encoded = compressSometimes(reply.bytes, ["gzip", "deflate", "br"], random);
      const bytes = isBytes ? mutateBytes(encoded.bytes, random) : encoded.bytes;

      const { fitter, open, memory, elsewhere } = await startProxy(4000);
      await open(route.path, { bytes: Buffer.from(asText(route.body)) }, THREAD);
      const thread = await memory.getThread(THREAD.id);
      const before = await thread.messages();
      await fitter.watch(1, { ...reply.headers, ...encoded.headers });
      for (let at = 0, size = random.pick([7, 100, 1e6]); at < bytes.length; at += size)
        await fitter.see(1, bytes.subarray(at, at + size));
      const { fault = "" } = await fitter.finish(1);
      assert.doesNotMatch(fault, CRASH);
      const after = await thread.messages();
      assert.deepEqual(after.slice(0, before.length), before);
      await useThread(thread, elsewhere, random);
      return after.length > before.length;
    },
  };
}
