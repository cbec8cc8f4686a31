// `import` blocks, which become the option `import`.
import { type Block, build, type Expression } from "@purlin/hcl";
import {
  type Address,
  addressOf,
  attributeOf,
  blocksIn,
  labelOf,
  type Module,
  namePartsOf,
} from "@purlin/terraform-config";
import { joined, record, text } from "../expressions/code.js";
import { iterate } from "../expressions/loops.js";
import { isEventual, type Scope, withBound } from "../expressions/scope.js";
import { Unconvertible } from "../reporter.js";
import { STRING } from "../shapes.js";
import type { Context } from "./context.js";
import { instanceName, moduleAt } from "./moves.js";

function targetOf(block: Block): Address | undefined {
  const to = attributeOf(block, "to")?.value;
  return to && addressOf(to);
}

function importsInto(resource: Block, module: Module, root: Module): Block[] {
  return blocksIn(root, "import").filter((block) => {
    const { modules = [], resource: own } = targetOf(block) ?? {};
    return own?.type === labelOf(resource, 0) && own.name === labelOf(resource) && moduleAt(root, modules) === module;
  });
}

export function checkImport(block: Block, { module, isRoot, reporter }: Context): void {
  const { modules = [], resource } = targetOf(block) ?? {};
  const owner = moduleAt(module, modules);
  if (!isRoot) reporter.error(block.typeRange, "only the root module can import");
  else if (!resource || owner?.declarations.has(`${resource.type}.${resource.name}`) === false)
    reporter.error(block.typeRange, '"to" has to be a resource that is declared');
}

/** Converts a part of an import. A resource option cannot be an output, so one that may be is refused. */
function known(node: Expression | undefined, block: Block, scope: Scope): Expression {
  if (!node) throw new Unconvertible(block.typeRange, 'only an import by "id" is converted');
  const { code } = scope.translate(node, scope);
  if (!isEventual(code, scope)) return code;
  throw new Unconvertible(node.range, "an import cannot wait for a resource, a secret or a call of this function");
}

/** Returns a map from each instance's type and name to the ID to import. */
function idsOf(block: Block, scope: Scope): Expression {
  const { modules = [], resource } = targetOf(block) ?? {};
  function entry(inner: Scope): { key: Expression; id: Expression } {
    const parts = namePartsOf(resource ? [...modules, resource] : []).map((part) => known(part, block, inner));
    const key = text([build.literal(`${resource?.type}.`), joined(parts, "-")]);
    return { key, id: known(attributeOf(block, "id")?.value, block, inner) };
  }
  const source = attributeOf(block, "for_each")?.value;
  if (!source) return build.object([[entry(scope).key, entry(scope).id]]);
  const collection = { ...scope.translate(source, scope), code: known(source, block, scope) };
  return iterate(
    { collection, keyName: "key", valueName: "value", range: source.range },
    scope,
    (key, value, around) => {
      const made = entry(withBound(around, [["each", record(Object.entries({ key, value }))]]));
      return { key: made.key, value: { code: made.id, shape: STRING } };
    },
  ).code;
}

function isSimple(block: Block): boolean {
  const { modules = [], resource } = targetOf(block) ?? {};
  return modules.length === 0 && !resource?.key && !attributeOf(block, "for_each");
}

/**
 * Returns the root module's map of import IDs. A simple import is left out, since its ID is written at its resource.
 */
export function importIds({ module, scope, reporter }: Context): Expression {
  const blocks = blocksIn(module, "import").filter((block) => !isSimple(block));
  const maps = blocks.map((block) =>
    reporter.attempt(
      () => idsOf(block, scope),
      (failure) => failure,
    ),
  );
  return maps.length === 1 && maps[0] ? maps[0] : build.call("merge", ...maps);
}

export function importOption(resource: Block, key: Expression | undefined, context: Context): Expression | undefined {
  const { module, pass, scope, reporter } = context;
  const [block] = importsInto(resource, module, pass.root);
  if (!block) return undefined;
  if (isSimple(block))
    return reporter.attempt(
      () => known(attributeOf(block, "id")?.value, block, scope),
      (failure) => failure,
    );
  const name = text([build.literal(`${labelOf(resource, 0)}.`), instanceName(resource, key, context)]);
  return build.call("lookup", context.inherit("importIds"), name, build.literal(""));
}
