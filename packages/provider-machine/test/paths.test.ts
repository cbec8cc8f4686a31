import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { directory, file } from "../src/types/paths.js";

const cwd = mkdtempSync(join(tmpdir(), "purlin-machine-"));
afterAll(() => rmSync(cwd, { recursive: true }));
const machine = { cwd, env: {}, signal: new AbortController().signal };
const modeOf = (path: string) => statSync(join(cwd, path)).mode & 0o777;

test("a file is created, read, updated and deleted", async () => {
  const { id, state } = await file.create({ path: "new/a", content: "abc", mode: "0666" }, machine);
  // The digest is the example of FIPS 180-2.
  expect(state.sha256).toBe("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  expect(await file.read(id, undefined, machine)).toEqual(state);
  const updated = await file.update!(id, state, { path: id, content: "b", mode: "0200" }, machine);
  expect(modeOf(id)).toBe(0o200);
  await file.delete(id, updated, machine);
  expect(await file.read(id, updated, machine)).toBeUndefined();
  await file.delete(id, updated, machine);
});

test("a file that has since got other content is deleted only after a refresh", async () => {
  const { id, state } = await file.create({ path: "b", content: "ours", mode: "0644" }, machine);
  writeFileSync(join(cwd, id), "mine");
  await expect(file.delete(id, state, machine)).rejects.toThrow("run `purlin refresh` first");
  expect(readFileSync(join(cwd, id), "utf8")).toBe("mine");
  await file.delete(id, (await file.read(id, state, machine))!, machine);
  expect(existsSync(join(cwd, id))).toBe(false);
});

test("a directory is not taken over, and is deleted only when it is empty", async () => {
  const { id, state } = await directory.create({ path: "c", mode: "0700" }, machine);
  await expect(directory.create(state, machine)).rejects.toThrow("exists already");
  await directory.update!(id, state, { path: id, mode: "0750" }, machine);
  expect(await directory.read(id, state, machine)).toEqual({ path: "c", mode: "0750" });
  writeFileSync(join(cwd, "c/mine"), "");
  await expect(directory.delete(id, state, machine)).rejects.toMatchObject({ code: "ENOTEMPTY" });
  rmSync(join(cwd, "c/mine"));
  await directory.delete(id, state, machine);
  expect(await directory.read(id, state, machine)).toBeUndefined();
});
