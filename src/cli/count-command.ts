import type { Command } from "commander";
import { formatCount, percent } from "../core/text.js";
import { countTokens, type TokenCount } from "../fit/count-tokens.js";
import type { CountOptions } from "../fit/options.js";
import { fileArgument, flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, table } from "./terminal.js";
import { withFile } from "./with-file.js";

const ROWS: readonly (readonly [keyof TokenCount, string])[] = [
  ["system", "System prompt"],
  ["tools", "Tools"],
  ["user", "User"],
  ["assistant", "Assistant"],
  ["toolResults", "Tool results"],
  ["media", "Media"],
  ["total", "Total"],
];

const HELP: CommandHelp = {
  summary: "Count a conversation's tokens",
  description: `Count a conversation's tokens, and show how many come from the system prompt, tools, user, assistant,
    tool results and media. Only OpenAI's tokenizer is public, so counts for other models are estimates.`,
  examples: ["count request.json", "count messages.json --model claude-sonnet-4-5"],
};

export function addCountCommand(program: Command): void {
  withHelp(program.command("count"), HELP)
    .addArgument(fileArgument())
    .addOption(flags.model())
    .addOption(flags.format())
    .option("--json", "print the counts as JSON")
    .action((path: string, { json, ...options }: CountOptions & { json?: boolean }) =>
      withFile(path, options.format, async ({ input }, format) => {
        const count = await countTokens(input, { ...options, format });
        if (json) printJson(count);
        else
          print(
            table(
              ROWS.map(([key, label]) => [label, formatCount(count[key]), percent(count[key], count.total)]),
              "lrr",
            ),
          );
      }),
    );
}
