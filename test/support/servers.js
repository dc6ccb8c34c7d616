// Real Redis and Postgres servers, each on a free loopback port with a folder of its own.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

const run = promisify(execFile);

/** Debian keeps Postgres's programs off the PATH. */
const DEBIAN = "/usr/lib/postgresql";
const FOLDERS = [
  ...process.env.PATH.split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : []),
];
const folderWith = (...programs) => FOLDERS.find((folder) => programs.every((name) => existsSync(join(folder, name))));
const program = (name, ...others) => join(folderWith(name, ...others), name);

export const HAS_REDIS = folderWith("redis-server", "redis-cli") !== undefined;
export const HAS_POSTGRES = folderWith("postgres", "initdb") !== undefined;
export const HAS_OPENSSL = folderWith("openssl") !== undefined;

function hasPgvector(folder) {
  if (!["postgres", "initdb", "pg_config"].every((name) => existsSync(join(folder, name)))) return false;
  const shared = execFileSync(join(folder, "pg_config"), ["--sharedir"], { encoding: "utf8" }).trim();
  return existsSync(join(shared, "extension", "vector.control"));
}

/** The folder of the programs of a Postgres that has pgvector. It need not be the one that the other tests use. */
export const PGVECTOR_BIN = (process.env.PGVECTOR_BIN ? [process.env.PGVECTOR_BIN] : FOLDERS).find(hasPgvector);

/** The folder of Valkey's programs. */
export const VALKEY_BIN = (process.env.VALKEY_BIN ? [process.env.VALKEY_BIN] : FOLDERS).find((folder) =>
  existsSync(join(folder, "valkey-server")),
);

export const CHROMIUM = process.env.CHROMIUM ?? (folderWith("chromium") && program("chromium"));

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await promisify(server.close).call(server);
  return port;
}

/** Tries `check` until it stops throwing. */
export async function until(check) {
  for (const giveUpAt = performance.now() + 30_000; ; await setTimeout(25)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > giveUpAt) throw error;
    }
  }
}

