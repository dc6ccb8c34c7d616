import { once } from "node:events";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { callUpstream } from "../../src/server/proxy/upstream.ts";
import { listen } from "../support/model-server.js";

const callAt = async (origin, body, signal = new AbortController().signal) =>
  text(await callUpstream({ upstream: new URL(origin), method: "POST", path: "/", headers: {}, body, signal }));

/** An upstream with two connections that have been used and are idle. `whole` has each later body that it got all of. */
async function withIdleConnections({ onHeaders = () => {}, onBody = () => {} } = {}) {
  const [sockets, whole] = [new Set(), []];
  let isWarm = false;
  const origin = await listen(async (request, response) => {
    const isReused = sockets.has(request.socket);
    sockets.add(request.socket);
    if (isReused) onHeaders(request.socket);
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    if (isWarm) whole.push(body);
    if (isWarm) onBody(request.socket);
    response.end("ok");
  });
  const call = (...args) => callAt(origin, ...args);
  await Promise.all([call(Buffer.from("a")), call(Buffer.from("b"))]);
  await setImmediate();
  isWarm = true;
  return { call, sockets, whole };
}

const BODIES = [
  ["bytes", () => Buffer.from("hello"), "hello"],
  ["no bytes", () => Buffer.alloc(0), ""],
  ["a stream", () => Readable.from([Buffer.from("hello")]), "hello"],
];

describe.each(BODIES)("a request of %s", (_, makeBody, sent) => {
  it("uses an idle connection", async () => {
    const { call, sockets, whole } = await withIdleConnections();
    expect(await call(makeBody())).toBe("ok");
    expect([sockets.size, whole.map(String)]).toEqual([2, [sent]]);
  });

  it.each(["destroy", "resetAndDestroy"])("arrives once, after an unnoticed %s of idle connections", async (close) => {
    const { call, sockets, whole } = await withIdleConnections();
    for (const socket of sockets) socket[close]();
    expect(await call(makeBody())).toBe("ok");
    expect(whole.map(String)).toEqual([sent]);
  });

  it.each(["destroy", "resetAndDestroy"])("is not sent again after a %s, once it has all arrived", async (close) => {
    const { call, whole } = await withIdleConnections({ onBody: (socket) => socket[close]() });
    await expect(call(makeBody())).rejects.toMatchObject({ status: 502, code: "upstream_unavailable" });
    expect(whole.map(String)).toEqual([sent]);
  });
});

it("sends a request again if its old connection is closed part of the way through it", async () => {
  const { call, whole } = await withIdleConnections({ onHeaders: (socket) => socket.destroy() });
  expect(await call(Buffer.alloc(20e6))).toBe("ok");
  expect(whole.map(({ length }) => length)).toEqual([20e6]);
});

it("does not send a request again for a client that has gone", async () => {
  const hangUp = new AbortController();
  const { call, whole } = await withIdleConnections({ onHeaders: () => hangUp.abort() });
  await expect(call(Buffer.alloc(20e6), hangUp.signal)).rejects.toThrow(/abort/);
  expect(whole).toEqual([]);
});

it("closes an idle connection before the upstream does, but not one that waits for a slow reply", async () => {
  let answer;
  const origin = await listen((_, response) => answer(response));
  const waiting = new Promise((resolve) => {
    answer = resolve;
  });
  const slow = callAt(origin, Buffer.from("hello"));
  const response = await waiting;

  const { sockets } = await withIdleConnections();
  // A socket that its own side closes gets no "end".
  const closers = [...sockets].map((socket) =>
    Promise.race([once(socket, "end").then(() => "proxy"), once(socket, "close").then(() => "upstream")]),
  );
  expect(await Promise.all(closers)).toEqual(["proxy", "proxy"]);
  response.end("late");
  expect(await slow).toBe("late");
});
