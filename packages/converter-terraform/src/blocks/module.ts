// Converts one module. A declaration is converted when its value is first needed.
import { type Block, build, didYouMean, type Expression, printBody, type Range } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import {
  attributeOf,
  blocksIn,
  flagOf,
  keyOf,
  labelOf,
  type Mapping,
  type Module,
  providerNamesOf,
  sourceOf,
} from "@purlin/terraform-config";
import { constant, named, NULL_LITERAL } from "../expressions/code.js";
import { inTerraformLayout } from "../expressions/conform.js";
import { isEventual, type Scope, type EnclosingModule } from "../expressions/scope.js";
import { scopeIn, translateWhole } from "../expressions/translate.js";
import { ModuleNames } from "../names.js";
import type { Reporter } from "../reporter.js";
import { schemaOfType } from "../schemas.js";
import { NONE, type Shape, STRING, type Typed } from "../shapes.js";
import { moduleCall, valueOfCall } from "./calls.js";
import { checked, conditionsIn } from "./checks.js";
import type { Context, Converted, Declared, Inherited, Item, Pass } from "./context.js";
import { after, completion, dependenciesOf } from "./dependencies.js";
import { checkImport, importIds } from "./imports.js";
import { checkMove } from "./moves.js";
import { isConfigured, placeholder, provider, providerKey, resourceOrData } from "./resources.js";
import { argumentBlock, attributes, logicalName, withComments, withoutLongNumbers } from "./syntax.js";
import { moduleVariable, rootVariable } from "./variables.js";

const UNKNOWN: Typed = { code: NULL_LITERAL, shape: NONE };
const INHERITED_TYPES: Partial<Record<Inherited, string>> = { importIds: "map(string)", dependencies: "bool" };

export function convertModule(module: Module, pass: Pass): Converted {
  return new ModuleConverter(module, pass).convert();
}

class ModuleConverter implements Context, EnclosingModule {
  readonly names: ModuleNames;
  readonly scope: Scope = scopeIn(this);
  readonly reporter: Reporter;
  readonly isRoot: boolean;
  readonly eventual = new Set<string>();
  hasLateInstances = false;
  /** The converted declarations by key. An entry is undefined while its conversion is in progress. */
  readonly #declared = new Map<string, Declared | undefined>();
  readonly #inherited = new Map<Inherited, string>();
  readonly #providers = new Map<string, string | undefined>();
  readonly #outputs = new Map<string, Shape>();
  /** Items that have no counterpart in the configuration, such as hoisted values. */
  readonly #added: Item[] = [];

  constructor(
    readonly module: Module,
    readonly pass: Pass,
  ) {
    this.names = new ModuleNames(module);
    this.reporter = pass.reporter;
    this.isRoot = module === pass.root;
  }

