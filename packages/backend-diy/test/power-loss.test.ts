// A disk that loses power keeps only what was synced: a file's content, and a folder's list of names.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import * as real from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { jest } from "@jest/globals";

const contents = new Map<number, Buffer>();
const folders = new Map<string, [name: string, content: Buffer | "folder"][]>();

function noteSync(path: string): void {
  if (!statSync(path).isDirectory()) return void contents.set(statSync(path).ino, readFileSync(path));
  const entries = readdirSync(path, { withFileTypes: true });
  folders.set(
    path,
    entries.map((entry) => [
      entry.name,
      entry.isDirectory() ? "folder" : (contents.get(statSync(join(path, entry.name)).ino) ?? Buffer.alloc(0)),
    ]),
  );
}

function copyWhatSurvives(from: string, to: string): void {
  mkdirSync(to);
  for (const [name, content] of folders.get(from) ?? []) {
    if (content === "folder") copyWhatSurvives(join(from, name), join(to, name));
    else writeFileSync(join(to, name), content);
  }
}

const paths = new Map<number, string>();
jest.unstable_mockModule("node:fs", () => ({
  ...real,
  open(path: string, flags: string, done: (error: Error | null, descriptor: number) => void) {
    real.open(path, flags, (error, descriptor) => {
      if (!error) paths.set(descriptor, path);
      if (!error && flags === "wx") contents.delete(statSync(path).ino);
      done(error, descriptor);
    });
  },
  fsync(descriptor: number, done: () => void) {
    noteSync(paths.get(descriptor)!);
    done();
  },
}));
const { openStore } = await import("../src/stores/open.js");
const { createStack, renameStack } = await import("../src/stacks.js");
const { createThings, expireLocks, intercepted, namesIn, stackOn } = await import("./support/harness.js");

const root = mkdtempSync(join(tmpdir(), "purlin-power-"));
afterAll(() => rmSync(root, { recursive: true }));
const open = (name: string) => openStore({ url: `file://${root}/${name}`, env: {}, cwd: root });

test("whenever the power goes, every object is in the state or in doubt, and what was recorded stays", async () => {
  const store = await open("live");
  await createStack(stackOn(store, "p", "a"), {});
  const [created, recorded]: string[][] = [[], []];
  const moments: string[][][] = [];
  const cutPower = () =>
    copyWhatSurvives(join(root, "live"), join(root, `image${moments.push([[...created!], [...recorded!]]) - 1}`));
  const watched = intercepted(store, cutPower);
  for (const ids of [["x", "y"], ["z"]])
    await createThings(
      stackOn(watched, "p", "a"),
      ids,
      (id) => created!.push(id),
      (id) => recorded!.push(id),
    );
  await renameStack(stackOn(watched, "p", "a"), stackOn(watched, "p", "b"), "rename");
  cutPower();

  expect(moments.length).toBeGreaterThan(100);
  for (const [index, [made, known]] of moments.entries()) {
    const image = await open(`image${index}`);
    const locations = [stackOn(image, "p", "a"), stackOn(image, "p", "b")];
    await expireLocks(...locations);
    const existing = [];
    for (const location of locations) if (await namesIn(location)) existing.push(location);
    expect(existing).toHaveLength(1);
    await createThings(existing[0]!, []);
    const names = (await namesIn(existing[0]!))!;
    expect(names).toEqual(expect.arrayContaining(known!));
    expect(names.map((name) => name.replace("?", ""))).toEqual(expect.arrayContaining(made!));
  }
});
