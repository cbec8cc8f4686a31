/** The engine's function that a program calls, with a resource's `type` and `name`, if its `range` is unknown. */
export const UNDECIDED_RANGE_TOKEN = "pulumi:purlin:undecidedRange";
