package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		name := config.Get(ctx, "name")
		if name == "" {
			name = ctx.Stack()
		}

		// Import a provider's package, run `purlin install`, and declare its resources here.

		ctx.Export("greeting", pulumi.String("Hello, "+name))
		return nil
	})
}
