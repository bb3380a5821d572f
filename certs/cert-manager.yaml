---
# Source: sparkfit/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
spec:
  secretName: sparkfit-tls
  dnsNames: [sparkfit.sparkfit.svc]
  usages: [digital signature, server auth]
  duration: 2160h
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: sparkfit-ca
---
# Source: sparkfit/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: sparkfit-ca
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
spec:
  isCA: true
  commonName: sparkfit CA
  secretName: sparkfit-ca
  duration: 43800h
  privateKey:
    algorithm: ECDSA
    # The injector publishes one CA at a time. With one key, old and new verify each other's certificates.
    rotationPolicy: Never
  issuerRef:
    kind: Issuer
    name: sparkfit-self-signed
---
# Source: sparkfit/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: sparkfit-ca
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
spec:
  ca:
    secretName: sparkfit-ca
---
# Source: sparkfit/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: sparkfit-self-signed
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
spec:
  selfSigned: {}
