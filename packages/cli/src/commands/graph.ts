import { type Handlers, wantsJson } from "../command.js";
import { withInterrupts } from "../interrupts.js";

export const GRAPH = {
  async graph({ automation, workspace, terminal }, flags) {
    const { stacks } = await withInterrupts(terminal, ({ signal }) =>
      automation.getStackGraph(workspace, { ...flags, signal }),
    );
    if (wantsJson(flags)) return terminal.printJson({ stacks });
    const { drawMermaid, drawText, Graph } = await import("@purlin/stack-graph");
    const upstreams = new Map(stacks.map(({ name, dependsOn }) => [name, dependsOn]));
    const graph = new Graph(upstreams.keys(), (name) => upstreams.get(name) ?? []);
    if (stacks.length > 0 || flags.output === "mermaid")
      terminal.print((flags.output === "mermaid" ? drawMermaid : drawText)(graph));
  },
} satisfies Partial<Handlers>;