/** A process that can be killed, frozen and started again with the same data. */
async function server(folder, port, command, args, options, isReady) {
  let child;
  const control = {
    port,
    folder,
    async start() {
      child = spawn(command, args, { cwd: folder, stdio: "ignore", detached: true, ...options });
      await until(isReady);
    },
    /** The server's own, and then its children's. */
    pids() {
      const children = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" })
        .split("\n")
        .map((line) => line.trim().split(/\s+/).map(Number))
        .filter(([, parent]) => parent === child.pid);
      return [child.pid, ...children.map(([pid]) => pid)];
    },
    /** Each of Postgres's processes has its own group, so the signal goes to its children too. */
    signal: (name) => Promise.allSettled(control.pids().map(async (pid) => process.kill(pid, name))),
    /** It is frozen first, because a child that it made after the listing would keep Postgres from starting again. */
    async kill() {
      child.kill("SIGSTOP");
      await control.signal("SIGKILL");
    },
    async stop() {
      if (child.exitCode !== null || child.signalCode !== null) return;
      // SIGQUIT is Postgres's way to crash: nothing is flushed, and it recovers at its next start.
      child.kill(command.endsWith("postgres") ? "SIGQUIT" : "SIGKILL");
      await once(child, "exit");
    },
    async remove() {
      await control.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await control.start();
  return control;
}

const newFolder = () => mkdtempSync(join(tmpdir(), "threadfold-"));

export const PASSWORD = "s3cret/p@ss";
const CREDENTIALS = encodeURIComponent(PASSWORD);

/** A certificate for 127.0.0.1 that signs itself. */
export async function certificate(folder) {
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  await run("openssl", [...request.split(" "), "-keyout", key, "-out", cert]);
  return { cert, key };
}

/** `config` holds settings by their names in redis.conf. With `bin`, it is the Valkey in that folder. */
export async function startRedis({ isClustered = false, tls, config, bin } = {}) {
  const find = (name) => (bin ? join(bin, `valkey-${name}`) : program(`redis-${name}`, "redis-server", "redis-cli"));
  const [folder, port] = [newFolder(), await freePort()];
  const settings = {
    bind: "127.0.0.1",
    port: tls ? 0 : port,
    requirepass: PASSWORD,
    appendonly: "yes",
    appendfsync: "always",
    ...(isClustered && { "cluster-enabled": "yes", "cluster-port": await freePort() }),
    ...(tls && {
      "tls-port": port,
      "tls-cert-file": tls.cert,
      "tls-key-file": tls.key,
      "tls-ca-cert-file": tls.cert,
      "tls-auth-clients": "no",
      "tls-cluster": isClustered ? "yes" : "no",
    }),
    ...config,
  };
  const login = [
    "-h",
    "127.0.0.1",
    "-p",
    String(port),
    "-a",
    PASSWORD,
    "--no-auth-warning",
    ...(tls ? ["--tls", "--cacert", tls.cert] : []),
  ];
  const cli = async (...args) => (await run(find("cli"), [...login, ...args])).stdout.trim();
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const isReady = async () => {
    if ((await cli("PING")) !== "PONG") throw new Error("Redis is still loading");
  };
  const control = await server(folder, port, find("server"), args, {}, isReady);
  return {
    ...control,
    cli,
    busPort: settings["cluster-port"],
    url: `redis${tls ? "s" : ""}://:${CREDENTIALS}@127.0.0.1:${port}`,
  };
}

export async function startCluster(options) {
  const nodes = [];
  for (let at = 0; at < 3; at++) nodes.push(await startRedis({ ...options, isClustered: true }));
  const slots = [0, 5461, 10_922, 16_384];
  for (const [at, node] of nodes.entries()) {
    await node.cli("CLUSTER", "ADDSLOTSRANGE", String(slots[at]), String(slots[at + 1] - 1));
    await node.cli("CLUSTER", "MEET", "127.0.0.1", String(nodes[0].port), String(nodes[0].busPort));
  }
  const formed = () =>
    until(async () => {
      for (const node of nodes)
        if (!(await node.cli("CLUSTER", "INFO")).includes("cluster_state:ok"))
          throw new Error("The cluster is still forming");
    });
  await formed();
  const onEach =
    (method) =>
    (...args) =>
      Promise.all(nodes.map((node) => node[method](...args)));
  return {
    url: nodes[0].url,
    nodes,
    cli: async (...args) => (await onEach("cli")(...args)).join("\n").trim(),
    start: () => onEach("start")().then(formed),
    signal: onEach("signal"),
    stop: onEach("stop"),
    remove: onEach("remove"),
  };
}

/** Postgres refuses to run as root. */
function postgresUser() {
  if (process.getuid?.() !== 0) return {};
  const idOf = (flag) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  return { uid: idOf("-u"), gid: idOf("-g") };
}

export const startPostgres = (bin = folderWith("postgres", "initdb")) =>
  servePostgres(bin, "initdb", ["-A", "trust", "-E", "UTF8", "--locale=C"]);

/** A copy of `primary` that follows it. */
export const startStandby = ({ bin, port }) =>
  servePostgres(dirname(realpathSync(join(bin, "postgres"))), "pg_basebackup", [
    "-h",
    "127.0.0.1",
    "-p",
    String(port),
    "-R",
    "-c",
    "fast",
  ]);

/** `maker` is the program that makes its data. */
async function servePostgres(bin, maker, flags) {
  const [folder, port, user] = [newFolder(), await freePort(), postgresUser()];
  if (user.uid) chownSync(folder, user.uid, user.gid);
  await run(join(bin, maker), ["-D", "data", "-U", "tester", "--no-sync", ...flags], { cwd: folder, ...user });
  const urlOf = (database) => `postgres://tester:${CREDENTIALS}@127.0.0.1:${port}/${database}`;
  const { default: pg } = await import("pg");
  const sql = async (text, database = "postgres") => {
    const client = new pg.Client(urlOf(database)).on("error", () => {});
    await client.connect();
    return client
      .query(text)
      .then(({ rows }) => rows)
      .finally(() => client.end());
  };
  const args = ["-D", "data", "-p", String(port), "-h", "127.0.0.1", "-k", ""];
  const control = await server(folder, port, join(bin, "postgres"), args, user, () => sql("SELECT 1"));
  const set = (name, value) => sql(`ALTER SYSTEM SET ${name} = '${value}'`).then(() => sql("SELECT pg_reload_conf()"));
  return { ...control, bin, sql, set, urlOf, url: urlOf("postgres") };
}
