// What the `environment:` of a stack file gives the stack.
import { createHash } from "node:crypto";
import {
  ANONYMOUS,
  assertNoErrors,
  Decimal,
  type Diagnostic,
  extractDocument,
  isMap,
  isSequence,
  membersOf,
  overriding,
  parseDocument,
  parseName,
  secretTextsIn,
  toJson,
  toPlain,
  UNKNOWN,
  type Value,
} from "@purlin/environments";
import { type ExactJson, exactNumber, PurlinError } from "@purlin/model";
import { asConfigValue, isSecure, normalizeKey, type StackFile } from "@purlin/workspace";
import type { Stack } from "../stack.js";
import { definitionIn } from "./backend-variables.js";
import { Catalog } from "./catalog.js";
import { evaluateHere, type Settings } from "./evaluate.js";
import { EFFECTIVE_KEYS, type Exports, exportsOf, sectionOf } from "./sections.js";
import { outputsReader } from "./stack-outputs.js";

export interface StackEnvironment extends Exports {
  /** In the form of a stack file's config. Each secret is `{secure: ID}`. */
  readonly config: ReadonlyMap<string, ExactJson>;
  /** What each of those IDs stands for. */
  readonly secrets: ReadonlyMap<string, ExactJson>;
  /** Where each config key is defined, and then what it overrides. */
  readonly sources: ReadonlyMap<string, readonly string[]>;
  /** The names of the imports, with `yaml` for values of the stack file's own, as history lists them. */
  readonly imports: readonly string[];
  /** A digest of each value that a saved plan depends on. */
  digests(): Record<string, string>;
}

export interface StackSettings extends Pick<Settings, "mode" | "showSecrets" | "signal" | "sources"> {
  /** Each is `ENV=REPLACEMENT`. */
  readonly overrideEnvs?: readonly string[] | undefined;
}

export async function openStackEnvironment(
  stack: Stack,
  file: StackFile,
  given: StackSettings,
): Promise<StackEnvironment> {
  const { workspace, name } = stack;
  const root = definitionIn(workspace, file);
  const catalog = await Catalog.open(workspace, name.organization);
  const { imports, referenced, values, secrets, diagnostics } = parseDocument(root);
  const overrides = parseOverrides(given.overrideEnvs);
  const unusedOverrides = new Set(Object.keys(overrides));
  const settings = {
    ...given,
    overrides,
    unusedOverrides,
    stack: name.stack,
    readOutputs: outputsReader(workspace, name.organization, stack.set),
  };
  const resolve = overriding(overrides);
  // A document that is wrong by itself is evaluated here, where its errors are worded best.
  const staysHere =
    diagnostics.length > 0 ||
    secrets.some(({ isEncrypted }) => !isEncrypted) ||
    (catalog.server &&
      [...imports.map((each) => each.name), ...referenced].some((each) =>
        catalog.folder.find(parseName(resolve(each, ANONYMOUS))),
      ));
  const value =
    catalog.server && !staysHere
      ? await catalog.server.evaluate(extractDocument(root), settings, root.file ?? "")
      : await evaluateHere(catalog, root, settings);
  if (given.mode !== "check") assertKnown(value);
  if (unusedOverrides.size > 0)
    throw new PurlinError("USAGE", `--override-env names ${[...unusedOverrides].join(", ")}, which nothing imports`);
  if (!EFFECTIVE_KEYS.some((key) => membersOf(value).has(key)))
    workspace.notify("the stack's environment has no effect: it has no pulumiConfig, environmentVariables or files");

  const problems: Diagnostic[] = [];
  const layer = configOf(sectionOf(value, "pulumiConfig", problems), name.project, root.file ?? "", problems);
  const exported = exportsOf(value, problems);
  return {
    ...exported,
    ...layer,
    secretTexts: [...exported.secretTexts, ...secretTextsIn(membersOf(value).get("pulumiConfig"))],
    imports: [...imports.map((each) => resolve(each.name, ANONYMOUS)), ...(values.members.size > 0 ? ["yaml"] : [])],
    digests: () => digestsOf(value),
  };
}

function parseOverrides(assignments: readonly string[] = []): Record<string, string> {
  const pairs = assignments.map((assignment) => {
    const [, from, to] = /^([^=]+)=(.+)$/.exec(assignment) ?? [];
    if (from && to) return [from, to] as const;
    throw new PurlinError("USAGE", "--override-env takes ENV=REPLACEMENT");
  });
  return Object.fromEntries(pairs);
}

/** Another server may answer with an unknown value and no error. */
function assertKnown(value: Value | undefined): void {
  const unknown = EFFECTIVE_KEYS.flatMap((key) => membersOf(value).get(key) ?? []).filter((each) => each.hasUnknowns);
  assertNoErrors(unknown.map(({ origin }) => ({ range: origin, summary: "a part of this is unknown" })));
}

function configOf(
  members: ReadonlyMap<string, Value>,
  project: string,
  stackFile: string,
  problems: Diagnostic[],
): Pick<StackEnvironment, "config" | "secrets" | "sources"> {
  const config = new Map<string, ExactJson>();
  const secrets = new Map<string, ExactJson>();
  const sources = new Map<string, string[]>();

  function convert(value: Value): ExactJson {
    if (isSequence(value)) return value.data.map(convert);
    if (isMap(value)) {
      const map = Object.fromEntries([...value.data].map(([key, member]) => [key, convert(member)]));
      if (isSecure(map))
        problems.push({
          range: value.origin,
          summary: "config cannot be a map with only `secure`",
          detail: "Use fn::secret.",
        });
      return map;
    }
    const { data } = value;
    const scalar =
      value.unknown !== undefined ? UNKNOWN : data instanceof Decimal ? numberOf(data) : (data as ExactJson);
    if (!value.secret) return scalar;
    const secure = `environment:${secrets.size}`;
    secrets.set(secure, scalar);
    return { secure };
  }

  for (const [written, value] of members) {
    const key = normalizeKey(written, project);
    if (!key || config.has(key)) {
      const summary = key ? `${key} is set twice, with and without its namespace` : `"${written}" is not a config key`;
      problems.push({ range: value.origin, summary });
      continue;
    }
    config.set(key, asConfigValue(convert(value)));
    const places = [value.origin, ...value.overrode].map(
      ({ environment, file, begin }) =>
        `${file ?? (environment === ANONYMOUS ? stackFile : environment)}:${begin.line}`,
    );
    sources.set(key, places);
  }
  return { config, secrets, sources };
}

/** As in Pulumi, a number is a signed integer of 64 bits if it can be, and else a float. */
function numberOf({ text }: Decimal): ExactJson {
  const isInteger = /^-?\d{1,19}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
  if (isInteger) return exactNumber(BigInt(text));
  return Number.isFinite(Number(text)) ? exactNumber(Number(text)) : text;
}

/** Secret variables and files are left out: they are credentials, which a login makes anew each time. */
function digestsOf(root: Value | undefined): Record<string, string> {
  const digests = ["pulumiConfig", "environmentVariables", "files"].flatMap((section) =>
    [...membersOf(membersOf(root).get(section))]
      .filter(([, value]) => section === "pulumiConfig" || !value.hasSecrets)
      .map(
        ([key, value]) =>
          [
            `${section}.${key}`,
            createHash("sha256")
              .update(toJson(toPlain(value, true)))
              .digest("base64"),
          ] as const,
      ),
  );
  return Object.fromEntries(digests);
}
