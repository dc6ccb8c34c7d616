import type { Command } from "commander";
import { oneLine } from "../core/text.js";
import type { ProjectSearchOptions, SearchHit } from "../threads/index.js";
import { flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, printStatus, table, timestamp } from "./terminal.js";
import { type StoreFlags, withMemory, withThread } from "./with-memory.js";

function printHits(hits: readonly (SearchHit & { readonly thread?: string })[], json = false): void {
  const rows = hits.map(({ thread, handle, at, role, excerpt }) => [
    thread === undefined ? handle : `${oneLine(thread)} ${handle}`,
    timestamp(at),
    role,
    excerpt,
  ]);
  if (json) printJson(hits);
  else if (hits.length === 0) printStatus("Nothing matches.");
  else print(table(rows, "rlll"));
}

const HELP: CommandHelp = {
  summary: "Search the messages of a thread or a project",
  description: `Search one thread, or every thread of a project, and list the best matches first. Messages that were
    cut from the context are searched too. To read a match in full, pass its handle to threadfold recall.`,
  examples: ['search work "why did the build fail"', "search --project default QX7731 --roles user"],
};

export function addSearchCommand(program: Command): void {
  withHelp(program.command("search"), HELP)
    .argument("[thread]", "the thread's id; leave it out if you give --project")
    .argument("[query...]", "what to look for: words, a file path or an identifier")
    .option("--project <name>", 'search all of this project\'s threads, such as "default"')
    .addOption(flags.limit("10"))
    .addOption(flags.after())
    .addOption(flags.before())
    .addOption(flags.roles())
    .option("--abandoned", "also search messages that were edited, regenerated or rewound")
    .addOption(flags.store())
    .option("--json", "print the hits as JSON")
    .action((first: string | undefined, rest: string[], given: StoreFlags & ProjectSearchOptions, command: Command) => {
      const { store, json, project, ...filters } = given;
      if (first === undefined || (project === undefined && rest.length === 0))
        command.error("Name a thread or a --project, and then the words to search for.");
      if (project === undefined)
        return withThread(store, first, async (thread) =>
          printHits(await thread.search(rest.join(" "), filters), json),
        );
      return withMemory(store, async (memory) =>
        printHits(await memory.search([first, ...rest].join(" "), { project, ...filters }), json),
      );
    });
}
