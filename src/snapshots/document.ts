// An exported snapshot. What a release has exported must import in every later one: see docs/snapshots.md.

import * as z from "zod";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import { isList, isObject, type JsonObject, listOf, objectOf, without, withoutUndefined } from "../core/json.js";
import { MAX_CHARS } from "../core/limits.js";
import { abbreviate, oneLine } from "../core/text.js";
import { measure } from "../core/values.js";
import { withoutCredentials } from "../formats/credentials.js";
import { decode, encode, eraseCheckpoint, LANES, PLACE, SETTINGS } from "../log/index.js";
import { sha256 } from "../platform/crypto.js";
import { SNAPSHOT_KIND } from "../transcripts/plain-input.js";
import { KEY_ORDER, listKeyOrder, withKeyOrder, withUsualKeyOrder } from "./key-order.js";

/** Version 1 has all of the same fields but a few optional ones, and is read in the same way. */
const VERSION = 2;

/**
 * How many levels of nesting the document adds above a caller's own values. The deepest is
 * `compactions[].slots[].cuts[].form.raw`.
 */
const OWN_LEVELS = 8;

/** The pointers between records are left out: each list is in order, and holds only what led to the snapshot. */
const DOCUMENT = z.object({
  snapshot: LANES.snapshot
    .pick({ id: true, at: true, metadata: true, version: true })
    // Version 1 has no `lastSeq`, because there it was always the snapshot's version.
    .extend({ lastSeq: LANES.snapshot.shape.lastSeq.optional(), thread: z.string(), project: z.string() }),
  /** `anchor` is the last usage that was reported. */
  state: z.object({
    settings: SETTINGS,
    anchor: PLACE.shape.usage,
    ceiling: PLACE.shape.ceiling,
    thinking: PLACE.shape.thinking,
  }),
  body: LANES.body.omit({ fields: true }).optional(),
  messages: z.array(
    LANES.message.pick({ seq: true, at: true, format: true, pinned: true, metadata: true, message: true }),
  ),
  summaries: z.array(LANES.summary.omit({ previous: true, checkpoint: true, erased: true })),
  recalled: LANES.recall.shape.choices.optional(),
  /** What the next digest is written from. It can be rebuilt, so one of another version is passed over. */
  ledger: z.object({ version: z.int(), packed: z.string() }).optional(),
  compactions: z.array(LANES.checkpoint.omit({ previous: true, snapshots: true, branch: true, storedDigest: true })),
});

export type Document = z.infer<typeof DOCUMENT>;

export const snapshotTooLarge = (): ThreadfoldError =>
  new ThreadfoldError(
    "too_large",
    `The snapshot is over the limit of ${MAX_CHARS / 2 ** 20} MB as JSON. Move so long a thread with its store's own backup.`,
  );

/**
 * Applies `change` to each record. Each has its own list of the values that JSON lacks, so that it stands alone in a
 * diff.
 */
const eachRecord = (fields: JsonObject, change: (record: unknown) => unknown): JsonObject =>
  Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [key, isList(value) ? value.map(change) : change(value)]),
  );

/** Spacing, line ends and the spelling of escapes do not count. The order of keys does, so it is put back first. */
const computeChecksum = (fields: JsonObject): string => sha256(JSON.stringify(fields), "hex");

/** The records as JSON, with their own fields in the order of the schema. */
const encodeRecords = (document: Document): JsonObject =>
  eachRecord(withoutUndefined(DOCUMENT.parse(document)), (record) =>
    isObject(record) ? JSON.parse(encode(record)) : record,
  );

/** An earlier release stored and exported the credentials in a body. */
export const withCleanBody = ({ body, ...rest }: Document): Document => ({
  ...rest,
  body: body && { ...body, body: withoutCredentials(body.body) },
});

/**
 * Writes one field per line, so that a diff shows what changed in a message. Compactions are not for reading, so each
 * takes one line.
 */
export function writeDocument(document: Document): string {
  const records = encodeRecords(withCleanBody(document));
  const keyOrder = listKeyOrder({ keyOrder: [], ...records });
  const heading = { kind: SNAPSHOT_KIND, version: VERSION, checksum: computeChecksum({ keyOrder, ...records }) };
  const indented = (fields: JsonObject): string => JSON.stringify(fields, null, 2).slice(2, -2);
  const compactions = listOf(records.compactions).map((one) => `\n    ${JSON.stringify(one)}`);
  const sections = [
    indented(heading),
    `  "keyOrder": ${JSON.stringify(keyOrder)}`,
    indented(without(records, "compactions")),
    `  "compactions": [${compactions.join(",")}\n  ]`,
  ];
  const text = `{\n${sections.join(",\n")}\n}\n`;
  if (text.length > MAX_CHARS) throw snapshotTooLarge();
  return text;
}

const invalidExport = (fault: string, remedy: string, cause?: unknown): ThreadfoldError =>
  new ThreadfoldError("invalid_input", `The snapshot ${fault}. Nothing was imported. ${remedy}.`, { cause });

