import type { Expression } from "../model/expression.js";
import { childrenOf } from "../walk.js";

/** Whether the source alone shows that a value is secret. Other outputs may still turn out to be secret at run time. */
export function isKnownSecret(node: Expression): boolean {
  if (node.kind === "reference") return node.variable.isSecret === true;
  if (node.kind === "builtin" && (node.name === "secret" || node.name === "unsecret")) return node.name === "secret";
  if (node.kind === "member" && node.source.type.kind === "resource")
    return node.source.type.schema?.outputs.some(({ name, secret }) => secret && name === node.name) ?? false;
  if (node.kind === "member" && node.source.type.kind === "component")
    return node.source.type.program.secretOutputs.has(node.name);
  return childrenOf(node).some(isKnownSecret);
}
