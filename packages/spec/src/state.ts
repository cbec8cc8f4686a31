import { commandLine, list, type Operation, text, toggle } from "./option.js";
import { EDITING, OUTPUT, SHOW_SECRETS, STACK, WAIT, YES } from "./shared.js";

const MARKING = {
  args: "[resource..]",
  api: "setFlag",
  options: { ...EDITING, ...commandLine({ all: toggle("Every resource of the stack") }) },
  examples: ["web --yes"],
} as const;

export const STATE = {
  state: { summary: "Edit the stack's state. A resource is given by its URN, or by its name", group: true },
  "state get": {
    summary: "Print one resource as JSON",
    args: "<resource>",
    api: "getResource",
    options: {
      ...STACK,
      ...SHOW_SECRETS,
      output: { ...OUTPUT.output, about: "json prints only its URN, type, ID, inputs and outputs" },
    },
    examples: ["web"],
  },
  "state delete": {
    ...MARKING,
    summary: "Forget resources. Their objects stay",
    aliases: ["remove", "rm"],
    api: "deleteResources",
    options: {
      ...MARKING.options,
      evenProtected: toggle("Even protected ones", { flag: "force" }),
      withDependents: toggle("Also what refers to them", { flag: "target-dependents" }),
    },
  },
  "state rename": {
    summary: "Give a resource another name",
    args: "<resource> <new-name>",
    api: "renameResource",
    options: EDITING,
    examples: ["web frontend"],
  },
  "state move": {
    summary: "Move resources and their children to another stack",
    args: "<resource..>",
    aliases: ["mv"],
    api: "moveResources",
    options: {
      ...YES,
      ...WAIT,
      ...commandLine({ source: text("The stack to take them from"), dest: text("The stack to move them to") }),
      includeParents: toggle("Move their parents too"),
      parent: text("The resource of the destination to put them under"),
      excludes: list("Leave this resource and its children: a URN, which may have * and ** in it", { flag: "exclude" }),
      force: toggle("Use the destination's provider of the same name, even if its config differs"),
    },
    exclusive: [["includeParents", "parent"]],
    examples: ["--dest organization/network/prod vpc"],
  },
  "state promote": {
    summary: "Print the code of a snippet that `pulumi do` has stored, and hand its resources to the program",
    args: "<snippet>",
    api: "promoteSnippet",
    options: EDITING,
    examples: ["bucket"],
  },
  "state edit": {
    summary: "Edit the state in $EDITOR. It is verified before it is written",
    aliases: ["update", "modify"],
    api: "editState",
    options: EDITING,
  },
  "state repair": {
    summary: "Put invalid state in order, and drop references to what is missing",
    api: "repairState",
    options: EDITING,
  },
  "state upgrade": {
    summary: "Convert a backend from the layout that had no projects",
    api: "upgradeLayout",
    options: YES,
  },
  "state protect": { ...MARKING, summary: "Protect resources from deletion" },
  "state unprotect": { ...MARKING, summary: "Let resources be deleted again" },
  "state taint": { ...MARKING, summary: "Have the next `up` replace resources" },
  "state untaint": { ...MARKING, summary: "Take a taint back" },
} as const satisfies Record<string, Operation>;
