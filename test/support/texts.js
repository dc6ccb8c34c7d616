const WORDS = "river stone amber willow copper meadow lantern harbor thistle ember orchard falcon".split(" ");

/** Plain prose of about `words` tokens, different for each `seed`. */
export function prose(words, seed = 0) {
  const word = (at) =>
    WORDS[(at * at * 7 + at * (seed + 3) + seed * 5 + Math.floor(seed / 12) * (at % 5)) % WORDS.length];
  return Array.from({ length: words }, (_, at) => word(at) + (at % 12 === 11 ? ".\n" : " "))
    .join("")
    .trim();
}

export const lines = (count, write) => Array.from({ length: count }, (_, at) => write(at)).join("\n");

/** Turns of small talk, at about 130 tokens each. */
export const chatter = (turns) =>
  Array.from({ length: turns }, (_, at) => [{ user: prose(40, at) }, { say: prose(60, at + 500) }]).flat();

/** The header of a PNG file of that size, padded to `bytes`, in base64. */
export function png(width, height, bytes = 64) {
  const file = Buffer.alloc(bytes);
  Buffer.from("89504e470d0a1a0a0000000d49484452", "hex").copy(file);
  file.writeUInt32BE(width, 16);
  file.writeUInt32BE(height, 20);
  return file.toString("base64");
}

/** Every string in `value`, joined. */
export function textIn(value) {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).map(textIn).join("\n") : "";
}

export const digestIn = (request) => /<folded_history>[\s\S]*<\/folded_history>/.exec(textIn(request))?.[0];
