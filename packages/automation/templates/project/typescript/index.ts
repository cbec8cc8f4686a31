import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();

// Add a provider's package to package.json, run `purlin install`, and declare its resources here.

export const greeting: string = `Hello, ${config.get("name") ?? pulumi.getStack()}`;
