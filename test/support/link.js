import { once } from "node:events";
import { connect, createServer } from "node:net";
import { Transform } from "node:stream";

/** Passes `bytesPerSecond` at most. */
function throttle(bytesPerSecond) {
  let dueAt = 0;
  return new Transform({
    transform(chunk, _, done) {
      const now = performance.now();
      dueAt = Math.max(dueAt, now - 50) + (1000 * chunk.length) / bytesPerSecond;
      if (dueAt > now) setTimeout(done, dueAt - now, null, chunk);
      else done(null, chunk);
    },
  });
}

/** The network and the name by which `server` is reached. `url` is the server's, through it. */
export async function startLink(server, { bytesPerSecond } = {}) {
  const pairs = new Map();
  let [target, trap] = [server.port, undefined];
  const through = (from, to) => (bytesPerSecond ? from.pipe(throttle(bytesPerSecond)) : from).pipe(to);
  const listener = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: target, host: "127.0.0.1", noDelay: true }).on("error", () => client.destroy());
    pairs.set(client, upstream);
    client.on("error", () => {}).on("close", () => pairs.delete(client) && upstream.destroy());
    through(client, upstream);
    through(upstream, client);
    client.on("data", (chunk) => {
      if (!trap || !chunk.includes(trap.text)) return;
      const { meanwhile } = trap;
      trap = undefined;
      upstream.unpipe(client).resume();
      upstream.once("data", () => Promise.resolve(meanwhile?.()).finally(() => client.destroy()));
    });
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return {
    url: Object.assign(new URL(server.url), { port: listener.address().port }).href,
    connections: () => pairs.size,
    /** New connections go to this server, and open ones stay where they are, as when a name in DNS changes. */
    leadTo({ port }) {
      target = port;
    },
    /** Makes its open connections swallow all that they are sent. */
    silence() {
      for (const [client, upstream] of pairs) client.unpipe(upstream).resume();
    },
    /** The next request that holds `text` is run, but its connection breaks before the answer, after `meanwhile`. */
    loseAnswerTo(text, meanwhile) {
      trap = { text, meanwhile };
    },
    close() {
      listener.close();
      for (const client of pairs.keys()) client.destroy();
    },
  };
}
