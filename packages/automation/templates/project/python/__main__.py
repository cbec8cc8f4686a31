import pulumi

config = pulumi.Config()

# Add a provider's package to the dependencies, run `purlin install`, and declare its resources here.

pulumi.export("greeting", f"Hello, {config.get('name') or pulumi.get_stack()}")
