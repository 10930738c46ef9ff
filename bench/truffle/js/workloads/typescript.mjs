// A large program: the TypeScript compiler.

import { mixText } from "../data.mjs";

const PROGRAM = `
interface Shape { area(): number; readonly name: string }
class Circle implements Shape {
  readonly name = "circle";
  constructor(private radius: number) {}
  area() { return Math.PI * this.radius ** 2; }
}
type Result<T> = { ok: true; value: T } | { ok: false; error: Error };
function groupBy<T, K>(items: readonly T[], key: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) groups.set(key(item), [...(groups.get(key(item)) ?? []), item]);
  return groups;
}
async function total(shapes: Promise<Shape>[]): Promise<Result<number>> {
  const areas = (await Promise.all(shapes)).map((shape) => shape.area());
  return areas.length ? { ok: true, value: areas.reduce((a, b) => a + b) } : { ok: false, error: "empty" };
}
const sizes: Record<string, string> = Object.fromEntries(groupBy([new Circle(1)], (shape) => shape.name));
total([new Circle("2")]);
`;

/**
 * Parses, binds and checks a small program with three errors, and the declarations of ES2020.
 * @param {import("../harness.mjs").Host} host
 */
export function typescript(host) {
  const module = { exports: {} };
  new Function("module", "exports", host.read("typescript/lib/typescript.js"))(module, module.exports);
  // The linter's own release of TypeScript has another API.
  const ts = /** @type {any} */ (module.exports);
  const files = new Map([["main.ts", PROGRAM]]);
  /** @param {string} name */
  const read = (name) => files.get(name) ?? files.set(name, host.read(`typescript/lib/${name}`)).get(name);
  const compilerHost = {
    /** @type {(name: string, target: unknown) => unknown} */
    getSourceFile: (name, target) => (read(name) ? ts.createSourceFile(name, read(name), target) : undefined),
    getDefaultLibFileName: () => "lib.es2020.d.ts",
    getCurrentDirectory: () => "",
    getCanonicalFileName: String,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
    fileExists: (/** @type {string} */ name) => files.has(name),
    readFile: read,
  };
  const options = { strict: true, noEmit: true, target: ts.ScriptTarget.ES2020, types: [] };
  return () => {
    let checksum = 0;
    for (const found of ts.getPreEmitDiagnostics(ts.createProgram(["main.ts"], options, compilerHost))) {
      checksum = mixText(checksum, `${found.start} ${ts.flattenDiagnosticMessageText(found.messageText, "\n")}`);
    }
    return checksum;
  };
}
