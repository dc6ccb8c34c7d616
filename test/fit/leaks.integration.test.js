import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";

const PROGRAM = `
  import { configureMemo, fit } from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url).href)};
  configureMemo({ maxMegabytes: 1 });
  const spell = (number) => [...String(number)].map((digit) => "qxzjkvwbfg"[digit]).join("");
  async function heapAfter(from, to) {
    for (let at = from; at < to; at++) {
      const report = "What is unguessable" + spell(at) + "identifier? " + "The disk is fine. ".repeat(6000);
      const messages = [report, "It is a name.", "Which name was it?"].map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
      await fit(messages, { budget: 2000 });
    }
    gc();
    return process.memoryUsage().heapUsed;
  }
  const before = await heapAfter(0, 10);
  console.log((await heapAfter(10, 110)) - before);`;

it("keeps no message alive through a word that was remembered from it", () => {
  const growth = execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "--eval", PROGRAM]);
  // The messages had 11 MB.
  expect(Number(growth)).toBeLessThan(4e6);
});
