// Shares out a digest's tokens among its sections, in the order of what is worst to lose.

import type { Section } from "./frame.js";
import type { DigestSettings, Summary } from "./input.js";
import type { Ledger } from "./ledger.js";
import type { Notebook } from "./notes/note.js";
import { inHand } from "./notes/requests.js";
import type { Selection } from "./notes/selection.js";
import type { Reading } from "./progress.js";
import { actionsSection, byPriority, inBrief } from "./sections/actions.js";
import { eventsSection } from "./sections/events.js";
import { chooseExcerpts } from "./sections/excerpts.js";
import { fileLines, filesSections } from "./sections/files.js";
import { instructionsSection } from "./sections/instructions.js";
import { chooseNames, namesShown } from "./sections/names.js";
import { OPEN_WORK_TITLE, openWorkLines } from "./sections/open-work.js";
import { notCoveredBy, summarySection } from "./sections/summary.js";
import type { View } from "./view.js";

/** The most of the room that each part takes before the others have had their turn. */
const SHARES = {
  inHand: 0.1,
  standing: 0.2,
  open: 0.04,
  actions: 0.04,
  files: 0.02,
  names: 0.07,
};

/** In a small room, such as a phone call's, a share would hold next to nothing. */
const MIN_SECTION_TOKENS = 150;
const SMALL_ROOM_TOKENS = 3000;
const tokensFor = (share: number, room: number): number => Math.max(MIN_SECTION_TOKENS, room * share);

/** A few sentences, in case the latest task is a nudge that was not recognised. */
const EARLIER_TASKS = { tokens: 200, share: 0.06 };

/** Where even the essentials do not fit, the instructions leave some tokens for the request in hand. */
const STANDING_SHARE = 0.7;

/**
 * Events take this share of what the instructions, open work and actions leave, and then whatever the rest do not want.
 * In a small room the newest exchanges show little code, so an agent needs more of it from the digest.
 */
const eventsShare = (room: number): number => Math.min(0.5, Math.max(0.3, room / 48_000));

/** Names take at most this share of what events and files leave. Excerpts get the rest. */
const NAMES_SHARE = 0.4;

/** About ten paths stay whole at a budget of 32,000. */
const WHOLE_PATHS_PER_TOKEN = 1 / 3000;

/** The titles of the sections that are chosen after the essentials. */
const TITLE_TOKENS = 30;

/** What to hold back from the excerpts for each name, where there are few. */
const TOKENS_PER_NAME = 10;

/** Everything that one digest is chosen from. */
export interface Material extends Reading {
  readonly ledger: Ledger;
  readonly view: View;
}

/**
 * Takes the user's instructions, the request in hand and the first request. Returns their tokens. Only the instructions
 * may take the `summaryTokens` too.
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
  const { current, earlier } = inHand(notebook.requests);
  spent += selection.take(selection.withIds(current), Math.min(room * SHARES.inHand, left()));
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

/** Adds to the essentials in `selection`, within `maxTokens` more. */
export function chooseSections(
  { ledger, notebook, ranked, work, view, now }: Material,
  selection: Selection,
  summary: Summary | undefined,
  maxTokens: number,
  { room, meter }: DigestSettings,
): Section[] {
  let left = maxTokens - TITLE_TOKENS;
  const takeLines = <T>(items: readonly T[], share: number, lineOf: (item: T) => string): T[] => {
    const floor = left - Math.min(tokensFor(share, room), left / 2);
    return items.filter((item) => {
      const cost = left > floor ? meter.text(lineOf(item)) + 1 : 1;
      if (left - cost < floor) return false;
      left -= cost;
      return true;
    });
  };
  const open = takeLines(openWorkLines(work, view.seqs, now), SHARES.open, String);
  const actions = takeLines(
    byPriority(ledger.actions).map((action) => (room < SMALL_ROOM_TOKENS ? inBrief(action) : action)),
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
    ...namesShown([...said, ...files.map(({ line }) => line)].join(" ")),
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
