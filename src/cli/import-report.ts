import { groupBy } from "../core/group-by.js";
import { sum } from "../core/sum.js";
import { abbreviate, formatCount, oneLine, plural, quoted } from "../core/text.js";
import type { Imported } from "../transcripts/import-session.js";
import { print, printJson, printStatus, table } from "./terminal.js";
import { describeLeftOut } from "./with-file.js";

interface ImportedThread {
  readonly id: string;
  readonly project: string;
  readonly parent?: string;
  readonly file: string;
  readonly outcome: Exclude<Imported["outcome"], "deleted">;
  readonly added: number;
  readonly abandoned: number;
}

export interface ImportReport {
  readonly threads: ImportedThread[];
  /** Sessions that were imported before, and whose threads have since been deleted or have expired. */
  readonly deleted: { readonly id: string; readonly file: string }[];
  /** Files of a folder that hold no conversation. */
  readonly skipped: string[];
  readonly failed: { readonly file: string; readonly error: string }[];
  readonly leftOut: Map<string, number>;
}

const MAX_LISTED = 10;

const listSome = (names: readonly string[]): string =>
  [
    ...names.slice(0, 3).map((name) => abbreviate(oneLine(name), 200)),
    ...(names.length > 3 ? [`and ${formatCount(names.length - 3)} more`] : []),
  ].join(", ");

function describeAdded(threads: readonly ImportedThread[]): string {
  const [added, abandoned] = [sum(threads, (one) => one.added), sum(threads, (one) => one.abandoned)];
  const aside = abandoned > 0 ? ` (and ${formatCount(abandoned)} on abandoned branches)` : "";
  return `${plural(added - abandoned, "message")}${aside}`;
}

/** Counts each thread once, although several files can belong to it. */
function countOutcomes(threads: readonly ImportedThread[]): string {
  const outcomes = [...groupBy(threads, ({ id }) => id).values()].map((all) => {
    const has = (outcome: string) => all.some((one) => one.outcome === outcome);
    return has("new") || has("restored") ? "new" : has("updated") ? "updated" : "unchanged";
  });
  const counts = ["new", "updated", "unchanged"].flatMap((outcome) => {
    const count = outcomes.filter((one) => one === outcome).length;
    return count > 0 ? [`${formatCount(count)} ${outcome}`] : [];
  });
  return `${plural(outcomes.length, "thread")}${counts.length > 0 ? ` (${counts.join(", ")})` : ""}`;
}

function printNotes({ threads, deleted, skipped, leftOut }: ImportReport): void {
  if (leftOut.size > 0) printStatus(`Left out: ${describeLeftOut(leftOut)}.`);
  if (skipped.length > 0)
    printStatus(`Skipped ${plural(skipped.length, "file")} with no conversation: ${listSome(skipped)}.`);
  const restored = threads.filter(({ outcome }) => outcome === "restored").map(({ id }) => id);
  if (restored.length > 0)
    printStatus(
      `threadfold: warning: This conversation had been deleted or had expired, and is now stored again: ${listSome(restored)}.`,
    );
  const gone = [...new Set(deleted.map(({ id }) => id))];
  if (gone.length > 0)
    printStatus(
      `Skipped ${plural(gone.length, "conversation")} that had been deleted or had expired: ${listSome(gone)}. To bring them back, add --include-deleted.`,
    );
}

/** Reports on a single conversation. Its thread comes first in the report, followed by those of its subagents. */
export function printSingleReport(report: ImportReport): void {
  const [own, ...subagents] = report.threads;
  printNotes(report);
  if (!own) return;
  if (subagents.length > 0) printStatus(`Subagents: ${countOutcomes(subagents)}, with ${describeAdded(subagents)}.`);
  const where = own.project === "default" ? "" : ` into the project ${quoted(own.project)}`;
  if (own.outcome === "unchanged") printStatus("The thread has all of its messages already.");
  else
    printStatus(
      own.outcome === "updated" ? `Added ${describeAdded([own])}.` : `Imported ${describeAdded([own])}${where}.`,
    );
}

/** Prints the ids on stdout, or the whole report if `json` is set. A summary goes to stderr. */
export function printReport(report: ImportReport, json: boolean | undefined): void {
  const { threads, failed, leftOut } = report;
  const changed = threads.filter(({ added }) => added > 0);
  if (json) printJson({ ...report, leftOut: Object.fromEntries(leftOut) });
  // On a terminal, a long list would push the failures out of sight.
  else if (!process.stdout.isTTY || threads.length <= MAX_LISTED)
    for (const id of new Set(threads.map((one) => one.id))) print(id);
  const projects = [...groupBy(changed, ({ project }) => project)].sort(([, a], [, b]) => b.length - a.length);
  const rows = projects
    .slice(0, MAX_LISTED)
    .map(([name, own]) => [`  ${oneLine(name)}`, plural(new Set(own.map(({ id }) => id)).size, "thread")]);
  if (projects.length > MAX_LISTED) rows.push([`  and ${formatCount(projects.length - MAX_LISTED)} more`]);
  if (rows.length > 0) printStatus(`Projects:\n${table(rows, "ll")}`);
  printNotes(report);
  const failures =
    failed.length > 0 ? ` ${formatCount(failed.length)} failed: ${listSome(failed.map(({ file }) => file))}.` : "";
  printStatus(`Imported ${countOutcomes(threads)}, and added ${describeAdded(threads)}.${failures}`);
}
