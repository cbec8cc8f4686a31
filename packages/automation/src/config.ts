import { getAtPath, type Json, MASKED_SECRET, PurlinError } from "@purlin/model";
import { mapSecure, parseConfigKey, resolveConfig, type ResolvedValue, type StackFile } from "@purlin/workspace";
import { stackKey } from "./keys.js";
import { describeStack, loadStackFile, type Stack } from "./stacks.js";

/** As `pulumi config --json` has it. A secret that is not shown has no value. */
export interface ConfigEntry {
  readonly value?: string;
  readonly objectValue?: Json;
  readonly secret: boolean;
}

export interface SetConfigOptions {
  readonly secret?: boolean | undefined;
  /** The key goes on into the value, as in `a.b[0]`. There, `true`, `false` and whole numbers get their type. */
  readonly path?: boolean | undefined;
}

export function ciphertextsIn(values: Iterable<Json>): string[] {
  const found: string[] = [];
  for (const value of values) mapSecure(value, (ciphertext) => found.push(ciphertext));
  return found;
}

export async function decryptConfig(
  stack: Stack,
  file: StackFile,
  config: ReadonlyMap<string, ResolvedValue>,
): Promise<Record<string, ConfigEntry>> {
  const ciphertexts = ciphertextsIn([...config.values()].map(({ value }) => value));
  const plaintexts = ciphertexts.length > 0 ? await (await stackKey(stack, file)).decrypt(ciphertexts) : [];
  const plain = new Map(ciphertexts.map((ciphertext, index) => [ciphertext, plaintexts[index] ?? MASKED_SECRET]));
  return Object.fromEntries(
    [...config].map(([key, { value, secret }]) => [
      key,
      entryOf(
        mapSecure(value, (text) => plain.get(text) ?? null),
        secret,
      ),
    ]),
  );
}

function entryOf(value: Json, secret: boolean): ConfigEntry {
  return typeof value === "object"
    ? { value: JSON.stringify(value), objectValue: value, secret }
    : { value: String(value), secret };
}

async function loadConfig(stack: Stack): Promise<{ file: StackFile; config: Map<string, ResolvedValue> }> {
  await describeStack(stack);
  const file = await loadStackFile(stack);
  return { file, config: resolveConfig(stack.workspace.requireProject(), file, false) };
}

export async function listConfig(
  stack: Stack,
  options: { showSecrets?: boolean | undefined } = {},
): Promise<Record<string, ConfigEntry>> {
  const { file, config } = await loadConfig(stack);
  if (options.showSecrets) return decryptConfig(stack, file, config);
  return Object.fromEntries(
    [...config].map(([key, { value, secret }]) => [key, secret ? { secret } : entryOf(value, secret)]),
  );
}

export async function getConfig(
  stack: Stack,
  text: string,
  options: { path?: boolean | undefined } = {},
): Promise<ConfigEntry> {
  const { file, config } = await loadConfig(stack);
  const { key, path } = parseConfigKey(text, stack.name.project, options.path);
  const whole = config.get(key)?.value;
  const value = whole === undefined ? undefined : (getAtPath(whole, path) as Json | undefined);
  const found = value === undefined ? undefined : { value, secret: ciphertextsIn([value]).length > 0 };
  const entry = found && (await decryptConfig(stack, file, new Map([[key, found]])))[key];
  if (entry) return entry;
  throw new PurlinError(
    "CONFIG_KEY_NOT_FOUND",
    `configuration key '${text}' not found for stack '${stack.name.stack}'`,
    { hint: "`purlin config` lists the keys." },
  );
}

export async function setConfig(
  stack: Stack,
  text: string,
  value: string,
  options: SetConfigOptions = {},
): Promise<void> {
  const { file } = await loadConfig(stack);
  const key = parseConfigKey(text, stack.name.project, options.path);
  const [secure] = options.secret ? await (await stackKey(stack, file)).encrypt([value]) : [];
  const isTyped = key.path.length > 0 && /^(true|false|0|-?[1-9]\d{0,14})$/.test(value);
  file.set(key, secure ? { secure } : isTyped ? (JSON.parse(value) as Json) : value);
  await file.save();
}

export async function removeConfig(
  stack: Stack,
  text: string,
  options: { path?: boolean | undefined } = {},
): Promise<void> {
  const { file } = await loadConfig(stack);
  file.set(parseConfigKey(text, stack.name.project, options.path), undefined);
  await file.save();
}
