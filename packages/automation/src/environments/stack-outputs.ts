import type { StoredOutputs } from "@purlin/environment-providers";
import { PurlinError, stackOutputs, UNKNOWN_SENTINELS } from "@purlin/model";
import { decryptState } from "../keys.js";
import type { SetLink } from "../stack.js";
import { readStoredState } from "../state/update.js";
import type { Workspace } from "../workspace.js";

/** Returns the way for `pulumi-stacks` to read a stack of the current backend, by `[organization/]project/stack`. */
export function outputsReader(
  workspace: Workspace,
  organization?: string,
  set?: SetLink,
): (text: string) => Promise<StoredOutputs> {
  return async (text) => {
    const backend = await workspace.backend();
    const [stack = "", project, owner = organization ?? backend.info.defaultOrganization, extra] = text
      .split("/")
      .reverse();
    if (project === undefined || extra !== undefined)
      throw new PurlinError("INVALID_STACK_NAME", `"${text}" is not the name of a stack`, {
        hint: "Write project/stack.",
      });
    const name = { organization: owner, project, stack };
    const planned = await set?.awaitUpstream(name);
    const state = planned
      ? { secrets_providers: planned.secretsProvider }
      : await readStoredState({ workspace, backend, name });
    return {
      outputs: planned?.outputs ?? stackOutputs(state),
      async decrypt(outputs) {
        const plain = await decryptState(workspace, state, outputs);
        // Config cannot be unknown.
        if (planned && JSON.stringify(plain).includes(UNKNOWN_SENTINELS.string))
          set?.defer(`its environment reads an output of ${project}/${stack} that is not known yet`);
        return plain;
      },
    };
  };
}
