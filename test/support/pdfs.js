// Small PDF files, written out in full so that each has one trait.
import { deflateSync } from "node:zlib";

export const CATALOG = "<< /Type /Catalog /Pages 2 0 R >>";
export const PAGE = "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] >>";

export const refs = (count, first = 3) => Array.from({ length: count }, (_, at) => `${first + at} 0 R`).join(" ");
export const pageTree = (pages) => `<< /Type /Pages /Kids [${refs(pages)}] /Count ${pages} >>`;
export const stream = (fields, data) =>
  `<< ${fields} /Length ${data.length} >>\nstream\n${data.toString("latin1")}\nendstream`;
export const base64 = (file) => Buffer.from(file, "latin1").toString("base64");

const row = (offset) => `${String(offset).padStart(10, "0")} 00000 n \n`;

/** Adds `objects`, by number, with a table of their own. On a whole file, that is an incremental update. */
export function withObjects(file, objects, trailer = "") {
  const previous = /startxref\n(\d+)\n%%EOF\n$/.exec(file)?.[1];
  let [text, table] = [file, "xref\n0 1\n0000000000 65535 f \n"];
  for (const [number, body] of Object.entries(objects)) {
    table += `${number} 1\n${row(text.length)}`;
    text += `${number} 0 obj\n${body}\nendobj\n`;
  }
  const fields = `/Size 99999 /Root 1 0 R ${previous ? `/Prev ${previous}` : ""} ${trailer}`;
  return `${text}${table}trailer\n<< ${fields} >>\nstartxref\n${text.length}\n%%EOF\n`;
}

/** A file of `objects`, numbered from 1, with none compressed. */
export const plainPdf = (objects, trailer) =>
  withObjects("%PDF-1.4\n", Object.fromEntries(objects.map((body, at) => [at + 1, body])), trailer);

/** A file whose pages are all in one object stream. `padding` is a comment of that length, to make the file large. */
export function packedPdf(pages, { padding = 0, filter = "/FlateDecode", encode = deflateSync } = {}) {
  const objects = [CATALOG, pageTree(pages), ...Array(pages).fill(PAGE)];
  let [index, bodies] = ["", ""];
  for (const [at, body] of objects.entries()) {
    index += `${at + 1} ${bodies.length} `;
    bodies += `${body}\n`;
  }
  const holder = objects.length + 1;
  const header = `%PDF-1.7\n%${"x".repeat(padding)}\n`;
  const fields = `/Type /ObjStm /N ${objects.length} /First ${index.length} /Filter ${filter}`;
  const file = `${header}${holder} 0 obj\n${stream(fields, encode(index + bodies))}\nendobj\n`;
  const rows = [[0, 0, 0], ...objects.map((_, at) => [2, holder, at]), [1, header.length, 0], [1, file.length, 0]];
  const table = Buffer.alloc(7 * rows.length);
  for (const [at, [kind, place, last]] of rows.entries()) {
    table.writeUInt8(kind, 7 * at);
    table.writeUInt32BE(place, 7 * at + 1);
    table.writeUInt16BE(last, 7 * at + 5);
  }
  const xref = stream(
    `/Type /XRef /W [1 4 2] /Size ${rows.length} /Root 1 0 R /Filter /FlateDecode`,
    deflateSync(table),
  );
  return `${file}${holder + 1} 0 obj\n${xref}\nendobj\nstartxref\n${file.length}\n%%EOF\n`;
}

/** An Anthropic block. */
export const pdfBlock = (file) => ({
  type: "document",
  source: { type: "base64", media_type: "application/pdf", data: base64(file) },
});
