import { type Command, Option } from "commander";
import { dollars, formatCount, plural } from "../core/text.js";
import { STRATEGIES } from "../request/checkpoint-record.js";
import type { CompactOptions, CompactResult, MemoryEvent } from "../threads/index.js";
import { flags, parseCount, threadArgument } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { hasSummarizerFlags, makeSummarizer, type SummarizerFlags, summarizerOptions } from "./summarizer-flags.js";
import { print, printJson, printStatus, warn } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

interface Flags extends StoreFlags, SummarizerFlags, Omit<CompactOptions, "summarizer"> {
  readonly workspace?: string;
}

function describe(result: CompactResult, dryRun: boolean | undefined): string {
  const { turnsRemoved, tokensBefore, tokensAfter, percentSaved, duplicates, unimportant, handle, usage, cost } =
    result;
  if (tokensBefore === tokensAfter && turnsRemoved === 0 && !handle && !result.summaryWritten)
    return `There is nothing to cut: ${formatCount(tokensAfter)} tokens.`;
  const spent = usage
    ? `, from ${formatCount(usage.inputTokens)} tokens${cost === undefined ? "" : ` (${dollars(cost)})`}`
    : "";
  return [
    `${formatCount(tokensBefore)} → ${formatCount(tokensAfter)} tokens (${percentSaved}% saved)${dryRun ? ". This was a dry run" : ""}`,
    !duplicates && `  ${plural(turnsRemoved, "turn")} folded`,
    duplicates &&
      `  ${plural(duplicates.outputs, "duplicate output")} pruned: ${formatCount(duplicates.tokens)} tokens`,
    unimportant &&
      `  ${plural(unimportant.outputs, "unimportant output")} pruned: ${formatCount(unimportant.tokens)} tokens`,
    handle && `  ${handle} summarized${spent}`,
    result.summaryWritten && "  added to the daily log",
  ]
    .filter(Boolean)
    .join("\n");
}

/** Warns if a summary could not be copied to the daily log. Every other failure is thrown, and printed then. */
function warnIfArchiveFails(strategy: Flags["strategy"]): (event: MemoryEvent) => void {
  return (event) => {
    if (event.type === "failure" && event.error.code === "archive_failed" && strategy !== "archive")
      warn(event.error.message);
  };
}

const HELP: CommandHelp = {
  summary: "Shrink a thread's context now",
  description: `Shrink a thread's context now, even if it still fits. The log keeps every message. Any summary is
    printed on stdout, and a report on stderr.

    The strategy says what happens to the older turns: truncate folds them into the digest, summarize also has a model
    summarize them, archive also copies them to the daily log, and prune replaces their duplicate and unimportant tool
    outputs with stubs.`,
  examples: [
    "compact work --dry-run",
    "compact work --keep-recent 2",
    "compact work --strategy archive --workspace ./notes",
  ],
};

export function addCompactCommand(program: Command): void {
  withHelp(program.command("compact"), HELP)
    .addArgument(threadArgument())
    .addOption(
      new Option(
        "--strategy <strategy>",
        "how to compact (default: summarize if you give a summarizer or --focus, otherwise truncate)",
      ).choices(STRATEGIES),
    )
    .option("--keep-recent <turns>", "how many of the latest turns to keep (default: 5, or 10 for archive)", parseCount)
    .option("--focus <text>", "what the summary should concentrate on")
    .option("--dry-run", "report what would be cut, without storing it or calling a model")
    .addOption(flags.workspace())
    .addOption(summarizerOptions.url())
    .addOption(summarizerOptions.model())
    .addOption(summarizerOptions.window())
    .addOption(flags.store())
    .option("--json", "print the result as JSON")
    .action((id: string, given: Flags, command: Command) => {
      const { store, json, workspace, keepRecent, focus, dryRun } = given;
      const { strategy = hasSummarizerFlags(given) || focus !== undefined ? "summarize" : "truncate" } = given;
      const summarizer = strategy === "summarize" && !dryRun ? makeSummarizer(given) : undefined;
      if (strategy === "archive" && !dryRun && !workspace)
        command.error("An archive needs a --workspace, which is the folder to write the daily log in.");
      return withThread(
        store,
        id,
        async (thread) => {
          const result = await thread.compact({ strategy, keepRecent, focus, dryRun });
          if (json) return printJson(result);
          if (result.summary) print(result.summary);
          printStatus(describe(result, dryRun));
        },
        { summarizer, workspace, onEvent: warnIfArchiveFails(strategy) },
      );
    });
}
