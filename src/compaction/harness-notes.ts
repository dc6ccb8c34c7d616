// Claude Code describes the agent's environment and tools once, in notes next to a user message. Those notes apply to
// the whole session, so compaction keeps them.
import { isFromUser, isText, type Part } from "../core/message.js";
import { head } from "../core/text.js";
import { keepOnlyInstructions } from "./rules-and-skills.js";
import type { PlanSettings } from "./settings.js";
import { type Slot, shown, withCuts } from "./slot.js";

/** The share of the room for these notes. Rules files and skills have priority, and a separate share. */
const NOTES_SHARE = 0.15;

/** Matches a note that replaces any older note of its kind. */
const REPLACING_NOTE = /^<system-reminder>\s*(# Environment\n|Attribution for git commits)/;

/** Matches a note that lists only what was added or removed, so that older ones still matter. */
const INCREMENTAL_NOTE =
  /^<system-reminder>\s*(?:The following [\w -]{1,40} are (?:now |no longer )?available|Available agent types|# MCP Server Instructions\n)/;

function findNoteKey(part: Part): string | undefined {
  if (!isText(part) || part.isAttachment) return undefined;
  const opening = head(part.text, 200);
  return REPLACING_NOTE.exec(opening)?.[1] ?? (INCREMENTAL_NOTE.test(opening) ? part.text : undefined);
}

/** Whether a note says that something is no longer available. Without it, an earlier note would offer what is gone. */
const isWithdrawal = (part: Part): boolean => isText(part) && / are no longer available/.test(head(part.text, 100));

function listNotes(slots: readonly Slot[]): { slot: Slot; part: Part }[] {
  const notes = new Map<string, { slot: Slot; part: Part }>();
  for (const slot of slots.filter(({ exchange }) => exchange.kind === "user"))
    for (const part of slot.exchange.messages.filter(isFromUser).flatMap(({ parts }) => parts)) {
      const key = findNoteKey(part);
      if (key !== undefined && shown(slot, part) === part) notes.set(key, { slot, part });
    }
  return [...notes.values()];
}

/** Adds to `kept` as many of the notes in `slots` as fit in `maxTokens`: withdrawals first, and then the smallest. */
export function withHarnessNotes(
  slots: readonly Slot[],
  kept: ReadonlyMap<Slot, Slot>,
  maxTokens: number,
  settings: PlanSettings,
): Map<Slot, Slot> {
  const { meter, room } = settings;
  const forms = new Map(kept);
  let left = Math.min(maxTokens, room * NOTES_SHARE);
  const rank = ({ part }: { part: Part }): number => (isWithdrawal(part) ? 0 : meter.part(part));
  for (const { slot, part } of listNotes(slots).sort((a, b) => rank(a) - rank(b))) {
    const { cuts } = forms.get(slot) ?? keepOnlyInstructions(slot, [], settings);
    const form = withCuts(slot, new Map([...cuts].filter(([other]) => other !== part)), meter);
    const more = form.tokens - (forms.get(slot)?.tokens ?? 0);
    if (more > left) break;
    forms.set(slot, form);
    left -= more;
  }
  return forms;
}
