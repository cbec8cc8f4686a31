// The code that declares what a snippet of the state does.
import { asUrn, parseUrn, present } from "@purlin/model";
import type { ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import type { ToolWorkspace } from "../workspace.js";
import { assertHasRuntime, codeFor } from "./code.js";

/** As the state has it. */
export interface Snippet {
  readonly name: string;
  readonly type: string;
  /** The body of a `resource` block. */
  readonly code: string;
  readonly descriptor?: {
    readonly name: string;
    readonly version?: string;
    readonly downloadURL?: string;
    readonly parameterization?: { readonly name: string; readonly version: string; readonly value: string };
  };
  /** The URN of each resource that the code refers to, by the name that it has there. */
  readonly references?: Readonly<Record<string, string>>;
}

export async function codeForSnippet(
  workspace: ToolWorkspace,
  snippet: Snippet,
  options: ToolOptions = {},
): Promise<string> {
  assertHasRuntime(workspace);
  const [{ build, printExpression }, { printPackageBlock }] = await Promise.all([
    import("@purlin/hcl"),
    import("@purlin/pcl"),
  ]);
  const quote = (text: string): string => printExpression(build.literal(text));
  const declare = (label: string, type: string, name: string, body = ""): string =>
    `resource ${quote(label)} ${quote(type)} {\n__logicalName = ${quote(name)}\n${body}\n}\n`;
  const { name, type, code, descriptor, references = {} } = snippet;
  const standIns = Object.entries(references).map(([label, urn]) => {
    const other = parseUrn(asUrn(urn));
    return `// A stand-in: use the program's own resource.\n${declare(label, other.type, other.name)}`;
  });
  const plugin =
    descriptor?.name && printPackageBlock({ ...descriptor, ...present({ downloadUrl: descriptor.downloadURL }) });
  const source = [
    plugin,
    ...standIns,
    declare(Object.hasOwn(references, name) ? `${name}Promoted` : name, type, name, code),
  ];
  return withPlugins(workspace, options, (plugins) => codeFor(plugins, "snippet.pp", source.join("\n"), "the snippet"));
}
