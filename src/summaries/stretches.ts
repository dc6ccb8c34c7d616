import { rangeHandle } from "../core/handles.js";

/**
 * A stretch is one section of a summary: a model's notes on the messages from `from` to `to`. A summary is a list of
 * stretches, oldest first.
 */
export interface Stretch {
  readonly from: number;
  readonly to: number;
  /** How many times its most rewritten part has been condensed. 0 for notes written from the messages. */
  readonly level: number;
  readonly text: string;
}

/** A summary as it is stored: one text, and where each stretch starts in it. */
interface JoinedStretches {
  readonly from: number;
  readonly to: number;
  readonly text: string;
  /** Absent for a single stretch of level 0. */
  readonly stretches?: (Omit<Stretch, "text"> & { readonly start: number })[];
}

const SEPARATOR = "\n\n";

const heading = ({ from, to }: Omit<Stretch, "text">): string => `Messages ${rangeHandle(from, to)}:\n`;

/** A model's line must not pass for the start of another stretch. */
const FORGED_HEADING = /^Messages (#[\d-]+):(?=[ \t]*$)/gm;

/** One stretch under its heading. */
export const renderStretch = (stretch: Stretch): string =>
  heading(stretch) + stretch.text.replace(FORGED_HEADING, "($1)");

/** Puts each stretch under its handle. A single one needs none, because the summary's own handle is the same. */
export function joinStretches(stretches: readonly Stretch[]): JoinedStretches {
  let text = "";
  const places = stretches.map((stretch) => {
    const { from, to, level } = stretch;
    if (text !== "") text += SEPARATOR;
    const start = text.length;
    text += stretches.length === 1 ? stretch.text : renderStretch(stretch);
    return { from, to, level, start };
  });
  const isPlain = places.length === 1 && places[0]?.level === 0;
  return { from: places[0]?.from ?? 0, to: places.at(-1)?.to ?? 0, text, ...(!isPlain && { stretches: places }) };
}

/** The reverse of `joinStretches`. A text that its offsets no longer match, as in an edited snapshot, is one stretch. */
export function splitStretches({ from, to, text, stretches: places = [] }: JoinedStretches): Stretch[] {
  const stretches = places.map(({ start, ...place }, at) => {
    const next = places[at + 1];
    const end = next && next.start - SEPARATOR.length;
    return { ...place, text: text.slice(start + heading(place).length, end) };
  });
  const joined = joinStretches(stretches);
  if (stretches.length > 1 && joined.text === text && joined.from === from && joined.to === to) return stretches;
  return [{ from, to, level: places[0]?.level ?? 0, text }];
}
