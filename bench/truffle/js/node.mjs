// Runs the harness on Node.js.

import { existsSync, readFileSync } from "node:fs";
import process from "node:process";
import { names, report } from "./harness.mjs";

const [packages, chosen, ...durations] = process.argv.slice(2);
if (!packages || !chosen || (durations.length !== 0 && durations.length !== 2)) {
  console.error("usage: node node.mjs PACKAGES (all | NAME[,NAME...]) [WARM_MS MEASURE_MS]");
  process.exit(2);
}

/** @type {import("./harness.mjs").Host} */
const host = {
  read: (path) => (existsSync(`${packages}/${path}`) ? readFileSync(`${packages}/${path}`, "utf8") : ""),
  clockMicros: () => performance.now() * 1000,
  cpuMicros() {
    const { user, system } = process.cpuUsage();
    return user + system;
  },
};

for (const name of chosen === "all" ? names : chosen.split(",")) {
  console.log(report(host, name, ...durations.map(Number)));
}
