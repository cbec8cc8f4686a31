// The public test cases of Pulumi ESC's evaluator. Their values are compared whole, and their diagnostics by place.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parsePropertyPath, PurlinError } from "@purlin/model";
import { CORPUS, describeWithCorpus } from "../../../e2e/support/corpus.js";
import { evaluate, type EvaluateOptions, parseJson, toJson, toPlain } from "../src/index.js";
import { PROVIDERS, ROTATORS } from "./corpus-providers.js";

const FOLDER = join(CORPUS, "esc");

/** Lines where ESC gives an unknown value in silence, and Purlin an error. */
const STRICTER: Record<string, number[]> = { "inline-reference": [4, 5], "schema-error": [3] };

const decrypt = async (bytes: Buffer) => Buffer.from(bytes.map((byte) => byte + 128)).toString();

function hostOf(name: string) {
  return {
    resolve: (written: string) => written,
    async load(imported: string) {
      const path = join(FOLDER, name, `${imported}.yaml`);
      if (!existsSync(path)) throw new PurlinError("ENVIRONMENT_NOT_FOUND", `${imported} does not exist`);
      return { name: imported, text: readFileSync(path, "utf8"), decrypt };
    },
    providers: PROVIDERS,
    rotators: ROTATORS,
    context: { pulumi: { user: { id: "USER_123" } } },
  };
}

describeWithCorpus("ESC's cases", ["esc"], () => {
  const names = readdirSync(FOLDER);
  test("all are here", () => expect(names).toHaveLength(55));

  test.each(names)("%s", async (name) => {
    const read = (file: string) => readFileSync(join(FOLDER, name, file), "utf8");
    const overrides = existsSync(join(FOLDER, name, "overrides.json")) ? JSON.parse(read("overrides.json")) : {};
    const expected = JSON.parse(read("expected.json"));
    const exact = parseJson(read("expected.json"))!;
    const root = { name: overrides.rootEnvironment ?? name, text: read("env.yaml"), decrypt };

    async function compare(options: EvaluateOptions, diagnosticsKey: string, values: Record<string, boolean>) {
      const { value, diagnostics } = await evaluate(root, hostOf(name), options);
      for (const [key, showSecrets] of Object.entries(values))
        expect([key, toJson(value ? toPlain(value, showSecrets) : {}, " ")]).toEqual([
          key,
          toJson(exact[key] ?? {}, " "),
        ]);
      const ours = diagnostics
        .map(({ range }) => ({ file: range!.environment, ...range!.begin }))
        .filter(({ line }) => !STRICTER[name]?.includes(line));
      const theirs = [...(expected.loadDiags ?? []), ...(expected[diagnosticsKey] ?? [])].map(({ Subject: at }) =>
        // ESC gives no place for broken YAML.
        at ? { file: at.Filename, line: at.Start.Line, column: at.Start.Column } : ours[0],
      );
      // ESC goes on in a broken reference, and reports what follows from the first error too.
      const places = (all) => [...new Set(all.map(({ file, line, column }) => `${file}:${line}:${column}`))];
      const lines = (all) => new Set(all.map(({ file, line }) => `${file}:${line}`));
      expect([options.mode, lines(ours)]).toEqual([options.mode, lines(theirs)]);
      expect(places(theirs)).toEqual(expect.arrayContaining(places(ours)));
    }

    await compare({ mode: "check", showSecrets: overrides.showSecrets }, "checkDiags", { checkJson: false });
    await compare({ mode: "open" }, "evalDiags", { evalJsonRedacted: false, evalJSONRevealed: true });
    const rotatePaths = overrides.rotatePaths?.map((path: string) => parsePropertyPath(path));
    if (overrides.rotate) await compare({ mode: "rotate", rotatePaths }, "rotateDiags", { rotateJson: false });
  });
});
