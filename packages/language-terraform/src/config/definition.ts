// A module's declarations, checked against the providers' schemas. All calls of a module share one definition.
import { type Attribute, type Block, blocksOf, evaluate, EvaluationError, type Expression } from "@purlin/hcl";
import {
  addressOf,
  attributeOf,
  blocksIn,
  keyOf,
  labelOf,
  lifecycleOf,
  type Module,
  type Move,
  moveOf,
  type Reporter,
  sourceOf,
  stepsOf,
  type Variable,
  variableOf,
  unescaped,
} from "@purlin/terraform-config";
import { ConfigurationError, refuse } from "../errors.js";
import { checkBody } from "../providers/bodies.js";
import type { Description } from "../providers/types.js";
import { type Address, readAddress, withKeyValues } from "./addresses.js";
import {
  allowOnly,
  type Call,
  callOf,
  type Condition,
  conditionsIn,
  constantFlag,
  listedIn,
  required,
  withoutItems,
} from "./blocks.js";
import { type Resource, resourceOf } from "./resources.js";

export interface Input extends Variable {
  readonly block: Block;
  readonly isEphemeral: boolean;
  readonly validations: readonly Condition[];
}

export interface Output {
  readonly block: Block;
  readonly value: Expression;
  readonly isSensitive: boolean;
  readonly dependsOn: readonly Expression[];
  readonly preconditions: readonly Condition[];
}

export interface Check {
  /** The data source that only this check sees. */
  readonly data: Resource | undefined;
  readonly assertions: readonly Condition[];
}

export interface Provider {
  /** Only what the provider's schema describes. */
  readonly block: Block;
  readonly forEach: Expression | undefined;
}

export interface Import {
  readonly to: Expression;
  /** The address of the resource's block, without keys. */
  readonly target: Address;
  readonly id: Expression;
  readonly forEach: Expression | undefined;
}

/** The maps are keyed by name, except `resources`, whose keys are like `aws_vpc.main`. */
export interface Definition {
  readonly module: Module;
  readonly inputs: ReadonlyMap<string, Input>;
  readonly locals: ReadonlyMap<string, Attribute>;
  readonly outputs: ReadonlyMap<string, Output>;
  readonly resources: ReadonlyMap<string, Resource>;
  readonly calls: ReadonlyMap<string, Call>;
  /** The provider blocks that configure something or have an alias, by names such as `aws.west`. */
  readonly providers: ReadonlyMap<string, Provider>;
  readonly checks: ReadonlyMap<string, Check>;
  readonly moves: readonly Move<Address>[];
  readonly imports: readonly Import[];
  /** What `removed` blocks take out of the stack without destroying it. */
  readonly forgotten: readonly Address[];
}

const VARIABLE = ["type", "default", "description", "sensitive", "ephemeral", "nullable", "validation", "deprecated"];
const OUTPUT = ["value", "description", "sensitive", "ephemeral", "depends_on", "precondition", "deprecated"];

export function define(module: Module, descriptions: ReadonlyMap<string, Description>, reporter: Reporter): Definition {
  /** Reads each block of a type. One that has an error is reported and left out. */
  function each<T>(types: readonly string[], read: (block: Block) => T | undefined): [string, T][] {
    return types
      .flatMap((type) => blocksIn(module, type))
      .flatMap((block): [string, T][] => {
        try {
          const found = read(block);
          const key = keyOf(block) ?? "";
          return found === undefined
            ? []
            : [[block.labels.length === 1 ? key.slice(key.indexOf(".") + 1) : key, found]];
        } catch (error) {
          if (!(error instanceof ConfigurationError || error instanceof EvaluationError)) throw error;
          reporter.add(error.diagnostic);
          return [];
        }
      });
  }
  const all = <T>(type: string, read: (block: Block) => T | undefined): T[] =>
    each([type], read).map(([, found]) => found);
  const resource = (block: Block): Resource => resourceOf(block, module, descriptions, reporter);
  const locals = [...module.declarations].flatMap(([, item]) =>
    item.kind === "attribute" ? [[item.name, item] as const] : [],
  );
  return {
    module,
    inputs: new Map(each(["variable"], (block) => inputOf(block, reporter))),
    locals: new Map(locals),
    outputs: new Map(each(["output"], (block) => outputOf(block, reporter))),
    resources: new Map(each(["resource", "data", "ephemeral"], resource)),
    calls: new Map(each(["module"], (block) => callOf(block, reporter))),
    providers: new Map(
      each(["provider"], (block) => providerOf(block, descriptions.get(sourceOf(module, labelOf(block))), reporter)),
    ),
    checks: new Map(
      each(["check"], (block) => {
        allowOnly(block, ["data", "assert"], reporter);
        return { data: blocksOf(block.body, "data").map(resource)[0], assertions: conditionsIn(block, "assert") };
      }),
    ),
    moves: all("moved", (block) => evaluatedMove(block, reporter)),
    imports: all("import", (block) => importOf(block, reporter)),
    forgotten: all("removed", (block) => forgottenBy(block, reporter)),
  };
}

