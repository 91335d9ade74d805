image: registry.example.com/payments:2.3.0
