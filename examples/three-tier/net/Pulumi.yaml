name: net
runtime: nodejs
packages:
  machine: machine
