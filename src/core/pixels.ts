import { imageSize } from "image-size";
import type { MediaPart } from "./message.js";
import { oncePer } from "./once.js";

export interface Pixels {
  readonly width: number;
  readonly height: number;
}

/** Base64 for 384 KB, which reaches past the metadata at the start of a camera's JPEG. */
const HEADER_CHARS = 2 ** 19;

export const readPixels = oncePer(({ data }: MediaPart): Pixels | undefined => {
  try {
    const { width, height } = imageSize(Buffer.from(data?.slice(0, HEADER_CHARS) ?? "", "base64"));
    return width > 0 && height > 0 ? { width, height } : undefined;
  } catch {
    return undefined;
  }
});

/** Zero for anything but an image whose size can be read. */
export function longestSide(file: MediaPart): number {
  const size = file.kind === "image" ? readPixels(file) : undefined;
  return size ? Math.max(size.width, size.height) : 0;
}
