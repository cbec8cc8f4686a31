// A provider's resources, data sources and functions, by token. There can be thousands, so types are parsed on first
// use.
import { PurlinError } from "@purlin/model";
import type { FunctionMessage } from "@purlin/protocol/terraform/messages";
import { readType, typeOfBlock, type WireBlock } from "./blocks.js";
import { camelCase, Names, pascalCase } from "./names.js";
import { DYNAMIC, type Field, type ObjectType, type Type } from "./types.js";

interface WireSchema {
  readonly version: bigint;
  readonly block: WireBlock | undefined;
}

export interface WireCatalog {
  readonly provider: WireSchema | undefined;
  readonly resourceSchemas: Readonly<Record<string, WireSchema>>;
  readonly dataSourceSchemas: Readonly<Record<string, WireSchema>>;
  readonly functions: Readonly<Record<string, FunctionMessage>>;
}

interface Named {
  readonly token: string;
  /** The last part of the token. */
  readonly title: string;
  /** The name in Terraform. */
  readonly name: string;
  readonly description: string;
}

/** A type of resource, or a data source. */
export interface Member extends Named {
  readonly schemaVersion: number;
  readonly deprecated: boolean;
  readonly type: ObjectType;
}

export interface ProviderFunction extends Named {
  readonly parameters: readonly Field[];
  /** A list of the remaining arguments. */
  readonly variadic: Field | undefined;
  readonly result: Type;
}

export class Catalog {
  readonly config: ObjectType;
  readonly resources = new Map<string, Member>();
  readonly dataSources = new Map<string, Member>();
  readonly functions = new Map<string, ProviderFunction>();
  readonly #titles = new Names(["Provider"]);

  constructor(
    readonly packageName: string,
    wire: WireCatalog,
  ) {
    this.config = typeOfBlock(wire.provider?.block, "provider");
    for (const [name, schema] of sorted(wire.resourceSchemas)) {
      const member = memberOf(this.#name(name, this.#shortTitle(name), pascalCase(name)), schema, "resource");
      this.resources.set(member.token, member);
    }
    for (const [name, schema] of sorted(wire.dataSourceSchemas)) {
      const named = this.#name(name, `get${this.#shortTitle(name)}`, `get${pascalCase(name)}`);
      this.dataSources.set(named.token, memberOf(named, schema, "dataSource"));
    }
    for (const [name, signature] of sorted(wire.functions)) {
      const named = this.#name(name, camelCase(name), `${camelCase(name)}Function`);
      this.functions.set(named.token, functionOf(named, signature));
    }
  }

  resource(token: string): Member {
    const found = this.resources.get(token);
    if (found) return found;
    throw new PurlinError("UNKNOWN_TYPE", `the Terraform provider "${this.packageName}" has no resource ${token}`);
  }

  /**
   * Strips the provider's prefix from a type name. The prefix is not always the provider's name: google-beta has
   * `google_`.
   */
  #shortTitle(name: string): string {
    const own = `${this.packageName.replaceAll("-", "_")}_`;
    const short = pascalCase(name.startsWith(own) ? name.slice(own.length) : name.replace(/^[^_]*_/, ""));
    return /^[A-Z]/.test(short) ? short : pascalCase(name);
  }

  #name(name: string, preferred: string, fallback: string): Omit<Named, "description"> {
    const title = this.#titles.claim(preferred, fallback);
    return { name, title, token: tokenOf(this.packageName, title) };
  }
}

export function tokenOf(packageName: string, title: string): string {
  return `${packageName}:index/${title.replace(/^./, (first) => first.toLowerCase())}:${title}`;
}

function sorted<T>(record: Readonly<Record<string, T>>): [string, T][] {
  return Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
}

function memberOf(
  named: Omit<Named, "description">,
  { version, block }: WireSchema,
  owner: "resource" | "dataSource",
): Member {
  let type: ObjectType | undefined;
  return {
    ...named,
    schemaVersion: Number(version),
    description: block?.description ?? "",
    deprecated: block?.deprecated ?? false,
    get type() {
      return (type ??= typeOfBlock(block, owner));
    },
  };
}

function functionOf(named: Omit<Named, "description">, signature: FunctionMessage): ProviderFunction {
  const names = new Names(["result"]);
  const fieldOf = (name: string, type: Type): Field => {
    const property = names.claim(camelCase(name), "argument");
    return { name: property, property, type };
  };
  const { variadicParameter: rest } = signature;
  return {
    ...named,
    description: signature.description || signature.summary,
    parameters: signature.parameters.map(({ name, type }) => ({ ...fieldOf(name, readType(type)), required: true })),
    variadic: rest && { ...fieldOf(rest.name, { kind: "list", element: readType(rest.type) }), optional: true },
    result: signature.return ? readType(signature.return.type) : DYNAMIC,
  };
}

export function argumentsOf({ parameters, variadic }: ProviderFunction): ObjectType {
  return { kind: "object", fields: variadic ? [...parameters, variadic] : parameters, hasSchema: true };
}

export function resultOf({ result }: ProviderFunction): ObjectType {
  return {
    kind: "object",
    fields: [{ name: "result", property: "result", type: result, computed: true }],
    hasSchema: true,
  };
}
