import type { Command } from "commander";
import { fit } from "../fit/fit.js";
import type { FitOptions } from "../fit/options.js";
import { fileArgument, flags } from "./flags.js";
import { printResult } from "./print-result.js";
import { withFile } from "./with-file.js";

export function addFitCommand(program: Command): void {
  program
    .command("fit")
    .description("fit a conversation into a budget: the request goes to stdout, and the report to stderr")
    .addArgument(fileArgument())
    .addOption(flags.budget())
    .addOption(flags.model())
    .addOption(flags.window())
    .addOption(flags.format())
    .addOption(flags.to())
    .addOption(flags.policy())
    .option("--json", "print { request, report } on stdout")
    .action((path: string, { json, ...options }: FitOptions & { json?: boolean }) =>
      withFile(path, options.format, async ({ input }, format) => {
        printResult(await fit(input, { ...options, format }), json);
      }),
    );
}
