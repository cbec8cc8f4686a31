import { evaluate, toJson, toPlain } from "@purlin/environments";
import { ciIdentityToken, cloudProviders, localProviders, stacksProvider, type Surroundings } from "../src/index.js";

type Extras = Partial<Surroundings> & { cwd?: string; read?: Parameters<typeof stacksProvider>[1] };

/** Opens a document with these values, as the file `shop/dev.yaml` under `cwd`. */
export async function open(values: object, env: Record<string, string>, { cwd = "/", read, ...extras }: Extras = {}) {
  const surroundings = { env, usesAmbientCredentials: true, identityToken: ciIdentityToken, ...extras };
  const providers = {
    ...cloudProviders(surroundings),
    ...localProviders(surroundings, cwd),
    ...stacksProvider(surroundings, read),
  };
  const root = { name: "shop/dev", file: "shop/dev.yaml", text: JSON.stringify({ values }) };
  const { value, diagnostics } = await evaluate(root, { providers, context: {} } as never, { mode: "open" });
  const json = (showSecrets: boolean) => JSON.parse(toJson(toPlain(value, showSecrets)));
  return {
    shown: json(true),
    masked: json(false),
    problems: diagnostics.map(({ summary, detail }) => `${summary} -> ${detail}`),
  };
}

export const call = (provider: string, inputs: unknown) => ({ [`fn::open::${provider}`]: inputs });
