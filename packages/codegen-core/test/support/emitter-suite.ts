// The tests that every emitter has to pass.
import { posix } from "node:path";
import type { emitterComponent } from "../../src/index.js";
import { startEmitter } from "./emitter.js";
import { SHOP } from "./fixtures.js";

export function emitterSuite(component: ReturnType<typeof emitterComponent>): void {
  test("the files do not depend on the order of the schema's keys", async () => {
    const emitter = await startEmitter(component);
    const reversed = JSON.parse(JSON.stringify(SHOP), (_, value) =>
      typeof value === "object" && !Array.isArray(value) ? Object.fromEntries(Object.entries(value).reverse()) : value,
    );
    expect(Object.entries(await emitter.sdk(reversed))).toEqual(Object.entries(await emitter.sdk(SHOP)));
  });

  test("no token or option leads out of the output folder", async () => {
    const up = "../../../../escaped";
    const renamed = { moduleToPackage: { a: up }, moduleNameOverrides: { a: up }, packageName: up };
    const go = { ...renamed, importBasePath: up, internalModuleName: up };
    const resources = { "p:a:A": {}, [`p:a/${up}:B`]: {}, [`p:index:${up}`]: {}, "p:/etc:C": {} };
    const emitter = await startEmitter(component);
    const files = await emitter.sdk({ name: "p", language: { nodejs: renamed, python: renamed, go }, resources });
    const paths = Object.keys(files);
    expect(paths.length).toBeGreaterThan(5);
    expect(paths.filter((path) => !posix.resolve("/out", path).startsWith("/out/"))).toEqual([]);
  });

  test("paths differ in more than case, and no name is too long for a file system", async () => {
    const long = "L".repeat(300);
    const names = ["Thing", "thing", "THING", "Index", `${long}a`, `${long}b`];
    const resources = Object.fromEntries(names.flatMap((name) => [`p:m:${name}`, `p:${name}:A`].map((it) => [it, {}])));
    const paths = Object.keys(await (await startEmitter(component)).sdk({ name: "p", resources }));
    expect(new Set(paths.map((path) => path.toLowerCase())).size).toBe(paths.length);
    expect(paths.flatMap((path) => path.split("/")).filter((part) => part.length > 255)).toEqual([]);
  });
}

/** For an emitter that also writes programs. */
export function programEmitterSuite(component: ReturnType<typeof emitterComponent>): void {
  test("long texts, descriptions and calls are spread over lines", async () => {
    const text = "a few words, ".repeat(100);
    const sum = Array.from({ length: 60 }, () => "[name]").join(", ");
    const sources = {
      "main.pp": `config "name" "string" {
        description = "${text}"
      }
      output "literal" { value = "${text}" }
      output "template" { value = "${text}\${name}${text}" }
      output "call" { value = concat(${sum}) }\n`,
    };
    const { files, problems } = await (await startEmitter(component)).program({ sources });
    expect(problems).toEqual([]);
    const lines = Object.values(files).flatMap((file) => file.split("\n"));
    expect(lines.filter((line) => line.length > 130 || /[^\P{Cc}\t]/u.test(line))).toEqual([]);
    expect(lines.join("").match(/few/g)).toHaveLength(400);
  });

  test("a helper that several components use is defined once", async () => {
    const use = 'output "item" { value = element(["a"], 3) }\n';
    const sources = { "main.pp": `${use}component "a" "./a" {}\n`, "a/main.pp": use };
    const { files } = await (await startEmitter(component)).program({ sources });
    const defining = Object.keys(files).filter((path) => /(function|def|func) element\b/.test(files[path] ?? ""));
    expect(defining).toEqual([expect.stringContaining("helpers")]);
  });

  test("components with similar folder names each get a file of their own", async () => {
    const folders = ["a/net", "b/net", "net-component", "myNet", "my_net", "new-net", "index", "main", "helpers"];
    const sources = {
      "main.pp": folders.map((folder, at) => `component "c${at}" "./${folder}" {}\n`).join(""),
      ...Object.fromEntries(folders.map((folder) => [`${folder}/main.pp`, ""])),
    };
    const { files, problems } = await (await startEmitter(component)).program({ sources });
    expect(problems).toEqual([]);
    expect(new Set(Object.keys(files).map((path) => path.toLowerCase())).size).toBe(folders.length + 1);
  });
}
