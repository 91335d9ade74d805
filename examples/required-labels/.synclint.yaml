version: 1
repoURLs: [https://github.com/acme/gitops]
require:
  - kind: Namespace
    names: [shop]
    labels:
      istio-injection: enabled
    reason: the payment gateway accepts only mesh traffic
  - kind: Pod
    names: [automation-job-*]
    labels:
      azure.workload.identity/use: "true"
    reason: playbooks sign in to Azure with the pod's identity
