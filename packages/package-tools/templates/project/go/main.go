package main

import (
	"example.com/pulumi-machine/sdk/go/machine"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		name := config.Get(ctx, "name")
		if name == "" {
			name = ctx.Stack()
		}

		// `purlin package add NAME` generates the SDK of another provider.
		token, err := machine.NewRandom(ctx, "token", &machine.RandomArgs{Length: pulumi.Int(20)})
		if err != nil {
			return err
		}

		ctx.Export("greeting", pulumi.String("Hello, "+name))
		ctx.Export("secret", token.Result)
		return nil
	})
}
