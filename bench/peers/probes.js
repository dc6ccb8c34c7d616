// What a request remembers, by the definitions in docs/peers.md.
import { sum } from "../measure.js";
import { countEnvelope, countMessage, once } from "./count.js";
import { wordsOf } from "./needs.js";
import { findFaults } from "./score.js";

/** The user's next message, when it asks about nothing. */
const NO_QUESTION = "Go on.";

/** A quotation still counts if its lines were joined or indented again. */
const collapseSpaces = (text) => text.replace(/\s+/g, " ");

/** Returns a function that says whether any of some quotations is in these messages. */
export function quotationFinder(messages) {
  const text = collapseSpaces(messages.map(wordsOf).join("\n"));
  return (quotations) => quotations.some((quotation) => text.includes(collapseSpaces(quotation)));
}

/**
 * Returns `{ before, asked }` for each probe: what the request shows before anyone asks, and with the probe's question as the
 * newest message. Each is `{ found, stale, faults }`.
 */
export async function runProbes({ probes, tools, budget }, askNext) {
  const envelope = countEnvelope(tools);
  const countOnce = once(countMessage, new WeakMap());

  async function ask(content) {
    const message = { role: "user", content };
    const request = await askNext(message);
    const faults = request ? findFaults(request, envelope + sum(request, countOnce), budget, message) : ["threw"];
    // A question that quotes its own answer has not been remembered.
    const shows = quotationFinder(request?.toSpliced(-1, faults.includes("lost") ? 0 : 1) ?? []);
    return ({ needles, stale = [] }) => {
      const found = shows(needles);
      return { found, stale: !found && shows(stale), faults };
    };
  }

  const markBefore = await ask(NO_QUESTION);
  const results = [];
  for (const probe of probes) {
    const markAsked = await ask(probe.question);
    results.push({ before: markBefore(probe), asked: markAsked(probe) });
  }
  return results;
}
