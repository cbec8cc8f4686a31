// What a `resource` or a `data` block says.
import { type Block, blocksOf, didYouMean, type Expression } from "@purlin/hcl";
import { formatPropertyPath } from "@purlin/model";
import {
  attributeOf,
  BUILT_IN_SOURCE,
  keyOf,
  labelOf,
  lifecycleOf,
  type Module,
  type Reporter,
  sourceOf,
  unquoted,
  unescaped,
} from "@purlin/terraform-config";
import { singleItemOf } from "@purlin/terraform-config/nested-blocks";
import { ConfigurationError, refuse } from "../errors.js";
import type { Source } from "../expressions/references.js";
import { checkBody } from "../providers/bodies.js";
import { type Description, type FieldType, type Member, REMOTE_STATE, TERRAFORM_DATA } from "../providers/types.js";
import {
  allowOnly,
  type Condition,
  conditionsIn,
  constantFlag,
  expressionsOf,
  listedIn,
  type ProviderReference,
  providerReferenceOf,
  type Repetition,
  repetitionOf,
  required,
  withoutItems,
} from "./blocks.js";

export interface Provisioner {
  /** Its arguments, without `when` and `on_failure`. */
  readonly block: Block;
  readonly runsAtDestroy: boolean;
  readonly mayFail: boolean;
}

/** An item of `ignore_changes`. In Terraform, a final `["key"]` picks from a map, and stands for all of an object. */
export interface Ignored {
  readonly path: string;
  /** Set if only the value of `holder` tells which of the two it is. */
  readonly ifObject?: { readonly holder: Expression; readonly path: string };
}

export interface Resource {
  /** Such as `aws_vpc.main` or `data.aws_region.current`. */
  readonly key: string;
  readonly isManaged: boolean;
  readonly type: string;
  readonly name: string;
  /** Only what the provider's schema describes. */
  readonly body: Block;
  readonly member: Member;
  readonly provider: ProviderReference;
  readonly repetition: Repetition | undefined;
  readonly dependsOn: readonly Expression[];
  readonly preconditions: readonly Condition[];
  readonly postconditions: readonly Condition[];
  readonly provisioners: readonly Provisioner[];
  readonly createsFirst: boolean;
  readonly isProtected: boolean;
  readonly ignoredChanges: readonly Ignored[];
  readonly replacementTriggers: readonly Expression[];
  /** Why no instance of it can be deployed. A block that turns out to have none is no obstacle. */
  readonly unsupported: ConfigurationError | undefined;
}

const SETTINGS = ["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"];
const CONDITIONS = ["precondition", "postcondition", "enabled"];
const MANAGED_LIFECYCLE = [
  ...CONDITIONS,
  "create_before_destroy",
  "prevent_destroy",
  "ignore_changes",
  "replace_triggered_by",
];
const LOCAL_EXEC = ["command", "working_dir", "interpreter", "environment", "quiet"];
const NO_MEMBER: Member = { token: "", type: { kind: "object", fields: [] } };

export function resourceOf(
  block: Block,
  module: Module,
  providers: ReadonlyMap<string, Description>,
  reporter: Reporter,
): Resource {
  const type = labelOf(block, 0);
  const written = attributeOf(block, "provider")?.value;
  const provider = written ? providerReferenceOf(written) : { name: type.split("_", 1)[0] ?? "" };
  const isEphemeral = block.type === "ephemeral";
  const member = isEphemeral
    ? NO_MEMBER
    : memberOf(block, sourceOf(module, provider.name.split(".", 1)[0] ?? ""), providers);
  const lifecycle = lifecycleOf(block);
  allowOnly(lifecycle, block.type === "resource" ? MANAGED_LIFECYCLE : CONDITIONS, reporter);
  const provisioners = blocksOf(block.body, "provisioner");
  const remote = provisioners.find((each) => labelOf(each) !== "local-exec");
  return {
    key: keyOf(block) ?? "",
    isManaged: block.type === "resource",
    type,
    name: labelOf(block),
    body: isEphemeral
      ? { ...block, body: { items: [] } }
      : checkBody(unescaped(withoutItems(block, SETTINGS)), member.type, reporter),
    member,
    provider,
    repetition: repetitionOf(block),
    dependsOn: listedIn(block, "depends_on"),
    preconditions: conditionsIn(lifecycle, "precondition"),
    postconditions: conditionsIn(lifecycle, "postcondition"),
    provisioners: remote ? [] : provisioners.map((each) => provisionerOf(each, reporter)),
    createsFirst: constantFlag(lifecycle, "create_before_destroy") ?? false,
    isProtected: constantFlag(lifecycle, "prevent_destroy") ?? false,
    ignoredChanges: ignoredPaths(lifecycle, member),
    replacementTriggers: listedIn(lifecycle, "replace_triggered_by"),
    unsupported: isEphemeral
      ? new ConfigurationError(
          block.typeRange,
          "an ephemeral resource is not supported",
          "Pass the value in a sensitive variable.",
        )
      : remote &&
        new ConfigurationError(
          remote.typeRange,
          `the provisioner "${labelOf(remote)}" is not supported`,
          'Run ssh or scp with "local-exec".',
        ),
  };
}

