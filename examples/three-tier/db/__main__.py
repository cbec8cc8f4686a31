import pulumi


def file_in(folder: pulumi.Output[str], name: str) -> pulumi.CustomResource:
    inputs = {"path": pulumi.Output.concat(folder, "/", name), "content": ""}
    return pulumi.CustomResource("machine:index:File", name, inputs)


net = pulumi.StackReference(f"{pulumi.get_organization()}/net/{pulumi.get_stack()}")

data = file_in(net.require_output("networkId"), "data")
record = file_in(net.require_output("zoneId"), "record")

pulumi.export("address", data.id)
pulumi.export("hostname", record.id)
