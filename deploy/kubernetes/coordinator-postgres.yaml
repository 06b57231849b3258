# Two coordinators on PostgreSQL. Apply this or coordinator.yaml, after
#   kubectl create secret generic evobook-store \
#     --from-literal=url='postgres://USER:PASSWORD@HOST/DATABASE?sslmode=verify-full'
#
# Only the leader is ever ready, so this Service leads to it.
apiVersion: v1
kind: Service
metadata:
  name: evobook
spec:
  selector: {app: evobook-coordinator}
  ports:
    - {name: http, port: 7070, targetPort: http}
---
# Leads to any coordinator, for book queries and pages.
apiVersion: v1
kind: Service
metadata:
  name: evobook-readers
spec:
  selector: {app: evobook-coordinator}
  ports:
    - {name: http, port: 7070, targetPort: http}
  publishNotReadyAddresses: true
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: evobook-coordinator
spec:
  replicas: 2
  # A rolling update would wait for ever for a standby to become ready. For the same reason the
  # rollout never counts as complete: wait for the Service to have an endpoint instead.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: evobook-coordinator}
  template:
    metadata:
      labels: {app: evobook-coordinator}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7070"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 60
      containers:
        - name: coordinator
          # A release's kubernetes-coordinator-postgres.yaml names its published image here. This is one that you have built.
          image: evobook:0.2.0
          # Plain HTTP within the cluster. An ingress that passes gRPC adds TLS for those outside.
          args: [serve, --listen, "0.0.0.0:7070", --allow-plaintext, --log-format, json]
          ports:
            - {name: http, containerPort: 7070}
          # It answers once it has read its store.
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 300}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 1, failureThreshold: 2}
          resources:
            requests: {cpu: "1", memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
          env:
            - name: EVOBOOK_STORE
              valueFrom:
                secretKeyRef: {name: evobook-store, key: url}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: evobook-coordinator}
