// Commands about a stack's resources, outputs and tags.
import { getOwn, type Json, type JsonObject, PurlinError } from "@purlin/model";
import { type Handlers, stackOf, wantsJson } from "../command.js";
import { oneLine, table } from "../display/values.js";
import { writeUserFile } from "../files.js";

const show: Handlers["stack get"] = async (session, flags) => {
  const { terminal, automation, globals } = session;
  const stack = await stackOf(session, flags);
  const name = globals.fullyQualifyStackNames ? automation.fullName(stack.name) : stack.name.stack;
  if (flags.showName) return automation.getTags(stack).then(() => terminal.print(name));
  const overview = await automation.inspectStack(stack, flags);
  if (wantsJson(flags)) return terminal.printJson(overview);
  const { tags, resources, outputs, backend } = overview;
  const columns = [
    "type",
    "name",
    ...(flags.showUrns ? (["urn"] as const) : []),
    ...(flags.showIds ? (["id"] as const) : []),
  ] as const;
  terminal.print(`Current stack is ${name}, in ${backend}`);
  for (const [tag, value] of Object.entries(tags)) terminal.print(oneLine(`Tag ${tag}: ${value}`));
  terminal.print(
    `\n${table([columns.map((column) => column.toUpperCase()), ...resources.map((resource) => columns.map((column) => resource[column] ?? ""))])}`,
  );
  if (Object.keys(outputs).length > 0) terminal.print(`\n${outputTable(outputs)}`);
};

export const STACK_CONTENTS = {
  stack: show,
  "stack get": show,

  async "stack output"(session, flags, [name]) {
    const { terminal } = session;
    const outputs = await session.automation.getOutputs(await stackOf(session, flags), flags);
    const value = name === undefined ? outputs : getOwn(outputs, name);
    if (value === undefined)
      throw new PurlinError("OUTPUT_NOT_FOUND", `the stack has no output "${name}"`, {
        hint: "`purlin stack output` lists them.",
      });
    if (flags.json) return terminal.printJson(value);
    if (!flags.shell)
      return name === undefined ? terminal.print(outputTable(outputs)) : terminal.printValue(plain(value));
    const { quote } = await import("shlex");
    for (const [key, item] of name === undefined ? Object.entries(outputs) : [[name, value] as const]) {
      if (/^[A-Za-z_]\w*$/.test(key)) terminal.printValue(`${key}=${quote(plain(item))}`);
      else terminal.warn(`the output "${key}" is left out, because no variable of a shell can have that name`);
    }
  },

  async "stack tag ls"(session, flags) {
    const tags = await session.automation.getTags(await stackOf(session, flags));
    if (wantsJson(flags)) session.terminal.printJson(tags);
    else session.terminal.print(table([["NAME", "VALUE"], ...Object.entries(tags)]));
  },

  async "stack tag get"(session, flags, [name = ""]) {
    const stack = await stackOf(session, flags);
    const value = getOwn(await session.automation.getTags(stack), name);
    if (value !== undefined) return session.terminal.printValue(value);
    throw new PurlinError("TAG_NOT_FOUND", `stack tag '${name}' not found for stack '${stack.name.stack}'`, {
      hint: "`purlin stack tag ls` lists them.",
    });
  },

  "stack tag set": async (session, flags, [name = "", value]) =>
    session.automation.setTags(await stackOf(session, flags), { [name]: value }),
  "stack tag rm": async (session, flags, [name = ""]) =>
    session.automation.setTags(await stackOf(session, flags), { [name]: undefined }),

  async "stack graph"(session, flags, [file = ""]) {
    await writeUserFile(session, file, await session.automation.drawGraph(await stackOf(session, flags), flags), {
      mayHoldSecrets: false,
    });
    session.terminal.print(`Wrote the graph to ${file}`);
  },
} satisfies Partial<Handlers>;

function plain(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function outputTable(outputs: JsonObject): string {
  return table([["OUTPUT", "VALUE"], ...Object.entries(outputs).map(([key, item]) => [key, plain(item)])]);
}
