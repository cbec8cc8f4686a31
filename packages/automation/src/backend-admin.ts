import type { OptionsOf } from "./spec/index.js";
import { describeStack, fullName, type Stack } from "./stack.js";
import type { Workspace } from "./workspace.js";

/** Checks that the backend can be read, and makes it the current one, for Pulumi too. Gives its printable URL. */
export async function logIn(workspace: Workspace, url: string): Promise<string> {
  // A relative folder would mean another one in each project.
  const absolute = url.replace(/^file:\/\/(?![/~])([^?]*)/, (_, path: string) => `file://${workspace.resolve(path)}`);
  const { info } = await workspace.backend(absolute);
  await workspace.home.logIn(absolute);
  return info.url;
}

export async function logOut(
  workspace: Workspace,
  options: OptionsOf<"logout"> & { readonly url?: string | undefined } = {},
): Promise<void> {
  const url = options.url ?? (await workspace.home.currentLogin());
  if (url || options.all) await workspace.home.logOut(options.all ? undefined : url);
}

/** As `pulumi whoami --json` has it. */
export async function whoAmI(workspace: Workspace): Promise<{ user: string; url: string }> {
  const { user, url } = (await workspace.backend()).info;
  return { user, url };
}

/** Takes away the locks that `confirm` has been shown, and no others. Gives their holders. */
export async function cancel(stack: Stack, confirm?: (holders: readonly string[]) => Promise<void>): Promise<string[]> {
  const { client } = stack.backend;
  const { locks } = await client.listLocks(stack.name);
  const holders = locks.map(({ holder }) => holder);
  if (locks.length === 0) return describeStack(stack).then(() => []);
  await confirm?.(holders);
  await client.breakLocks({ name: stack.name, ids: locks.map(({ id }) => id) });
  return holders;
}

/** Gives the names of the stacks that it has moved into their projects. */
export async function upgradeLayout(workspace: Workspace): Promise<string[]> {
  const { stacks } = await (await workspace.backend()).client.upgrade({});
  return stacks.flatMap(({ name }) => (name ? fullName(name) : []));
}
