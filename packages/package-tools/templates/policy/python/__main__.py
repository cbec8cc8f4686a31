from pulumi_policy import (
    EnforcementLevel,
    PolicyPack,
    ReportViolation,
    ResourceValidationArgs,
    ResourceValidationPolicy,
)


def check_name(resource: ResourceValidationArgs, report: ReportViolation) -> None:
    if resource.name != resource.name.lower():
        report(f"Call it {resource.name.lower()}.", None)


PolicyPack(
    name="${PROJECT}",
    enforcement_level=EnforcementLevel.ADVISORY,
    policies=[ResourceValidationPolicy("lower-case-names", "Resources have names in lower case.", check_name)],
)
