// Infers the types of a module's outputs, by evaluating them with every variable and resource unknown.
import type { Expression, Value } from "@purlin/hcl";
import { contextIn, type Type, typeOf, Unknown } from "@purlin/terraform-functions";
import type { Repetition } from "../config/blocks.js";
import type { Configuration } from "../config/load.js";
import type { ModuleNode } from "../config/tree.js";
import { ConfigurationError } from "../errors.js";
import { evaluate } from "../expressions/evaluate.js";
import { declarationKey, usesOf } from "../expressions/references.js";
import type { Scope } from "../expressions/scope.js";
import { valueTypeOf } from "../providers/types.js";
import { withReferences } from "../run/references.js";
import { outputRead } from "../config/graph.js";

export function outputTypes({ root, directory }: Configuration): Map<string, Type> {
  const base: Scope = {
    variable: () => undefined,
    context: contextIn(directory),
    isPreview: true,
    callProvider: () => new Unknown(),
  };
  const known = new Map<Expression, Value>();

  function valueOf(expression: Expression, node: ModuleNode): Value {
    if (!known.has(expression)) {
      const { references } = usesOf(expression);
      const values = references.map((reference) => {
        const outputs = references.filter(({ key }) => key === reference.key).map((each) => outputRead(node, each));
        return [reference.key, referenced(declarationKey(reference), node, outputs)] as const;
      });
      try {
        known.set(expression, evaluate(expression, withReferences(base, values)));
      } catch (error) {
        if (!(error instanceof ConfigurationError)) throw error;
        known.set(expression, new Unknown());
      }
    }
    return known.get(expression) ?? null;
  }

  function referenced(key: string, node: ModuleNode, read: readonly (string | undefined)[]): Value {
    const { inputs, locals, resources, calls } = node.definition;
    const [kind, name = ""] = key.split(".");
    const [resource, local, callee] = [
      resources.get(key),
      kind === "local" && locals.get(name),
      kind === "module" && node.children.get(name),
    ];
    if (resource) return repeated(valueTypeOf(resource.member.type), resource.repetition);
    if (local) return valueOf(local.value, node);
    if (!callee) return new Unknown(kind === "var" ? inputs.get(name)?.type : undefined);
    const outputs = [...callee.definition.outputs].filter(
      ([output]) => read.includes(output) || read.includes(undefined),
    );
    const attributes = new Map(outputs.map(([output, { value }]) => [output, typeOf(valueOf(value, callee))]));
    return repeated({ kind: "object", attributes }, calls.get(name)?.repetition);
  }

  return new Map([...root.definition.outputs].map(([name, { value }]) => [name, typeOf(valueOf(value, root))]));
}

function repeated(element: Type, repetition: Repetition | undefined): Unknown {
  return new Unknown(
    !repetition || repetition.kind === "enabled"
      ? element
      : { kind: repetition.kind === "count" ? "list" : "map", element },
  );
}
