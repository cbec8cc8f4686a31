import type { Handlers, RunnableName } from "../command.js";
import { ADMIN } from "./admin.js";
import { BACKEND } from "./backend.js";
import { CONFIG } from "./config.js";
import { CONSOLE } from "./console.js";
import { CONVERT } from "./convert.js";
import { ENVIRONMENT_HISTORY } from "./environment-history.js";
import { ENVIRONMENTS } from "./environments.js";
import { GRAPH } from "./graph.js";
import { IMPORT } from "./import.js";
import { NEW } from "./new.js";
import { PACKAGES } from "./packages.js";
import { PLUGINS } from "./plugins.js";
import { POLICIES } from "./policies.js";
import { REFACTOR } from "./refactor.js";
import { REFRESH } from "./refresh.js";
import { RUNS } from "./runs.js";
import { STACK } from "./stack.js";
import { STACK_CONTENTS } from "./stack-contents.js";
import { STACK_HISTORY } from "./stack-history.js";
import { STACK_KEYS } from "./stack-keys.js";
import { STACK_TRANSFER } from "./stack-transfer.js";
import type { STANDALONE } from "./standalone.js";
import { STATE } from "./state.js";
import { UP } from "./up.js";
import { WEBHOOKS } from "./webhooks.js";

/** The type check fails if an operation of the specification has no handler. */
export const HANDLERS: Handlers<Exclude<RunnableName, keyof typeof STANDALONE>> = {
  ...UP,
  ...REFRESH,
  ...RUNS,
  ...GRAPH,
  ...REFACTOR,
  ...IMPORT,
  ...NEW,
  ...PLUGINS,
  ...CONFIG,
  ...ENVIRONMENTS,
  ...ENVIRONMENT_HISTORY,
  ...STATE,
  ...BACKEND,
  ...ADMIN,
  ...STACK,
  ...STACK_CONTENTS,
  ...STACK_HISTORY,
  ...STACK_KEYS,
  ...STACK_TRANSFER,
  ...PACKAGES,
  ...CONSOLE,
  ...CONVERT,
  ...WEBHOOKS,
  ...POLICIES,
};
