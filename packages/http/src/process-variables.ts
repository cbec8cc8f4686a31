import type { Variables } from "./settings.js";

/**
 * Shows variables to an SDK that reads them only from `process.env`. `construct` has to be synchronous, so that no other
 * run in this process sees them. An undefined value hides the variable.
 */
export function withProcessVariables<T>(variables: Variables, construct: () => T): T {
  const before = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
  assign(variables);
  try {
    return construct();
  } finally {
    assign(before);
  }
}

function assign(variables: Variables): void {
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) Reflect.deleteProperty(process.env, name);
    else process.env[name] = value;
  }
}
