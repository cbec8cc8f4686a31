// Loads the schemas that a program uses, and resolves tokens to their resources and functions.
import type { Range } from "@purlin/hcl";
import { messageOf } from "@purlin/model";
import {
  loadPackage,
  openPackage,
  type Package,
  type PackageFunction,
  parseSchema,
  type Resource,
} from "@purlin/schema";
import type { PackageDescriptor, Project } from "../model/program.js";
import type { Reporter } from "./reporter.js";

export type SchemaLoader = (descriptor: PackageDescriptor) => Promise<string>;

export interface PackageReference {
  readonly descriptor: PackageDescriptor;
  /** Where the program first refers to it. */
  readonly range: Range;
}

const ANY = { $ref: "pulumi.json#/Any" };
const TEXT = { type: "string" };

/** The resources that are built into the engine. */
const CORE = openPackage({
  name: "pulumi",
  resources: {
    "pulumi:pulumi:StackReference": {
      inputProperties: { name: TEXT },
      properties: { name: TEXT, outputs: { type: "object", additionalProperties: ANY } },
      required: ["name", "outputs"],
    },
    "pulumi:index:Stash": {
      inputProperties: { input: ANY },
      requiredInputs: ["input"],
      properties: { input: ANY, output: ANY },
      required: ["input", "output"],
    },
  },
});

export function packageNameOf(token: string): string {
  return token.replace(/^pulumi:providers:/, "").split(":")[0] ?? "";
}

export class Packages {
  readonly #loaded = new Map<string, Project["packages"][number]>();
  readonly #shortTokens = new Map<object, Map<string, string>>();

  async load(wanted: ReadonlyMap<string, PackageReference>, load: SchemaLoader, reporter: Reporter): Promise<void> {
    const other = (name: string, version: string): Promise<string | undefined> =>
      load({ name, version }).catch(() => undefined);
    for (const [name, { descriptor, range }] of wanted) {
      try {
        const schema = await loadPackage(await parseSchema(await load(descriptor), `the schema of ${name}`), other);
        this.#loaded.set(name, { descriptor, schema });
      } catch (error) {
        const hint = "Check its name, and install its plugin with `purlin plugin install resource`.";
        reporter.error(range, `the package "${name}" cannot be loaded: ${messageOf(error)}`, hint);
      }
    }
  }

  get all(): Project["packages"] {
    return [...this.#loaded].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, loaded]) => loaded);
  }

  resource(token: string, range: Range, reporter: Reporter): Resource | undefined {
    const bound = this.#packageOf(token);
    if (token.startsWith("pulumi:providers:")) return bound?.provider();
    return bound?.resource(this.#resolveToken(bound, "resources", token, range, reporter));
  }

  function(token: string, range: Range, reporter: Reporter): PackageFunction | undefined {
    const bound = this.#packageOf(token);
    return bound?.function(this.#resolveToken(bound, "functions", token, range, reporter));
  }

  /** Undefined if the package could not be loaded, which has been reported already. */
  #packageOf(token: string): Package | undefined {
    return packageNameOf(token) === "pulumi" ? CORE : this.#loaded.get(packageNameOf(token))?.schema;
  }

  /** Returns the schema's token for `token`, which may use the module's name in the SDKs, and may omit `index`. */
  #resolveToken(
    bound: Package,
    kind: "resources" | "functions",
    token: string,
    range: Range,
    reporter: Reporter,
  ): string {
    const section = bound.spec[kind] ?? {};
    const isUsable = (each: string): boolean => Object.hasOwn(section, each) && !section[each]?.isOverlay;
    if (isUsable(token)) return token;
    const short = (each: string, moduleOf: (part: string) => string): string => {
      const parts = each.split(":");
      return [parts[0], (parts.length > 2 && moduleOf(parts[1] ?? "")) || "index", parts.at(-1)].join(":");
    };
    const usable = (): string[] => Object.keys(section).filter(isUsable);
    const shortTokens =
      this.#shortTokens.get(section) ?? new Map(usable().map((it) => [short(it, (part) => bound.moduleOf(part)), it]));
    this.#shortTokens.set(section, shortTokens);
    const found = shortTokens.get(short(token, (part) => part));
    const message = `the package "${bound.name}" has no ${kind.slice(0, -1)} "${token}"`;
    if (!found) reporter.unknown(range, message, token, shortTokens.keys());
    return found ?? token;
  }
}
