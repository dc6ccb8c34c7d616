/**
 * Returns a function that escapes anything in a text that would open or close one of `tags`, and leaves the rest alone.
 */
export function createTagEscaper(...tags: readonly string[]): (text: string) => string {
  const forged = new RegExp(`<(?=[\\s/\\p{Cf}]{0,200}(?:${tags.join("|")}))`, "giu");
  return (text) => text.replace(forged, "&lt;");
}

/** Writes an opening tag on one line, whatever its values contain. A value that is `undefined` is left out. */
export function openingTag(tag: string, attributes: Readonly<Record<string, string | number | undefined>>): string {
  const written = Object.entries(attributes).flatMap(([name, value]) =>
    value === undefined
      ? []
      : ` ${name}="${String(value).replace(/["<>\p{Cc}\u2028\u2029]/gu, (char) => `&#${char.charCodeAt(0)};`)}"`,
  );
  return `<${tag}${written.join("")}>`;
}
