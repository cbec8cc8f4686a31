name: file-share
runtime: nodejs
description: A folder that you can browse over HTTP, behind a generated password.
packages:
  machine: machine
config:
  port:
    type: integer
    default: 8080
