import { z } from "zod";
import { organizationsOf } from "../access/accounts.js";
import { limitEnvironments } from "../access/stack-tokens.js";
import { alsoForRuns, forAnyone, forUsers, type Route } from "../http/route.js";
import { parse } from "../shapes.js";
import { listStacks, tagsOf } from "../stacks/catalog.js";
import { summaryOf } from "../stacks/snapshots.js";

// Delta checkpoints are left out on purpose: in that form Pulumi omits the operations that are pending.
const CAPABILITIES = [
  { capability: "batch-encrypt" },
  { capability: "deployment-schema-version", version: 1, configuration: { version: 4 } },
  { capability: "stack-policy-packs", version: 1 },
  // The routes and fields that only this server has.
  { capability: "purlin", version: 1 },
  { capability: "purlin-uploads", version: 1 },
];

const namedEnvironments = z.object({ environments: z.array(z.string().max(400)).max(1000) });

export const USER_ROUTES: readonly Route[] = [
  forAnyone("GET", "/api/capabilities", () => ({ capabilities: CAPABILITIES })),

  forUsers("GET", "/api/user", async ({ instance, caller }) => ({
    id: caller.name,
    name: caller.name,
    githubLogin: caller.name,
    siteAdmin: caller.isAdmin && !caller.stackScope,
    organizations: (await organizationsOf(instance.database, caller)).map(({ name, role }) => ({
      name,
      githubLogin: name,
      role,
    })),
  })),

  forUsers("GET", "/api/user/organizations/default", ({ caller }) => ({ GitHubLogin: (caller.stackScope ?? caller.scope)?.organization ?? caller.name })),

  forUsers("PUT", "/api/user/token/environments", ({ instance, caller }, body) =>
    limitEnvironments(instance.database, caller, parse(namedEnvironments, body).environments),
  ),

  forUsers("GET", "/api/user/stacks", async ({ instance, caller, query }) => {
    const { stacks, continuationToken } = await listStacks(instance.database, caller, query);
    return {
      continuationToken,
      stacks: stacks.map((stack) => {
        const { resourceCount, lastUpdate } = summaryOf(stack);
        return {
          id: stack.id,
          orgName: stack.organization,
          projectName: stack.project,
          stackName: stack.name,
          // Zero is how the API says that an update is running.
          lastUpdate: stack.isBusy ? 0 : lastUpdate,
          resourceCount,
          tags: tagsOf(stack),
        };
      }),
    };
  }),
].map(alsoForRuns);
