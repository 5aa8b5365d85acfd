openapi: 3.1.0
info:
  title: shaped
  version: 0.2.0
  summary: Shapes, dtypes and errors of a model, without running it.
  description: |
    The body of a request is the model, and options go in the query string. `Content-Type` is not required.
    A reply may have more fields than are listed here. Every `GET` route also answers `HEAD`, and every route answers
    a CORS preflight. An unknown path is a 404 and a wrong method a 405, both as problems.
servers:
  - url: /
    description: The daemon that served this document; http://127.0.0.1:8080 by default.
security:
  - {}
  - token: []
tags:
  - {name: inference, description: Post a model.}
  - {name: vocabulary, description: What a model may be made of.}
  - {name: operations, description: Health and monitoring.}

paths:
  /infer:
    parameters:
      - $ref: "#/components/parameters/bind"
      - $ref: "#/components/parameters/input"
      - $ref: "#/components/parameters/nodes"
      - $ref: "#/components/parameters/depth"
      - $ref: "#/components/parameters/train"
      - $ref: "#/components/parameters/amp"
      - $ref: "#/components/parameters/fit"
      - $ref: "#/components/parameters/include"
      - $ref: "#/components/parameters/strict"
      - $ref: "#/components/parameters/color"
      - $ref: "#/components/parameters/format"
    post:
      operationId: inferGraph
      tags: [inference]
      summary: Infer the shapes of an op graph
      requestBody: {$ref: "#/components/requestBodies/Graph"}
      responses:
        "200": {$ref: "#/components/responses/GraphResult"}
        "400": {$ref: "#/components/responses/Unreadable"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/GraphResult"}
        "503": {$ref: "#/components/responses/Busy"}
    put:
      operationId: inferGraphByPut
      tags: [inference]
      summary: The same as POST, for curl -T
      requestBody: {$ref: "#/components/requestBodies/Graph"}
      responses:
        "200": {$ref: "#/components/responses/GraphResult"}
        "400": {$ref: "#/components/responses/Unreadable"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/GraphResult"}
        "503": {$ref: "#/components/responses/Busy"}
  /block:
    parameters:
      - $ref: "#/components/parameters/bind"
      - $ref: "#/components/parameters/input"
      - $ref: "#/components/parameters/nodes"
      - $ref: "#/components/parameters/depth"
      - $ref: "#/components/parameters/train"
      - $ref: "#/components/parameters/amp"
      - $ref: "#/components/parameters/fit"
      - $ref: "#/components/parameters/include"
      - $ref: "#/components/parameters/strict"
      - $ref: "#/components/parameters/color"
      - $ref: "#/components/parameters/format"
    post:
      operationId: inferBlock
      tags: [inference]
      summary: Infer the shapes and parameters of a tree of layers
      requestBody: {$ref: "#/components/requestBodies/Block"}
      responses:
        "200": {$ref: "#/components/responses/BlockResult"}
        "400": {$ref: "#/components/responses/Unreadable"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/BlockResult"}
        "503": {$ref: "#/components/responses/Busy"}
    put:
      operationId: inferBlockByPut
      tags: [inference]
      summary: The same as POST, for curl -T
      requestBody: {$ref: "#/components/requestBodies/Block"}
      responses:
        "200": {$ref: "#/components/responses/BlockResult"}
        "400": {$ref: "#/components/responses/Unreadable"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/BlockResult"}
        "503": {$ref: "#/components/responses/Busy"}
  /ops:
    get:
      operationId: listOps
      tags: [vocabulary]
      summary: List the native, ONNX and PyTorch ops
      responses:
        "200":
          description: One entry for each version of an op that changes a shape or a type.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OpList"}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /blocks:
    get:
      operationId: listBlocks
      tags: [vocabulary]
      summary: List the block types
      responses:
        "200":
          description: The block types and their options.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BlockTypeList"}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /schemas/graph.json:
    get:
      operationId: getGraphSchema
      tags: [vocabulary]
      summary: The JSON Schema of the body of /infer
      responses:
        "200":
          description: A JSON Schema of draft 2020-12.
          content:
            application/json:
              schema: {type: object, additionalProperties: true}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /schemas/block.json:
    get:
      operationId: getBlockSchema
      tags: [vocabulary]
      summary: The JSON Schema of the body of /block
      responses:
        "200":
          description: A JSON Schema of draft 2020-12.
          content:
            application/json:
              schema: {type: object, additionalProperties: true}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /healthz:
    get:
      operationId: getHealth
      tags: [operations]
      summary: Whether the daemon is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/Healthy"}
        4XX: {$ref: "#/components/responses/Refused"}
  /readyz:
    get:
      operationId: getReadiness
      tags: [operations]
      summary: Whether the daemon should be sent requests
      description: A 503 once it has been told to stop.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Healthy"}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Busy"}
  /metrics:
    get:
      operationId: getMetrics
      tags: [operations]
      summary: Metrics for Prometheus
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /openapi.yaml:
    get:
      operationId: getOpenApi
      tags: [operations]
      summary: This document
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml:
              schema: {type: string}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /:
    get:
      operationId: getPlayground
      tags: [inference]
      summary: The playground
      description: The page and its files under `/playground/` need no token; the page asks for it.
      security: []
      responses:
        "200":
          description: A page for trying models.
          content:
            text/html:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed only when the daemon was started with a token.

  parameters:
    bind:
      name: bind
      in: query
      description: |
        For each symbol, a size from 0 up, a range (`seq=1..512`, `height=32..1024:32`) or a relation
        (`total=past+seq`). With a range, 200 means proved for every size in it. A name that the model lacks is a 400.
      schema: {type: string}
      example: batch=8,seq=128
    input:
      name: input
      in: query
      description: Replaces an input's shape, and as `x:uint8[8,3]` its dtype too. It may be repeated. Write `+` as `%2B`.
      schema: {type: array, items: {type: string}}
      example: ["pixels:batch,3,h,w"]
    nodes:
      name: nodes
      in: query
      description: "`errors` leaves out the nodes or blocks that are ok."
      schema: {type: string, enum: [all, errors], default: all}
    depth:
      name: depth
      in: query
      description: Adds a `summary` by scope, down to this depth.
      schema: {type: integer, minimum: 1}
    train:
      name: train
      in: query
      description: Adds `memory`, for a training step with this optimiser.
      schema: {type: string, enum: [sgd, momentum, adam, adamw]}
    amp:
      name: amp
      in: query
      description: Adds `memory`, under PyTorch's autocast to this dtype.
      schema: {type: string, enum: [bfloat16, float16]}
    fit:
      name: fit
      in: query
      description: Adds `memory`, and the constraint that its peak is at most this many bytes. K, M, G and T are powers of 1024.
      schema: {type: string}
      example: 24G
    strict:
      name: strict
      in: query
      description: Makes warnings fail the model as errors do, with a 422 and `ok` false. They stay in `warnings`.
      schema: {type: boolean, default: false}
    color:
      name: color
      in: query
      description: Colours a text reply for a terminal.
      schema: {type: string, enum: [never, always], default: never}
    include:
      name: include
      in: query
      description: |
        Extra fields. `values`: the known contents of small tensors. `layout`: `order` and `strides`. `cost`: `bytes`,
        `flops` and `totals`. `edges`: each node's `inputs` and `captures`, and the graph's `constants`; each
        block's `pointer` and wiring; and a summary's `members` and `steps`. `memory`: the peak, and each step's share.
      explode: false
      schema: {type: array, items: {type: string, enum: [values, layout, cost, edges, memory]}}
    format:
      name: format
      in: query
      description: |
        `text` is a table for people. Without this option, `Accept: text/plain` chooses it too. `onnx` gives a binary
        ONNX model back with its shapes declared, or JSON if it has errors; for any other body it is a 400.
        `weightless` gives one back without the data of its large tensors: a small file that gets the same replies.
      schema: {type: string, enum: [json, text, onnx, weightless], default: json}

  requestBodies:
    Graph:
      required: true
      description: A graph as JSON, up to 64 MiB, or a binary ONNX model, up to 2 GiB. The bytes tell which.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/GraphRequest"}
          example:
            inputs: {x: [batch, 784], w: [784, 10]}
            nodes:
              - {name: fc, op: matmul, inputs: [x, w]}
              - {name: probs, op: softmax, inputs: [fc]}
        application/octet-stream:
          schema: {type: string, contentMediaType: application/octet-stream}
    Block:
      required: true
      description: >-
        A tree of layers and its inputs, or a Keras or TensorFlow.js model's JSON, up to 64 MiB; or a .keras file, up to
        2 GiB. The bytes tell which.
      content:
        application/octet-stream:
          schema: {type: string, contentMediaType: application/octet-stream}
        application/json:
          schema:
            anyOf: [{$ref: "#/components/schemas/BlockRequest"}, {$ref: "#/components/schemas/KerasModel"}]
          example:
            inputs: [[batch, 1, 28, 28]]
            block:
              type: sequential
              children:
                - {type: conv2d, name: stem, filters: 6, kernel: 5}
                - {type: flatten}
                - {type: linear, units: 10}

  responses:
    GraphResult:
      description: The graph was read. With 422 it has errors, and every shape that could still be inferred.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/GraphResult"}
        text/plain:
          schema: {type: string}
        application/octet-stream:
          schema: {type: string, contentMediaType: application/octet-stream}
    BlockResult:
      description: The tree was read. With 422 it has errors, and every shape that could still be inferred.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/BlockResult"}
        text/plain:
          schema: {type: string}
    Healthy:
      description: All is well.
      content:
        application/json:
          schema:
            type: object
            required: [status, version]
            properties:
              status: {type: string, const: ok}
              version: {type: string}
    Unreadable:
      description: The body or an option cannot be read.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
        text/plain:
          schema: {type: string}
    TooLarge:
      description: The request is past a limit, which `detail` names. Sending it again will not help.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
        text/plain:
          schema: {type: string}
    Busy:
      description: The queue, the shared memory or the spool is full, or the daemon is stopping. Try again.
      headers:
        Retry-After:
          required: true
          description: Seconds to wait.
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
        text/plain:
          schema: {type: string}
    Unauthorized:
      description: The token is missing or wrong.
      headers:
        WWW-Authenticate:
          required: true
          schema: {type: string}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Refused:
      description: A wrong path or method.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    Dim:
      description: |
        A size. A known one is always an integer. A string is an expression over symbols, in a subset of Python:
        integers, names, `+ - * // %`, `min(a, b)`, `max(a, b)` and parentheses. A named symbol is any size from 1 up;
        a generated one (`_1`, `_2`, ...) is any size from 0 up.
      type: [integer, string]
      examples: [784, batch, (height + 31) // 32]
    Amount:
      description: An integer, an expression as in Dim, or null when it cannot be known.
      type: [integer, string, "null"]
    DType:
      type: string
      enum: [bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32, float64,
             complex64, complex128, string, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, float8e8m0,
             float4e2m1, int4, uint4, int2, uint2]
    OptionalDType:
      description: Null when it is not known.
      anyOf:
        - $ref: "#/components/schemas/DType"
        - type: "null"
    Kind:
      description: A plain tensor by default.
      type: string
      enum: [tensor, sequence, optional, map]
    Element:
      description: A number, a boolean, a string, "inf", "-inf", "nan", or in an integer tensor an expression.
      type: [number, boolean, string, "null"]
    Names:
      type: array
      items: {type: string}

    ShapeSpec:
      description: A shape in a request. Null or -1 is a size that the caller does not know.
      type: array
      maxItems: 64
      items: {type: [integer, string, "null"]}
    TensorSpec:
      description: A tensor in a request. A bare list is its shape.
      anyOf:
        - $ref: "#/components/schemas/ShapeSpec"
        - type: object
          properties:
            name: {type: string}
            dtype:
              description: float32 if it is left out, and unknown if it is null.
              $ref: "#/components/schemas/OptionalDType"
            shape:
              description: Null is an unknown rank.
              anyOf:
                - $ref: "#/components/schemas/ShapeSpec"
                - type: "null"
            value:
              description: The contents, flat and row-major.
              anyOf:
                - {type: array, items: {$ref: "#/components/schemas/Element"}}
                - $ref: "#/components/schemas/Element"
            order: {type: string, enum: [c, f]}
            empty: {type: boolean, description: "With the shape [], ND4J's rank-0 array that has no element."}
            kind: {$ref: "#/components/schemas/Kind"}
            items:
              description: A sequence's tensors, when its length is known.
              type: array
              items: {$ref: "#/components/schemas/TensorSpec"}
            item:
              description: What an optional or a map holds.
              $ref: "#/components/schemas/TensorSpec"
            key_dtype: {$ref: "#/components/schemas/DType"}
            trainable: {type: boolean, description: "Of an input or a constant, for `train`."}
    TensorSpecs:
      description: A list of tensors, or an object from name to tensor.
      anyOf:
        - {type: array, items: {$ref: "#/components/schemas/TensorSpec"}}
        - {type: object, additionalProperties: {$ref: "#/components/schemas/TensorSpec"}}
    Outputs:
      description: |
        Names, or tensors that declare what is expected. A declaration is checked where the op is known and trusted
        where it is not. An empty name skips an optional slot.
      anyOf:
        - type: array
          items:
            anyOf:
              - type: string
              - $ref: "#/components/schemas/TensorSpec"
        - {type: object, additionalProperties: {$ref: "#/components/schemas/TensorSpec"}}
    Node:
      type: object
      required: [op]
      properties:
        name: {type: string, description: By default its first output's.}
        op: {type: string, description: Lower-case ops are native and capitalised ones are ONNX's. See /ops.}
        domain: {type: string, examples: [com.microsoft, ai.onnx.ml]}
        inputs:
          description: Names of tensors. An empty one skips an optional slot.
          $ref: "#/components/schemas/Names"
        outputs:
          description: By default one, with the node's name.
          $ref: "#/components/schemas/Outputs"
        attrs:
          description: Each is a number, a boolean, a string, a list, a tensor or a graph.
          type: object
          additionalProperties: true
        source: {$ref: "#/components/schemas/Source"}
        scope: {$ref: "#/components/schemas/Scope"}
        comment: {type: string}
    Source:
      description: The line of your own program that a node came from.
      type: string
      examples: ["model.py:14"]
    Scope:
      description: The path of the module that a node is in.
      type: string
      examples: [encoder.layer.3]
    Opset:
      description: The opset of ONNX ops, or an object from domain to opset. The newest by default.
      anyOf:
        - {type: integer, minimum: 1}
        - {type: object, additionalProperties: {type: integer, minimum: 1}}
    Rules:
      description: "`nd4j` selects ND4J's broadcasting and result types for native ops."
      type: string
      enum: [numpy, nd4j]
    GraphRequest:
      type: object
      properties:
        name: {type: string}
        comment: {type: string}
        inputs: {$ref: "#/components/schemas/TensorSpecs"}
        constants: {$ref: "#/components/schemas/TensorSpecs"}
        nodes:
          description: In any order.
          type: array
          items: {$ref: "#/components/schemas/Node"}
        outputs: {$ref: "#/components/schemas/Outputs"}
        opset: {$ref: "#/components/schemas/Opset"}
        rules: {$ref: "#/components/schemas/Rules"}
    Block:
      description: A layer or a container. Its other fields are the options of its type; see /blocks.
      type: object
      required: [type]
      properties:
        type: {type: string}
        name: {type: string, description: Its step in the path. By default its index among its siblings.}
        trainable: {type: boolean, description: False freezes its parameters and those inside it.}
      additionalProperties: true
    BlockRequest:
      type: object
      required: [block]
      properties:
        comment: {type: string}
        inputs: {$ref: "#/components/schemas/TensorSpecs"}
        block: {$ref: "#/components/schemas/Block"}
        layout:
          description: The layout of the layers that are given no other.
          type: string
          enum: [channels_first, channels_last]
    KerasModel:
      description: Keras's to_json() or get_config(), or TensorFlow.js's model.json, as it is.
      type: object
      additionalProperties: true
      anyOf:
        - {required: [class_name], properties: {class_name: {type: string}}, additionalProperties: true}
        - required: [modelTopology]
          properties: {modelTopology: {type: object, additionalProperties: true}}
          additionalProperties: true
        - required: [layers]
          properties: {layers: {type: array, items: {type: object, additionalProperties: true}}}
          additionalProperties: true

    Shape:
      description: "[] is a scalar, and null an unknown rank."
      type: [array, "null"]
      items: {$ref: "#/components/schemas/Dim"}
    Tensor:
      type: object
      required: [dtype, shape]
      if:
        required: [kind]
        properties:
          kind: {$ref: "#/components/schemas/Kind"}
      else:
        properties:
          shape: {$ref: "#/components/schemas/Shape"}
      properties:
        name: {type: string}
        dtype: {$ref: "#/components/schemas/OptionalDType"}
        shape:
          description: "[] is a scalar, and null an unknown rank. Only a sequence has a null size, where its items differ."
          type: [array, "null"]
          items: {$ref: "#/components/schemas/Amount"}
        empty: {type: boolean, description: ND4J's rank-0 array that has no element.}
        kind: {$ref: "#/components/schemas/Kind"}
        length:
          description: Of a sequence. Its `dtype` and `shape` are those that its items share.
          $ref: "#/components/schemas/Amount"
        items:
          description: A sequence's tensors, when its length is known.
          type: array
          items: {$ref: "#/components/schemas/Tensor"}
        item:
          description: What an optional or a map holds.
          $ref: "#/components/schemas/Tensor"
        key_dtype: {$ref: "#/components/schemas/OptionalDType"}
        value:
          description: With include=values, when it is known.
          type: array
          items: {$ref: "#/components/schemas/Element"}
        order: {type: string, enum: [c, f], description: With include=layout.}
        strides:
          description: With include=layout, in elements.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/Amount"}
        bytes:
          description: With include=cost.
          $ref: "#/components/schemas/Amount"
    Tensors:
      type: array
      items: {$ref: "#/components/schemas/Tensor"}
    Status:
      description: "`error`: it is at fault itself. `skipped`: it depends on one that is."
      type: string
      enum: [ok, error, skipped]
    NodeResult:
      type: object
      required: [name, op, status, outputs]
      properties:
        name: {type: string}
        op: {type: string}
        domain: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        caused_by: {type: string, description: "The failed node, input or constant that a skipped node depends on."}
        source: {$ref: "#/components/schemas/Source"}
        scope: {$ref: "#/components/schemas/Scope"}
        outputs: {$ref: "#/components/schemas/Tensors"}
        inputs:
          description: With include=edges.
          $ref: "#/components/schemas/Names"
        captures:
          description: With include=edges, the outer tensors that its subgraphs read.
          $ref: "#/components/schemas/Names"
        flops:
          description: With include=cost.
          $ref: "#/components/schemas/Amount"
        memory: {$ref: "#/components/schemas/MemoryShare"}
    Finding:
      description: An error or a warning.
      type: object
      required: [node, pointer, code, message]
      properties:
        node: {type: string, description: "A node's name, or a block's path."}
        pointer: {type: string, description: A JSON pointer into the request.}
        code:
          description: Those from `unchecked` on are only in warnings.
          type: string
          enum: [dim_mismatch, rank_mismatch, dtype_mismatch, bad_size, bad_attribute, bad_arity, undefined_tensor,
                 duplicate_tensor, cycle, unsatisfiable, raised, untraced,
                 unknown_op, unknown_block, unproved, out_of_memory, unchecked,
                 stale_declaration, nonconforming, loss_broadcast, frozen_size, wrong_layout]
        message: {type: string}
        source: {$ref: "#/components/schemas/Source"}
        scope: {$ref: "#/components/schemas/Scope"}
        origins:
          description: Where each clashing size was introduced.
          $ref: "#/components/schemas/Names"
        trails:
          description: For each origin, the tensors or blocks that carried its size here.
          type: array
          items: {$ref: "#/components/schemas/Names"}
        replacements:
          description: The constants that hold the size of an export, each with what lets the model run at the new one.
          type: array
          items:
            type: object
            required: [node, input, tensor]
            properties:
              node: {type: string}
              input: {type: integer, description: "Which of the node's inputs to replace. Other nodes keep the old tensor."}
              tensor: {type: string}
              value: &sizes {type: array, items: {type: [integer, string]}}
              new_value: *sizes
              shape: *sizes
              new_shape: *sizes
        counterexample:
          description: Sizes within the ranges of `bind` that give this error, and that the whole result is about.
          type: object
          additionalProperties: {type: integer, format: int64, minimum: 0}
        hint: {type: string, description: "The fix, when it is evident."}
        fix:
          type: array
          description: An RFC 6902 patch of the JSON body that makes the edit in `hint`. It has been tried, and leaves fewer errors.
          items:
            type: object
            required: [op, path]
            additionalProperties: false
            properties:
              op: {type: string, enum: [add, remove, replace, move]}
              path: {type: string, description: A JSON pointer.}
              from: {type: string, description: "For `move`, the pointer of the value that moves."}
              value: {description: "For `add` and `replace`, any JSON value."}
        field: {type: string, description: "A JSON pointer to the option of a block that is at fault, or to where it is missing."}
    Findings:
      type: array
      items: {$ref: "#/components/schemas/Finding"}
    Constraints:
      description: What the symbols must satisfy for the model to run.
      type: array
      items:
        type: object
        required: [node, expr]
        properties:
          node: {type: string}
          expr:
            description: Comparisons of expressions, joined by `and` and `or`. It is valid Python.
            type: string
            examples: [height % 16 == 0]
          source: {$ref: "#/components/schemas/Source"}
          scope: {$ref: "#/components/schemas/Scope"}
    Assumptions:
      description: >-
        The sizes that the answer is about, there only when not empty. Outside them the model may run or not, and `bind`
        gives the exact answer.
      $ref: "#/components/schemas/Constraints"
    Symbols:
      description: The sizes of each symbol that are known to run, summed up.
      type: object
      additionalProperties:
        type: object
        required: [min]
        properties:
          min: {type: integer}
          max: {type: integer}
          multiple_of: {type: integer}
          tied_to:
            description: Up to 16 other symbols that a constraint names with it. Its valid sizes depend on theirs.
            $ref: "#/components/schemas/Names"
          assumed:
            description: Those of the fields above that only an assumption sets.
            type: array
            items: {type: string, enum: [min, max, multiple_of]}
    Summary:
      description: Only with `depth`.
      type: object
      required: [parameters, flops, scopes]
      properties:
        parameters: {$ref: "#/components/schemas/Amount"}
        flops: {$ref: "#/components/schemas/Amount"}
        scopes:
          description: Each comes before those inside it.
          type: array
          items: {$ref: "#/components/schemas/ScopeSummary"}
        members:
          description: With include=edges, every scope, with no folding. Each comes before those inside it.
          type: array
          items:
            type: object
            required: [scope, row]
            properties:
              scope: {type: string}
              parent: {type: integer, description: An index into `members`. Absent at the top level.}
              row: {type: integer, description: The index of the entry in `scopes` that stands for it.}
        steps:
          description: With include=edges, an entry for each node or block. Null if it only holds or renames a constant.
          type: array
          items:
            type: [object, "null"]
            required: [parameters]
            properties:
              parameters: {$ref: "#/components/schemas/Amount"}
              member: {type: integer, description: The index of its scope in `members`. Absent if it has none.}
    ScopeSummary:
      description: A scope, or a run of scopes that are alike. The figures cover all that is inside, in every repeat.
      type: object
      required: [scope, depth, repeats, status, outputs, parameters, flops]
      properties:
        scope: {type: string, description: "Its path; empty for the nodes of one `op` that have no scope."}
        op: {type: string}
        type: {type: string, description: A block's type.}
        depth: {type: integer}
        repeats: {type: integer}
        last: {type: string, description: The path of the last repeat.}
        status: {$ref: "#/components/schemas/Status"}
        outputs: {$ref: "#/components/schemas/Tensors"}
        parameters: {$ref: "#/components/schemas/Amount"}
        flops: {$ref: "#/components/schemas/Amount"}
        output_bytes:
          description: With include=cost, of all the tensors that are made inside it.
          $ref: "#/components/schemas/Amount"
        memory: {$ref: "#/components/schemas/MemoryShare"}
    MemoryShare:
      description: With include=memory, the bytes that it and all inside it hold at the moment of the peak.
      $ref: "#/components/schemas/Amount"
    Memory:
      description: With include=memory, `train`, `amp` or `fit`. An estimate of PyTorch's allocated bytes on one GPU.
      type: object
      required: [peak, node, parts]
      properties:
        peak:
          description: With symbols, it is never below the figure that `bind` gives. Null if it cannot be told.
          $ref: "#/components/schemas/Amount"
        node: {type: [string, "null"], description: "The node or block that is running then. Null in the optimiser's step."}
        phase: {type: string, enum: [forward, backward, optimizer]}
        parts:
          description: What is allocated then. Empty if the peak is null.
          type: object
          properties:
            parameters: {$ref: "#/components/schemas/Amount"}
            gradients: {$ref: "#/components/schemas/Amount"}
            optimizer: {$ref: "#/components/schemas/Amount"}
            inputs: {$ref: "#/components/schemas/Amount"}
            activations: {$ref: "#/components/schemas/Amount"}
            temporaries: {$ref: "#/components/schemas/Amount"}
        reason: {type: string, description: Why the peak is null.}
    Totals:
      description: With include=cost.
      type: object
      required: [flops, output_bytes, parameter_bytes]
      properties:
        flops: {$ref: "#/components/schemas/Amount"}
        output_bytes: {$ref: "#/components/schemas/Amount"}
        parameter_bytes: {$ref: "#/components/schemas/Amount"}
    GraphResult:
      type: object
      required: [ok, nodes, inputs, outputs, errors, constraints]
      properties:
        ok: {type: boolean}
        nodes:
          description: In the request's order.
          type: array
          items: {$ref: "#/components/schemas/NodeResult"}
        inputs: {$ref: "#/components/schemas/Tensors"}
        constants:
          description: With include=edges.
          $ref: "#/components/schemas/Tensors"
        outputs: {$ref: "#/components/schemas/Tensors"}
        totals: {$ref: "#/components/schemas/Totals"}
        memory: {$ref: "#/components/schemas/Memory"}
        summary: {$ref: "#/components/schemas/Summary"}
        errors: {$ref: "#/components/schemas/Findings"}
        warnings: {$ref: "#/components/schemas/Findings"}
        constraints: {$ref: "#/components/schemas/Constraints"}
        assumptions: {$ref: "#/components/schemas/Assumptions"}
        symbols: {$ref: "#/components/schemas/Symbols"}
    Parameter:
      type: object
      required: [name, shape, trainable]
      properties:
        name: {type: string}
        shape: {$ref: "#/components/schemas/Shape"}
        trainable: {type: boolean}
        bytes:
          description: With include=cost.
          $ref: "#/components/schemas/Amount"
    LayerResult:
      type: object
      required: [path, type, status, inputs, outputs, parameters]
      properties:
        path: {type: string, description: Names or indexes joined by `/`. The root's is empty.}
        type: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        caused_by: {type: string, description: The path of the failed block that a skipped one depends on.}
        pointer: {type: string, description: "With include=edges, its place in the request."}
        base: {type: string, description: "With include=edges, the type that it runs as: `graph` for a `Functional`."}
        input_names:
          description: With include=edges, a graph's names for its inputs.
          $ref: "#/components/schemas/Names"
        output_names:
          description: With include=edges, the tensors that a graph returns.
          $ref: "#/components/schemas/Names"
        reads:
          description: With include=edges, the names of its inputs in the graph that it is a child of.
          $ref: "#/components/schemas/Names"
        writes:
          description: With include=edges, the names of its outputs in the graph that it is a child of.
          $ref: "#/components/schemas/Names"
        inputs: {$ref: "#/components/schemas/Tensors"}
        outputs: {$ref: "#/components/schemas/Tensors"}
        parameters:
          type: array
          items: {$ref: "#/components/schemas/Parameter"}
        flops:
          description: With include=cost. A container's includes its children's.
          $ref: "#/components/schemas/Amount"
        memory: {$ref: "#/components/schemas/MemoryShare"}
    BlockResult:
      type: object
      required: [ok, inputs, outputs, parameter_count, frozen_parameter_count, blocks, errors, constraints]
      properties:
        ok: {type: boolean}
        inputs: {$ref: "#/components/schemas/Tensors"}
        outputs: {$ref: "#/components/schemas/Tensors"}
        parameter_count:
          description: Trainable elements. Null when there are errors.
          $ref: "#/components/schemas/Amount"
        frozen_parameter_count: {$ref: "#/components/schemas/Amount"}
        blocks:
          description: Depth first, parents before children.
          type: array
          items: {$ref: "#/components/schemas/LayerResult"}
        totals: {$ref: "#/components/schemas/Totals"}
        memory: {$ref: "#/components/schemas/Memory"}
        summary: {$ref: "#/components/schemas/Summary"}
        errors: {$ref: "#/components/schemas/Findings"}
        warnings: {$ref: "#/components/schemas/Findings"}
        constraints: {$ref: "#/components/schemas/Constraints"}
        assumptions: {$ref: "#/components/schemas/Assumptions"}
        symbols: {$ref: "#/components/schemas/Symbols"}
    Problem:
      description: RFC 9457.
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        line: {type: integer, description: Where JSON stops being readable.}
        column: {type: integer}
        pointer: {type: string, description: A JSON pointer to the value at fault.}

    Ports:
      description: The inputs or outputs of an op, or the inputs of a block type.
      type: array
      items:
        type: object
        required: [name]
        properties:
          name: {type: string}
          optional: {type: boolean}
          variadic: {type: boolean}
          kind: {type: string, enum: [sequence, any], description: A plain tensor if it is left out.}
          dtypes:
            description: Those that an input may have; any if it is left out.
            type: array
            items: {$ref: "#/components/schemas/DType"}
          dtype:
            description: An output's, if it is fixed.
            $ref: "#/components/schemas/DType"
          min_rank: {type: integer}
          max_rank: {type: integer}
          dtype_group: {type: integer, description: Ports of one group have the same dtype.}
          since: {type: integer, description: The first opset that has it.}
    Attributes:
      description: The attributes of an op, or the options of a block type.
      type: array
      items:
        type: object
        required: [name, type, required]
        properties:
          name: {type: string}
          type: {type: string}
          required: {type: boolean}
          default: {type: string, description: 'The default as text, which may be words such as "all".'}
          default_value:
            description: The default as a request could give it, if it is one value.
            type: [number, boolean, string]
          minimum: {type: integer, description: "The least value of an integer, or of each in a list."}
          maximum: {type: integer}
          words: {description: What it may be in place of integers., $ref: "#/components/schemas/Names"}
          ignored: {type: boolean, description: "It changes no shape, and a value of any type is accepted."}
          choices: {$ref: "#/components/schemas/Names"}
          per_axis: {type: boolean, description: "One value for all the spatial axes, or a list with one for each."}
          alias: {type: string, description: The first of `aliases`.}
          aliases: {$ref: "#/components/schemas/Names"}
          summary: {type: string}
          since: {type: integer, description: The first opset that has it.}
          until: {type: integer, description: The first opset that no longer has it.}
    OpList:
      type: object
      required: [ops]
      properties:
        ops:
          type: array
          items:
            type: object
            required: [name, vocabulary, family, aliases, summary, inputs, outputs, attributes]
            properties:
              name: {type: string}
              vocabulary: {type: string, enum: [native, onnx, torch]}
              domain: {type: string}
              family: {type: string}
              since: {type: integer, description: The first opset that this entry describes.}
              until: {type: integer, description: The first opset that it no longer describes.}
              aliases: {$ref: "#/components/schemas/Names"}
              summary: {type: string}
              signatures:
                type: array
                items: {type: string}
                description: The overloads of a `torch` op. `inputs` and `attributes` describe the first.
              inputs: {$ref: "#/components/schemas/Ports"}
              outputs: {$ref: "#/components/schemas/Ports"}
              attributes: {$ref: "#/components/schemas/Attributes"}
    BlockTypeList:
      type: object
      required: [common_options, blocks]
      properties:
        common_options: {$ref: "#/components/schemas/Attributes"}
        blocks:
          type: array
          items:
            type: object
            required: [name, family, summary, options]
            properties:
              name: {type: string, description: What goes in a block's `type`.}
              family: {type: string}
              summary: {type: string}
              inputs: {type: string, description: "What it takes, in words."}
              ports: {$ref: "#/components/schemas/Ports"}
              base: {type: string, description: "For a dialect's type, the type of ours that it runs."}
              options: {$ref: "#/components/schemas/Attributes"}
              parameters: {type: string, description: Their names and shapes.}
