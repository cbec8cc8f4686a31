from typing import Optional, TypedDict

import pulumi
from pulumi.provider.experimental import component_provider_host


class GreeterArgs(TypedDict):
    who: pulumi.Input[str]
    """Whom to greet."""


class Greeter(pulumi.ComponentResource):
    greeting: pulumi.Output[str]

    def __init__(self, name: str, args: GreeterArgs, opts: Optional[pulumi.ResourceOptions] = None):
        super().__init__("${PROJECT}:index:Greeter", name, {}, opts)
        # Declare its resources here, each with `pulumi.ResourceOptions(parent=self)`.
        self.greeting = pulumi.Output.concat("Hello, ", args["who"])
        self.register_outputs({"greeting": self.greeting})


if __name__ == "__main__":
    component_provider_host(name="${PROJECT}", version="0.1.0", components=[Greeter])
