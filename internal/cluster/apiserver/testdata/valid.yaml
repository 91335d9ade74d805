# Valid objects for the tests to mutate. Each gets a name of its own for "subject".
apiVersion: apps/v1
kind: Deployment
metadata: {name: subject, namespace: default, labels: {app: web}}
spec:
  replicas: 2
  minReadySeconds: 5
  revisionHistoryLimit: 3
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: front}, annotations: {note: text}}
    spec:
      serviceAccountName: web
      imagePullSecrets: [{name: registry}]
      securityContext: {runAsUser: 1000, fsGroup: 1000, fsGroupChangePolicy: Always, seccompProfile: {type: RuntimeDefault}}
      initContainers:
        - {name: setup, image: "example.com/setup:1", command: [setup], volumeMounts: [{name: scratch, mountPath: /tmp}]}
      containers:
        - name: web
          image: example.com/web:1
          imagePullPolicy: IfNotPresent
          args: [--verbose]
          ports: [{name: http, containerPort: 8080}, {name: dns, containerPort: 53, protocol: UDP}]
          env:
            - {name: LEVEL, value: info}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: web, key: token}}}
            - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
          envFrom: [{configMapRef: {name: web}}]
          resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 1, memory: 128Mi}}
          readinessProbe: {httpGet: {path: /ready, port: http, scheme: HTTP}, periodSeconds: 5}
          livenessProbe: {tcpSocket: {port: 8080}, successThreshold: 1}
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
          volumeMounts: [{name: settings, mountPath: /etc/web, subPath: web}, {name: data, mountPath: /data}]
      volumes:
        - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
        - {name: settings, configMap: {name: web, defaultMode: 420, items: [{key: web, path: web}]}}
        - {name: data, persistentVolumeClaim: {claimName: data}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: subject, namespace: default}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: In, values: [front]}]}
  template:
    metadata: {labels: {app: web, tier: front}}
    spec:
      containers: [{name: web, image: "example.com/web:1"}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: subject, namespace: default}
spec:
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  selector: {matchLabels: {app: agent, tier: node}}
  template:
    metadata: {labels: {app: agent, tier: node}}
    spec:
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      dnsConfig: {options: [{name: ndots, value: "1"}], searches: [example.com]}
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux}
      hostAliases: [{ip: 192.0.2.1, hostnames: [db.example.com]}]
      tolerations: [{operator: Exists}, {key: dedicated, operator: Equal, value: infra, effect: NoExecute, tolerationSeconds: 30}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [north]}]}]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 50, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: agent}}}}
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
      containers:
        - name: agent
          image: example.com/agent:1
          ports: [{containerPort: 9100, hostPort: 9100}]
          volumeMounts: [{name: logs, mountPath: /var/log, mountPropagation: HostToContainer}]
      volumes:
        - {name: logs, hostPath: {path: /var/log, type: Directory}}
        - {name: keys, secret: {secretName: keys}}
        - {name: share, nfs: {server: nas.example.com, path: /share}}
        - name: token
          projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 3600}}, {configMap: {name: ca}}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: subject, namespace: default}
spec:
  serviceName: db
  replicas: 1
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "example.com/db:1", volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: data, labels: {app: db}}
      spec: {accessModes: [ReadWriteOnce], storageClassName: growing, resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: subject, namespace: default}
