import fc from "fast-check";
import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, it } from "vitest";
import { clip } from "../../src/index.ts";
import { lines, prose } from "../support/texts.js";

const clipped = async (output, maxTokens) => {
  const result = await clip(output, { maxTokens });
  expect(result.clipped).toBe(true);
  expect(o200k(result.text)).toBeLessThanOrEqual(maxTokens);
  return result.text;
};
const SEEDED = { seed: 7, numRuns: 60 };

describe("clip", () => {
  it("leaves an output that fits", async () => {
    expect(await clip("all good", { maxTokens: 2 })).toEqual({ text: "all good", clipped: false });
  });

  it.each([
    ["a table", (at) => `${at},customer${at},${at * 7},settled`, "1400,customer1400,9800,disputed"],
    ["a table with names", (at) => `${at};${prose(1, at)}${"xyz"[at % 3]};bezahlt`, "1400;harbor;storniert"],
    ["status codes", (at) => `GET /item/${at} 200`, "GET /item/1400 503"],
    ["amounts", (at) => `row ${at} total ${at % 90}`, "row 1400 total 98000000"],
    ["Japanese", (at) => `注文${at}は完了しました`, "注文1400は保留中です"],
    ["numbers", (at) => `${at} ${at * 3}`, "1400 -4200"],
    [
      "a log with no alarming word",
      (at) => `12:00:01 INFO shard ${at} copied`,
      "12:00:01 INFO shard 1400 skipped, as it is empty",
    ],
  ])("keeps the one line that stands out in %s", async (_, usual, odd) => {
    const text = await clipped(
      lines(3000, (at) => (at === 1400 ? odd : usual(at))),
      300,
    );
    expect(text.split("\n")).toEqual(expect.arrayContaining([usual(0), odd, usual(2999)]));
  });

  it("keeps the items that stand out in JSON, and counts each gap", async () => {
    const item = (id) => ({ id, state: id === 300 ? "overdue" : "paid", ...(id === 700 && { hold: true }) });
    const items = JSON.parse(await clipped(JSON.stringify(Array.from({ length: 1000 }, (_, id) => item(id))), 250));
    expect(items).toEqual(expect.arrayContaining([0, 300, 700, 999].map(item)));
    const sizeOf = (one) => (typeof one === "string" ? Number(/\d+/.exec(one)[0]) : 1);
    expect(items.reduce((total, one) => total + sizeOf(one), 0)).toBe(1000);
  });

  it("keeps a log's errors, warnings and end, even among thousands of one error", async () => {
    const special = {
      700: "WARN disk is 91% full",
      1500: "ERROR payment 77 was declined",
      2999: "Finished with 2 problems",
    };
    const log = lines(
      3000,
      (at) => special[at] ?? (at % 3 ? `INFO request ${at} served` : `ERROR retry ${at} timed out`),
    );
    const text = await clipped(log, 300);
    for (const line of Object.values(special)) expect(text).toContain(line);
    expect(text).toMatch(/\[… [\d,]+ lines clipped\]/);
  });

  it("keeps JSON valid, with its first and last items, its keys and its numbers as written", async () => {
    const rows = lines(2000, (at) => `{"id": 1234567890123456${String(at).padStart(4, "0")}, "price": 1.50},`).slice(
      0,
      -1,
    );
    const text = await clipped(`{"rows": [${rows}], "next": "page-2"}`, 200);
    expect(JSON.parse(text)).toMatchObject({
      next: "page-2",
      rows: expect.arrayContaining([expect.stringMatching(/items clipped/)]),
    });
    expect(text).toContain('[{"id":12345678901234560000,"price":1.50}');
    expect(text).toContain('{"id":12345678901234561999,"price":1.50}]');
  });

  it("gives a log's long lines the room that is left", async () => {
    expect(
      o200k(await clipped(["WARNING: x", "a", "b", "c", "d", prose(9000).replaceAll("\n", " ")].join("\n"), 2000)),
    ).toBeGreaterThan(1600);
  });

  it("keeps the errors of a log inside JSON", async () => {
    const stdout = lines(2000, (at) => (at === 900 ? "ERROR out of memory" : `INFO step ${at}`));
    expect(JSON.parse(await clipped(JSON.stringify({ stdout, code: 1 }), 200))).toMatchObject({
      stdout: expect.stringContaining("out of memory"),
      code: 1,
    });
  });

  it("keeps both ends of a stack trace, and its causes", async () => {
    const frames = (from) => lines(400, (at) => `    at step${from + at} (app.js:${at}:1)`);
    const text = await clipped(
      `TypeError: x is undefined\n${frames(0)}\nCaused by: SocketError: reset\n${frames(400)}`,
      200,
    );
    expect(text).toMatch(
      /^TypeError: x is undefined\n {4}at step0 [\s\S]*Caused by: SocketError[\s\S]*step799 \(app.js:399:1\)$/,
    );
  });

  it("keeps the head and tail of other text, and uses most of what it may", async () => {
    const text = await clipped(`Once upon a time ${prose(5000)} The end.`, 400);
    expect(text).toMatch(/^Once upon a time[\s\S]*characters clipped\][\s\S]*The end\.$/);
    expect(o200k(text)).toBeGreaterThan(320);
  });

  it("stays within any limit, and never cuts inside a code point", () =>
    fc.assert(
      fc.asyncProperty(
        fc.string({ unit: fc.constantFrom("😀", "𝒳", "字", "a", " ", "\n"), minLength: 900, maxLength: 2000 }),
        fc.integer({ min: 1, max: 200 }),
        async (output, maxTokens) => {
          expect((await clipped(output, maxTokens)).isWellFormed()).toBe(true);
        },
      ),
      SEEDED,
    ));

  it("keeps any JSON valid at any limit", () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.jsonValue(), { minLength: 200, maxLength: 220 }),
        fc.integer({ min: 1, max: 150 }),
        async (value, maxTokens) => {
          expect(JSON.parse(await clipped(JSON.stringify(value), maxTokens))).toBeInstanceOf(Array);
        },
      ),
      { ...SEEDED, numRuns: 25 },
    ));

  it("counts only what it keeps of a huge output", async () => {
    let counted = 0;
    const counter = (text) => {
      counted += text.length;
      return text.length / 4;
    };
    const output = "word ".repeat(400_000);
    await clip(output, { maxTokens: 100, counter });
    expect(counted).toBeLessThan(output.length * 1.01);
  });
});
