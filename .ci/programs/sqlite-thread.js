import assert from "node:assert/strict";
import { openMemory } from "threadfold";

/** Writes a thread that must be compacted and indexed, and reads it from a second opening of the file. */
export async function runSqliteThread(path) {
  const messages = Array.from({ length: 601 }, (_, at) => ({
    role: at % 2 ? "assistant" : "user",
    content: at === 300 ? "The locker code is QX7731." : `Day ${at} is planned.`,
  }));
  const writer = await openMemory(`sqlite:${path}`, {
    onEvent: ({ type, error }) => assert.notEqual(type, "failure", error),
  });
  const written = await writer.createThread({ id: "trip", budget: 800 });
  await written.append(messages);
  const { request, report } = await written.context();
  await writer.close();
  assert.ok(report.tokensBefore > 800 && report.tokensAfter <= 800);

  const reader = await openMemory(`sqlite:${path}`);
  const read = await reader.getThread("trip");
  assert.deepEqual((await read.context()).request, request);
  assert.equal((await read.search("QX7731"))[0].seq, 301);
  await reader.close();
}
