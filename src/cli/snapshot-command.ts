import type { Command } from "commander";
import { toJsonText } from "../core/json.js";
import { abbreviate, formatCount, oneLine, plural } from "../core/text.js";
import type { ComparedMessage, FieldChange, SnapshotDiff } from "../snapshots/compare.js";
import type { ImportOptions } from "../snapshots/import.js";
import type { Snapshot, SnapshotOptions } from "../snapshots/snapshot.js";
import { decompress } from "../transcripts/decompress.js";
import { readText } from "../transcripts/text.js";
import { flags, objectParser } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, printStatus, table, timestamp } from "./terminal.js";
import { withBytes } from "./with-file.js";
import { type StoreFlags, withMemoryToWrite, withThread } from "./with-memory.js";

/** Loaded on use, so that the other commands start sooner. */
const load = () => import("../snapshots/index.js");

const abbreviateJson = (value: unknown): string => (value === undefined ? "(none)" : abbreviate(toJsonText(value), 60));

const toRow = ({ id, messageCount, createdAt, metadata }: Snapshot): string[] => [
  oneLine(id),
  formatCount(messageCount),
  timestamp(createdAt),
  Object.keys(metadata).length > 0 ? abbreviateJson(metadata) : "",
];

function drawDiff({ added, removed, changed, tokens, settings, metadata }: SnapshotDiff): string {
  const line = (mark: string, { seq, role, excerpt }: ComparedMessage, state: string) => [
    `${mark} #${seq}`,
    role,
    state,
    excerpt,
  ];
  const messages = [
    ...changed.flatMap(({ before, after }) =>
      before.seq === after.seq
        ? [line("~", after, `${before.state} → ${after.state}`)]
        : [line("<", before, before.state), line(">", after, after.state)],
    ),
    ...removed.map((message) => line("-", message, message.state)),
    ...added.map((message) => line("+", message, message.state)),
  ];
  const field = (prefix: string) => (change: FieldChange) =>
    `${prefix}${oneLine(change.name)}: ${abbreviateJson(change.before)} → ${abbreviateJson(change.after)}`;
  const counts = `${formatCount(added.length)} added, ${formatCount(removed.length)} removed, ${formatCount(changed.length)} changed`;
  return [
    `Messages: ${counts}`,
    `Tokens: ${formatCount(tokens.before)} → ${formatCount(tokens.after)}`,
    ...settings.map(field("Setting ")),
    ...metadata.map(field("Snapshot's ")),
    ...(messages.length > 0 ? ["", table(messages, "llll")] : []),
  ].join("\n");
}

const HELP: CommandHelp = {
  summary: "Save, restore, compare and move a thread's state",
  description: `A snapshot saves a thread's state under an id. You can return to it, compare it with another snapshot,
    or export it to move the thread to another store.`,
  examples: ["snapshot create work --id before-refactor", "snapshot restore work before-refactor"],
};

const SUBCOMMAND_HELP = {
  create: {
    summary: "Save a thread's current state",
    description: "Save a thread's current state as a snapshot, and print the snapshot's id.",
    examples: ["snapshot create work --id before-refactor"],
  },
  list: {
    summary: "List a thread's snapshots",
    description: "List a thread's snapshots, oldest first.",
    examples: ["snapshot list work"],
  },
  restore: {
    summary: "Return a thread to a snapshot",
    description: "Return a thread to the state that a snapshot saved. Later messages and snapshots are kept.",
    examples: ["snapshot restore work before-refactor"],
  },
  diff: {
    summary: "Compare two snapshots",
    description: "Show which messages and settings differ between two snapshots of a thread.",
    examples: ["snapshot diff work before-refactor after-refactor"],
  },
  export: {
    summary: "Print a snapshot as JSON",
    description: "Print a snapshot as self-contained JSON, which snapshot import can load into any store.",
    examples: ["snapshot export work before-refactor > snapshot.json"],
  },
  import: {
    summary: "Create a thread from an exported snapshot",
    description: "Create a new thread from an exported snapshot, and print its id. Give - as the file to read stdin.",
    examples: ["snapshot import snapshot.json --id work-copy"],
  },
} satisfies Record<string, CommandHelp>;

export function addSnapshotCommand(program: Command): void {
  const group = withHelp(program.command("snapshot"), HELP);
  const command = (usage: string, help: CommandHelp): Command =>
    withHelp(group.command(usage), help).addOption(flags.store()).option("--json", "print the result as JSON");

  command("create <thread>", SUBCOMMAND_HELP.create)
    .option("--id <id>", "the snapshot's id (default: a new UUID)")
    .option(
      "--metadata <json>",
      "your own notes on the snapshot, as a JSON object",
      objectParser('{"why": "before the refactor"}'),
    )
    .action((id: string, { store, json, ...options }: SnapshotOptions & StoreFlags) =>
      withThread(store, id, async (thread) => {
        const snapshot = await (await load()).createSnapshot(thread, options);
        if (json) printJson(snapshot);
        else print(snapshot.id);
      }),
    );

  command("list <thread>", SUBCOMMAND_HELP.list).action((id: string, { store, json }: StoreFlags) =>
    withThread(store, id, async (thread) => {
      const snapshots = await (await load()).listSnapshots(thread);
      if (json) printJson(snapshots);
      else if (snapshots.length === 0)
        printStatus("The thread has no snapshots. To make one, run threadfold snapshot create THREAD.");
      else print(table([["Snapshot", "Messages", "Created (UTC)", "Metadata"], ...snapshots.map(toRow)], "lrll"));
    }),
  );

  command("restore <thread> <snapshot>", SUBCOMMAND_HELP.restore).action(
    (id: string, name: string, { store, json }: StoreFlags) =>
      withThread(store, id, async (thread) => {
        const snapshot = await (await load()).restoreSnapshot(thread, name);
        if (json) printJson(snapshot);
        else
          printStatus(
            `Restored ${plural(snapshot.messageCount, "message")}. threadfold recall can still print any later ones.`,
          );
      }),
  );

  command("diff <thread> <from> <to>", SUBCOMMAND_HELP.diff).action(
    (id: string, from: string, to: string, { store, json }: StoreFlags) =>
      withThread(store, id, async (thread) => {
        const diff = await (await load()).compareSnapshots(thread, from, to);
        if (json) printJson(diff);
        else print(drawDiff(diff));
      }),
  );

  command("export <thread> <snapshot>", SUBCOMMAND_HELP.export).action(
    (id: string, name: string, { store }: StoreFlags) =>
      withThread(store, id, async (thread) => print((await (await load()).exportSnapshot(thread, name)).trimEnd())),
  );

  command("import <file>", SUBCOMMAND_HELP.import)
    .option("--id <id>", "the new thread's id (default: a new UUID)")
    .option("--project <name>", "the new thread's project (default: the exported thread's project)")
    .action((path: string, { store, json, ...options }: ImportOptions & StoreFlags) =>
      withMemoryToWrite(store, (memory) =>
        withBytes(path, async (chunks) => {
          const thread = await (await load()).importSnapshot(memory, await readText(decompress(chunks)), options);
          const info = await thread.info();
          if (json) return printJson(info);
          print(info.id);
          printStatus(`Imported ${plural(info.messageCount, "message")}.`);
        }),
      ),
    );
}
