import { type Command, Option } from "commander";
import { plural } from "../core/text.js";
import { CODECS } from "../formats/codecs.js";
import { withoutCredentials } from "../formats/credentials.js";
import { renderLine } from "../formats/render.js";
import { readMessage } from "../formats/request.js";
import type { Branch } from "../log/index.js";
import type { LoggedMessage, MessageQuery } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";
import { drawAgentCompactions, readAgentCompactions } from "./agent-compactions.js";
import { flags, parseCount, parseNames, threadArgument } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, printStatus, table, timestamp } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

function toRow({ seq, at, role, format, message, handle, metadata }: LoggedMessage): string[] {
  const line = renderLine(readMessage(CODECS[format], message, seq, "message"));
  return [handle ?? `#${seq}`, timestamp(at), handle ? "summary" : role, metadata?.cutOff ? `(cut off) ${line}` : line];
}

/** The format and body make `show --json` a complete conversation, which the commands that take a file can read. */
async function readRequestFields(branch: Branch) {
  const { body, model, format = branch.head.settings.format } = (await branch.body()) ?? {};
  return { format, body: body && withoutCredentials(model === undefined ? body : { model, ...body }) };
}

const HELP: CommandHelp = {
  summary: "List a thread's messages",
  description: `List the messages of a thread's current branch, one on each line, including those that were cut from
    the context. To read a message in full, run threadfold recall.`,
  examples: ["show work --last 20", "show work --roles user --after 2026-03-01", "show work --json > work.json"],
};

export function addShowCommand(program: Command): void {
  withHelp(program.command("show"), HELP)
    .addArgument(threadArgument())
    .addOption(
      new Option("--last <count>", "list only this many of the newest messages")
        .argParser(parseCount)
        .conflicts(["limit", "order"]),
    )
    .addOption(flags.limit("all"))
    .option("--offset <count>", "skip this many messages first (default: 0)", parseCount)
    .addOption(
      new Option("--order <order>", "asc for oldest first, or desc for newest first (default: asc)").choices([
        "asc",
        "desc",
      ]),
    )
    .addOption(flags.after())
    .addOption(flags.before())
    .addOption(flags.roles())
    .option("--tools <names>", "only the calls and results of these tools, such as Read,Bash", parseNames)
    .option("--has-errors", "only messages that contain an error")
    .option("--has-warnings", "only messages that contain a warning")
    .option("--has-tool-outputs", "only messages with a tool result")
    .option("--is-summary", "list the thread's summaries instead of its messages")
    .option("--min-importance <score>", "only messages with at least this importance, from 0 to 100", parseCount)
    .addOption(flags.store())
    .option("--json", "print the thread's details and its full messages as JSON")
    .action((id: string, { store, json, last, ...query }: MessageQuery & StoreFlags & { last?: number }) =>
      withThread(store, id, async (thread) => {
        const messages =
          last === undefined
            ? await thread.messages(query)
            : (await thread.messages({ ...query, order: "desc", limit: last })).reverse();
        const info = await thread.info();
        const compactions = await readAgentCompactions(thread);
        const agentCompactions = compactions.length > 0 ? compactions : undefined;
        if (json)
          return printJson({
            ...info,
            ...(await accessThread(thread).read(readRequestFields)),
            agentCompactions,
            messages,
          });
        if (messages.length > 0) print(table(messages.map(toRow), "rlll"));
        if (agentCompactions) printStatus(drawAgentCompactions(agentCompactions));
        const pending =
          info.pendingCalls.length > 0 ? `; ${plural(info.pendingCalls.length, "call")} with no result yet` : "";
        printStatus(
          `${messages.length} of ${plural(info.messageCount, "message")}${pending}. To read one in full, run threadfold recall.`,
        );
      }),
    );
}
