import { PurlinError } from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";

export const ORGANIZATION = "organization";
export const META_KEY = ".pulumi/meta.yaml";
export const STACKS_FOLDER = ".pulumi/stacks/";
/** Pulumi ignores this folder. */
export const OWN_FOLDER = ".pulumi/purlin/";
export const JOURNALS_FOLDER = `${OWN_FOLDER}journals/`;

const NAME = /^(?!\.+$)[\w.-]{1,100}$/;

/** Where the objects of one stack are. Folders end with a slash. */
export interface StackKeys {
  readonly name: StackName;
  /** Tells the stack from every other in the store. */
  readonly id: string;
  /** Without the suffix of a compression. */
  readonly checkpoint: string;
  readonly tags: string;
  readonly history: string;
  readonly backups: string;
  readonly locks: string;
  readonly journal: string;
  readonly finishedJournals: string;
  /** Outcomes that came after their update had lost the stack. */
  readonly late: string;
  readonly staged: string;
}

/** The legacy layout has no projects: a stack's name is all that tells it from another. */
export function stackKeys(name: StackName | undefined, legacy: boolean): StackKeys {
  const { organization = "", project = "", stack = "" } = name ?? {};
  assertName("stack", stack);
  if (!legacy) assertName("project", project);
  if (organization !== ORGANIZATION && organization !== "") {
    throw new PurlinError("INVALID_STACK_NAME", `this backend has no organization "${organization}"`, {
      hint: `On a self-managed backend every stack is ${ORGANIZATION}/<project>/<stack>.`,
    });
  }
  const path = legacy ? stack : `${project}/${stack}`;
  // No project can have this name.
  const own = legacy ? `@legacy/${stack}` : path;
  return {
    name: { organization: ORGANIZATION, project, stack },
    id: own,
    checkpoint: `${STACKS_FOLDER}${path}.json`,
    tags: `${STACKS_FOLDER}${path}.pulumi-tags`,
    history: `.pulumi/history/${path}/`,
    backups: `.pulumi/backups/${path}/`,
    locks: `.pulumi/locks/${legacy ? "" : `${ORGANIZATION}/`}${path}/`,
    journal: `${JOURNALS_FOLDER}${own}/`,
    finishedJournals: `${OWN_FOLDER}history/${own}/`,
    late: `${OWN_FOLDER}late/${own}/`,
    staged: `${OWN_FOLDER}staged/${own}/`,
  };
}

/** Another stack's name may begin with this one's checkpoint, since names have dots in them. */
export function isBackupOf(checkpoint: string): (object: { key: string }) => boolean {
  return ({ key }) => /^(\.gz|\.zst)?\.(bak|\d{19})$/.test(key.slice(checkpoint.length));
}

export function isValidName(name: string): boolean {
  return NAME.test(name);
}

export function transactionKey(id: string): string {
  return `${OWN_FOLDER}transactions/${id}`;
}

function assertName(kind: string, name: string): void {
  if (isValidName(name)) return;
  throw new PurlinError("INVALID_STACK_NAME", `${JSON.stringify(name)} cannot be the name of a ${kind}`, {
    hint: "A name has 1 to 100 letters, digits, dashes, underscores and dots, and not only dots.",
  });
}
