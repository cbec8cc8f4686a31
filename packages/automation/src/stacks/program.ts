// What a server lists about a stack's project, under the names that Pulumi gives it.
import { join, relative } from "node:path";
import { mapValues } from "@purlin/model";
import type { Program } from "@purlin/protocol/purlin/v1/backend";
import { describeRepository } from "../git.js";
import type { Stack } from "../stack.js";
import { isServerUrl } from "../workspace.js";

/** The most that a server accepts in a tag's value. */
const MAX_TAG_LENGTH = 256;

/** It is undefined for a self-managed backend, and for a stack of another project. */
export async function describeProgram({ workspace, backend, name }: Stack): Promise<Program | undefined> {
  const { project, options } = workspace;
  if (project?.name !== name.project || !isServerUrl(backend.info.url)) return undefined;
  const { runtime, directory, programDirectory, entryPoint, file } = project;
  const description = typeof file.value.description === "string" ? file.value.description : "";
  const { owner, repo, kind, root } = options.project ? {} : await describeRepository(directory, options.env);
  const tags = {
    "pulumi:project": project.name,
    "pulumi:runtime": runtime,
    "pulumi:description": description,
    "vcs:owner": owner,
    "vcs:repo": repo,
    "vcs:kind": kind,
    "vcs:root": root,
  };
  return {
    runtime,
    description,
    main: relative(directory, join(programDirectory, entryPoint)),
    tags: mapValues<string | undefined, string>(tags, (value) => (value ? shortened(value) : undefined)),
  };
}

/** Servers count bytes. */
function shortened(text: string): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_TAG_LENGTH));
  return text.slice(0, read);
}