function inputOf(block: Block, reporter: Reporter): Input {
  allowOnly(block, VARIABLE, reporter);
  const isEphemeral = constantFlag(block, "ephemeral") ?? false;
  const isSecret = isEphemeral || constantFlag(block, "sensitive") === true;
  return {
    ...variableOf(block, reporter),
    isSecret,
    isEphemeral,
    block,
    validations: conditionsIn(block, "validation"),
  };
}

function outputOf(block: Block, reporter: Reporter): Output {
  allowOnly(block, OUTPUT, reporter);
  return {
    block,
    value: required(block, "value"),
    isSensitive: ["sensitive", "ephemeral"].some((name) => constantFlag(block, name)),
    dependsOn: listedIn(block, "depends_on"),
    preconditions: conditionsIn(block, "precondition"),
  };
}

function providerOf(block: Block, description: Description | undefined, reporter: Reporter): Provider | undefined {
  const forEach = attributeOf(block, "for_each");
  const hasAlias = attributeOf(block, "alias") !== undefined;
  if (forEach && !hasAlias) refuse(forEach.nameRange, 'a provider with "for_each" needs an "alias"');
  const own = unescaped(withoutItems(block, ["alias", "version", "for_each"]));
  if (!description || (own.body.items.length === 0 && !hasAlias)) return undefined;
  return { block: checkBody(own, description.config, reporter), forEach: forEach?.value };
}

function evaluatedMove(block: Block, reporter: Reporter): Move<Address> | undefined {
  allowOnly(block, ["from", "to"], reporter);
  const move = moveOf(block, reporter);
  return move && { ...move, from: withKeyValues(move.from, evaluate), to: withKeyValues(move.to, evaluate) };
}

function importOf(block: Block, reporter: Reporter): Import {
  allowOnly(block, ["to", "id", "for_each", "provider"], reporter);
  const to = required(block, "to");
  const target = readAddress(to, () => "");
  if (!target.resource) refuse(to.range, "this has to be the address of a resource");
  return { to, target, id: required(block, "id"), forEach: attributeOf(block, "for_each")?.value };
}

/** Without `destroy`, OpenTofu keeps the object and Terraform deletes it. Keeping it loses nothing. */
function forgottenBy(block: Block, reporter: Reporter): Address | undefined {
  allowOnly(block, ["from", "lifecycle"], reporter);
  allowOnly(lifecycleOf(block), ["destroy"], reporter);
  const from = readAddress(required(block, "from"), evaluate);
  if (stepsOf(from).some(({ key }) => key !== undefined)) refuse(block.typeRange, '"from" cannot name one instance');
  return constantFlag(lifecycleOf(block), "destroy") ? undefined : from;
}

/** Returns what has to be evaluated for an `import` block. */
export function importSources({ to, id, forEach }: Import): Expression[] {
  const { modules = [], resource } = addressOf(to) ?? {};
  return [id, forEach, ...modules.map(({ key }) => key), resource?.key].filter((node) => node !== undefined);
}
