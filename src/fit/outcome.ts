import { contextOf, type PlanState } from "../compaction/state.js";
import type { Message } from "../core/message.js";
import { sum } from "../core/sum.js";
import { repairContext } from "../formats/repair/index.js";
import type { Repair } from "../formats/repair/repair.js";
import { type Entry, type GivenEntry, omissionsOf, repairsOf } from "../request/entries.js";
import { cutsOf, omissionChange, type Report, repairChange } from "../request/report.js";
import { type Assembled, assemble } from "../request/write-request.js";
import type { Job, Layout } from "./job.js";

export interface FitResult<B> {
  readonly request: B;
  readonly report: Report;
}

/** A result, with what an adapter needs to find its framework's own messages again. */
export interface Outcome extends FitResult<unknown>, Assembled {}

/** A plan as it would be sent. */
export interface Mended {
  readonly state: PlanState;
  readonly messages: readonly Message[];
  /** The repairs at the seams that its cuts left. */
  readonly seams: readonly Repair[];
  /** Of the whole request. */
  readonly tokens: number;
}

export function mend({ route }: Job, layout: Layout, state: PlanState, tail: readonly Message[] = []): Mended {
  const seams: Repair[] = [];
  const messages = repairContext([...layout.prompt, ...contextOf(state), ...tail], route.destination, seams);
  return { state, messages, seams, tokens: layout.bodyTokens + sum(messages, layout.setting.meter.message) };
}

/** The end of this request, of the one before (which Anthropic finds only within 20 blocks), and of the digest. */
function cachePoints(messages: readonly Message[], digest: Message | undefined): Message[] {
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  return [messages.at(-1), messages[lastReply - 1], digest].filter((message) => message !== undefined);
}

/** What went into a request. */
export interface Origins {
  readonly entries: readonly Entry[];
  /** The same entries, where the caller holds their messages. */
  readonly given?: readonly GivenEntry[];
  /** Of the history as a whole. */
  readonly repairs: readonly Repair[];
  readonly tokensBefore: number;
  /** Later messages are sent once, so they are not worth caching. */
  readonly lastSeq?: number;
}

/** Writes the request and its report. */
export function outcomeOf(job: Job, layout: Layout, mended: Mended, origins: Origins): Outcome {
  const {
    route,
    policy,
    conversation: { meter },
  } = job;
  const { state, messages } = mended;
  const { entries, given = [], lastSeq = Number.POSITIVE_INFINITY } = origins;
  const repairs = [...route.repairs, ...repairsOf(entries), ...origins.repairs, ...mended.seams];
  const cuts = cutsOf(state, meter);
  const isChanged = cuts.length + repairs.length > 0;
  const cacheAfter = policy.cacheMarkers
    ? cachePoints(
        messages.filter(({ seq }) => seq <= lastSeq),
        state.digest,
      )
    : undefined;
  const assembled = assemble(route, { body: layout.body, messages, entries: given, isChanged, cacheAfter }, repairs);
  const changes = [
    ...cuts,
    ...repairs.map((repair) => repairChange(repair, meter)),
    ...[...route.omissions, ...omissionsOf(entries)].map((omission) => omissionChange(omission, meter)),
  ];
  const figures = {
    tokensBefore: origins.tokensBefore,
    tokensAfter: mended.tokens,
    compactions: state.compactions,
    changes,
  };
  return { ...assembled, report: { ...termsOf(job), ...figures } };
}

export function termsOf({ route, budget }: Job): Pick<Report, "format" | "model" | "budget"> {
  const { codec, model } = route.destination;
  return { format: codec.format, ...(model && { model }), budget };
}
