image: registry.example.com/cart:2.3.0
