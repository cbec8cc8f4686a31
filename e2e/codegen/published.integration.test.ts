import { join, resolve } from "node:path";
import { CORPUS, describeWithCorpus } from "../support/corpus.js";
import { FIXTURES, type Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { NODE_TOOLS, printed, sdkSandbox } from "./checkers.js";
import { PUBLISHED } from "./published.js";
import { compareTypeScript } from "./typescript-api.js";

// The corpus has the tagged schema of `tls`, and later ones of the others. This names a folder with all three tags'.
const SCHEMAS = resolve(process.env.PURLIN_TAGGED_SCHEMAS ?? join(CORPUS, "provider-schemas"));

async function gapsOf(list: (folder: string) => Promise<string>, published: string, ours: string): Promise<string[]> {
  const [wanted, given] = [(await list(published)).split("\n"), new Set((await list(ours)).split("\n"))];
  expect(wanted.length > 200 || wanted).toBe(true);
  return wanted.filter((line) => !given.has(line));
}

describeWithCorpus("SDKs beside the published ones", [SCHEMAS], () => {
  test.each(Object.entries(PUBLISHED))(
    "our SDKs of %s offer all that the published ones do",
    async (name, { version, goModule }) => {
      const box: Sandbox = sdkSandbox();
      await box.ok(["package", "gen-sdk", join(SCHEMAS, `${name}.json`), "--version", version]);
      const ours = (path: string): string => join(box.project, "sdk", path);

      const typescript = compareTypeScript(join(NODE_TOOLS, "@pulumi", name, "index.d.ts"), ours("nodejs/index.ts"));
      expect(typescript.compared).toBeGreaterThan(200);
      const python = await gapsOf(
        (folder) =>
          printed(
            box,
            ".",
            join(TOOLS, "python/bin/python"),
            join(FIXTURES, "codegen/list_api.py"),
            folder,
            `pulumi_${name}`,
          ),
        join(TOOLS, "codegen/python"),
        ours("python"),
      );
      const go = await gapsOf(
        (folder) => printed(box, ".", "go", "run", join(FIXTURES, "codegen/list-api/main.go"), folder),
        join(box.env.GOMODCACHE ?? "", `${goModule}@v${version}`, "go", name),
        ours(`go/${name}`),
      );
      expect({ typescript: typescript.gaps, python, go }).toEqual({ typescript: [], python: [], go: [] });
    },
  );
});
