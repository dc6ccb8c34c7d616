// Random conversations for property tests.

import fc from "fast-check";
import { speak } from "./speak.js";
import { scaled } from "./test-size.js";
import { lines, prose } from "./texts.js";

export const check = (property, numRuns = 25) =>
  fc.assert(property, { seed: 20_261_225, numRuns: scaled(numRuns), endOnFailure: true });

const words = (max) => fc.tuple(fc.integer({ min: 1, max }), fc.nat(1000)).map(([count, seed]) => prose(count, seed));
const output = fc.oneof(
  words(300),
  words(3000),
  fc.constant(prose(200)),
  fc.nat(200).map((count) => JSON.stringify(Array.from({ length: count }, (_, id) => ({ id, note: "😀 ok" })))),
  fc.nat(150).map((count) => lines(count, (at) => (at === 30 ? "ERROR disk_full" : `INFO step_${at} done`))),
);
const input = fc.oneof(
  fc.nat(3).map((file) => ({ path: `src/file${file}.ts` })),
  fc.constant({ command: "npm test" }),
  words(600).map((content) => ({ path: "src/file1.ts", content })),
);
const think = fc.option(words(20), { nil: undefined });
const calls = fc.array(fc.record({ name: fc.constantFrom("read", "run"), input, output }), {
  minLength: 1,
  maxLength: 3,
});
const turn = fc
  .tuple(
    fc.option(words(15), { nil: undefined, freq: 2 }),
    fc.oneof(words(40), words(900)),
    fc.array(fc.record({ think, calls }), { maxLength: 4 }),
    words(80),
  )
  .map(([developer, user, work, say]) => [{ user }, ...(developer ? [{ developer }] : []), ...work, { say }]);

/** A sound conversation that ends where a model would be called. */
export const script = fc.array(turn, { minLength: 1, maxLength: 6, size: "max" }).map((turns) =>
  turns
    .flat()
    .slice(0, -1)
    .map((step, at) =>
      step.calls ? { ...step, calls: step.calls.map((call, index) => ({ ...call, id: `c${at}_${index}` })) } : step,
    ),
);

const DAMAGE = [
  (step) => [{ ...step, calls: step.calls?.map((call, at) => (at === 0 ? { ...call, output: undefined } : call)) }],
  (step) => [{ ...step, calls: step.calls?.map((call) => ({ ...call, id: "terminal:0" })) }],
  (step) => [step, { orphan: "gone" }],
  (step) => [step, { think: "cut off" }],
  (step) => [step, { user: "half \ud83d pair" }, { say: " " }],
  () => [],
];
export const damaged = fc
  .tuple(script, fc.array(fc.nat(2 * DAMAGE.length), { minLength: 30, maxLength: 30 }))
  .map(([steps, kinds]) => [...steps.flatMap((step, at) => DAMAGE[kinds[at]]?.(step) ?? [step]), { user: "And now?" }]);

export const budget = fc.integer({ min: 1200, max: 6000 });

/** The histories that were sent on the way to `steps`. */
export const requestsOf = (format, steps) =>
  [...steps.keys(), steps.length]
    .filter((at) => at > 0 && steps[at]?.user === undefined && !steps[at]?.developer)
    .map((at) => speak(format, steps.slice(0, at), "Be brief."));
