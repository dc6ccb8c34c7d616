import { head } from "../core/text.js";

export const SHELL_READ = /^(?:cat|bat|nl|head|tail|sed -n|Get-Content)\s/;

const FILE_ARGUMENT = /^[\w@~./-]*[./][\w@-]*[A-Za-z][\d_]*$/;
const MAX_PATH_CHARS = 300;
const MAX_COMMAND_CHARS = 4000;

/** A separator, or a word including any quoted parts. */
const TOKEN = /&&|\|\||[;|\n]|(?:'[^']*'|"[^"]*"|[^\s;|&'"])+/g;

export const isFileArgument = (word: string): boolean => word.length < MAX_PATH_CHARS && FILE_ARGUMENT.test(word);

/** The words of the first command of each pipeline. The later commands read its output, and not files. */
function splitSteps(command: string): string[][] {
  const steps: string[][] = [[]];
  let isPiped = false;
  for (const token of command.match(TOKEN) ?? []) {
    if (token === "|") isPiped = true;
    else if (!/^(?:&&|\|\||[;\n])$/.test(token)) steps.at(-1)?.push(...(isPiped ? [] : [token]));
    else {
      steps.push([]);
      isPiped = false;
    }
  }
  return steps;
}

function filesIn(words: readonly string[]): string[] {
  if (!SHELL_READ.test(words.join(" ")) || words.some((word) => word.startsWith(">"))) return [];
  const operands = words.filter((word) => !word.startsWith("-")).slice(words[0] === "sed" ? 2 : 1);
  return operands.map((word) => word.replace(/['"]/g, "")).filter(isFileArgument);
}

/** Each file that a command prints, as in `cat a.ts b.ts && sed -n '1,80p' c.ts`. */
export function findFilesRead(command: string): string[] {
  // What follows is a here-document's text.
  const [commands = ""] = head(command, MAX_COMMAND_CHARS).split("<<", 1);
  const steps = splitSteps(commands);
  return [...new Set((command.length > MAX_COMMAND_CHARS ? steps.slice(0, -1) : steps).flatMap(filesIn))];
}
