import { Directory } from "@pulumi/machine";
import { Config, type Output } from "@pulumi/pulumi";

const config = new Config();
const prefix = config.require("prefix");

const main = new Directory("main", { path: `${prefix}-network-${config.require("range")}` });
const zone = new Directory("zone", { path: `${prefix}-zone` });

export const networkId: Output<string> = main.id;
export const zoneId: Output<string> = zone.id;