export const damagedExport = (fault: string, cause?: unknown): ThreadfoldError =>
  invalidExport(`is damaged: ${fault}`, "Export it again", cause);

/** How an export starts, as it was written or with its keys sorted. */
const OPENING = new RegExp(`${SNAPSHOT_KIND}|^\\s*\\{\\s*"(checksum"|body":\\s*\\{\\s*"at")`);

function parse(text: string): unknown {
  if (text.length > MAX_CHARS) throw snapshotTooLarge();
  try {
    // trim takes off a byte-order mark too.
    return JSON.parse(text.trim());
  } catch (cause) {
    if (!OPENING.test(text.slice(0, 200))) return undefined;
    throw damagedExport(`it is cut off, or is no longer JSON (${abbreviate(oneLine(messageOf(cause)), 100)})`, cause);
  }
}

function checkVersion(version: unknown): void {
  if (version === 1 || version === VERSION) return;
  if (typeof version !== "number" || version < VERSION) throw damagedExport("it has no readable version");
  throw new ThreadfoldError(
    "store_too_new",
    `The snapshot has version ${version}, and this threadfold reads up to ${VERSION}. Upgrade threadfold.`,
  );
}

function decodeRecords(fields: JsonObject): Document {
  try {
    return DOCUMENT.parse(eachRecord(fields, (record) => decode(JSON.stringify(record) ?? "null")));
  } catch (cause) {
    const path = cause instanceof z.ZodError && z.core.toDotPath(cause.issues[0]?.path ?? []);
    throw damagedExport(path ? `${path} is missing or wrong` : messageOf(cause), cause);
  }
}

/**
 * Whether a tool has sorted the keys: by name as `jq -S` does, or by length as Postgres's jsonb does. Both put `at`
 * before `id`.
 */
const isSorted = ({ snapshot }: JsonObject): boolean => Object.keys(objectOf(snapshot))[0] === "at";

/** Version 1 does not list the order of its keys. There it is a guess, which the checksum then confirms or not. */
function restoreKeyOrder(fields: JsonObject): JsonObject {
  if (fields.keyOrder === undefined) return encodeRecords(decodeRecords(withUsualKeyOrder(fields)));
  const { data, error } = KEY_ORDER.safeParse(fields.keyOrder);
  if (error) throw damagedExport("keyOrder is wrong", error);
  return withKeyOrder(fields, data);
}

/** Digests and clipped outputs quote the messages as they were before an edit, so they are written again. */
const withoutDerivedText = (document: Document): Document => ({
  ...document,
  ledger: undefined,
  compactions: document.compactions.map((checkpoint) => eraseCheckpoint(checkpoint, () => true)),
});

const LOST_KEY_ORDER = "has had its keys sorted, and is from a release that did not record their order";
const USE_ORIGINAL = "Use the file as it was exported";

/** Takes an export as text, or parsed. */
export function readDocument(given: unknown): Document {
  if (typeof given !== "string" && !isObject(given))
    throw new ThreadfoldError(
      "invalid_input",
      'The snapshot is neither text nor parsed JSON. Pass what exportSnapshot returned. If it is in a file, read the file as "utf8".',
    );
  const whole = typeof given === "string" ? parse(given) : given;
  const { kind, version, checksum, ...fields } = objectOf(whole);
  if (kind !== SNAPSHOT_KIND)
    throw new ThreadfoldError(
      "invalid_input",
      "This is not a threadfold snapshot. Give what exportSnapshot or threadfold snapshot export wrote. For a request body or a log, use threadfold import.",
    );
  checkVersion(version);
  measure(fields, "The snapshot", Number.POSITIVE_INFINITY, OWN_LEVELS);
  if (checksum === computeChecksum(fields)) return decodeRecords(fields);
  // A file that was edited on purpose keeps the order that it has, unless it was sorted too.
  const written = checksum !== null || isSorted(fields) ? restoreKeyOrder(fields) : fields;
  const document = decodeRecords(written);
  if (checksum === computeChecksum(written)) return document;
  const hasLostKeyOrder = isSorted(fields) && fields.keyOrder === undefined;
  // An adapter's notes number the strings of a message in the order of its keys, so they would mix up its texts.
  if (hasLostKeyOrder && document.messages.some(({ metadata }) => metadata?.threadfold))
    throw invalidExport(`${LOST_KEY_ORDER}, which a framework's saved items need`, USE_ORIGINAL);
  if (checksum === null) return withoutDerivedText(document);
  throw hasLostKeyOrder
    ? invalidExport(
        `${LOST_KEY_ORDER}, so its checksum cannot show that it is whole`,
        `${USE_ORIGINAL}, or set "checksum" to null to import it unchecked`,
      )
    : invalidExport(
        "is damaged or has been edited: it does not match its checksum",
        'Export it again, or if the edit was meant, set "checksum" to null',
      );
}
