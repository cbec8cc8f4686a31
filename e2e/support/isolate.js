// Sets up jest's project "isolated". A sandbox passes the variable on to the CLI.
process.env.PURLIN_ISOLATE = "1";
