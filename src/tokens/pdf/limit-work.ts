// A small file can keep a PDF parser busy for minutes: with a stream that inflates to gigabytes, a table of endless empty
// rows, or objects that overlap. The library has no limits of its own, and a timer can neither stop it nor give the same
// answer twice. So each byte that it reads or inflates is charged to an allowance.
import { PdfArray, PdfDict, PdfNumber, PdfStream } from "@libpdf/core";
import { Inflate } from "pako";

/**
 * The allowance, in bytes read. It grows with the file's size, so that many small files cannot each use the maximum.
 */
const ALLOWANCE = { base: 200_000, perByte: 100, most: 8_000_000 };

/**
 * A stream is sliced from the file in one piece, which is far cheaper than parsing it. So this many bytes count as one
 * read.
 */
const CUT_BYTES_PER_READ = 8;

/** The widest row of a cross-reference stream is 18 bytes, and no other stream that can contain pages has rows. */
const MAX_PREDICTOR_VALUE = 32;

/** These cannot make their input much longer. */
const TEXT_FILTERS = new Set(["ASCIIHexDecode", "ASCII85Decode"]);

type Charge = (bytes: number) => void;

const decode = PdfStream.prototype.getDecodedData;

/** Wraps `bytes` so that each read is charged. */
function metered(bytes: Uint8Array, charge: Charge): Uint8Array {
  // A slice with no end will be parsed further, so it stays metered. Any other is a token or a stream, for code that
  // needs a real array.
  const cut = (from?: number, to?: number): Uint8Array => {
    const part = bytes.subarray(from, to);
    if (to === undefined) return metered(part, charge);
    charge(part.length / CUT_BYTES_PER_READ);
    return part;
  };
  return new Proxy(bytes, {
    get(_, key) {
      charge(1);
      if (key === "subarray" || key === "slice") return cut;
      const value: unknown = Reflect.get(bytes, key);
      return typeof value === "function" ? value.bind(bytes) : value;
    },
  });
}

function listField(dict: PdfDict, key: string): unknown[] {
  const value = dict.get(key);
  return value instanceof PdfArray ? [...value] : value === undefined ? [] : [value];
}

/** Throws unless every loop over the rows of `stream` will move forward. */
function checkRows(stream: PdfStream): void {
  const readNumber = (value: unknown): number => (value instanceof PdfNumber ? value.value : 0);
  const widths = listField(stream, "W").slice(0, 3).map(readNumber);
  const parameters = listField(stream, "DecodeParms")
    .flatMap((dict) => (dict instanceof PdfDict ? [...dict] : []))
    .map(([, value]) => readNumber(value));
  const isSound =
    (widths.length === 0 || widths.some((width) => width >= 1)) &&
    parameters.every((value) => Number.isInteger(value) && value >= 1 && value <= MAX_PREDICTOR_VALUE);
  if (!isSound) throw new Error("A stream has empty or oversized rows.");
}

/** Charges for all that `stream` will inflate to, without keeping any of it. */
function chargeInflation(stream: PdfStream, charge: Charge): void {
  const filters =
    stream.getArray("Filter")?.toArray() ?? [stream.getName("Filter")].filter((name) => name !== undefined);
  const names = filters.map((filter) => (filter.type === "name" ? filter.value : ""));
  const isDeflated = names.at(-1) === "FlateDecode";
  const earlier = isDeflated ? names.length - 1 : names.length;
  if (earlier > 1 || !names.slice(0, earlier).every((name) => TEXT_FILTERS.has(name)))
    throw new Error("A stream's size cannot be bounded.");
  if (!isDeflated) return;
  const unwrapped = new PdfStream(PdfDict.of({ Filter: new PdfArray(filters.slice(0, earlier)) }), stream.data);
  const inflate = new Inflate();
  inflate.onData = (chunk) => charge(chunk.byteLength);
  inflate.push(decode.call(unwrapped), true);
}

/**
 * Calls `parse` with a copy of `file` whose reads throw once the allowance is spent. The library's warnings are
 * silenced too. Both patches are undone when `parse` returns, so no other code can notice them. `PDF.load` has done all
 * its work by then.
 */
export function limitWork<T>(file: Uint8Array, parse: (bytes: Uint8Array) => T): T {
  let left = Math.min(ALLOWANCE.most, ALLOWANCE.base + ALLOWANCE.perByte * file.length);
  // The library catches this error once for each remaining object, so it is created only once.
  const spent = new Error("The file takes too much work to read.");
  const charge: Charge = (bytes) => {
    left -= bytes;
    if (left < 0) throw spent;
  };
  const { warn } = console;
  try {
    console.warn = () => {};
    PdfStream.prototype.getDecodedData = function (this: PdfStream) {
      checkRows(this);
      chargeInflation(this, charge);
      return metered(decode.call(this), charge);
    };
    return parse(metered(file, charge));
  } finally {
    console.warn = warn;
    PdfStream.prototype.getDecodedData = decode;
  }
}
