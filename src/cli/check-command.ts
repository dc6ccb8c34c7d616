import type { Command } from "commander";
import { plural } from "../core/text.js";
import { check } from "../fit/check.js";
import type { CountOptions } from "../fit/options.js";
import { fileArgument, flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, printStatus, table } from "./terminal.js";
import { withFile } from "./with-file.js";

const HELP: CommandHelp = {
  summary: "Check whether the provider would accept a conversation",
  description: `List the provider's rules that a conversation breaks, such as a tool result with no matching call. The
    exit code is 1 if it breaks any. To repair them, run threadfold fit.`,
  examples: ["check request.json", "check messages.json --format anthropic"],
};

export function addCheckCommand(program: Command): void {
  withHelp(program.command("check"), HELP)
    .addArgument(fileArgument())
    .addOption(flags.model())
    .addOption(flags.format())
    .option("--json", "print { violations } as JSON")
    .action((path: string, { json, ...options }: CountOptions & { json?: boolean }) =>
      withFile(path, options.format, ({ input, log }, format) => {
        const violations = check(input, { ...options, format, isRecord: log !== undefined });
        if (violations.length > 0) process.exitCode = 1;
        if (json) return printJson({ violations });
        if (violations.length === 0) return printStatus("No rule is broken.");
        print(
          table(
            violations.map(({ place, handle, fault }) => [place, handle === place ? "" : handle, fault]),
            "lll",
          ),
        );
        printStatus(
          `${plural(violations.length, "fault")}. To repair ${violations.length === 1 ? "it" : "them"}, run threadfold fit.`,
        );
      }),
    );
}
