// What the settings in a request may be. A setting that Purlin does not honour is refused, unless it is empty.
import { isJsonObject, RUN_OPERATIONS, type RunOperation } from "@purlin/model";
import { z } from "zod";

/** A secret is a list of its one text, so that it can be told from a plain value and from a group of settings. */
export type Value = string | readonly [secret: string];

export const MASK = "[secret]";

const MAX_VALUE_CHARACTERS = 64 * 1024;
const MAX_COMMANDS = 100;
/** The runner sets these, so that the CLI reaches the run's own stack. */
const RESERVED_VARIABLE = /^(__proto__|(PULUMI|PURLIN)_(ACCESS_TOKEN|BACKEND_URL|STACK))$/;
const GIT_URL = /^((https?|ssh|git|file):\/\/(?!-)|\/|\w[\w.-]*(@\w[\w.-]*)?:(?![:-]|\/\/))[^\p{Cc}]+$/u;
const URL_WITH_CREDENTIALS = /^(https?:\/\/[^/]*|\w+:\/\/[^/]*:[^/]*)@/;

const text = z
  .string()
  .max(MAX_VALUE_CHARACTERS)
  .regex(/^[^\0]*$/, "expected text without NUL");

/** Takes the forms of Pulumi's client, of its OpenAPI document and of this server's answers. */
const value = z.union(
  [
    text,
    z
      .object({ isSecret: z.boolean(), value: text.default("") })
      .transform((given): Value => (given.isSecret ? [given.value] : given.value)),
    z.strictObject({ plaintext: text, secret: z.literal("").optional() }).transform(({ plaintext }) => plaintext),
    z.strictObject({ secret: text.default("") }).transform(({ secret }): Value => [secret]),
  ],
  `expected a text or {secret: TEXT}, of at most ${MAX_VALUE_CHARACTERS} characters and without NUL`,
);
const credential = value.transform((given): Value => (typeof given === "string" ? [given] : given));

function isEmpty(given: unknown): boolean {
  return !given || (typeof given === "object" && Object.values(given).every(isEmpty));
}

function unsupported(instead: string): z.ZodType {
  return z
    .unknown()
    .refine(isEmpty, `this server does not have that setting. ${instead}`)
    .transform(() => undefined)
    .optional();
}

/** Go writes an empty text for a field that is not set, which is read as null. */
function optionalText(isValid: (given: string) => boolean, expected: string): z.ZodType {
  return text
    .refine((given) => given === "" || (given.length <= 2048 && isValid(given)), `expected ${expected}`)
    .transform((given) => given || null)
    .nullish();
}

function group(fields: Record<string, z.ZodType>): z.ZodType {
  return z.strictObject(fields).nullish();
}

const gitRef = optionalText((ref) => !/^[-+/]|[\p{Cc} ~^:?*[\\]|\.\.|@\{/u.test(ref), "a name that git allows");
const flag = z.boolean().nullish();
const ONLY_GIT = "Use sourceContext.git.";
const NO_TRIGGERS = "Give the repository's URL as sourceContext.git.repoUrl, and start runs from your CI.";
const RUNNER_CHOOSES = "The runner makes a fresh folder for each run.";

const git = group({
  repoUrl: optionalText(
    (url) => GIT_URL.test(url) && !URL_WITH_CREDENTIALS.test(url),
    "an https, http, ssh, git or file URL without credentials, which belong in gitAuth",
  ),
  branch: gitRef,
  tag: gitRef,
  commit: optionalText((hash) => /^[\da-f]{7,64}$/i.test(hash), "a commit's hash"),
  repoDir: optionalText((path) => !/^([/\\]|\w:)|(^|[/\\])\.\.([/\\]|$)/.test(path), "a folder inside the repository"),
  gitAuth: group({
    accessToken: credential.nullish(),
    sshAuth: group({ sshPrivateKey: credential.nullish(), password: credential.nullish() }),
    basicAuth: group({ userName: credential.nullish(), password: credential.nullish() }),
  }),
});

const variables = z
  .custom<object>(isJsonObject, "expected a map")
  .check(({ value: map, issues }) => {
    for (const name of isJsonObject(map) ? Object.keys(map) : []) {
      // A name that is malformed may be a whole NAME=SECRET, so it is not repeated.
      if (!/^[A-Za-z_][\w.-]{0,255}$/.test(name))
        issues.push({ code: "custom", input: map, message: "expected names of letters, digits and underscores" });
      if (RESERVED_VARIABLE.test(name)) issues.push({ code: "custom", input: map, message: `${name} is reserved` });
    }
  })
  .pipe(z.record(z.string(), value.nullable()));

const image = z.preprocess(
  (given) => (typeof given === "string" ? { reference: given } : given),
  group({
    reference: optionalText((reference) => /^\w[\w.:/@-]*$/.test(reference), "an image's reference"),
    credentials: unsupported("Give the runner's service account a pull secret."),
  }),
);

const SETTINGS = {
  sourceContext: group({ git, hg: unsupported(ONLY_GIT), template: unsupported(ONLY_GIT) }),
  operationContext: group({
    preRunCommands: z.array(text).max(MAX_COMMANDS).nullish(),
    environmentVariables: variables.nullish(),
    options: group({
      skipInstallDependencies: flag,
      skipIntermediateDeployments: flag,
      deleteAfterDestroy: flag,
      remediateIfDriftDetected: flag,
      shell: optionalText((shell) => /^[^-\p{Cc}][^\p{Cc}]*$/u.test(shell), "the name or path of a shell"),
    }),
    operation: unsupported("Give `operation` at the top of a run's request."),
    oidc: unsupported("Log in to the cloud with an environment of the stack."),
    role: unsupported("A run has the role of whoever requested it."),
  }),
  executorContext: group({
    executorImage: image.optional(),
    workingDirectory: unsupported(RUNNER_CHOOSES),
    executorRootPath: unsupported(RUNNER_CHOOSES),
  }),
  agentPoolID: optionalText(() => true, "a pool's ID or name"),
  cacheOptions: unsupported(RUNNER_CHOOSES),
  gitHub: unsupported(NO_TRIGGERS),
  vcs: unsupported(NO_TRIGGERS),
  tag: unsupported("Leave it out."),
};

/** Has the layout of `RunSettings<Value>`, with null for what is to be removed. */
export type Patch = Readonly<Record<string, unknown>>;

export interface RunRequestPatch extends Patch {
  readonly operation: RunOperation;
  readonly inheritSettings: boolean;
}

export const settingsShape: z.ZodType<Patch> = z.strictObject(SETTINGS);
export const requestShape: z.ZodType<RunRequestPatch> = z.strictObject({
  ...SETTINGS,
  operation: z.enum(RUN_OPERATIONS),
  inheritSettings: z.boolean().default(true),
});
