environment: [tiers/dev]
