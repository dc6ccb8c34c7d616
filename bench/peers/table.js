export const whole = (number) => Math.round(number).toLocaleString("en-US");

/** Prints Markdown, so that docs/peers.md can take it as it is. Each row is an object whose keys are the headings. */
export function printTable(title, rows) {
  const lines = [Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map(String))];
  const widths = lines[0].map((_, at) => Math.max(...lines.map((cells) => cells[at].length)));
  const rule = widths.map((width, at) => (at === 0 ? "-".repeat(width) : `${"-".repeat(width - 1)}:`));
  const pad = (cell, at) => (at === 0 ? cell.padEnd(widths[at]) : cell.padStart(widths[at]));
  const text = lines.toSpliced(1, 0, rule).map((cells) => `| ${cells.map(pad).join(" | ")} |`);
  console.log(`\n${title}\n\n${text.join("\n")}\n`);
}
