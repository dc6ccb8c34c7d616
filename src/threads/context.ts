import type { Setting } from "../compaction/setting.js";
import { hasCode, ThreadfoldError } from "../core/errors.js";
import { stringOf } from "../core/json.js";
import { quoted } from "../core/text.js";
import { detectFormat } from "../formats/detect.js";
import type { Meter } from "../tokens/meter.js";
import { type Body, revive } from "./body.js";
import { liveRuns, seqsOf } from "./branch.js";
import type { Draft } from "./draft.js";
import { addLedgers, type Numbered } from "./ledgers.js";
import { type Made, type Planned, Planning } from "./planning.js";
import { type Head, versionOf } from "./records.js";
import { type Brief, sceneOf } from "./scene.js";
import { meterFor, Window } from "./window.js";

/** What the caller wants of one request. */
export interface Ask {
  /** Replaces the thread's body. `null` asks for a bare array, and leaves that body alone. */
  readonly body?: Body | null;
  /** Stands in for the thread's body if it is the same at rest, because it has the SDK's live objects. */
  readonly liveBody?: Body;
  readonly tail?: Brief["tail"];
  /** Lowers the budget from now on. */
  readonly ceiling?: number;
}

/** A system prompt in the history is looked for among this many messages. */
const PROMPT_MESSAGES = 8;

/** The brief for `ask`, and the body if that is new to the thread. */
export async function briefFor(window: Window, stored: Head, ask: Ask): Promise<{ brief: Brief; newBody?: Body }> {
  const old = await window.body(stored.body);
  const newBody = ask.body && ask.body.text !== old?.text ? ask.body : undefined;
  const given = ask.body ?? (ask.liveBody?.text === old?.text ? ask.liveBody : undefined);
  const body = ask.body === null ? undefined : (given ?? old);
  const format = stored.settings.format ?? body?.record.format ?? detectFormat(body?.fields ?? []);
  const bodyFormat = body?.record.format ?? format;
  const fields = given?.fields ?? (body ? revive(body, bodyFormat) : {});
  const head = { ...stored, ceiling: ask.ceiling ?? stored.ceiling, anchor: newBody ? undefined : stored.anchor };
  const model = stored.settings.model ?? body?.record.model;
  const brief = {
    head,
    format,
    model,
    body: ask.body === null ? undefined : { fields, format: bodyFormat },
    tail: ask.tail ?? "",
  };
  return { brief, newBody };
}

/** Counts as the thread's requests are counted. */
export async function meterOf(window: Window, head: Head): Promise<Meter> {
  const { model, body, format } = (await briefFor(window, head, {})).brief;
  return meterFor(model ?? stringOf(body?.fields.model), format);
}

/** The room and policy of the thread's requests. `undefined` while it has no budget, or none that its prompt fits in. */
export async function settingOf(window: Window, head: Head, ask: Ask): Promise<Setting | undefined> {
  const { brief } = await briefFor(window, head, ask);
  const opening = await window.log.read("message", seqsOf(await liveRuns(window.log, head), PROMPT_MESSAGES));
  try {
    return (await sceneOf(new Window(window.log), brief, opening, 0)).layout.setting;
  } catch (error) {
    if (hasCode(error, "invalid_config") || hasCode(error, "cannot_fit")) return undefined;
    throw error;
  }
}

export function addBody(draft: Draft, record: Body["record"]): void {
  const { settings } = draft.head;
  const body = draft.add("body", { at: Date.now(), ...record });
  draft.set({ body, anchor: undefined, settings: { ...settings, format: settings.format ?? record.format } });
}

function addCheckpoints(draft: Draft, made: readonly Made[]): Numbered[] {
  const numbered = made.map(({ checkpoint, ledger }) => {
    const number = draft.add("checkpoint", { ...checkpoint, previous: draft.head.checkpoint });
    draft.set({ checkpoint: number, anchor: undefined });
    return { number, checkpoint, ledger };
  });
  addLedgers(draft, numbered);
  return numbered;
}

/** Whether what was planned on `base` holds for `head`. More messages at the end do not matter. */
const stillHolds = (base: Head, { checkpoint, branch }: Head): boolean =>
  checkpoint === base.checkpoint && branch.from === base.branch.from && branch.before === base.branch.before;

/** Stores compactions and whatever `more` adds. `undefined` if another writer has compacted or rewound since `base`. */
async function save(
  window: Window,
  base: Head,
  made: readonly Made[],
  more?: (draft: Draft) => void,
): Promise<Head | undefined> {
  let numbered: Numbered[] | undefined;
  const head = await window.log.commit((draft) => {
    numbered = stillHolds(base, draft.head) ? addCheckpoints(draft, made) : undefined;
    if (numbered) more?.(draft);
  });
  const last = numbered?.at(-1);
  if (last) {
    window.keepCheckpoint(last.number, last.checkpoint);
    window.ledger = last;
  }
  return numbered && head;
}

async function startPlanning(window: Window, brief: Brief): Promise<Planning> {
  const { id, branch, checkpoint } = brief.head;
  if (branch.count === 0 && brief.tail.length === 0)
    throw new ThreadfoldError(
      "invalid_input",
      `The thread ${quoted(id)} has no messages, and a request needs one. Append one first.`,
    );
  return new Planning(window, brief, await window.checkpoint(checkpoint));
}

/** The request that `buildContext` would give. Nothing is written. */
export async function previewContext(window: Window, head: Head, ask: Ask): Promise<Planned> {
  const planning = await startPlanning(window, (await briefFor(window, head, ask)).brief);
  for (; ; planning.made.length = 0) {
    const planned = await planning.run();
    if (planned) return planned;
  }
}

/** Builds the request for `head`, and records what that decided. `undefined` means that it must be tried again. */
export async function buildContext(window: Window, head: Head, ask: Ask): Promise<Planned | undefined> {
  const { brief, newBody } = await briefFor(window, head, ask);
  const planning = await startPlanning(window, brief);
  let base: Head | undefined = head;
  let planned = await planning.run();
  for (; !planned; planned = await planning.run()) {
    base = await save(window, base, planning.made.splice(0));
    if (!base) return undefined;
  }

  const { made, thinking } = planning;
  if (made.length === 0 && !newBody && thinking === head.thinking && ask.ceiling === undefined) return planned;
  const saved = await save(window, base, made, (draft) => {
    if (newBody) addBody(draft, newBody.record);
    if (ask.ceiling !== undefined) draft.set({ ceiling: ask.ceiling });
    // What another writer has appended meanwhile was thought under the old prefix too.
    const after = thinking?.after === head.thinking?.after ? thinking?.after : thinking?.after && versionOf(draft.head);
    if (thinking !== head.thinking) draft.set({ thinking: thinking && { ...thinking, after: after ?? 0 } });
  });
  return saved && planned;
}
