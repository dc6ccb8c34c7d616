import { type Command, InvalidArgumentError } from "commander";
import { ThreadfoldError } from "../core/errors.js";
import { toJsonText, tryParseJson } from "../core/json.js";
import { abbreviate, oneLine, quoted } from "../core/text.js";
import type { Values } from "../threads/index.js";
import { flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, printStatus, table } from "./terminal.js";
import { type StoreFlags, withMemory, withMemoryToWrite } from "./with-memory.js";

/** Text that doesn't look like JSON is stored as a string. The result is wrapped, because commander treats null as missing. */
function parseValue(text: string): { readonly value: unknown } {
  const value = tryParseJson(text);
  if (value === undefined && /^\s*[[{"]/.test(text))
    throw new InvalidArgumentError(
      "It starts like JSON, but is not valid JSON. Put double quotes around keys and strings, and single quotes around the whole value.",
    );
  return { value: value === undefined ? text : value };
}

const noSuchValue = (key: string): ThreadfoldError =>
  new ThreadfoldError(
    "not_found",
    `There is no value ${quoted(key)} in this project. To list them, run threadfold values.`,
  );

const HELP: CommandHelp = {
  summary: "Read and write a project's shared values",
  description: `List, get, set or delete the JSON values that a project's threads share. With no subcommand, it lists
    them.`,
  examples: ["values set locale en-GB", "values get locale", "values --project support"],
};

export function addValuesCommand(program: Command): void {
  const command = withHelp(program.command("values"), HELP)
    .option("--project <name>", 'the project that the values belong to (default: "default")')
    .addOption(flags.store())
    .option("--json", "print the list as JSON")
    .configureHelp({ ...program.configureHelp(), showGlobalOptions: true });
  const withValues = (
    job: (values: Values, json?: boolean) => Promise<void>,
    open: typeof withMemoryToWrite = withMemory,
  ): Promise<void> => {
    const { store, json, project } = command.opts<StoreFlags & { project?: string }>();
    return open(store, (memory) => job(memory.values(project), json));
  };

  withHelp(command.command("list", { isDefault: true }), {
    summary: "List every key and its value",
    description: "List every key of the project, with the start of its value.",
    examples: ["values list --project support"],
  })
    // As the default subcommand, it also receives any misspelt one.
    .allowExcessArguments()
    .action((_, { args: [unknown] }: Command) => {
      if (unknown !== undefined) command.error(`unknown command '${unknown}'. Use list, get, set or delete.`);
      return withValues(async (values, json) => {
        const entries = await values.list();
        if (json) printJson(entries);
        else if (entries.length === 0)
          printStatus("There are no values. To make one, run threadfold values set KEY VALUE.");
        else
          print(
            table(
              entries.map(({ key, value }) => [oneLine(key), abbreviate(toJsonText(value), 100)]),
              "ll",
            ),
          );
      });
    });
  withHelp(command.command("get"), {
    summary: "Print a value",
    description: "Print a value as JSON.",
    examples: ["values get locale"],
  })
    .argument("<key>", "the value's name")
    .action((key: string) =>
      withValues(async (values) => {
        const value = await values.get(key);
        if (value === undefined) throw noSuchValue(key);
        printJson(value);
      }),
    );
  withHelp(command.command("set"), {
    summary: "Store a value",
    description: "Store a value, replacing any that has the same key.",
    examples: ["values set locale en-GB", `values set limits '{"seats": 5}'`],
  })
    .argument("<key>", "the value's name")
    .argument("<value>", "JSON, or plain text for a string", parseValue)
    .action((key: string, { value }: { value: unknown }) =>
      withValues((values) => values.set(key, value), withMemoryToWrite),
    );
  withHelp(command.command("delete"), {
    summary: "Delete a value",
    description: "Delete a value.",
    examples: ["values delete locale"],
  })
    .argument("<key>", "the value's name")
    .action((key: string) =>
      withValues(async (values) => {
        if (!(await values.delete(key))) throw noSuchValue(key);
      }),
    );
}
