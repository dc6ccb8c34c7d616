/** Milliseconds of this process's own CPU time so far, which other work on the machine does not add to. */
export function cpuNow() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export function cpuTime(work) {
  const started = cpuNow();
  work();
  return cpuNow() - started;
}
