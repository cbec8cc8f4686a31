import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const HIDDEN = "[hidden]";
const SHORTEST_VALUE = 4;

/** Hides quoted text, arguments and the values of variables in a message, since any of them may be a secret. */
export function withoutValues(message: string): string {
  const given = [...process.argv.slice(2).flatMap((word) => word.split("=")), ...Object.values(process.env)];
  const values = given.filter((value = "") => value.length >= SHORTEST_VALUE && !value.startsWith("--")) as string[];
  const unquoted = message.replace(/"(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`/g, HIDDEN);
  return values.sort((a, b) => b.length - a.length).reduce((text, value) => text.replaceAll(value, HIDDEN), unquoted);
}

/** Writes a bug report. Returns its path, or undefined if it cannot be written. */
export function writeFaultReport(stack: string, command: string, version: string): string | undefined {
  const lines = stack.split("\n");
  const isFrame = (line: string): boolean => /^ {4}at .*(:\d+:\d+\)?|\(<anonymous>\))$/.test(line);
  const report = [
    `Purlin ${version} on Node ${process.version}, ${process.platform} ${process.arch}`,
    `Command: ${[command, ...process.argv.slice(2).flatMap((word) => /^--[a-z-]+/.exec(word) ?? [])].join(" ")}`,
    `Variables that are set: ${Object.keys(process.env)
      .filter((name) => /^(PULUMI|PURLIN)_/.test(name))
      .join(" ")}`,
    withoutValues(lines.filter((line) => !isFrame(line)).join("\n")),
    ...lines.filter(isFrame),
  ];
  try {
    const path = join(mkdtempSync(join(tmpdir(), "purlin-fault-")), "report.txt");
    writeFileSync(path, `${report.join("\n")}\n`, { mode: 0o600 });
    return path;
  } catch {
    return undefined;
  }
}
