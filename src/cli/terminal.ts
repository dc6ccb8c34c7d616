import { once } from "node:events";
import { isBytes, isList, isObject, toJsonText } from "../core/json.js";
import { escaped } from "../core/text.js";
import { toBuffer } from "../core/values.js";

/** Control characters other than a tab or a line break, and the marks that reverse text. */
const UNSAFE = /[^\P{Cc}\t\r\n]|\r(?!\n)|[\u202a-\u202e\u2066-\u2069]/gu;

/** Escapes characters that could control the terminal. It uses JSON's escapes, so JSON output keeps its value. */
const printable = (text: string): string => escaped(text, UNSAFE);

/** Data, on stdout. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** JSON cannot hold bytes, and every format accepts base64 instead. */
function withBase64(value: unknown): unknown {
  if (isBytes(value)) return toBuffer(value).toString("base64");
  if (isList(value)) return value.map(withBase64);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withBase64(inner)]));
}

export const printJson = (value: unknown): void => print(toJsonText(withBase64(value), 2));

/** Reports, warnings and errors, on stderr. */
export function printStatus(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export const warn = (text: string): void => printStatus(`threadfold: warning: ${text}`);

/** Aligns `rows`. `align` has a letter for each column: `l` for left and `r` for right. */
export function table(rows: readonly (readonly string[])[], align: string): string {
  const widths = [...align].map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const pad = (cell: string, column: number) =>
    cell[align[column] === "r" ? "padStart" : "padEnd"](widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** To the second, in UTC. */
export const timestamp = (date: Date): string => date.toISOString().replace(/T(.{8}).*/, " $1");

/** Resolves when the process is asked to stop. The same signal a second time stops it at once. */
export const stopSignal = (): Promise<unknown> => Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