spec:
  completions: 2
  parallelism: 1
  backoffLimit: 3
  activeDeadlineSeconds: 600
  podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}
  template:
    metadata: {labels: {app: migrate}}
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: example.com/migrate:1
          env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          resources: {requests: {memory: 1Gi}}
      volumes: [{name: settings, configMap: {name: migrate}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: subject, namespace: default}
spec:
  suspend: true
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    spec:
      restartPolicy: OnFailure
      nodeSelector: {zone: north}
      containers: [{name: work, image: example.com/work}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: subject, namespace: default}
spec:
  schedule: "0 3 * * 1"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      ttlSecondsAfterFinished: 60
      template:
        spec:
          restartPolicy: OnFailure
          containers: [{name: report, image: "example.com/report:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: subject, namespace: default}
spec:
  restartPolicy: Never
  containers: [{name: probe, image: "example.com/probe:1", startupProbe: {grpc: {port: 9000}}}]
---
apiVersion: v1
kind: Service
metadata: {name: subject, namespace: default}
spec:
  type: LoadBalancer
  loadBalancerClass: example.com/edge
  externalTrafficPolicy: Local
  loadBalancerSourceRanges: [192.0.2.0/24]
  sessionAffinity: ClientIP
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http, appProtocol: http}, {name: dns, port: 53, protocol: UDP, targetPort: 5353}]
status: {loadBalancer: {}}
---
apiVersion: v1
kind: Service
metadata: {name: subject, namespace: default}
spec:
  clusterIP: None
  selector: {app: db}
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Service
metadata: {name: subject, namespace: default}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: subject, namespace: default}
spec:
  ingressClassName: edge
  tls: [{hosts: [shop.example.com], secretName: shop-tls}]
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /api, pathType: Exact, backend: {service: {name: api, port: {name: http}}}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: subject}
spec: {controller: example.com/edge}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: subject, namespace: default}
spec:
  podSelector: {matchLabels: {app: web}}
  policyTypes: [Ingress, Egress]
  ingress: [{from: [{namespaceSelector: {matchLabels: {team: shop}}}], ports: [{port: http}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{protocol: TCP, port: 8000, endPort: 8080}]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: subject, namespace: default}
immutable: true
data: {level: info, port: "80"}
binaryData: {logo: aWNvbg==}
---
apiVersion: v1
kind: Secret
metadata: {name: subject, namespace: default}
type: kubernetes.io/tls
immutable: true
data: {tls.crt: Y2VydA==}
stringData: {tls.key: key, extra: text}
---
apiVersion: v1
kind: Secret
metadata: {name: subject, namespace: default}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {}}'}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: subject, namespace: default}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: growing
  volumeMode: Filesystem
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: subject, namespace: default}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: fixed
  volumeName: share
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: subject}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  persistentVolumeReclaimPolicy: Retain
  storageClassName: fixed
  csi: {driver: disk.example.com, volumeHandle: disk-1, volumeAttributes: {tier: fast}}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [north]}]}]}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: subject}
provisioner: disk.example.com
parameters: {tier: fast}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: subject}
spec: {attachRequired: false, podInfoOnMount: true, volumeLifecycleModes: [Persistent], fsGroupPolicy: File}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: subject, namespace: default, finalizers: [example.com/keep]}
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
secrets: [{name: token}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: subject, namespace: default}
rules: [{apiGroups: [""], resources: [secrets], resourceNames: [web], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: subject}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: subject, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: Group, name: support, apiGroup: rbac.authorization.k8s.io}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: subject}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: web, namespace: default}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: subject, namespace: default}
spec: {minAvailable: 50%, selector: {matchLabels: {app: web}}, unhealthyPodEvictionPolicy: AlwaysAllow}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: subject, namespace: default}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
  behavior: {scaleDown: {stabilizationWindowSeconds: 300, policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: subject, namespace: kube-public}
spec: {hard: {pods: 100, requests.memory: 1Gi}, scopes: [NotTerminating]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: subject, namespace: kube-public}
spec: {limits: [{type: Container, default: {cpu: 500m}, max: {cpu: 1}}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: subject}
value: 1000
preemptionPolicy: Never
description: text
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: subject}
handler: runsc
---
apiVersion: v1
kind: Namespace
metadata: {name: subject, labels: {team: shop}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: subject}
webhooks:
  - name: check.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig: {service: {namespace: default, name: check, path: /check, port: 443}}
    rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [unused]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.subject.example.com}
spec:
  group: subject.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}
---
apiVersion: example.com/v1
kind: Database
metadata: {name: subject, namespace: default}
spec:
  engine: rows
  mode: cluster
  region: north
  replicas: 3
  maxReplicas: 5
  version: 16
  ratio: 0.5
  paused: false
  note: text
  since: "2026-01-01T00:00:00Z"
  port: 5432
  hosts: [a.example.com, b.example.com]
  users: [{name: web, role: reader}, {name: admin}]
  limits: {connections: 100, example.com/slots: 2}
  storage: {class: fast}
  backup: {bucket: backups}
  marker: {}
  settings: {eviction: oldest, cache: {size: 1}}
  anything: {a: [1]}
status: {phase: Ready}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: subject, namespace: default}
spec:
  interval: 10m
  releaseName: web
  chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  dependsOn: [{name: db}]
  install: {crds: CreateReplace, remediation: {retries: 3}}
  valuesFrom: [{kind: ConfigMap, name: web, valuesKey: values.yaml}]
  values: {replicas: 2}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: subject, namespace: default}
spec:
  interval: 10m
  path: ./apps
  prune: true
  targetNamespace: shop
  sourceRef: {kind: GitRepository, name: apps}
  decryption: {provider: sops, secretRef: {name: age}}
  postBuild: {substitute: {DOMAIN: example.com}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: subject, namespace: default}
spec: {interval: 1m, url: "https://git.example.com/apps", ref: {branch: main}}
