// What OpenTofu and Purlin plan and do, in one form, so that the two can be compared.
import { join } from "node:path";
import type { Sandbox } from "../support/sandbox.js";
import { tofu } from "./conversion.js";

/** Such as "create net-a-subnet-0". */
export type Mutation = string;

/** The mutations of one run: "start MUTATION" and "end MUTATION", in the order in which they happened. */
export type Timeline = string[];

const OPERATIONS: Record<string, string> = {
  create: "create",
  "create-replacement": "create",
  update: "update",
  delete: "delete",
  "delete-replaced": "delete",
};

const parseLines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Gives the name that an instance has in a converted program. */
export function nameOf(address: string): string {
  const local = address.replace(/[\w-]+\.(?=[\w-]+(\[[^\]]*\])?$)/, "");
  return local.replaceAll("module.", "").replace(/["\]]/g, "").replace(/[.[]/g, "-");
}

export async function planOfTofu(box: Sandbox, ...args: string[]): Promise<Mutation[]> {
  const changes = parseLines(await tofu(box, "plan", "-json", ...args)).flatMap((event) =>
    event.type === "planned_change" && event.change.action !== "read" ? event.change : [],
  );
  return changes
    .flatMap(({ action, resource }) =>
      (action === "replace" ? ["create", "delete"] : [action]).map((it) => `${it} ${nameOf(resource.addr)}`),
    )
    .sort();
}

export async function timelineOfTofu(box: Sandbox, ...args: string[]): Promise<Timeline> {
  return parseLines(await tofu(box, "apply", "-json", "-auto-approve", ...args)).flatMap(({ type, hook }) => {
    const moment = { apply_start: "start", apply_complete: "end" }[type as string];
    return moment && hook.action in OPERATIONS ? `${moment} ${hook.action} ${nameOf(hook.resource.addr)}` : [];
  });
}

/** Runs a command such as `up --yes`, or `preview`. */
export async function timelineOf(box: Sandbox, command: string): Promise<Timeline> {
  const log = join(box.root, "events.jsonl");
  await box.ok(`${command} --event-log ${log}`);
  return parseLines(box.read(log)).flatMap(({ resourcePreEvent: start, resOutputsEvent: end }) => {
    const step = (start ?? end)?.metadata;
    const isCustom = step && (step.new ?? step.old).custom && !step.type.startsWith("pulumi:");
    const operation = isCustom && OPERATIONS[step.op];
    return operation ? `${start ? "start" : "end"} ${operation} ${step.urn.split("::").at(-1)}` : [];
  });
}

export function mutationsIn(timeline: Timeline): Mutation[] {
  return timeline.flatMap((event) => (event.startsWith("start ") ? event.slice("start ".length) : [])).sort();
}

interface StateResource {
  address: string;
  mode: string;
  depends_on?: string[];
}

interface StateModule {
  resources?: StateResource[];
  child_modules?: StateModule[];
}

/** Gives each instance's dependencies in OpenTofu's state, which are transitive, as pairs of names. */
export async function dependenciesInTofu(box: Sandbox): Promise<[dependent: string, dependency: string][]> {
  const inModule = ({ resources = [], child_modules: modules = [] }: StateModule): StateResource[] => [
    ...resources.filter(({ mode }) => mode === "managed"),
    ...modules.flatMap(inModule),
  ];
  const all = inModule(JSON.parse(await tofu(box, "show", "-json")).values.root_module);
  return all.flatMap(({ address, depends_on: dependencies = [] }) =>
    all
      .filter((other) => dependencies.includes(other.address.replace(/\[[^\]]*\]/g, "")))
      .map((other): [string, string] => [nameOf(address), nameOf(other.address)]),
  );
}

/** Gives the order of each two mutations that are of one instance, or of a pair: "FIRST before SECOND". */
export function orderIn(timeline: Timeline, pairs: readonly (readonly [string, string])[]): string[] {
  const mutations = mutationsIn(timeline);
  const instanceOf = (mutation: Mutation) => mutation.slice(mutation.indexOf(" ") + 1);
  const areRelated = (a: string, b: string) => a === b || pairs.some((pair) => pair.includes(a) && pair.includes(b));
  return mutations.flatMap((first) =>
    mutations
      .filter((second) => areRelated(instanceOf(first), instanceOf(second)))
      .filter((second) => timeline.indexOf(`end ${first}`) < timeline.indexOf(`start ${second}`))
      .map((second) => `${first} before ${second}`),
  );
}
