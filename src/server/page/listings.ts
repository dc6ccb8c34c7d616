// The two lists that the page sets side by side: the log, and the context that is derived from it.

import { head as firstChars } from "../../core/text.js";
import { renderLine, renderPart } from "../../formats/render.js";
import { standingsIn, unfoldedIn } from "../../insight/states.js";
import { type CompactionEntry, recordedTrail } from "../../insight/trail.js";
import { envelopeIn, type View } from "../../insight/view.js";
import type { Branch } from "../../log/index.js";

const PAGE_ROWS = 100;

/** Of one part in the context. Its handle opens all of the original. */
const MAX_TEXT_CHARS = 60_000;

const pageCount = (rows: number): number => Math.max(1, Math.ceil(rows / PAGE_ROWS));
const rowsOf = <T>(all: readonly T[], page: number): T[] => all.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS);

/** One page of the live messages: `page`, or the one that has `seq`, or the last. It needs no view, so it is always quick. */
export async function logPage(branch: Branch, wanted: { readonly page?: number; readonly seq?: number }) {
  const seqs = await branch.seqs();
  const pages = pageCount(seqs.length);
  const { seq = Number.POSITIVE_INFINITY } = wanted;
  const page = Math.min(pages, wanted.page ?? pageCount(seqs.findLastIndex((one) => one <= seq) + 1));
  const rows = (await branch.read(rowsOf(seqs, page))).map((record) => {
    const message = branch.toMessage(record);
    return { seq: record.seq, role: message.role, at: record.at, excerpt: renderLine(message) };
  });
  return { page, pages, rows };
}

/** The longest trail that has been read for each view, which serves every later page of its log. */
const trails = new WeakMap<View, { readonly since: number; readonly trail: readonly CompactionEntry[] }>();

async function trailSince(view: View, since: number): Promise<readonly CompactionEntry[]> {
  const known = trails.get(view);
  if (known && known.since <= since) return known.trail;
  const trail = await recordedTrail(view.branch, since);
  trails.set(view, { since, trail });
  return trail;
}

/** How each of `seqs` stands in the context, and why. */
export async function standingsOf(view: View, seqs: readonly number[]) {
  const trail = await trailSince(view, Math.min(...seqs) - 1);
  const standingOf = standingsIn(view, [...trail, ...view.due]);
  return seqs.toSorted((a, b) => a - b).map((seq) => ({ seq, ...standingOf(seq) }));
}

/** One page of the next request, as the model would read it. */
export function contextPage(view: View, wanted = 1) {
  const {
    messages,
    plan,
    history: { settings },
  } = view.planned;
  const { system, tools, hostedTools } = envelopeIn(view);
  const pages = pageCount(messages.length);
  const page = Math.min(pages, wanted);
  const rows = rowsOf(messages, page).map((message) => {
    const isDigest = message.parts.some((part) => plan.digest?.parts.includes(part));
    const standing = message.from === "threadfold" ? undefined : unfoldedIn(view).get(message.seq);
    const parts = message.parts.map((part) => {
      const text = renderPart(part);
      return {
        type: part.type,
        text: firstChars(text, MAX_TEXT_CHARS),
        moreChars: Math.max(0, text.length - MAX_TEXT_CHARS),
      };
    });
    return {
      seq: isDigest ? undefined : standing && message.seq,
      role: message.role,
      state: isDigest ? ("digest" as const) : (standing?.state ?? ("added" as const)),
      tokens: settings.meter.message(message),
      parts,
    };
  });
  const prompt = firstChars(system.join("\n\n"), MAX_TEXT_CHARS);
  return { page, pages, rows, prompt, tools: [...tools, ...hostedTools].map(({ name }) => name) };
}
