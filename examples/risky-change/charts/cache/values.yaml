maxMemory: 512mb
