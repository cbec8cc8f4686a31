import type { Drift } from "@purlin/automation";
import type { Terminal } from "../terminal.js";
import { changeLine } from "./changes.js";
import { oneLine } from "./values.js";

export function printDrift(terminal: Terminal, found: readonly Drift[]): void {
  for (const { urn, kind, properties } of found) {
    terminal.print(`  ${kind === "deleted" ? "is gone    " : "has changed"} ${oneLine(urn)}`);
    for (const { path, recorded, actual } of properties)
      terminal.print(changeLine({ path, before: recorded, after: actual }, terminal.paint));
  }
}
