// Checks and times a workload, the same way on any engine. `node.mjs` and `../GraalJs.java` start it, and take
// `(all | NAME[,NAME...]) [WARM_MS MEASURE_MS]`.

import * as collections from "./workloads/collections.mjs";
import * as control from "./workloads/control.mjs";
import * as library from "./workloads/library.mjs";
import * as numbers from "./workloads/numbers.mjs";
import * as text from "./workloads/text.mjs";
import { typescript } from "./workloads/typescript.mjs";

/**
 * What the language itself does not provide.
 * @typedef {object} Host
 * @property {(path: string) => string} read The text of a file of an npm package, or "" if there is none.
 * @property {() => number} clockMicros
 * @property {() => number} cpuMicros Of the current thread, or failing that of the process.
 */

/**
 * Each workload prepares its input, and returns a function that does the work once and returns a checksum.
 * @type {Map<string, (host: Host) => () => number>}
 */
const workloads = new Map(Object.entries({ ...numbers, ...text, ...collections, ...control, ...library }));

export const names = [...workloads.keys()];

// It takes long to warm up, so it runs only by name.
workloads.set("typescript", typescript);

/**
 * Returns the name and the checksum. Given durations, it adds the microseconds of one run: by the clock, then in
 * processor time.
 * @param {Host} host
 * @param {string} name
 * @param {number} [warmMillis]
 * @param {number} [measureMillis]
 */
export function report(host, name, warmMillis, measureMillis) {
  const workload = workloads.get(name);
  if (!workload) throw new Error(`there is no workload named ${name}; choose among ${names.join(", ")}`);
  const run = workload(host);
  const checksum = run();
  if (warmMillis === undefined || measureMillis === undefined) return `${name} ${checksum}`;

  /** @param {number} millis Both by the clock and in processor time, so that a busy machine does not cut it short. */
  function repeat(millis) {
    const end = host.clockMicros() + millis * 1000;
    const endCpu = host.cpuMicros() + millis * 1000;
    let runs = 0;
    do {
      const again = run();
      if (again !== checksum) throw new Error(`${name} gave ${checksum}, and later ${again}`);
      runs++;
    } while (host.clockMicros() < end || host.cpuMicros() < endCpu);
    return runs;
  }

  repeat(warmMillis);
  const startCpu = host.cpuMicros();
  const start = host.clockMicros();
  const runs = repeat(measureMillis);
  const times = [host.clockMicros() - start, host.cpuMicros() - startCpu];
  return [name, checksum, ...times.map((time) => Math.round(time / runs))].join(" ");
}
