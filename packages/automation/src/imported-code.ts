import { createUrn, fromStoredResource, PurlinError, type ResourceState, type Urn } from "@purlin/model";
import type { ImportedCode, ImportSpec, ToolOptions } from "@purlin/package-tools";
import { decryptState } from "./keys.js";
import type { Stack } from "./stack.js";
import { readStoredState } from "./state/update.js";

/** Writes the code that declares what `importResources` has imported. It takes the same list. */
export async function codeForImports(
  stack: Stack,
  imports: readonly ImportSpec[],
  options: ToolOptions = {},
): Promise<ImportedCode> {
  const { workspace } = stack;
  const stored = await readStoredState(stack);
  const live = await decryptState(
    workspace,
    stored,
    (stored.resources ?? []).filter((resource) => !resource.delete),
  );
  const resources = new Map(
    live.map((resource): [string, ResourceState] => [resource.urn, fromStoredResource(resource)]),
  );
  const wanted = imports.map(({ type, name, parent }) => {
    const urn = createUrn({ ...stack.name, type, name, parent: (parent || undefined) as Urn | undefined });
    const resource = resources.get(urn);
    if (!resource)
      throw new PurlinError("CONVERSION_FAILED", `${urn} is not in the stack`, { hint: "Import it first." });
    return resource;
  });

  const { codeForResources } = await import("@purlin/package-tools");
  return codeForResources(workspace, wanted, resources, options);
}
