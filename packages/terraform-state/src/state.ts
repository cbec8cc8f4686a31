// Parses a state of version 4. No message quotes it, since it holds secrets.
import { type Expression, parseJson, SourceFile } from "@purlin/hcl";
import { isJsonObject, type Json, type JsonObject, messageOf, PurlinError } from "@purlin/model";
import { decodeSource } from "@purlin/pcl";

const MAX_STATE_BYTES = 256 * 2 ** 20;

export interface Output {
  /** The value as JSON text, so that no number is rounded. */
  readonly valueJson: string;
  /** Terraform's JSON form of the type, such as `["list", "string"]`. */
  readonly type: Json;
  readonly isSensitive: boolean;
}

export interface StoredInstance {
  readonly index_key?: string | number;
  readonly status?: string;
  readonly deposed?: string;
  readonly schema_version?: number;
  readonly attributes?: JsonObject;
  readonly sensitive_attributes?: readonly Json[];
  readonly private?: string;
  readonly identity?: JsonObject;
  readonly identity_schema_version?: number;
  readonly provider?: string;
}

export interface StoredResource {
  readonly module?: string;
  readonly mode: string;
  readonly type: string;
  readonly name: string;
  readonly provider?: string;
  readonly instances: readonly StoredInstance[];
}

type Path = readonly (string | number)[];

export interface State {
  /** The outputs of the root module. */
  readonly outputs: ReadonlyMap<string, Output>;
  readonly resources: readonly StoredResource[];
  /** Returns the JSON at a path as its source text, so that no number is rounded. */
  jsonAt(path: Path): string | undefined;
}

export function assertSize(bytes: number, name: string): void {
  if (bytes > MAX_STATE_BYTES)
    throw new PurlinError("TERRAFORM_STATE_INVALID", `${name} is larger than ${MAX_STATE_BYTES >> 20} MB`, {
      hint: "Split the root module with Terraform first.",
    });
}

/** `name` says where the bytes come from, for messages. */
export function parseState(bytes: Buffer, name: string): State {
  function invalid(problem: string): never {
    throw new PurlinError("TERRAFORM_STATE_INVALID", `${name} ${problem}`);
  }
  // Terraform leaves an empty file behind when it moves a state to another backend.
  if (bytes.length === 0) throw new PurlinError("TERRAFORM_STATE_NOT_FOUND", `${name} is empty`);
  const file = new SourceFile(name, decode(bytes, name));
  const { expression: tree, diagnostics } = parseJson(file);
  if (diagnostics[0]) invalid(`is not valid JSON, at line ${file.position(diagnostics[0].range.start).line}`);
  const state: unknown = JSON.parse(file.text);
  if (isJsonObject(state) && state.encrypted_data !== undefined) invalid("is encrypted");
  if (!isJsonObject(state) || state.version !== 4 || !Array.isArray(state.resources))
    invalid("is not a Terraform state of version 4");
  if (!state.resources.every(isWellFormed)) invalid("has a damaged resource");
  const stored = state.outputs ?? {};
  if (!isJsonObject(stored)) invalid("has a damaged output");
  const outputs = Object.entries(stored).map(([key, output]): [string, Output] => {
    const valueJson = jsonAt(tree, ["outputs", key, "value"]);
    if (!isJsonObject(output) || valueJson === undefined || !output.type) invalid("has a damaged output");
    const { type, sensitive = false } = output;
    if (typeof sensitive !== "boolean") invalid("has a damaged output");
    return [key, { valueJson, type, isSensitive: sensitive }];
  });
  return {
    outputs: new Map(outputs),
    resources: state.resources as StoredResource[],
    jsonAt: (path) => jsonAt(tree, path),
  };
}

function decode(bytes: Buffer, name: string): string {
  try {
    return decodeSource(bytes, name);
  } catch (error) {
    throw new PurlinError("TERRAFORM_STATE_INVALID", messageOf(error));
  }
}

function isWellFormed(resource: unknown): boolean {
  return (
    isJsonObject(resource) &&
    [resource.mode, resource.type, resource.name].every((field) => typeof field === "string") &&
    Array.isArray(resource.instances) &&
    resource.instances.every(isJsonObject)
  );
}

function jsonAt(tree: Expression, path: Path): string | undefined {
  const found = path.reduce<Expression | undefined>((node, step) => {
    if (node?.kind === "tuple") return node.items[Number(step)]?.value;
    return node?.kind === "object"
      ? node.items.findLast(({ key }) => key.kind === "string" && key.value === step)?.value
      : undefined;
  }, tree);
  return found?.range.file.text.slice(found.range.start, found.range.end);
}
