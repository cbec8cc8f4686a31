// Finds a root module's backend and its settings. No message quotes a setting's value, since some are credentials.
import { join, resolve } from "node:path";
import {
  type Attribute,
  attributesOf,
  type Block,
  blocksOf,
  type Diagnostic,
  evaluate,
  EvaluationError,
  type Expression,
  NOWHERE,
  parseExpression,
  SourceFile,
} from "@purlin/hcl";
import { getOwn, isJsonObject, isList, type Json, type JsonObject, mapValues } from "@purlin/model";
import { assignmentsIn, blocksIn, labelOf, readFiles, readSource, Reporter } from "@purlin/terraform-config";
import { toJson, ValueError } from "@purlin/terraform-functions";
import type { Backend } from "@purlin/terraform-state";

const INIT_HINT = "Run `tofu init` in that folder, or give the settings after -- with --backend-config.";
/** The settings whose values `--backend-config KEY=VALUE` takes as HCL. All others are text. */
const COLLECTIONS = /^(endpoints|assume_role|assume_role_with_web_identity|.*_(files|ids|arns|tags|keys))$/;

export interface RootModule {
  readonly directory: string;
  /** Where `init` keeps its files, relative to `directory`. */
  readonly dataFolder: string;
  /** The values of `--backend-config`: `KEY=VALUE`, or a file's path relative to `cwd`. */
  readonly overrides: readonly string[];
  readonly cwd: string;
}

type Found = Pick<Backend, "type" | "settings">;

/** Returns undefined after it has reported an error. */
export async function findBackend(root: RootModule, reporter: Reporter): Promise<Found | undefined> {
  const own = new Reporter();
  const found = await chooseBackend(root, own);
  reporter.add(...own.diagnostics.map(withoutExcerpt));
  return own.hasErrors ? undefined : found;
}

async function chooseBackend(root: RootModule, reporter: Reporter): Promise<Found | undefined> {
  const block = await backendBlock(root.directory, reporter);
  if (reporter.hasErrors) return undefined;
  const type = block?.type === "cloud" ? "cloud" : block ? labelOf(block) : "local";
  const written = block ? attributesOf(block.body) : [];
  if (type !== "local" && type !== "s3") return { type, settings: {} };
  for (const inner of block?.body.items ?? [])
    if (inner.kind === "block") reporter.error(inner.typeRange, `"${inner.type}" has to be an attribute, with "="`);

  // As with `init`, settings that are given replace all that were saved.
  const saved = root.overrides.length === 0 ? await savedBackend(root, reporter) : undefined;
  if (saved) {
    if (saved.type !== type)
      return reporter.error(NOWHERE, `the backend is "${type}", but was "${saved.type}" at the last init`, INIT_HINT);
    // Either the block has changed since `init`, or `init` has overridden it. A guess could adopt another state.
    for (const { name, nameRange, value } of written) {
      const constant = constantOf(value);
      if (constant !== undefined && comparable(constant) !== comparable(getOwn(saved.settings, name) ?? null))
        reporter.error(nameRange, `the backend's setting "${name}" had another value at the last init`, INIT_HINT);
    }
    return saved;
  }
  const settings = new Map<string, Json>();
  for (const override of root.overrides)
    for (const [name, value] of await settingsIn(override, root.cwd, reporter)) settings.set(name, value);
  const kept = constantsOf(
    written.filter(({ name }) => !settings.has(name)),
    reporter,
  );
  return { type, settings: Object.fromEntries([...kept, ...settings]) };
}

/** Returns the `backend` or `cloud` block. One in an override file replaces any other. */
async function backendBlock(directory: string, reporter: Reporter): Promise<Block | undefined> {
  const files = await readFiles(directory, ".", reporter);
  const all = blocksIn({ files }, "terraform").flatMap(({ body }) => [
    ...blocksOf(body, "backend"),
    ...blocksOf(body, "cloud"),
  ]);
  const overriding = all.filter(({ typeRange }) => /(^|_)override\.(tf|tofu)(\.json)?$/.test(typeRange.file.name));
  const [first, second] = all.filter((block) => !overriding.includes(block));
  if (second) reporter.error(second.typeRange, "a root module can have only one backend");
  return overriding.at(-1) ?? first;
}

/** Returns the backend that `init` has saved, with the settings of its `-backend-config` and of variables. */
async function savedBackend({ directory, dataFolder }: RootModule, reporter: Reporter): Promise<Found | undefined> {
  const name = join(dataFolder, "terraform.tfstate");
  const source = await readSource(resolve(directory, name), name, reporter);
  try {
    const { backend } = JSON.parse(source?.text || "{}") as JsonObject;
    if (!backend) return undefined;
    if (isJsonObject(backend) && typeof backend.type === "string" && isJsonObject(backend.config))
      return { type: backend.type, settings: backend.config };
  } catch {
    // The parser's message would quote the file.
  }
  return reporter.error(NOWHERE, `${name} is damaged`, INIT_HINT);
}

async function settingsIn(override: string, cwd: string, reporter: Reporter): Promise<[string, Json][]> {
  const [, name, text = ""] = /^([^=]*)=(.*)$/s.exec(override) ?? [];
  if (name === undefined) {
    const source = await readSource(resolve(cwd, override), override, reporter);
    if (!source && !reporter.hasErrors) reporter.error(NOWHERE, `${override} does not exist`);
    return source ? constantsOf(assignmentsIn(source, reporter), reporter) : [];
  }
  if (!COLLECTIONS.test(name)) return [[name, text]];
  const { expression, diagnostics } = parseExpression(new SourceFile("", text));
  const value = diagnostics.length === 0 ? constantOf(expression) : undefined;
  if (value === undefined) reporter.error(NOWHERE, `--backend-config ${name} has to be a constant in HCL`);
  return [[name, value ?? null]];
}

function constantsOf(attributes: readonly Attribute[], reporter: Reporter): [string, Json][] {
  return attributes.map(({ name, nameRange, value }) => {
    const constant = constantOf(value);
    if (constant === undefined)
      reporter.error(nameRange, `the backend's setting "${name}" is not a constant`, INIT_HINT);
    return [name, constant ?? null];
  });
}

function constantOf(node: Expression): Json | undefined {
  try {
    return toJson(evaluate(node));
  } catch (error) {
    if (error instanceof EvaluationError || error instanceof ValueError) return undefined;
    throw error;
  }
}

/** Returns the same text for a value as it is written, and as `init` saves it: converted, sorted and with nulls. */
function comparable(value: Json): string {
  if (isList(value)) return JSON.stringify([...new Set(value.map(comparable))].sort());
  if (!isJsonObject(value)) return JSON.stringify(value === null ? null : String(value));
  const entries = Object.entries(mapValues(value, comparable)).filter(([, text]) => text !== "null");
  return JSON.stringify(entries.sort());
}

/** Puts the file and line into the message, so that the line itself is not printed. */
function withoutExcerpt({ range, message, ...rest }: Diagnostic): Diagnostic {
  const place = range.file.name && `${range.file.name}:${range.file.position(range.start).line}: `;
  return { ...rest, range: NOWHERE, message: place + message.replace(/, and found ".*"$/s, "") };
}
