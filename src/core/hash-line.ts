/** The 32-bit FNV-1a hash of the UTF-16 units of `text`. Stored indexes depend on it, so it must not change. */
export function fnv1a(text: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

/**
 * FNV-1a, cut to the 30 bits that V8 keeps unboxed. Sets of these are several times faster than sets of lines. Use it
 * only where a rare collision costs a little quality, and never correctness.
 */
export const hashLine = (line: string): number => fnv1a(line) >>> 2;
