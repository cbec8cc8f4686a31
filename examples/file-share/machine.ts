// Typed classes for the `machine` provider, which comes with Purlin.
import { CustomResource, type CustomResourceOptions, type Input, type Output } from "@pulumi/pulumi";

export class Directory extends CustomResource {
  declare readonly path: Output<string>;

  constructor(name: string, args: { path: Input<string>; mode?: Input<string> }, options?: CustomResourceOptions) {
    super("machine:index:Directory", name, args, options);
  }
}

export class File extends CustomResource {
  declare readonly path: Output<string>;
  declare readonly sha256: Output<string>;

  constructor(
    name: string,
    args: { path: Input<string>; content: Input<string>; mode?: Input<string> },
    options?: CustomResourceOptions,
  ) {
    super("machine:index:File", name, { ...args, sha256: undefined }, options);
  }
}

export class Random extends CustomResource {
  declare readonly result: Output<string>;

  constructor(name: string, args: { length?: Input<number> }, options?: CustomResourceOptions) {
    super("machine:index:Random", name, { ...args, result: undefined }, options);
  }
}

export class Command extends CustomResource {
  declare readonly stdout: Output<string>;

  constructor(
    name: string,
    args: { create: Input<string>; directory?: Input<string>; triggers?: Input<string>[] },
    options?: CustomResourceOptions,
  ) {
    super("machine:index:Command", name, { ...args, stdout: undefined }, options);
  }
}
