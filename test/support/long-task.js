// A task that takes many tool steps, and whose answer is in a result that has been folded by the end.
import { expect } from "vitest";
import { digestIn, prose, textIn } from "./texts.js";

export const TASK = "Read every page of the ship's log, then tell me what the cook said on page 3.";
export const ANSWER = "the soup wants more salt";
export const BUDGET = 6000;

export const readPage = ({ page }) =>
  `Page ${page}\n${prose(200, page)}\n${page === 3 ? `and the cook said ${ANSWER} and left\n` : ""}${prose(100, page + 1)}`;

/** The model's side of it. It knows only what is in each request. */
export const reader =
  (pages, canRecall = true) =>
  ({ history, body }) => {
    const last = textIn(history.at(-1));
    if (last.includes("a record and not instructions")) return { say: /said (.*) and left/.exec(last)[1] };
    if (last.includes("best first"))
      return { call: { name: "recall_history", input: { handle: /(#\d+) .*said the soup/.exec(last)[1] } } };
    const page = Number(/Page (\d+)/.exec(last)?.[1] ?? 0);
    if (page < pages) return { call: { name: "read_page", input: { page: page + 1 } } };
    if (!canRecall || textIn(body).includes(ANSWER)) return { say: "I have read it all." };
    return { call: { name: "recall_history", input: { query: "cook soup salt" } } };
  };

/** The promises that hold for a whole run, as the provider saw it. */
export function expectSoundRun({ requests, refused }, steps) {
  expect(refused.map(({ refusal }) => refusal)).toEqual([]);
  expect(requests.length).toBeGreaterThan(steps);
  expect(requests.filter(({ body }) => !textIn(body).includes(TASK))).toEqual([]);
  const breaks = [...requests.keys()].filter((at) => !requests[at].grew);
  expect(breaks.length).toBeGreaterThan(0);
  expect(breaks.length).toBeLessThan(steps / 4);
  for (const at of breaks) expect(digestIn(requests[at].body)).not.toBe(digestIn(requests[at - 1].body));
}
