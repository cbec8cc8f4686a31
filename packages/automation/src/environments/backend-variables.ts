// Credentials for the state store and the key manager. They are needed before the backend is open, so only files can
// have them.
import { relative } from "node:path";
import { ANONYMOUS, assertNoErrors, type Definition, type Diagnostic, membersOf } from "@purlin/environments";
import type { Environment } from "@purlin/plugin-kit";
import type { StackFile } from "@purlin/workspace";
import type { Workspace } from "../workspace.js";
import { Catalog } from "./catalog.js";
import { tryEvaluate } from "./evaluate.js";
import { textsOf } from "./sections.js";

const KEY = "backendVariables";

/** Returns the document under a stack file's `environment:`. */
export function definitionIn({ options }: Workspace, file: StackFile): Definition {
  return {
    name: ANONYMOUS,
    file: relative(options.cwd, file.path),
    text: file.text,
    rootKey: "environment",
    plaintextHint: "Move it with `purlin config set --secret`, or into an environment with `purlin env set --secret`.",
  };
}

/** An error in another value is left to the commands that need that value. */
export async function readBackendVariables(workspace: Workspace, file: StackFile, stack: string): Promise<Environment> {
  const settings = { mode: "open", only: KEY, stack } as const;
  const { value, diagnostics } = await tryEvaluate(new Catalog(workspace), definitionIn(workspace, file), settings);
  const problems: Diagnostic[] = membersOf(value).get(KEY)?.hasUnknowns ? [...diagnostics] : [];
  const variables = textsOf(value, KEY, problems);
  assertNoErrors(problems);
  return variables;
}
