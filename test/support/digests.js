import { expect } from "vitest";
import { fitted } from "./fitting.js";
import { call, speak } from "./speak.js";
import { digestIn, lines, textIn } from "./texts.js";

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

export const code = (name, count = 30) =>
  lines(count, (at) => `export const ${name}Value${at} = computeSomething("${name}", ${at});`);

/** An agent reads and edits `count` files, at about 600 tokens each. */
export const work = (count, from = 0) =>
  times(count, (at) => [
    call("view", { path: `src/unit${from + at}.ts` }, code(`unit${from + at}`)),
    call("edit", { path: `src/unit${from + at}.ts`, old_string: "a", new_string: code(`new${from + at}`, 4) }, "ok"),
  ]).flat();

/** Finished requests that are full of ids, and so compete for the digest's room. */
export const chores = (count, from = 0) =>
  times(count, (at) => [
    { user: `Parcel PX-${700 + from + at} for account ${91_000 + 13 * (from + at)} has the wrong weight. Correct it.` },
    ...work(1, 500 + from + at),
    { say: `Corrected PX-${700 + from + at}.` },
  ]).flat();

/** Fits `steps`, which must not fit as they are. `section` returns the lines under the title that begins so. */
export async function folded(steps, { format = "openai-chat", budget = 6000, ...options } = {}) {
  const { request, report } = await fitted(speak(format, steps), { format, budget, ...options });
  expect(report.changes[0].kind).toBe("fold");
  const digest = digestIn(request);
  const section = (title) =>
    digest
      .split(`\n\n## ${title}`)[1]
      ?.split(/\n\n|\n<\/folded/)[0]
      .replace(/^.*\n/, "") ?? "";
  const text = textIn(request);
  return {
    request,
    report,
    digest,
    section,
    text,
    outside: text.replace(digest, ""),
    rules: section("The user's standing"),
  };
}
