imports: [tiers/base]
values:
  range: 10.0.0.0
  pulumiConfig:
    range: ${range}
