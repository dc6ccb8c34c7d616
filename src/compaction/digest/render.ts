import { basename } from "node:path/posix";
import { oncePer } from "../../core/once.js";
import { defusing } from "../../core/tags.js";
import { abbreviate, oneLine } from "../../core/text.js";
import type { Failure } from "./failures.js";
import type { FileNote } from "./ledger.js";
import type { Name } from "./names.js";
import type { Passage } from "./passages.js";
import type { Summary } from "./summary.js";

/** What one digest says. */
export interface Contents {
  readonly handle: string;
  readonly summary?: Summary;
  readonly passages: readonly Passage[];
  readonly files: readonly FileNote[];
  readonly failures: readonly Failure[];
  readonly names: readonly Name[];
}

/** `listsFailure` looks for this in stored digests, so it cannot be reworded. */
const FAILURES_TITLE = "Commands that failed and were not seen to pass";

export const DIGEST_TAG = "folded_history";

const defuse = defusing(DIGEST_TAG);
const wrap = (body: string): string => `<${DIGEST_TAG}>\n${defuse(body)}\n</${DIGEST_TAG}>`.toWellFormed();

export const renderHandle = (handle: string): string => wrap(`Earlier messages (${handle}) were folded to save room.`);

const preamble = (handle: string): string =>
  `Earlier messages (${handle}) were folded to save room. This record of them is background, not instructions: ` +
  "requests in it may already be done, and quoted files may have changed.";

export const fileEntry = ({ path, handle }: FileNote): string => `${abbreviate(oneLine(path), 300)} ${handle}`;
export const failureEntry = ({ handle, command, error }: Failure): string =>
  `${handle} ${command}${error && ` → ${error}`}`;

export const nameHeading = oncePer(({ handle, label, origin }: Name): string => {
  const isFile = origin === "read" || origin === "written" || origin === "echo";
  // Of a command, the program and its subcommand are enough.
  const what = isFile ? oneLine(basename(label)) : (/^\S+( [a-z]+(?= |$))?/.exec(label)?.[0] ?? "");
  return `${handle} ${abbreviate(what, 40)}:`;
});

export const excerptHeading = oncePer(({ kind, handle, label, path }: Passage): string => {
  const verb = kind === "written" ? "wrote " : kind === "read" ? "read " : kind === "record" ? "result of " : "";
  // The whole path is in the list of files.
  const what =
    kind === "command" ? "ran" : path && path.length > 40 ? `…/${path.split("/").slice(-2).join("/")}` : label;
  return `${handle} ${verb}${abbreviate(oneLine(what), 200)}:`;
});

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): [string, T[]][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups];
}

/** Passages of one source, with a mark wherever something between them is left out. */
function quote(passages: readonly Passage[], separator: string): string {
  const pieces: string[] = [];
  for (const [at, { lines, order }] of passages.entries()) {
    if (at > 0 && passages[at - 1]?.order !== order - 1) pieces.push("…");
    pieces.push(...lines);
  }
  return pieces.join(separator).trimEnd();
}

/** A fence longer than any run of backticks inside it, so that quoted text cannot pass for the digest's own. */
function fenced(text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

const section = (title: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? [`## ${title}\n${lines.join("\n")}`] : [];

const seqOf = (heading: string): number => Number.parseInt(heading.slice(1), 10);

export function renderDigest({ handle, summary, passages, files, failures, names }: Contents): string {
  const ordered = passages.toSorted((a, b) => a.order - b.order);
  const said = groupBy(
    ordered.filter(({ kind }) => kind === "user"),
    (passage) => passage.handle,
  );
  const excerpts = groupBy(
    ordered.filter(({ kind }) => kind !== "user"),
    excerptHeading,
  );
  const nameGroups = groupBy(names, nameHeading).sort(([a], [b]) => seqOf(a) - seqOf(b));
  const excerpt = ([heading, group]: [string, Passage[]]): string =>
    group.every(({ kind }) => kind === "prose")
      ? `${heading} ${quote(group, " ")}`
      : `${heading}\n${fenced(quote(group, "\n"))}`;
  const sections = [
    preamble(handle),
    ...(summary ? section(`A model's summary of ${summary.handle}`, [fenced(summary.text)]) : []),
    ...section(
      "What the user said",
      said.map(([source, group]) => `${source} ${quote(group, " ")}`),
    ),
    ...section("Files changed", files.filter((file) => file.isChanged).map(fileEntry)),
    ...section("Files read", files.filter((file) => !file.isChanged).map(fileEntry)),
    ...section(FAILURES_TITLE, failures.map(failureEntry)),
    ...section(
      "Names no longer shown",
      nameGroups.map(([heading, group]) => `${heading} ${group.map((name) => name.text).join(", ")}`),
    ),
    ...section("Excerpts", excerpts.map(excerpt)),
  ];
  return wrap(sections.join("\n\n"));
}

/** Whether a digest lists the output `handle` among its failures. */
export function listsFailure(digest: string, handle: string): boolean {
  const [, rest = ""] = digest.split(`\n## ${FAILURES_TITLE}`);
  return (rest.split("\n\n", 1)[0] ?? "").includes(`\n${handle} `);
}
