import { createUrn, present, STACK_TYPE, type StoredDeployment, type StoredResource } from "@purlin/model";
import type { Quirk } from "./case.js";
import { type Cloud, isManaged, outputsOf } from "./cloud.js";
import { type Placed, ROOT, STACK } from "./layout.js";

/** A valid state that no earlier operation need have produced, with objects to match. */
export function generateSnapshot(program: Placed[], quirks: Quirk[], cloud: Cloud): StoredDeployment {
  const type = "pulumi:providers:sim";
  const config = { version: "1.0.0" };
  const defaultProvider = {
    urn: createUrn({ ...STACK, type, name: "default_1_0_0" }),
    type,
    custom: true,
    id: "default",
    inputs: { ...config, __internal: {} },
    outputs: config,
  };
  const resources: StoredResource[] = [{ urn: ROOT, type: STACK_TYPE, custom: false }, defaultProvider];
  const last: StoredResource[] = [];
  const pending: NonNullable<StoredDeployment["pending_operations"]>[number][] = [];
  const entries = new Map<Placed | undefined, StoredResource>();

  for (const placed of program) {
    const { urn, is, links, key } = placed;
    const make = (extra: Partial<StoredResource>): StoredResource => {
      const inputs = {
        a: `${is.a}:${entries.get(links.aFrom)?.id ?? ""}`,
        b: `${is.b}:${entries.get(links.bFrom)?.id ?? ""}`,
        ...placed.identity,
        ...(placed.identity.ids === "drawn" && { name: `drawn-${cloud.objects.size}` }),
        // An old object under the same name would be the same object.
        ...(placed.identity.name && extra.delete && key % 2 === 0 && { name: `old-${key}` }),
      };
      const provider: StoredResource = entries.get(links.provider) ?? defaultProvider;
      const object =
        is.kind === "custom" || is.kind === "read"
          ? cloud.add(inputs, is.kind === "custom" ? urn : undefined, String(provider.inputs?.a ?? ""))
          : undefined;
      const entry = {
        urn,
        type: placed.type,
        custom: is.kind !== "component",
        parent: links.parent?.urn ?? ROOT,
        inputs,
        outputs: object ? outputsOf(object) : inputs,
        ...present({
          id:
            object?.id ??
            (is.kind === "provider" ? `provider${resources.length + last.length}${extra.delete ? "old" : ""}` : ""),
          provider: object && `${provider.urn}::${provider.id}`,
          dependencies: [...new Set([links.aFrom, links.bFrom, links.dependsOn].flatMap((link) => link?.urn ?? []))],
          propertyDependencies: present({ a: links.aFrom && [links.aFrom.urn], b: links.bFrom && [links.bFrom.urn] }),
          deletedWith: links.deletedWith?.urn,
          replaceWith: links.replaceWith && [links.replaceWith.urn],
          ...(is.kind === "read" ? { external: true } : { protect: is.protect, retainOnDelete: is.retain }),
        }),
        ...extra,
      };
      const owner = entries.get(links.deletedWith);
      if (object)
        Object.assign(object, {
          entry,
          alive: !extra.pendingReplacement,
          container: !extra.delete && owner && !owner.delete && isManaged(owner) ? cloud.objectOf(owner) : undefined,
        });
      return entry;
    };
    const quirk = quirks[key];
    const isCutOff = quirk === "create-cut-off" && placed.identity.ids === "drawn";
    if (isCutOff) {
      // The create of a replacement, which has made its object or has not.
      const { id, outputs, ...resource } = make({});
      Object.assign(cloud.objectOf({ ...resource, outputs })!, {
        entry: undefined,
        container: undefined,
        alive: is.b > 0,
      });
      pending.push({ type: "creating", resource, purlin: { added: [["name"]] } });
    }
    if (quirk === "replaced-before") resources.push(make({ delete: true }));
    const entry = make({
      ...(quirk === "replaced-only" && { delete: true }),
      ...(isCutOff && key % 2 === 0 && { pendingReplacement: true }),
      ...(quirk === "deleted" && is.kind !== "read" && { pendingReplacement: true }),
      ...(quirk === "tainted" && is.kind !== "read" && { taint: true }),
      ...(quirk === "unready" && is.kind === "custom" && { initErrors: ["not ready"] }),
    });
    resources.push(entry);
    if (quirk === "replaced-after") last.push(make({ delete: true }));
    if (quirk === "cut-off" && is.kind === "custom") pending.push({ type: "updating", resource: entry });
    entries.set(placed, entry);
  }
  return { resources: [...resources, ...last], ...present({ pending_operations: pending }) };
}
