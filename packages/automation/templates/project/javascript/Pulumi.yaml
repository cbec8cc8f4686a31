name: ${PROJECT}
description: ${DESCRIPTION}
runtime:
  name: nodejs
  options:
    typescript: false
template:
  description: A JavaScript program
