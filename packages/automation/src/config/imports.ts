// The environments that a stack imports.
import { editDefinition, formatName, parseName } from "@purlin/environments";
import { type ExactJson, isExactObject, isList, PurlinError } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import { isSecure, type StackFile } from "@purlin/workspace";
import { createEnvironment, removeEnvironment } from "../environments/writing.js";
import { stackKey } from "../keys.js";
import type { Stack } from "../stack.js";
import { isServerUrl } from "../workspace.js";
import { type Config, plaintextsOf } from "./entries.js";
import { describeConfig, openConfig } from "./read.js";
import { changeFile } from "./write.js";

export interface ImportsOptions extends OptionsOf<"config env add"> {
  /** Gets the config that the change leads to. The change is saved only if this returns. */
  readonly confirm?: ((config: Config) => Promise<void>) | undefined;
}

export async function listStackEnvironments(stack: Stack): Promise<string[]> {
  return (await openConfig(stack)).imports();
}

/** One that the stack imports already stays where it is. */
export function addStackEnvironments(
  stack: Stack,
  names: readonly string[],
  options: ImportsOptions = {},
): Promise<void> {
  return changeFile(stack, (file) => {
    for (const name of names) if (indexOf(file, name) < 0) file.addImport(name);
    return review(stack, file, options);
  });
}

export function removeStackEnvironment(stack: Stack, name: string, options: ImportsOptions = {}): Promise<void> {
  return changeFile(stack, (file) => {
    const index = indexOf(file, name);
    if (index < 0) {
      throw new PurlinError("ENVIRONMENT_NOT_FOUND", `the stack does not import ${name}`, {
        hint: "`purlin config env ls` lists what it does.",
      });
    }
    file.removeImport(index);
    return review(stack, file, options);
  });
}

/** The program gets the same config afterwards. Returns the new environment's name. */
export async function moveConfigToEnvironment(
  stack: Stack,
  options: OptionsOf<"config env init"> & ImportsOptions = {},
): Promise<string> {
  const { workspace, backend, name: stackName } = stack;
  const name = options.env ?? `${stackName.project}/${stackName.stack}`;
  const isOnServer = isServerUrl(backend.info.url) && !options.local;
  const target = isOnServer ? formatName({ ...parseName(name), organization: stackName.organization }) : name;
  let isCreated = false;
  try {
    await changeFile(stack, async (file) => {
      const { environment } = file;
      if (isExactObject(environment) && environment.values !== undefined && !options.keepConfig)
        throw new PurlinError(
          "USAGE",
          "the stack's own `environment` has values, which would override the ones moved",
          {
            hint: "Pass --keep-config, and then remove the keys that you want moved.",
          },
        );
      const values = file.values();
      const plaintexts = await plaintextsOf(values.values(), () => stackKey(stack, file));
      // Without its namespace, a key of the project's own serves other projects too.
      const own = `${stackName.project}:`;
      const shared = [...values].map(
        ([key, value]) => [key.startsWith(own) ? key.slice(own.length) : key, value] as const,
      );
      const pulumiConfig = asDefinition(Object.fromEntries(shared), plaintexts);
      const definition = editDefinition({ name, text: "" }, ["values"], { pulumiConfig });
      const secretsProvider =
        !isOnServer && file.secretsProvider?.type === "cloud" ? file.secretsProviderUrl : undefined;
      await createEnvironment(workspace, target, { definition, local: options.local, secretsProvider });
      isCreated = true;
      for (const key of options.keepConfig ? [] : values.keys()) file.set({ key, path: [] }, undefined);
      file.addImport(name);
      await review(stack, file, options);
    });
  } catch (error) {
    if (isCreated) await removeEnvironment(workspace, target);
    throw error;
  }
  return name;
}

function indexOf(file: StackFile, name: string): number {
  const full = (text: string): string => (text.includes("/") ? text : `default/${text}`);
  return file.imports().findLastIndex((each) => full(each) === full(name));
}

/** It fails if the changed environment has errors. */
async function review(stack: Stack, file: StackFile, { showSecrets, confirm }: ImportsOptions): Promise<void> {
  const config = await describeConfig(stack, file, { showSecrets, open: false });
  await confirm?.(config);
}

/** In an environment, `$` starts a reference, and is doubled to stand for itself. */
function asDefinition(value: ExactJson, plaintexts: ReadonlyMap<string, string>): ExactJson {
  const escape = (text: string): string => text.replace(/\$(?=[${])/g, "$$$$");
  if (isSecure(value)) return { "fn::secret": plaintexts.get(value.secure) ?? "" };
  if (isList(value)) return value.map((item) => asDefinition(item, plaintexts));
  if (!isExactObject(value)) return typeof value === "string" ? escape(value) : value;
  const members = Object.entries(value).map(([key, member]) => {
    if (/^fn::/i.test(key))
      throw new PurlinError("CONFIG_INVALID", `an environment would take the key ${key} for a function`);
    return [escape(key), asDefinition(member, plaintexts)] as const;
  });
  return Object.fromEntries(members);
}
