import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inflateSync } from "node:zlib";

/** No other text of the tests has either of its words. JSON escapes its quotation mark. */
export const SECRET = 'Zq7Xv"Kw9plumbago';

const SCRAPS = ["zq7xv", "kw9plumbago"];

/** `text`, with what each run of base64 in it holds, inflated if it is a ledger. */
function withDecoded(text) {
  const decoded = (text.match(/[A-Za-z0-9+/]{24,}/g) ?? []).map((run) => {
    const bytes = Buffer.from(run, "base64");
    try {
      return inflateSync(bytes, { finishFlush: 2 }).toString();
    } catch {
      return bytes.toString("latin1");
    }
  });
  return [text, ...decoded].join("\n");
}

/** The places in `value` that hold a scrap of the secret, in any case. */
export function scrapsIn(value, scraps = SCRAPS) {
  const text = withDecoded(typeof value === "string" ? value : JSON.stringify(value)).toLowerCase();
  return scraps.flatMap((scrap) => {
    const at = text.indexOf(scrap.toLowerCase());
    return at < 0 ? [] : [text.slice(Math.max(0, at - 150), at + 50)];
  });
}

/** The bytes of every file under `folder`. */
export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.endsWith("-shm"))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .join("\n");
