import { basename } from "../core/file-names.js";
import { samePath } from "../tools/activity.js";
import { choosePassages } from "./excerpts/choose-passages.js";
import { type Passage, splitPassages } from "./excerpts/passages.js";
import { type Rewrite, toRewrite, withoutStale } from "./excerpts/stale.js";
import type { DigestExchange, DigestSettings } from "./input.js";
import { EMPTY_PROGRESS, type Progress, type Reading } from "./progress.js";
import { type ActionLog, logActions } from "./sections/actions.js";
import { type FileNote, noteFile } from "./sections/files.js";
import { type Name, noteNames, rankNames } from "./sections/names.js";
import { listFileSources, listSources } from "./sources.js";

/**
 * What is remembered about everything folded so far. Each digest is written afresh from the ledger, so nothing is
 * degraded by being summarized twice. Its size depends on the room, and never on the length of the history.
 */
export interface Ledger extends Progress, ActionLog {
  readonly passages: readonly Passage[];
  readonly passageCount: number;
  readonly names: readonly Name[];
  /** Ordered by last use, with the most recent last. */
  readonly files: readonly FileNote[];
}

/** Threads store ledgers as a cache. Raise this when their shape changes, so that old ones are rebuilt from the log. */
export const LEDGER_VERSION = 3;

export const EMPTY_LEDGER: Ledger = {
  ...EMPTY_PROGRESS,
  actions: [],
  dropped: 0,
  passages: [],
  passageCount: 0,
  names: [],
  files: [],
};

/**
 * The ledger keeps this many rooms of passages. That is more than a digest can quote, because what is worth quoting
 * depends on what else is visible.
 */
const EXCERPT_ROOMS = 1;
const NAMES_PER_ROOM_TOKEN = 0.1;

/**
 * Adds the exchanges that are `gone` to the ledger. The reading must cover the whole context that they are folded from.
 */
export function recordFolded(
  ledger: Ledger,
  { settled, now }: Reading,
  gone: readonly DigestExchange[],
  settings: DigestSettings,
): Ledger {
  if (gone.length === 0) return ledger;
  const { room, policy, quotesFrom = 0 } = settings;
  const passages = [...ledger.passages];
  const names = new Map<string, Name>();
  for (const name of ledger.names) names.set(name.text, name);
  const rewrites = new Map<string, Rewrite[]>();
  let { passageCount, files } = ledger;

  for (const exchange of gone) {
    if (exchange.outputs.length > 0 && exchange.position < quotesFrom) {
      files = listFileSources(exchange).reduce(noteFile, files);
      continue;
    }
    for (const source of listSources(exchange, policy)) {
      const { write } = source;
      if (write?.path) {
        const name = basename(write.path);
        rewrites.set(name, [...(rewrites.get(name) ?? []), toRewrite(write, passageCount)]);
      }
      const found = policy.excerpts ? splitPassages(source, exchange.position, passageCount) : [];
      for (const passage of found) passages.push(passage);
      passageCount += found.length + 1;
      noteNames(names, source, exchange.position);
      files = noteFile(files, source);
    }
  }

  const fresh = passages
    .map((passage) => (passage.path ? withoutStale(passage, rewrites.get(basename(passage.path)) ?? []) : passage))
    .filter((passage) => passage !== undefined);
  const costOf = ({ roughTokens }: Passage): number => roughTokens;
  return {
    ...settled,
    ...logActions(ledger, gone),
    passages: choosePassages(fresh, { maxTokens: room * EXCERPT_ROOMS, now, seen: new Set(), costOf }),
    passageCount,
    names: rankNames(names.values(), now).slice(0, Math.ceil(room * NAMES_PER_ROOM_TOKEN)),
    files,
  };
}

/**
 * Adds the actions and files of `exchanges`. They may be older than the ledger's, so a file that the ledger lists as
 * changed is left as it is.
 */
export function withCalls(ledger: Ledger, exchanges: readonly DigestExchange[], { policy }: DigestSettings): Ledger {
  if (exchanges.length === 0) return ledger;
  const files = exchanges
    .flatMap((exchange) => listSources(exchange, policy))
    .filter(({ path }) => path && !ledger.files.some((file) => file.isChanged && samePath(file.path, path)))
    .reduce(noteFile, ledger.files);
  return { ...ledger, ...logActions(ledger, exchanges), files };
}
