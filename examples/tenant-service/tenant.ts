// What each tenant gets.
import { join } from "node:path";
import { Directory, File, Random } from "@pulumi/machine";
import * as pulumi from "@pulumi/pulumi";

export function tenantProgram(root: string): () => object {
  return () => {
    const plan = new pulumi.Config().require("plan");
    const folder = new Directory("home", { path: join(root, pulumi.getStack()) });
    const password = new Random("password", { length: 24 });
    const settings = new File("settings", {
      path: pulumi.interpolate`${folder.path}/settings.json`,
      content: pulumi.jsonStringify({ plan, password: password.result }),
    });
    return { plan, folder: folder.path, settings: settings.urn, password: password.result };
  };
}
