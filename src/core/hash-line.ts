/**
 * FNV-1a, cut to the 30 bits that V8 keeps unboxed. Sets of these are several times faster than sets of lines. Use it
 * only where a rare collision costs a little quality, and never correctness.
 */
export function hashLine(line: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = 0; at < line.length; at++) hash = Math.imul(hash ^ line.charCodeAt(at), 16_777_619);
  return hash >>> 2;
}
