export const whole = (number) => Math.round(number).toLocaleString("en-US");

/** Markdown, so that the docs can take it as it is. The first line has the headings, and the first column the labels. */
export function table(lines) {
  const widths = lines[0].map((_, at) => Math.max(...lines.map((cells) => cells[at].length)));
  const rule = widths.map((width, at) => (at === 0 ? "-".repeat(width) : `${"-".repeat(width - 1)}:`));
  const pad = (cell, at) => (at === 0 ? cell.padEnd(widths[at]) : cell.padStart(widths[at]));
  const write = (cells) => `| ${cells.map(pad).join(" | ")} |`;
  return lines.toSpliced(1, 0, rule).map(write).join("\n");
}

/** Each row is an object whose keys are the headings. */
export function printTable(title, rows) {
  console.log(`\n${title}\n\n${table([Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map(String))])}\n`);
}
