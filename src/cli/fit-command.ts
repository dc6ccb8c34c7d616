import type { Command } from "commander";
import { fit } from "../fit/fit.js";
import type { FitOptions } from "../fit/options.js";
import { fileArgument, flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { printResult } from "./print-result.js";
import { withFile } from "./with-file.js";

const HELP: CommandHelp = {
  summary: "Fit a conversation into a token budget",
  description: `Fit a conversation into a token budget. The fitted request is printed as JSON on stdout, and a report
    of what was cut goes to stderr. Nothing is stored.`,
  examples: [
    "fit request.json --budget 32k > fitted.json",
    "fit session.jsonl --budget 32k --to openai-chat",
    "fit request.json --budget 8k --policy '{\"protectTurns\": 2}'",
  ],
};

export function addFitCommand(program: Command): void {
  withHelp(program.command("fit"), HELP)
    .addArgument(fileArgument())
    .addOption(flags.budget())
    .addOption(flags.model())
    .addOption(flags.window())
    .addOption(flags.format())
    .addOption(flags.to())
    .addOption(flags.policy())
    .option("--json", "print { request, report } as JSON on stdout")
    .action((path: string, { json, ...options }: FitOptions & { json?: boolean }) =>
      withFile(path, options.format, async ({ input }, format) => {
        printResult(await fit(input, { ...options, format }), json);
      }),
    );
}
