import { createHash } from "node:crypto";
import { getOwn, isJsonObject, type JsonObject, packageOf, parseUrn, PurlinError, type Urn } from "@purlin/model";

export interface Naming {
  readonly mode: "propose" | "enforce" | "disable";
  readonly proposedName: string;
  /** The old and the new object would have the same name, so they cannot exist together. */
  readonly deleteBeforeReplace: boolean;
  /** A provider that cannot follow this deserves a warning. */
  readonly insistent: boolean;
}

/** Undefined leaves naming to the provider. */
export type Autonamer = (urn: Urn, seed: Uint8Array) => Naming | undefined;

type Variables = (name: string) => string | undefined;

const EXPRESSION = /\$\{([^}]*)\}/g;
const RANDOM = /^(?:(hex|alphanum|string|num)\((\d{1,3})\)|uuid)$/;
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const DIGITS = "0123456789";
const ALPHABETS = { hex: `${DIGITS}abcdef`, alphanum: LETTERS + DIGITS, string: LETTERS, num: DIGITS };

/** Reads the value of `pulumi:autonaming`. The most specific setting for a resource wins. */
export function createAutonamer(setting: unknown, variables: Variables): Autonamer {
  const root = parseLevel(setting, "providers", variables);
  const providers = new Map(
    childrenOf(root, "providers").map(([name, value]) => [name, parseLevel(value, "resources", variables)]),
  );
  for (const [type, value] of [...providers.values()].flatMap((level) => childrenOf(level, "resources"))) {
    if (!isSet(parseLevel(value, undefined, variables))) throw invalid(`${type} has neither a mode nor a pattern`);
  }
  return (urn, seed) => {
    const { type, name } = parseUrn(urn);
    const provider = providers.get(packageOf(type));
    const resource = getOwn(provider?.resources as JsonObject | undefined, type) as JsonObject | undefined;
    const level = [resource, provider, root].find(isSet);
    if (!level || level.mode === "default") return undefined;
    const insistent = level !== root || level.enforce === true;
    if (typeof level.pattern !== "string") {
      const verbatim = level.mode === "verbatim";
      return {
        mode: verbatim ? "enforce" : "disable",
        proposedName: verbatim ? name : "",
        deleteBeforeReplace: true,
        insistent,
      };
    }
    let random = false;
    const proposedName = level.pattern.replace(EXPRESSION, (_, expression: string, offset: number) => {
      if (!RANDOM.test(expression)) return expression === "name" ? name : (variables(expression) ?? "");
      random = true;
      return randomText(expression, Buffer.concat([seed, Buffer.from(String(offset))]));
    });
    return { mode: level.enforce ? "enforce" : "propose", proposedName, deleteBeforeReplace: !random, insistent };
  };
}

function parseLevel(level: unknown, childKey: string | undefined, variables: Variables): JsonObject {
  if (!isJsonObject(level)) throw invalid("a setting is not a map");
  const { mode, pattern, enforce } = level;
  const unknownKey = Object.keys(level).find((key) => !["mode", "pattern", "enforce", childKey].includes(key));
  if (unknownKey !== undefined) throw invalid(`"${unknownKey}" is not a setting`);
  if (mode !== undefined) {
    if (mode !== "default" && mode !== "verbatim" && mode !== "disabled")
      throw invalid(`${JSON.stringify(mode)} is not a mode`);
    if (pattern !== undefined || enforce !== undefined) throw invalid("a mode excludes `pattern` and `enforce`");
  }
  if ((pattern !== undefined || enforce !== undefined) && typeof pattern !== "string")
    throw invalid("the pattern is missing");
  for (const [whole, expression = ""] of (typeof pattern === "string" ? pattern : "").matchAll(EXPRESSION)) {
    if (expression === "name" || RANDOM.test(expression) || variables(expression) !== undefined) continue;
    throw invalid(`${whole} is unknown, unset or secret`);
  }
  return level;
}

function childrenOf(level: JsonObject, key: string): [string, unknown][] {
  const children = level[key] ?? {};
  if (!isJsonObject(children)) throw invalid(`"${key}" is not a map`);
  return Object.entries(children);
}

function isSet(level: JsonObject | undefined): boolean {
  return level?.mode !== undefined || level?.pattern !== undefined;
}

function randomText(expression: string, seed: Uint8Array): string {
  const [, kind, length] = RANDOM.exec(expression) ?? [];
  const alphabet = ALPHABETS[(kind ?? "hex") as keyof typeof ALPHABETS];
  const bytes = createHash("shake256", { outputLength: Number(length ?? 30) })
    .update(seed)
    .digest();
  const text = [...bytes].map((byte) => alphabet[byte % alphabet.length]).join("");
  return kind ? text : text.replace(/^(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-a$4-");
}

function invalid(problem: string): PurlinError {
  return new PurlinError("CONFIG_INVALID", `pulumi:autonaming is invalid: ${problem}`, {
    hint: "Give it a `mode` (default, verbatim or disabled) or a `pattern`, such as ${name}-${hex(4)}.",
  });
}
