import pulumi
import pulumi_machine as machine

config = pulumi.Config()

# `purlin package add NAME` generates the SDK of another provider.
token = machine.Random("token", length=20)

pulumi.export("greeting", f"Hello, {config.get('name') or pulumi.get_stack()}")
pulumi.export("secret", token.result)
