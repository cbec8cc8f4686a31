import { fstatSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { setTimeout } from "node:timers/promises";
import { findExecutable, lineSplitter, runTool, startProcess, type ToolSpec, tryTool } from "../src/index.js";

const root = mkdtempSync(join(tmpdir(), "purlin-plugin-kit-"));
afterAll(() => rmSync(root, { recursive: true }));

const shell = (script: string, rest: Partial<ToolSpec> = {}): ToolSpec => ({
  label: "the shell",
  command: "/bin/sh",
  args: ["-c", script],
  cwd: root,
  env: { PATH: process.env.PATH! },
  ...rest,
});

test("a tool gets only the environment that it is given, and its output comes back", async () => {
  expect(await runTool(shell('echo "$A$HOME"', { env: { A: "$(false)" } }))).toBe("$(false)\n");
  expect(await tryTool(shell("printf out; echo err >&2; exit 3"))).toEqual({
    code: 3,
    signal: null,
    stdout: "out\n",
    stderr: "err\n",
  });
});

test("output is not read while its sink is behind, and none is lost when the process ends meanwhile", async () => {
  const lines: string[] = [];
  let [held, catchUp] = [Promise.resolve(), () => {}];
  const hold = () => (held = new Promise((resolve) => (catchUp = resolve)));
  const output = Object.assign((_: string, line: string) => void lines.push(line), { whenReady: () => held });
  hold();
  const flood = await startProcess({ ...shell("seq 200000"), output });
  while (lines.length === 0) await setTimeout(10);
  await setTimeout(100);
  expect([flood.child.exitCode, lines.length < 100_000]).toEqual([null, true]);
  catchUp();
  await flood.exited;
  expect(lines.splice(0).length).toBe(200_000);

  hold();
  await (
    await startProcess({ ...shell("echo a; sleep 0.1; echo b; sleep 0.1; echo c"), output })
  ).exited;
  expect(lines).toEqual(["a\n", "b\n", "c\n"]);
});

test("a tool that fails is quoted, unless its output was already shown", async () => {
  await expect(runTool(shell("echo why >&2; exit 2"), { hint: "Mend it." })).rejects.toMatchObject({
    code: "TOOL_FAILED",
    message: "the shell exited with code 2\nwhy",
    hint: "Mend it.",
  });
  await expect(runTool(shell("echo why; kill -TERM $$", { output: () => undefined }))).rejects.toThrow(
    /^the shell was killed by SIGTERM$/,
  );
});

test("a process can open /dev/stdout and /dev/stderr, and all that it writes arrives in order", async () => {
  const script = `echo 1; echo 2 > /dev/stdout; seq 3 50000 >> /dev/fd/1; echo 50001
    echo a >&2; sh -c 'echo b > /dev/stderr'; printf c >&2`;
  const stdout = Array.from({ length: 50001 }, (_, index) => `${index + 1}\n`).join("");
  // More at once than one batch of pipes serves.
  for (const result of await Promise.all(Array.from({ length: 10 }, () => tryTool(shell(script)))))
    expect(result).toEqual({ code: 0, signal: null, stdout, stderr: "a\nb\nc\n" });
});

test("a grandchild that keeps the output open does not keep the tool running", async () => {
  const { stdout } = await tryTool(shell("sleep 600 & echo $!"));
  expect(process.kill(Number(stdout))).toBe(true);
});

function isOpenPipe(descriptor: number): boolean {
  try {
    return fstatSync(descriptor).isFIFO();
  } catch {
    return false;
  }
}

test("no pipe stays open after a run or a failure to start", async () => {
  const countOpen = () => Array.from({ length: 1024 }, (_, descriptor) => descriptor).filter(isOpenPipe).length;
  // Each round takes a whole batch of pipes.
  const round = () =>
    Promise.allSettled(
      [{}, {}, { command: "/no/such/command" }, { env: { KEY: "\0" } }]
        .flatMap((change) => [change, change])
        .map((change) => tryTool(shell("true", change))),
    );
  await round();
  const before = countOpen();
  await round();
  while (countOpen() > before) await setTimeout(10);
  expect(countOpen()).toBeLessThanOrEqual(before);
});

test("a tool can be cancelled", async () => {
  const cancellation = new AbortController();
  const spec = shell("echo started; exec sleep 600", {
    signal: cancellation.signal,
    output: () => cancellation.abort(),
  });
  await expect(tryTool(spec)).rejects.toMatchObject({ code: "CANCELLED" });
});

test("a process that ignores the interrupt is killed", async () => {
  let onReady!: () => void;
  const ready = new Promise<void>((resolve) => (onReady = resolve));
  const running = await startProcess({ ...shell("trap '' INT; echo ready; sleep 600"), output: () => onReady() });
  await ready;
  await running.stop(10);
  expect(await running.exited).toEqual({ code: null, signal: "SIGKILL" });
});

test.each<[Partial<ToolSpec>, RegExp]>([
  [{ command: "/no/such/command" }, /or the interpreter that it names, does not exist$/],
  [{ command: root }, /is not executable$/],
  [{ env: { BIG: "x".repeat(3_000_000) } }, /variable BIG is over 128 KiB$/],
  [{ env: { KEY: "secret\0" } }, /^could not start the shell: an argument or variable holds a NUL byte$/],
])("a process that cannot start is explained (%#)", (change, message) =>
  expect(tryTool(shell("true", change))).rejects.toThrow(message),
);

test("lines are whole across chunks, and an endless one is passed on in pieces", () => {
  const lines: string[] = [];
  const splitter = lineSplitter((line) => lines.push(line));
  for (const byte of Buffer.from("é\n\nb")) splitter.write(Uint8Array.of(byte));
  splitter.end();
  expect(lines.splice(0)).toEqual(["é\n", "\n", "b\n"]);
  splitter.write(Buffer.alloc(2 ** 20, "x"));
  expect(lines.map(({ length }) => length)).toEqual([2 ** 20 + 1]);
});

test("an executable is found in the first absolute folder of PATH that has one", async () => {
  for (const folder of ["plain", "folder/tool", "first", "second"]) mkdirSync(join(root, folder), { recursive: true });
  writeFileSync(join(root, "plain/tool"), "");
  for (const folder of ["first", "second"]) writeFileSync(join(root, folder, "tool"), "", { mode: 0o755 });
  const fromHere = relative(".", join(root, "second"));
  const PATH = [fromHere, ...["plain", "folder", "first", "second"].map((folder) => join(root, folder))].join(":");
  expect(await findExecutable("tool", { PATH })).toBe(join(root, "first/tool"));
  expect(await findExecutable("tool", { PATH: fromHere })).toBeUndefined();
  expect(await findExecutable(join(fromHere, "tool"), {})).toBeUndefined();
  expect(await findExecutable("sh", {})).toBeUndefined();
});
