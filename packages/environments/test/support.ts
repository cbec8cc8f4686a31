import { PurlinError } from "@purlin/model";
import { evaluate, type EvaluateOptions, type Host, overriding, placeOf, toJson, toPlain } from "../src/index.js";

export const reverse = async (bytes: Buffer | string) => Buffer.from(bytes).reverse();
export const decrypt = async (bytes: Buffer) => (await reverse(bytes)).toString();

/** Evaluates `text` as the file `root.yaml`. The other documents are in the project `default`. */
export async function run(
  text: string,
  others: Record<string, string> = {},
  { overrides = {}, ...settings }: Partial<Host & EvaluateOptions> & { overrides?: Record<string, string> } = {},
) {
  const host = {
    resolve: overriding(overrides),
    async load(name: string) {
      const other = others[name.replace("default/", "")];
      if (other === undefined) throw new PurlinError("ENVIRONMENT_NOT_FOUND", `${name} does not exist`);
      return { name, text: other, decrypt };
    },
    providers: { echo: { inputs: true, outputs: true, open: async ({ inputs }) => inputs } },
    context: { stack: { name: "dev" } },
    ...settings,
  };
  const root = { name: "default/root", file: "root.yaml", text, decrypt };
  const evaluation = await evaluate(root, host, { mode: "open", ...settings });
  const json = (showSecrets: boolean) => evaluation.value && JSON.parse(toJson(toPlain(evaluation.value, showSecrets)));
  const problems = evaluation.diagnostics.map(({ range, summary }) => `${placeOf(range)} ${summary}`);
  return { ...evaluation, shown: json(true), masked: json(false), problems };
}

/** Evaluates one expression, in flow style, beside a few other values. */
export async function valueOf(expression: string) {
  const others = "  n: 3\n  list: [a, b]\n  map: {k: v}\n  hush: {fn::secret: s3cr3t}\n";
  const { shown, masked, problems } = await run(`values:\n  it: ${expression}\n${others}`);
  return { shown: shown?.it, masked: masked?.it, problems };
}
