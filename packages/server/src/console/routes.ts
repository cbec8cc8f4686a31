import { asset, ASSETS, jsonReply, type StackFacts, Viewer, ViewError } from "@purlin/console";
import { type Answer, type Call, forAnyone, forUsers, onStack, type Route } from "../http/route.js";
import { Refusal } from "../refusal.js";
import { DOCUMENT_ROUTES } from "./environments.js";
import { toAnswer } from "./layout.js";
import { signIn, signOut } from "./session.js";
import { factsOf, sourceFor } from "./source.js";
import { stackSource } from "./stack-source.js";

/** Its cache is keyed by the IDs of snapshots, which are random, so servers in one process can share it. */
const viewer = new Viewer();

/** These take the session's cookie, and forms. */
export const CONSOLE_ROUTES: readonly Route[] = [
  ...(Object.keys(ASSETS) as (keyof typeof ASSETS)[]).map((path) =>
    forAnyone("GET", path, async ({ headers }) => toAnswer(await asset(path, headers))),
  ),
  forAnyone("POST", "/sign-in", signIn),
  forUsers("POST", "/sign-out", signOut),
];

/** These are part of the API. */
export const VIEW_ROUTES: readonly Route[] = [
  forAnyone("GET", "/api/console/sign-on", ({ instance }) => ({
    isEnabled: instance.signOn !== undefined,
  })),
  forUsers("GET", "/api/console/:view", (call) =>
    answer(call, viewer.view(sourceFor(call), call.params.view ?? "", call.query)),
  ),
  onStack("view")("GET", "/api/console/stacks/:organization/:project/:name/:stackView", (call) => {
    const { instance, stack, role, params, query } = call;
    const facts = async (): Promise<StackFacts> =>
      (await factsOf(instance.database, [{ ...stack, role }]))[0] as StackFacts;
    return answer(
      call,
      viewer.stackView({ ...stackSource(instance.database, stack), facts }, params.stackView ?? "", query),
    );
  }),
  ...DOCUMENT_ROUTES,
];

async function answer({ headers }: Call, view: Promise<unknown>): Promise<Answer> {
  try {
    return toAnswer(await jsonReply(await view, headers));
  } catch (error) {
    throw error instanceof ViewError ? new Refusal(error.status, error.message) : error;
  }
}
