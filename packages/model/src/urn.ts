import { PurlinError } from "./error.js";

/** `urn:pulumi:<stack>::<project>::<qualified type>::<name>`: the identity of a resource in a stack. */
export type Urn = string & { readonly __urn: true };

export interface UrnParts {
  readonly stack: string;
  readonly project: string;
  /** The types of the ancestors and of the resource itself, joined by `$`. */
  readonly qualifiedType: string;
  readonly type: string;
  readonly name: string;
}

export const STACK_REFERENCE_TYPE = "pulumi:pulumi:StackReference";
export const STACK_TYPE = "pulumi:pulumi:Stack";
const PREFIX = "urn:pulumi:";
const SHAPE = /^urn:pulumi:(.*?)::(.*?)::(.*?)::(.*)$/s;

export function isUrn(text: string): text is Urn {
  return SHAPE.test(text);
}

export function asUrn(text: string): Urn {
  if (!isUrn(text)) throw invalidUrn(text);
  return text;
}

export function parseUrn(urn: string): UrnParts {
  const match = SHAPE.exec(urn);
  if (!match) throw invalidUrn(urn);
  const [, stack = "", project = "", qualifiedType = "", name = ""] = match;
  return { stack, project, qualifiedType, type: qualifiedType.slice(qualifiedType.lastIndexOf("$") + 1), name };
}

export function formatUrn(parts: Omit<UrnParts, "type">): Urn {
  return `${PREFIX}${parts.stack}::${parts.project}::${parts.qualifiedType}::${parts.name}` as Urn;
}

export interface ResourceName {
  readonly stack: string;
  readonly project: string;
  readonly type: string;
  readonly name: string;
  readonly parent?: Urn | undefined;
}

export function createUrn({ stack, project, type, name, parent }: ResourceName): Urn {
  const parentType = parent === undefined ? STACK_TYPE : parseUrn(parent).qualifiedType;
  return formatUrn({ stack, project, name, qualifiedType: parentType === STACK_TYPE ? type : `${parentType}$${type}` });
}

/** The URN of the root resource, which holds a stack's outputs. */
export function stackUrn(project: string, stack: string): Urn {
  return createUrn({ stack, project, type: STACK_TYPE, name: `${project}-${stack}` });
}

function invalidUrn(text: string): PurlinError {
  return new PurlinError("INVALID_URN", `"${text}" is not a URN`, {
    hint: "A URN looks like urn:pulumi:<stack>::<project>::<type>::<name>. `purlin stack export` shows them all.",
  });
}
