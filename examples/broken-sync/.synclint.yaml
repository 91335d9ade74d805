version: 1
repoURLs: [https://github.com/acme/gitops]
