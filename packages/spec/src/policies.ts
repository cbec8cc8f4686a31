import { list, type Operation, text } from "./option.js";
import { FORMAT, OUTPUT, STACK, YES } from "./shared.js";

const GROUP = { policyGroup: text("The policy group, instead of the default one, which has every stack") };
const OWNER = { org: text("The organization, instead of the default one"), ...OUTPUT };

/** The policy packs that a server requires. */
export const POLICIES = {
  "policy publish": {
    summary: "Publish the policy pack here to an organization on a server",
    args: "[org-name]",
    api: "publishPolicyPack",
    examples: ["acme"],
  },
  "policy ls": {
    summary: "List an organization's policy packs and their versions",
    args: "[org-name]",
    aliases: ["list"],
    api: "listPolicyPacks",
    options: FORMAT,
  },
  "policy enable": {
    summary: "Require a version of a pack, or `latest`, in each preview and update. It replaces any other version",
    args: "<policy-pack> <version>",
    api: "enablePolicyPack",
    options: {
      ...GROUP,
      config: text("A file with the levels and settings of its policies. Without it, they stay as they are"),
    },
    examples: ["acme/guardrails latest", "acme/guardrails 1.2.0 --policy-group production --config levels.json"],
  },
  "policy disable": {
    summary: "Stop requiring a pack",
    args: "<policy-pack>",
    api: "disablePolicyPack",
    options: { ...GROUP, version: text("Only if this is the version that is enabled") },
    examples: ["acme/guardrails"],
  },
  "policy rm": {
    summary: "Remove a version of a pack, or `all`. It must not be enabled",
    args: "<policy-pack> <version>",
    aliases: ["remove", "delete"],
    api: "removePolicyPack",
    options: YES,
    examples: ["acme/guardrails 1.1.0"],
  },
  "policy validate-config": {
    summary: "Check a config file against a published version of a pack",
    args: "<policy-pack> <version>",
    api: "validatePolicyConfig",
    options: { config: text("The file to check", { required: true }) },
    examples: ["acme/guardrails 1.2.0 --config levels.json"],
  },
  "policy install": {
    summary: "Fetch and install the packs that a stack requires, ahead of a deployment",
    api: "installRequiredPolicyPacks",
    options: STACK,
  },
  "policy group": { summary: "Choose which stacks have to run which policy packs", group: true },
  "policy group ls": {
    summary: "List an organization's policy groups",
    args: "[org-name]",
    aliases: ["list"],
    api: "listPolicyGroups",
    options: FORMAT,
  },
  "policy group get": {
    summary: "Show a policy group's stacks and packs",
    args: "<name>",
    api: "getPolicyGroup",
    options: OWNER,
  },
  "policy group new": {
    summary: "Create a policy group, with no stacks and no packs",
    args: "<name>",
    aliases: ["create", "setup"],
    api: "createPolicyGroup",
    options: {
      ...OWNER,
      ...YES,
      entityType: text("What it holds", { choices: ["stacks"] }),
      mode: text("What a mandatory violation does: it prevents the update", { choices: ["preventative"] }),
    },
    examples: ["production --org acme"],
  },
  "policy group edit": {
    summary: "Change a policy group's name, stacks and packs",
    args: "<name>",
    aliases: ["update", "modify"],
    api: "editPolicyGroup",
    options: {
      ...OWNER,
      name: text("Its new name"),
      addStacks: list("PROJECT/STACK to add", { flag: "add-stack" }),
      removeStacks: list("PROJECT/STACK to take out", { flag: "remove-stack" }),
      addPolicyPacks: list("NAME or NAME@VERSION to enable", { flag: "add-policy-pack" }),
      removePolicyPacks: list("NAME or NAME@VERSION to disable", { flag: "remove-policy-pack" }),
    },
    examples: ["production --org acme --add-stack shop/prod"],
  },
  "policy group rm": {
    summary: "Remove a policy group",
    args: "<name>",
    aliases: ["remove", "delete"],
    api: "removePolicyGroup",
    options: { ...OWNER, ...YES },
  },
} as const satisfies Record<string, Operation>;
