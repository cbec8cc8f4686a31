// Calls of a provider's functions and methods.
import type { Expression as Syntax, ExpressionOf as SyntaxOf } from "@purlin/hcl";
import type { PackageFunction } from "@purlin/schema";
import { invalid, isInvalid, keyOf, lift, liftNonNull, record } from "../build.js";
import type { Expression, Input, InvokeOptions } from "../model/expression.js";
import type { Type } from "../model/type.js";
import { resultType } from "../schema-types.js";
import { ANY_RESOURCE, BOOL, listOf, outputOf, STRING } from "../types.js";
import { checkInputs, coerce, type GivenInput } from "./coerce.js";
import { expandElements } from "./elements.js";
import { bindDependencies, bindPlain } from "./options.js";
import type { Scope } from "./scope.js";

const OPTIONS: Readonly<Record<keyof InvokeOptions, Type>> = {
  provider: ANY_RESOURCE,
  parent: ANY_RESOURCE,
  dependsOn: listOf(ANY_RESOURCE),
  version: STRING,
  pluginDownloadURL: STRING,
};

export function bindInvoke({ args: [token, ...rest], range }: SyntaxOf<"call">, scope: Scope): Expression {
  const { reporter } = scope;
  if (token?.kind !== "string")
    return reporter.error(token?.range ?? range, "the function's token has to be a string in quotes");
  const called = scope.packages.function(token.value, token.range, reporter);
  if (!called) return invalid(range);
  const result = resultType(called);
  if (!result) return reporter.error(token.range, `${called.token} returns no value`);
  const count = called.isPositional ? called.inputs.length : 1;
  const [written, extra] = rest.slice(count);
  if (extra) return reporter.error(extra.range, "this argument is one too many");
  const options = bindOptions(written, "invoke", scope);
  const make = (args: readonly Input[]): Expression => ({
    kind: "invoke",
    function: called,
    args,
    options,
    type: outputOf(result),
    range,
  });
  if (!called.isPositional) return withArguments(rest[0], called, token, scope, make);
  const given = rest
    .slice(0, count)
    .map((value, at) => ({ name: called.inputs[at]?.name ?? "", nameRange: value.range, value: scope.bind(value) }));
  return make(checkInputs(given, called.inputs, called.token, token.range, reporter));
}

export function bindExists({ args: [token, id, state, written], range }: SyntaxOf<"call">, scope: Scope): Expression {
  const { reporter } = scope;
  if (!id || token?.kind !== "string")
    return reporter.error(token?.range ?? range, "the resource's token has to be a string in quotes");
  const resource = scope.packages.resource(token.value, token.range, reporter);
  if (!resource) return invalid(range);
  if (resource.kind !== "custom" || resource.package.name === "pulumi")
    return reporter.error(token.range, `${resource.token} has no object that a provider could look for`);
  const inputs = (resource.state ?? []).map((property) => ({ ...property, required: false }));
  const node = {
    kind: "exists",
    resource,
    id: coerce(scope.bind(id), STRING, reporter),
    options: bindOptions(written, "resourceExists", scope),
    type: outputOf(BOOL),
    range,
  } as const;
  return withArguments(state, { token: resource.token, inputs }, token, scope, (args) => ({ ...node, args }));
}

function bindOptions(node: Syntax | undefined, owner: "invoke" | "resourceExists", scope: Scope): InvokeOptions {
  const names = Object.keys(OPTIONS).filter((name) => owner === "invoke" || name !== "dependsOn");
  if (node && node.kind !== "object") scope.reporter.error(node.range, "the options have to be written out, in braces");
  const entries = (node?.kind === "object" ? node.items : []).flatMap(({ key, value }): [string, Expression][] => {
    const name = key.kind === "string" ? key.value.replace(/Url$/, "URL") : "";
    if (name === "dependsOn" && names.includes(name)) return [[name, bindDependencies(value, scope)]];
    if (names.includes(name)) return [[name, bindPlain(value, OPTIONS[name as keyof InvokeOptions], scope)]];
    scope.reporter.unknown(key.range, `"${owner}" has no option "${name}"`, name, names);
    return [];
  });
  return Object.fromEntries(entries);
}

export function bindMethodCall({ args: [target, name, written], range }: SyntaxOf<"call">, scope: Scope): Expression {
  const { reporter } = scope;
  if (!target || name?.kind !== "string")
    return reporter.error(name?.range ?? range, "the method's name has to be a string in quotes");
  return liftNonNull(scope.bind(target), (self) => {
    if (isInvalid(self)) return self;
    const schema = self.type.kind === "resource" ? self.type.schema : undefined;
    if (!schema) return reporter.error(target.range, "a resource of a package is needed");
    const methods = new Map(schema.methods.map((each) => [each.name, each.function]));
    const method = name.value;
    const called = methods.get(name.value);
    if (!called)
      return reporter.unknown(name.range, `${schema.token} has no method "${method}"`, method, methods.keys());
    const result = resultType(called);
    if (!result) return reporter.error(name.range, `${called.token} returns no value`);
    const type = called.isPlain ? result : outputOf(result);
    return withArguments(written, called, name, scope, (args) => ({
      kind: "call",
      self,
      method,
      function: called,
      args,
      type,
      range,
    }));
  });
}

function withArguments(
  written: Syntax | undefined,
  called: Pick<PackageFunction, "token" | "inputs">,
  { range }: Syntax,
  scope: Scope,
  make: (args: readonly Input[]) => Expression,
): Expression {
  function from(value: Expression): Expression {
    if (isInvalid(value)) return value;
    if (value.type.kind === "output") return lift([value], from);
    const whole = value.kind === "object" || value.type.kind !== "object" ? value : expandElements(value);
    if (whole.kind !== "object" || whole.type.kind !== "object")
      return scope.reporter.error(value.range, "the arguments have to be an object whose names are known");
    const given = whole.entries.map((entry): GivenInput => ({
      ...entry,
      name: keyOf(entry) ?? "",
      nameRange: entry.key.range,
    }));
    return make(checkInputs(given, called.inputs, called.token, range, scope.reporter));
  }
  return from(written && written.kind !== "null" ? scope.bind(written) : record({}, range));
}
