import { getOwn, isJsonObject, type JsonObject } from "@purlin/model";
import { bindFunction, bindNamedType, bindResource, once } from "./bind-members.js";
import { pointerTo, bindProperties } from "./bind-types.js";
import type {
  EnumType,
  Externals,
  ObjectType,
  Package,
  PackageFunction,
  Problem,
  Property,
  Resource,
} from "./model.js";
import type { Described, PackageSpec } from "./spec.js";

/** Opens a schema for lazy binding. The spec must have a valid shape, which `checkPackage` verifies. */
export function openPackage(spec: PackageSpec, externals: Externals = () => undefined): Package {
  return new LazyPackage(spec, externals);
}

/** Binds each member when it is first asked for. */
class LazyPackage implements Package {
  readonly name: string;
  readonly version: string | undefined;
  readonly problems: Problem[] = [];
  readonly #bound = new Map<Described, Map<string, unknown>>();
  readonly #moduleFormat: RegExp;

  constructor(
    readonly spec: PackageSpec,
    readonly external: Externals,
  ) {
    this.name = spec.name;
    this.version = spec.version?.replace(/^v/, "");
    this.#moduleFormat = this.#compileModuleFormat();
  }

  type(token: string): ObjectType | EnumType | undefined {
    return this.#member(this.spec.types, token, (spec) => bindNamedType(this, token, spec));
  }

  resource(token: string): Resource | undefined {
    if (token === `pulumi:providers:${this.name}`) return this.provider();
    return this.#member(this.spec.resources, token, (spec) =>
      bindResource(this, token, spec, pointerTo("#/resources", token)),
    );
  }

  function(token: string): PackageFunction | undefined {
    return this.#member(this.spec.functions, token, (spec) => bindFunction(this, token, spec));
  }

  readonly provider = once((): Resource =>
    bindResource(this, `pulumi:providers:${this.name}`, this.spec.provider ?? {}, "#/provider"),
  );

  readonly config = once((): readonly Property[] => {
    const { variables, defaults = [] } = this.spec.config ?? {};
    return bindProperties(
      this,
      variables,
      defaults.filter((name) => getOwn(variables, name)),
      "#/config",
      ["variables", "defaults"],
    );
  });

  readonly types = once((): readonly (ObjectType | EnumType)[] =>
    tokensOf(this.spec.types).flatMap((token) => this.type(token) ?? []),
  );

  readonly resources = once((): readonly Resource[] => [
    ...new Set([
      ...(this.spec.extensionParameterization ? [] : [this.provider()]),
      ...tokensOf(this.spec.resources).flatMap((token) => this.resource(token) ?? []),
    ]),
  ]);

  readonly functions = once((): readonly PackageFunction[] => {
    const methods = new Set(
      [this.spec.provider ?? {}, ...Object.values(this.spec.resources ?? {})].flatMap((spec) =>
        Object.values(spec.methods ?? {}),
      ),
    );
    return tokensOf(this.spec.functions).flatMap((token) => (methods.has(token) ? [] : (this.function(token) ?? [])));
  });

  options(language: string): JsonObject {
    const options = getOwn(this.spec.language, language);
    return isJsonObject(options) ? options : {};
  }

  moduleOf(part: string): string {
    return (this.#moduleFormat.exec(part)?.[1] ?? "").replace(/^index$/, "");
  }

  report(severity: Problem["severity"], pointer: string, message: string): undefined {
    this.problems.push({ severity, pointer, message });
  }

  #member<Spec extends Described, T>(
    section: Readonly<Record<string, Spec>> | undefined,
    token: string,
    bind: (spec: Spec) => T,
  ): T | undefined {
    const spec = getOwn(section, token);
    if (!section || !spec || spec.isOverlay) return undefined;
    const bound = this.#bound.get(section) ?? new Map<string, unknown>();
    this.#bound.set(section, bound);
    if (!bound.has(token)) bound.set(token, bind(spec));
    return bound.get(token) as T;
  }

  #compileModuleFormat(): RegExp {
    try {
      return new RegExp((this.spec.meta?.moduleFormat || "(.*)").replaceAll("(?P<", "(?<"));
    } catch {
      return this.report("error", "#/meta/moduleFormat", "this is not a regular expression") ?? /(.*)/;
    }
  }
}

function tokensOf(section: object = {}): string[] {
  return Object.keys(section).sort();
}
