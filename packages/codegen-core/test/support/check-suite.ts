// The tests of an emitter that can check a program without the language's SDK.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { emitterComponent } from "../../src/index.js";
import { type Files, startEmitter } from "./emitter.js";

const SOURCES = {
  "main.pp": `// Comments and long lines move the code away from the line of its source.
first = [${'"a long item", '.repeat(30)}]

second = element(first, 40)
third = 3
`,
};

/** `others` are written beside the program. */
export function checkSuite(component: ReturnType<typeof emitterComponent>, main: string, others: Files = {}): void {
  test("a program compiles, and an error in it points at the PCL that its code came from", async () => {
    const emitter = await startEmitter(component);
    const targetDirectory = mkdtempSync(join(tmpdir(), "purlin-check-"));
    try {
      const request = { sources: SOURCES, project: '{"name":"p"}', targetDirectory };
      const files = { ...(await emitter.program(request)).files, ...others };
      for (const [path, text] of Object.entries(files)) writeFileSync(join(targetDirectory, path), text);
      expect((await emitter.check(request)).diagnostics).toEqual([]);

      const lines = (files[main] ?? "").replace("(first, 40)", "(absent, 40)").split("\n");
      writeFileSync(join(targetDirectory, main), lines.join("\n"));
      const line = lines.findIndex((each) => each.includes("absent")) + 1;
      expect((await emitter.check(request)).diagnostics).toMatchObject([
        {
          summary: expect.stringMatching(`absent.*\\(${main}:${line}\\)$`),
          subject: { filename: "main.pp", start: { line: 4n } },
        },
      ]);
    } finally {
      rmSync(targetDirectory, { recursive: true, force: true });
    }
  });
}
