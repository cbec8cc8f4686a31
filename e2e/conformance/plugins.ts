// The suite wants a folder for each policy pack and provider. A language has one program for each of the two kinds,
// which goes by the name of the folder that it finds itself in.
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { PackageSpec } from "@purlin/schema";
import { type LanguageName, LANGUAGES } from "./languages.js";

const POLICY_PACKS: Readonly<Record<string, string>> = {
  "analyze-stack": "1.0.0",
  dryrun: "1.0.0",
  info: "1.0.0",
  invalid: "1.0.0",
  "resource-metadata": "1.0.0",
  simple: "1.0.0",
  unknowns: "1.0.0",
  config: "2.0.0",
  "stack-config": "2.0.0",
  "stack-tags": "2.0.0",
  "config-schema": "3.0.0",
  "enforcement-config": "3.0.0",
  remediate: "3.0.0",
};
const VALUE = { value: { type: "boolean" } };
const INFO = { organization: { type: "string" }, project: { type: "string" }, stack: { type: "string" } };
const PROVIDERS = [
  schemaOf("builtin-info-component", "37.0.0", "BuiltinInfo", {}, INFO),
  schemaOf("conformance-component", "22.0.0", "Simple", VALUE, VALUE),
  schemaOf("nested-failure", "63.0.0", "Wrapper", {}, {}),
];

function schemaOf(name: string, version: string, component: string, inputs: object, outputs: object): PackageSpec {
  const resource = {
    isComponent: true,
    inputProperties: inputs,
    requiredInputs: Object.keys(inputs),
    type: "object",
    properties: outputs,
    required: Object.keys(outputs),
  };
  return { name, version, resources: { [`${name}:index:${component}`]: resource } } as PackageSpec;
}

export function layOutPlugins(
  language: LanguageName,
  root: string,
): { policyPackDirectory: string; providersDirectory: string } {
  function layOut(kind: string, name: string, file: string, rest = ""): void {
    const source = fileURLToPath(new URL(`fixtures/${language}/${kind}`, import.meta.url));
    if (!existsSync(source)) return;
    cpSync(source, join(root, kind, name), { recursive: true });
    writeFileSync(join(root, kind, name, file), `runtime: ${LANGUAGES[language].runtime}\n${rest}`);
  }
  for (const [name, version] of Object.entries(POLICY_PACKS))
    layOut("policy", name, "PulumiPolicy.yaml", `version: ${version}\n`);
  for (const schema of PROVIDERS) {
    layOut("provider", schema.name, "PulumiPlugin.yaml");
    const folder = join(root, "provider", schema.name);
    if (existsSync(folder)) writeFileSync(join(folder, "schema.json"), JSON.stringify(schema));
  }
  return { policyPackDirectory: join(root, "policy"), providersDirectory: join(root, "provider") };
}
