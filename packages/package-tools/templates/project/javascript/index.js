import * as machine from "@pulumi/machine";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();

// `purlin package add NAME` generates the SDK of another provider.
const token = new machine.Random("token", { length: 20 });

export const greeting = `Hello, ${config.get("name") ?? pulumi.getStack()}`;
export const secret = token.result;
