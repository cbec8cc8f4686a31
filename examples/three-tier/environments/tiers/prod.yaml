imports: [tiers/base]
values:
  range: 10.8.0.0
  pulumiConfig:
    range: ${range}
