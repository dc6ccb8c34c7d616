// What the page reads. It is built with the page, and changes with it, so it is no public interface.

import { listSnapshots } from "../../snapshots/snapshot.js";
import type { Memory } from "../../threads/index.js";
import { describeStore } from "../store-address.js";
import { findTip, logPage } from "./log-page.js";
import { overviewRoutes } from "./overview-routes.js";
import { takePage } from "./paging.js";
import { type BranchAddress, Reader } from "./reader.js";
import { branchesPage, subagentsPage } from "./relatives.js";
import { requestRoutes } from "./request-routes.js";
import { BRANCH, positive, route, text, whole } from "./route.js";
import { searchRoutes } from "./search-routes.js";

const RECALL_PAGE_TOKENS = 8000;

const page = positive.optional();

export interface PageSource {
  readonly memory: Memory;
  /** The address that the memory was opened with, if it was given one. The page never gets its password. */
  readonly store?: string;
  /** The server is a proxy too. */
  readonly isProxy?: boolean;
  /** The time from which the page measures ages. Default: the present. */
  readonly now?: number;
}

/** The page asks for this every few seconds, and asks for the rest again when `revision` has changed. */
async function describeThread(reader: Reader, address: BranchAddress) {
  const info = await (await reader.open(address.id)).info();
  return reader.read(address, ({ count, tip, place }, { head, tip: currentTip }) => ({
    ...info,
    ...(tip !== currentTip && { updatedAt: new Date(place.updatedAt) }),
    messageCount: count,
    isCurrent: tip === currentTip,
    revision: head.revision,
    epoch: head.epoch,
    importedThrough: head.imported?.tip,
  }));
}

export function pageRoutes({ memory, store, isProxy = false, now }: PageSource) {
  const reader = new Reader(memory, now);
  return {
    ...overviewRoutes(reader),
    ...requestRoutes(reader),
    ...searchRoutes(memory, reader),
    store: route({}, async () => ({ ...describeStore(store), isProxy })),
    threads: route({ project: text.optional(), cursor: text.optional() }, (query) => memory.listThreads(query)),
    info: route(BRANCH, (address) => describeThread(reader, address)),
    log: route({ ...BRANCH, page, seq: whole.optional() }, ({ page, seq, ...address }) =>
      reader.read(address, async (branch, current) => ({
        ...(await logPage(branch, { page, seq })),
        otherTip: seq && !(await branch.has(seq)) ? await findTip(current, seq) : undefined,
      })),
    ),
    original: route({ id: text, handle: text, offset: whole.optional() }, async ({ id, handle, offset }) =>
      (await reader.open(id)).recall(handle, { offset, maxTokens: RECALL_PAGE_TOKENS }),
    ),
    branches: route({ id: text, page }, async ({ id, page }) => {
      const listings = await (await reader.open(id)).branches();
      return reader.read({ id }, (current) => branchesPage(current, listings, page));
    }),
    subagents: route({ id: text, page }, ({ id, page }) => reader.read({ id }, (one) => subagentsPage(one, page))),
    snapshots: route({ id: text }, async ({ id }) => listSnapshots(await reader.open(id))),
    difference: route({ id: text, from: text, to: text, added: page, removed: page, changed: page }, async (query) => {
      const diff = await reader.compare(query.id, query.from, query.to);
      return {
        ...diff,
        added: takePage(diff.added, query.added),
        removed: takePage(diff.removed, query.removed),
        changed: takePage(diff.changed, query.changed),
      };
    }),
  };
}

export type PageRoutes = ReturnType<typeof pageRoutes>;
