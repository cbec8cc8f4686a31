// Fills a server with stacks through its API, as a client would, but without running programs.
import { createUrn, STACK_REFERENCE_TYPE, STACK_TYPE, stackUrn, type StoredResource } from "@purlin/model";
import { ADMIN_TOKEN } from "../support/processes.js";

export interface Deployed {
  readonly resources: readonly StoredResource[];
  /** The state before. Each resource that differs from it gets a step. */
  readonly before?: readonly StoredResource[];
  readonly message?: string;
  /** The last step then fails with this. */
  readonly error?: string;
}

const TYPES = [
  "aws:ecs/service:Service",
  "aws:iam/role:Role",
  "aws:lb/targetGroup:TargetGroup",
  "aws:sqs/queue:Queue",
  "aws:cloudwatch/metricAlarm:MetricAlarm",
];
const SERVICES = ["checkout", "inventory", "payments", "recommendations", "notifications", "search", "fulfilment"];
const IN_A_COMPONENT = 25;
const EVENTS_IN_A_BATCH = 500;

export class Api {
  constructor(readonly url: string) {}

  async call<Answer = Record<string, string>>(
    route: string,
    body?: unknown,
    authorization = `token ${ADMIN_TOKEN}`,
  ): Promise<Answer> {
    const [method = "", path] = route.split(" ");
    const text = typeof body === "string" || body === undefined ? body : JSON.stringify(body);
    const response = await fetch(`${this.url}/api/${path}`, { method, headers: { authorization }, body: text ?? null });
    const answer = await response.text();
    if (!response.ok) throw new Error(`${route}: ${response.status} ${answer}`);
    return JSON.parse(answer || "{}") as Answer;
  }

  async createStack(stack: string): Promise<void> {
    const [organization, project, stackName] = stack.split("/");
    await this.call(`POST stacks/${organization}/${project}`, { stackName });
  }

  /** Gives a function that calls the routes of the update, with its lease. */
  async begin(
    stack: string,
    message = "",
    leaseSeconds = 300,
  ): Promise<(route: string, body: unknown) => Promise<unknown>> {
    const { updateID } = await this.call(`POST stacks/${stack}/update`, { metadata: { message } });
    const path = `stacks/${stack}/update/${updateID}`;
    const { token } = await this.call(`POST ${path}`, { leaseSeconds });
    return (route, body) => this.call(route.replace(" ", ` ${path}/`), body, `update-token ${token}`);
  }

  async deploy(stack: string, { resources, before = [], message, error }: Deployed): Promise<void> {
    const update = await this.begin(stack, message);
    const olds = new Map(before.map((resource) => [resource.urn, resource]));
    const resourceChanges: Record<string, number> = {};
    const steps = resources.map((next) => {
      const old = olds.get(next.urn) ?? null;
      const op = !old ? "create" : JSON.stringify(old) === JSON.stringify(next) ? "same" : "update";
      resourceChanges[op] = (resourceChanges[op] ?? 0) + 1;
      return { op, urn: next.urn, type: next.type, logical: true, old, new: next };
    });
    const failed = error && steps.findLast(({ op }) => op !== "same");
    const payloads = steps.flatMap((metadata, at) => [
      { timestamp: 0, resourcePreEvent: { metadata } },
      ...(metadata === failed
        ? [{ timestamp: 0, diagnosticEvent: { urn: metadata.urn, severity: "error", message: error } }]
        : []),
      { timestamp: 1 + ((at * 7) % 40), [metadata === failed ? "resOpFailedEvent" : "resOutputsEvent"]: { metadata } },
    ]);
    const events = payloads.map((payload, sequence) => ({ ...payload, sequence }));
    while (events.length > 0) await update("POST events/batch", { events: events.splice(0, EVENTS_IN_A_BATCH) });
    await update("PATCH checkpoint", { version: 3, deployment: { resources } });
    await update("POST complete", { status: error ? "failed" : "succeeded", resourceChanges });
  }
}

/** Gives so many resources with long names, in components. Each `release` changes every tenth. */
export function resourcesOf(
  name: string,
  count: number,
  { release = 1, reads = [] as readonly string[] } = {},
): StoredResource[] {
  const [, project = "", stack = ""] = name.split("/");
  const root = stackUrn(project, stack);
  const outputs = { url: `https://${stack}.${project}.example.com`, subnets: ["subnet-0a1b2c", "subnet-3d4e5f"] };
  const resources: StoredResource[] = [{ urn: root, type: STACK_TYPE, custom: false, outputs }];
  function add(type: string, label: string, fields: Partial<StoredResource>): StoredResource {
    const { parent = root } = fields;
    const resource = {
      urn: createUrn({ project, stack, type, name: label, parent }),
      type,
      custom: true,
      parent,
      ...fields,
    };
    resources.push(resource);
    return resource;
  }
  for (const id of reads) add(STACK_REFERENCE_TYPE, id, { id, external: true, inputs: { name: id } });
  const shared = add("aws:ec2/vpc:Vpc", `${project}-${stack}-shared-network`, { id: "vpc-0f3a9c", protect: true });
  for (let group = 0; resources.length < count; group++) {
    const service = `${project}-${stack}-eu-central-1-${SERVICES[group % SERVICES.length]}-service-${group}`;
    const { urn: parent } = add("acme:platform:Service", service, { custom: false });
    let last = shared;
    for (let at = 1; at < IN_A_COMPONENT && resources.length < count; at++) {
      const type = TYPES[at % TYPES.length] ?? "";
      const label = `${service}-internal-customer-facing-${type.split(":")[2]?.toLowerCase()}-${at}`;
      const version = resources.length % 10 === 0 ? release : 1;
      const statement = {
        Effect: "Allow",
        Action: ["sqs:SendMessage", ...(version > 1 ? ["sqs:DeleteMessage"] : [])],
        Resource: "*",
      };
      const inputs = {
        name: label,
        image: `registry.example.com/${project}:1.${version}.0`,
        policy: JSON.stringify({ Statement: [statement] }),
        tags: { team: project, stage: stack },
      };
      const id = `arn:aws:${type.split(/[:/]/)[1]}:eu-central-1:123456789012:${group}/${at}`;
      last = add(type, label, {
        parent,
        id,
        inputs,
        outputs: { ...inputs, arn: id },
        dependencies: [(at % 4 === 1 ? shared : last).urn],
      });
    }
  }
  return resources;
}
