import { readFileSync } from "node:fs";
import { NEXT_STEPS } from "../src/error-codes.js";

test("docs/troubleshooting.md has every code, with a cause and its next step", () => {
  const page = readFileSync(new URL("../../../docs/troubleshooting.md", import.meta.url), "utf8");
  const rows = [...page.matchAll(/^\| `([A-Z_]+)` +\| \S.*? \| (.*?) +\|$/gm)].map(([, code, next]) => [
    code,
    next?.replaceAll("\\", ""),
  ]);
  expect(Object.fromEntries(rows)).toEqual(NEXT_STEPS);
});
