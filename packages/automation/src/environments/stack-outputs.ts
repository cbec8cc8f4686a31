import type { StoredOutputs } from "@purlin/environment-providers";
import { PurlinError, stackOutputs } from "@purlin/model";
import { decryptState } from "../keys.js";
import { readStoredState } from "../state/update.js";
import type { Workspace } from "../workspace.js";

/** Returns the way for `pulumi-stacks` to read a stack of the current backend, by `[organization/]project/stack`. */
export function outputsReader(workspace: Workspace, organization?: string): (text: string) => Promise<StoredOutputs> {
  return async (text) => {
    const backend = await workspace.backend();
    const [stack = "", project, owner = organization ?? backend.info.defaultOrganization, extra] = text
      .split("/")
      .reverse();
    if (project === undefined || extra !== undefined)
      throw new PurlinError("INVALID_STACK_NAME", `"${text}" is not the name of a stack`, {
        hint: "Write project/stack.",
      });
    const state = await readStoredState({ workspace, backend, name: { organization: owner, project, stack } });
    return { outputs: stackOutputs(state), decrypt: (outputs) => decryptState(workspace, state, outputs) };
  };
}
