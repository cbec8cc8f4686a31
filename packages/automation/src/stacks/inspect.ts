import { isUrn, type JsonObject, maskSecretIds, parseUrn, present, type Urn } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import type { Stack } from "../stack.js";
import { readStoredState } from "../state/update.js";
import { outputsOf } from "../state/read.js";
import { getTags } from "./tags.js";

/** Has the shape of `pulumi stack --output json`. */
export interface StackOverview {
  readonly project: string;
  readonly stack: string;
  readonly backend: string;
  readonly tags: Readonly<Record<string, string>>;
  readonly manifest?: { readonly time: string; readonly pulumiVersion: string } | undefined;
  readonly resources: readonly { urn: Urn; type: string; name: string; id?: string; parent?: Urn }[];
  readonly outputs: JsonObject;
}

export async function inspectStack(stack: Stack, options: OptionsOf<"stack get"> = {}): Promise<StackOverview> {
  const [tags, state] = await Promise.all([getTags(stack), readStoredState(stack, { allowInvalid: true })]);
  const { manifest, resources = [] } = options.showSecrets ? state : maskSecretIds(state);
  return {
    project: stack.name.project,
    stack: stack.name.stack,
    backend: stack.backend.info.url,
    tags,
    manifest: manifest && { time: manifest.time, pulumiVersion: manifest.version },
    resources: resources.map(({ urn, type, id, parent }) => ({
      urn,
      type,
      name: isUrn(urn) ? parseUrn(urn).name : "",
      ...present({ id, parent }),
    })),
    outputs: await outputsOf(stack, state, options),
  };
}
