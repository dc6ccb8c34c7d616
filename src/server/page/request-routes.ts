// The routes about one request: the next, or the one before a reply.

import { must } from "../../core/options.js";
import { countStates } from "../../insight/states.js";
import { describeTrace } from "./describe-trace.js";
import { findTip, listStandings, toLine } from "./log-page.js";
import type { Reader, RequestAddress } from "./reader.js";
import { findLastReply, findNextReply, listRepliesBack } from "./replies.js";
import { changesPage } from "./request-changes.js";
import { contextPage, rawPage } from "./request-page.js";
import { BRANCH, positive, route, text } from "./route.js";

const REPLIES_AT_ONCE = 6;

const REQUEST = { ...BRANCH, reply: positive.optional() };
const PAGE = { ...REQUEST, page: positive.optional() };

async function describeRequest(reader: Reader, address: RequestAddress) {
  const view = await reader.view(address);
  const past = "reply" in view ? view : undefined;
  const around =
    past &&
    (await reader.read(address, async (shown, current) => {
      const tip = (await shown.has(past.reply)) ? address.tip : await findTip(current, past.reply);
      return reader.read({ id: address.id, tip }, async (branch) => {
        const [record] = await branch.read([past.reply]);
        return { line: record && toLine(branch, record), later: await findNextReply(branch, past.reply) };
      });
    }));
  return {
    reply: around?.line,
    earlier: await findLastReply(view.branch),
    later: around?.later,
    isReconstruction: past?.isReconstruction ?? false,
    missing: past?.missing ?? [],
    refusal: view.refusal,
    tokens: view.planned.tokens,
    budget: view.budget,
    model: view.planned.report.model,
    states: countStates(view),
  };
}

export function requestRoutes(reader: Reader) {
  return {
    request: route(REQUEST, (address) => describeRequest(reader, address)),
    standings: route(
      { ...REQUEST, seqs: text.regex(/^\d{1,15}(,\d{1,15}){0,10000}$/, must("numbers between commas")) },
      async ({ seqs, ...address }) => listStandings(await reader.view(address), seqs.split(",").map(Number)),
    ),
    context: route(PAGE, async (query) => contextPage(await reader.view(query), query.page)),
    raw: route(PAGE, async (query) => rawPage(await reader.view(query), query.page)),
    changes: route(PAGE, async (query) => {
      const view = await reader.view(query);
      const since = await findLastReply(view.branch);
      if (since === undefined) return { since, page: 1, pages: 1 };
      return { since, ...changesPage(await reader.view({ id: query.id, reply: since }), view, query.page) };
    }),
    trace: route({ ...REQUEST, seq: positive, query: text.optional() }, async ({ seq, query, ...address }) =>
      describeTrace(await reader.view(address), seq, query),
    ),
    replies: route({ ...BRANCH, after: positive, through: positive.optional() }, ({ after, through, ...address }) =>
      reader.read(address, async (branch) => {
        const found = await listRepliesBack(branch, { after, through, limit: REPLIES_AT_ONCE + 1 });
        const rows = found.slice(0, REPLIES_AT_ONCE);
        // The rest end before the last of these begins.
        return { rows, earlier: found.length > rows.length ? (rows.at(-1)?.seq ?? 1) - 1 : undefined };
      }),
    ),
  };
}
