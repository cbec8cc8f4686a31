import { flagOf, GLOBAL_OPTIONS, OPERATIONS, reasonAgainstFlag, REFUSED_COMMANDS } from "../src/index.js";

const parentOf = (command: string) => command.split(" ").slice(0, -1).join(" ");
const repeated = (words: string[]) => words.filter((word, index) => words.indexOf(word) !== index);

test("a flag is its option's name in kebab case, unless it has one of its own", () => {
  const { skipPreview, targets } = OPERATIONS.up.options;
  expect([flagOf("skipPreview", skipPreview), flagOf("targets", targets)]).toEqual(["skip-preview", "target"]);
});

test("a refused flag is matched whole, or by a prefix that ends with a star", () => {
  expect(["neo-task-on-failure", "pager", "pagers"].map(reasonAgainstFlag)).toEqual([
    "needs Pulumi Cloud",
    expect.stringContaining("nothing is paged"),
    undefined,
  ]);
});

test("no name means two commands, or one that is both offered and refused", () => {
  const names = Object.entries(OPERATIONS).flatMap(([command, { aliases = [] }]) => [
    command,
    ...aliases.map((alias) => `${parentOf(command)} ${alias}`.trim()),
  ]);
  expect(repeated([...names, ...Object.keys(REFUSED_COMMANDS)])).toEqual([]);
});

test.each(Object.entries(OPERATIONS))(
  "%s is declared soundly",
  (command, { options = {}, exclusive = [], needs = {}, args, group }) => {
    const own = Object.entries(options);
    const flags = own.map(([name, option]) => flagOf(name, option));
    const globals = Object.entries(GLOBAL_OPTIONS).filter(([name, option]) => !flags.includes(flagOf(name, option)));
    expect(repeated([...flags, "h", "help", ...[...own, ...globals].flatMap(([, { short }]) => short ?? [])])).toEqual(
      [],
    );
    // A set of exclusive options may be shared with a command that lacks some, but it has to be about this one.
    expect(exclusive.filter((names) => names.filter((name) => name in options).length === 1)).toEqual([]);
    expect(
      Object.entries(needs)
        .flat()
        .filter((name) => !(name in options)),
    ).toEqual([]);
    // Required arguments come first, and only the last may be repeated.
    if (args) expect(`${args} `).toMatch(/^(<[\w-]+> )*((\[[\w-]+\] )*(\[[\w-]+\.\.\] )?|<[\w-]+\.\.> )$/);
    expect(["", ...Object.keys(OPERATIONS)]).toContain(parentOf(command));
    const hasSubcommands = Object.keys(OPERATIONS).some((other) => parentOf(other) === command);
    expect(group && (!hasSubcommands || args)).toBeFalsy();
  },
);
