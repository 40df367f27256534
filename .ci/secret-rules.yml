# Kinds of secret that this product holds, added to the scanner's own rules.
rules:
  - name: Xendit secret key
    id: lumbung.xendit-key
    pattern: '\b(xnd_(?:production|development)_[A-Za-z0-9+/]{30,})'
    min_entropy: 3.5
    confidence: high
  - name: Secret in a LUMBUNG_ variable
    id: lumbung.variable
    pattern: '\bLUMBUNG_[A-Z0-9_]*(?:KEYS?|TOKEN|SECRET|PASSWORD)["'']? ?[=:] ?["'']?([A-Za-z0-9+/:_=-]{16,})'
    min_entropy: 3.3
    confidence: high
