// What one runtime stores, another must read. So each web version is held to Node's.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, it } from "vitest";
import { basename, extname } from "../../src/core/file-names.ts";
import { isDeepEqual } from "../../src/core/values.ts";
import * as nodeBytes from "../../src/platform/bytes.ts";
import * as webBytes from "../../src/platform/bytes.web.ts";
import * as nodeCrypto from "../../src/platform/crypto.ts";
import * as webCrypto from "../../src/platform/crypto.web.ts";
import * as nodeZlib from "../../src/platform/zlib.ts";
import * as webZlib from "../../src/platform/zlib.web.ts";

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 24, numRuns: 300 });
const madeOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 24 });

const TEXT = madeOf("a", " ", "\0", "é", "日", "🧵", "\ufeff", "\ud83e", "\udd75");
const ENCODING = fc.constantFrom("hex", "base64", "base64url");

it("hashes text and bytes alike, lone surrogates included", () => {
  holds(fc.oneof(TEXT, fc.uint8Array()), ENCODING, (data, encoding) => {
    expect(webCrypto.sha256(data, encoding)).toBe(nodeCrypto.sha256(data, encoding));
  });
  holds(TEXT, fc.nat(2 ** 32 - 1), (text, seed) => {
    expect(webZlib.crc32(text, seed)).toBe(nodeZlib.crc32(text, seed));
  });
});

it("draws random text of the same length and alphabet", () => {
  const drawn = Array.from({ length: 50 }, () => webCrypto.randomText(16, "base64url"));
  expect(new Set(drawn).size).toBe(50);
  for (const text of [...drawn, nodeCrypto.randomText(16, "base64url")]) expect(text).toMatch(/^[\w-]{22}$/);
});

it("encodes and decodes alike", () => {
  const both = (work) => expect(work(webBytes)).toEqual(work(nodeBytes));
  holds(TEXT, fc.constantFrom("utf8", "utf16le", "latin1"), (given, encoding) => {
    const text = encoding === "utf8" ? given.toWellFormed() : given;
    both(({ Buffer }) => [Buffer.from(text, encoding).toString("base64"), Buffer.byteLength(text, encoding)]);
  });
  holds(fc.uint8Array(), fc.constantFrom("base64", "base64url"), (bytes, encoding) => {
    const wrapped = Buffer.from(bytes).toString(encoding).replace(/.{5}/g, "$&\r\n");
    both(({ Buffer, isUtf8 }) => [Buffer.from(wrapped, "base64").toString("latin1"), isUtf8(bytes)]);
  });
});

it.each([
  ["Node", nodeZlib, webZlib],
  ["the web", webZlib, nodeZlib],
])("inflates on %s what the other deflated, and throws on damage or excess", (_, reader, writer) => {
  const text = `\ufeff${"größe 🧵 ".repeat(30_000)}`;
  const [bytes, length] = [writer.deflate(text), Buffer.byteLength(text)];
  expect(reader.inflate(bytes, length)).toBe(text);
  expect(() => reader.inflate(bytes, length - 1)).toThrow();
  for (const damaged of [
    bytes.subarray(0, -2),
    bytes.subarray(0, 40),
    bytes.with(-1, bytes.at(-1) ^ 1),
    bytes.subarray(0, 0),
  ])
    expect(() => reader.inflate(damaged, length)).toThrow();
});

it("shares a dictionary with Node, and refuses a wrong one", () => {
  holds(TEXT, TEXT, fc.boolean(), (text, words, isFromNode) => {
    const [writer, reader] = isFromNode ? [nodeZlib, webZlib] : [webZlib, nodeZlib];
    const dictionary = `the start ${words}`;
    const bytes = writer.deflate(text, { level: 6, dictionary });
    expect(reader.inflate(bytes, 1000, dictionary)).toBe(text.toWellFormed());
    for (const wrong of [undefined, "another"]) expect(() => reader.inflate(bytes, 1000, wrong)).toThrow();
  });
});

it("splits a file's name as Node does", () => {
  holds(madeOf("a", ".", "/", "\\"), (path) => {
    expect([basename(path), extname(path)]).toEqual([posix.basename(path), posix.extname(path)]);
  });
});

it("compares values as Node does", () => {
  const leaf = fc.constantFrom(1, "1", null, undefined, Number.NaN, new Date(0), new Date(1), Uint8Array.of(1));
  const value = fc.oneof(
    leaf,
    fc.array(leaf, { maxLength: 2 }),
    fc.dictionary(fc.constantFrom("a", "b"), leaf, { noNullPrototype: true }),
  );
  holds(value, value, (a, b) => {
    expect(isDeepEqual(a, b)).toBe(isDeepStrictEqual(a, b));
    expect(isDeepEqual({ a, b }, structuredClone({ b, a }))).toBe(true);
  });
});
