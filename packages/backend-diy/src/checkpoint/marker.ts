// Pulumi cannot see our journal. While one is open, the checkpoint has a pending operation that makes Pulumi warn.
import { createUrn, type StoredDeployment } from "@purlin/model";
import type { StackKeys } from "../layout.js";

const MARKER_TYPE = "purlin:state:OpenJournal";

export function withMarker(deployment: StoredDeployment, { name, journal }: StackKeys): StoredDeployment {
  const urn = createUrn({ ...name, type: MARKER_TYPE, name: `run purlin to recover ${journal}` });
  const marker = { type: "creating", resource: { urn, type: MARKER_TYPE, custom: false } } as const;
  return { ...deployment, pending_operations: [...(deployment.pending_operations ?? []), marker] };
}

export function withoutMarker({ pending_operations: all = [], ...deployment }: StoredDeployment): StoredDeployment {
  const pending = all.filter(({ resource }) => resource.type !== MARKER_TYPE);
  return pending.length > 0 ? { ...deployment, pending_operations: pending } : deployment;
}