/** Returns what has to be evaluated for a resource. A provisioner that runs at its destruction has no references. */
export function sourcesOf(resource: Resource): Source[] {
  return [
    resource.body,
    ...(resource.repetition ? [resource.repetition.expression] : []),
    ...(resource.provider.key ? [resource.provider.key] : []),
    ...resource.dependsOn,
    ...resource.replacementTriggers,
    ...expressionsOf([...resource.preconditions, ...resource.postconditions]),
    ...resource.provisioners.map(({ block }) => block),
  ];
}

function memberOf(block: Block, source: string, providers: ReadonlyMap<string, Description>): Member {
  const key = `${block.type}.${labelOf(block, 0)}`;
  const builtIn =
    key === "resource.terraform_data"
      ? TERRAFORM_DATA
      : key === "data.terraform_remote_state"
        ? REMOTE_STATE
        : undefined;
  const description = providers.get(source);
  const found = source === BUILT_IN_SOURCE ? builtIn : description?.members.find((member) => member.key === key);
  const others = (description?.otherKeys ?? []).flatMap((other) =>
    other.startsWith(`${block.type}.`) ? other.slice(block.type.length + 1) : [],
  );
  return (
    found ??
    refuse(
      block.labels[0]?.range ?? block.typeRange,
      `the provider ${source} has no ${block.type === "data" ? "data source" : "resource"} "${labelOf(block, 0)}"`,
      didYouMean(labelOf(block, 0), others),
    )
  );
}

function provisionerOf(block: Block, reporter: Reporter): Provisioner {
  allowOnly(block, [...LOCAL_EXEC, "when", "on_failure", "connection"], reporter);
  required(block, "command");
  function says(name: string, word: string, usual: string): boolean {
    const written = attributeOf(block, name)?.value;
    const node = written && unquoted(written);
    if (node && (node.kind !== "variable" || ![word, usual].includes(node.name)))
      refuse(node.range, `"${name}" has to be ${usual} or ${word}`);
    return node?.kind === "variable" && node.name === word;
  }
  return {
    block: withoutItems(block, ["when", "on_failure", "connection"]),
    runsAtDestroy: says("when", "destroy", "create"),
    mayFail: says("on_failure", "continue", "fail"),
  };
}

function ignoredPaths(lifecycle: Block | undefined, { type }: Member): Ignored[] {
  const written = attributeOf(lifecycle, "ignore_changes")?.value;
  const whole = written && unquoted(written);
  const settable = type.fields.filter((field) => field.required ?? field.optional).map(({ property }) => property);
  if (whole?.kind === "variable" && whole.name === "all") return settable.map((path) => ({ path }));
  return listedIn(lifecycle, "ignore_changes").flatMap((node): Ignored[] => {
    const { path } = followPath(node, type);
    if (!settable.includes(String(path[0]))) return [];
    const own = { path: formatPropertyPath(path) };
    if (node.kind !== "index" || node.key.kind !== "string") return [own];
    const holder = followPath(node.source, type);
    const around = formatPropertyPath(holder.path);
    if (holder.type.kind === "dynamic") return [{ ...own, ifObject: { holder: node.source, path: around } }];
    return [holder.type.kind === "object" ? { path: around } : own];
  });
}

/** Converts a path such as `settings[0].name`, which starts in an object of `root`. `start` is what stands for that object. */
export function propertyPathOf(whole: Expression, root: FieldType, start?: Expression): (string | number)[] {
  return followPath(whole, root, start).path;
}

interface Followed {
  readonly path: (string | number)[];
  readonly type: FieldType;
  readonly isSingle?: boolean;
}

function followPath(whole: Expression, root: FieldType, start?: Expression): Followed {
  function follow(node: Expression): Followed {
    if (node === start) return { path: [], type: root };
    const { path, type, isSingle } =
      node.kind === "member" || node.kind === "index" ? follow(node.source) : { path: [], type: root, isSingle: false };
    const key = node.kind === "index" ? node.key : node;
    const step =
      key.kind === "number"
        ? Number(key.text)
        : key.kind === "string"
          ? key.value
          : key === node && "name" in node
            ? node.name
            : undefined;
    if (step === undefined)
      refuse(node.range, "this has to be the name of an attribute, with keys that are written out");
    if (type.kind === "object") {
      const field =
        type.fields.find(({ name }) => name === step) ?? refuse(node.range, `there is no attribute "${step}"`);
      return { path: [...path, field.property], type: field.type, isSingle: singleItemOf(field) !== undefined };
    }
    const inner = "element" in type ? type.element : type;
    return { path: isSingle ? path : [...path, type.kind === "map" ? String(step) : step], type: inner };
  }
  return follow(whole);
}
