import type { Command } from "commander";
import { oneLine } from "../core/text.js";

export interface CommandHelp {
  /** One short line, for the list of commands. */
  readonly summary: string;
  /** Paragraphs with a blank line between them. They are wrapped again to the terminal's width. */
  readonly description: string;
  /** Command lines, each without the leading `threadfold`. */
  readonly examples: readonly string[];
}

const fullName = (command: Command): string =>
  command.parent ? `${fullName(command.parent)} ${command.name()}` : command.name();

/** Sets the text of a command's `--help`, and points to that help after a usage error. */
export function withHelp(command: Command, { summary, description, examples }: CommandHelp): Command {
  return command
    .summary(summary)
    .description(description.split("\n\n").map(oneLine).join("\n\n"))
    .addHelpText("after", ["\nExamples:", ...examples.map((line) => `  $ threadfold ${line}`)].join("\n"))
    .showHelpAfterError(`For usage and examples, run ${fullName(command)} --help.`);
}
