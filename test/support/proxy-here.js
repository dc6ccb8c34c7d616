import { onTestFinished } from "vitest";
import { openMemory } from "../../src/index.ts";
import { createProxy } from "../../src/server/proxy/proxy.ts";
import { Fitters } from "../../src/server/workers/fitters.ts";
import { listen } from "./model-server.js";

/** A proxy in this process, before `origin`, until the test ends. Its workers run from `dist/`. */
export async function proxyHere(origin, { owner, onCall, warn = () => {}, ...settings } = {}) {
  const memory = await openMemory("memory:");
  const fitters = await Fitters.start({
    memory,
    store: "memory:",
    settings: { maxBodyBytes: 1e7, ...settings },
    onServerEvent() {},
  });
  onTestFinished(() => fitters.close().then(() => memory.close()));
  const proxy = createProxy({ upstream: new URL(origin), fitters, owner, onCall, warn });
  const url = await listen((request, response) => proxy({ request, response, target: new URL(request.url, origin) }));
  return { url, memory };
}
