// A snippet is a resource's declaration in PCL, which `pulumi do` keeps in the state and Pulumi runs beside the program.
import { type JsonObject, PurlinError, type StoredDeployment, type StoredResource } from "@purlin/model";
import type { Snippet, ToolOptions } from "@purlin/package-tools";
import type { Stack } from "../stack.js";
import { type EditOptions, editState } from "./edit.js";

export interface PromoteOptions extends EditOptions, ToolOptions {
  /** Gets the code before the state is changed. */
  readonly onCode?: ((code: string) => void) | undefined;
}

/** Removes a snippet, and returns its code in the project's language. Its resources are protected until that is deployed. */
export async function promoteSnippet(stack: Stack, name: string, options: PromoteOptions = {}): Promise<string> {
  let code = "";
  async function change(state: StoredDeployment): Promise<StoredDeployment> {
    const found = findSnippet(state, name);
    const { codeForSnippet } = await import("@purlin/package-tools");
    code = await codeForSnippet(stack.workspace, found as unknown as Snippet, options);
    options.onCode?.(code);
    const release = (resource: StoredResource): StoredResource => {
      const { snippetID, ...rest } = resource;
      return snippetID === found.uuid ? { ...rest, protect: true } : resource;
    };
    const snippets = state.snippets?.filter((snippet) => snippet !== found);
    return { ...state, snippets, resources: state.resources?.map(release) };
  }
  await editState(stack, "Promoted a snippet", change, options);
  return code;
}

function findSnippet({ snippets = [] }: StoredDeployment, text: string): JsonObject {
  const [found, ...others] = snippets.filter(({ name, uuid }) => name === text || uuid === text);
  if (found && others.length === 0) return found;
  const list = snippets.map(({ name, type, uuid }) => `\n  - ${JSON.stringify({ name, type, uuid })}`).join("");
  throw found
    ? new PurlinError("RESOURCE_AMBIGUOUS", `several snippets are named "${text}":${list}`, { hint: "Give the UUID." })
    : new PurlinError("RESOURCE_NOT_FOUND", `the stack has no snippet "${text}"${list && ", only these:"}${list}`, {
        hint: "Only `pulumi do` makes snippets.",
      });
}
