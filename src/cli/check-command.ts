import type { Command } from "commander";
import { plural } from "../core/text.js";
import { check } from "../fit/check.js";
import type { CountOptions } from "../fit/options.js";
import { fileArgument, flags } from "./flags.js";
import { print, printJson, table, tell } from "./terminal.js";
import { withFile } from "./with-file.js";

export function addCheckCommand(program: Command): void {
  program
    .command("check")
    .description("list the provider's rules that a conversation breaks, and exit 1 if there are any")
    .addArgument(fileArgument())
    .addOption(flags.model())
    .addOption(flags.format())
    .option("--json", "print { violations } as JSON")
    .action((path: string, { json, ...options }: CountOptions & { json?: boolean }) =>
      withFile(path, options.format, ({ input, log }, format) => {
        const violations = check(input, { ...options, format, isRecord: log !== undefined });
        if (violations.length > 0) process.exitCode = 1;
        if (json) return printJson({ violations });
        if (violations.length === 0) return tell("No rule is broken.");
        print(
          table(
            violations.map(({ place, handle, fault }) => [place, handle === place ? "" : handle, fault]),
            "lll",
          ),
        );
        tell(`${plural(violations.length, "fault")}. To mend them, run threadfold fit.`);
      }),
    );
}
