// A project whose files change at random, for comparing cached compilations with uncached ones. Each module exports a
// `const enum` and a type, so the file that an import leads to shows in the JavaScript and in the errors.
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";

const GLOBALS = ["Array<T>", "Boolean", "Function", "IArguments", "Number", "Object", "RegExp", "String"];
const LIB = [...GLOBALS, "CallableFunction", "NewableFunction"].map((name) => `interface ${name} {}`).join("\n");

/** Each hides the later ones of its list. */
const PLACES = {
  "./a": ["a.ts", "a.d.ts", "a/index.ts"],
  "./b": ["b.ts", "b/index.ts"],
  pkg: ["src/node_modules/pkg/index.d.ts", "node_modules/pkg.d.ts"],
  "pkg/part": ["node_modules/pkg/part.ts", "node_modules/pkg/part.d.ts"],
};
const OPTIONAL = Object.entries(PLACES).flatMap(([name, paths]) =>
  paths.map((path) => (name[0] === "." ? `src/${path}` : path)),
);
const STORES = [
  "node_modules/.store/one/node_modules/pkg",
  "node_modules/.store/two/node_modules/pkg",
  "workspace/pkg",
];
const INSTALLED = [
  "node_modules/pkg/index.d.ts",
  "node_modules/pkg/inner.d.ts",
  ...STORES.map((store) => `${store}/inner.d.ts`),
];
/** What npm gives every file of a package. */
const PACKED = new Date("1985-10-26T08:15:00Z");

export class ChangingProject {
  #random: number[];

  constructor(
    readonly root: string,
    seed: number,
  ) {
    this.#random = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 20_000 });
    this.#write("lib.d.ts", LIB);
    this.#write("package.json", "{}");
    this.#write("src/late.ts", this.#program());
    this.#write("src/index.ts", this.#program());
    for (const path of ["src/a/index.ts", "src/b/index.ts"]) this.#write(path, this.#module());
    for (const folder of ["node_modules/pkg", ...STORES]) this.#install(folder);
    this.#configure();
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.#random.pop()! % choices.length]!;
  }

  /** Makes one change, and names it. */
  change(): string {
    const changes: Record<string, () => unknown> = {
      nothing: () => undefined,
      edit: () => this.#write(this.pick(["src/index.ts", "src/late.ts"]), this.#program()),
      "edit an import": () => this.#write(this.pick(["src/a/index.ts", "src/b/index.ts"]), this.#module()),
      "edit in a package": () => this.#write(this.pick(INSTALLED), this.#module()),
      shadow: () => this.#write(this.pick(OPTIONAL), this.#module()),
      remove: () =>
        OPTIONAL.filter((path) => !path.endsWith("/index.ts")).forEach(
          (path) => this.pick([0, 1]) && this.#remove(path),
        ),
      "add or remove globals": () => {
        const path = this.pick([
          "src/globals.d.ts",
          "src/deep/er/globals.d.ts",
          "node_modules/@types/extra/index.d.ts",
        ]);
        if (existsSync(join(this.root, path))) this.#remove(path.replace(/\/index\.d\.ts$/, ""));
        else this.#write(path, `interface Extra { n${this.pick([1, 2, 3])}${this.pick(["?", "?", ""])}: 1 }`);
      },
      "link a package": () => this.#link("node_modules/pkg", this.pick(STORES)),
      "link a file": () => this.#link(this.pick(["src/b.ts", "node_modules/pkg/part.ts"]), "target.ts"),
      "change a link's target": () =>
        this.pick([0, 1]) ? this.#write("target.ts", this.#module()) : this.#remove("target.ts"),
      "install another version": () => this.#install(this.pick(["node_modules/pkg", ...STORES])),
      reinstall: () => {
        const [modules, old] = [join(this.root, "node_modules"), join(this.root, "old")];
        renameSync(modules, old);
        cpSync(old, modules, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
        this.#remove("old");
      },
      configure: () => this.#configure(),
    };
    const name = this.pick(Object.keys(changes));
    changes[name]!();
    return name;
  }

  /** All have the same size. */
  #module(): string {
    const type = this.pick(["string", ...Array<string>(12).fill("number")]);
    return `export declare const enum E { n = ${this.pick([1, 2, 3, 4, 5, 6, 7, 8, 9])} }\nexport type T = ${type};\n`;
  }

  #program(): string {
    const names = Object.keys(PLACES).filter(() => this.pick([0, 1, 1, 1]));
    const uses = names.map(
      (name, at) => `import * as m${at} from "${name}";\nexport const v${at}: m${at}.T = m${at}.E.n;\n`,
    );
    return `/// <reference path="../lib.d.ts" />\n${uses.join("")}declare global { interface Extra {} }\nexport const extra: Extra = {};\n`;
  }

  #install(folder: string): void {
    this.#remove(folder);
    const types = this.pick(["index.d.ts", "index.d.ts", "part/index.d.ts"]);
    this.#write(`${folder}/package.json`, JSON.stringify({ name: "pkg", version: "1.0.0", types }));
    this.#write(`${folder}/index.d.ts`, `export * from "./inner";`);
    for (const name of ["inner.d.ts", "part/index.d.ts"]) this.#write(`${folder}/${name}`, this.#module());
  }

  #configure(): void {
    const compilerOptions = { noLib: true, strict: this.pick([true, false]), removeComments: this.pick([true, false]) };
    this.#write("tsconfig.json", JSON.stringify({ compilerOptions, include: ["src/**/globals.d.ts"] }));
  }

  #write(name: string, text: string): void {
    const path = join(this.root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    if (name.includes("node_modules")) utimesSync(path, PACKED, PACKED);
  }

  #link(name: string, target: string): void {
    this.#remove(name);
    symlinkSync(join(this.root, target), join(this.root, name));
  }

  #remove(name: string): void {
    rmSync(join(this.root, name), { recursive: true, force: true });
  }
}
