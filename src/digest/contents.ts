// Divides a digest's tokens among its sections, starting with what would be worst to lose.

import type { Section } from "./frame.js";
import type { DigestSettings, Summary } from "./input.js";
import type { Ledger } from "./ledger.js";
import type { Notebook } from "./notes/note.js";
import { splitCurrentRequest } from "./notes/requests.js";
import type { Selection } from "./notes/selection.js";
import type { Reading } from "./progress.js";
import { actionsSection, shortenAction, sortActions } from "./sections/actions.js";
import { eventsSection } from "./sections/events.js";
import { chooseExcerpts } from "./sections/excerpts.js";
import { fileLines, filesSections } from "./sections/files.js";
import { instructionsSection } from "./sections/instructions.js";
import { chooseNames, findNames } from "./sections/names.js";
import { OPEN_WORK_TITLE, openWorkLines } from "./sections/open-work.js";
import { notCoveredBy, summarySection } from "./sections/summary.js";
import type { View } from "./view.js";

/** The largest share of the room that each section takes on the first pass. */
const SHARES = {
  currentRequest: 0.1,
  standing: 0.2,
  open: 0.04,
  actions: 0.04,
  files: 0.02,
  names: 0.07,
};

/**
 * In a small room, such as a phone call's, a share alone would be too small to use, so each section gets at least this.
 */
const MIN_SECTION_TOKENS = 150;
const SMALL_ROOM_TOKENS = 3000;
const tokensFor = (share: number, room: number): number => Math.max(MIN_SECTION_TOKENS, room * share);

/**
 * The space for a few sentences of earlier requests, in case the latest one is an unrecognised nudge such as "go on".
 */
const EARLIER_TASKS = { tokens: 200, share: 0.06 };

/**
 * If even the essentials don't fit, the instructions take only this share, to leave some tokens for the current
 * request.
 */
const STANDING_SHARE = 0.7;

/**
 * The share that events take of what is left after instructions, open work and actions. They later get any tokens that
 * no other section uses. The share is lower in a small room, where the newest exchanges show little code and an agent
 * needs more excerpts.
 */
const eventsShare = (room: number): number => Math.min(0.5, Math.max(0.3, room / 48_000));

/** Names take at most this share of what events and files leave. Excerpts get the rest. */
const NAMES_SHARE = 0.4;

/** How many file paths are written in full: about ten at a budget of 32,000. */
const WHOLE_PATHS_PER_TOKEN = 1 / 3000;

/** The tokens for the titles of the sections that are chosen after the essentials. */
const TITLE_TOKENS = 30;

/** The tokens to hold back from the excerpts for each name, when there are few names. */
const TOKENS_PER_NAME = 10;

/** Everything that one digest is chosen from. */
interface DigestMaterial extends Reading {
  readonly ledger: Ledger;
  readonly view: View;
}

/**
 * Selects the essentials: the user's instructions, the current request and the first request. Returns their tokens.
 * Only the instructions may also use the `summaryTokens`.
 */
export function takeEssentials(
  selection: Selection,
  { notebook, ranked }: Reading,
  { maxTokens, summaryTokens = 0, room }: { maxTokens: number; summaryTokens?: number; room: number },
): number {
  const standing = ranked.filter(({ force }) => force !== "none");
  const forStanding = room * SHARES.standing;
  const standingTokens = selection.take(standing, Math.min(forStanding, maxTokens * STANDING_SHARE));
  let spent = standingTokens;
  const left = (): number => maxTokens - summaryTokens - spent;
  const opening = selection.withIds(notebook.opening);
  spent += selection.take(opening.slice(0, 1), left() / 2);
  const { current, earlier } = splitCurrentRequest(notebook.requests);
  spent += selection.take(selection.withIds(current), Math.min(room * SHARES.currentRequest, left()));
  spent += selection.take(standing, Math.min(forStanding - standingTokens, left()));
  spent += selection.take(
    selection.withIds(earlier),
    Math.min(EARLIER_TASKS.tokens, room * EARLIER_TASKS.share, left()),
  );
  return spent + selection.take(opening, left());
}

export const noteSections = (selection: Selection, { waiting }: Notebook, summary: Summary | undefined): Section[] => [
  instructionsSection(selection),
  summarySection(summary),
  eventsSection(selection.notes, waiting),
];

/** Chooses all the sections. It adds at most `maxTokens` to the essentials that are already in `selection`. */
export function chooseSections(
  { ledger, notebook, ranked, work, view, now }: DigestMaterial,
  selection: Selection,
  summary: Summary | undefined,
  maxTokens: number,
  { room, meter }: DigestSettings,
): Section[] {
  let left = maxTokens - TITLE_TOKENS;
  const takeLines = <T>(items: readonly T[], share: number, toLine: (item: T) => string): T[] => {
    const floor = left - Math.min(tokensFor(share, room), left / 2);
    return items.filter((item) => {
      const cost = left > floor ? meter.text(toLine(item)) + 1 : 1;
      if (left - cost < floor) return false;
      left -= cost;
      return true;
    });
  };
  const open = takeLines(openWorkLines(work, view.seqs, now), SHARES.open, String);
  const actions = takeLines(
    sortActions(ledger.actions).map((action) => (room < SMALL_ROOM_TOKENS ? shortenAction(action) : action)),
    SHARES.actions,
    ({ line }) => line,
  );

  const events = notCoveredBy(summary, ranked);
  left -= selection.take(
    events,
    Math.min(left, (left + selection.eventTokens) * eventsShare(room) - selection.eventTokens),
  );

  const files = takeLines(
    fileLines(ledger.files, Math.ceil(room * WHOLE_PATHS_PER_TOKEN), view.names),
    SHARES.files,
    ({ line }) => line,
  );
  const maxForNames = Math.min(
    tokensFor(SHARES.names, room),
    Math.max(left * NAMES_SHARE, Math.min(left, MIN_SECTION_TOKENS)),
  );
  const forNames = Math.min(maxForNames, TOKENS_PER_NAME * ledger.names.length);
  const excerpts = chooseExcerpts(ledger.passages, { maxTokens: left - forNames, now, seen: view.lines }, meter);
  left -= excerpts.tokens;

  // In a chat with no tools, sentences are worth more than names.
  left -= selection.take(events, left - (notebook.hasWorked ? forNames : 0));
  const said = [summary?.text, ...selection.notes.map(({ text }) => text), ...actions.map(({ line }) => line)];
  const shown = new Set([
    ...view.names,
    ...excerpts.names,
    ...findNames([...said, ...files.map(({ line }) => line)].join(" ")),
  ]);
  const names = chooseNames(ledger.names, shown, Math.min(left, tokensFor(SHARES.names, room)), meter);
  return [
    ...noteSections(selection, notebook, summary),
    actionsSection(actions, ledger),
    { title: OPEN_WORK_TITLE, lines: open },
    ...filesSections(files),
    names,
    excerpts.section,
  ];
}
