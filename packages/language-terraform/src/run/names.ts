// The names and URNs that addresses have in a stack. They are those of a converted program, so that one state file can
// be imported into either.
import { createUrn, parseUrn, type Urn } from "@purlin/model";
import { stepsOf } from "@purlin/terraform-config";
import type { Address, Step } from "../config/addresses.js";
import type { ModuleNode } from "../config/tree.js";
import type { Session } from "./session.js";

/** It does not depend on the module's source, which can change without any effect on the resources. */
export const MODULE_TYPE = "terraform:index:Module";

export function nameOf({ options: { componentName } }: Session, steps: readonly Step[]): string {
  return [componentName ?? [], ...steps.map(({ name, key }) => [name, key ?? []])].flat(2).join("-");
}

/** `type` is the token of the resource. */
export function urnOf(session: Session, address: Address, type: string = MODULE_TYPE): Urn {
  const { project, stack, owner } = session.options;
  const steps = stepsOf(address);
  if (steps.length === 0) return owner;
  const parent = urnOf(session, { modules: steps.slice(0, -1) });
  return createUrn({ project, stack, type, name: nameOf(session, steps), parent });
}

/** Whether a token such as `aws:index/s3Bucket:S3Bucket` is that of a type such as `aws_s3_bucket`. Its provider may be gone. */
function isTokenOf(token: string, type: string): boolean {
  const title = token.slice(token.lastIndexOf(":") + 1).toLowerCase();
  const words = type.toLowerCase().split(/[_-]/);
  return [0, 1, 2].some((skipped) => words.slice(skipped).join("") === title);
}

function escape(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * Finds the resources of the stack that are at an address, or inside it. A step without a key stands for all of its
 * instances, except for names that belong to another declaration: `web-2` may be `web[2]`, or be called that.
 */
export async function findResources(session: Session, address: Address): Promise<string[]> {
  const { componentName, configuration } = session.options;
  const steps = stepsOf(address);
  let node: ModuleNode | undefined = configuration.root;
  const patterns = steps.map((step) => {
    const { calls, resources } = node?.definition ?? {};
    const siblings =
      step === address.resource
        ? [...(resources?.values() ?? [])].filter(({ type }) => type === address.resource?.type)
        : [...(calls?.values() ?? [])];
    const longer = siblings.flatMap(({ name }) => (name.startsWith(`${step.name}-`) ? `(?!${escape(name)}(-|$))` : []));
    node = node?.children.get(step.name);
    return step.key === undefined ? `${longer.join("")}${escape(step.name)}(-.*)?` : escape(`${step.name}-${step.key}`);
  });
  const whole = [...(componentName === undefined ? [] : [escape(componentName)]), ...patterns].join("-");
  const pattern = new RegExp(`^${whole}${address.resource ? "" : "(-.*)?"}$`, "s");
  // All before the name, with a last type that is empty for a resource.
  const place = urnOf(session, address, address.resource ? "" : MODULE_TYPE).slice(
    0,
    -`::${nameOf(session, steps)}`.length,
  );
  return (await session.inventory()).urns.filter((urn) => {
    if (!urn.startsWith(place)) return false;
    const { name, type } = parseUrn(urn);
    return (
      pattern.test(name) &&
      (!address.resource || (urn.startsWith(`${place}${type}::`) && isTokenOf(type, address.resource.type)))
    );
  });
}
