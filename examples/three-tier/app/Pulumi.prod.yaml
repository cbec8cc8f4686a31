environment: [tiers/prod]