  convert(): Converted {
    const bodies = this.module.files.map(({ stem, blocks, dangling }) => ({
      name: `${stem}.pp`,
      items: blocks.flatMap((block) =>
        this.#itemsOf(block).map((item) =>
          withoutLongNumbers(item.range.file.name ? item : { ...item, range: block.typeRange }, this.reporter),
        ),
      ),
      dangling,
    }));
    const done = completion(this.hasLateInstances, this);
    const completionName = done && this.names.claimOutput("completion");
    if (completionName)
      bodies.push({
        name: "main.pp",
        items: [build.block("output", [completionName], attributes({ value: done }))],
        dangling: [],
      });
    bodies.unshift({ name: "main.pp", items: this.#added, dangling: [] });
    const files = new Map<string, string>();
    const origins = new Map<string, Range[]>();
    for (const { name, ...body } of bodies) {
      files.set(name, [files.get(name), printBody(body)].filter(Boolean).join("\n"));
      origins.set(name, [...(origins.get(name) ?? []), ...body.items.map(({ range }) => range)]);
    }
    const outputNames = new Map([...this.#outputs.keys()].map((name) => [name, this.names.of(`output.${name}`)]));
    const outputs: Shape = { kind: "object", attributes: this.#outputs, names: outputNames };
    return {
      files,
      origins,
      names: this.names,
      outputs,
      completion: completionName,
      inherited: this.#inherited,
      providers: this.#providers,
    };
  }

  #itemsOf(block: Block): Item[] {
    const key = keyOf(block);
    if (block.type === "output") return this.#output(block);
    if (block.type === "locals") {
      const keys = block.body.items.flatMap((item) => (item.kind === "attribute" ? `local.${item.name}` : []));
      const [first, ...rest] = keys.flatMap((each) => this.#declare(each)?.items() ?? []);
      return first ? [{ ...first, leading: [...(block.leading ?? []), ...(first.leading ?? [])] }, ...rest] : [];
    }
    if (block.type === "moved") checkMove(block, this);
    else if (block.type === "import") checkImport(block, this);
    else if (block.type === "check") this.reporter.warn(block.typeRange, "a check only ever warns, and is left out");
    else if (block.type === "removed")
      this.reporter.warn(
        block.typeRange,
        "this removal is not carried over",
        "Apply it with Terraform before the state is imported.",
      );
    else if (key !== undefined) return this.#declare(key)?.items() ?? [];
    return [];
  }

  /** Converts a declaration once. Returns undefined if it is missing or is part of a reference cycle. */
  #declare(key: string): Declared | undefined {
    const item = this.module.declarations.get(key);
    if (!item || this.#declared.has(key)) return this.#declared.get(key);
    this.#declared.set(key, undefined);
    const declared = this.#convert(key, item);
    this.#declared.set(key, declared);
    const code = declared.value?.code;
    if (declared.isEventual) this.eventual.add(code?.kind === "variable" ? code.name : this.names.of(key));
    return declared;
  }

  #convert(key: string, item: Item): Declared {
    if (item.kind === "attribute") {
      const name = this.names.of(key);
      const { code, shape } = translateWhole(item.value, this.#scopeFor(key));
      const items = (): Item[] => [withComments(build.attribute(name, code), item)];
      return { value: named(name, shape), isEventual: isEventual(code, this.scope), items };
    }
    if (item.type === "variable") return (this.isRoot ? rootVariable : moduleVariable)(item, this);
    if (item.type === "module") return moduleCall(item, this);
    if (item.type === "provider") return provider(item, this);
    if (item.type === "ephemeral") return placeholder(item, this, "an ephemeral resource is not converted");
    return resourceOrData(item, this);
  }

  #scopeFor(key: string): Scope {
    return { ...this.scope, decidesInstances: this.pass.graph.decidesInstances(this.module, key) };
  }

  #output(block: Block): Item[] {
    const label = labelOf(block);
    const written = attributeOf(block, "value")?.value;
    if (!written) return this.reporter.error(block.typeRange, 'an output needs a "value"') ?? [];
    const { code, shape } = translateWhole(written, this.#scopeFor(`output.${label}`), inTerraformLayout);
    const ordered = this.isRoot ? code : after(dependenciesOf(block, this), code, this);
    const guarded = checked(conditionsIn(block, "precondition"), this.scope, ordered);
    const value = flagOf(block, "sensitive") || flagOf(block, "ephemeral") ? build.call("secret", guarded) : guarded;
    this.#outputs.set(label, shape);
    const name = this.isRoot ? label : this.names.of(`output.${label}`);
    const plain =
      !this.isRoot && this.pass.graph.decidesInstances(this.module, `output.${label}`) && build.literal(true);
    return [withComments(build.block("output", [name], attributes({ value, plain })), block)];
  }

  resolve(key: string, range: Range): Typed {
    if (key === "path.module" || key === "path.root")
      return constant(key === "path.root" ? "." : this.pass.pathOf(this.module));
    if (key === "path.cwd") return { code: build.call("cwd"), shape: STRING };
    if (key === "terraform.workspace" || key === "tofu.workspace")
      return { code: this.inherit("workspace"), shape: STRING };
    const item = /^(output|provider|check)\./.test(key) ? undefined : this.module.declarations.get(key);
    if (!item)
      return (
        this.reporter.error(range, `${key} is not declared`, didYouMean(key, this.module.declarations.keys())) ??
        UNKNOWN
      );
    const value = this.#declare(key)?.value;
    if (value) return value;
    // A cycle through module calls is valid: two modules may each use an output of the other.
    const callee = item.kind === "block" && item.type === "module" ? this.module.callees.get(labelOf(item)) : undefined;
    if (callee) this.eventual.add(this.names.of(key));
    return (
      (callee && valueOfCall(item as Block, callee, this)) ??
      this.reporter.error(range, `${key} depends on itself`) ??
      UNKNOWN
    );
  }

  sensitivityOf(key: string, attribute?: string): boolean | Expression {
    const item = this.module.declarations.get(key);
    if (item?.kind !== "block") return attribute === undefined && (item?.value ?? false);
    if (item.type === "variable") return flagOf(item, "sensitive") === true;
    const schema = schemaOfType(this.mappingOf(providerNamesOf(item)[0] ?? ""), item.type, labelOf(item, 0));
    return getOwn(schema?.attributes, attribute ?? "")?.sensitive === true;
  }

  isTaken(name: string): boolean {
    return this.names.scope.has(name);
  }

  mappingOf(name: string): Mapping | undefined {
    return this.pass.mappings.get(sourceOf(this.module, name));
  }

  providerOf(names: readonly string[]): Expression | undefined {
    return this.providerFor(providerKey(this, names));
  }

  providerFor(key: string): Expression | undefined {
    const own = blocksIn(this.module, "provider").find(
      (block) => providerKey(this, providerNamesOf(block)) === key && isConfigured(block, this.isRoot),
    );
    if (own || this.isRoot) return own && build.variable(this.names.of(keyOf(own) ?? ""));
    if (!this.#providers.has(key)) {
      const isGiven = this.pass.callsOf(this.module).providers.has(key);
      const name = isGiven ? this.names.claim(...key.replace(/^.*\//, "").split(" "), "provider") : undefined;
      if (name) this.#added.push(argumentBlock(name, "any", { nullable: build.literal(true) }));
      this.#providers.set(key, name);
    }
    const name = this.#providers.get(key);
    return name === undefined ? undefined : build.variable(name);
  }

  inherit(what: Inherited): Expression {
    const name = this.#inherited.get(what) ?? this.names.claim(what === "workspace" ? "terraform-workspace" : what);
    if (what === "dependencies") this.eventual.add(name);
    if (!this.#inherited.has(what)) this.#added.push(this.#inheritance(what, name));
    this.#inherited.set(what, name);
    return build.variable(name);
  }

  #inheritance(what: Inherited, name: string): Item {
    if (!this.isRoot) return argumentBlock(name, INHERITED_TYPES[what] ?? "string");
    if (what === "importIds") return build.attribute(name, importIds(this));
    const fields = attributes({ default: build.literal(this.pass.workspace) });
    return build.block("config", [name, "string"], [...logicalName(name, "terraformWorkspace"), ...fields]);
  }

  hoist({ code, shape }: Typed, ...words: readonly string[]): Typed {
    const name = this.names.claim(...words);
    this.#added.push(build.attribute(name, code));
    if (isEventual(code, this.scope)) this.eventual.add(name);
    return named(name, shape);
  }
}
