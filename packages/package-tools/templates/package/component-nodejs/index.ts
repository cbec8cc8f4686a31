import * as pulumi from "@pulumi/pulumi";

export interface GreeterArgs {
  /** Whom to greet. */
  who: pulumi.Input<string>;
}

/** Each component that this file exports is in the package. */
export class Greeter extends pulumi.ComponentResource {
  readonly greeting: pulumi.Output<string>;

  constructor(name: string, args: GreeterArgs, options?: pulumi.ComponentResourceOptions) {
    super("${PROJECT}:index:Greeter", name, args, options);
    // Declare its resources here, each with `{ parent: this }`.
    this.greeting = pulumi.interpolate`Hello, ${args.who}`;
    this.registerOutputs({ greeting: this.greeting });
  }
}
