# One coordinator, with its data on a volume. Apply this or coordinator-postgres.yaml.
apiVersion: v1
kind: Service
metadata:
  name: evobook
spec:
  selector: {app: evobook-coordinator}
  ports:
    - {name: http, port: 7070, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: evobook-coordinator
spec:
  serviceName: evobook
  replicas: 1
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
          # A release's kubernetes-coordinator.yaml names its published image here. This is one that you have built.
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
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
