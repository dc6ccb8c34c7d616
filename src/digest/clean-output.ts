import stripAnsi from "strip-ansi";

/** The lines that a harness puts ahead of a command's output, and the notes that it puts after a file. */
const OUTPUT_HEADER = /^(?:[A-Z][\w ]{2,24}: .*\n|Process .*\n){2,8}Output:\n/;
const WRAPPER_LINE = /^(<returncode>\d+<\/returncode>|<\/?output>)$\n?/gm;

/** Removes colour codes and carriage returns. */
export const stripTerminalCodes = (text: string): string =>
  (text.includes("\u001b") ? stripAnsi(text) : text).replaceAll("\r", "");

/** Removes colour codes from an output, and whatever the harness put around it. */
export function cleanOutput(output: string): string {
  const text = stripTerminalCodes(output);
  const note = text.lastIndexOf("<system-reminder>");
  const body = note >= 0 && text.trimEnd().endsWith("</system-reminder>") ? text.slice(0, note) : text;
  return body.replace(OUTPUT_HEADER, "").replace(WRAPPER_LINE, "");
}
