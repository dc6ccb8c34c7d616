// One page of a request, readable or raw.

import { toJsonText } from "../../core/json.js";
import { head as firstChars } from "../../core/text.js";
import { envelopeIn, type View } from "../../insight/view.js";
import { countPages, takePage } from "./paging.js";
import { listRows } from "./request-rows.js";

/** The most characters of one part in the readable view. The raw view has the full text. */
const MAX_TEXT_CHARS = 60_000;

const RAW_PAGE_CHARS = 200_000;

export function contextPage(view: View, wanted?: number) {
  const { system, tools, hostedTools } = envelopeIn(view);
  const { page, pages, rows } = takePage(listRows(view), wanted);
  return {
    page,
    pages,
    prompt: firstChars(system.join("\n\n"), MAX_TEXT_CHARS),
    tools: [...tools, ...hostedTools].map(({ name }) => name),
    rows: rows.map(({ seq, role, state, tokens, parts, markHandles }) => ({
      seq,
      role,
      state,
      tokens,
      parts: parts.map(({ type, text }) => ({
        type,
        text: firstChars(text, MAX_TEXT_CHARS),
        handles: markHandles(text).filter(({ end }) => end <= MAX_TEXT_CHARS),
        moreChars: Math.max(0, text.length - MAX_TEXT_CHARS),
      })),
    })),
  };
}

/** The request's JSON. Its pages, joined, are the whole of it. */
export function rawPage(view: View, wanted = 1) {
  const json = toJsonText(view.planned.request, 2);
  const pages = countPages(json.length, RAW_PAGE_CHARS);
  const page = Math.min(pages, wanted);
  const endOf = (number: number): number => firstChars(json, number * RAW_PAGE_CHARS).length;
  return { page, pages, text: json.slice(endOf(page - 1), endOf(page)) };
}
