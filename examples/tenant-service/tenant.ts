// What each tenant gets.
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";

class Machine extends pulumi.CustomResource {
  declare readonly path: pulumi.Output<string>;
  declare readonly result: pulumi.Output<string>;

  constructor(type: string, name: string, inputs: pulumi.Inputs) {
    super(`machine:index:${type}`, name, inputs);
  }
}

export function tenantProgram(root: string): () => object {
  return () => {
    const plan = new pulumi.Config().require("plan");
    const folder = new Machine("Directory", "home", { path: join(root, pulumi.getStack()) });
    const password = new Machine("Random", "password", { length: 24, result: undefined });
    const settings = new Machine("File", "settings", {
      path: pulumi.interpolate`${folder.path}/settings.json`,
      content: pulumi.jsonStringify({ plan, password: password.result }),
    });
    return { plan, folder: folder.path, settings: settings.urn, password: password.result };
  };
}
