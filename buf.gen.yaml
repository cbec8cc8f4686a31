version: v2
clean: true
plugins:
  - local: protoc-gen-ts_proto
    out: packages/protocol/src/generated
    strategy: all
    opt:
      - outputServices=generic-definitions
      - esModuleInterop=true
      - importSuffix=.js
      - forceLong=bigint
      - oneof=unions-value
      - useExactTypes=false
      - outputJsonMethods=false
      - annotateFilesWithVersion=false
      - unrecognizedEnum=false
      # ts-proto's own Struct stops at 34 levels and loses the key `__proto__`. tools/generate-stubs.ts fills in the path.
      - Mgoogle/protobuf/struct.proto=struct-codec
