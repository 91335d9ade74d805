# What both the API server and synclint are given before any object is judged.
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: default}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: growing}
provisioner: disk.example.com
allowVolumeExpansion: true
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fixed}
provisioner: disk.example.com
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            status:
              type: object
              properties:
                phase: {type: string, enum: [Ready]}
            spec:
              type: object
              required: [engine, mode, replicas]
              x-kubernetes-validations:
                - rule: "!has(self.maxReplicas) || self.replicas <= self.maxReplicas"
                  message: replicas must not exceed maxReplicas
                - rule: has(self.region) == has(oldSelf.region)
                  message: region cannot be added or removed
              properties:
                engine:
                  type: string
                  enum: [rows, columns]
                  x-kubernetes-validations: [{rule: self == oldSelf, message: engine is immutable}]
                mode:
                  type: string
                  enum: [single, cluster]
                  default: single
                  x-kubernetes-validations: [{rule: self == oldSelf}]
                region: {type: string, pattern: "^[a-z]+$", maxLength: 12}
                replicas: {type: integer, format: int32, minimum: 1}
                maxReplicas: {type: integer, maximum: 50}
                version:
                  type: integer
                  x-kubernetes-validations: [{rule: self >= oldSelf, message: no downgrade}]
                ratio: {type: number}
                paused: {type: boolean}
                note: {type: string, nullable: true}
                since: {type: string, format: date-time}
                port:
                  x-kubernetes-int-or-string: true
                  anyOf: [{type: integer}, {type: string}]
                hosts: {type: array, minItems: 1, x-kubernetes-list-type: set, items: {type: string}}
                users:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, minLength: 1, maxLength: 32}
                      role:
                        type: string
                        maxLength: 32
                        x-kubernetes-validations: [{rule: self == oldSelf}]
                limits: {type: object, additionalProperties: {type: integer}}
                storage:
                  type: object
                  x-kubernetes-validations: [{rule: self == oldSelf, message: storage is immutable}]
                  properties:
                    class: {type: string}
                    encrypted: {type: boolean, default: false}
                backup:
                  type: object
                  oneOf: [{required: [bucket]}, {required: [volume]}]
                  properties:
                    bucket: {type: string}
                    volume: {type: string}
                marker: {type: object}
                settings:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    cache: {type: object, properties: {size: {type: integer}}}
                anything: {x-kubernetes-preserve-unknown-fields: true}
