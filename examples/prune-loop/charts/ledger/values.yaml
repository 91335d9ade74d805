image: registry.example.com/ledger:2.3.0
