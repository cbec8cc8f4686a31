// The CLI in a real pseudo-terminal, whose output a terminal emulator draws.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import xterm from "@xterm/headless";
import { type Env, eventually, FIXTURES, type Sandbox } from "./sandbox.js";

// Not a version manager's shim, which needs the user's own home.
export const PYTHON: string = execFileSync(
  "python3",
  ["-c", "import os, sys; print(os.path.realpath(sys.executable))"],
  { encoding: "utf8" },
).trim();

export interface Session {
  /** All that was written, with its control characters. */
  raw(): string;
  /** With what has scrolled away. A line that has wrapped counts as several. */
  lines(): string[];
  until(pattern: RegExp): Promise<void>;
  type(text: string): void;
  resize(columns: number, rows: number): void;
  readonly exited: Promise<number | null>;
}

export function inTerminal(box: Sandbox, command: string, env: Env = {}): Session {
  const screen = new xterm.Terminal({ cols: 80, rows: 24, scrollback: 20_000, allowProposedApi: true });
  const child = spawn(PYTHON, [join(FIXTURES, "in-terminal.py"), "80", "24", box.tool, ...command.split(" ")], {
    cwd: box.project,
    env: { ...box.env, TERM: "xterm-256color", ...env },
  });
  let raw = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => ((raw += text), screen.write(text)));
  const lines = (): string[] => {
    const { active } = screen.buffer;
    const all = Array.from(
      { length: active.length },
      (_, index) => active.getLine(index)?.translateToString(true) ?? "",
    );
    return all.slice(0, all.findLastIndex(Boolean) + 1);
  };
  return {
    raw: () => raw,
    lines,
    until: (pattern) =>
      eventually(() => pattern.test(lines().join("\n")), `the screen has ${pattern}`).catch((error: Error) => {
        child.stdin.end();
        throw new Error(`${error.message}:\n${lines().join("\n")}`);
      }),
    type: (text) => void child.stdin.write(text),
    resize: (columns, rows) => (screen.resize(columns, rows), void child.stdin.write(`resize ${columns} ${rows}`)),
    exited: once(child, "close").then(
      ([code]) => new Promise((resolve) => screen.write("", () => resolve(code as number | null))),
    ),
  };
}
