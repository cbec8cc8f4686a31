import { isPurlinError, isUnreadableState, parseUrn, PurlinError } from "@purlin/model";
import type { StackInfo } from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { isValidName, JOURNALS_FOLDER, META_KEY, ORGANIZATION, stackKeys, STACKS_FOLDER } from "./layout.js";
import { isSwitchedOn, type StackLocation, type OpenBackend } from "./location.js";
import { describeStack, renameStack } from "./stacks.js";
import { readState } from "./state/inspect.js";
import { mapLimited, putIfAbsent } from "./stores/bulk.js";

const CHECKPOINT_PATH = /^(?:([^/]+)\/)?([^/]+)\.json(?:\.gz|\.zst)?$/;
const JOURNAL_PATH = /^([^/]+)\/([^/]+)\/\d+-0+$/;

/** The stacks of a store, and its layout. */
export class Catalog {
  private constructor(
    readonly backend: OpenBackend,
    private legacy: boolean,
    private hasMeta: boolean,
  ) {}

  static async open(backend: OpenBackend): Promise<Catalog> {
    const meta = await backend.store.get(META_KEY);
    if (!meta) {
      const names = await namesIn(backend);
      const legacy =
        names.length > 0 ? names.some(({ project }) => project === "") : isSwitchedOn(backend.env, "LEGACY_LAYOUT");
      return new Catalog(backend, legacy, false);
    }
    const version = /^\uFEFF?version:\s*(\d+)/m.exec(meta.data.toString())?.[1];
    if (version === "0" || version === "1") return new Catalog(backend, version === "0", version === "1");
    throw new PurlinError(
      "STATE_TOO_NEW",
      `${META_KEY} of ${backend.url} ${version ? `is of version ${version}` : "has no version"}`,
      {
        hint: "Upgrade Purlin. If the file is damaged, it should read `version: 1`.",
      },
    );
  }

  location(name: StackName | undefined): StackLocation {
    this.#assertUsable();
    return { ...this.backend, keys: stackKeys(name, this.legacy) };
  }

  async prepareForStack(): Promise<void> {
    if (!this.legacy && !this.hasMeta) await putIfAbsent(this.backend.store, META_KEY, "version: 1\n");
  }

  async list(project: string): Promise<StackInfo[]> {
    this.#assertUsable();
    const names = (await namesIn(this.backend)).filter((name) =>
      this.legacy ? name.project === "" : name.project !== "" && [name.project, ""].includes(project),
    );
    const stacks = await mapLimited(
      names,
      (name) =>
        describeStack(this.location(name)).catch((error: unknown) => {
          if (isPurlinError(error, "STACK_NOT_FOUND")) return undefined;
          // A stack that cannot be read is still there.
          if (isUnreadableState(error) || isPurlinError(error, "STATE_TOO_NEW")) {
            return {
              name,
              lastUpdate: "",
              resourceCount: 0,
              updateInProgress: false,
              secretsProviderJson: "",
              tags: {},
            };
          }
          throw error;
        }),
      Number(this.backend.env.PULUMI_DIY_BACKEND_PARALLEL),
    );
    return stacks.flatMap((stack) => stack ?? []);
  }

  /** Moves each stack of the legacy layout into the project that its URNs name. It can be run again after a crash. */
  async upgrade(): Promise<StackName[]> {
    const moves: [StackLocation, StackLocation][] = [];
    for (const name of (await namesIn(this.backend)).filter(({ project }) => project === "")) {
      const from = { ...this.backend, keys: stackKeys(name, true) };
      const urn = (await readState(from, true)).resources?.[0]?.urn;
      if (urn)
        moves.push([from, { ...this.backend, keys: stackKeys({ ...name, project: parseUrn(urn).project }, false) }]);
    }
    for (const [from, to] of moves) await renameStack(from, to, "");
    await this.backend.store.put(META_KEY, Buffer.from("version: 1\n"));
    this.legacy = false;
    this.hasMeta = true;
    return moves.map(([, to]) => to.keys.name);
  }

  #assertUsable(): void {
    if (!this.legacy || isSwitchedOn(this.backend.env, "IGNORE_DEPRECATION_ERROR")) return;
    throw new PurlinError("LEGACY_LAYOUT", `${this.backend.url} has the old layout, in which stacks have no project`, {
      hint: "Run `purlin state upgrade`, or set PULUMI_DIY_BACKEND_IGNORE_DEPRECATION_ERROR=true to go on with it.",
    });
  }
}

/** A stack that is being made or renamed may have only a journal so far. */
async function namesIn({ store }: OpenBackend): Promise<StackName[]> {
  const find = async (folder: string, pattern: RegExp): Promise<string[]> =>
    (await store.list(folder)).flatMap(({ key }) => {
      const [, project = "", stack = ""] = pattern.exec(key.slice(folder.length)) ?? [];
      return isValidName(stack) && (project === "" || isValidName(project)) ? [`${project}/${stack}`] : [];
    });
  const paths = new Set(
    (await Promise.all([find(STACKS_FOLDER, CHECKPOINT_PATH), find(JOURNALS_FOLDER, JOURNAL_PATH)])).flat(),
  );
  return [...paths].sort().map((path) => {
    const [project = "", stack = ""] = path.split("/");
    return { organization: ORGANIZATION, project, stack };
  });
}
