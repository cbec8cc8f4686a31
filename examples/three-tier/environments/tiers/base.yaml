values:
  pulumiConfig:
    prefix: ../cloud/${context.stack.name}
