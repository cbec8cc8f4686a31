package main

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		db, err := pulumi.NewStackReference(ctx, fmt.Sprintf("%s/db/%s", ctx.Organization(), ctx.Stack()), nil)
		if err != nil {
			return err
		}
		for name, output := range map[string]string{"app": "address", "monitor": "hostname"} {
			inputs := pulumi.Map{
				"path":    pulumi.Sprintf("%s-%s.conf", config.Require(ctx, "prefix"), name),
				"content": pulumi.Sprintf("database = %s\n", db.GetStringOutput(pulumi.String(output))),
			}
			if err := ctx.RegisterResource("machine:index:File", name, inputs, &pulumi.CustomResourceState{}); err != nil {
				return err
			}
		}
		return nil
	})
}
