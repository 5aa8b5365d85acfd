openapi: 3.1.0
info: {title: shaped, version: 0.1.0}
paths: {}
