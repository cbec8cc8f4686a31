import { createHash } from "node:crypto";
import { chmod, mkdir, readFile, rm, rmdir, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { errnoOf } from "@purlin/model";
import type { Property, ResourceType } from "../resource-type.js";

interface DirectoryState {
  readonly path: string;
  readonly mode: string;
}

interface FileState extends DirectoryState {
  readonly content: string;
  readonly sha256?: string;
}

const PATH: Property = {
  type: "string",
  required: true,
  replaces: true,
  description: "Absolute, or relative to the program. It is also the ID.",
};

function modeProperty(fallback: string): Property {
  const validate = (mode: string): string | undefined =>
    /^[0-7]{4}$/.test(mode) ? undefined : "has to be four octal digits, such as 0644";
  return { type: "string", default: fallback, description: "Permissions, in octal.", validate };
}

export const file: ResourceType<FileState> = {
  description: "A text file.",
  inputs: {
    path: PATH,
    content: { type: "string", required: true, description: "The text, in UTF-8." },
    mode: modeProperty("0644"),
  },
  outputs: { sha256: { type: "string", description: "The digest of the content." } },
  async create(inputs, { cwd }) {
    const path = resolve(cwd, inputs.path);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, inputs.content, { flag: "wx", mode: inputs.mode }).catch(refuseExisting(inputs.path));
    await chmod(path, inputs.mode);
    return { id: inputs.path, state: withDigest(inputs) };
  },
  async read(path, _, { cwd }) {
    const mode = await modeOf(resolve(cwd, path));
    return mode === undefined
      ? undefined
      : withDigest({ path, mode, content: await readFile(resolve(cwd, path), "utf8") });
  },
  async update(path, _, inputs, { cwd }) {
    // Restrict the mode first, so that the new content is never readable under the old mode.
    await chmod(resolve(cwd, path), 0o600).catch(unlessMissing);
    await writeFile(resolve(cwd, path), inputs.content, { mode: 0o600 });
    await chmod(resolve(cwd, path), inputs.mode);
    return withDigest(inputs);
  },
  async delete(path, old, { cwd }) {
    if (await hasOtherContent(resolve(cwd, path), old.content)) {
      throw new Error(
        `${path} no longer has the content that this stack recorded, so it was not deleted. ` +
          "To delete it anyway, run `purlin refresh` first. To keep it, run `purlin state delete` on the resource",
      );
    }
    await rm(resolve(cwd, path), { force: true });
  },
};

export const directory: ResourceType<DirectoryState> = {
  description: "A directory. It can be deleted only when it is empty.",
  inputs: { path: PATH, mode: modeProperty("0755") },
  outputs: {},
  async create(inputs, { cwd }) {
    const path = resolve(cwd, inputs.path);
    await mkdir(dirname(path), { recursive: true });
    await mkdir(path, { mode: inputs.mode }).catch(refuseExisting(inputs.path));
    await chmod(path, inputs.mode);
    return { id: inputs.path, state: inputs };
  },
  async read(path, _, { cwd }) {
    const mode = await modeOf(resolve(cwd, path));
    return mode === undefined ? undefined : { path, mode };
  },
  update: (path, _, inputs, { cwd }) => chmod(resolve(cwd, path), inputs.mode).then(() => inputs),
  delete: (path, _, { cwd }) => rmdir(resolve(cwd, path)).catch(unlessMissing),
};

function withDigest(state: FileState): FileState {
  return { ...state, sha256: createHash("sha256").update(state.content).digest("hex") };
}

/** The path may now hold someone else's file: the user may have replaced it, or this may be another machine. */
async function hasOtherContent(path: string, content: string): Promise<boolean> {
  try {
    return (await readFile(path, "utf8")) !== content;
  } catch (error) {
    // Its mode may forbid even its owner to read it.
    if (errnoOf(error) === "EACCES") return (await stat(path)).size !== Buffer.byteLength(content);
    return unlessMissing(error) ?? false;
  }
}

async function modeOf(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(unlessMissing);
  return stats && (stats.mode & 0o7777).toString(8).padStart(4, "0");
}

/** A create must not take over an existing path, because a later delete would remove what the stack never made. */
function refuseExisting(path: string): (error: unknown) => never {
  return (error) => {
    throw errnoOf(error) === "EEXIST"
      ? new Error(`${path} exists already. Import it, or to replace it set deleteBeforeReplace`)
      : error;
  };
}

function unlessMissing(error: unknown): undefined {
  if (errnoOf(error) !== "ENOENT") throw error;
}
